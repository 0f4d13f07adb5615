"""Each exercise as it stands in its notebook: blank, solved, and with the slips that a student might make."""

import pytest

from hlo_viz.course.exercises import EXERCISES as GRADED
from tests.course.lessons import EXERCISES, answer, run_all

# The exercise, a part of its solution, what stands there instead, and what the feedback must then say.
SLIPS = [
    ("read_ir", "(b - a)", "(a - b)", "first differ at index"),
    ("read_ir", "np.maximum", "max", "raised ValueError"),
    ("write_ir", "subtract %a, %b", "subtract %b, %a", "first differ at index"),
    ("write_ir", "%sum, %gap", "%sum, %gpa", "%gpa"),
    ("rewrite_by_hand", "multiply %a, %sum", "multiply %b, %sum", "first differ at index"),
    ("rewrite_by_hand", "wasteful, answer", "wasteful, str(wasteful)", "takes 3 ops"),
    ("attention_equation", "->bqk", "->bkq", "shape (2, 4, 3), not (2, 3, 4)"),
    ("attention_equation", "bqd,bkd", "bqd,bke", "first differ at index"),
    ("no_transpose", "hqk", "hkq", "transpose by [0, 2, 1]"),
    ("no_transpose", "hqk", "hq", "each of h, q and k"),
    ("dot_general_by_hand", "[2, 0, 1]", "[1, 2, 0]", "first differ at index"),
    ("dot_general_by_hand", "(1, 2), contracting=(2, 0)", "(1, 0), contracting=(2, 2)", "first differ"),
    ("dot_general_by_hand", "(1, 2)", "(2, 2)", "duplicate"),
    ("map_body", "stablehlo.abs", "stablehlo.negate", "first differ at index"),
    ("map_body", "subtract %x, %y", "subtract %a, %b", "MLIR does not accept"),
    ("collapse_by_hand", "%a, %gains", "%a, %gain", "MLIR does not accept"),
    ("collapse_by_hand", "tanh %louder", "tanh %a", "first differ at index"),
    ("collapse_by_hand", "amplify, answer", "amplify, str(amplify)", "still has a map"),
    ("unblock_map", "%gap, %y", "%y, %gap", "first differ at index"),
    ("unblock_map", "blocked, answer", "blocked, str(blocked)", "holds stablehlo.if"),
    ("case_in_python", "0 <= index < 4", "-4 <= index < 4", "index     -2"),
    ("case_in_python", " if 0 <= index < 4 else 3", "", "raised IndexError"),
    ("count_tests", "index < branches - 1", "index < branches", "expected  3"),
    ("count_tests", "0 <= ", "", "index     -1"),
    ("power_loop", "%product, %x", "%x, %x", "expected  27"),
    ("power_loop", "add %count, %step", "add %count, %zero", "limit"),
    ("count_comparisons", " * 2", "", "expected  24"),
    ("seven_swaps", "[6, 3, 1, 2, 4, 5]", "[6, 5, 4, 3, 2, 1]", ": 15."),
    ("seven_swaps", "[6, 3, 1, 2, 4, 5]", "[2, 1]", "Give 6 numbers"),
    ("sort_by_size", "GT", "LT", "first differ at index"),
    ("sort_by_size", "%x_size, %y_size", "%x, %y", "first differ at index"),
    ("wasteful_order", ', "join_to_inserts"', "", "thrifty"),
    ("wasteful_order", "explorer.finish()", "", "not finished"),
    ("tile_offsets", "range(0, shape[1], tile[1])", "range(shape[1] // tile[1])", "first differ at index"),
    ("best_tile", "(3, 5)", "(6, 2)", "Another tile needs fewer"),
    ("best_tile", "(3, 5)", "(4, 4)", "not a multiple of 4"),
    ("best_tile", "(3, 5)", "(2, 10)", "20 numbers"),
    ("best_tile", "(3, 5)", "(6, 10)", "60 numbers"),
    ("fft_plan", "batch=6", "batch=3", "first differ at index [1, 1, 0, 0]"),
    ("fft_plan", "[24, 6, 1]", "[40, 10, 1]", "fails on this input"),
    ("fft_scale", "count=60", "count=30", "first differ at index [1, 1, 0]"),
    ("fft_scale", "count=60", "count=59", "first differ at index [2, 1, 4]"),
    ("fft_scale", "count=60", "count=61", "fails on this input"),
    ("fft_scale", "1 / 10", "1 / 30", "first differ at index"),
    ("double_negation", ' or inner.name != "stablehlo.negate"', "", "changes what this program computes"),
    ("double_negation", "inner is None or ", "", "AttributeError"),
    ("double_negation", "return inner.operands[0]", "return None", "misses a negate"),
    ("divide_by_constant", ' or c.dtype.kind != "f"', "", "tensor<4xi32>"),
    ("divide_by_constant", "(1 / c)", "(c)", "changes what this program computes"),
    ("merge_transposes", "first[n] for n in second", "second[n] for n in first", "changes what"),
    ("merge_transposes", " or inner.name != op.name", "", "Your pattern fails"),
    ("expose_einsum", "ij,ji->", "ij,ij->", "The bug hides"),
    ("expose_einsum", "ij,ji->", "ii,i->i", "'i'"),
    ("expose_unroll", "shape=[8], tile=[4]", "shape=[9, 9], tile=[3, 3]", "The bug hides"),
    ("expose_unroll", "tile=[4]", "tile=[3]", "leaves this program alone"),
    ("expose_fft", "length=6", "length=8", "The bug hides"),
    ("expose_fft", "f64", "f32", "The bug hides"),
    ("expose_fft", "IFFT", "FFT", "The bug hides"),
    ("count_halvings", ">= 1", "> 1", "x         8.0"),
    ("count_halvings", "return count", "return count if x >= 1 else 0", "TracerBoolConversionError"),
    ("own_function", "jnp.sort(", "(", "Missing: a loop, a sort"),
    ("own_function", "rfft(x)", "rfft(lax.while_loop(lambda v: v[0] == v[0], jnp.cos, x))", "limit"),
]
OTHER_RIGHT_ANSWERS = [
    ("read_ir", "np.maximum((b - a) * b, a)", "np.clip(b**2 - a * b, a, None)"),
    ("attention_equation", "bqd,bkd->bqk", "...xz,...yz->...xy"),
    ("seven_swaps", "[6, 3, 1, 2, 4, 5]", "np.array([9, 8, 0, 0, 0, 9])"),
    ("sort_by_size", "GT", "GE"),
    ("expose_einsum", "ij,ji->", "abi,baj->abij"),
    ("expose_unroll", "shape=[8], tile=[4]", "shape=(6, 4), tile=(2, 4)"),
    ("expose_fft", '"IFFT", length=6', '"IRFFT", length=7'),
    ("own_function", "rfft(x)", "rfft(x.at[0].set(1))"),
]


