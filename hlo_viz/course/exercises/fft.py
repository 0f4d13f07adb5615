"""The exercises of lesson 7. The student's numbers go into a lowered FFT, which then runs on the CPU."""

import re
from ast import literal_eval
from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Module
from ...mlir.reading.programs import read_text
from ...passes import lower_fft_to_gpu
from ...passes.common import listed
from ...passes.tracing import trace
from .. import answers, programs
from ..feedback import Mistake
from ..grading import exercise
from ..trials import inputs_for, require_same, running

# Where each answer stands in the lowered program's text.
_PLACES = {
    "batch": r"(?<=batch = )\d+",
    "in_strides": r"(?<=in_strides = )\[.*?\]",
    "out_strides": r"(?<=out_strides = )\[.*?\]",
    "factor": r'(?<="tfrt.constant.f32"\(\) \{value = )\S+',
    "count": r'(?<="tfrt.constant.i32"\(\) \{value = )\d+',
}
_STEPS = "transform", "row", "element"


@exercise(
    "The batch is all that stands before the transformed dimensions. A row of the input has 10 numbers:"
    " how many has a row of the output?"
)
def fft_plan(batch: Any, in_strides: Any, out_strides: Any) -> str:
    numbers = {
        "batch": answers.whole_number("batch", batch),
        "in_strides": _strides("in_strides", in_strides),
        "out_strides": _strides("out_strides", out_strides),
    }
    return _try_out(numbers, programs.fft("RFFT", (3, 2), (4, 10)), np.fft.rfft2)


@exercise("The factor undoes the gain of one transform. The count is of real numbers, in the whole output.")
def fft_scale(factor: Any, count: Any) -> str:
    numbers = {"factor": answers.real_number("factor", factor), "count": answers.whole_number("count", count)}
    return _try_out(numbers, programs.fft("IFFT", (3,), (2, 5)), np.fft.ifft2)


def _strides(name: str, answer: Any) -> list[int]:
    strides = answers.whole_numbers(name, answer)
    if len(strides) != len(_STEPS):
        raise Mistake(f"Give {name} as three numbers: the steps to the next {listed(_STEPS)}.")
    return strides


def _try_out(numbers: dict[str, Any], module: Module, reference: Callable[[Any], Any]) -> str:
    """Run the lowered module with the student's numbers in it, and raise `Mistake` if it goes wrong.

    Each number is tried among right ones first, so that a failure can be pinned on it.
    """
    text = str(trace(module, lower_fft_to_gpu()).result)
    # With no imaginary parts, a sample that was never scaled could be 0 and so look right.
    inputs = [(x + 1j * x[::-1] if x.dtype.kind == "c" else x,) for (x,) in inputs_for(module)]

    def run_with(*names: str) -> str:
        changed = text
        for name in names:
            written = f"{numbers[name]:.9e}" if name == "factor" else str(numbers[name])
            changed = re.sub(_PLACES[name], written, changed, count=1)
        try:
            lowered = read_text(changed, "the lowered program")
        except HloVizError:
            raise Mistake("It does not fit its type in the lowered program.") from None
        return require_same(running(lowered), reference, inputs, "input")

    reasons, runs = [], []
    for name, given in numbers.items():
        try:
            run_with(name)
        except Mistake as mistake:
            right = literal_eval(re.findall(_PLACES[name], text)[0])
            reasons.append(f"{name} is wrong: {_how_wrong(given, right)}.")
            runs.append(
                f"With your {name} and the other numbers right:\n{mistake.message}\n{mistake.evidence}"
            )
    if reasons:
        raise Mistake(" ".join(reasons), runs[0].rstrip())
    return f"{run_with(*numbers)} The calls ran on the CPU."


def _how_wrong(given: Any, right: Any) -> str:
    """Say whether a number, or one of a list of strides, is too small or too large."""
    subject = f"{given:.6g}" if isinstance(given, float) else given
    if isinstance(given, list):
        # The innermost wrong stride is named, because those before it are multiples of it.
        innermost = max(n for n in range(len(_STEPS)) if given[n] != right[n])
        given, right = given[innermost], right[innermost]
        subject = f"its step to the next {_STEPS[innermost]}, {given},"
    return f"{subject} is too {'small' if given < right else 'large'}"
