"""Finds the op that made a NaN, by a second run in which each NaN carries its origin in its spare bits.

So an origin goes wherever its element does: through selects, calls, loops and memory. Hardware need not
keep those bits, so after each op that computes, they are written anew.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ..ir import Op, Value
from .arguments import argument_types
from .devices.entry import call_entry
from .dialects.numbers import DType, is_inexact
from .interpreter import Kernel, as_kernel
from .listening import Listener, ObservedInterpreter

# An origin is one of these, or else counts the ops that made a NaN, from the first to do so.
_UNMARKED, _ARGUMENT = -2, -1
# Their ops on a buffer copy elements, and so keep what those carry.
_ACCESSES = ("affine", "bufferization", "memref", "vector")
# These choose among their operands, or among their regions.
_CHOICES = ("select", "if", "case", "index_switch")
_CONVERSIONS = ("convert", "cast", "copy", "extf", "truncf")


def has_nan(value: Any) -> bool:
    if type(value) is tuple:
        return any(map(has_nan, value))
    return is_inexact(value) and bool(np.isnan(value).any())


@dataclass(frozen=True)
class Rerun:
    """All that it takes to run a function again."""

    symbol: Callable[[str], Op | None]
    function: Op
    arguments: Sequence[Any]
    limits: dict[str, Any]

    def earliest_origin(self, tracer: "NanTracer", *listeners: Listener) -> int | None:
        """Runs again, and returns the earliest op's origin among the NaNs of the results and memrefs."""
        given = [tracer.from_outside(x) for x in self.arguments]
        interpreter = ObservedInterpreter(self.symbol, tracer, *listeners, **self.limits)
        results = call_entry(interpreter, self.function, given)
        types = argument_types(self.function)
        buffers = [x for x, type in zip(given, types, strict=True) if type.kind == "memref"]
        return next((origin for origin in tracer.marks.found_in([*results, *buffers]) if origin >= 0), None)


class Maker(NamedTuple):
    """The op that made a NaN.

    `nans` counts all that it made in the run, whether or not they reach a result.
    """

    op: Op
    nans: int


def first_nan(rerun: Rerun) -> Maker | None:
    tracer = NanTracer()
    origin = rerun.earliest_origin(tracer)
    if origin is None:
        return None
    op = list(tracer.makers)[origin]
    return Maker(op, tracer.counts[op])


def identity(x: Any) -> Hashable:
    """A key that is the same for an array and for the read-only view of it that a region is given."""
    return (x.ctypes.data, x.shape, x.strides, x.dtype) if isinstance(x, np.ndarray) else id(x)


def is_choice(op: Op) -> bool:
    return op.short_name in _CHOICES


def is_repeatable(op: Op) -> bool:
    return op.info.effects == "none" and all(map(is_plain, op.operands))


class _Marks:
    """Reads and writes origins. A type with too few bits for one more gives it the mark of the last."""

    def __init__(self) -> None:
        self._tables: defaultdict[DType, list[int]] = defaultdict(list)

    def read(self, x: Any) -> Any:
        """The origin of each element that is a NaN. A complex number has that of either part."""
        if x.dtype.kind == "c":
            real, imaginary = self.read(x.real), self.read(x.imag)
            return np.where(real == _UNMARKED, imaginary, real)
        table, codes = np.array([*self._table(x.dtype), _UNMARKED]), _bits(x) & _spare_bits(x.dtype)
        return np.where(np.isnan(x), table[np.minimum(codes.astype(np.int64), len(table) - 1)], _UNMARKED)

    def written(self, x: Any, origins: Any) -> Any:
        """A copy of `x` whose NaNs have these origins."""
        result = np.array(x)
        for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
            bits, spare, is_nan = _bits(part), _spare_bits(part.dtype), np.isnan(part)
            table = self._table(part.dtype)
            for origin in np.unique(np.broadcast_to(origins, part.shape)[is_nan]).tolist():
                if origin not in table and len(table) <= spare:
                    table.append(origin)
                code = table.index(origin) if origin in table else spare
                # The bit above the spare ones keeps a NaN from becoming an infinity.
                marked = (bits | spare | (spare + 1 if spare else 0)) ^ (spare ^ code)
                np.copyto(bits, marked, where=is_nan & (origins == origin))
        return result

    def found_in(self, values: Sequence[Any]) -> list[int]:
        """The origins of all NaNs, the earliest first."""
        found: set[int] = set()
        for x in filter(has_nan, values):
            found.update(
                self.found_in(x) if type(x) is tuple else np.unique(self.read(x)[np.isnan(x)]).tolist()
            )
        return sorted(found)

    def _table(self, dtype: DType) -> list[int]:
        table = self._tables[dtype]
        if not table and _spare_bits(dtype):
            table.append(_UNMARKED)
        return table


