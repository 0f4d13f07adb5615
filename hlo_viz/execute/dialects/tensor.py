"""The tensor dialect, and the memref ops that only look at a buffer in the same way."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op
from ..interpreter import Interpreter, Kernel, prepares
from . import indexing
from .handlers import runs
from .indexing import inside, mixed


@prepares("tensor.extract", "memref.load", "vector.extractelement")
def extract(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array, *indices: array[inside(array, indices)]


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
        shape = np.array(array.shape, np.int64)
        return shape[inside(shape, [axis])]

    return size


@prepares("tensor.rank", "memref.rank")
def rank(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array: np.int64(array.ndim)


@prepares("tensor.cast", "memref.cast")
def cast(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array: indexing.cast(array, op.result.type)


@prepares("tensor.empty", "memref.alloc", "memref.alloca")
def empty(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda *sizes: indexing.zeros(interpreter, op, mixed(op.result.type.dims, iter(sizes)))


@runs("tensor.splat")
def splat(interpreter: Interpreter, op: Op, element: Any, *sizes: Any) -> Sequence[Any]:
    shape = mixed(op.result.type.dims, iter(sizes))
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
    return [indexing.without_unit_dims(indexing.strided_window(op, array, dynamic), op.result.type)]


@runs("tensor.insert_slice")
def insert_slice(interpreter: Interpreter, op: Op, part: Any, array: Any, *dynamic: Any) -> Sequence[Any]:
    result = np.array(array)
    window = indexing.strided_window(op, result, dynamic)
    window[...] = part.reshape(window.shape)
    return [result]


@runs("tensor.collapse_shape", "memref.collapse_shape")
def collapse_shape(interpreter: Interpreter, op: Op, array: Any) -> Sequence[Any]:
    groups = op.attr("reassociation")
    return [array.reshape([math.prod(array.shape[axis] for axis in group) for group in groups])]


@runs("tensor.expand_shape", "memref.expand_shape")
def expand_shape(interpreter: Interpreter, op: Op, array: Any, *sizes: Any) -> Sequence[Any]:
    return [array.reshape(mixed(op.ints("static_output_shape"), iter(sizes)))]


@prepares("tensor.reshape", "memref.reshape", "stablehlo.dynamic_reshape", "mhlo.dynamic_reshape")
def reshape(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda array, shape: array.reshape(shape.tolist())


@runs("tensor.concat", "stablehlo.concatenate", "mhlo.concatenate")
def concatenate(interpreter: Interpreter, op: Op, *parts: Any) -> Sequence[Any]:
    interpreter.require_room(op, [sum(part.size for part in parts)], parts[0].dtype)
    return [np.concatenate(parts, op.attr("dim", op.attr("dimension")))]
