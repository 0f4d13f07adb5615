from importlib.resources import files

import pytest

import hlo_viz as viz
from tests.support.expected_ir import op_names, verified_trace

SCAFFOLDING = {"__fake_fork__", "__fake_join__", "hlo_viz.case_from"}
LOWERED = {f"stablehlo.{name}" for name in ("einsum", "map", "while", "if", "case", "sort", "fft")}


def test_every_rewrite_has_an_example():
    assert {"einsum", "map", "while", "if", "case", "sort", "unroll", "fft"} <= set(viz.examples())


@pytest.mark.parametrize("name", viz.examples())
def test_an_example_says_what_it_is_and_lowers_to_the_same_meaning(name):
    assert (files("hlo_viz.gallery") / f"{name}.mlir").read_text(encoding="utf-8").startswith("// ")
    passes = [viz.passes.unroll_vectors(tile=(4,))] if name == "unroll_1d" else []
    trace = verified_trace(viz.example(name), *passes)
    assert len(trace) > 0 and trace.declined == ()
    assert not (SCAFFOLDING | LOWERED) & set(op_names(trace.result))
    assert viz.check(trace).ok


def test_an_unknown_name_lists_the_examples():
    with pytest.raises(viz.HloVizError, match=r"no example 'sorts'.*sort_pairs"):
        viz.example("sorts")
