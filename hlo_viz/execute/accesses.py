"""Notes each load and store of a real run, as a buffer and a byte in it."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import HloVizError, LimitError
from ..ir import Graph, Module, Op, Type, Value
from ..ir.affine_maps import map_of
from ..ir.collector import collector_paused
from ..ir.memory_accesses import LOADS, STORES, least_accesses
from ..options import advice
from .arguments import accept_arguments, find_entry
from .dialects.indexing import block_at
from .dialects.memref import allocation_of
from .interpreter import MAX_BYTES, Kernel, RunError
from .listening import Listener, ObservedInterpreter
from .running import own_copy, running, symbols_of

MAX_ACCESSES = 200_000
# Lowered indexing takes a few ops for each access.
_OPS_PER_ACCESS = 30
_ALLOCATIONS = ("memref.alloc", "memref.alloca")
# Their other ops hand a buffer on, or a view of it, and touch no element.
_HANDING_ON = ("affine", "arith", "builtin", "cf", "func", "memref", "scf")
_UNCOUNTED = ("memref.atomic_rmw", "memref.generic_atomic_rmw", "memref.realloc", "memref.dma_start")
_STRIDED = re.compile(r"strided<\[([\d, ]*)\](?:, offset: (\d+|\?))?>")


class Buffer(NamedTuple):
    """One allocation, under the first value that held it. `start` and `strides` are in bytes."""

    value: Value
    shape: tuple[int, ...]
    start: int
    strides: tuple[int, ...]
    itemsize: int


class Access(NamedTuple):
    """One load or store of one element. `buffer` is a place in `Accesses.buffers`."""

    buffer: int
    byte: int
    size: int
    is_store: bool
    op_id: int


@dataclass
class Accesses:
    """The buffers of a run, and its loads and stores in `order`."""

    buffers: list[Buffer] = field(default_factory=list)
    order: list[Access] = field(default_factory=list)


class TooManyAccesses(LimitError):
    """A run went past its limit. `first` holds those that were made before the run was stopped."""

    def __init__(self, amount: str, limit: int, first: Accesses) -> None:
        cure = advice("; use smaller arrays, or raise it with {}", "; use smaller arrays", max_accesses=...)
        super().__init__(f"the run makes {amount} loads and stores, past the limit of {limit:,}{cure}")
        self.first = first


def accesses_of(
    module: Module, arrays: Sequence[Any] = (), entry: str | None = None, limit: int = MAX_ACCESSES
) -> Accesses:
    """The loads and stores of one run. Without `arrays`, the arguments are zeros.

    A run that is known to pass `limit` is not started.
    """
    least = least_accesses(find_entry(module, entry), Graph.of(module))
    if least > limit:
        raise TooManyAccesses(f"at least {least:,}", limit, Accesses())
    return _run(module, arrays, entry, limit)


def first_accesses(module: Module, entry: str | None, count: int) -> Accesses:
    """The first `count` loads and stores of a run on zeros, or all if there are fewer."""
    try:
        return _run(module, (), entry, count)
    except TooManyAccesses as stop:
        return stop.first


def _run(module: Module, arrays: Sequence[Any], entry: str | None, limit: int) -> Accesses:
    function, log = find_entry(module, entry), _AccessLog(limit)
    parameters = function.regions[0].block.arguments if function.regions[0].blocks else ()
    # A program writes to its buffers, and the user's arrays must stay as they are.
    given = [own_copy(np.asarray(x)) if hasattr(x, "dtype") else x for x in arrays]
    arguments = list(accept_arguments(function, given or [_zeros(value) for value in parameters]))
    for place, value in enumerate(parameters):
        if value.type.kind == "memref":
            arguments[place] = log.place(value, arguments[place])
    max_ops = max(limit * _OPS_PER_ACCESS, 100_000)
    interpreter = ObservedInterpreter(symbols_of(module), log, max_ops=max_ops)
    try:
        with running(), collector_paused():
            interpreter.call(function, arguments)
    finally:
        interpreter.release()
    return log.accesses


def _zeros(argument: Value) -> Any:
    type = argument.type
    if not (type.is_static and type.has_dtype):
        raise HloVizError(f"{argument} is a {type}, so zeros can't stand for it: pass the arrays")
    if type.size * type.dtype.itemsize > MAX_BYTES:
        raise LimitError(f"{argument} is larger than the limit of {MAX_BYTES:,} bytes")
    return np.zeros(type.static_dims, type.dtype)


def _laid_out(array: Any, type: Type) -> Any:
    """A copy of the array with the strides of its type. The interpreter itself keeps to row-major order."""
    if type.layout.startswith("affine_map"):
        raise HloVizError(f"the layout of {type} is an affine map: run normalize-memrefs first")
    strided = _STRIDED.match(type.layout)
    if not strided or not array.size or array.ndim != type.rank:
        return array
    strides = [int(stride) * array.itemsize for stride in re.findall(r"\d+", strided[1])]
    start = int(strided[2]) * array.itemsize if strided[2] not in (None, "?") else 0
    last = start + sum(stride * (size - 1) for stride, size in zip(strides, array.shape, strict=True))
    placed = np.ndarray(array.shape, array.dtype, np.zeros(last + array.itemsize, np.uint8), start, strides)
    placed[...] = array
    return placed


class _AccessLog(Listener):
    def __init__(self, limit: int) -> None:
        self.accesses, self._limit = Accesses(), limit
        # By id, each array with its buffer's number and its first byte. Holding it keeps the id its own.
        self._views: dict[int, tuple[Any, int, int]] = {}
        self._allocations: dict[int, int] = {}

    def place(self, value: Value, array: Any) -> Any:
        """The array as its type lays it out, as a buffer of that name."""
        array = _laid_out(array, value.type)
        self._find(value, array)
        return array

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        if op.name in LOADS or op.name in STORES:
            return self._noting(op, kernel)
        if op.name == "memref.copy":
            return partial(self._copy, op, kernel)
        if op.name in _ALLOCATIONS:
            return lambda *sizes: self.place(op.result, kernel(*sizes))
        has_buffer = any(value.type.kind == "memref" for value in op.operands)
        if has_buffer and (op.dialect not in _HANDING_ON or op.name in _UNCOUNTED):
            return partial(_refuse, op)
        return kernel

    def _noting(self, op: Op, kernel: Kernel) -> Kernel:
        is_store = op.name in STORES
        # A store's first operand is what it stores, and the buffer comes second.
        place = 1 if is_store else 0
        order, op_id = self.accesses.order, op.id
        value, moved = op.operands[place], (op.operands[0] if is_store else op.result).type
        is_vector = moved.is_shaped
        index: Callable[[list[int]], list[int]] = map_of(op, "map") if op.dialect == "affine" else list

        def noted(*operands: Any) -> Any:
            result, array = kernel(*operands), operands[place]
            indices = index(list(map(int, operands[place + 1 :])))
            if is_vector:
                self._note_all([(value, block_at(array, indices, moved.static_dims), is_store)], op_id)
            else:
                _, buffer, start = self._views.get(id(array)) or self._find(value, array)
                byte = start + sum(map(operator.mul, indices, array.strides))
                self._require_room(1)
                order.append(Access(buffer, byte, array.itemsize, is_store, op_id))
            return result

        return noted

    def _copy(self, op: Op, kernel: Kernel, source: Any, target: Any) -> Any:
        result = kernel(source, target)
        self._note_all([(op.operands[0], source, False), (op.operands[1], target, True)], op.id)
        return result

    def _note_all(self, parts: Sequence[tuple[Value, Any, bool]], op_id: int) -> None:
        """Notes an access of each element of these arrays: element by element, and for each, part by part."""
        found = [(*self._find(value, array), is_store) for value, array, is_store in parts]
        for indices in np.ndindex(parts[0][1].shape):
            self._require_room(len(parts))
            for array, buffer, start, is_store in found:
                byte = start + sum(map(operator.mul, indices, array.strides))
                self.accesses.order.append(Access(buffer, byte, array.itemsize, is_store, op_id))

    def _find(self, value: Value, array: Any) -> tuple[Any, int, int]:
        whole = allocation_of(array)
        start, buffers = array.ctypes.data - whole.ctypes.data, self.accesses.buffers
        if id(whole) not in self._allocations:
            self._allocations[id(whole)] = len(buffers)
            buffers.append(Buffer(value, array.shape, start, array.strides, array.itemsize))
        self._views[id(array)] = array, self._allocations[id(whole)], start
        return self._views[id(array)]

    def _require_room(self, count: int) -> None:
        if len(self.accesses.order) + count > self._limit:
            raise TooManyAccesses("too many", self._limit, self.accesses)


def _refuse(op: Op, *operands: Any) -> None:
    problem = "it does not say in which order it touches memory. Lower it to loops of loads and stores"
    raise RunError(op, problem, cannot_run=True)
