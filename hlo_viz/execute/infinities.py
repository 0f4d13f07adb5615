"""Finds where an infinity came from. It has no spare bits for a mark, so it is followed backward."""

import threading
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..ir import Op, Value
from .dialects.numbers import is_inexact
from .first_nan import identity, is_plain, is_repeatable
from .interpreter import Interpreter, Kernel, as_kernel
from .listening import Listener

# What it costs to remember an execution, beside its arrays.
_EXECUTION_BYTES = 1024
# Past this, the oldest executions are forgotten.
_HISTORY_BYTES = 2**28


class Execution(NamedTuple):
    """One result of one run of an op. `around` holds the calls and loops that it ran in, innermost first."""

    op: Op
    around: tuple[Op, ...]
    operands: Sequence[Any]
    result: Any
    result_number: int
    can_repeat: bool


class ArrayElement(NamedTuple):
    """One element of an array. `position` counts in row-major order."""

    array: Any
    position: int

    @property
    def value(self) -> Any:
        return np.asarray(self.array).flat[self.position]


class _Stack(threading.local):
    """The calls and loops that are running. Each device has a thread, and so a stack of its own."""

    ops: tuple[Op, ...] = ()


class InfinityOrigins(Listener):
    """Remembers what made each array that holds an infinity. Calls and loops pass arrays on uncopied."""

    def __init__(self) -> None:
        self._executions: OrderedDict[Hashable, Execution] = OrderedDict()
        self._stack = _Stack()
        self._bytes = 0
        self.is_closed = False

    def keeps(self, value: Value) -> bool:
        """Every value is kept, so that no loop updates an array in place, which would rewrite the past."""
        return True

    def see(self, execution: Execution) -> None:
        x = execution.result
        if self.is_closed or not is_inexact(x) or not np.isinf(x).any():
            return
        if identity(x) in self._executions or identity(x) in map(identity, execution.operands):
            return
        self._executions[identity(x)] = execution
        self._bytes += _size(execution)
        while self._bytes > _HISTORY_BYTES:
            self._bytes -= _size(self._executions.popitem(last=False)[1])

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        is_pure = is_repeatable(op)

        def watched(*operands: Any) -> Sequence[Any]:
            around, before = self._stack.ops, self.interpreter.executed
            self._stack.ops = (op, *around)
            results = [kernel(*operands)] if len(op.results) == 1 else kernel(*operands)
            self._stack.ops = around
            can_repeat = is_pure and self.interpreter.executed == before
            for number, (value, x) in enumerate(zip(op.results, results, strict=True)):
                if is_plain(value):
                    self.see(Execution(op, around, operands, x, number, can_repeat))
            return results

        return as_kernel(op, watched)

    def path_to(self, infinity: ArrayElement) -> list[tuple[Execution | None, ArrayElement]]:
        """What carried the infinity, from last to first. An execution is None where it is not known."""
        path: list[tuple[Execution | None, ArrayElement]] = []
        causes = [infinity]
        while causes:
            element = causes[0]
            execution = self._executions.get(identity(element.array))
            path.append((execution, element))
            causes = self.causes(execution, element.position, np.isinf) if execution else []
        return path

    def causes(self, execution: Execution, position: int, test: Callable[[Any], Any]) -> list[ArrayElement]:
        """One or two infinite operands that an element of the result needs in order to pass the test.

        The op is run again with ones in place of some, and a bisection finds the fewest that will do.
        """
        op, operands = execution.op, execution.operands
        if not execution.can_repeat:
            return []
        places = [np.flatnonzero(np.isinf(x) if is_inexact(x) else False) for x in operands]
        starts = np.cumsum([0, *map(len, places)])
        kernel = Interpreter(self.interpreter.symbol, max_bytes=self.interpreter.max_bytes).prepare(op)

        def passes(first: int, also: Sequence[int]) -> bool:
            changed = list(operands)
            for number, x in enumerate(operands):
                if is_inexact(x):
                    ranks = np.arange(starts[number], starts[number + 1])
                    is_kept = np.array(np.isfinite(x))
                    is_kept.flat[places[number][(ranks < first) | np.isin(ranks, also)]] = True
                    changed[number] = np.where(is_kept, x, np.ones_like(x))
            result = kernel(*changed) if len(op.results) == 1 else kernel(*changed)[execution.result_number]
            return bool(test(ArrayElement(result, position).value))

        needed: list[int] = []
        limit = int(starts[-1])
        while limit and len(needed) < 2:
            fewest = bisect_left(range(limit), True, key=lambda first: passes(first, needed))
            if not fewest:
                break
            limit = fewest - 1
            needed.insert(0, limit)
        owners = np.searchsorted(starts, needed, side="right") - 1
        return [
            ArrayElement(operands[number], int(places[number][rank - starts[number]]))
            for rank, number in zip(needed, owners, strict=True)
        ]


def _size(execution: Execution) -> int:
    return _EXECUTION_BYTES + sum(getattr(x, "nbytes", 0) for x in (execution.result, *execution.operands))
