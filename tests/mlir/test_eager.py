"""The user's function with no jit, on their arguments as they gave them."""

from collections import namedtuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hlo_viz import HloVizError
from hlo_viz.mlir.eager import EagerFunction
from hlo_viz.mlir.jit_call import lower_call

Pair = namedtuple("Pair", "z a")


def eager(function, *args, **kwargs):
    call = lower_call(function, args, kwargs, "trace_xla", keep_unused=False)
    return EagerFunction(call), call.arrays


def test_what_jit_narrows_stays_wide_and_is_named():
    stamps = np.array([1.6e9, 1.6e9 + 3])
    function, arrays = eager(lambda t, n: (t[1] - t[0], n * n), stamps, n=100_000)
    results, narrowing = function.run(arrays)
    assert results == [3, 10**10]
    assert narrowing == "jit narrows t from float64 to float32, and n from a Python integer to int32"


def test_it_runs_once_and_on_copies():
    calls, x = [], np.float32([1, 2])

    def in_place(x):
        calls.append(type(x))
        x += 1
        return x

    function, arrays = eager(in_place, x)
    x[0] = 50
    for _ in range(2):
        results, narrowing = function.run([array.copy() for array in arrays])
        assert (results[0].tolist(), narrowing) == ([2, 3], "")
    assert calls[1:] == [np.ndarray] and x.tolist() == [50, 2] and arrays[0].tolist() == [1, 2]


def test_other_arrays_take_their_places_in_the_pytree():
    def function(mode, pair, key, *, b, a):
        return getattr(jnp, mode)(pair.z.at[0].set(a) - pair.a * b) + jax.random.uniform(key)

    jitted = jax.jit(function, static_argnums=0)
    run, _ = eager(jitted, "sin", Pair(np.ones(2, "f"), jnp.ones(2)), jax.random.key(0), b=1, a=2.0)
    z, a, key = np.float32([3, 4]), np.float32([5, 7]), jax.random.key(9)
    (got,), _ = run.run([z, a, jax.random.key_data(key), np.float32(0.5), np.int32(3)])
    np.testing.assert_allclose(got, jitted("sin", Pair(z, a), key, b=3, a=0.5), rtol=1e-6)


def test_a_donated_array_and_the_x64_setting_are_remembered():
    jitted = jax.jit(lambda x: jnp.sqrt(x), donate_argnums=0)
    with jax.enable_x64(True):
        x = jnp.array([2.0])
        function, arrays = eager(jitted, x)
        jitted(x)
    assert x.is_deleted() and function.run(arrays)[0][0].tolist() == [2**0.5]


def test_a_function_that_fails_with_no_jit():
    def needs_a_tracer(x):
        return x if isinstance(x, jax.core.Tracer) else 1 // 0

    function, arrays = eager(needs_a_tracer, np.ones(2))
    with pytest.raises(HloVizError, match="with no jit, needs_a_tracer raises ZeroDivisionError"):
        function.run(arrays)
