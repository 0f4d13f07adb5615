"""The exercises of lesson 9. An answer is a program that a buggy pass gets wrong, and the right one right."""

from typing import Any

from ... import passes
from ...checking import check
from ...ir import Module
from ...passes.fft_plan import KINDS
from ...passes.tracing import trace
from ...rewrite import Pass
from .. import answers, programs
from ..feedback import Mistake
from ..grading import exercise
from ..trials import require_checked


@exercise("Try two labels that are both contracted. Must they stand in the same order in both operands?")
def expose_einsum(equation: Any) -> str:
    module = programs.einsum_of_twos(answers.string("the equation", equation))
    return _expose(module, passes.buggy.einsum_to_dot_general(), passes.einsum_to_dot_general())


@exercise("In both tests, each dimension that is cut has 2 tiles of size 2. Make those two numbers differ.")
def expose_unroll(shape: Any, tile: Any) -> str:
    module = programs.vector_sum(answers.whole_numbers("the shape", shape))
    sizes = answers.whole_numbers("the tile", tile)
    return _expose(module, passes.buggy.unroll_vectors(sizes), passes.unroll_vectors(sizes))


@exercise("Which transforms are scaled? And for which lengths can a binary float hold 1 / length exactly?")
def expose_fft(type: Any, length: Any, element: Any) -> str:
    for name, answer, choices in (("type", type, KINDS), ("element", element, ("f32", "f64"))):
        if answers.string(name, answer) not in choices:
            raise Mistake(f"The {name} is one of {', '.join(choices)}, not {answer!r}.")
    module = programs.fft(type, (), [answers.whole_number("length", length)], element)
    return _expose(module, passes.buggy.lower_fft_to_gpu(), passes.lower_fft_to_gpu())


def _expose(module: Module, buggy: Pass, right: Pass) -> str:
    """Raise `Mistake` unless the right pass keeps the module's meaning and the buggy one does not."""
    control = trace(module, right)
    if not control:
        reason = control.declined[0].reason if control.declined else "there is nothing to rewrite"
        raise Mistake(f"The pass leaves this program alone: {reason}.")
    report = check(trace(module, buggy))
    if not report.ok:
        require_checked(control)  # Else the fault may be the program's, and not the bug's.
    for number, verdict in enumerate(report.verdicts, 1):
        if verdict.status in ("different", "invalid"):
            found = str(verdict.counterexample or verdict.reason).splitlines()[0]
            return f"The right pass keeps the meaning, and the buggy one goes wrong in step {number}. {found}"
    raise Mistake("The bug hides: the buggy pass gets this program right.", report.summary)
