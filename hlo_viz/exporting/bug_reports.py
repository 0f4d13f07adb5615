"""A reduced trace as a file that shows its fault to someone who has no hlo_viz."""

from importlib.metadata import version
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Module
from ..options import advice, in_python
from ..reducing.faults import Fault, find_fault
from ..reducing.mlir_report import mlir_report
from ..reducing.python_report import python_report
from .job import Job
from .privacy import without_folders

# More numbers than this are more than their owner has looked at.
_MOST_NUMBERS = 64


def python_script(job: Job) -> list[tuple[str, bytes]]:
    fault = _fault(job)
    if not fault.is_xlas:
        raise HloVizError("a .py report is for XLA's passes: export this one as .mlir")
    return [(job.name, without_folders(python_report(fault, _heading(fault), version("jaxlib"))).encode())]


def mlir_file(job: Job) -> list[tuple[str, bytes]]:
    fault = _fault(job)
    if fault.is_xlas:
        raise HloVizError("XLA's passes are run from Python: export this report as .py")
    return [(job.name, without_folders(mlir_report(fault, _heading(fault), job.name)).encode())]


def _fault(job: Job) -> Fault:
    """The fault to report. It is refused if the file would give away many of the user's numbers."""
    trace = job.trace
    if not trace.is_reduced:
        reducer, printer = (
            in_python("viz.reduce", "hlo-viz reduce"),
            in_python("str(module)", "hlo-viz lower"),
        )
        raise HloVizError(
            f"{job.name} would be a bug report, which is made of what {reducer} gives. "
            f"For a program's text, use {printer}"
        )
    count = _count_of_numbers(trace.module)
    if job.options.values is False or (count > _MOST_NUMBERS and not job.options.values):
        cure = advice(". To share them, pass {}", values=True)
        raise HloVizError(
            f"the report needs {count:,} numbers of inputs and constants, which may be yours{cure}"
        )
    return find_fault(trace, strict=True, arrays=trace.module.arguments)


def _count_of_numbers(module: Module) -> int:
    """How many numbers the arguments and constants hold. An array of one number throughout counts as one."""
    constants = (op.attr("value", op.attr("initial_value")) for op in module.walk())
    arrays = [x for x in (*module.arguments, *constants) if isinstance(x, np.ndarray) and x.dtype.kind != "O"]
    return sum(1 if _is_uniform(array) else array.size for array in arrays)


def _is_uniform(array: np.ndarray[Any, Any]) -> bool:
    return array.size > 0 and array.tobytes() == array.flat[0].tobytes() * array.size


def _heading(fault: Fault) -> str:
    what = "fails on this program" if fault.is_failure else "changes what this program computes"
    return " ".join(f"{fault.culprit} {what}.".split())
