"""Zeros' signs, rounding, bitcasts and odd widths: where NumPy's own answer is not MLIR's."""

from fractions import Fraction

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.dialects.odd_widths import _FUNCTIONS
from tests.support.one_op import one_op, run_text


def run_op(name, types, result, *arrays, attributes=""):
    return run_text(one_op(name, types, [result], attributes), *arrays)[0]


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0], [-0.0, -0.0]])
@pytest.mark.parametrize(
    ("kind", "name", "start", "is_negative"),
    [
        ("maximumf", "maximum", -1.0, all),
        ("maxnumf", "maximum", -1.0, all),
        ("minimumf", "minimum", 1.0, any),
        ("minnumf", "minimum", 1.0, any),
        ("add", "add", -0.0, all),
    ],
)
def test_reductions_order_the_zeros(zeros, kind, name, start, is_negative):
    program = f"""func.func @main(%v: vector<2xf32>, %t: tensor<2xf32>, %s: tensor<f32>)
        -> (f32, tensor<f32>) {{
      %0 = vector.reduction <{kind}>, %v : vector<2xf32> into f32
      %1 = stablehlo.reduce(%t init: %s) applies stablehlo.{name} across dimensions = [0]
        : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
      return %0, %1 : f32, tensor<f32> }}"""
    assert np.signbit(run_text(program, zeros, zeros, start)).tolist() == [is_negative(np.signbit(zeros))] * 2


def test_clamp_orders_the_zeros():
    types = ["tensor<2xf32>"] * 3
    clamped = run_op("stablehlo.clamp", types, types[0], [0.0, -1], [-0.0, 0.0], [1, -0.0])
    assert np.signbit(clamped).tolist() == [False, True]


def test_conversions_to_i1():
    assert not run_op("stablehlo.convert", ["tensor<complex<f32>>"], "tensor<i1>", 1j)
    truncated = run_op("arith.fptosi", ["vector<3xf32>"], "vector<3xi1>", [0.5, -0.5, -1])
    assert truncated.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("to_nearest_even", [2048, -2048, np.inf, 0]),
        ("downward", [2048, -2050, 65504, 0]),
        ("upward", [2050, -2048, np.inf, 2**-24]),
        ("toward_zero", [2048, -2048, 65504, 0]),
        ("to_nearest_away", [2050, -2050, np.inf, 0]),
    ],
)
def test_rounding_modes(mode, expected):
    program = f"""func.func @main(%x: vector<4xf32>) -> vector<4xf16> {{
      %0 = arith.truncf %x {mode} : vector<4xf32> to vector<4xf16>
      return %0 : vector<4xf16> }}"""
    assert run_text(program, [2049, -2049, 1e9, 1e-30])[0].tolist() == expected


def test_a_sum_rounded_downward():
    types, mode = ["vector<2xf32>"] * 2, "{roundingmode = 1 : i32}"
    total = run_op("arith.addf", types, types[0], [1, 1], [-1e-30, -1], attributes=mode)
    assert total[0] == np.nextafter(np.float32(1), 0) and np.signbit(total[1])


@pytest.mark.parametrize("name", ["vector.fma", "math.fma"])
def test_fma_rounds_once(name):
    types = ["vector<2xf64>"] * 3
    fused = run_op(name, types, types[0], [0.1, 1e308], [10, 2], [-1, -1e308])
    assert fused.tolist() == [Fraction(0.1) * 10 - 1, 1e308]
    # The product is halfway between two floats, and the addend is lost in a double.
    types = ["vector<1xf32>"] * 3
    assert run_op(name, types, types[0], [4097], [4097], [1e-20]).tolist() == [4097**2 + 1]


@pytest.mark.parametrize(
    ("name", "source", "target", "given", "expected"),
    [
        ("vector.bitcast", "vector<1xi8>", "vector<8xi1>", [5], [1, 0, 1, 0, 0, 0, 0, 0]),
        ("vector.bitcast", "vector<1xi8>", "vector<2xi4>", [0x2F], [-1, 2]),
        ("vector.bitcast", "vector<3xi8>", "vector<2xi12>", [-1, 0x1F, 0], [-1, 1]),
        ("stablehlo.bitcast_convert", "tensor<1xi8>", "tensor<1x8xi1>", [-128], [[0] * 7 + [1]]),
        ("stablehlo.bitcast_convert", "tensor<f32>", "tensor<2xui16>", 1.0, [0, 0x3F80]),
    ],
)
def test_bitcasts_go_there_and_back(name, source, target, given, expected):
    there = run_op(name, [source], target, given)
    assert there.tolist() == expected
    assert run_op(name, [target], source, there).tolist() == given


BINARY = [name for name in _FUNCTIONS if name.endswith("i") and _FUNCTIONS[name].__code__.co_argcount == 3]


@pytest.mark.parametrize("name", sorted(set(BINARY) - {"arith.floordivui", "math.ipowi"}))
def test_an_odd_width_agrees_with_the_same_op_in_a_wider_type(name):
    extend = "extui" if name.endswith("ui") else "extsi"
    program = f"""func.func @main(%a: vector<64xi3>, %b: vector<64xi3>) -> (vector<64xi3>, vector<64xi3>) {{
      %x = arith.{extend} %a : vector<64xi3> to vector<64xi32>
      %y = arith.{extend} %b : vector<64xi3> to vector<64xi32>
      %wide = {name} %x, %y : vector<64xi32>
      %0 = arith.trunci %wide : vector<64xi32> to vector<64xi3>
      %1 = {name} %a, %b : vector<64xi3>
      return %0, %1 : vector<64xi3>, vector<64xi3> }}"""
    np.testing.assert_array_equal(*run_text(program, *(np.indices((8, 8)).reshape(2, 64) - 4)))


def test_integers_wider_than_64_bits():
    program = """func.func @main(%a: i128) -> (i128, i1, f32, i128) {
      %table = arith.constant dense<[3, 18446744073709551616]> : vector<2xi128>
      %big = vector.extract %table[1] : i128 from vector<2xi128>
      %product = arith.muli %a, %big : i128
      %above = arith.cmpi ugt, %product, %big : i128
      %float = arith.uitofp %product : i128 to f32
      %sum = vector.reduction <add>, %table : vector<2xi128> into i128
      return %product, %above, %float, %sum : i128, i1, f32, i128 }"""
    assert [x.item() for x in run_text(program, 2**63)] == [-(2**127), True, 2.0**127, 2**64 + 3]
    with pytest.raises(viz.HloVizError, match="must be a i128"):
        run_text(program, 2**127)


def test_a_long_constant_of_an_odd_width():
    numbers = list(range(-100, 100))
    program = f"""func.func @main() -> tensor<200xi17> {{
      %0 = arith.constant dense<{numbers}> : tensor<200xi17>
      return %0 : tensor<200xi17> }}"""
    assert run_text(program)[0].tolist() == numbers
