import numpy as np
import pytest

import hlo_viz as viz
from tests.support.expected_ir import (
    assert_every_step_gives,
    assert_lowers,
    both_dialects,
    declined_reason,
    normal_form,
    op_names,
    verified_trace,
)

PASS = viz.passes.legalize_control_flow()


def function(body, dialect="stablehlo"):
    """`body` computes %r from %i, %p and %x. HLO stands for the dialect, and INT for tensor<i32>."""
    text = f"func.func @main(%i: INT, %p: tensor<i1>, %x: INT) -> INT {{\n{body}\nreturn %r : INT }}"
    return text.replace("HLO", dialect).replace("INT", "tensor<i32>")


def branches(numbers):
    return ", ".join(f"{{ %n = HLO.constant dense<{10 * n}> : INT \n HLO.return %n : INT }}" for n in numbers)


def case(count):
    return f'%r = "HLO.case"(%i) ({branches(range(count))}) : (INT) -> INT'


def index_is(k):
    return f"""%k{k} = HLO.constant dense<{k}> : INT
        %eq{k} = "HLO.compare"(%i, %k{k}) {{comparison_direction = #HLO<comparison_direction EQ>}}
            : (INT, INT) -> tensor<i1>
        %is{k} = tensor.extract %eq{k}[] : tensor<i1>"""


@both_dialects
def test_while(dialect):
    given = """%n, %r = "HLO.while"(%i, %x) ({
        ^bb0(%a: INT, %b: INT):
          %go = HLO.convert %a : (INT) -> tensor<i1>
          HLO.return %go : tensor<i1>
        }, {
        ^bb0(%c: INT, %d: INT):
          %e = HLO.subtract %c, %x : INT
          HLO.return %e, %c : INT, INT
        }) : (INT, INT) -> (INT, INT)"""
    expected = """%n, %r = scf.while (%a = %i, %b = %x) : (INT, INT) -> (INT, INT) {
          %go = HLO.convert %a : (INT) -> tensor<i1>
          %bit = tensor.extract %go[] : tensor<i1>
          scf.condition(%bit) %a, %b : INT, INT
        } do {
        ^bb0(%c: INT, %d: INT):
          %e = HLO.subtract %c, %x : INT
          scf.yield %e, %c : INT, INT
        }"""
    (step,) = assert_lowers(function(given, dialect), function(expected, dialect), PASS)
    assert [op.short_name for op in step.erased] == ["while", "return", "return"]
    assert "from %go" in step.explanation and "yields %e and %c" in step.explanation


@both_dialects
def test_if(dialect):
    given = """%r = "HLO.if"(%p) ({
          %minus = HLO.negate %x : INT
          HLO.return %minus : INT
        }, {
          HLO.return %x : INT
        }) : (tensor<i1>) -> INT"""
    expected = """%bit = tensor.extract %p[] : tensor<i1>
        %r = scf.if %bit -> INT {
          %minus = HLO.negate %x : INT
          scf.yield %minus : INT
        } else {
          scf.yield %x : INT
        }"""
    (step,) = assert_lowers(function(given, dialect), function(expected, dialect), PASS)
    assert [op.short_name for op in step.erased] == ["if", "return", "return"]


@both_dialects
def test_case_peels_a_branch_a_step(dialect):
    halfway = f"""{index_is(0)}
        %r = scf.if %is0 -> INT {{
          %n = HLO.constant dense<0> : INT
          scf.yield %n : INT
        }} else {{
          %rest = "hlo_viz.case_from"(%i) ({branches([1, 2])}) {{first = 1}} : (INT) -> INT
          scf.yield %rest : INT
        }}"""
    expected = f"""{index_is(0)}
        %r = scf.if %is0 -> INT {{
          %n = HLO.constant dense<0> : INT
          scf.yield %n : INT
        }} else {{
          {index_is(1)}
          %rest = scf.if %is1 -> INT {{
            %n = HLO.constant dense<10> : INT
            scf.yield %n : INT
          }} else {{
            %n = HLO.constant dense<20> : INT
            scf.yield %n : INT
          }}
          scf.yield %rest : INT
        }}"""
    first, second = assert_lowers(function(case(3), dialect), function(expected, dialect), PASS)
    assert normal_form(first.after) == normal_form(function(halfway, dialect))
    assert list(first.stages) == ["test", "then", "else"]
    assert [op.short_name for op in first.erased] == ["case", "return"]
    assert "%i == 1" in second.explanation
    assert_lowers(function(halfway, dialect), function(expected, dialect), PASS)


