"""Runs a program as unkindly as its ops' hazards allow. What then comes out otherwise was undefined."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property, partial, reduce
from itertools import islice
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ...execute.dialects.memref import allocation_of
from ...execute.dialects.numbers import kind_of, width_of
from ...execute.interpreter import Kernel
from ...execute.listening import Listener, RunRound
from ...ir import CALLS, Op, Type
from ...ir.hazards import Hazard, hazards_of
from ...ir.nodes import free_values
from ..programs.arrays import are_identical, is_array
from ..programs.symbols import with_callees
from .edges import differ_in_sign
from .floats import unequal, wide

_SECOND_FREE = Hazard("fatal", "a second free")
_FREE_OF_NO_ALLOCATION = Hazard("fatal", "a free of memory that was never allocated")
_WRITE_AFTER_FREE = Hazard("fatal", "a write to freed memory")
_OF_VALUES = "poison", "unspecified", "either sign", "fatal"


class _WatchedBuffer(NamedTuple):
    """A buffer that no op may free: the stack's or a global. `at_first` is a copy of a constant's memory."""

    op: Op
    hazard: Hazard
    memory: Any
    at_first: Any = None


class Adversary(Listener):
    """Puts junk wherever any value is allowed: the largest there is if `is_high`, and else the least.

    Poison is marked as well, since it spreads even through ops whose value does not depend on it.
    `met` has each op whose hazard came about, by id. `fatal` is true, or true for each lane, once the run
    is undefined as a whole, and `failure` says why. With `only`, it spares all ops but those ids.
    """

    def __init__(self, only: Collection[int] | None = None, *, in_lanes: bool = False) -> None:
        self.only, self.in_lanes = only, in_lanes
        self.restart(is_high=True)

    def restart(self, *, is_high: bool) -> None:
        self.is_high = is_high
        self.met: dict[int, tuple[Op, Hazard]] = {}
        self.fatal: Any = False
        self.failure: tuple[Op, Hazard] | None = None
        self.has_spread_poison = False
        # Both go by the identity of an array, which calls and regions hand on as it is.
        self._poisoned: dict[int, tuple[Any, Any]] = {}
        self._freed: dict[int, Any] = {}
        # The buffers that no op may free, by the identity of their memory: the stack's, and the globals'.
        self._stack: dict[int, _WatchedBuffer] = {}
        self._globals: dict[int, _WatchedBuffer] = {}

    def finish(self) -> None:
        """Call this once the function has returned, and before its outputs are read."""
        self._end_scope(0)
        for op, hazard, memory, at_first in self._globals.values():
            self._fail(op, hazard, at_first is not None and not are_identical(memory, at_first))

    def poison_in(self, x: Any) -> Any:
        return self._poisoned.get(id(x), (x, np.False_))[1]

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        hazards = hazards_of(op) if self.only is None or op.id in self.only else ()
        if freeing := [hazard for hazard in hazards if hazard.kind == "frees"]:
            return partial(self._free, op, kernel, freeing[0])
        if op.name in (*CALLS, "memref.alloca_scope"):
            return partial(self._in_a_scope, kernel)
        of_values = [hazard for hazard in hazards if hazard.kind in _OF_VALUES]
        if lasting := [hazard for hazard in hazards if hazard.kind in ("scoped", "global")]:
            return partial(self._note_buffer, op, partial(self._compute, op, kernel, of_values), lasting[0])
        if op.results and (of_values or op.info.elementwise or op.info.broadcasts):
            return partial(self._compute, op, kernel, of_values)
        if not op.info.control_flow and any(value.type.kind == "memref" for value in op.operands):
            return partial(self._access, op, kernel)
        return kernel

    def run_rounds(self, op: Op, run: RunRound, points: Iterable[Any]) -> Iterable[Any] | None:
        """Runs a parallel loop's rounds backwards, or so that half don't see what the other half wrote."""
        if self.only is not None and op.id not in self.only:
            return None
        self.met.setdefault(op.id, (op, hazards_of(op)[0]))
        rounds = list(islice(points, self.interpreter.max_ops + 1))
        inner = with_callees(self.interpreter.symbol, op)
        if self.is_high or any(hazard.kind == "atomic" for each in inner for hazard in hazards_of(each)):
            return [run(point) for point in reversed(rounds)][::-1]
        buffers = [self.interpreter.values[v.id] for v in free_values([op]) if v.type.kind == "memref"]
        order, half = np.random.default_rng(0).permutation(len(rounds)).tolist(), len(rounds) // 2
        at_first = [buffer.copy() for buffer in buffers]
        results = {number: run(rounds[number]) for number in order[:half]}
        midway = [buffer.copy() for buffer in buffers]
        for buffer, first in zip(buffers, at_first, strict=True):
            buffer[...] = first
        results |= {number: run(rounds[number]) for number in order[half:]}
        for buffer, first, written in zip(buffers, at_first, midway, strict=True):
            is_rewritten = unequal(buffer, first) | differ_in_sign(buffer, first)
            np.copyto(buffer, written, where=~is_rewritten)
        return [results[number] for number in range(len(rounds))]

    def _compute(self, op: Op, kernel: Kernel, hazards: Sequence[Hazard], *operands: Any) -> Any:
        outcome = kernel(*operands)
        if not hazards and not self._poisoned:
            return outcome
        results = [outcome] if len(op.results) == 1 else list(outcome)
        if not is_array(results[0]):
            return outcome
        masks = [self.poison_in(x) for x in operands]
        if op.short_name == "select":
            poison = masks[0] | np.where(operands[0], masks[1], masks[2])
        elif op.info.broadcasts and masks:
            poison = kernel(np.broadcast_to(masks[0], operands[0].shape), *operands[1:])
        else:
            poison = reduce(np.logical_or, masks if op.info.elementwise else (), np.False_)
        types = [value.type for value in (op.results[0], *op.operands)]
        numbers = list(map(_ArrayOperand, (results[0], *operands), types))
        for hazard in hazards:
            holds = np.asarray(hazard.rule(*numbers) if hazard.rule else True, bool)
            if hazard.kind == "fatal":
                self._fail(op, hazard, holds | masks[-1])
            elif holds.any():
                self.met.setdefault(op.id, (op, hazard))
                results = [self._spoiled(x, holds, hazard) for x in results]
                if hazard.kind == "poison":
                    poison = poison | holds
        if np.any(poison):
            self.has_spread_poison |= bool(operands)
            results = [self._marked(x, poison) for x in results]
        return results[0] if len(results) == 1 else results

    def _spoiled(self, x: Any, where: Any, hazard: Hazard) -> Any:
        if hazard.rule is None and isinstance(x, np.ndarray) and x.flags.writeable:
            x[...] = self._junk(x.dtype)  # A new buffer keeps its layout.
            return x
        if hazard.kind == "either sign":
            return np.where(where, np.asarray(0.0 if self.is_high else -0.0, x.dtype), x)
        return np.where(where, self._junk(x.dtype), x)

    def _marked(self, x: Any, poison: Any) -> Any:
        x = np.where(poison, self._junk(x.dtype), x)
        self._poisoned[id(x)] = x, np.broadcast_to(poison, x.shape)
        return x

    def _free(self, op: Op, kernel: Kernel, hazard: Hazard, *operands: Any) -> Any:
        outcome = kernel(*operands)
        assert hazard.rule
        for memory in map(allocation_of, hazard.rule(*operands)):
            self._fail(op, _SECOND_FREE, id(memory) in self._freed)
            self._fail(op, _FREE_OF_NO_ALLOCATION, id(memory) in self._stack or id(memory) in self._globals)
            self.met.setdefault(op.id, (op, hazard))
            self._spoil_memory(memory)
        return outcome

    def _spoil_memory(self, memory: Any) -> None:
        self._freed[id(memory)] = memory
        memory[...] = self._junk(memory.dtype)

    def _note_buffer(self, op: Op, kernel: Kernel, hazard: Hazard, *operands: Any) -> Any:
        buffer = kernel(*operands)
        memory = allocation_of(buffer)
        if hazard.kind == "scoped":
            self._stack[id(memory)] = _WatchedBuffer(op, hazard, memory)
        elif id(memory) not in self._globals:
            declaration = self.interpreter.symbol(op.attr("name"))
            is_constant = declaration is not None and declaration.attr("constant")
            self._globals[id(memory)] = _WatchedBuffer(
                op, hazard, memory, memory.copy() if is_constant else None
            )
        return buffer

    def _in_a_scope(self, kernel: Kernel, *operands: Any) -> Any:
        depth = len(self._stack)
        outcome = kernel(*operands)
        self._end_scope(depth)
        return outcome

    def _end_scope(self, depth: int) -> None:
        while len(self._stack) > depth:
            op, hazard, memory, _ = self._stack.popitem()[1]
            # What is left of a buffer that was written in full can only be blamed on its end.
            if not (memory == self._junk(memory.dtype)).any():
                self.met[op.id] = op, hazard
            self._spoil_memory(memory)

    def _access(self, op: Op, kernel: Kernel, *operands: Any) -> Any:
        outcome = kernel(*operands)
        if not self._freed:
            return outcome
        for x in operands:
            if isinstance(x, np.ndarray) and id(memory := allocation_of(x)) in self._freed:
                self._fail(op, _WRITE_AFTER_FREE, unequal(memory, self._junk(memory.dtype)).any())
        return outcome

    def _fail(self, op: Op, hazard: Hazard, where: Any) -> None:
        if np.any(where):
            self.met.setdefault(op.id, (op, hazard))
            self.failure = self.failure or (op, hazard)
            self.fatal = self.fatal | where if self.in_lanes else True

    def _junk(self, dtype: np.dtype[Any]) -> Any:
        return _extreme(dtype, self.is_high)


@cache
def _extreme(dtype: np.dtype[Any], is_high: bool) -> Any:
    """The largest value of a type, or the least."""
    kind = kind_of(dtype)
    if kind in "fc":
        return np.array(np.inf if is_high else -np.inf).astype(dtype)
    if kind == "b":
        return np.array(is_high)
    limits = ml_dtypes.iinfo(np.dtype("i8") if dtype.kind == "O" else dtype)
    return np.array(int(limits.max if is_high else limits.min), dtype)


class _ArrayOperand:
    """An array as a hazard's rule reads it."""

    def __init__(self, x: Any, type: Type) -> None:
        self._x, self._type = x, type

    @property
    def bits(self) -> int:
        return width_of(self._type)

    @cached_property
    def unsigned(self) -> Any:
        if self._x.ndim == 0:
            return int(self._x) % 2**self.bits
        # Past 16 bits, a product or a shift needs Python's integers.
        exact = self._x if self._x.dtype.kind in "iuO" else self._x.astype("i1")
        return exact.astype("i8" if self.bits <= 16 else object) % 2**self.bits

    @property
    def signed(self) -> Any:
        half = 2 ** (self.bits - 1)
        return (self.unsigned + half) % (2 * half) - half

    @property
    def is_zero(self) -> Any:
        return self._x == 0

    @property
    def is_negative(self) -> Any:
        return np.signbit(self._x)

    @property
    def is_nan(self) -> Any:
        return np.isnan(self._x) if kind_of(self._x.dtype) == "f" else np.False_

    @property
    def is_infinite(self) -> Any:
        return np.isinf(self._x) if kind_of(self._x.dtype) == "f" else np.False_

    def equals(self, signed: int) -> Any:
        return (self._x if self._x.dtype.kind == "i" else self.signed) == signed

    def is_outside(self, bits: int, is_signed: bool) -> Any:
        size, whole = 2.0 ** min(bits, 1023), np.trunc(wide(self._x))
        low = -size / 2 if is_signed else 0
        return ~((whole >= low) & (whole < low + size))
