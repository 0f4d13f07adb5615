"""A NumPy habit gets the user's line and a cure, and the cure works."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz

X = np.float32([1, -2, 3])


def power(x, n):
    for _ in range(n):
        x = x * x
    return x


SLIPS = [
    (lambda x: np.exp(x), "jnp in place of np", lambda x: jnp.exp(x)),
    (lambda x: X[x.argmax()], "jnp.asarray", lambda x: jnp.asarray(X)[x.argmax()]),
    (lambda x: x if x > 0 else -x, "jnp.where", lambda x: jnp.where(x > 0, x, -x)),
    (lambda x: x if x.sum() > 0 else -x, "jnp.where", lambda x: jnp.where(x.sum() > 0, x, -x)),
    (lambda x: max(x[0], 0), "jnp.maximum", lambda x: jnp.maximum(x[0], 0)),
    (lambda x: x[x > 0].sum(), "jnp.where(mask, x, 0)", lambda x: jnp.where(x > 0, x, 0).sum()),
    (lambda x: math.exp(x[0]), "jnp's functions", lambda x: jnp.exp(x[0])),
]


def refusal(function, *args):
    with pytest.raises(viz.HloVizError) as caught:
        viz.from_jax(function, *args)
    return str(caught.value)


@pytest.mark.parametrize(("slip", "cure", "mended"), SLIPS)
def test_a_slip_has_its_line_and_a_cure(slip, cure, mended):
    heading, line, advice = refusal(slip, X).splitlines()
    assert f"on line {slip.__code__.co_firstlineno} " in heading and "lambda x" in line and cure in advice
    assert viz.from_jax(mended, X).functions


def test_a_count_can_be_made_static():
    assert "static_argnames" in refusal(power, X, 2)
    module = viz.from_jax(jax.jit(power, static_argnames=["n"]), X, 2)
    assert viz.run(module, X)[0].tolist() == [1, 16, 81]


def test_a_list_of_numbers_is_pointed_out():
    assert "Argument 1 is a list" in refusal(lambda x: x.max(), [[1, 2], [3, 4]])
    with pytest.warns(UserWarning, match="Argument b is a list") as warned:
        viz.from_jax(lambda a, b: b * 2, X, b=[1.0, 2.0])
    assert warned[0].filename == __file__


def test_other_errors_keep_their_cause_and_get_no_advice():
    assert "\n" not in refusal(lambda xs: xs[0] + xs[0][:2], [X, X])
