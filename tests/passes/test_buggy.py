import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.passes import buggy

INVERSE_OF_THREE = """func.func @main(%x: tensor<3xcomplex<f64>>) -> tensor<3xcomplex<f64>> {
  %0 = stablehlo.fft %x, type = IFFT, length = [3] : (tensor<3xcomplex<f64>>) -> tensor<3xcomplex<f64>>
  return %0 : tensor<3xcomplex<f64>>
}"""


def verdicts(module, rules):
    trace = viz.trace(module, rules)
    return [(step.pattern, v.status) for step, v in zip(trace, viz.check(trace).verdicts, strict=True)]


@pytest.mark.parametrize(
    ("name", "options", "program", "wrong"),
    [
        ("einsum_to_dot_general", {}, "einsum_trace", {"einsum_to_dot_general"}),
        ("unroll_vectors", {"tile": (4,)}, "unroll_1d", {"fork_to_slices", "join_to_inserts"}),
        ("lower_fft_to_gpu", {}, INVERSE_OF_THREE, {"lower_fft"}),
    ],
    ids=["einsum", "unroll", "fft"],
)
def test_the_checker_blames_exactly_the_steps_that_go_wrong(name, options, program, wrong):
    module = viz.example(program) if program in viz.examples() else viz.parse(program)
    right = verdicts(module, getattr(viz.passes, name)(**options))
    assert {status for _, status in right} == {"same"}
    expected = [(pattern, "different" if pattern in wrong else "same") for pattern, _ in right]
    assert verdicts(module, getattr(buggy, name)(**options)) == expected


@pytest.mark.parametrize(
    ("name", "example"), [("einsum_to_dot_general", "einsum"), ("unroll_vectors", "unroll")]
)
def test_the_usual_examples_cannot_tell(name, example):
    right, wrong = (
        viz.trace(viz.example(example), getattr(family, name)()) for family in (viz.passes, buggy)
    )
    assert str(wrong.result) == str(right.result)


def test_einsum_pairs_by_position_and_says_so():
    (step,) = viz.trace(viz.example("einsum_trace"), buggy.einsum_to_dot_general())
    assert (
        "i is in both operands and not in the result, so it is contracted: lhs dim 0, rhs dim 0"
        in step.explanation
    )
    assert viz.run(step.after, np.float32([[0, 1], [2, 3]]), np.float32([[1, 2], [3, 4]]))[0] == 20


def test_unroll_multiplies_by_the_factor_and_says_so():
    step = viz.trace(viz.example("unroll_1d"), buggy.unroll_vectors(tile=(4,)))[1]
    assert [op.ints("offsets") for op in step.created] == [(0,), (2,)]
    assert "offsets [0] and [2]" in step.explanation


def test_an_offset_out_of_bounds_is_invalid():
    statuses = verdicts(viz.example("unroll_1d"), buggy.unroll_vectors(tile=(2,)))
    assert statuses[:2] == [("unroll", "same"), ("fork_to_slices", "invalid")]


def test_fft_scales_by_a_float32_and_says_so():
    step = viz.trace(viz.parse(INVERSE_OF_THREE), buggy.lower_fft_to_gpu())[-1]
    assert "0.3333333432674408" in step.explanation