def with_change(name, old, new):
    solution = EXERCISES[name].solution
    assert old in solution
    return answer(name, solution.replace(old, new))


def test_each_exercise_is_in_a_lesson_and_has_a_slip():
    assert set(GRADED) == set(EXERCISES) == {name for name, *_ in SLIPS}


@pytest.mark.parametrize("name", EXERCISES)
def test_run_all_leaves_it_unsolved_with_a_hint(name):
    lesson, blank, _ = EXERCISES[name]
    feedback = run_all(lesson)[1][blank]
    assert feedback.status == "unsolved" and feedback.hint


@pytest.mark.parametrize("name", EXERCISES)
def test_the_folded_solution_passes(name):
    feedback = answer(name, EXERCISES[name].solution)
    assert feedback.status == "solved", feedback


@pytest.mark.parametrize(("name", "old", "new", "said"), SLIPS)
def test_a_slip_fails_with_its_reason(name, old, new, said):
    feedback = with_change(name, old, new)
    assert feedback.status == "wrong" and said in repr(feedback), feedback


@pytest.mark.parametrize(("name", "old", "new"), OTHER_RIGHT_ANSWERS)
def test_another_right_answer_passes(name, old, new):
    feedback = with_change(name, old, new)
    assert feedback.status == "solved", feedback
