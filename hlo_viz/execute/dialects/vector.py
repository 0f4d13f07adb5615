"""The vector ops that compute with vectors or rearrange them."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from ...ir import Op
from ...ir.affine_maps import read_map
from ..interpreter import Interpreter, Kernel, RunError, prepares
from . import numbers
from .combining import combined, identity, reduced
from .handlers import runs
from .indexing import inside, mixed, window

_MASK = "vector.mask"


def shape_of(op: Op) -> tuple[int, ...]:
    """The shape of the vector that the op gives."""
    if op.result.type.shape is None:
        raise RunError(op, "scalable vectors are not supported", cannot_run=True)
    return op.result.type.static_dims


def masks_around(interpreter: Interpreter, op: Op) -> list[Any]:
    """The mask of the `vector.mask` that holds this op, if one does."""
    masked, mask = interpreter.state.get(_MASK, (None, None))
    return [mask] if masked == op.id else []


@runs("vector.mask")
def under_mask(interpreter: Interpreter, op: Op, mask: Any, *passed: Any) -> Sequence[Any]:
    block = op.regions[0].block
    interpreter.state[_MASK] = block.ops[0].id, mask
    try:
        results = interpreter.run_block(block)
    finally:
        del interpreter.state[_MASK]
    return [np.where(mask, results[0], passed[0])] if passed else results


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
    return [whole[inside(whole, mixed(op.ints("static_position", ()), iter(dynamic)))]]


@runs("vector.insert")
def insert(interpreter: Interpreter, op: Op, part: Any, whole: Any, *dynamic: Any) -> Sequence[Any]:
    result = np.array(whole)
    result[inside(whole, mixed(op.ints("static_position", ()), iter(dynamic)))] = part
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
    type, shape = op.result.type, shape_of(op)
    return lambda x: numbers.reinterpret(x, op.operands[0].type, type).reshape(shape)


@prepares("vector.shuffle")
def shuffle(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda a, b: np.concatenate(np.atleast_1d(a, b))[list(op.ints("mask"))]


@prepares("vector.interleave")
def interleave(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda a, b: np.stack([a, b], -1).reshape(shape_of(op))


@runs("vector.deinterleave")
def deinterleave(interpreter: Interpreter, op: Op, x: Any) -> Sequence[Any]:
    return x[..., ::2], x[..., 1::2]


@runs("vector.to_elements")
def to_elements(interpreter: Interpreter, op: Op, x: Any) -> Sequence[Any]:
    return list(x.ravel())


@prepares("vector.step")
def step(interpreter: Interpreter, op: Op) -> Kernel:
    counters = np.arange(*shape_of(op), dtype=op.result.type.dtype)
    return lambda: counters


@runs("vector.constant_mask", "vector.create_mask")
def mask(interpreter: Interpreter, op: Op, *sizes: Any) -> Sequence[Any]:
    shape = shape_of(op)
    result = np.zeros(shape or (1,), bool)
    result[tuple(slice(max(int(size), 0)) for size in sizes or op.ints("mask_dim_sizes", ()))] = True
    return [result.reshape(shape)]


@runs("vector.reduction", "vector.multi_reduction")
def reduction(interpreter: Interpreter, op: Op, x: Any, *accumulator: Any) -> Sequence[Any]:
    axes = op.ints("reduction_dims") if "reduction_dims" in op.attributes else (0,)
    return [_reduced(op, x, axes if x.ndim else (), masks_around(interpreter, op), *accumulator)]


@runs("vector.outerproduct")
def outer_product(interpreter: Interpreter, op: Op, a: Any, b: Any, *accumulator: Any) -> Sequence[Any]:
    masks = masks_around(interpreter, op) if accumulator else []
    return [_reduced(op, np.multiply.outer(a, b), (), masks, *accumulator)]


@runs("vector.contract")
def contract(interpreter: Interpreter, op: Op, a: Any, b: Any, accumulator: Any) -> Sequence[Any]:
    lhs, rhs, kept = ([int(name[1:]) for name in read_map(text).results] for text in op.attr("indexing_maps"))
    summed = sorted({*lhs, *rhs} - {*kept})
    sizes = dict(zip([*lhs, *rhs], [*a.shape, *b.shape], strict=True))
    wide = numbers.summing_type(accumulator.dtype)
    interpreter.require_room(op, sizes.values(), wide)
    products = np.einsum(a.astype(wide), lhs, b.astype(wide), rhs, [*summed, *kept])
    masks = [mask.transpose([*summed, *kept]) for mask in masks_around(interpreter, op)]
    return [_reduced(op, products, tuple(range(len(summed))), masks, accumulator)]


@runs("vector.scan")
def scan(interpreter: Interpreter, op: Op, x: Any, start: Any) -> Sequence[Any]:
    """The running totals, and the last of them.

    As in MLIR's lowering, an inclusive scan leaves out `start`.
    """
    axis = op.attr("reduction_dim")
    rows = list(np.moveaxis(x, axis, 0))
    parts = rows if op.attr("inclusive") else [start, *rows[:-1]]
    totals = list(accumulate(parts, partial(combined, op.attr("kind"))))
    return np.stack(totals, axis), totals[-1]


def _reduced(op: Op, x: Any, axes: tuple[int, ...], masks: Sequence[Any], *accumulator: Any) -> Any:
    kind, type = op.attr("kind", "add"), op.result.type
    for mask in masks:
        x = np.where(mask, x, identity(kind, type).astype(x.dtype))
    return reduced(kind, x, axes, type.dtype, *accumulator)
