"""The vector dialect."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op
from ..interpreter import Interpreter, Kernel, RunError, prepares
from . import numbers
from .handlers import runs
from .indexing import inside, mixed, segments, window

_COMBINERS: dict[str, Any] = {
    **{"add": np.add, "mul": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **dict.fromkeys(("minsi", "minui", "minimumf"), np.minimum),
    **dict.fromkeys(("maxsi", "maxui", "maximumf"), np.maximum),
    **{"minnumf": np.fmin, "maxnumf": np.fmax},
}


@prepares("vector.extract_strided_slice")
def extract_strided_slice(interpreter: Interpreter, op: Op) -> Kernel:
    offsets, sizes, strides = map(op.ints, ("offsets", "sizes", "strides"))
    return lambda whole: window(whole, offsets, sizes, strides)


@prepares("vector.insert_strided_slice")
def insert_strided_slice(interpreter: Interpreter, op: Op) -> Kernel:
    offsets, part_shape = op.ints("offsets"), op.operands[0].type.static_dims
    ones = (1,) * (len(offsets) - len(part_shape))
    sizes, strides = ones + part_shape, ones + op.ints("strides")

    def inserted(part: Any, whole: Any) -> Any:
        result = np.array(whole)
        window(result, offsets, sizes, strides)[...] = part
        return result

    return inserted


@runs("vector.extract")
def extract(interpreter: Interpreter, op: Op, whole: Any, *dynamic: Any) -> Sequence[Any]:
    return [whole[inside(whole, mixed(op.ints("static_position"), iter(dynamic)))]]


@runs("vector.insert")
def insert(interpreter: Interpreter, op: Op, part: Any, whole: Any, *dynamic: Any) -> Sequence[Any]:
    result = np.array(whole)
    result[inside(whole, mixed(op.ints("static_position"), iter(dynamic)))] = part
    return [result]


@prepares("vector.broadcast", "vector.splat")
def broadcast(interpreter: Interpreter, op: Op) -> Kernel:
    shape = op.result.type.static_dims
    return lambda x: np.broadcast_to(x, shape)


@prepares("vector.shape_cast", "stablehlo.reshape", "mhlo.reshape")
def reshape(interpreter: Interpreter, op: Op) -> Kernel:
    shape = op.result.type.static_dims
    return lambda x: x.reshape(shape)


@prepares("vector.transpose", "stablehlo.transpose", "mhlo.transpose")
def transpose(interpreter: Interpreter, op: Op) -> Kernel:
    permutation = op.ints("permutation")
    return lambda x: x.transpose(permutation)


@prepares("vector.bitcast")
def bitcast(interpreter: Interpreter, op: Op) -> Kernel:
    type = op.result.type
    return lambda x: numbers.reinterpret(x, op.operands[0].type, type).reshape(type.static_dims)


@prepares("vector.shuffle")
def shuffle(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda a, b: np.concatenate(np.atleast_1d(a, b))[list(op.ints("mask"))]


@prepares("vector.interleave")
def interleave(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda a, b: np.stack([a, b], -1).reshape(op.result.type.static_dims)


@runs("vector.deinterleave")
def deinterleave(interpreter: Interpreter, op: Op, x: Any) -> Sequence[Any]:
    return x[..., ::2], x[..., 1::2]


@runs("vector.to_elements")
def to_elements(interpreter: Interpreter, op: Op, x: Any) -> Sequence[Any]:
    return list(x.ravel())


@prepares("vector.step")
def step(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda: np.arange(op.result.type.size, dtype=op.result.type.dtype)


@runs("vector.constant_mask", "vector.create_mask")
def mask(interpreter: Interpreter, op: Op, *sizes: Any) -> Sequence[Any]:
    shape = op.result.type.static_dims
    result = np.zeros(shape or (1,), bool)
    result[tuple(slice(max(int(size), 0)) for size in sizes or op.ints("mask_dim_sizes"))] = True
    return [result.reshape(shape)]


@runs("vector.reduction", "vector.multi_reduction")
def reduction(interpreter: Interpreter, op: Op, x: Any, *accumulator: Any) -> Sequence[Any]:
    axes = op.ints("reduction_dims") if "reduction_dims" in op.attributes else (0,)
    return [_combine(op, x, axes, accumulator)]


@runs("vector.outerproduct")
def outer_product(interpreter: Interpreter, op: Op, a: Any, b: Any, *accumulator: Any) -> Sequence[Any]:
    return [_combine(op, np.multiply.outer(a, b), (), accumulator)]


@runs("vector.contract")
def contract(interpreter: Interpreter, op: Op, a: Any, b: Any, accumulator: Any) -> Sequence[Any]:
    lhs, rhs, kept = ([int(axis[1:]) for axis in axes] for axes in _map_results(op, "indexing_maps"))
    summed = sorted({*lhs, *rhs} - {*kept})
    sizes = dict(zip([*lhs, *rhs], [*a.shape, *b.shape], strict=True))
    wide = numbers.summing_type(accumulator.dtype)
    interpreter.require_room(op, sizes.values(), wide)
    products = np.einsum(a.astype(wide), lhs, b.astype(wide), rhs, [*summed, *kept])
    return [_combine(op, products, tuple(range(len(summed))), [accumulator])]


@runs("vector.load")
def load(interpreter: Interpreter, op: Op, buffer: Any, *indices: Any) -> Sequence[Any]:
    return [_block_at(buffer, indices, op.result.type.static_dims).copy()]


@runs("vector.store")
def store(interpreter: Interpreter, op: Op, x: Any, buffer: Any, *indices: Any) -> Sequence[Any]:
    _block_at(buffer, indices, x.shape)[...] = x
    return ()


@runs("vector.transfer_read")
def transfer_read(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    (source,), indices, (padding,), masks = segments(op, operands)
    result = np.full(op.result.type.static_dims, padding)
    is_read, where = _transferred(op, source, indices, result.shape, masks)
    result[is_read] = source[where]
    return [result]


@runs("vector.transfer_write")
def transfer_write(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    (x,), (target,), indices, masks = segments(op, operands)
    target = np.array(target) if op.results else target
    is_written, where = _transferred(op, target, indices, x.shape, masks)
    target[where] = x[is_written]
    return [target] if op.results else ()


def _combine(op: Op, x: Any, axes: tuple[int, ...], accumulator: Sequence[Any]) -> Any:
    kind, dtype = op.attr("kind", "add"), op.result.type.dtype
    combiner = np.bitwise_xor if kind == "add" and dtype.kind == "b" else _COMBINERS[kind]
    read = {"ui": numbers.unsigned, "si": numbers.signed}.get(kind[-2:])
    if read and dtype.kind == "O":
        raise RunError(op, f"{kind} of elements wider than 64 bits is not supported", cannot_run=True)
    x, *others = (read(a) if read else a.astype(numbers.summing_type(dtype)) for a in (x, *accumulator))
    return np.asarray(numbers.reduce(combiner, x, axes, *others)).astype(dtype)


def _map_results(op: Op, name: str) -> list[list[str]]:
    """The results of each affine map in an attribute, such as [["d1", "0"]]."""
    return [re.findall(r"\w+", results) for results in re.findall(r"-> \((.*?)\)", op.attributes[name].text)]


def _block_at(buffer: Any, indices: Sequence[Any], shape: tuple[int, ...]) -> Any:
    sizes = (1,) * (buffer.ndim - len(shape)) + shape
    return window(buffer, list(map(int, indices)), sizes, (1,) * buffer.ndim).reshape(shape)


def _transferred(
    op: Op, array: Any, indices: Sequence[Any], shape: tuple[int, ...], masks: Sequence[Any]
) -> tuple[Any, tuple[Any, ...]]:
    """Which lanes of the vector take part, and their indices in `array`."""
    (axes,) = _map_results(op, "permutation_map")
    where = [np.full(shape, index) for index in indices]
    for lanes, axis in zip(np.indices(shape), axes, strict=True):
        if axis != "0":
            where[int(axis[1:])] += lanes
    takes_part = np.ones(shape, bool)
    for index, size in zip(where, array.shape, strict=True):
        takes_part &= (index >= 0) & (index < size)
    for each in masks:
        if axes != sorted(axes) or "0" in axes:
            raise RunError(op, "a mask together with a permutation is not supported", cannot_run=True)
        takes_part &= each
    return takes_part, tuple(index[takes_part] for index in where)
