import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.labels import attribute_lines
from tests.support.tools import BUFFERIZE, MATMUL, TOOL, needs_tool, whole_numbers

SUM = """func.func @main(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %a = arith.addi %same, %one : i32
  %b = arith.addi %a, %one : i32
  %c = arith.subi %b, %one : i32
  return %c : i32
}"""


def lowered(text, pipeline, **options):
    return viz.trace(viz.parse(text, tool=TOOL), viz.passes.mlir(pipeline, tool=TOOL, **options))


def statuses(trace):
    return [verdict.status for verdict in viz.check(trace).verdicts]


def script(code):
    return [sys.executable, "-S", "-c", code]


@needs_tool
def test_a_tool_reads_custom_syntax_with_its_names_and_lines(tmp_path):
    (path := tmp_path / "matmul.mlir").write_text(MATMUL)
    (op,) = (op for op in viz.load(path, tool=TOOL).walk() if op.name == "linalg.matmul")
    assert [str(value) for value in (*op.operands, op.result)] == ["%lhs", "%rhs", "%acc", "%product"]
    assert (op.source.file, op.source.line) == (str(path), 3)
    assert attribute_lines(op) == ["[i,k] [k,j] → [i,j]"]


@needs_tool
def test_a_tools_complaint_points_at_the_line():
    with pytest.raises(viz.HloVizError, match=r"(?s)<text>:5:10: mlir-opt-22 .*undeclared.*return %typo"):
        viz.parse(MATMUL.replace("return %product", "return %typo"), tool=TOOL)


@needs_tool
@pytest.mark.parametrize("name", ["affine-loop-tile", "tosa-to-linalg"])
def test_a_pass_on_functions_is_nested_for_the_user(name):
    assert not viz.trace(viz.parse(SUM), viz.passes.mlir(name, tool=TOOL)).error


@needs_tool
def test_stablehlo_passes_through_a_tool_that_lacks_it():
    trace = lowered(str(viz.example("case")), "cse")
    assert str(trace.result) == str(viz.example("case")) and "changed nothing" in trace[0].explanation


@needs_tool
def test_a_matmul_is_checked_from_tensors_to_branches_and_no_further():
    loops = "convert-linalg-to-affine-loops,func.func(affine-loop-tile{tile-size=3}),lower-affine"
    trace = lowered(MATMUL, f"{BUFFERIZE},{loops},convert-scf-to-cf,convert-to-llvm,canonicalize")
    assert statuses(trace) == ["same"] * 5 + ["unchecked"] * 2
    for step in trace[:5]:
        a, b, c = whole_numbers((2, 3), (3, 4), (2, 4))
        np.testing.assert_array_equal(a @ b + c, viz.run(step.after, a, b, c)[0])
    labels = [line for op in trace[2].after.walk() for line in attribute_lines(op)]
    assert any("to min(" in line for line in labels) and any(line.startswith("%lhs[%") for line in labels)


@needs_tool
def test_a_result_that_becomes_an_argument_is_unchecked():
    trace = lowered(MATMUL, BUFFERIZE + ",buffer-results-to-out-params{modify-public-functions}")
    verdict = viz.check(trace).verdicts[1]
    assert verdict.status == "unchecked" and "changes the signature of @main" in verdict.reason


@needs_tool
def test_a_wrong_bufferization_is_different():
    wrong = lowered(MATMUL, BUFFERIZE).result
    swapped = str(wrong).replace("arith.addf", "arith.subf")
    assert statuses(viz.compare(viz.parse(MATMUL, tool=TOOL), viz.parse(swapped))) == ["different"]


@needs_tool
def test_each_pattern_is_a_step_and_together_they_are_the_pass():
    trace = lowered(SUM, "canonicalize", each_pattern=True)
    assert [step.pattern for step in trace] == ["canonicalize", "AddIAddConstant", "SubIRHSAddConstant"]
    assert statuses(trace) == ["same"] * 3
    assert str(trace.result) == str(lowered(SUM, "canonicalize").result)
    assert len({op.id for step in trace for op in step.after.walk() if op.name == "func.return"}) == 1


@needs_tool
@pytest.mark.parametrize(
    ("name", "said"),
    [("test-pass-crash", "mlir-opt-22 crashed"), ("transform-interpreter", "named sequence")],
)
def test_a_pass_that_fails_keeps_the_steps_before_it(name, said):
    trace = lowered(
        SUM, f"canonicalize,func.func({name}),cse" if "crash" in name else f"canonicalize,{name},cse"
    )
    assert len(trace) == 2 and said in str(trace.error)


