"""The linalg dialect. A named op carries its body just as linalg.generic does, so one loop nest runs all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ...ir.affine_maps import AffineMap
from ...ir.known_linalg_ops import indexing_maps, input_count
from ..interpreter import Interpreter, RunError
from .handlers import runs
from .indexing import mixed, segments

_POINT = "linalg.point"


@runs("linalg.*")
def structured(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    if not op.regions:
        raise RunError(op, "the interpreter does not know this op", cannot_run=True)
    body, maps, inputs = op.regions[0].block, indexing_maps(op), input_count(op)
    if not maps:
        problem = "its text lacks its indexing maps: run linalg-generalize-named-ops on it"
        raise RunError(op, problem, cannot_run=True)
    outputs = [np.array(x) if op.results else x for x in operands[inputs:]]
    arrays = [*operands[:inputs], *outputs]
    sizes = _loop_sizes(maps, arrays)
    # Counters that tell apart the elements of every output run at once, as lanes. Others keep their order.
    lanes = [axis for axis in range(len(sizes)) if all(axis in each.plain for each in maps[inputs:])]
    if not (body.arguments and all(map(_works_on_lanes, body.ops[:-1]))):
        lanes = []
    loops = [axis for axis in range(len(sizes)) if axis not in lanes]
    shape = [sizes[axis] for axis in lanes]
    point: list[Any] = [0] * len(sizes)
    for axis, indices in zip(lanes, np.indices(shape, sparse=True), strict=True):
        point[axis] = indices
    rounds = np.ndindex(*(sizes[axis] for axis in loops)) if all(sizes) else ()
    outer = interpreter.state.get(_POINT)
    interpreter.state[_POINT] = point
    try:
        for counters in rounds:
            for axis, counter in zip(loops, counters, strict=True):
                point[axis] = counter
            places = [tuple(each(point)) for each in maps]
            # Before MLIR 22, the body of linalg.map took no output.
            elements = [x[at] for x, at, _ in zip(arrays, places, body.arguments, strict=False)]
            if lanes:
                results = interpreter.run_lanes(body, [np.broadcast_to(x, shape) for x in elements])
            else:
                results = interpreter.run_block(body, elements)
            for output, at, result in zip(outputs, places[inputs:], results, strict=True):
                output[at] = result
    finally:
        interpreter.state[_POINT] = outer
    return outputs if op.results else ()


def _works_on_lanes(op: Op) -> bool:
    is_scalar = all(value.type.kind == "scalar" for value in (*op.operands, *op.results))
    return is_scalar and (
        op.dialect in ("arith", "math", "complex", "index") or op.name == "tosa.apply_scale"
    )


def _loop_sizes(maps: Sequence[AffineMap], arrays: Sequence[Any]) -> list[int]:
    sizes: dict[int, int] = {}
    shapes = [list(x.shape) for x in arrays]
    for each, shape in zip(maps, shapes, strict=True):
        for axis, size in zip(each.plain, shape, strict=True):
            if axis is not None and sizes.setdefault(axis, size) != size:
                raise HloVizError(f"its operands disagree on the size of d{axis}: their shapes are {shapes}")
    if len(sizes) < len(maps[0].names):
        raise NotImplementedError("a loop that no operand gives the length of is not supported")
    ordered = [sizes[axis] for axis in range(len(maps[0].names))]
    if 0 in ordered:
        return ordered
    counters = np.indices(ordered, sparse=True)
    for each, shape in zip(maps, shapes, strict=True):
        for text, indices, size in zip(each.results, each(counters), shape, strict=True):
            if np.min(indices) < 0 or np.max(indices) >= size:
                raise HloVizError(f"the index {text} leaves the shape {shape}")
    return ordered


@runs("linalg.index")
def index(interpreter: Interpreter, op: Op) -> Any:
    if (point := interpreter.state.get(_POINT)) is None:
        raise RunError(op, "it has a value only as part of its loop nest", cannot_run=True)
    return point[op.attr("dim")]


@runs("linalg.softmax")
def softmax(interpreter: Interpreter, op: Op, x: Any, output: Any) -> Sequence[Any]:
    axis, wide = op.attr("dimension"), x.astype("f8")
    powers = np.exp(wide - wide.max(axis, keepdims=True, initial=-np.inf))
    return _written(op, powers / powers.sum(axis, keepdims=True), output)


@runs("linalg.pack", "tensor.pack")
def pack(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    (source,), (output,), padding, tiles = segments(op, operands)
    where = _unpacked_indices(op, output.shape, tiles)
    is_inside = np.all([each < size for each, size in zip(where, source.shape, strict=True)], 0)
    packed = np.full(output.shape, padding[0] if padding else 0, output.dtype)
    packed[is_inside] = source[tuple(each[is_inside] for each in where)]
    return _written(op, packed, output)


@runs("linalg.unpack", "tensor.unpack")
def unpack(interpreter: Interpreter, op: Op, source: Any, output: Any, *tiles: Any) -> Sequence[Any]:
    where = _unpacked_indices(op, source.shape, tiles)
    is_inside = np.all([each < size for each, size in zip(where, output.shape, strict=True)], 0)
    unpacked = np.array(output)
    unpacked[tuple(each[is_inside] for each in where)] = source[is_inside]
    return _written(op, unpacked, output)


def _unpacked_indices(op: Op, shape: Sequence[int], dynamic: Sequence[Any]) -> list[Any]:
    """For each element of a packed array, its index along each axis of the plain one."""
    tiles = mixed(op.ints("static_inner_tiles"), iter(dynamic))
    indices, rank = np.indices(shape), len(shape) - len(tiles)
    where = [indices[axis] for axis in np.argsort(op.ints("outer_dims_perm", ()) or range(rank))]
    for axis, tile, within in zip(op.ints("inner_dims_pos"), tiles, indices[rank:], strict=True):
        where[axis] = where[axis] * tile + within
    return where


def _written(op: Op, result: Any, output: Any) -> Sequence[Any]:
    if op.results:
        return [result]
    output[...] = result
    return ()
