"""The affine dialect: loops, conditions and accesses whose indices are affine maps."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ...ir.affine_maps import map_of
from ..interpreter import Interpreter, RunError
from .combining import atomic_kind, combined, identity
from .handlers import runs
from .indexing import block_at, element_at, inside, mixed, segments
from .scf import rounds, steps
from .vector import shape_of

_SAFE = 2**31


def _apply(op: Op, name: str, operands: Sequence[Any]) -> list[Any]:
    numbers = [int(operand) for operand in operands]
    if any(abs(number) > _SAFE for number in numbers):
        _require_no_overflow(op, name, numbers)
    try:
        return map_of(op, name)(numbers)
    except ZeroDivisionError:
        raise HloVizError("its map divides by zero") from None


def _require_no_overflow(op: Op, name: str, numbers: Sequence[int]) -> None:
    """Raises if the map overflows. MLIR rearranges and lowers a map as if nothing in it did."""
    try:
        with np.errstate(over="raise"):
            map_of(op, name)([np.int64(number) for number in numbers])
    except FloatingPointError:
        raise RunError(op, "its map overflows, and has no one right value then", cannot_run=True) from None


def _as_index(number: int) -> Any:
    return np.int64((number + 2**63) % 2**64 - 2**63)


@runs("affine.apply", "affine.min", "affine.max")
def apply(interpreter: Interpreter, op: Op, *operands: Any) -> Any:
    results = _apply(op, "map", operands)
    return _as_index(max(results) if op.short_name == "max" else min(results))


@runs("affine.load")
def load(interpreter: Interpreter, op: Op, buffer: Any, *operands: Any) -> Any:
    return element_at(buffer, _apply(op, "map", operands))


@runs("affine.store")
def store(interpreter: Interpreter, op: Op, element: Any, buffer: Any, *operands: Any) -> None:
    buffer[inside(buffer, _apply(op, "map", operands))] = element


@runs("affine.vector_load")
def vector_load(interpreter: Interpreter, op: Op, buffer: Any, *operands: Any) -> Any:
    return block_at(buffer, _apply(op, "map", operands), shape_of(op)).copy()


@runs("affine.vector_store")
def vector_store(interpreter: Interpreter, op: Op, x: Any, buffer: Any, *operands: Any) -> None:
    block_at(buffer, _apply(op, "map", operands), x.shape)[...] = x


@runs("affine.prefetch", "memref.prefetch")
def prefetch(interpreter: Interpreter, op: Op, *operands: Any) -> None:
    pass


@runs("affine.if")
def if_(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    region = op.regions[0 if all(_apply(op, "condition", operands)) else 1]
    return interpreter.run_region(region) if region.blocks else ()


@runs("affine.for")
def for_(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    lower, upper, initial = segments(op, operands)
    first, end = max(_apply(op, "lowerBoundMap", lower)), min(_apply(op, "upperBoundMap", upper))
    values: Sequence[Any] = initial
    for counter in steps(first, end, op.attr("step")):
        values = interpreter.run_block(op.regions[0].block, (np.int64(counter), *values))
    return values


@runs("affine.parallel")
def parallel(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    split = len(map_of(op, "lowerBoundsMap").names)
    lower = segments(op, _apply(op, "lowerBoundsMap", operands[:split]), "lowerBoundsGroups")
    upper = segments(op, _apply(op, "upperBoundsMap", operands[split:]), "upperBoundsGroups")
    ranges = list(map(steps, map(max, lower), map(min, upper), op.ints("steps")))
    numbered = zip(op.attr("reductions"), op.result_types, strict=True)
    kinds = [atomic_kind(op, number, type) for number, type in numbered]
    totals = list(map(identity, kinds, op.result_types))
    for parts in rounds(interpreter, op, ranges, partial(interpreter.run_block, op.regions[0].block)):
        totals = list(map(combined, kinds, totals, parts))
    return totals


@runs("affine.delinearize_index")
def delinearize(interpreter: Interpreter, op: Op, index: Any, *dynamic: Any) -> Sequence[Any]:
    digits: list[Any] = []
    for size in _inner_basis(op, dynamic, len(op.results))[::-1]:
        if size <= 0:
            raise HloVizError(f"its basis must be positive, but holds {size}")
        index, digit = divmod(index, size)
        digits.insert(0, digit)
    return [index, *digits]


@runs("affine.linearize_index")
def linearize(interpreter: Interpreter, op: Op, *operands: Any) -> Any:
    (index, *digits), dynamic = segments(op, operands)
    for size, digit in zip(_inner_basis(op, dynamic, len(digits) + 1), digits, strict=True):
        index = index * size + digit
    return index


def _inner_basis(op: Op, dynamic: Sequence[Any], digits: int) -> tuple[int, ...]:
    """The sizes of the basis but for the outermost, which may be left out, and is only a promise."""
    basis = mixed(op.ints("static_basis"), iter(dynamic))
    return basis[len(basis) - (digits - 1) :]
