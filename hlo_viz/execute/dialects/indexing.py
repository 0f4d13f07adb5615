"""Sizes, indices and windows, as tensor, memref and vector ops give them. None may leave its array."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, Type
from ...ir.trip_counts import DYNAMIC
from ..interpreter import Interpreter, Kernel, Preparer, RunError, prepares


def segments(op: Op, operands: Sequence[Any], name: str = "operandSegmentSizes") -> list[tuple[Any, ...]]:
    """The operands in their groups, whose sizes the attribute `name` gives."""
    rest = iter(operands)
    return [tuple(islice(rest, count)) for count in op.ints(name, ())]


def mixed(static: Iterable[int | None], dynamic: Iterator[Any]) -> tuple[int, ...]:
    """A list of sizes or offsets, in which each dynamic entry is the next of the `dynamic` operands."""
    return tuple(int(next(dynamic)) if entry is None or entry == DYNAMIC else entry for entry in static)


def fits(shape: Sequence[int], type: Type) -> bool:
    return type.shape in (None, shape) or (
        len(shape) == type.rank
        and all(want in (None, got) for got, want in zip(shape, type.dims, strict=True))
    )


def element_shape(type: Type) -> tuple[int, ...]:
    """The last axes of the array for a memref of vectors. Other types have none."""
    return type.element_type.static_dims if type.element.startswith("vector<") else ()


def own_shape(array: Any, type: Type) -> tuple[int, ...]:
    """The shape as MLIR sees it, without the axes of an element."""
    return tuple(array.shape[: array.ndim - len(element_shape(type))])


def cast(array: Any, type: Type) -> Any:
    if not fits(own_shape(array, type), type):
        raise HloVizError(f"an array of shape {list(array.shape)} is not a {type}")
    return array


def reshaped(array: Any, shape: Sequence[int]) -> Any:
    try:
        return array.reshape(shape)
    except ValueError:
        raise HloVizError(
            f"an array of shape {list(array.shape)} can't take the shape {list(shape)}"
        ) from None


def without_axis(axes: Iterable[int], removed: int) -> list[int]:
    """The numbers that these axes have once another axis is taken out."""
    return [axis - 1 if axis > removed else axis for axis in axes]


def of_one_shape(arrays: Sequence[Any]) -> Sequence[Any]:
    if len({array.shape for array in arrays}) > 1:
        raise HloVizError(f"its operands differ in shape: {[list(array.shape) for array in arrays]}")
    return arrays


def prepares_elementwise(*names: str) -> Callable[[Preparer], Preparer]:
    """`prepares`, for ops whose dynamic sizes must agree. NumPy would stretch a size of 1."""

    def register(preparer: Preparer) -> Preparer:
        @prepares(*names)
        def guarded(interpreter: Interpreter, op: Op) -> Kernel:
            kernel = preparer(interpreter, op)
            if all(operand.type.is_static or not operand.type.is_shaped for operand in op.operands):
                return kernel

            def on_one_shape(*operands: Any) -> Any:
                of_one_shape([x for x in operands if x.ndim])
                return kernel(*operands)

            return on_one_shape

        return preparer

    return register


def zeros(interpreter: Interpreter, op: Op, shape: Sequence[int]) -> Any:
    """A new array for the op's result."""
    element = op.result.type.element_type
    if not (element.has_dtype and element.is_static):
        raise RunError(op, f"NumPy has no type for {element}", cannot_run=True)
    if min(shape, default=0) < 0:
        raise HloVizError(f"its result would have the shape {list(map(int, shape))}")
    shape = (*shape, *element.static_dims)
    interpreter.require_room(op, shape, element.dtype)
    return np.zeros(shape, element.dtype)


def inside(array: Any, indices: Sequence[Any]) -> tuple[Any, ...]:
    """The indices, once they are known to lie in the array. NumPy would count a negative one from the end."""
    for index, size in zip(indices, array.shape):  # noqa: B905 - a vector may be indexed in part
        if not 0 <= index < size:
            raise HloVizError(f"index {list(map(int, indices))} is outside the shape {list(array.shape)}")
    return tuple(indices)


def all_inside(array: Any, indices: Sequence[Any]) -> tuple[Any, ...]:
    """`inside`, for an array of indices along each axis."""
    indices = np.broadcast_arrays(*indices)
    for index, size in zip(indices, array.shape, strict=False):
        if (is_outside := (index < 0) | (index >= size)).any():
            inside(array, [each[is_outside][0] for each in indices])
    return tuple(indices)


def element_at(array: Any, indices: Sequence[Any]) -> Any:
    """The element at these indices. A vector is copied, so that a later write does not show in it."""
    element = array[inside(array, indices)]
    return element.copy() if len(indices) < array.ndim else element


def window(array: Any, offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]) -> Any:
    """A view of part of `array`."""
    slices = []
    for extent, offset, size, stride in zip(array.shape, offsets, sizes, strides, strict=False):
        last = offset + (size - 1) * stride
        if size < 0 or (size and not (0 <= offset < extent and 0 <= last < extent)):
            where = f"a slice of sizes {list(sizes)} at {list(offsets)}"
            raise HloVizError(f"{where} is outside the shape {list(array.shape)}")
        stop = offset + size * stride if stride else offset + 1
        slices.append(slice(offset, stop if stop >= 0 else None, stride or 1) if size else slice(0))
    part = np.asanyarray(array)[(*slices, ...)]
    if all(strides):
        return part
    # A stride of 0 repeats one element.
    steps = [step if stride else 0 for step, stride in zip(part.strides, strides, strict=False)]
    rest = slice(len(steps), None)
    return np.lib.stride_tricks.as_strided(part, (*sizes, *part.shape[rest]), (*steps, *part.strides[rest]))


def block_at(buffer: Any, indices: Sequence[Any], shape: tuple[int, ...]) -> Any:
    """A view of the elements that a vector of this shape covers."""
    offsets = [*map(int, indices), *[0] * (buffer.ndim - len(indices))]
    sizes = (1,) * (buffer.ndim - len(shape)) + shape
    return window(buffer, offsets, sizes, (1,) * buffer.ndim).reshape(shape)


def strided_window(op: Op, array: Any, dynamic: Iterable[Any]) -> Any:
    rest = iter(dynamic)
    return window(array, *(mixed(op.ints(f"static_{n}"), rest) for n in ("offsets", "sizes", "strides")))


def dropped_axes(op: Op, part: Type) -> tuple[int, ...]:
    """The dimensions of size 1 that a slice drops. The type of the `part` tells which."""
    sizes, wanted, dropped = op.ints("static_sizes"), list(part.dims), []
    for axis, size in enumerate(sizes):
        if wanted and (size != 1 or wanted[0] == 1 or len(wanted) == len(sizes) - axis):
            wanted.pop(0)
        else:
            dropped.append(axis)
    return tuple(dropped)
