"""The memory picture says what `viz.memory` does, legibly, for any step that changes the peak."""

import re

import jax
import jax.numpy as jnp
import pytest

import hlo_viz as viz
from hlo_viz.draw import pictures
from hlo_viz.ir.tables import amount
from tests.support.pictures import Drawn


def shaped(*shape):
    return jax.ShapeDtypeStruct(shape, "float32")


def attention(x):
    return jax.nn.softmax(x @ x.T) @ x


def loss(weights, x):
    for number, w in enumerate(weights):
        with jax.named_scope(f"block_{number}"):
            with jax.named_scope("attention"):
                x = x + attention(x)
            with jax.named_scope("mlp"):
                x = jnp.tanh(x @ w)
    return x.sum()


def gradient(layers):
    arguments = [shaped(16, 16)] * layers, shaped(32, 16)
    return viz.compare(*(viz.from_jax(f, *arguments) for f in (loss, jax.grad(loss))))


def assert_is_true_and_legible(drawn):
    before, after = viz.memory(drawn.step.before), viz.memory(drawn.step.after)
    assert f"Peak of memory: {amount(before.peak)} → {amount(max(after.totals))}" in drawn.text()
    for time in (0, 0.3, 0.7, 1):
        drawn.assert_legible(time)
    # The top of the stack is the peak, on one scale for both sides.
    heights = []
    for time in (0, 1):
        top = next(drawn.tree(time).iter("path")).get("d")
        *levels, floor = map(float, re.findall(r"V([\d.]+)", top))
        heights.append(floor - min(levels))
    assert heights[1] / heights[0] == pytest.approx(max(after.totals) / before.peak, rel=0.05)


def test_each_of_xlas_steps_that_changes_the_peak_has_it():
    trace, seen = viz.trace_xla(attention, shaped(256, 8)), ""
    for step in trace:
        before, after = viz.memory(step.before).peak, max(viz.memory(step.after).totals)
        if abs(after - before) > 0.01 * max(before, after):
            drawn = Drawn(trace, step=step.index)
            assert_is_true_and_legible(drawn)
            seen += drawn.text()
        elif step.title != "layout-assignment":
            assert not pictures.has_picture(step)
    assert "256x256 broadcast | gone" in seen


def test_a_rows_tooltip_tells_its_array_and_then_its_place():
    drawn = Drawn(viz.compare(*(viz.from_jax(attention, shaped(n, 8)) for n in (64, 256))))
    tooltips = [title.text for title in drawn.tree().iter("title")]
    assert any(re.match(r"dot_general: 256x256 f32, 262 kB\n.*test_memory.py:\d+", tip) for tip in tooltips)


def test_a_row_leads_to_its_op():
    drawn = Drawn(viz.compare(*(viz.from_jax(attention, shaped(n, 8)) for n in (64, 256))))
    largest = viz.memory(drawn.step.after).live[0].op
    assert largest.id in [
        mark.behaviour["ops"][0] for mark in drawn.picture.children if "ops" in mark.behaviour
    ]


@pytest.mark.parametrize(("layers", "row"), [(3, "block_1"), (12, "block_*/attention")])
def test_a_model_is_folded_by_scope(layers, row):
    drawn = Drawn(gradient(layers))
    assert_is_true_and_legible(drawn)
    assert row in [word.text for word in drawn.words()]


def test_its_slides_show_it_once(tmp_path):
    assert len(viz.export(gradient(2), tmp_path / "slide.svg", slides=True, mode="picture")) == 2
