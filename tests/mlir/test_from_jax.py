import inspect
import os
import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.interpreters import mlir

import hlo_viz as viz

X = np.ones(3, np.float32)


def arguments(module):
    return [(value.name, value.type.text) for value in module.functions["main"].regions[0].block.arguments]


def wave(x, unused):
    return jnp.sin(x)


@pytest.mark.parametrize("function", [wave, jax.jit(wave)], ids=["plain", "jitted"])
def test_unused_arguments_and_the_users_line(function):
    module = viz.from_jax(function, X, 1)
    assert arguments(module) == [("x", "tensor<3xf32>"), ("unused", "tensor<i32>")]
    assert list(module.functions) == ["main"]
    sine = next(op for op in module.walk() if op.name == "stablehlo.sine")
    assert sine.location.startswith(f"test_from_jax.py:{inspect.getsourcelines(wave)[1] + 1}:")


@pytest.mark.parametrize("function", [jnp.cos, jnp.sort, partial(jnp.add, 1), jax.grad(jnp.sum)])
def test_no_location_is_in_our_own_files(function):
    files = {op.location.partition(":")[0] for op in viz.from_jax(function, X).walk()}
    assert not files & {"from_jax.py", "jit_call.py", "jax_internals.py"}


def test_static_arguments_of_a_jitted_function_stay_static():
    scale = jax.jit(lambda x, unused, times: sum([x] * times), static_argnames="times")
    assert [name for name, _ in arguments(viz.from_jax(scale, X, X, times=2))] == ["x", "unused"]


def test_pytrees_keywords_and_shapes():
    def layer(params, x, *, function):
        return {"y": params["w"] * x + params["b"][0] * function}

    module = viz.from_jax(layer, {"w": X, "b": [1.0]}, jax.ShapeDtypeStruct((3,), "float32"), function=2.0)
    assert [name for name, _ in arguments(module)] == ["params.b.0", "params.w", "x", "function"]


@pytest.mark.parametrize("make", [viz.from_jax, lambda *a, **k: viz.trace_xla(*a, **k).module])
def test_the_module_keeps_copies_of_the_arguments_of_main(make):
    def step(params, mode, key, unused, *, rate):
        return {"loss": params["layers"][0]["w"].sum() * rate, "bits": [jax.random.key_data(key)]}

    w = np.array([0.1, 1e60])
    jitted = jax.jit(step, static_argnums=1)
    module = make(jitted, {"layers": [{"w": w}]}, "train", jax.random.key(7), True, rate=2)
    w[0] = 5
    kept = [(type(x), x.dtype.name, x.tolist()) for x in module.arguments]
    wanted = ("float32", [np.float32(0.1), np.inf]), ("uint32", [0, 7]), ("bool", True), ("int32", 2)
    assert kept == [(np.ndarray, *each) for each in wanted]
    assert [name for name, _ in arguments(module)] == ["params.layers.0.w", "key", "unused", "rate"]
    assert module.argument_paths == ("params['layers'][0]['w']", "key", "unused", "rate")
    assert any("rate" in line for line in module.python_lines.values())
    assert module.result_paths == ("result['bits'][0]", "result['loss']")
    assert viz.run(module, *module.arguments)[1] == np.inf


def test_a_jitted_method_gets_its_object():
    class Model:
        factor = 3

        @jax.jit(static_argnums=0)
        def forward(self, x):
            return x * self.factor

    module = viz.from_jax(Model().forward, X)
    assert viz.run(module, *module.arguments)[0].tolist() == [3, 3, 3]


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["plain", "jitted"])
@pytest.mark.parametrize("arrays", [np, jnp])
def test_a_large_constant_stays_in_the_program(wrap, arrays):
    weights = arrays.arange(5000, dtype="float32")
    module = viz.from_jax(wrap(lambda x, unused: jax.jit(lambda y: y * weights)(x)), 2.0, X)
    assert [name for name, _ in arguments(module)] == ["x", "unused"]
    np.testing.assert_array_equal(viz.run(module, np.float32(2), X)[0], 2 * weights)


def test_jax_is_left_as_it_was():
    before = dict(jax.config.values)
    str(viz.from_jax(wave, X, X))
    with pytest.raises(viz.HloVizError, match=r"JAX can't trace <lambda>: TracerBoolConversionError"):
        viz.from_jax(lambda x: 1 if x else 0, 1.0)
    assert dict(jax.config.values) == before
    assert not mlir.make_ir_context().allow_unregistered_dialects


WITH_ANOTHER_BACK_END = """
import jax.numpy as jnp, numpy as np, hlo_viz as viz
from jax.extend import backend

started = []
backend.register_backend_factory("card", lambda: started.append("card"), fail_quietly=True)
x = np.diag(np.float32([2, 4]))
(inverse,) = viz.run(viz.from_jax(jnp.linalg.inv, x), x)
trace = viz.trace_xla(lambda x: jnp.linalg.inv(x).at[0].set(1), x)
trace.executable.run_eagerly([x]), trace.executable(x)
print(started, inverse.diagonal())
"""


def test_tracing_and_running_start_none_of_jaxs_back_ends():
    """JAX is left no CPU of its own, and to ask it for any back end would start the card's."""
    environment = {**os.environ, "JAX_PLATFORMS": "card"}
    command = [sys.executable, "-c", WITH_ANOTHER_BACK_END]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout.strip() == "[] [0.5  0.25]", result.stderr


@pytest.mark.parametrize("committed", [False, True])
def test_arrays_on_jaxs_own_device_work_while_tracing_and_afterwards(committed):
    weights = jax.device_put(X, jax.devices()[0]) if committed else jnp.ones(3)

    @jax.jit
    def scale(x):
        with jax.ensure_compile_time_eval():
            factor = weights + jnp.arange(3)
        return x * factor

    np.testing.assert_array_equal(viz.run(viz.from_jax(scale, weights), X)[0], [1, 2, 3])
    np.testing.assert_array_equal(scale(weights) + weights, [2, 3, 4])
    assert scale(X).devices() == {jax.devices()[0]}


def test_a_result_in_place_of_the_function():
    with pytest.raises(viz.HloVizError, match=r"viz.from_jax\(f, x\)"):
        viz.from_jax(wave(X, X))
