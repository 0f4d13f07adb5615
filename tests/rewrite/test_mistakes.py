"""What students get wrong. The line to blame ends in a comment that holds part of the message."""

import cProfile
import re

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.rewrite.validation import module_to_verify

PROGRAM = """func.func @main(%x: i32, %y: i32, %c: i1) -> i32 {
  %a = arith.ori %x, %y : i32
  %r = scf.if %c -> i32 {
    %inner = arith.addi %a, %x : i32
    scf.yield %inner : i32
  } else {
    scf.yield %a : i32
  }
  %m = arith.muli %r, %a : i32
  %late = arith.addi %m, %x : i32
  return %late : i32
}"""
MISTAKES = []


def mistake(function):
    MISTAKES.append(viz.pattern("arith.muli")(function))


@viz.pattern("arith.ori", benefit=9)
def sound(op, b):
    return b.op("arith.andi", op.operands, "i32")


def third_operand(op):
    return op.operands[2]


@mistake
def raises_in_a_helper(op, b):
    third = third_operand(op)  # IndexError
    return third


@mistake
def exits(op, b):
    raise SystemExit  # SystemExit


@mistake
def number_for_a_value(op, b):
    total = b.op("arith.addi", [op.operands[0], 1], "i32")  # b.constant
    return total


@mistake
def misnames_the_type(op, b):
    total = b.op("arith.addi", op.operands, result_type=op.result.type)  # with no result_type= before it
    return total


@mistake
def forgets_the_type(op, b):
    total = b.op("arith.addi", op.operands)  # the result type is missing
    return total


@mistake
def forgets_the_type_in_another_dialect(op, b):
    total = b.op("my.add", op.operands)  # the result type is missing
    return total


@mistake
def uses_an_op_without_a_type(op, b):
    return b.op("my.negate", [b.op("my.add", op.operands)], "i32")  # unless it gets a result type


@mistake
def asks_for_the_definer_of_all_operands(op, b):
    return b.definer(op.operands).result  # take one of them


@mistake
def wrong_type(op, b):
    wide = b.op("arith.extsi", [op.operands[0]], "i64")
    return wide  # %m is a i32, but its replacement is a i64


@mistake
def wrong_count(op, b):
    return op.operands  # returned 2 value(s)


@mistake
def returns_an_op(op, b):
    return b.definer(op.operands[0])  # op.result


@mistake
def returns_an_array(op, b):
    return np.zeros(2)  # return the values


@mistake
def returns_false(op, b):
    return False  # it returned False


@mistake
def returns_nothing(op, b):
    b.op("arith.addi", op.operands, "i32")  # returned nothing


@mistake
def returns_its_own_result(op, b):
    return op.result  # the very op


@mistake
def uses_a_value_of_another_region(op, b):
    inner = b.definer(op.operands[0]).regions[0].block.ops[0].result
    total = b.op("arith.addi", [inner, inner], "i32")  # %inner, which is out of scope
    return total


@mistake
def uses_a_later_value(op, b):
    return b.users(op.result)[0].result  # only later


@mistake
def leaks_a_value_of_its_own_region(op, b):
    with b.region(element="i32") as body:
        b.op("my.end", [])
    b.op("my.box", [], regions=[body])
    return body.arguments[0]  # out of scope


@mistake
def keeps_another_op(op, b):
    return b.keep(b.definer(op.operands[1]))  # from outside the matched op


@mistake
def fails_the_verifier(op, b):
    fine = b.op("arith.subi", op.operands, "i32")
    bad = b.op("arith.addf", [fine, fine], "i32")  # verifier
    return bad


@mistake
def fails_the_verifier_in_the_second_of_two_alike(op, b):
    fine = b.op("arith.subi", op.operands, "i32")
    b.op("arith.subi", [fine, fine], "i64")  # verifier
    return fine


@mistake
def misspells_an_attribute(op, b):
    return op.operands[op.ints("overflow")[0]]  # no attribute 'overflow': it has overflowFlags


