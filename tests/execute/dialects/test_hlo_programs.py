"""Ordinary JAX programs give what jax.jit gives, before and after lowering."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from tests.support.xla import assert_agree

M = np.random.default_rng(0).standard_normal((4, 4)).astype(np.float32)
V, AT = M[0], np.int32([2, 0, 3, 0])
LONG = np.random.default_rng(1).integers(-40, 40, 700, np.int32)


def loss(w, x):
    return jnp.sum(jax.nn.gelu(x @ w) @ w * jax.nn.softmax(x))


def pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (2, 2), (2, 2), "VALID").sum()


def move_two(x, at):
    return lax.dynamic_update_slice(x, lax.dynamic_slice(x, [at], [2]), [-at])


PROGRAMS = {
    "gradient": (jax.grad(loss), M, M),
    "scan": (lambda x: lax.scan(lambda total, row: (total + row, total * row), x[0], x), M),
    "batched while": (jax.vmap(lambda x: lax.while_loop(lambda a: a < 5, lambda a: abs(a) * 2 + 1, x)), V),
    "gather in batches": (lambda x, at: jnp.take_along_axis(x, at[:, None].repeat(x.shape[1], 1), 0), M, AT),
    "gather of windows": (
        lambda x, at: jax.vmap(lambda i: lax.dynamic_slice(x, (i, 9 - i), (2, 2)), out_axes=1)(at),
        M,
        AT,
    ),
    "gather and scatter": (lambda x, at: x.at[at].add(x[at[::-1]]), M, AT),
    "convolution": (lambda x: jnp.convolve(x, x), V),
    "pooling": (jax.grad(pool), M),
    "random": (lambda seed: jax.random.normal(jax.random.key(seed), (3,)), np.int32(7)),
    "lapack": (jnp.linalg.solve, M, V),
    "chlo": (lambda x: (jax.scipy.special.erf(x), lax.top_k(x, 2)), V),
    "argmax": (lambda x: (jnp.argmax(x, 1), jnp.argmin(x)), M),
    "long argmax with ties": (jnp.argmax, LONG),
    "lexsort": (lambda at, x: jnp.lexsort((x, at)), AT, V),
    "sort with NaN": (jnp.sort, np.float32([1, np.nan, -np.inf, 0, -1])),
    "complex sort": (jnp.sort, (AT + 1j * V).astype(np.complex64)),
    "negative padding": (lambda x: lax.pad(x, 9.0, [(-1, 2, 1), (1, -2, 2)]), M),
    "clamped slices": (move_two, V, np.int32(9)),
    "shapes": (lambda x: jnp.concatenate([x.T[::-1, ::2], jnp.arange(8.0).reshape(4, 2)], 1), M),
    "batched dot": (lambda x: jnp.einsum("bij,jbk->kbi", x.reshape(2, 2, 4), x.reshape(4, 2, 2)), M),
    "narrow types": (lambda at: (at.astype(jnp.bfloat16).sum(), at.astype(jnp.float8_e4m3fn) * 2), AT),
    "bitcast": (lambda x: (x.view(jnp.int32), lax.bitcast_convert_type(x, jnp.uint8)), V),
    "boolean dot": (lambda x: (x > 0) @ (x > 0), M),
    "fft": (lambda x: jnp.fft.irfft2(jnp.fft.rfft2(x) * 1j), M),
    "empty": (lambda x: (x[:0].sum(0), jnp.sort(x[:0]), x[:, :0] @ x[:0]), M),
}  # fmt: skip


@pytest.mark.parametrize("name", PROGRAMS)
def test_like_jit(name):
    function, *arrays = PROGRAMS[name]
    module, wanted = viz.from_jax(function, *arrays), jax.tree.leaves(jax.jit(function)(*arrays))
    exact = name == "narrow types"
    for program in (module, viz.trace(module).result):
        assert_agree(viz.run(program, *arrays, device="cpu"), wanted, roundings=0 if exact else 64)


def test_a_long_sort_is_stable():
    assert_agree(viz.run(viz.from_jax(jnp.argsort, LONG), LONG), [np.int32(np.argsort(LONG, kind="stable"))])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: jax.nn.softmax(x @ M, 0).reshape(-1)[1:],
        lambda x: x.at[:, AT].add(x[:, AT]),
        lambda x: jnp.cumsum(x, 0),
        lambda x: jnp.sort(jnp.pad(x, 1), 0),
        lambda x: lax.conv(x[None, None], M[None, None], (2, 1), "SAME"),
    ],
    ids=["softmax", "gather and scatter", "cumsum", "sort", "convolution"],
)
def test_dynamic_shapes(function):
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 4"), np.float32)
    exported = jax.export.export(jax.jit(function))(shape)
    for x in (M[:1], M):
        assert_agree(viz.run(viz.parse(exported.mlir_module()), x), [exported.call(x)], roundings=16)


@pytest.mark.parametrize("index", [-(2**31), -1, 0, 1, 2, 3, 4, 2**31 - 1])
def test_a_case_index_out_of_range_takes_the_last_branch(index):
    x = np.float32(3)
    wanted = {0: np.sin(x), 1: np.cos(x), 2: x * x}.get(index, -x)
    trace = viz.trace(viz.example("case"))
    for module in (trace.module, *(step.after for step in trace)):
        assert_agree(viz.run(module, index, x), [wanted])


def test_running_leaves_the_jax_configuration_alone():
    before = dict(jax.config.values)
    viz.run(viz.from_jax(jnp.cumsum, V), V)
    assert dict(jax.config.values) == before
