"""What a teacher can write with the public names of hlo_viz.course."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.course import Mistake, as_function, as_program, exercise, grade, require_rewrites, require_same


def times(factor):
    return f"""func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> {{
      %unused = stablehlo.negate %x : tensor<3xi32>
      %factor = stablehlo.constant dense<{factor}> : tensor<3xi32>
      %result = stablehlo.multiply %x, %factor : tensor<3xi32>
      return %result : tensor<3xi32>
    }}"""


@exercise("Add.")
def doubling(pattern):
    return require_rewrites(pattern, fires=[times(2)], declines=[viz.parse(times(1)), times(3)])


def right(op, b):
    if b.is_constant(op.operands[1], 2):
        return b.op("stablehlo.add", [op.operands[0]] * 2, op.result.type)


def idle(op, b):
    b.decline("not today")


def careless(op, b):
    return b.op("stablehlo.add", [op.operands[0]] * 2, op.result.type)


def eager(op, b):
    return op.operands[0] if b.is_constant(op.operands[1], 1) else right(op, b)


def endless(op, b):
    x, factor = op.operands
    return b.op(op.name, [b.op("stablehlo.convert", [x], x.type), factor], x.type)


def opaque(op, b):
    return b.op("toy.double", op.operands[:1], op.result.type)


def unwritten(*_):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("function", "status", "said"),
    [
        (right, "solved", "On 3 programs"),
        (idle, "wrong", "%result stays: not today"),
        (lambda op, b: None, "wrong", "leaves this program as it is"),
        (careless, "wrong", "changes what this program computes"),
        (eager, "wrong", "should decline"),
        (eager, "wrong", "%result = stablehlo.multiply %x, %factor"),
        (endless, "wrong", "never stops"),
        (opaque, "wrong", "can't be checked"),
        (lambda op, b: ..., "unsolved", "Replace each"),
        (unwritten, "unsolved", "in place of the raise"),
    ],
)
def test_a_pattern_must_fire_decline_and_keep_the_meaning(function, status, said):
    feedback = grade(doubling, viz.pattern("stablehlo.multiply")(function))
    assert feedback.status == status and said in repr(feedback), feedback
    assert bool(feedback) == (status == "solved") == (not feedback.hint)


@pytest.mark.parametrize(("left", "status"), [("add", "solved"), ("stablehlo.add", "solved"), ("", "wrong")])
def test_a_pair_names_the_ops_that_may_be_left(left, status):
    strict = exercise()(lambda pattern: require_rewrites(pattern, fires=[(times(2), left)]))
    assert grade(strict, viz.pattern("stablehlo.multiply")(right)).status == status


def test_a_program_or_a_function_is_held_against_either():
    ones = [(np.ones(3, np.int32),)]
    as_text = exercise()(lambda answer: require_same(as_program(answer), lambda x: 2 * x, ones))
    assert grade(as_text, times(2)) and "x         [1 1 1]" in grade(as_text, times(3)).evidence
    in_python = exercise()(lambda answer: require_same(as_function(answer), viz.parse(times(2))))
    assert grade(in_python, lambda x: x + x) and "%x" in grade(in_python, lambda x: x).evidence
    assert grade(in_python, unwritten).status == "unsolved"


def test_an_exercise_may_share_a_name_with_one_of_the_course():
    @exercise()
    def best_tile(tile):
        raise Mistake("No.", tile)

    assert grade(best_tile, (3, 5)).evidence == "(3, 5)" and grade("best_tile", (3, 5))


@pytest.mark.parametrize(
    ("judge", "said"),
    [
        (lambda answer: answer == 42, "returned False"),
        (lambda answer: None, "returned None"),
        (lambda answer: require_rewrites(answer, fires=[]), "at least one"),
        (lambda answer: require_rewrites(answer, fires=times(2)), "lists of programs"),
        (lambda answer: require_rewrites(answer, fires=[times(2)], declines=["oops"]), r"declines\[0\]"),
        (lambda answer: require_rewrites(answer, fires=[7]), r"fires\[0\] is not a module"),
        (lambda answer: require_same(answer, abs, [(1,)]), "as_program or as_function"),
        (lambda answer: require_same(abs, abs), "needs inputs"),
        (lambda answer: require_same(abs, abs, [1, 2]), "a tuple of arguments"),
    ],
)
def test_a_fault_of_the_exercise_is_an_error_and_no_verdict(judge, said):
    with pytest.raises(viz.HloVizError, match=said):
        grade(exercise()(judge), 7)


def test_a_forgotten_decorator_or_bracket_is_named():
    with pytest.raises(viz.HloVizError, match="under @exercise"):
        grade(right, 7)
    with pytest.raises(viz.HloVizError, match="takes a hint"):
        exercise(right)
