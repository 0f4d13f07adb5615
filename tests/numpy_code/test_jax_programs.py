"""The code computes what JAX does, before and after XLA and our own passes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from tests.support import random_programs
from tests.support.numpy_runs import assert_runs_like_the_interpreter


def scanned(a, b):
    total, rows = lax.scan(lambda total, row: (jnp.tanh(total + row), total * row), b[0], a)
    return rows + total


def swapped(a, b):
    return lax.fori_loop(0, 3, lambda i, pair: (pair[1], pair[0].at[i].set(pair[1][i + 1])), (a, b))[0] - a


def pooled(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (2, 2), (1, 1), "SAME")


def whole(x):
    return (x * 3).astype(jnp.int32)


# Each makes a 4x4 array of two.
PARTS = [
    lambda a, b: jnp.tanh(a) * b - 1,
    lambda a, b: jnp.tanh(a.T @ b / 8),
    lambda a, b: a - b.mean(1, keepdims=True),
    lambda a, b: a * lax.rsqrt((b * b).sum(0) + 1),
    lambda a, b: jax.nn.softmax(a, 0) + jax.nn.gelu(b, approximate=False),
    lambda a, b: jnp.where(jnp.tri(4) > 0, a, b.T),
    lambda a, b: jnp.concatenate([a[:, ::2], b[::-1, 1:3]], 1),
    lambda a, b: a.reshape(2, 2, 4).transpose(2, 0, 1).reshape(4, 4) + b[1],
    lambda a, b: jnp.sort(a, axis=0) - jnp.argsort(b[0], descending=True),
    lambda a, b: lax.cond(a.sum() > 0.123, lambda: jnp.sin(a), lambda: -b),
    lambda a, b: lax.switch(jnp.argmin(b[0]), [jnp.cos, jnp.abs, jnp.negative], a),
    lambda a, b: a[jnp.argmax(b, 0)] + jnp.take_along_axis(b, jnp.argmax(a, 1)[:, None], 1),
    lambda a, b: a.at[whole(b[0])].add(b),
    lambda a, b: (
        lax.dynamic_update_slice(a, lax.dynamic_slice(b, whole(a[0, :2]), (2, 3)), whole(b[1, :2])) + a
    ),
    lambda a, b: jnp.cumsum(a, 1) / 4 + lax.cummax(b, 0),
    lambda a, b: lax.pad(a[:2], b[0, 0], [(1, 0, 1), (-1, 1, 0)]) + jnp.pad(b[1:-1], [(1, 1), (0, 0)]),
    lambda a, b: lax.conv(a[None, None], b[None, None, :3, :2], (1, 1), "SAME")[0, 0] / 4,
    lambda a, b: pooled(a) + jax.grad(lambda x: (pooled(x) * a).sum())(b),
    lambda a, b: (whole(a) // 2 + whole(b) % 3 + lax.div(whole(a), whole(b))) / 4,
    lambda a, b: jnp.einsum("bij,bkj->bik", a.reshape(2, 4, 2), b.reshape(2, 4, 2)).sum(0) / 4,
    lambda a, b: jnp.fft.irfft(jnp.fft.rfft(a) * jnp.fft.rfft(b)) / 4,
    lambda a, b: jnp.tile(lax.top_k(a, 2)[0], 2) * b.prod(0).clip(-1, 1),
    lambda a, b: lax.while_loop(lambda x: abs(x).max() > 0.3, lambda x: x / 2, a) + b,
    lambda a, b: jnp.roll(a, 1, 0).at[0].set(0.0).at[2].mul(b[0]) + jnp.roll(b, -1, 1),
    lambda a, b: a.at[jnp.argsort(b[0]) * 2 - 1].set(b).at[whole(b[1, 1])].max(b[2]),
    scanned,
    swapped,
]
PROGRAMS = 8


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_generated_functions(seed):
    rng = np.random.default_rng(seed)
    plan = [(part, rng.integers(2)) for part in rng.permutation(PARTS[seed::PROGRAMS])]

    def function(x, y):
        values = [x, y]
        for part, other in plan:
            values.append(part(values[-1], values[other]))
        return values[2:]

    arguments = rng.normal(size=(2, 4, 4)).astype("f")
    module, want = viz.from_jax(function, *arguments), jax.jit(function)(*arguments)
    modules = [module, viz.trace(module).result]
    if seed % 4 == 0:
        modules.append(viz.trace_xla(function, *arguments).result)
    for each in modules:
        assert "not NumPy" not in assert_runs_like_the_interpreter(each, *arguments, want=want)


@pytest.mark.parametrize("seed", range(4))
def test_nested_control_flow_on_integers_that_wrap(seed):
    rng = np.random.default_rng(seed)
    function, x = random_programs.control_flow(rng, 3), rng.integers(-(2**31), 2**31, 4).astype("i")
    module = viz.from_jax(function, np.int32(0), x)
    for each in module, viz.trace(module).result:
        for n in np.int32([-3, 0, 1, 2, 7]):
            assert_runs_like_the_interpreter(each, n, x)


def test_random_numbers():
    def function(seed):
        first, second = jax.random.split(jax.random.key(seed))
        return jax.random.normal(first, [5]), jax.random.randint(second, [3], 0, 10)

    assert_runs_like_the_interpreter(viz.from_jax(function, np.int32(7)), np.int32(7), want=function(7))


@pytest.mark.parametrize("example", viz.examples())
def test_every_step_of_the_examples(example):
    module, rng = viz.example(example), np.random.default_rng(0)
    types = [value.type for value in module.functions["main"].regions[0].block.arguments]
    arguments = [(3 * rng.normal(size=type.shape)).astype(type.dtype) for type in map(_sized, types)]
    for each in module, *(step.after for step in viz.trace(module)):
        assert "not NumPy" not in assert_runs_like_the_interpreter(each, *arguments)


def _sized(type):
    return type.with_shape(size or 3 for size in type.dims)