class NanTracer(Listener):
    """Marks each NaN with its origin, as the ops run. `makers` numbers the ops that made one."""

    def __init__(self) -> None:
        self.marks = _Marks()
        self.makers: dict[Op, int] = {}
        self.counts: Counter[Op] = Counter()
        # The last array of each value that is a NaN constant, perhaps broadcast or converted.
        self._fills: dict[Value, Any] = {}

    def from_outside(self, x: Any) -> Any:
        if type(x) is tuple:
            return tuple(map(self.from_outside, x))
        if is_inexact(x):
            return self.marks.written(x, _ARGUMENT)
        return x.copy() if isinstance(x, np.ndarray) else x

    def origins_of_new(self, op: Op, is_new: Any) -> Any:
        """The origins for the NaNs that the op has just made, where `is_new` holds."""
        self.counts[op] += int(np.count_nonzero(is_new))
        return self.makers.setdefault(op, len(self.makers))

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        can_repeat = is_repeatable(op)
        keeps_fills = op.info.broadcasts or op.short_name in _CONVERSIONS

        def run(*operands: Any) -> Sequence[Any]:
            return [kernel(*operands)] if len(op.results) == 1 else kernel(*operands)

        def traced(*operands: Any) -> Sequence[Any]:
            before = self.interpreter.executed
            results = list(run(*operands))
            if self.interpreter.executed > before:
                # The ops in its blocks have marked what they made.
                return [self._from_branch(op, x) for x in results] if is_choice(op) else results
            for place, (value, x) in enumerate(zip(op.results, results, strict=True)):
                if is_plain(value) and has_nan(x):
                    if can_repeat:
                        origins = self._by_experiment(op, x, lambda *xs, at=place: run(*xs)[at], operands)
                    else:
                        origins = self._kept(op, x, operands)
                    if op.short_name == "select" and len(operands) == 3:
                        origins = self._from_select(op, origins, *operands)
                    results[place] = self.marks.written(x, origins)[()]
                    is_nan_constant = op.info.constant and np.isnan(x).all()
                    if is_nan_constant or (keeps_fills and any(map(self._is_fill, operands))):
                        self._fills[value] = results[place]
            if op.dialect not in _ACCESSES:
                for value, x in zip(op.operands, operands, strict=True):
                    if value.type.kind == "memref" and has_nan(x):
                        x[...] = self.marks.written(x, self._kept(op, x, operands))
            return results

        return as_kernel(op, traced)

    def _is_fill(self, x: Any) -> bool:
        return identity(x) in map(identity, self._fills.values())

    def _from_select(self, op: Op, origins: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
        """The origins after a select, which is itself the origin of a NaN constant that it chooses."""
        is_new = np.where(condition, self._is_fill(if_true), self._is_fill(if_false))
        is_new = np.broadcast_arrays(is_new, if_true, if_false)[0]
        return np.where(is_new, self.origins_of_new(op, is_new), origins) if is_new.any() else origins

    def _from_branch(self, op: Op, result: Any) -> Any:
        if not self._is_fill(result):
            return result
        return self.marks.written(result, self.origins_of_new(op, np.isnan(result)))[()]

    def _by_experiment(self, op: Op, result: Any, run: Kernel, operands: Sequence[Any]) -> Any:
        """The origin of each element of the result: the earliest whose NaNs are enough to make it one."""

        def gives_nan(keeps: Callable[[Any], Any]) -> Any:
            changed = (np.where(keeps(x), x, np.ones_like(x)) if is_inexact(x) else x for x in operands)
            return np.isnan(result) & np.isnan(run(*changed))

        def is_number_or_from(origin: int, x: Any) -> Any:
            return ~np.isnan(x) | (self.marks.read(x) == origin)

        found = self.marks.found_in(operands)
        if not found:
            return self.origins_of_new(op, np.isnan(result))
        origins = np.full(result.shape, found[0])
        if len(found) > 1:
            for origin in reversed(found):
                origins[gives_nan(partial(is_number_or_from, origin))] = origin
        # The op's own NaNs are there without those of its operands, and are not there with only those.
        is_own = gives_nan(lambda x: ~np.isnan(x))
        if is_own.any():
            is_own = is_own & ~gives_nan(np.isnan)
        if is_own.any():
            origins = np.where(is_own, self.origins_of_new(op, is_own), origins)
        return origins

    def _kept(self, op: Op, result: Any, operands: Sequence[Any]) -> Any:
        """The origins that a result carries already, for an op that can't be run again, such as a load."""
        origins = self.marks.read(result)
        if (is_new := np.isnan(result) & (origins == _UNMARKED)).any():
            found = [origin for origin in self.marks.found_in(operands) if origin != _UNMARKED]
            origins = np.where(is_new, found[0] if found else self.origins_of_new(op, is_new), origins)
        return origins


def is_plain(value: Value) -> bool:
    """Whether the value is numbers and no more: not a buffer, and not a tuple that holds arrays."""
    return value.type.kind != "memref" and not value.type.text.startswith("tuple<")


def _bits(x: Any) -> Any:
    return np.asarray(x).view(f"u{x.itemsize}")


@cache
def _spare_bits(dtype: DType) -> int:
    """A mask of the bits in which NaNs may differ. The 8-bit floats have too few."""
    return 2 ** (int(ml_dtypes.finfo(dtype).nmant) - 1) - 1 if dtype.itemsize > 1 else 0
