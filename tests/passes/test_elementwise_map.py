import numpy as np
import pytest

import hlo_viz as viz
from tests.support.expected_ir import assert_lowers, both_dialects, declined_reason, op_names, verified_trace
from tests.support.xla import on_xla

PASS = viz.passes.collapse_elementwise_map()


def function(body, type="tensor<4xf32>"):
    """`body` computes %r. After a colon or an arrow, T stands for `type` and S for a scalar."""
    return (
        f"func.func @main(%a: T, %b: T, %outer: S) -> T {{\n{body}\nreturn %r : T }}".replace(
            ": T", f": {type}"
        )
        .replace("-> T", f"-> {type}")
        .replace(": S", ": tensor<f32>")
    )


def mapped(body, type="tensor<4xf32>", dialect="stablehlo"):
    """`body` computes %z from %x and %y."""
    dimensions = "array<i64: 0>" if dialect == "stablehlo" else "dense<0> : tensor<1xi64>"
    return function(
        f"""%r = "{dialect}.map"(%a, %b) ({{
        ^bb0(%x: S, %y: S):
          {body}
          {dialect}.return %z : S
        }}) {{dimensions = {dimensions}}} : ({type}, {type}) -> T""",
        type,
    )


@both_dialects
@pytest.mark.parametrize("type", ["tensor<4xf32>", "tensor<?xf32>"])
def test_ops_are_lifted_and_know_their_origin(dialect, type):
    given = f"%s = {dialect}.add %x, %y : S \n %z = {dialect}.multiply %s, %y : S"
    expected = f"%s = {dialect}.add %a, %b : T \n %r = {dialect}.multiply %s, %b : T"
    (step,) = assert_lowers(mapped(given, type, dialect), function(expected, type), PASS)
    scalar_ops = step.matched[0].regions[0].block.ops[:-1]
    assert [step.origins[op.id] for op in step.stages["lift"]] == [op.id for op in scalar_ops]
    assert "add and multiply" in step.explanation and "%a stands for %x" in step.explanation


def test_attributes_and_element_types_are_kept():
    given = """%c = stablehlo.compare GT, %x, %y, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
               %z = stablehlo.select %c, %x, %y : tensor<i1>, tensor<f32>"""
    expected = """
        %c = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
        %r = stablehlo.select %c, %a, %b : tensor<4xi1>, tensor<4xf32>"""
    assert_lowers(mapped(given), function(expected), PASS)


def test_constants_and_outer_values_are_broadcast_once():
    given = """%k = stablehlo.constant dense<2.0> : S
               %p = stablehlo.multiply %k, %x : S
               %z = stablehlo.clamp %outer, %p, %k : S"""
    expected = """%k = stablehlo.constant dense<2.0> : S
                  %ks = stablehlo.broadcast_in_dim %k, dims = [] : (tensor<f32>) -> T
                  %os = stablehlo.broadcast_in_dim %outer, dims = [] : (tensor<f32>) -> T
                  %p = stablehlo.multiply %ks, %a : T
                  %r = stablehlo.clamp %os, %p, %ks : T"""
    (step,) = assert_lowers(mapped(given), function(expected), PASS)
    assert "stablehlo.constant" not in [op.name for op in step.erased]
    a = np.float32([-3, 0, 0.5, 3])
    assert on_xla(step.after, a, a, np.float32(-1))[0].tolist() == [-1, 0, 1, 2]


@both_dialects
def test_a_body_that_returns_a_constant(dialect):
    result = verified_trace(mapped(f"%z = {dialect}.constant dense<7.0> : S", dialect=dialect), PASS).result
    assert op_names(result)[2:-1] == [f"{dialect}.constant", f"{dialect}.broadcast_in_dim"]


@pytest.mark.parametrize("name", ["chlo.erf_inv", "math.tanh", "mhlo.erf"])
def test_elementwise_ops_of_other_dialects(name):
    given, expected = (
        f'%z = "{name}"(%x) : (tensor<f32>) -> tensor<f32>',
        f'%r = "{name}"(%a) : (tensor<4xf32>) -> T',
    )
    assert_lowers(mapped(given), function(expected), PASS)


def test_a_body_that_returns_its_argument_in_a_looser_type():
    given = """func.func @main(%a: tensor<4xf32>) -> tensor<?xf32> {
      %0 = "stablehlo.map"(%a) ({ ^bb0(%x: tensor<f32>): stablehlo.return %x : tensor<f32> })
          {dimensions = array<i64: 0>} : (tensor<4xf32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    expected = """func.func @main(%a: tensor<4xf32>) -> tensor<?xf32> {
      %0 = tensor.cast %a : tensor<4xf32> to tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""
    assert_lowers(given, expected, PASS)


def test_a_map_inside_a_map_collapses_from_the_inside_out():
    given = """%z = "stablehlo.map"(%x) ({
               ^bb0(%e: S):
                 %m = stablehlo.multiply %e, %y : S
                 stablehlo.return %m : S
               }) {dimensions = array<i64>} : (tensor<f32>) -> tensor<f32>"""
    trace = assert_lowers(mapped(given), function("%r = stablehlo.multiply %a, %b : T"), PASS)
    assert (len(trace), trace.declined) == (2, ())


@pytest.mark.parametrize(
    ("body", "type", "words"),
    [
        ("%z = stablehlo.reshape %x : (tensor<f32>) -> tensor<f32>", "tensor<4xf32>", "stablehlo.reshape"),
        ("%z, %w = math.sincos %x : S", "tensor<4xf32>", "math.sincos, which has 2 results"),
        ("%z = stablehlo.add %x, %outer : S", "tensor<?xf32>", "%outer would have to be broadcast"),
        (
            """%bytes = stablehlo.bitcast_convert %x : (tensor<f32>) -> tensor<4xi8>
               %z = stablehlo.bitcast_convert %bytes : (tensor<4xi8>) -> tensor<f32>""",
            "tensor<4xf32>",
            "stablehlo.bitcast_convert works on %bytes",
        ),
    ],
)
def test_other_bodies_are_declined(body, type, words):
    assert words in declined_reason(mapped(body, type), PASS)