@mistake
def passes_on_a_misspelt_attribute(op, b):
    return b.op("arith.addi", op.operands, "i32", overflowFlags=op.attr("overflow"))  # has overflowFlags


@mistake
def computes_with_a_misspelt_attribute(op, b):
    return op.operands[op.attr("overflow")]  # gives None for a name that its op lacks


@mistake
def misspells_a_type(op, b):
    b.op("arith.sitofp", op.operands[:1], "float32")  # did you mean f32?
    return op.operands[0]


@mistake
def misspells_an_op(op, b):
    bad = b.op("arith.plus", op.operands, "i32")  # arith.plus
    return bad


@mistake
def misspells_a_dialect(op, b):
    bad = b.op("artih.addi", op.operands, "i32")  # did you mean 'arith.addi'
    return bad


@mistake
def forgets_the_dialect(op, b):
    bad = b.op("addi", op.operands, "i32")  # needs its dialect
    return bad


@mistake
def rebuilds_the_op(op, b):
    return b.op(op.name, op.operands, "i32")  # rebuilds the op it matched


@mistake
def keeps_for_ever(op, b):
    return b.keep(op)  # keeps the op it matched


@mistake
def keeps_and_grows(op, b):
    b.constant(0, "i32")
    return b.keep(op)  # keeps the op it matched


@mistake
def grows_for_ever(op, b):
    same = b.op("arith.muli", [op.operands[0], b.constant(1, "i32")], "i32")
    return b.op("arith.muli", [same, op.operands[1]], "i32")  # its own output up to the limit of 500


@pytest.mark.parametrize("rule", MISTAKES, ids=lambda rule: rule.name)
def test_a_mistake_is_a_failed_last_step_that_points_at_its_line(rule):
    trace = viz.trace(viz.parse(PROGRAM), sound, rule, viz.passes.remove_dead_ops())
    *earlier, last = trace
    assert earlier[0].pattern == "sound" and not any(step.error for step in earlier)
    blamed = last.source.split("\n")[last.error.line - 1]
    problem = last.explanation.split("\n")[0]
    assert blamed.partition("  # ")[2] in problem and "  # " in blamed
    assert rule.name in problem and "test_mistakes.py" in problem and blamed.strip() in last.explanation
    assert last.matched[0].name == "arith.muli" and last.created == last.erased == ()
    assert str(last.after) == str(last.before) == str(viz.parse(str(earlier[-1].after)))
    with pytest.raises(viz.HloVizError, match=rule.name):
        _ = trace.result


MATRIX = "tensor<3x3xf32>"


@pytest.mark.parametrize(
    ("name", "count", "attributes", "said"),
    [
        ("stablehlo.compare", 2, {"comparison_direction": ">"}, "comparison_direction='>'.*write \"GT\""),
        ("mhlo.compare", 2, {"comparison_direction": "le"}, 'write "LE"'),
        ("stablehlo.compare", 2, {"comparison_direction": np.greater}, "one of EQ, NE, GE, GT, LE, LT$"),
        ("stablehlo.compare", 2, {"direction": "GT"}, "'comparison_direction'.*given direction"),
        ("stablehlo.fft", 1, {"fft_type": "rfft"}, 'write "RFFT"'),
        ("arith.cmpf", 2, {"predicate": "ogt"}, "2 for ogt"),
        ("arith.cmpi", 2, {"predicate": 10}, "9 for uge$"),
        ("arith.addf", 2, {"fastmath": "fast"}, 'fastmath = "fast".*viz.Attribute'),
        ("stablehlo.transpose", 1, {"permutation": None}, "can't take permutation=None"),
        ("stablehlo.transpose", 1, {"permutation": [1.0, 0.0]}, "a list of integers"),
        ("stablehlo.transpose", 1, {"permutation": [1, 1]}, "must be a permutation"),
        ("stablehlo.transpose", 1, {"permutation": viz.Attribute("array<i64 1>")}, "= array<i64 1>"),
        ("stablehlo.iota", 0, {"iota_dimension": [0]}, "one integer"),
        ("stablehlo.constant", 0, {"value": 1.0}, "b.constant"),
        *[
            ("stablehlo.dot_general", 2, {"dot_dimension_numbers": wrong}, "rhs_contracting_dimensions")
            for wrong in ({"lhs": [1]}, {"lhs_contracting_dimensions": 1}, ((1,), (0,)))
        ],
    ],
)
def test_a_bad_attribute_is_blamed_on_its_line_with_what_to_write(name, count, attributes, said):
    @viz.pattern("stablehlo.abs")
    def rule(op, b):
        b.op(name, op.operands * count, MATRIX, **attributes)
        return op.operands[0]

    body = f"%y = stablehlo.abs %x : {MATRIX}\n return %y : {MATRIX}"
    trace = viz.trace(viz.parse(f"func.func @main(%x: {MATRIX}) -> {MATRIX} {{ {body} }}"), rule)
    problem, line = str(trace.error).split("\n")
    assert re.search(said, problem) and name in problem and line.strip().startswith("b.op(name")


