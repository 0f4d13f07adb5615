import tracemalloc

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.errors import LimitError
from tests.support.one_op import one_op, run_text

ADD = one_op("stablehlo.add", ["tensor<2xf32>"] * 2, ["tensor<2xf32>"])
ONES = np.ones(2, np.float32)
TWO_FUNCTIONS = """func.func @f(%x: i32) -> i32 { return %x : i32 }
func.func @g(%x: i32) -> i32 { %y = arith.addi %x, %x : i32 return %y : i32 }"""
ENDLESS = """func.func @main(%a: tensor<i1>) -> tensor<i1> {
  %0 = stablehlo.while(%b = %a) : tensor<i1> cond { stablehlo.return %b : tensor<i1> }
       do { stablehlo.return %b : tensor<i1> }
  return %0 : tensor<i1> }"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ONES], r"takes 2 arguments \(tensor<2xf32>, tensor<2xf32>\), but was given 1"),
        ([ONES, np.ones(2)], "argument 1 of @main must be a tensor<2xf32>, but was given a tensor<2xf64>"),
        ([np.ones((2, 1), "f4"), ONES], "argument 0 .* tensor<2xf32>, but was given a tensor<2x1xf32>"),
        ([ONES, [1j, 2]], "tensor<2xf32>, but was given a tensor<2xcomplex<f64>>"),
        ([ONES, "12"], "tensor<2xf32>, but was given '12'"),
        ([ONES, None], "tensor<2xf32>, but was given None"),
        ([ONES, [[1], [2, 3]]], r"tensor<2xf32>, but was given \[\[1\], \[2, 3\]\]"),
    ],
)
def test_wrong_arguments_name_both_types(arguments, message):
    with pytest.raises(viz.HloVizError, match=message):
        run_text(ADD, *arguments)


def test_python_numbers_take_the_type_if_they_fit():
    np.testing.assert_array_equal(run_text(ADD, [1, 2], [0.5, 0.5])[0], np.float32([1.5, 2.5]), strict=True)
    for number in (2**31, 2**70, 1.5):
        with pytest.raises(viz.HloVizError, match="must be a i32"):
            run_text(TWO_FUNCTIONS, number, entry="f")


def test_results_share_nothing_with_the_arguments():
    (result,) = run_text(one_op("stablehlo.reshape", [ONES], ["tensor<1x2xf32>"]), ONES)
    assert result.flags.writeable and not np.shares_memory(result, ONES)


def test_a_memref_needs_an_array_to_write_to():
    with pytest.raises(viz.HloVizError, match="written in place"):
        run_text("func.func @main(%m: memref<2xf32>) { return }", [1.0, 2.0])


def test_entry():
    assert run_text(TWO_FUNCTIONS, 2, entry="g") == (4,)
    assert run_text(TWO_FUNCTIONS.replace("@f", "private @f"), 2) == (4,)
    assert run_text(TWO_FUNCTIONS.replace("@f", "@main"), 2) == (2,)
    for entry in (None, "h"):
        with pytest.raises(viz.HloVizError, match="choose one of f, g with entry="):
            run_text(TWO_FUNCTIONS, 2, entry=entry)


@pytest.mark.parametrize(
    ("name", "attributes", "reason"),
    [
        ("my.op", "", "does not know this op"),
        ("stablehlo.custom_call", '{call_target_name = "native"}', "'native' is not in the program"),
    ],
)
def test_an_op_that_cannot_run_is_named_with_its_line(name, attributes, reason):
    with pytest.raises(viz.HloVizError, match=rf"can't run %r0 = {name} at \S*2:\d+: .*{reason}"):
        run_text(one_op(name, [ONES], [ONES], attributes), ONES)


def test_an_unknown_op_that_is_not_reached_does_no_harm():
    program = 'func.func @main(%c: i1) -> i1 { scf.if %c { "my.op"() : () -> () } return %c : i1 }'
    assert run_text(program, False) == (False,)


@pytest.mark.parametrize("name", ["stablehlo.add", "arith.addf", "math.powf"])
def test_dynamic_sizes_must_agree(name):
    program = one_op(name, ["tensor<?xf32>"] * 2, ["tensor<?xf32>"])
    assert run_text(program, [2], [2]) == (4,)
    with pytest.raises(viz.HloVizError, match=r"differ in shape: \[\[1\], \[2\]\]"):
        run_text(program, [2], [2, 2])


def test_an_endless_loop_meets_the_limit():
    with pytest.raises(LimitError, match=r"limit of 2,000,000 executed ops.*max_ops="):
        run_text(ENDLESS, True)
    with pytest.raises(LimitError, match="limit of 50 executed ops"):
        run_text(ENDLESS, True, max_ops=50)


def test_endless_recursion_meets_a_limit():
    with pytest.raises(LimitError, match="limit"):
        run_text("func.func @main() { func.call @main() : () -> () return }")


@pytest.mark.parametrize(
    ("name", "arrays", "result", "attributes"),
    [
        ("stablehlo.iota", [], "tensor<1000000x1000000xf32>", "{iota_dimension = 0 : i64}"),
        ("stablehlo.constant", [], "tensor<1000000x1000000xf32>", "{value = dense<1.0> : RESULT}"),
        (
            "stablehlo.dynamic_iota",
            [np.int64([2**40, 2**40])],
            "tensor<?x?xf32>",
            "{iota_dimension = 0 : i64}",
        ),
        (
            "stablehlo.dynamic_broadcast_in_dim",
            [np.float32(1), np.int64([2**40])],
            "tensor<?xf32>",
            "{broadcast_dimensions = array<i64>}",
        ),
    ],
)
def test_a_huge_array_is_refused_before_it_is_made(name, arrays, result, attributes):
    with pytest.raises(LimitError, match=rf"{name}.*limit of 2,147,483,648.*max_bytes="):
        run_text(one_op(name, arrays, [result], attributes.replace("RESULT", result)), *arrays)


@pytest.mark.parametrize("limit", ["max_ops", "max_bytes"])
@pytest.mark.parametrize("value", [None, "many", -1])
def test_a_limit_must_be_a_number(limit, value):
    with pytest.raises(viz.HloVizError, match=f"{limit} must be a number"):
        run_text(ADD, ONES, ONES, **{limit: value})


def test_a_long_chain_holds_only_its_live_arrays():
    def chain(x):
        total = x
        for _ in range(100):
            total = total + x
        return total

    x = np.ones(2**18, np.float32)
    module = viz.from_jax(chain, x)
    tracemalloc.start()
    try:
        (result,) = viz.run(module, x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result == 101).all() and peak < 6 * x.nbytes


def test_a_large_array_lives_while_a_loop_needs_it():
    program = """func.func @main(%x: tensor<?xi32>, %n: index) -> tensor<?xi32> {
      %one = arith.constant 1 : index
      %step = arith.addi %x, %x : tensor<?xi32>
      %r = scf.for %i = %one to %n step %one iter_args(%sum = %x) -> tensor<?xi32> {
        %new = arith.addi %sum, %step : tensor<?xi32>
        scf.yield %new : tensor<?xi32> }
      return %r : tensor<?xi32> }"""
    assert run_text(program, [1, 2], 4)[0].tolist() == [7, 14]
