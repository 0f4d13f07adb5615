"""The tensor dialect, and the memref ops that only look at a buffer in the same way."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..interpreter import Interpreter, Kernel, RunError, prepares
from . import indexing
from .handlers import runs
from .indexing import all_inside, element_at, element_shape, inside, mixed, own_shape, reshaped


@prepares("tensor.extract", "memref.load", "vector.extractelement")
def extract(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array, *indices: element_at(array, indices)


@prepares("tensor.insert")
def insert(interpreter: Interpreter, op: Op) -> Kernel:
    def inserted(element: Any, array: Any, *indices: Any) -> Any:
        result = np.array(array)
        result[inside(array, indices)] = element
        return result

    return inserted


@prepares("tensor.from_elements", "vector.from_elements")
def from_elements(interpreter: Interpreter, op: Op) -> Kernel:
    shape, dtype = op.result.type.static_dims, op.result.type.dtype
    if not shape:
        return lambda element: element
    return lambda *elements: np.array(elements, dtype).reshape(shape)


@prepares("tensor.dim", "memref.dim")
def dim(interpreter: Interpreter, op: Op) -> Kernel:
    def size(array: Any, axis: Any) -> Any:
        shape = np.array(own_shape(array, op.operands[0].type), np.int64)
        return shape[inside(shape, [axis])]

    return size


@prepares("tensor.rank", "memref.rank")
def rank(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array: np.int64(len(own_shape(array, op.operands[0].type)))


@prepares("tensor.cast", "memref.cast")
def cast(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array: indexing.cast(array, op.result.type)


@prepares("tensor.empty", "memref.alloc", "memref.alloca")
def empty(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda *sizes: indexing.zeros(interpreter, op, mixed(op.result.type.dims, iter(sizes)))


@runs("tensor.splat")
def splat(interpreter: Interpreter, op: Op, element: Any, *sizes: Any) -> Sequence[Any]:
    shape = mixed(op.result.type.dims, iter(sizes))
    if min(shape, default=0) < 0:
        raise HloVizError(f"its result would have the shape {list(shape)}")
    interpreter.require_room(op, shape, element.dtype)
    return [np.broadcast_to(element, shape)]


@runs("tensor.generate")
def generate(interpreter: Interpreter, op: Op, *sizes: Any) -> Sequence[Any]:
    result = indexing.zeros(interpreter, op, mixed(op.result.type.dims, iter(sizes)))
    for point in np.ndindex(result.shape):
        (result[point],) = interpreter.run_region(op.regions[0], tuple(map(np.int64, point)))
    return [result]


@runs("tensor.pad")
def pad(interpreter: Interpreter, op: Op, array: Any, *dynamic: Any) -> Sequence[Any]:
    rest = iter(dynamic)
    low, high = mixed(op.ints("static_low"), rest), mixed(op.ints("static_high"), rest)
    if min(low + high, default=0) < 0:
        raise RunError(op, "negative padding is not supported", cannot_run=True)
    result = indexing.zeros(
        interpreter, op, [sum(sizes) for sizes in zip(low, array.shape, high, strict=True)]
    )
    is_padding = np.ones(result.shape, bool)
    indexing.window(is_padding, low, array.shape, [1] * array.ndim)[...] = False
    result[~is_padding] = array.ravel()
    for point in map(tuple, np.argwhere(is_padding)):
        (result[point],) = interpreter.run_region(op.regions[0], point)
    return [result]


@runs("tensor.extract_slice", "memref.subview")
def extract_slice(interpreter: Interpreter, op: Op, array: Any, *dynamic: Any) -> Sequence[Any]:
    return [indexing.strided_window(op, array, dynamic).squeeze(indexing.dropped_axes(op, op.result.type))]


@runs("tensor.insert_slice")
def insert_slice(interpreter: Interpreter, op: Op, part: Any, array: Any, *dynamic: Any) -> Sequence[Any]:
    result = np.array(array)
    window = indexing.strided_window(op, result, dynamic)
    window = window.squeeze(indexing.dropped_axes(op, op.operands[0].type))
    indexing.of_one_shape([part, window])
    window[...] = part
    return [result]


@runs("tensor.collapse_shape", "memref.collapse_shape")
def collapse_shape(interpreter: Interpreter, op: Op, array: Any) -> Sequence[Any]:
    groups = op.attr("reassociation")
    return [_in_shape(op, array, [math.prod(array.shape[axis] for axis in group) for group in groups])]


@runs("tensor.expand_shape", "memref.expand_shape")
def expand_shape(interpreter: Interpreter, op: Op, array: Any, *sizes: Any) -> Sequence[Any]:
    return [_in_shape(op, array, mixed(op.ints("static_output_shape", ()), iter(sizes)))]


@prepares("tensor.reshape", "memref.reshape", "stablehlo.dynamic_reshape", "mhlo.dynamic_reshape")
def reshape(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array, shape: _in_shape(op, array, shape.tolist())


@runs("tensor.concat", "stablehlo.concatenate", "mhlo.concatenate", "tosa.concat")
def concatenate(interpreter: Interpreter, op: Op, *parts: Any) -> Sequence[Any]:
    axis = next(op.attr(name) for name in ("dimension", "dim", "axis") if name in op.attributes)
    if len({part.shape[:axis] + part.shape[axis + 1 :] for part in parts}) > 1:
        raise HloVizError(f"it joins the shapes {[list(part.shape) for part in parts]} along axis {axis}")
    interpreter.require_room(op, [sum(part.size for part in parts)], parts[0].dtype)
    return [np.concatenate(parts, axis)]


@runs("tensor.gather")
def gather(interpreter: Interpreter, op: Op, array: Any, indices: Any) -> Sequence[Any]:
    moved, where = _picked(array, op.ints("gather_dims"), indices)
    slices = moved[where]
    if slices.ndim == op.result.type.rank:
        return [slices]
    return [np.expand_dims(slices, [indices.ndim - 1 + axis for axis in op.ints("gather_dims")])]


@runs("tensor.scatter")
def scatter(interpreter: Interpreter, op: Op, slices: Any, array: Any, indices: Any) -> Sequence[Any]:
    result = np.array(array)
    moved, where = _picked(result, op.ints("scatter_dims"), indices)
    moved[where] = reshaped(slices, moved[where].shape)
    return [result]


def _picked(array: Any, axes: Sequence[int], indices: Any) -> tuple[Any, tuple[Any, ...]]:
    """A view with `axes` in front, and the indices along each of them."""
    moved = np.moveaxis(array, axes, range(len(axes)))
    return moved, all_inside(moved, list(np.moveaxis(indices, -1, 0)))


def _in_shape(op: Op, array: Any, shape: Sequence[int]) -> Any:
    type = op.result.type
    result = reshaped(array, (*shape, *element_shape(type)))
    if type.kind == "memref" and array.size and not np.may_share_memory(array, result):
        raise RunError(op, "its buffer is not laid out as its type says: use np.array(...)", cannot_run=True)
    return result
