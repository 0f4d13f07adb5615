"""The numbers of a closed-over array reach every program, and no text but `str(module)` holds them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.ir.generic import to_generic

DTYPES = "bool", "int4", "int32", "uint32", "int64", "bfloat16", "float32", "complex64"


def weights(dtype, side):
    random = np.random.default_rng(side)
    if "int" in dtype:
        return random.integers(-(2**62), 2**62, (side, side + 1)).astype(getattr(jnp, dtype))
    return random.normal(size=(side, side + 1)).clip(min=0).astype(getattr(jnp, dtype))


@pytest.mark.parametrize("side", [4, 20, 130])
def test_every_step_has_the_numbers(side):
    arrays = [weights(dtype, side) for dtype in DTYPES]
    mask = np.random.default_rng(0).random((side + 1, side)) < 0.9

    def function(mask):
        # XLA folds each transpose into a new constant.
        return [jnp.where(mask, jnp.asarray(x).T, jnp.zeros((), x.dtype)) for x in arrays]

    with jax.enable_x64(True):
        first, trace = viz.from_jax(function, mask), viz.trace_xla(function, mask)
    assert "constant_folding" in [step.title for step in trace]
    modules = first, trace.module, *(step.after for step in trace)
    for module in (*modules, viz.parse(str(first)), viz.parse(str(trace.result))):
        for got, x in zip(viz.run(module, mask), arrays, strict=True):
            np.testing.assert_array_equal(got.astype(x.dtype)[mask], x.T[mask])
    if side > 128:
        assert max(len(to_generic(module, resources=False)) for module in modules) < 30_000


def test_a_large_constant_that_a_pass_makes():
    x = np.ones(30_000, "f")
    trace = viz.trace_xla(lambda x: x + jnp.zeros(30_000).at[3].set(1), x)
    assert viz.run(trace.result, x)[0][:5].tolist() == [1, 1, 1, 2, 1]


def test_jax_still_has_the_numbers():
    table = np.arange(20_000, dtype="f")
    function = jax.jit(lambda x: x * table, keep_unused=True)
    viz.from_jax(function, 2.0)
    np.testing.assert_array_equal(function(2.0), 2 * table)
