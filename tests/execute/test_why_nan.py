import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz


def run(function, x):
    x = np.float32(x)
    return viz.run(viz.from_jax(function, x), x)


def without_places(sentence):
    return re.sub(r", (in|at) .*?(?=\.( |$))", "", sentence)


def line_of(function):
    return f"at test_why_nan.py:{function.__code__.co_firstlineno}:"


def softmax(x):
    powers = jnp.exp(x)
    return powers / powers.sum()


def squares(x):
    return jax.lax.scan(lambda carried, _: (carried * carried, carried), x, length=9)[1]


ZERO_TIMES_INF = "multiply made a NaN from 0 * inf. The inf comes from 0.5 / 0."


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (jax.grad(jnp.linalg.norm), [0, 0], ZERO_TIMES_INF),
        (jax.grad(lambda x: jnp.where(x > 0, jnp.sqrt(x), 0).sum()), [4, 0], ZERO_TIMES_INF),
        (jax.grad(jnp.std), [2, 2], "multiply made a NaN from inf * 0. The inf comes from 0.5 / 0."),
        (softmax, [1, 100], "divide made a NaN from inf / inf. Each infinity comes from exponential(100)."),
        (
            lambda x: squares(x)[-1] * 0,
            [1, 10],
            "multiply made a NaN from inf * 0. The inf comes from 1e+32 * 1e+32.",
        ),
        (
            lambda x: x @ jnp.zeros(2),
            [1, np.inf],
            "dot_general made a NaN from inf. The inf comes from an argument.",
        ),
        (
            lambda x: (2 / x).sum(),
            [1, 0, -0.0],
            "reduce made a NaN from inf and -inf. The inf comes from 2 / 0. The -inf comes from 2 / (-0).",
        ),
        (
            lambda x: jnp.where(x > 0, x, -np.inf) * x,
            [1, 0],
            "multiply made a NaN from -inf * 0. The -inf comes from a constant that select chose.",
        ),
        (
            lambda x: jax.lax.cond(x > 0, lambda: x, lambda: np.float32(np.nan)),
            -1,
            "case took a branch that gives a NaN constant.",
        ),
        (lambda x: jnp.where(x > 0, x * np.nan, 0), [1], "The NaN is a constant."),
        (lambda x: jnp.where(x > 0, jnp.sqrt(x), 0), [-1, 1], ""),
        (lambda x: x * 2, [np.nan], ""),
    ],
)
def test_the_sentence(function, x, expected):
    assert without_places(run(function, x).why_nan) == expected


@pytest.mark.parametrize(
    ("function", "name"),
    [(lambda x: jnp.linalg.norm(x), "norm"), (lambda x: jnp.std(x), "_std")],
)
def test_an_op_with_no_location_has_that_of_its_caller(function, name):
    sentence = run(jax.grad(function), [0, 0]).why_nan
    assert f"in the backward pass of {name}, {line_of(function)}" in sentence
    assert f"0.5 / 0, in {name}, {line_of(function)}" in sentence


@pytest.mark.parametrize(
    ("function", "name"),
    [(lambda x: jnp.take(x, jnp.array([5])), "_take"), (lambda x: jnp.linalg.cholesky(x), "cholesky")],
)
def test_the_select_that_chose_a_nan_constant_made_it(function, name):
    results = run(function, [[1, 2], [2, 1]])
    assert results.first_nan.short_name == "select"
    assert f"NaN constant because its condition was false, in {name}, {line_of(function)}" in results.why_nan


@pytest.mark.parametrize("seed", range(5))
def test_the_numbers_are_those_of_the_element_that_reaches_the_result(seed):
    """Each element makes a NaN from an infinity of its own, and all but one are discarded."""
    rng = np.random.default_rng(seed)
    x = rng.permutation(600).reshape(20, 30) + 100
    row, column = int(rng.integers(20)), int(rng.integers(30))

    def function(x):
        return jax.lax.map(lambda each: -jnp.exp(each)[::-1] * 0, x).T[column, row]

    expected = f"The -inf comes from exponential({x[row, ::-1][column]})"
    assert expected in run(function, x).why_nan


def test_through_fusions():
    x = np.float32([1, 100])
    assert "comes from exponential(100)" in viz.run(viz.trace_xla(softmax, x).result, x).why_nan


def test_each_run_starts_from_the_buffers_as_they_were():
    module = viz.parse("""func.func @main(%m: memref<i32>) -> f32 {
      %n = memref.load %m[] : memref<i32>
      %twice = arith.addi %n, %n : i32
      memref.store %twice, %m[] : memref<i32>
      %x = arith.sitofp %n : i32 to f32
      %y = func.call @root(%x) : (f32) -> f32
      return %y : f32
    }
    func.func private @root(%x: f32) -> f32 {
      %y = math.sqrt %x : f32
      return %y : f32
    }""")
    assert viz.run(module, np.array(-3, np.int32)).why_nan.startswith(
        "sqrt made a NaN from sqrt(-3), in root"
    )


def test_in_a_body_that_runs_for_all_elements_at_once():
    module = viz.parse("""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %y = "stablehlo.map"(%x) ({
      ^bb0(%a: tensor<f32>):
        %b = stablehlo.log %a : tensor<f32>
        stablehlo.return %b : tensor<f32>
      }) {dimensions = array<i64: 0>} : (tensor<3xf32>) -> tensor<3xf32>
      return %y : tensor<3xf32>
    }""")
    assert "from log(-2.5)" in viz.run(module, np.float32([1, -2.5, 3])).why_nan


@pytest.mark.parametrize("row", [0, 2])
def test_an_infinity_in_a_large_array_that_a_loop_updates(row):
    def function(x):
        def update(n, rows):
            return jax.lax.dynamic_update_index_in_dim(rows, jnp.exp(x[n]), n, 0)

        return jax.lax.fori_loop(0, 2, update, 1 / (x - x))[row, 7] * 0

    expected = "1 / 0" if row == 2 else "exponential(100)"
    assert f"The inf comes from {expected}" in run(function, np.full((3, 5000), 100)).why_nan


def test_an_infinity_in_a_large_array_that_a_scan_stacks():
    x = np.arange(100, 103)[:, None] + np.zeros(5000)
    assert "exponential(101)" in run(lambda x: jax.lax.map(jnp.exp, x)[1, 7] * 0, x).why_nan
