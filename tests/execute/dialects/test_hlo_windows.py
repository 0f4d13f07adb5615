"""The interpreter's own scatter and window ops. A cond in the block keeps them from going to XLA."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from tests.support.one_op import one_op
from tests.support.xla import assert_agree, on_xla

X = np.random.default_rng(0).permutation(20).reshape(4, 5).astype(np.int32)
ADD = """{ ^bb0(%x: tensor<i32>, %y: tensor<i32>):
  %always = stablehlo.constant dense<true> : tensor<i1>
  %sum = "stablehlo.if"(%always) ({
    %s = stablehlo.add %x, %y : tensor<i32>
    stablehlo.return %s : tensor<i32>
  }, { stablehlo.return %x : tensor<i32> }) : (tensor<i1>) -> tensor<i32>
  stablehlo.return %sum : tensor<i32> }"""
AT_LEAST = """{ ^bb0(%x: tensor<i32>, %y: tensor<i32>):
  %ge = stablehlo.compare GE, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.return %ge : tensor<i1> }"""


def assert_like_xla(module, *arrays):
    trace, wanted = viz.trace(module), on_xla(module, *arrays)
    assert_agree(viz.run(module, *arrays), wanted)
    assert_agree(viz.run(trace.result, *arrays), wanted)
    assert len(trace) > 0 and viz.check(trace, *arrays).ok


@pytest.mark.parametrize(
    "window",
    [
        ((2, 2), (1, 1), "VALID"),
        ((3, 2), (2, 3), "SAME"),
        ((2, 2), (1, 2), [(2, 1), (-1, 0)], (2, 1), (1, 2)),
    ],
)
def test_reduce_window(window):
    def larger(a, b):
        return lax.cond(a > b, lambda: a, lambda: b)

    assert_like_xla(viz.from_jax(lambda x: lax.reduce_window(x, np.int32(-1), larger, *window), X), X)


def test_select_and_scatter():
    source, start = X[:2, :3] + 1, np.int32(0)
    attributes = f"""({AT_LEAST}, {ADD}) {{window_dimensions = array<i64: 3, 2>,
      window_strides = array<i64: 2, 2>, padding = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>}}"""
    program = one_op("stablehlo.select_and_scatter", [X, source, start], [X], attributes)
    assert_like_xla(viz.parse(program), X, source, start)


@pytest.mark.parametrize(
    ("indices", "updates", "numbers"),
    [
        (
            [[2], [0], [2], [9], [-1]],
            (5, 5),
            "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
            "index_vector_dim = 1",
        ),
        (
            [[0, 3, 4], [1, 2, 0]],
            (2, 3, 2),
            "update_window_dims = [0, 2], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0",
        ),
        (
            [[4, 0], [1, 1], [0, 2], [3, 7]],
            (4, 2),
            "inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], "
            "scatter_dims_to_operand_dims = [1], index_vector_dim = 2",
        ),
    ],
    ids=["rows", "blocks", "batched"],
)
def test_scatter(indices, updates, numbers):
    arrays = X, np.int32(indices), np.arange(100, 100 + np.prod(updates), dtype=np.int32).reshape(updates)
    attributes = f"({ADD}) {{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}}"
    assert_like_xla(viz.parse(one_op("stablehlo.scatter", arrays, [X], attributes)), *arrays)


def test_a_branch_in_a_scatter_is_checked_like_any_other():
    def apply(x):
        return x.at[jnp.int32([1, 3])].apply(lambda a: lax.switch(a, [jnp.negative, jnp.square, jnp.sign], a))

    x = np.int32([5, 0, 5, 3])
    trace = viz.trace(viz.from_jax(apply, x))
    # XLA's compiler aborts the process on this program.
    assert_agree(viz.run(trace.result, x), [np.int32([5, 0, 5, 1])])
    assert viz.check(trace).ok
