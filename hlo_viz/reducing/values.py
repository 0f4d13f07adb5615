"""The values that each op of a program takes in one run, and plainer ones to try in their place."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.dialects.numbers import kind_of
from ..execute.interpreter import Kernel
from ..execute.listening import Listener, ObservedInterpreter
from ..execute.running import own_copy, running, symbols_of
from ..ir import Module, Op, Value
from ..ir.nodes import free_values


class ValuesSeen(Listener):
    """What each op took, itself or inside, when it first or last ran on the module's arguments."""

    def __init__(self, module: Module, last: bool = False) -> None:
        self._last = last
        self._taken: dict[int, dict[Value, Any]] = {}
        interpreter = ObservedInterpreter(symbols_of(module), self)
        # The ops up to one that fails have their values all the same.
        with suppress(HloVizError), running():
            interpreter.call(module.functions["main"], own_copy(tuple(module.arguments)))
        interpreter.release()

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        taken = free_values([op])

        def noting(*operands: Any) -> Any:
            if self._last or op.id not in self._taken:
                known = ((v, self.interpreter.values.get(v.id)) for v in taken)
                self._taken[op.id] = {v: own_copy(x) if v.type.kind == "memref" else x for v, x in known}
            return kernel(*operands)

        return noting

    def keeps(self, value: Value) -> bool:
        return True

    def arguments(self, ops: Sequence[Op], values: Sequence[Value]) -> tuple[Any, ...]:
        """Each value as the first of these ops to take it found it."""
        found: dict[Value, Any] = {}
        for op in reversed(ops):
            found |= self._taken.get(op.id, {})
        if any(found.get(value) is None for value in values):
            raise HloVizError("the run did not reach these ops")
        return tuple(own_copy(found[value]) for value in values)


def plainer(array: Any) -> Iterator[Any]:
    """Arrays like this one that are easier to read and say less of the user's, the plainest first."""
    if not isinstance(array, np.ndarray) or not array.size or array.dtype.kind == "O":
        return
    with running():
        tries = [np.zeros_like(array), np.ones_like(array)]
        if kind_of(array.dtype) in "fiu":
            numbers = array.astype(float)
            largest = numbers.flat[np.argmax(np.abs(numbers))]
            for source in np.full(array.shape, largest), numbers:
                tries += [_rounded(source, digits).astype(array.dtype) for digits in (1, 3)]
    for each in {each.tobytes(): each for each in tries}.values():
        if each.tobytes() == array.tobytes():
            return
        yield each


def _rounded(numbers: Any, digits: int) -> Any:
    unit = 10.0 ** (np.floor(np.log10(np.abs(numbers))) - digits + 1)
    return np.asarray(
        np.where(np.isfinite(numbers) & (numbers != 0), np.round(numbers / unit) * unit, numbers)
    )
