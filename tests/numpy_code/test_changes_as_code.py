"""Formulas, excerpts and summaries, over every change of the examples and of two compilations by XLA."""

import ast
import re
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.ir import Graph
from hlo_viz.numpy_code import change_code, code_lines, summarise, summarise_region
from tests.course.lessons import FOLDER

X = np.random.default_rng(0).normal(size=(4, 4)).astype("f")


def norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return jnp.tanh(centred * lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5))


def recurrent(x):
    def loss(w):
        return lax.scan(lambda h, row: (jnp.tanh(h @ w + row), h), x[0], jax.nn.softmax(x))[1].sum()

    return jnp.sort(jax.grad(loss)(x)), jnp.argmax(x, 0)


@cache
def trace_of(source):
    return viz.trace(viz.example(source)) if isinstance(source, str) else viz.trace_xla(source, X)


def changes_of(source):
    return [(step, change) for step in trace_of(source) for change in step.changes]


def formulas(before, after):
    (step,) = viz.compare(viz.from_jax(before, X), viz.from_jax(after, X))
    return [change.formula for change in step.changes]


every_trace = pytest.mark.parametrize("source", [*viz.examples(), norm, recurrent])


def test_formulas_of_small_changes():
    assert formulas(lambda x: jnp.sin(jnp.log(jnp.exp(x))), lambda x: jnp.sin(x)) == ["log(exp(x)) → x"]
    assert formulas(lambda x: jnp.cos(x / 4), lambda x: jnp.cos(x * 0.25)) == ["x / 4 → x * 0.25"]
    (step,) = viz.trace(viz.from_jax(lambda x: jnp.sin(x) + jnp.sin(x), X), viz.passes.mlir("cse"))
    assert step.changes[0].formula == "sin(x), sin(x) → sin(x)"
    assert trace_of("einsum")[0].changes[0].formula == 'einsum("ij,jk->ki", a, b) → (a @ b).T'


def test_the_formulas_of_an_unrolling_show_its_slices_and_take_no_arguments_name():
    found = {step.title: step.changes[0].formula for step in viz.UnrollLab().trace}
    assert found["Fork to slices"] == "fake_fork(b) → b[:2, :3], b[:2, 3:], b[2:, :3], b[2:, 3:]"
    assert found["Join to inserts"].startswith("block([[size_1, ")
    for title in "Cancel a fork of a join", "Join to inserts":
        assert {"a", "b"}.isdisjoint(re.findall(r"\w+", found[title]))


def test_an_op_that_takes_several_of_a_changes_values_is_in_its_formula():
    before, after = (
        viz.parse(f"""func.func @main(%y: f32, %c: f32, %d: f32) -> f32 {{
          %0 = arith.addf {first} : f32
          %1 = arith.addf {second} : f32
          return %1 : f32 }}""")
        for first, second in (("%y, %c", "%0, %d"), ("%c, %d", "%y, %0"))
    )
    (step,) = viz.compare(before, after)
    assert [change.formula for change in step.changes] == ["y + c + d → y + (c + d)"]
    recorded = viz.load_trace(FOLDER / "recordings" / "xla", module="round_by_adding")
    assert recorded[2].changes[0].formula == "x + 8388608.0 - 8388608.0 → x + (8388608.0 - 8388608.0)"


def test_one_new_value_with_several_users_leaves_them_out_of_its_formula():
    def fall(peak):
        return lambda x: (lambda top: (top - x) / top)(peak(x))

    before, after = (viz.from_jax(fall(peak), X) for peak in (jnp.exp, jnp.tanh))
    assert viz.compare(before, after)[0].changes[0].formula == "exp(x) → tanh(x)"


def test_a_long_fusions_formula_uses_no_letter_that_its_box_defines():
    step = next(step for step in trace_of(norm) if step.title == "fusion")
    change = step.changes[0]
    fusion = next(op for op in change.created if op.name == "mhlo.fusion")
    box = summarise(step.graph_after, [fusion], width=60, height=8)
    defined = {line.partition(" = ")[0] for line in box.lines if " = " in line}
    assert "…" in change.formula
    assert defined
    assert defined.isdisjoint(re.findall(r"\w+", change.formula))


def test_a_factor_that_moves_through_an_unchanged_op_is_one_change():
    trace = viz.trace_xla(lambda x: jnp.tanh(x) * 2 / 3, X)
    found = [change.formula for step in trace for change in step.changes if "2" in change.formula]
    assert not [each for each in found if each.startswith(("full", "3 "))]
    assert not any(change.formula == "x / 3 → x" for step in trace for change in step.changes)


def test_a_parallel_loop_says_so():
    plain, parallel = (
        viz.parse(f"""func.func @main(%b: memref<8xindex>) {{
          %c1 = arith.constant 1 : index
          %c8 = arith.constant 8 : index
          {loop} {{ memref.store %i, %b[%i] : memref<8xindex> }}
          return }}""")
        for loop in ("scf.for %i = %c1 to %c8 step %c1", "scf.parallel (%i) = (%c1) to (%c8) step (%c1)")
    )
    assert "for i in range(1, 8):  # parallel" in viz.as_numpy(parallel)
    old, new = viz.compare(plain, parallel)[0].changes[0].formula.split(" → ")
    assert old.startswith("for i in") and new.startswith("parallel for i in")


def test_a_note_on_a_kernels_launch_says_so():
    step = viz.load_trace(FOLDER / "recordings" / "h100", module="attention")[-1]
    assert step.changes and all("how the GPU launches the" in change.formula for change in step.changes)


