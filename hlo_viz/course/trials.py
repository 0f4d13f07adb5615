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
    return inputs_of(*argument_types(find_entry(module, None)))


def inputs_of(*types: Type) -> Inputs:
    """Small whole numbers, which make a counterexample easy to read, then quarters, then larger ones."""
    rng = np.random.default_rng(0)
    return [
        [(rng.integers(-most, most + 1, t.static_dims) / parts).astype(t.dtype) for t in types]
        for most, parts in ((5, 1), (20, 4), (200, 1))
        for _ in range(_TRIALS_OF_A_KIND)
    ]


def running(module: Module) -> Callable[..., Any]:
    """The module as a function of arrays. It gets copies, because it may write to a buffer."""

    def call(*arrays: Any) -> Any:
        results = run(module, *deepcopy(arrays), device="cpu", max_ops=_MAX_OPS)
        return results[0] if len(results) == 1 else tuple(results)

    return call


def require_same(answer: Runnable, reference: Runnable, inputs: Inputs | None = None, *names: str) -> str:
    """Raise `Mistake` at the first input on which the two differ. Each is a module or a function.

    `inputs` has a tuple of arguments for each trial, and is made up if `reference` is a module.
    `names` are those of the arguments, and default to the reference's. Returns a sentence on what was tried.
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
    if trace.error:
        raise Mistake("A step fails.", trace.error)
    for number, verdict in enumerate(check(trace).verdicts, 1):
        if verdict.status != "same":
            raise Mistake(f"Step {number} does not pass the check.", verdict)


def times_run(module: Module, ops: Iterable[Op], *arrays: Any) -> int:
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
    """The real and the imaginary ones, as one may be finite where the other is not."""
    numbers = array.astype(complex)
    return np.stack([numbers.real, numbers.imag])


def _slack(expected: NDArray[Any]) -> float:
    """Rounding scales with the largest number in a sum, not with its result."""
    if kind_of(expected.dtype) not in "fc":
        return 0
    sizes = np.abs(_parts(expected))
    precision = max(1e-5, 4 * float(ml_dtypes.finfo(expected.dtype).eps))
    return precision * float(sizes.max(initial=1, where=np.isfinite(sizes)))


def _table(rows: _Rows) -> str:
    """A line for each row. An array that would not fit is only described."""
    width, lines = max((len(label) for label, _ in rows), default=0) + 2, []
    for label, value in rows:
        text = _one_line(value)
        if len(text) > _LONGEST_ARRAY_TEXT and isinstance(value, np.ndarray):
            text = f"an array of {value.dtype}, of shape {value.shape}"
        lines.append(label.ljust(width) + shorten(text, _LONGEST_ARRAY_TEXT))
    return "\n".join(lines)


def _one_line(value: Any) -> str:
    with np.printoptions(precision=6, suppress=True, legacy="1.25"):
        return re.sub(r"\s*\n\s*", " ", str(value))