@both_dialects
def test_a_single_branch_is_inlined(dialect):
    expected = function("%r = HLO.constant dense<0> : INT", dialect)
    (step,) = assert_lowers(function(case(1), dialect), expected, PASS)
    assert step.created == ()


@pytest.mark.parametrize(
    ("index", "want"), [(-(2**31), 30), (-1, 30), (0, 0), (1, 10), (2, 20), (3, 30), (4, 30)]
)
def test_any_other_index_takes_the_last_branch(index, want):
    arguments = np.int32(index), np.True_, np.int32(0)
    assert_every_step_gives(verified_trace(function(case(4)), PASS), arguments, [np.int32(want)])


def test_the_deepest_case_lowers_and_one_more_branch_is_declined():
    trace = viz.trace(viz.parse(function(case(127))), PASS)
    assert op_names(viz.parse(str(trace.result))).count("scf.if") == 126
    assert "129 deep, past the limit of 128" in declined_reason(function(case(128)), PASS)


def test_regions_inside_a_branch_count_towards_the_limit():
    nested = '{ "test.region"() ({ "test.op"() : () -> () }) : () -> () \n HLO.return %x : INT }'
    given = f'%r = "HLO.case"(%i) ({branches(range(126))}, {nested}) : (INT) -> INT'
    assert "limit of 128" in declined_reason(function(given), PASS)


@both_dialects
def test_no_results_and_tokens(dialect):
    given = """"HLO.if"(%p) ({ "HLO.return"() : () -> () },
      { "HLO.return"() : () -> () }) : (tensor<i1>) -> ()
        "HLO.case"(%i) ({ "HLO.return"() : () -> () }) : (INT) -> ()
        "HLO.while"() ({ HLO.return %p : tensor<i1> }, { "HLO.return"() : () -> () }) : () -> ()
        %t = "HLO.create_token"() : () -> !HLO.token
        %u, %r = "HLO.case"(%i) ({ HLO.return %t, %x : !HLO.token, INT },
            { HLO.return %t, %i : !HLO.token, INT }) : (INT) -> (!HLO.token, INT)"""
    trace = verified_trace(function(given, dialect), PASS)
    assert [step.pattern for step in trace] == ["if_to_scf", "peel_case", "while_to_scf", "peel_case"]


def test_static_and_dynamic_types_that_hlo_mixes_are_cast():
    given = """func.func @main(%i: tensor<i32>, %p: tensor<i1>, %a: FOUR, %b: ANY) -> (ANY, ANY, ANY, ANY) {
      %0 = "stablehlo.if"(%p) ({ stablehlo.return %a : FOUR }, { stablehlo.return %b : ANY })
          : (tensor<i1>) -> ANY
      %1 = "stablehlo.case"(%i) ({ stablehlo.return %a : FOUR }) : (tensor<i32>) -> ANY
      %2 = "stablehlo.case"(%i) ({ stablehlo.return %b : ANY }, { stablehlo.return %a : FOUR },
          { stablehlo.return %a : FOUR }) : (tensor<i32>) -> ANY
      %3 = "stablehlo.while"(%a) ({ ^bb0(%x: ANY): stablehlo.return %p : tensor<i1> },
          { ^bb0(%x: FOUR): stablehlo.return %x : FOUR }) : (FOUR) -> ANY
      return %0, %1, %2, %3 : ANY, ANY, ANY, ANY
    }"""
    trace = verified_trace(given.replace("FOUR", "tensor<4xi32>").replace("ANY", "tensor<?xi32>"), PASS)
    a, b = np.arange(4, dtype=np.int32), np.ones(2, np.int32)
    assert_every_step_gives(trace, (np.int32(1), np.False_, a, b), [b, a, a, a])
    assert len(trace) == 5


@pytest.mark.parametrize(
    ("op", "words"),
    [
        (f"(%p) ({branches([0])}) {{first = 0}} : (tensor<i1>)", "one operand, a tensor<i32>"),
        ("(%i) {first = 0} : (INT)", "at least one branch"),
        (f"(%i) ({branches([0])}) : (INT)", "needs `first`"),
        (f"(%i) ({branches([0, 1])}) {{first = 2147483647}} : (INT)", "needs `first`"),
        ("(%i) ({}) {first = 3} : (INT)", "branch 3 must be one block"),
        ("(%i) ({ HLO.return %x, %x : INT, INT }) {first = 0} : (INT)", "return of 1 value"),
        ("(%i) ({ HLO.return %p : tensor<i1> }) {first = 0} : (INT)", "%p is a tensor<i1>"),
    ],
)
def test_a_malformed_case_from_is_declined(op, words):
    assert words in declined_reason(function(f'%r = "hlo_viz.case_from"{op} -> INT'), PASS)