def test_an_op_that_sinks_past_a_sum_is_one_change():
    assert formulas(lambda x: jnp.sin((-x).sum(0)[None].sum(0)), lambda x: jnp.sin(-x.sum(0))) == [
        "(-x).sum(0)[None].sum(0) → -x.sum(0)"
    ]


def test_each_fusion_has_code_under_its_comment():
    graph = trace_of(recurrent).graph
    for op in graph.module().walk():
        if op.name == "mhlo.fusion":
            assert sum("=" in line.text for line in code_lines(graph, op.id)) >= len(op.results)


def test_both_sides_of_a_formula_start_from_the_same_values():
    found = {change.formula for _, change in changes_of(norm)}
    assert "y[:, None] * 0.25 → (y * 0.25)[:, None]" in found
    assert any("tanh" in each and "fusion" in each for each in found)


@every_trace
def test_a_formula_is_short_and_has_two_different_sides(source):
    for _, change in changes_of(source):
        assert 0 < len(change.formula) <= 80 and "\n" not in change.formula
        if "→" in change.formula:
            old, new = change.formula.split(" → ")
            assert old and new and old != new


@every_trace
def test_an_excerpt_is_python_and_has_a_line_for_each_changed_op(source):
    for step, change in changes_of(source):
        sides = change_code(step.graph_before, step.graph_after, change)
        assert [line.text for line in sides[0]] != [line.text for line in sides[1]]
        for lines, ops in zip(sides, (change.erased, change.created), strict=True):
            ast.parse("\n".join(line.text for line in lines))
            assert {op.id for op in ops} <= {op_id for line in lines for op_id in line.ops}
            assert all(0 <= start < end <= len(line.text) for line in lines for start, end, _ in line.spans)


def test_each_fusion_is_a_change_and_the_largest_is_first():
    (step,) = [step for step in trace_of(norm) if step.title == "fusion"]
    assert [("sqrt" in change.formula, "tanh" in change.formula) for change in step.changes] == [
        (True, False),
        (False, True),
    ]


def test_an_excerpt_of_a_long_function_is_short_and_differs_only_at_the_change():
    def chain(x, middle):
        for step in range(1000):
            usual = lax.sin if step % 2 else lax.neg
            x = middle(x) if step == 500 else usual(x)
        return x

    before, after = (viz.from_jax(lambda x, f=f: chain(x, f), X) for f in (lax.exp, lax.tanh))
    (step,) = viz.compare(before, after)
    old, new = (
        [line.text for line in side]
        for side in change_code(step.graph_before, step.graph_after, *step.changes)
    )
    ((was, now),) = [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]]
    assert was.replace("exp", "tanh") == now and len(old) < 10


@pytest.mark.parametrize("source", [norm, recurrent, "sort", "unroll", "fft", "case"])
def test_a_summary_fits_its_room_and_says_if_it_left_something_out(source):
    graph, rng = trace_of(source).graph, np.random.default_rng(0)
    for block in (block for op in graph.module().walk() for block in op.blocks):
        for _ in range(4):
            ops = [op for op in block.ops if rng.random() < 0.7] or block.ops
            width, height = int(rng.integers(8, 60)), int(rng.integers(1, 5))
            summary = summarise(graph, ops, width=width, height=height)
            assert len(summary.lines) <= height and all(len(line) <= width for line in summary.lines)
            assert summary.is_whole or "…" in "".join(summary.lines)
            assert len(set(summary.inputs.values())) == len(summary.inputs)


def test_a_summary_keeps_what_tells_it_apart():
    def long(x):
        for step in range(12):
            x = jnp.tanh(x @ x) if step == 5 else x * x + step
        return x

    graph = Graph.of(module := viz.from_jax(long, X))
    for width, height in (40, 3), (30, 1):
        assert "@" in "".join(summarise(graph, [module.functions["main"]], width=width, height=height).lines)


def test_a_fusion_and_a_reducer_are_their_expressions():
    graph = trace_of(norm).graph
    fusion = next(op for op in graph.module().walk() if "rsqrt" in op.attr("xla.name", ""))
    names = dict(zip(fusion.operands, "xs", strict=True))
    lines = "d = x - (s * 0.25)[:, None]", "1 / sqrt((d * d).sum(1) * 0.25 + 1e-05)"
    assert summarise(graph, [fusion], names=names).lines == lines
    reduce = next(op for op in fusion.walk() if op.short_name == "reduce")
    assert summarise_region(graph, reduce).lines == ("a + b",)
    assert {op.id for op in fusion.walk()} <= {id for line in code_lines(graph, fusion.id) for id in line.ops}


def test_a_lowered_sort_of_floats_compares_in_one_line_and_sorts_as_jax_does():
    keys, values = np.float32([np.nan, 0, -np.nan, -0.0, np.inf, -2]), np.arange(6, dtype="i")
    (step,) = viz.trace(viz.from_jax(lambda k, v: lax.sort_key_val(k, v), keys, values))
    _, lines = change_code(step.graph_before, step.graph_after, step.changes[0])
    text = "\n".join(line.text for line in lines)
    assert "nan_last(a) < nan_last(b)" in text and "isnan" not in text
    assert {op.id for op in step.created} <= {op_id for line in lines for op_id in line.ops}
    exec(viz.as_numpy(step.after), scope := {})
    assert scope["main"](keys, values)[1].tolist() == lax.sort_key_val(keys, values)[1].tolist()
