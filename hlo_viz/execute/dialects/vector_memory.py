"""The vector ops that read or write a memref or tensor. None touches an element whose lane is off."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ...ir.affine_maps import map_of
from ..interpreter import Interpreter, Kernel, RunError, prepares
from .handlers import runs
from .indexing import all_inside, block_at, inside, segments
from .vector import masks_around, shape_of

Indices = tuple[Any, ...]


@runs("vector.load")
def load(interpreter: Interpreter, op: Op, buffer: Any, *indices: Any) -> Sequence[Any]:
    return [block_at(buffer, indices, shape_of(op)).copy()]


@runs("vector.store")
def store(interpreter: Interpreter, op: Op, x: Any, buffer: Any, *indices: Any) -> None:
    block_at(buffer, indices, x.shape)[...] = x


@prepares("vector.type_cast")
def type_cast(interpreter: Interpreter, op: Op) -> Kernel:
    """The same array, since the dimensions of a memref's vectors are its last axes already."""
    return lambda buffer: buffer


@runs("vector.transfer_read")
def transfer_read(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    (source,), indices, (padding,), masks = segments(op, operands)
    result = np.full(shape_of(op), padding)
    is_read, where = _transferred(op, source, indices, result.shape, [*masks, *masks_around(interpreter, op)])
    result[is_read] = source[None][where]
    return [result]


@runs("vector.transfer_write")
def transfer_write(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    (x,), (target,), indices, masks = segments(op, operands)
    target = np.array(target) if op.results else target
    is_written, where = _transferred(op, target, indices, x.shape, [*masks, *masks_around(interpreter, op)])
    target[None][where] = np.asarray(x)[is_written]
    return [target] if op.results else ()


@runs("vector.maskedload", "vector.expandload")
def masked_load(interpreter: Interpreter, op: Op, buffer: Any, *operands: Any) -> Sequence[Any]:
    *indices, mask, passed = operands
    result = np.array(passed)
    result[mask] = buffer[_under_mask(op, buffer, indices, mask)]
    return [result]


@runs("vector.maskedstore", "vector.compressstore")
def masked_store(interpreter: Interpreter, op: Op, buffer: Any, *operands: Any) -> None:
    *indices, mask, x = operands
    buffer[_under_mask(op, buffer, indices, mask)] = x[mask]


@runs("vector.gather")
def gather(interpreter: Interpreter, op: Op, source: Any, *operands: Any) -> Sequence[Any]:
    *indices, offsets, mask, passed = operands
    mask = np.logical_and.reduce([mask, *masks_around(interpreter, op)])
    result = np.array(passed)
    result[mask] = source[_at_offsets(op, source, indices, offsets[mask])]
    return [result]


@runs("vector.scatter")
def scatter(interpreter: Interpreter, op: Op, target: Any, *operands: Any) -> Sequence[Any]:
    """Writes each lane that is on. Of lanes that meet in one element, the last wins."""
    *indices, offsets, mask, x = operands
    target = np.array(target) if op.results else target
    target[_at_offsets(op, target, indices, offsets[mask])] = x[mask]
    return [target] if op.results else ()


def _under_mask(op: Op, buffer: Any, indices: Sequence[Any], mask: Any) -> Indices:
    """The element of each lane that is on. Expanding and compressing leave no gaps between them."""
    if op.short_name in ("expandload", "compressstore"):
        if mask.ndim > 1:
            raise RunError(op, "only vectors of one dimension are supported", cannot_run=True)
        lanes: Indices = (np.arange(np.count_nonzero(mask)),)
    else:
        lanes = np.nonzero(mask)
    offsets = (0,) * (len(indices) - len(lanes)) + lanes
    return all_inside(buffer, [index + offset for index, offset in zip(indices, offsets, strict=True)])


def _at_offsets(op: Op, array: Any, indices: Sequence[Any], offsets: Any) -> Indices:
    """The element at each offset along the last axis. Offsets run on into other rows, as MLIR's do."""
    *rows, column = indices
    columns = column + offsets.astype(np.int64)
    if not rows or not array.size or ((columns >= 0) & (columns < array.shape[-1])).all():
        return all_inside(array, [*rows, columns])
    if op.operands[0].type.kind == "memref" and op.operands[0].type.layout.startswith(("strided", "affine")):
        raise RunError(op, "an offset that leaves its row needs the default layout", cannot_run=True)
    places = np.ravel_multi_index(inside(array, [*rows, 0]), array.shape) + columns
    if places.min() < 0 or places.max() >= array.size:
        raise HloVizError(f"one of the offsets {offsets.tolist()} is outside the shape {list(array.shape)}")
    return np.unravel_index(places, array.shape)


def _transferred(
    op: Op, array: Any, indices: Sequence[Any], shape: tuple[int, ...], masks: Sequence[Any]
) -> tuple[Any, Indices]:
    """Which lanes take part, and their indices in `array[None]`, which has an axis even at rank 0.

    A transfer may run past the end of a dimension that is not `in_bounds`, but not start at a negative index.
    """
    axes = map_of(op, "permutation_map").plain
    # In a memref of vectors, the map leaves out the dimensions of an element.
    shape = shape[: len(axes)]
    lanes = {axis: each for axis, each in zip(axes, np.indices(shape), strict=True) if axis is not None}
    where = [np.full(shape, index) + lanes.get(axis, 0) for axis, index in enumerate(indices)]
    takes_part = np.ones(shape, bool)
    for mask in masks:
        # A mask's dimensions are in the array's order, and it has none for a broadcast.
        is_on = mask[tuple(lanes[axis] for axis in sorted(lanes))] if lanes else mask.all()
        takes_part &= is_on
    for axis, is_promised in zip(axes, op.attr("in_bounds") or [False] * len(axes), strict=True):
        if axis is not None and not is_promised:
            # Only lanes past the end are padded. MLIR's lowerings take it that none is before the start.
            takes_part &= where[axis] < array.shape[axis]
    chosen = all_inside(array, [np.asarray(index)[takes_part] for index in where])
    return takes_part, (np.zeros(np.count_nonzero(takes_part), np.intp), *chosen)
