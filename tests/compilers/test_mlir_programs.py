"""A trace holds one program's history, and each pass keeps its own work."""

import random

import pytest

import hlo_viz as viz
from hlo_viz.cli import main
from tests.support import random_lowerings
from tests.support.tools import log_of, needs_tool

pytestmark = needs_tool
BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
BOTH = f"{BEFORE} {AFTER}"
ONE_OP = """func.func @{}(%x: i32) -> i32 {{
  %c = arith.constant 0 : i32
  %y = arith.{} %x, %c : i32
  return %y : i32
}}"""
CALLER = """func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @main(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %y = call @twice(%same) : (i32) -> i32
  return %y : i32
}"""


@pytest.fixture
def loaded(tmp_path):
    def load(log, **options):
        (tmp_path / "log").write_text(log)
        return viz.load_trace(tmp_path / "log", **options)

    return load


def told(trace):
    return [str(trace.module), *((step.title, str(step.after)) for step in trace)]


@pytest.mark.parametrize("second", ["f", "g"])
@pytest.mark.parametrize(
    ("pipeline", "flags"),
    [
        ("canonicalize,cse", BOTH),
        ("canonicalize", BOTH),
        ("cse", BOTH),
        ("cse,canonicalize", AFTER),
        ("canonicalize,cse", AFTER),
        ("canonicalize,cse", BEFORE),
        ("canonicalize,cse", f"{BOTH} --mlir-print-ir-after-change"),
        ("func.func(canonicalize),symbol-dce", f"{BOTH} --mlir-print-op-generic --mlir-print-debuginfo"),
    ],
)
def test_each_program_of_a_log_opens_as_it_would_alone(loaded, pipeline, flags, second):
    programs = ONE_OP.format("f", "addi"), ONE_OP.format(second, "muli")
    log = log_of("\n// -----\n".join(programs), pipeline, f"{flags} --split-input-file")
    assert "holds 2 programs" in loaded(log).notes[0]
    for number, program in enumerate(programs, 1):
        assert told(loaded(log, module=number)) == told(loaded(log_of(program, pipeline, flags)))


@pytest.mark.parametrize("seed", [3, 10, 15, 16, 25, 28])
@pytest.mark.parametrize("flags", [BOTH, AFTER])
def test_runs_that_were_appended_to_one_log_stay_apart(loaded, seed, flags):
    rng = random.Random(seed)
    pipeline = random_lowerings.pipeline(rng)
    logs = [log_of(random_lowerings.program(rng), pipeline, f"{flags} --mlir-print-op-generic") for _ in "ab"]
    for number, log in enumerate(logs, 1):
        alone = loaded(log)
        assert "programs" not in repr(alone)
        assert told(loaded("".join(logs), module=number)) == told(alone)


def test_a_log_of_one_pass_among_many_is_one_program(loaded):
    pipeline = "canonicalize,convert-linalg-to-affine-loops,canonicalize,lower-affine,canonicalize"
    text = random_lowerings.program(random.Random(0))
    flags = "--mlir-print-ir-after=canonicalize --mlir-print-op-generic"
    for log in (
        log_of(text, pipeline, each) for each in (flags, f"{flags} --mlir-print-ir-before=canonicalize")
    ):
        trace = loaded(log)
        assert "programs" not in repr(trace) and "scf.for" in {op.name for op in trace.result.walk()}


def test_a_program_is_chosen_by_a_function_or_they_are_listed(loaded, tmp_path, capsys):
    log = "".join(
        log_of(ONE_OP.format(*each), "canonicalize", BOTH) for each in (["f", "addi"], ["g", "muli"])
    )
    assert list(loaded(log, module="g").module.functions) == ["g"]
    with pytest.raises(
        viz.HloVizError, match=r"no program 3, but only these: 1: @f, from line 1; 2: @g, from line \d+"
    ):
        loaded(log, module=3)
    assert main(["lower", str(tmp_path / "log"), "--module", "2"]) == 0 and "@g" in capsys.readouterr().out


@pytest.mark.parametrize(
    "flags",
    [BOTH, AFTER, BEFORE, f"{BOTH} --mlir-print-ir-after-change", f"{AFTER} --mlir-print-ir-module-scope"],
)
@pytest.mark.parametrize("earlier", ["", "func.func(canonicalize),"])
def test_the_inliner_keeps_its_work(loaded, flags, earlier):
    trace = loaded(log_of(CALLER, f"cse,{earlier}inline,cse", f"{flags} --mlir-disable-threading"))
    assert [step.title for step in trace if "call" in [op.short_name for op in step.erased]] == ["inline"]
    if flags != BEFORE:
        assert [step.title for step in trace] == (["canonicalize", "inline"] if earlier else ["inline"])


def test_runs_of_two_pipelines_are_two_programs_or_the_verdict_says_that_they_may_be(loaded):
    programs = [
        ONE_OP.format("main", "addi").replace("return %y", f"%z = arith.{op} %y, %y : i32\n return %z")
        for op in ("muli", "addi")
    ]

    def log(flags):
        return log_of(programs[0], "canonicalize", flags) + log_of(programs[1], "cse,sccp", flags)

    assert "holds 2 programs" in loaded(log(BOTH)).notes[0] and viz.check(loaded(log(BOTH))).ok
    verdict = viz.check(loaded(log(AFTER))).verdicts[0]
    assert verdict.status == "different" and "where a second program starts" in verdict.reason


def test_a_log_that_lost_its_start_or_holds_a_stray_line_says_so(loaded):
    log = log_of(CALLER, "canonicalize,inline,symbol-dce", BOTH)
    assert "middle of a dump" in loaded(log[200:]).notes[0]
    start = log.index("module {\n", log.index("After Canonicalizer")) + len("module {\n")
    trace = loaded(f"{log[:start]}[12/40] Building CXX object\n{log[start:]}")
    assert [step.title for step in trace] == [
        "canonicalize",
        "inline",
    ] and "line 16, in its line" in trace.notes[0]
