"""Sizes, indices and windows, as tensor, memref and vector ops give them. None may leave its array."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, Type
from ..interpreter import Interpreter, Kernel, Preparer, prepares

# Stands in a static list for an entry that an operand gives.
DYNAMIC = -(2**63)


def segments(op: Op, operands: Sequence[Any], name: str = "operandSegmentSizes") -> list[tuple[Any, ...]]:
    rest = iter(operands)
    return [tuple(islice(rest, count)) for count in op.ints(name)]


def mixed(static: Iterable[int | None], dynamic: Iterator[Any]) -> tuple[int, ...]:
    return tuple(int(next(dynamic)) if entry is None or entry == DYNAMIC else entry for entry in static)


def fits(shape: Sequence[int], type: Type) -> bool:
    return type.shape in (None, shape) or (
        len(shape) == type.rank
        and all(want in (None, got) for got, want in zip(shape, type.dims, strict=True))
    )


def cast(array: Any, type: Type) -> Any:
    if not fits(array.shape, type):
        raise HloVizError(f"an array of shape {list(array.shape)} is not a {type}")
    return array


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
    interpreter.require_room(op, shape, op.result.type.dtype)
    return np.zeros(shape, op.result.type.dtype)


def inside(array: Any, indices: Sequence[Any]) -> tuple[Any, ...]:
    """NumPy itself would count a negative index from the end."""
    for index, size in zip(indices, array.shape):  # noqa: B905 - a vector may be indexed in part
        if not 0 <= index < size:
            raise HloVizError(f"index {list(map(int, indices))} is outside the shape {list(array.shape)}")
    return tuple(indices)


def window(array: Any, offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]) -> Any:
    """A view of part of `array`."""
    slices = []
    for extent, offset, size, stride in zip(array.shape, offsets, sizes, strides, strict=False):
        last = offset + (size - 1) * stride
        if size < 0 or (size and not (0 <= offset < extent and 0 <= last < extent)):
            where = f"a slice of sizes {list(sizes)} at {list(offsets)}"
            raise HloVizError(f"{where} is outside the shape {list(array.shape)}")
        stop = offset + size * stride
        slices.append(slice(offset, stop if stop >= 0 else None, stride))
    return np.asarray(array)[(*slices, ...)]


def strided_window(op: Op, array: Any, dynamic: Iterable[Any]) -> Any:
    rest = iter(dynamic)
    return window(array, *(mixed(op.ints(f"static_{n}"), rest) for n in ("offsets", "sizes", "strides")))


def without_unit_dims(array: Any, type: Type) -> Any:
    """A slice may drop dimensions of size 1. Its type tells which."""
    for axis in range(array.ndim):
        while array.ndim > type.rank and axis < array.ndim and array.shape[axis] == 1:
            if axis < type.rank and type.dims[axis] in (1, None):
                break
            array = array.squeeze(axis)
    return array
