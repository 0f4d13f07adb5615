"""A log tells what the tool does live, where our ids cross each pass in MLIR's own locations."""

import random
import re
from collections import Counter

import pytest

import hlo_viz as viz
from tests.support import random_lowerings
from tests.support.tools import BUFFERIZE, TOOL, log_of, needs_tool

pytestmark = needs_tool
BOTH_SIDES = "--mlir-print-ir-before-all --mlir-print-ir-after-all --mlir-print-op-generic"
STATEMENTS = {"for", "if", "store", "fill", "copy", "add", "matmul", "generic", "call"}


def logged_and_live(text, pipeline, folder):
    (folder / "log").write_text(log_of(text, pipeline, BOTH_SIDES))
    live = viz.trace(viz.parse(text, tool=TOOL), viz.passes.mlir(pipeline, tool=TOOL))
    return viz.load_trace(folder / "log"), [
        step for step in live if "changed nothing" not in step.explanation
    ]


def without_names(module):
    numbers = {}
    values = (v for op in module.walk() for v in (*op.operands, *op.results))
    return [op.name for op in module.walk()], [numbers.setdefault(value, len(numbers)) for value in values]


def lineage(step):
    """For each op with effects after the step, the statement of a function that it was, or was part of."""
    bodies = [function.regions[0].block.ops for function in step.before.functions.values()]
    outermost = [op for body in bodies for op in body]
    numbers = {inner.id: number for number, op in enumerate(outermost) for inner in op.walk()}
    origins = step.origins
    ops = [op for op in step.after.walk() if op.short_name in STATEMENTS - {"if"}]
    return [numbers.get(origins.get(op.id, op.id)) for op in ops]


def erased_statements(step):
    return Counter(op.name for op in step.erased if op.short_name in STATEMENTS)


@pytest.mark.parametrize("seed", range(10))
def test_a_log_tells_what_the_tool_does(tmp_path, seed):
    rng = random.Random(seed)
    logged, live = logged_and_live(random_lowerings.program(rng), random_lowerings.pipeline(rng), tmp_path)
    assert not logged.notes
    for ours, theirs in zip(logged, live, strict=True):
        assert ours.title in theirs.title
        assert without_names(ours.after) == without_names(theirs.after)
        # A log can't tell a copy of a function's body from the body itself, moved.
        if ours.title != "inline":
            assert lineage(ours) == lineage(theirs)
            assert erased_statements(ours) == erased_statements(theirs)
        for change in (*ours.changes, *theirs.changes):
            assert not re.match(rf"unused ({'|'.join(STATEMENTS)})\b", change.summary)


def test_a_fill_and_a_matmul_each_become_their_own_loops(tmp_path):
    text = """func.func @main(%a: tensor<4x8xf32>, %b: tensor<8x6xf32>) -> tensor<4x6xf32> {
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : tensor<4x6xf32>
      %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x6xf32>) -> tensor<4x6xf32>
      %c = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x6xf32>)
                         outs(%init : tensor<4x6xf32>) -> tensor<4x6xf32>
      return %c : tensor<4x6xf32> }"""
    pipeline = f"{BUFFERIZE},convert-linalg-to-affine-loops,lower-affine,canonicalize"
    for steps in logged_and_live(text, pipeline, tmp_path):
        _, to_loops, _, tidying = steps
        assert sorted(change.summary for change in to_loops.changes)[:2] == [
            "fill replaced by for",
            "matmul replaced by for",
        ]
        assert {op.short_name for op in tidying.erased} == {"constant"} and not tidying.created


def test_a_call_that_was_inlined_is_replaced():
    text = """func.func @clear(%cell: memref<f32>, %x: f32) {
      memref.store %x, %cell[] : memref<f32>
      return }
    func.func @main(%cell: memref<f32>, %x: f32) {
      call @clear(%cell, %x) : (memref<f32>, f32) -> ()
      return }"""
    (step,) = viz.trace(viz.parse(text), viz.passes.mlir("inline", tool=TOOL))
    assert [change.summary for change in step.changes] == ["@clear replaced by store"]


def test_a_fused_loop_is_the_larger_one_and_a_converted_loop_keeps_its_body(tmp_path):
    text = """func.func @main(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %c: memref<4x4xf32>) {
      %zero = arith.constant 0.0 : f32
      linalg.fill ins(%zero : f32) outs(%c : memref<4x4xf32>)
      linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
      return }"""
    pipeline = "convert-linalg-to-affine-loops,affine-loop-fusion,lower-affine"
    for _, fusion, lowering in logged_and_live(text, pipeline, tmp_path):
        assert (
            not re.search("moved[^;]*(mulf|load)", fusion.explanation) and "moved" not in lowering.explanation
        )
