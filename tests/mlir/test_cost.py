import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz


def ones(*shape):
    return np.ones(shape, np.float32)


def convolve(image, kernel):
    return lax.conv_general_dilated(image, kernel, (2, 1), ((1, 2), (0, 1)), (1, 2), (2, 1), None, 2)


def gather(x, indices):
    numbers = lax.GatherDimensionNumbers((1,), (0,), (0,))
    return lax.gather(x, indices, numbers, (1, 6), mode="promise_in_bounds")


def scatter(x, indices, rows):
    numbers = lax.ScatterDimensionNumbers((1,), (0,), (0,))
    return lax.scatter_add(x, indices, rows, numbers, mode="promise_in_bounds")


INDICES = np.zeros((3, 1), np.int32)
ONE_OP = {
    "matmul": (jnp.matmul, ones(4, 8), ones(8, 6)),
    "batched": (lambda a, b: jnp.einsum("bij,bjk->bik", a, b), ones(3, 4, 8), ones(3, 8, 6)),
    "elementwise": (lambda x, y: jnp.tanh(x) * y - x, ones(5, 7), ones(5, 7)),
    "convert": (lambda x: x.astype(jnp.bfloat16), ones(5, 7)),
    "sum": (lambda x: x.sum(1), ones(5, 7)),
    "moves": (lambda x: jnp.concatenate([x, x])[::-1].reshape(-1), ones(5, 7)),
    "slice": (lambda x: x[1:3, ::2], ones(5, 7)),
    "convolution": (convolve, ones(2, 4, 9, 8), ones(6, 2, 3, 2)),
    "pool": (lambda x: lax.reduce_window(x, 2.0, lax.max, (2, 3), (2, 1), "VALID"), ones(6, 7)),
    "fft": (lambda x: lax.fft(x, "RFFT", (16,)), ones(3, 16)),
    "gather": (gather, ones(9, 6), INDICES),
    "scatter": (scatter, ones(9, 6), INDICES, ones(3, 6)),
    "call": (lambda x: jax.jit(jnp.negative)(jax.jit(lambda y: y * y)(x)), ones(4)),
}


def counted_by_xla(stage):
    analysis = stage.cost_analysis()
    return analysis.get("flops", 0) + analysis.get("transcendentals", 0), analysis["bytes accessed"]


@pytest.mark.parametrize("name", ONE_OP)
def test_agrees_with_xla(name):
    function, *args = ONE_OP[name]
    cost = viz.cost(viz.from_jax(function, *args))
    assert (cost.flops, cost.bytes) == counted_by_xla(jax.jit(function).lower(*args))
    assert cost.unknown == ()


def test_a_lowered_sort_has_known_trip_counts():
    def lowered(length):
        return viz.cost(viz.trace(viz.from_jax(jnp.sort, jnp.ones(length))).result)

    assert lowered(9).flops / lowered(4).flops == (9 * 8) / (4 * 3)


def test_a_loop_costs_its_body_times_its_trip_count():
    def flops(loop):
        return viz.cost(viz.from_jax(loop, ones(8, 8))).flops

    product, test, count = 2 * 8**3, 1, 1
    scan = flops(lambda x: lax.scan(lambda c, _: (c @ x, None), x, length=5)[0])
    assert scan == 5 * (product + count) + 6 * test
    down = flops(lambda x: lax.while_loop(lambda c: c[0] >= 3, lambda c: (c[0] - 2, c[1] @ x), (9, x)))
    assert down == 4 * (product + count) + 5 * test


def test_lowering_a_loop_keeps_its_cost():
    module = viz.from_jax(lambda x: lax.fori_loop(0, 7, lambda _, c: c @ x, x), ones(8, 8))
    assert viz.cost(viz.trace(module).result).flops == viz.cost(module).flops


def test_loops_over_buffers():
    module = viz.parse("""func.func @main(%m: memref<10xf32>) {
      %0 = arith.constant 0 : index
      %3 = arith.constant 3 : index
      %10 = arith.constant 10 : index
      scf.for %i = %0 to %10 step %3 {
        %x = memref.load %m[%i] : memref<10xf32>
        %y = arith.mulf %x, %x : f32
        memref.store %y, %m[%i] : memref<10xf32>
      }
      return }""")
    (loop,) = (op for op in module.walk() if op.name == "scf.for")
    assert (viz.cost(module).flops, viz.cost(module).bytes) == (4, 32)
    assert viz.cost(loop, module) == viz.cost(module)
    assert "trip count of scf.for" in viz.cost(loop).unknown[0]


@pytest.mark.parametrize(
    ("function", "unknown"),
    [
        (lambda x: lax.while_loop(lambda c: c[0, 0] < 9, jnp.exp, x), "the trip count of stablehlo.while"),
        (lambda x: lax.cond(x[0, 0] > 0, jnp.exp, lambda y: y @ y, x), "which branch of stablehlo.case"),
        (jnp.linalg.cholesky, "the cost of stablehlo.custom_call to lapack_spotrf"),
    ],
)
def test_what_is_not_known_is_said(function, unknown):
    (said,) = viz.cost(viz.from_jax(function, ones(3, 3))).unknown
    assert said.startswith(unknown)


def test_dynamic_shapes_and_recursion():
    module = viz.parse("""func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %0 = stablehlo.add %x, %x : tensor<?xf32>
      %1 = call @main(%0) : (tensor<?xf32>) -> tensor<?xf32>
      return %1 : tensor<?xf32> }""")
    assert viz.cost(module).unknown == (
        "the size of what stablehlo.add works on",
        "how often @main calls itself",
    )


def test_a_foreign_op_gets_its_rule_from_the_table():
    module = viz.parse("""func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = "priced.norm"(%x) : (tensor<4xf32>) -> tensor<4xf32>
      return %0 : tensor<4xf32> }""")
    assert viz.cost(module).unknown == ("the cost of priced.norm",)
    viz.define_op("priced.norm", cost=lambda op: 3 * op.result.type.size)
    assert (viz.cost(module).flops, viz.cost(module).bytes) == (12, 32)
    viz.define_op("priced.norm", cost=lambda op: (1, 2))
    assert (viz.cost(module).flops, viz.cost(module).bytes) == (1, 2)
    viz.define_op("priced.norm", cost=lambda op: "many")
    with pytest.raises(viz.HloVizError, match=r"the cost rule of priced\.norm"):
        viz.cost(module)


def test_bad_arguments():
    with pytest.raises(viz.HloVizError, match="but got a Trace"):
        viz.cost(viz.trace(viz.example("sort")))
