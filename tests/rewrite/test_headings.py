"""What heads a change that NumPy has no words for."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import hlo_viz as viz
from hlo_viz.rewrite.headings import heading_without_changes

X = np.random.default_rng(0).normal(size=(5, 4)).astype("f")


def headings(trace):
    return [change.formula for step in trace for change in step.changes]


def test_a_scatter_becomes_a_loop_and_the_loop_goes():
    found = headings(viz.trace_xla(lambda x: jnp.sin(x).at[0].set(0.0), X))
    assert {"scatter becomes a loop of 1 round", "a loop of 1 round is replaced by its body"} <= {*found}
    assert "the loop carries 3 values instead of 4" in found


def test_a_scan_is_told_without_gaps():
    trace = viz.trace_xla(lambda x: lax.scan(lambda h, row: (jnp.tanh(h + row), h.argmax()), x[0], x), X)
    found = headings(trace)
    assert "the loop is now known to run 5 rounds" in found
    assert any(each.endswith("of each round") and "copy" in each for each in found)
    assert any(each.endswith("inlined") for each in found)
    assert all(each and ("…" not in each or "fusion" in each) for each in found)
    (scheduling,) = [step for step in trace if step.title == "scheduling"]
    assert heading_without_changes(scheduling) == "the ops are put in the order in which they will run"


def test_a_sign_that_passes_a_sum_with_a_kept_user_is_one_change():
    def gradient(x):
        return jax.grad(lambda x: (jax.nn.log_softmax(x) * X).sum())(x)

    assert not {"x → -x", "-x → x"} & {*headings(viz.trace_xla(gradient, X))}


def test_reshapes_that_cancel_are_not_called_a_repeat():
    before = viz.from_jax(lambda x: jnp.sin(x.reshape(20).reshape(2, 10).reshape(20)), X)
    (step,) = viz.compare(before, viz.from_jax(lambda x: jnp.sin(x.reshape(20)), X))
    assert step.changes and not any("shared" in change.summary for change in step.changes)
