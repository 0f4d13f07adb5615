"""What the boxes of a graph say: code that runs, names that match, and figures where they belong."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.overlays import RunData, costed_boxes, with_values
from hlo_viz.draw.select.fitting import Room
from hlo_viz.draw.trace_scenes import PAGE, TraceScenes, as_trace
from hlo_viz.execute import record
from hlo_viz.numpy_code import change_code
from tests.support.drawing_laws import said

LAPTOP = Room(1100, 540)
X, GAIN = np.random.default_rng(0).normal(size=(8, 16)).astype("f"), np.arange(16, dtype="f")


def norm(x, gain):
    centred = x - x.mean(-1, keepdims=True)
    return jnp.tanh(centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5) * gain)


@pytest.fixture(scope="module")
def compiled():
    return viz.trace_xla(norm, X, GAIN)


def overview(subject, room=LAPTOP):
    trace = as_trace(viz.parse(subject) if isinstance(subject, str) else subject)
    return TraceScenes(trace).overview(trace.graph, room=room).scene


def code(box):
    return [line.text for line in box.lines if line.style == "code"]


def test_the_boxes_of_a_compiled_function_run_as_one_program(compiled):
    scope = {**vars(np), "x": X, "gain": GAIN}
    boxes = [box for box in overview(compiled.result).boxes.values() if code(box)]
    for box in sorted(boxes, key=lambda box: box.rect.y):
        *statements, expression = code(box)
        exec("\n".join(statements), scope)
        result = eval(expression, scope)
        name, shape = re.search(r"→ (?:(\w+): )?([\dx]+) f32", said(box)).groups()
        assert shape == "x".join(map(str, result.shape))
        scope[name] = result
    np.testing.assert_allclose(result, norm(X, GAIN), atol=1e-5)


def test_a_fusion_alone_is_drawn_with_its_name_and_its_code(compiled):
    fusion = [op for op in compiled.result.walk() if op.short_name == "fusion"][-1]
    (box,) = (box for box in overview(fusion, PAGE).boxes.values() if box.key == f"o{fusion.id}")
    assert fusion.attr("xla.name") in said(box) and "tanh(" in " ".join(code(box))


def test_bytes_are_on_an_open_fusion_and_flops_on_its_ops(compiled):
    fusion = [op for op in compiled.result.walk() if op.short_name == "fusion"][-1]
    scene = overview(fusion, PAGE)
    moving, computing = (
        {box.ops[0].short_name for box in costed_boxes(scene, each)} for each in (True, False)
    )
    assert moving == {"fusion", "return"}
    assert "tanh" in computing and "fusion" not in computing


def test_a_loop_counter_that_nobody_named_is_numbered_by_its_depth():
    scene = overview(
        """func.func @main(%m: memref<4x4xindex>, %lo: index, %hi: index, %by: index) {
      scf.for %arg5 = %lo to %hi step %by { scf.for %arg6 = %lo to %hi step %by {
        memref.store %lo, %m[%arg5, %arg6] : memref<4x4xindex> } }
      return }""",
        PAGE,
    )
    words = " ".join(map(said, scene.boxes.values()))
    assert "%i0 = %lo to %hi" in words and "%i1 = %lo to %hi" in words and "arg" not in words


def test_the_arguments_of_a_region_are_numbered_and_in_order():
    scene = overview(
        """func.func @main(%n: index, %x: f32) -> f32 {
      %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %x) -> (f32, f32) {
        %d = arith.subf %b, %a : f32
        scf.yield %d, %d : f32, f32 }
      return %r#0 : f32 }""",
        PAGE,
    )
    numbered = sorted((box.rect.x, said(box)) for box in scene.boxes.values() if said(box).startswith("#"))
    assert [words.partition(":")[0] for _, words in numbered] == ["#0 %i", "#1 %a", "#2 %b"]


def values_on(module, *arrays, room=LAPTOP):
    run, trace = record(module, *arrays), as_trace(module)
    first_nan = run.results.first_nan
    scene = TraceScenes(trace).overview(trace.graph, room=room).scene
    return with_values(scene, trace.graph, RunData(run.values, run.counts, first_nan and first_nan.id))


def test_a_small_matrix_is_shown_whole():
    x = np.float32([[5, 3], [1, 2]])
    scene = values_on(viz.from_jax(lambda x: -x + abs(x), x), x)
    chips = [said(box).replace(" ", "") for box in scene.boxes.values() if box.kind == "chip"]
    assert sorted(chips) == ["=[[-5,-3],[-1,-2]]", "=[[0,0],[0,0]]", "=[[5,3],[1,2]]", "=[[5,3],[1,2]]"]


@pytest.mark.parametrize("room", [PAGE, Room(400, 200)])
def test_the_first_nan_is_marked_on_the_box_that_holds_its_op(room):
    x = np.float32([1, -1])
    module = viz.from_jax(lambda x: jnp.cos(jnp.tanh(jnp.log(jnp.sin(jnp.tanh(x))) + 1)) * x, x)
    (marked,) = (box for box in values_on(module, x, room=room).boxes.values() if "nan" in box.marks)
    assert "log" in [op.short_name for op in marked.ops]


def test_a_value_has_one_name_in_the_formula_the_graphs_and_the_code(compiled):
    scenes, letters = TraceScenes(compiled), 0
    for step in compiled:
        change, comparison = step.changes[0], scenes.comparison(step.index, room=LAPTOP)
        views = comparison.before, comparison.after
        drawn = " ".join(said(box) for view in views for box in view.scene.boxes.values())
        sides = change_code(step.graph_before, step.graph_after, change)
        written = " ".join(line.text for side in sides for line in side)
        for letter in change.letters.values():
            letters += 1
            assert letter not in ("x", "gain")
            assert all(re.search(rf"\b{letter}\b", text) for text in (change.formula, drawn, written)), step
    assert letters
