from collections import Counter

import jax
import numpy as np

import hlo_viz as viz
from tests.support.transformer import transformer_gradient

PROGRAM = """func.func @main(%x: f32) -> f32 {{
  %a = math.{0} %x : f32
  %b = math.sin %a : f32
  %c = math.sin %b : f32
  %d = math.{1} %c : f32
  %e = math.sin %d : f32
  %f = math.sin %e : f32
  %g = math.{0} %f : f32
  return %g : f32 }}"""


def test_a_pattern_makes_one_change():
    step = viz.trace(viz.example("sort"))[0]
    (change,) = step.changes
    assert (change.erased, change.created) == (step.erased, step.created)


def test_changes_of_one_shape_stand_together():
    (step,) = viz.compare(viz.parse(PROGRAM.format("exp", "log")), viz.parse(PROGRAM.format("cos", "tan")))
    assert [change.summary for change in step.changes] == [
        *["exp replaced by cos"] * 2,
        "log replaced by tan",
    ]
    assert [[str(op.result) for op in change.rewired] for change in step.changes[::2]] == [["%b"], ["%e"]]


def test_every_changed_op_is_in_one_change():
    inline, cse = viz.trace(transformer_gradient(2), viz.passes.mlir("inline,cse"))
    for step in (inline, cse):
        for kind in ("erased", "created"):
            ids = [op.id for change in step.changes for op in getattr(change, kind)]
            assert sorted(ids) == sorted(op.id for op in getattr(step, kind))
    assert Counter(change.summary for change in cse.changes)["a repeated broadcast_in_dim is shared"] > 5


def test_each_fusion_is_a_change():
    trace = viz.trace_xla(jax.nn.softmax, np.ones((4, 8), np.float32))
    step = next(step for step in trace if step.pattern == "fusion")
    fusions = [sum(op.short_name == "fusion" for op in change.created) for change in step.changes]
    assert max(fusions) == 1 < sum(fusions)


def test_an_op_that_acts_is_never_called_unused():
    text = """func.func @main(%cell: memref<f32>, %x: f32) {{
      {}
      return }}"""
    lines = "memref.store %x, %cell[] : memref<f32>", "%y = memref.load %cell[] : memref<f32>"
    steps = [viz.compare(viz.parse(text.format(line)), viz.parse(text.format("")))[0] for line in lines]
    assert [step.changes[0].summary for step in steps] == ["store erased", "unused load erased"]
