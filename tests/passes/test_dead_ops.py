import pytest

import hlo_viz as viz
from tests.support.expected_ir import assert_lowers, declined_reason

PASS = viz.passes.remove_dead_ops()


def function(body):
    text = f"func.func @main(%x: NUM, %p: i1) -> NUM {{\n{body}\nreturn %x : NUM }}"
    return text.replace("NUM", "tensor<f32>")


def test_a_dead_chain_goes_from_its_end_an_op_a_step():
    given = """%a = stablehlo.negate %x : NUM
               %b = stablehlo.abs %a : NUM
               %c = scf.if %p -> NUM { scf.yield %b : NUM } else { scf.yield %x : NUM }"""
    trace = assert_lowers(function(given), function(""), PASS)
    assert [str(step.matched[0].result) for step in trace] == ["%c", "%b", "%a"]


@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        ("%a = stablehlo.custom_call @log(%x) : (NUM) -> NUM", "stablehlo.custom_call"),
        ("%a = func.call @main(%x, %p) : (NUM, i1) -> NUM", "func.call"),
        (
            '%a = scf.if %p -> NUM { "my.print"() : () -> () \n scf.yield %x : NUM } '
            "else { scf.yield %x : NUM }",
            "my.print",
        ),
    ],
)
def test_what_may_have_side_effects_stays(body, culprit):
    assert f"{culprit} may have side effects" in declined_reason(function(body), PASS)
