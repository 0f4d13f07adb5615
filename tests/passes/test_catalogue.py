import pytest

import hlo_viz as viz
from hlo_viz.passes import buggy, default_passes

LOWERINGS = [
    "einsum_to_dot_general",
    "collapse_elementwise_map",
    "legalize_control_flow",
    "unroll_vectors",
    "lower_fft_to_gpu",
]


def test_the_default_is_the_five_lowerings_in_order():
    assert [each.name for each in default_passes()] == LOWERINGS
    assert sorted(viz.passes.__all__) == sorted([*LOWERINGS, "buggy", "mlir", "remove_dead_ops"])


@pytest.mark.parametrize("name", [*LOWERINGS, "remove_dead_ops"])
def test_a_pass_has_its_functions_name_and_its_patterns_have_source(name):
    rules = getattr(viz.passes, name)()
    assert rules.name == name
    assert all(f"def {pattern.name}(" in pattern.source for pattern in rules.patterns)


@pytest.mark.parametrize("name", buggy.__all__)
def test_a_buggy_pass_runs_the_very_same_patterns(name):
    right, wrong = (getattr(family, name)() for family in (viz.passes, buggy))
    assert [p.function for p in wrong.patterns] == [p.function for p in right.patterns]
