"""FFTs on the GPU. The student's numbers go into the lowered program, which then runs on the CPU."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ir import Module
from ...mlir.reading import read_text
from ...passes import lower_fft_to_gpu
from ...passes.tracing import trace
from .. import answers, programs
from ..trials import inputs_for, require_same, running
from .registry import exercise


@exercise(
    "The batch is all that stands before the transformed dimensions. A row of the input has 10 numbers:"
    " how many has a row of the output?"
)
def fft_plan(batch: Any, in_strides: Any, out_strides: Any) -> str:
    numbers = {
        r"batch = \d+": f"batch = {answers.whole_number('batch', batch)}",
        r"in_strides = \[.*?\]": f"in_strides = {answers.whole_numbers('in_strides', in_strides)}",
        r"out_strides = \[.*?\]": f"out_strides = {answers.whole_numbers('out_strides', out_strides)}",
    }
    return _run_with(numbers, programs.fft("RFFT", (3, 2), (4, 10)), np.fft.rfft2)


@exercise("The factor undoes the gain of one transform. The count is of real numbers, in the whole output.")
def fft_scale(factor: Any, count: Any) -> str:
    numbers = {
        r'(?<="tfrt.constant.f32"\(\) \{value = )\S+': f"{answers.real_number('factor', factor):.9e}",
        r'(?<="tfrt.constant.i32"\(\) \{value = )\d+': str(answers.whole_number("count", count)),
    }
    return _run_with(numbers, programs.fft("IFFT", (3,), (2, 5)), np.fft.ifft2)


def _run_with(replacements: dict[str, str], module: Module, reference: Callable[[Any], Any]) -> str:
    text = str(trace(module, lower_fft_to_gpu()).result)
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text, count=1)
    lowered = running(read_text(text, "the lowered program"))
    # With no imaginary parts, a sample that was never scaled could be 0 and so look right.
    inputs = [(x + 1j * x[::-1] if x.dtype.kind == "c" else x,) for (x,) in inputs_for(module)]
    return f"{require_same(lowered, reference, inputs, 'input')} The calls ran on the CPU."