@needs_tool
@pytest.mark.parametrize(
    ("name", "said"), [("nope", "no pass named 'nope'"), ("cse{a=1}", "no such option a")]
)
def test_a_wrong_pipeline_is_refused_at_once(name, said):
    with pytest.raises(viz.HloVizError, match=said):
        viz.passes.mlir(name, tool=TOOL)


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ("no-such-opt", r"no program no-such-opt on the PATH.*iree-base-compiler"),
        ("mlir-opt --verify-each", "No shell"),
        (__file__, "not a program"),
        (3, "name or path of a program"),
        (script("pass"), "did not print a program"),
        (script("raise SystemExit('unknown flag')"), "exit status 1: unknown flag"),
        (script("import os; os.abort()"), "crashed"),
    ],
)
def test_a_tool_that_does_not_work(tool, said):
    with pytest.raises(viz.HloVizError, match=said):
        viz.parse(SUM, tool=tool)


@pytest.mark.skipif(sys.platform != "linux", reason="it looks in /proc")
def test_a_tool_that_hangs_is_stopped_with_its_children(tmp_path):
    note = tmp_path / "child"
    hangs = (
        f"import os, time\nif child := os.fork(): open({str(note)!r}, 'w').write(str(child))\ntime.sleep(60)"
    )
    with pytest.raises(viz.HloVizError, match="limit of 1 seconds; raise it with timeout="):
        viz.parse(SUM, tool=script(hangs), timeout=1)
    command = Path("/proc", note.read_text(), "cmdline")
    for _ in range(100):
        if not (command.exists() and command.read_bytes()):
            return
        time.sleep(0.05)
    pytest.fail("the child lives")


def test_what_needs_a_tool_says_where_to_get_one():
    for needs in (lambda: viz.parse(MATMUL), lambda: viz.passes.mlir("cse", each_pattern=True)):
        with pytest.raises(viz.HloVizError, match=r'tool="mlir-opt".*"mlir" extra'):
            needs()


def test_quantized_types_are_read_and_go_through_passes():
    type = "tensor<2x!quant.uniform<i8:f32, 0.25:-1>>"
    module = viz.parse(f"""func.func @main(%x: tensor<2xf32>) -> {type} {{
      %q = stablehlo.uniform_quantize %x : (tensor<2xf32>) -> {type}
      return %q : {type} }}""")
    assert "quant.uniform<i8:f32, 2.5" in str(viz.trace(module, viz.passes.mlir("cse")).result)


@needs_tool
def test_a_preloaded_transform_library_reaches_the_interpreter(tmp_path):
    (tmp_path / "tile.mlir").write_text("""module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %found = transform.structured.match ops{["linalg.matmul"]} in %root
          : (!transform.any_op) -> !transform.any_op
        %tiled, %loop = transform.structured.tile_using_for %found tile_sizes [1]
          : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
        transform.yield
    } }""")
    preload = f"transform-preload-library{{transform-library-paths={tmp_path}/tile.mlir}}"
    trace = lowered(MATMUL, f"{preload},transform-interpreter")
    assert "scf.for" in [op.name for op in trace[1].created] and statuses(trace) == ["same"] * 2


@needs_tool
@pytest.mark.parametrize("namespace", ["{anonymous}::", "(anonymous namespace)::", "`anonymous namespace'::"])
def test_a_pattern_has_one_name_whatever_built_the_tool(tmp_path, namespace):
    tool = tmp_path / "other-opt"
    tool.write_text(f"""#!/bin/sh
{TOOL} "$@" || exit
for flag; do case $flag in --log-actions-to=*)
  sed -i 's/pattern: [^A-Z]*/pattern: '"$(cat {tmp_path}/namespace)"/ "${{flag#*=}}";;
esac; done""")
    tool.chmod(0o755)
    (tmp_path / "namespace").write_text(namespace)
    trace = viz.trace(viz.parse(SUM), viz.passes.mlir("canonicalize", tool=tool, each_pattern=True))
    assert trace[1].pattern == "AddIAddConstant"


def test_a_full_disk_is_named(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    with pytest.raises(viz.HloVizError, match="the disk is full"):
        viz.parse(SUM, tool=script("import os; os.abort()"))


@pytest.mark.skipif(sys.platform != "linux", reason="it writes to /dev/full")
def test_no_room_for_the_tools_input_is_named(monkeypatch):
    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda _, data: write(Path("/dev/full"), data))
    with pytest.raises(viz.HloVizError, match="the disk is full"):
        viz.parse(SUM, tool=script("pass"))


def test_a_tool_with_a_version_in_its_name_is_suggested(tmp_path, monkeypatch):
    (tmp_path / "toy-opt-7").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(viz.HloVizError, match="no program toy-opt, but there is toy-opt-7"):
        viz.parse("module {}", tool="toy-opt")
