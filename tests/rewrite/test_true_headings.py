"""Where XLA keeps a program's meaning, a heading's two sides are equal, and a kept op gives what it gave."""

import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from tests.support.formula_laws import arithmetic, broken_laws

X = np.float32([1, 2, 4, 7, 11])


def headings(function, *arrays):
    return [change.formula for step in viz.trace_xla(function, *arrays) for change in step.changes]


@pytest.mark.parametrize("seed", [2, 4, 5, 6, 7, 12])
def test_numpy_finds_both_sides_of_each_formula_equal(seed):
    function, *arrays = arithmetic(seed)
    broken, judged = broken_laws(viz.trace_xla(function, *arrays), *arrays)
    assert broken == [] and judged


def test_a_rewrite_on_both_sides_of_a_broadcast_is_one_change():
    trace = viz.trace_xla(lambda x: (x - x.mean()) / x.std(), X)
    assert broken_laws(trace, X)[0] == []
    found = [change.formula for step in trace for change in step.changes]
    if "rsqrt" in str(trace.result):  # Newer versions of XLA keep the division.
        assert "z / sqrt(y) → z * (1 / sqrt(y))" in found
    assert "the function var() is inlined" in found
    assert "a repeat of the constant 0.2 is erased" in found


def test_a_sentence_stands_where_a_formula_would_hide_the_change():
    found = headings(lambda n: jnp.where(n % 2 == 0, n // 2, 3 * n + 1), np.arange(1, 9))
    assert found[0] == "a call of the function where() gets a copy of its own"
    assert not [each for each in found if "…" in each or "nothing" in each]
    assert found[-1].endswith("etc. → one fusion")


def test_factors_that_are_regrouped_are_one_change_with_its_wires():
    step = viz.trace_xla(lambda n: n * 2 * 3, np.arange(5))[0]
    (change,) = step.changes
    assert change.formula == "n * 2 * 3 → n * (2 * 3)"
    drawn = {op.id for op in (*change.created, *change.rewired)}
    assert all(user.id in drawn for op in change.created for user in step.graph_after.users(op.result))
