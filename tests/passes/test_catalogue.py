import re
from pathlib import Path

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
ARGUMENTS = {"interchange_loops": ("j", "i")}
PASSES = {
    name: getattr(viz.passes, name)(*ARGUMENTS.get(name, ()))
    for name in sorted(set(viz.passes.__all__) - {"buggy", "mlir"})
}


def test_the_default_is_the_five_lowerings_in_order():
    assert [each.name for each in default_passes()] == LOWERINGS


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_has_its_functions_name_and_its_patterns_have_source(name):
    rules = PASSES[name]
    assert rules.name == name
    assert all(f"def {pattern.name}(" in pattern.source for pattern in rules.patterns)


@pytest.mark.parametrize("name", buggy.__all__)
def test_a_buggy_pass_runs_the_very_same_patterns(name):
    right, wrong = (getattr(family, name)() for family in (viz.passes, buggy))
    assert [p.function for p in wrong.patterns] == [p.function for p in right.patterns]
    assert [p.picture for p in wrong.patterns] == [p.picture for p in right.patterns]


PATTERNS = [rule for each in PASSES.values() for rule in each.patterns]
MANUAL = (Path(__file__).parents[2] / "docs" / "guides" / "patterns.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("rule", PATTERNS, ids=lambda rule: rule.name)
def test_a_pattern_reads_on_a_slide_with_its_narration_set_apart(rule):
    lines = rule.source.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    assert not re.search(r"b\.(explain|caption)\(|b\.stage\(.*,", rule.source)
    assert any("b.explain(" in source for name, source in rule.helpers.items() if name.startswith("narrate"))


@pytest.mark.parametrize("rule", PATTERNS, ids=lambda rule: rule.name)
def test_a_pattern_uses_only_the_builder_calls_in_the_manual(rule):
    used = re.findall(r"\b(?:b|builder)\.(\w+)", rule.source + "".join(rule.helpers.values()))
    assert [name for name in used if f"`b.{name}" not in MANUAL and f"`with b.{name}" not in MANUAL] == []


@pytest.mark.parametrize("example", viz.examples())
def test_every_stage_has_a_caption_and_every_role_is_in_the_help(example):
    rows = re.split(r"\n *- ", viz.pattern.__doc__)
    for step in viz.trace(viz.example(example)):
        assert all(stage.caption != stage.name for stage in step.edit.stages)
        row = next((row for row in rows if row.startswith(f'"{step.rule.picture}"')), "")
        assert set(step.roles) <= set(re.findall(r"\w+", row))


def test_the_helpers_of_a_buggy_pattern_show_the_bug():
    (right,), (wrong,) = (family.einsum_to_dot_general().patterns for family in (viz.passes, buggy))
    assert "pair_by_position" in wrong.helpers.keys() - right.helpers.keys()
    assert {"read_contraction", "analyze", "parse_equation"} <= right.helpers.keys()
    assert "tensor" not in right.helpers
