import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.checking.budget import Budget
from hlo_viz.checking.outcomes import Cause
from hlo_viz.checking.programs.arrays import Input
from hlo_viz.checking.programs.pair import Pair
from hlo_viz.checking.programs.program import Program
from hlo_viz.execute.interpreter import MAX_BYTES, MAX_OPS
from hlo_viz.execute.running import running
from hlo_viz.ir import Graph
from tests.support.one_op import one_op
from tests.support.wrong_patterns import swap, verdict_of

FLOATS = [jnp.bfloat16, np.float16, np.float32, np.float64, np.complex64, np.complex128]


@pytest.fixture(autouse=True)
def doubles():
    with jax.enable_x64(True):
        yield


def a_third(x):
    return jax.lax.div(x, jnp.full_like(x, 3))


def by_reciprocal(rounded):
    @viz.pattern("stablehlo.divide")
    def multiply(op, b):
        factor = b.constant(rounded(1 / 3), op.result.type)
        return b.op("stablehlo.multiply", [op.operands[0], factor], op.result.type)

    return multiply


@viz.pattern("stablehlo.dot_general")
def sum_from_the_right(op, b):
    """Term by term in the element type, where the interpreter's dot sums in double precision."""
    type, length = op.result.type, op.operands[0].type.dims[0]
    products = b.op("stablehlo.multiply", op.operands, op.operands[0].type)
    total = b.constant(0, type)
    for index in reversed(range(length)):
        place = b.op("arith.constant", [], "index", attributes={"value": viz.Attribute(f"{index} : index")})
        term = b.op("tensor.from_elements", [b.op("tensor.extract", [products, place], type.element)], type)
        total = b.op("stablehlo.add", [total, term], type)
    return total


@pytest.mark.parametrize("dtype", FLOATS)
def test_one_more_rounding_is_the_same(dtype):
    assert verdict_of(a_third, [np.ones(50, dtype)], by_reciprocal(float)).status == "same"


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_a_float32_constant_shows_in_double_precision(dtype):
    pattern = by_reciprocal(lambda x: float(np.float32(x)))
    assert verdict_of(lambda x: a_third(x).sum(), [np.ones(50, dtype)], pattern).status == "different"


@pytest.mark.parametrize(
    ("dtype", "error"), [(jnp.bfloat16, 0.1), (np.float16, 0.01), (np.float32, 1e-4), (np.float64, 1e-12)]
)
def test_tolerance_follows_the_element_type(dtype, error):
    pattern = by_reciprocal(lambda x: x * (1 + error))
    assert verdict_of(a_third, [np.ones(4, dtype)], pattern).status == "different"


def test_a_detour_through_float32_shows():
    @viz.pattern("stablehlo.add")
    def narrow(op, b):
        single = op.result.type.with_element("f32")
        operands = [b.op("stablehlo.convert", [x], single) for x in op.operands]
        return b.op("stablehlo.convert", [b.op("arith.addf", operands, single)], op.result.type)

    assert verdict_of(jnp.add, [np.ones(4)] * 2, narrow).status == "different"


@pytest.mark.parametrize("dtype", FLOATS[:5])
@pytest.mark.parametrize("length", [3, 100])
def test_summation_order_raises_no_alarm(dtype, length):
    trace = viz.trace(viz.from_jax(jnp.dot, *[np.ones(length, dtype)] * 2), sum_from_the_right)
    for seed in range(3):
        report = viz.check(trace, seed=seed)
        assert len(trace) == 1 and report.ok, report


def test_a_sum_that_cancels_raises_no_alarm():
    x, ones = np.float32([1e8, -1e8, 1]), np.ones(3, np.float32)
    assert verdict_of(jnp.dot, [x, x], sum_from_the_right, given=[x, ones]).status == "same"


def test_a_large_element_does_not_hide_a_small_one():
    x, y = np.float32([1e30, 1e-3, 1e-3]), np.float32([0, 1e-6, 0])
    verdict = verdict_of(jnp.subtract, [x, y], swap("subtract", "add"), given=[x, y])
    assert verdict.counterexample.index == (1,)


def test_integers_are_exact():
    x, one = np.int64([2**62]), np.int64([1])
    assert verdict_of(jnp.subtract, [x, x], swap("subtract", "add"), given=[x, one]).status == "different"


@pytest.mark.parametrize(
    ("a", "b", "status"),
    [(np.nan, 1, "same"), (np.inf, 1, "same"), (np.inf, np.inf, "different"), (1, np.inf, "different")],
)
def test_nan_and_infinity_equal_only_themselves(a, b, status):
    x, y = np.float32([a, 1]), np.float32([b, 0])
    trace = viz.trace(viz.parse(one_op("stablehlo.subtract", [x, y], [x])), swap("subtract", "add"))
    assert viz.check(trace, x, y).verdicts[0].status == status


def test_an_overflow_is_an_edge_in_an_op_with_several_results():
    viz.runs("sums.two")(lambda interpreter, op, x: [np.cumsum(x)[-1], x.max()])
    viz.define_op("sums.two", rounding="sum")
    text = """func.func @main(%x: tensor<3xf32>) -> tensor<f32> {
      %r = stablehlo.reverse %x, dims = [0] : tensor<3xf32>
      %sum, %max = "sums.two"(OPERAND) : (tensor<3xf32>) -> (tensor<f32>, tensor<f32>)
      return %sum : tensor<f32> }"""
    modules = (viz.parse(text.replace("OPERAND", operand)) for operand in ("%x", "%r"))
    pair = Pair(*(Program.named("main", Graph.of(module)) for module in modules))
    with running():
        outcome = pair.judge(Input((np.float32([3e38, 3e38, -3e38]),)), Budget("cpu", MAX_OPS, MAX_BYTES))
    assert outcome.is_edge and outcome.cause is Cause.OUT_OF_RANGE


def test_a_batch_norm_may_sum_in_any_order():
    text = """func.func @main(%x: tensor<40x1xf32>, %s: T) -> T {
      %r = stablehlo.reverse %x, dims = [0] : tensor<40x1xf32>
      %y, %mean, %variance = "stablehlo.batch_norm_training"(ROWS, %s, %s)
        {epsilon = 0.001 : f32, feature_index = 1 : i64}
        : (tensor<40x1xf32>, T, T) -> (tensor<40x1xf32>, T, T)
      return %mean : T }""".replace("T", "tensor<1xf32>")
    trace = viz.compare(*(viz.parse(text.replace("ROWS", rows)) for rows in ("%x", "%r")))
    assert viz.check(trace).ok
