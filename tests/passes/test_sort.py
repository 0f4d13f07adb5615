import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.ir import tensor
from hlo_viz.ir.types import element_name
from tests.support.expected_ir import (
    assert_every_step_gives,
    assert_lowers,
    both_dialects,
    op_names,
    verified_trace,
)

PASS = viz.passes.legalize_control_flow()


def sort(shape, elements, attributes="", dialect="stablehlo", direction="LT"):
    """Sorts one operand of each element type, by the first."""
    types = ", ".join(str(tensor(shape, element)) for element in elements)
    arguments = ", ".join(f"%in{n}: {tensor(shape, element)}" for n, element in enumerate(elements))
    pairs = ", ".join(f"%x{n}: tensor<{e}>, %y{n}: tensor<{e}>" for n, e in enumerate(elements))
    ins, outs = (", ".join(f"%{stem}{n}" for n in range(len(elements))) for stem in ("in", "out"))
    return f"""func.func @main({arguments}) -> ({types}) {{
      {outs} = "{dialect}.sort"({ins}) ({{
      ^bb0({pairs}):
        %first = "{dialect}.compare"(%x0, %y0)
            {{comparison_direction = #{dialect}<comparison_direction {direction}>}}
            : (tensor<{elements[0]}>, tensor<{elements[0]}>) -> tensor<i1>
        {dialect}.return %first : tensor<i1>
      }}) {{{attributes}}} : ({types}) -> ({types})
      return {outs} : {types}
    }}"""


def test_bubble_sort():
    expected = """func.func @main(%in: tensor<?xf32>) -> tensor<?xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %dim = arith.constant 0 : index
      %n = tensor.dim %in, %dim : tensor<?xf32>
      %pairs = arith.subi %n, %c1 : index
      %out = scf.for %sweep = %c0 to %n step %c1 iter_args(%outer = %in) -> tensor<?xf32> {
        %swept = scf.for %j = %c0 to %pairs step %c1 iter_args(%data = %outer) -> tensor<?xf32> {
          %next = arith.addi %j, %c1 : index
          %a = tensor.extract %data[%j] : tensor<?xf32>
          %b = tensor.extract %data[%next] : tensor<?xf32>
          %ta = tensor.from_elements %a : tensor<f32>
          %tb = tensor.from_elements %b : tensor<f32>
          %tab = stablehlo.compare LT, %ta, %tb : (tensor<f32>, tensor<f32>) -> tensor<i1>
          %ab = tensor.extract %tab[] : tensor<i1>
          %tba = stablehlo.compare LT, %tb, %ta : (tensor<f32>, tensor<f32>) -> tensor<i1>
          %ba = tensor.extract %tba[] : tensor<i1>
          %true = arith.constant true
          %not_ab = arith.xori %ab, %true : i1
          %swap = arith.andi %not_ab, %ba : i1
          %ordered = scf.if %swap -> tensor<?xf32> {
            %half = tensor.insert %b into %data[%j] : tensor<?xf32>
            %both = tensor.insert %a into %half[%next] : tensor<?xf32>
            scf.yield %both : tensor<?xf32>
          } else {
            scf.yield %data : tensor<?xf32>
          }
          scf.yield %ordered : tensor<?xf32>
        }
        scf.yield %swept : tensor<?xf32>
      }
      return %out : tensor<?xf32>
    }"""
    (step,) = assert_lowers(sort([None], ["f32"]), expected, PASS)
    assert list(step.stages) == ["loops", "read", "compare", "swap"]


@both_dialects
@pytest.mark.parametrize("direction", ["LT", "LE"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((6,), None), ((3, 4), 0), ((3, 4), None), ((2, 3, 2), -2), ((1,), 0), ((2, 0), 1)]
)
def test_equal_keys_keep_their_order_even_if_the_comparator_is_not_strict(shape, axis, direction, dialect):
    keys = np.random.default_rng(0).integers(3, size=shape, dtype=np.int32)
    places = np.arange(keys.size, dtype=np.float32).reshape(shape)
    attributes, axis = ("", -1) if axis is None else (f"dimension = {axis}", axis)
    trace = verified_trace(sort(shape, ["i32", "f32"], attributes, dialect, direction), PASS)
    order = np.argsort(keys, axis, kind="stable")
    assert_every_step_gives(
        trace, (keys, places), [np.take_along_axis(a, order, axis) for a in (keys, places)]
    )
    assert op_names(trace.result).count("scf.for") == len(shape) + 1
    assert f"along dimension {axis % len(shape)}" in trace[0].explanation


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "bfloat16", "complex64"])
def test_any_element_type(dtype):
    keys, payload = np.int32([[2, 0, 1]]), np.array([[0, 1, 200]]).astype(dtype)
    trace = verified_trace(sort([None, None], ["i32", element_name(payload.dtype)]), PASS)
    assert_every_step_gives(trace, (keys, payload), [np.sort(keys), payload[:, [1, 2, 0]]])


def test_a_result_that_is_looser_than_its_operand_is_cast():
    given = sort([3], ["f32"]).replace("-> (tensor<3xf32>)", "-> tensor<?xf32>")
    trace = verified_trace(given.replace("%out0 : tensor<3", "%out0 : tensor<?"), PASS)
    assert_every_step_gives(trace, [np.float32([3, 1, 2])], [np.float32([1, 2, 3])])


def test_control_flow_in_the_comparator_is_lowered_in_both_copies():
    chosen = """%c = "stablehlo.if"(%first) ({ stablehlo.return %first : tensor<i1> },
            { stablehlo.return %first : tensor<i1> }) : (tensor<i1>) -> tensor<i1>
        stablehlo.return %c"""
    trace = verified_trace(
        sort([3], ["f32"], direction="GT").replace("stablehlo.return %first", chosen), PASS
    )
    assert [step.pattern for step in trace] == ["sort_to_loops", "if_to_scf", "if_to_scf"]
    assert_every_step_gives(trace, [np.float32([1, 3, 2])], [np.float32([3, 2, 1])])


def test_a_sort_of_too_high_a_rank_is_declined():
    assert "limit of 128" in viz.trace(viz.parse(sort([1] * 125, ["f32"])), PASS).declined[0].reason
    assert len(verified_trace(sort([1] * 124, ["f32"]), PASS)) == 1


def test_a_picture_can_find_the_values_to_watch():
    (step,) = verified_trace(sort([2, 3], ["i32", "f32"]), PASS)
    assert [loop.regions[0].block.arguments[0].name for loop in step.roles["loop"]] == ["i0", "sweep", "j"]
    assert all(step.roles[role][0].result.name == role for role in ("cmp_ab", "cmp_ba", "swap"))
    assert step.roles["ordered"][0].result_types == step.matched[0].result_types