def test_two_patterns_that_undo_each_other():
    @viz.pattern("arith.andi")
    def back(op, b):
        return b.op("arith.ori", op.operands, "i32")

    trace = viz.trace(viz.parse(PROGRAM), sound, back)
    assert [step.pattern for step in trace] == ["sound", "back", "sound"]
    assert "sound and back undo each other: this arith.ori is back as it was in step 1" in str(trace.error)
    assert trace[-1].source.split("\n")[trace.error.line - 1].strip().startswith("return b.op")


def test_keeping_an_op_with_regions_for_ever():
    trace = viz.trace(viz.parse(PROGRAM), viz.pattern("scf.if")(lambda op, b: b.keep(op)))
    assert len(trace) == 2 and "keeps the op it matched" in str(trace.error)


def test_a_missing_parameter_points_at_the_definition():
    trace = viz.trace(viz.parse(PROGRAM), viz.pattern("arith.ori")(lambda op: None))
    assert trace.error.line == 1 and "takes 1 positional argument" in str(trace.error)


def test_falling_off_the_end_with_nothing_built_declines():
    trace = viz.trace(viz.parse(PROGRAM), viz.pattern("arith.ori")(lambda op, b: None))
    assert len(trace) == 0 and "returned nothing" in trace.declined[0].reason


def test_a_wrong_terminator_is_judged_in_its_place():
    trace = viz.trace(
        viz.parse(PROGRAM), viz.pattern("scf.yield")(lambda op, b: b.op("func.return", op.operands))
    )
    assert "verifier" in str(trace.error)


@pytest.mark.parametrize("name", ["scf.yield", "func.return"])
def test_a_terminator_must_return_what_its_holder_promises(name):
    trace = viz.trace(viz.parse(PROGRAM), viz.pattern(name)(lambda op, b: b.op(name, [])))
    assert len(trace) == 1 and "verifier" in str(trace.error)


@pytest.mark.parametrize(("name", "holder"), [("scf.yield", "scf.if"), ("func.return", "arith.muli")])
def test_a_new_terminator_is_verified_without_the_rest_of_the_program(name, holder):
    @viz.pattern(name)
    def return_zero(op, b):
        if not b.is_constant(op.operands[0], 0):
            b.op(name, [b.constant(0, "i32")])

    other = 'func.func @other(%x: i32) { %y = arith.xori %x, %x : i32 \n "my.end"() : () -> () }'
    trace = viz.trace(viz.parse(f"{PROGRAM}\n{other}"), return_zero)
    verified = {op.name for op in module_to_verify(trace[0].graph_before, trace[0].edit).walk()}
    assert trace.error is None and holder in verified and "arith.xori" not in verified


def test_a_mistake_under_a_profiler():
    widen = viz.pattern("arith.ori")(lambda op, b: b.constant(0, "i64"))
    assert "wrong result type" in str(cProfile.Profile().runcall(viz.trace, viz.parse(PROGRAM), widen).error)
