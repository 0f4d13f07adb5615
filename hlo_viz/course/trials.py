"""Runs an answer beside a reference, and lays out the first input on which they part."""

import re
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ..checking import check
from ..errors import HloVizError
from ..execute import record, run
from ..execute.arguments import argument_types, find_entry
from ..execute.dialects.numbers import kind_of
from ..ir import Module, Op, Type
from ..ir.syntax import shorten
from ..rewrite import Trace
from .feedback import BrokenExercise, Mistake

Inputs = Sequence[Sequence[Any]]
Runnable = Module | Callable[..., Any]
_Rows = Sequence[tuple[str, Any]]

_TRIALS_OF_A_KIND = 4
# Far more than any exercise needs, and few enough to end an endless loop in a moment.
_MAX_OPS = 200_000
_LONGEST_ARRAY_TEXT = 100


def inputs_for(module: Module) -> Inputs:
    """Make up seeded inputs for the module's entry function."""
    return inputs_of(*argument_types(find_entry(module, None)))


def inputs_of(*types: Type) -> Inputs:
    """Make up seeded inputs of these types.

    Small whole numbers come first, since they make a counterexample easy to read. Quarters and larger
    numbers follow.
    """
    rng = np.random.default_rng(0)

    def array_of(type: Type, most: int, denominator: int) -> NDArray[Any]:
        return (rng.integers(-most, most + 1, type.static_dims) / denominator).astype(type.dtype)

    inputs = []
    for most, denominator in (5, 1), (20, 4), (200, 1):
        for _ in range(_TRIALS_OF_A_KIND):
            inputs.append([array_of(type, most, denominator) for type in types])
    return inputs


def running(module: Module) -> Callable[..., Any]:
    """Make a module a function of arrays. The module gets copies, because it may write to a buffer."""

    def call(*arrays: Any) -> Any:
        results = run(module, *deepcopy(arrays), device="cpu", max_ops=_MAX_OPS)
        return results[0] if len(results) == 1 else tuple(results)

    return call


def require_same(answer: Runnable, reference: Runnable, inputs: Inputs | None = None, *names: str) -> str:
    """Raise `Mistake` at the first input on which the two differ. Each is a module or a function.

    `inputs` has a tuple of arguments for each trial. If `reference` is a module, the default is 12 seeded
    inputs of small numbers. `names` are those of the arguments, and default to the reference's.

    Each side has one result, or several of one shape. Integers must be equal, and NaN equals NaN. Floats may
    differ by 1e-5 of the largest number expected (or of 1, if that is more), and by more in narrow types.
    Returns a sentence on what was tried.
    """
    if not all(isinstance(each, Module) or callable(each) for each in (answer, reference)):
        raise BrokenExercise("require_same takes modules or functions: use as_program or as_function first")
    if inputs is None and isinstance(reference, Module):
        inputs = inputs_for(reference)
    if not inputs or not all(isinstance(arguments, list | tuple) for arguments in inputs):
        raise BrokenExercise("require_same needs inputs: a list with a tuple of arguments for each trial")
    labels = names or _argument_names(reference)
    answer, reference = (running(each) if isinstance(each, Module) else each for each in (answer, reference))
    for arguments in inputs:
        rows = [(labels[n] if n < len(labels) else f"input {n}", x) for n, x in enumerate(arguments)]
        # A reference that writes to its arrays must not change what the answer is given.
        expected = np.asarray(reference(*deepcopy(arguments)))
        try:
            got = answer(*arguments)
        except HloVizError as error:
            raise Mistake("It fails on this input.", f"{error}\n{_table(rows)}") from None
        _require_equal(got, expected, rows)
    return f"It gives the right result on all {len(inputs)} inputs tried."


def _argument_names(reference: Runnable) -> Sequence[str]:
    if isinstance(reference, Module):
        return [str(argument) for argument in find_entry(reference, None).regions[0].block.arguments]
    code = getattr(reference, "__code__", None)
    return code.co_varnames[: code.co_argcount] if code else ()


def require_checked(trace: Trace) -> None:
    """Raise `Mistake` unless each step of the trace passes the checker."""
    if trace.error:
        raise Mistake("A step fails.", trace.error)
    for number, verdict in enumerate(check(trace).verdicts, 1):
        if verdict.status != "same":
            raise Mistake(f"Step {number} does not pass the check.", verdict)


def times_run(module: Module, ops: Iterable[Op], *arrays: Any) -> int:
    """Count how often these ops run in all, when the module runs on the arrays."""
    counts = record(module, *arrays).counts
    return sum(counts[op.id] for op in ops)


def _require_equal(got: Any, expected: NDArray[Any], inputs: _Rows) -> None:
    def mistake(problem: str, *rows: tuple[str, Any]) -> Mistake:
        shown = rows or (("expected", expected), ("yours", got))
        return Mistake(f"On this input, {problem}.", _table([*inputs, *shown]))

    try:
        numbers = np.asarray(got).astype(complex, casting="same_kind")
    except (TypeError, ValueError):
        raise mistake("your result is not a number or an array of numbers") from None
    if numbers.shape != expected.shape:
        raise mistake(f"your result has shape {numbers.shape}, not {expected.shape}")
    slack = _slack(expected)
    is_close = np.isclose(_parts(numbers), _parts(expected), rtol=0, atol=slack, equal_nan=True).all(axis=0)
    if is_close.all():
        return
    index = [int(i) for i in np.unravel_index(np.argmin(is_close), is_close.shape)]
    problem = f"the results first differ at index {index}" if index else "the results differ"
    if max(len(_one_line(expected)), len(_one_line(got))) <= _LONGEST_ARRAY_TEXT:
        raise mistake(problem)
    at = tuple(index)
    raise mistake(problem, (f"expected{index}", expected[at]), (f"yours{index}", np.asarray(got)[at]))


def _parts(array: NDArray[Any]) -> NDArray[Any]:
    """Stack the real and the imaginary parts, since one may be finite where the other is not."""
    numbers = array.astype(complex)
    return np.stack([numbers.real, numbers.imag])


def _slack(expected: NDArray[Any]) -> float:
    """How far an element may be off. Rounding grows with a sum's largest term, and not with its result."""
    if kind_of(expected.dtype) not in "fc":
        return 0
    sizes = np.abs(_parts(expected))
    precision = max(1e-5, 4 * float(ml_dtypes.finfo(expected.dtype).eps))
    return precision * float(sizes.max(initial=1, where=np.isfinite(sizes)))


def _table(rows: _Rows) -> str:
    """Lay out a line for each label and value. An array that would not fit is only described."""
    width = max((len(label) for label, _ in rows), default=0) + 2
    lines = []
    for label, value in rows:
        text = _one_line(value)
        if len(text) > _LONGEST_ARRAY_TEXT and isinstance(value, np.ndarray):
            text = f"an array of {value.dtype}, of shape {value.shape}"
        lines.append(label.ljust(width) + shorten(text, _LONGEST_ARRAY_TEXT))
    return "\n".join(lines)


def _one_line(value: Any) -> str:
    with np.printoptions(precision=6, suppress=True, legacy="1.25"):
        return re.sub(r"\s*\n\s*", " ", str(value))
