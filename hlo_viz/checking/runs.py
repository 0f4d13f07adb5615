"""One side of a comparison, run on one input. It can run again under an interpreter that watches it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..errors import HloVizError, LimitError
from ..execute.dialects.numbers import kind_of
from ..execute.interpreter import Interpreter, RunError, TimeLimitError

# Runs the ops of one side, and returns the arrays to compare.
Side = Callable[[Interpreter], Sequence[Any]]
_ARRAYS = np.ndarray, np.generic


class Run(NamedTuple):
    """`results` has what the side returned, and then `print_count` arrays of what it printed."""

    interpreter: Interpreter
    side: Side
    results: list[Any]
    print_count: int

    @staticmethod
    def of(interpreter: Interpreter, side: Side) -> "Run":
        interpreter.executed, interpreter.printed = 0, []
        interpreter.state.pop("globals", None)
        returned = side(interpreter)
        printed = _as_stream(interpreter.printed) if interpreter.printed else []
        return Run(interpreter, side, [*returned, *printed], len(printed))

    def under(self, watcher: Interpreter) -> list[Any] | None:
        """The results of running again. None if that fails."""
        try:
            results = Run.of(watcher, self.side).results
        except TimeLimitError:
            raise
        except HloVizError:
            return None
        return results if len(results) == len(self.results) else None


class Watcher(Interpreter):
    """An interpreter for the program of another, with the same limits."""

    def __init__(self, like: Interpreter) -> None:
        limits = {name: getattr(like, name) for name in ("device", "max_ops", "max_bytes", "deadline")}
        super().__init__(like.symbol, **limits)


def is_inconclusive(error: HloVizError) -> bool:
    """Whether a failed run says more about the interpreter than about the program."""
    return isinstance(error, LimitError) or (isinstance(error, RunError) and error.cannot_run)


def is_array(x: Any) -> bool:
    return isinstance(x, _ARRAYS)


def arrays_in(values: Sequence[Any]) -> Iterator[Any]:
    """Tuples are opened. Tokens and handles hold nothing to compare."""
    for value in values:
        if is_array(value):
            yield value
        elif type(value) is tuple:
            yield from arrays_in(value)


def _as_stream(printed: Sequence[Any]) -> list[Any]:
    """Neighbours of a kind are joined, since a lowering may print a vector one element at a time."""
    runs = groupby(map(_as_printed, printed), lambda x: "text" if x.dtype.kind == "U" else str(x.dtype))
    joined = ((kind, np.concatenate(list(arrays))) for kind, arrays in runs)
    return [np.array("".join(x), object) if kind == "text" else x for kind, x in joined]


def _as_printed(entry: Any) -> Any:
    """Printing widens integers."""
    flat = np.ravel(entry)
    return flat.astype("i8") if kind_of(flat.dtype) in "biu" and flat.itemsize < 8 else flat
