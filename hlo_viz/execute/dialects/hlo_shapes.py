"""StableHLO and MHLO ops that move elements without changing them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op, hlo
from ..interpreter import Interpreter, Kernel, prepares
from . import indexing
from .handlers import runs
from .in_place import writable


@prepares(*hlo("broadcast_in_dim", "dynamic_broadcast_in_dim"))
def broadcast_in_dim(interpreter: Interpreter, op: Op) -> Kernel:
    axes, type = op.ints("broadcast_dimensions"), op.result.type
    order = sorted(range(len(axes)), key=axes.__getitem__)
    spread = tuple(slice(None) if axis in axes else None for axis in range(type.rank))

    def broadcast(x: Any, sizes: Any = None) -> Any:
        if sizes is not None:
            interpreter.require_room(op, sizes, x.dtype)
        shape = type.static_dims if sizes is None else sizes.tolist()
        return np.broadcast_to(x.transpose(order)[spread], shape)

    return broadcast


@prepares(*hlo("broadcast"))
def broadcast(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda x: np.broadcast_to(x, op.ints("broadcast_sizes") + x.shape)


@runs(*hlo("iota", "dynamic_iota"))
def iota(interpreter: Interpreter, op: Op, *sizes: Any) -> Sequence[Any]:
    type, axis = op.result.type, op.attr("iota_dimension")
    shape = sizes[0].tolist() if sizes else type.static_dims
    interpreter.require_room(op, shape, type.dtype)
    line = np.arange(shape[axis]).astype(type.dtype)
    return [np.broadcast_to(line.reshape(-1, *[1] * (len(shape) - axis - 1)), shape)]


@prepares(*hlo("get_dimension_size"))
def get_dimension_size(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda x: np.int32(x.shape[op.attr("dimension")])


@prepares("shape.shape_of")
def shape_of(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda x: np.array(x.shape, np.int64)


@prepares("chlo.constant_like")
def constant_like(interpreter: Interpreter, op: Op) -> Kernel:
    value = np.asarray(op.attr("value"), op.result.type.dtype)
    return lambda x: np.broadcast_to(value, x.shape)


@prepares(*hlo("reverse"))
def reverse(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda x: np.flip(x, op.ints("dimensions"))


@runs(*hlo("slice", "real_dynamic_slice"))
def slice_(interpreter: Interpreter, op: Op, x: Any, *bounds: Any) -> Sequence[Any]:
    given = [b.tolist() for b in bounds] or map(op.ints, ("start_indices", "limit_indices", "strides"))
    starts, limits, strides = given
    return [indexing.window(x, starts, [len(r) for r in map(range, starts, limits, strides)], strides)]


@prepares(*hlo("dynamic_slice"))
def dynamic_slice(interpreter: Interpreter, op: Op) -> Kernel:
    sizes = op.ints("slice_sizes", ())
    return lambda x, *starts: _clamped_window(x, starts, sizes)


@prepares(*hlo("dynamic_update_slice"))
def dynamic_update_slice(interpreter: Interpreter, op: Op) -> Kernel:
    def updated(x: Any, part: Any, *starts: Any) -> Any:
        result = writable(interpreter, x)
        _clamped_window(result, starts, part.shape)[...] = part
        return result

    return updated


@runs(*hlo("gather"))
def gather(interpreter: Interpreter, op: Op, x: Any, indices: Any) -> Sequence[Any]:
    """A gather in NumPy. All of JAX's indexing is this op, so it must not wait for XLA's process."""
    numbers, sizes = defaultdict(tuple, op.attr("dimension_numbers")), op.ints("slice_sizes", ())
    vector_axis = numbers["index_vector_dim"] or 0
    vectors = indices[..., None] if vector_axis == indices.ndim else np.moveaxis(indices, vector_axis, -1)
    dropped = numbers["collapsed_slice_dims"] + numbers["operand_batching_dims"]
    kept, batch = [axis for axis in range(x.ndim) if axis not in dropped], vectors.shape[:-1]
    shape = (*batch, *(sizes[axis] for axis in kept))
    interpreter.require_room(op, shape, x.dtype)
    grid = np.indices(shape, sparse=True)
    where: list[Any] = [grid[len(batch) + kept.index(axis)] if axis in kept else 0 for axis in range(x.ndim)]
    batch_axes = indexing.without_axis(numbers["start_indices_batching_dims"], vector_axis)
    for axis, batch_axis in zip(numbers["operand_batching_dims"], batch_axes, strict=True):
        where[axis] = grid[batch_axis]
    for place, axis in enumerate(numbers["start_index_map"]):
        starts = np.clip(vectors[..., place].astype("f8"), 0, x.shape[axis] - sizes[axis]).astype(np.intp)
        where[axis] = where[axis] + starts.reshape(batch + (1,) * len(kept))
    gathered = np.broadcast_to(x[tuple(where)], shape) if x.size else np.zeros(shape, x.dtype)
    return [np.moveaxis(gathered, range(len(batch), len(shape)), numbers["offset_dims"])]


@runs(*hlo("pad", "dynamic_pad"))
def pad(interpreter: Interpreter, op: Op, x: Any, padding: Any, *amounts: Any) -> Sequence[Any]:
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    lows, highs, gaps = [a.tolist() for a in amounts] or map(op.ints, names)
    places = [low + np.arange(size) * (gap + 1) for low, size, gap in zip(lows, x.shape, gaps, strict=True)]
    shape = [
        int(p[-1]) + 1 + high if p.size else low + high
        for p, low, high in zip(places, lows, highs, strict=True)
    ]
    result = indexing.zeros(interpreter, op, shape)
    result[...] = padding
    # Negative padding cuts elements off.
    kept = [(p >= 0) & (p < size) for p, size in zip(places, shape, strict=True)]
    result[np.ix_(*(p[k] for p, k in zip(places, kept, strict=True)))] = x[np.ix_(*kept)]
    return [result]


@prepares(*hlo("tuple"))
def tuple_(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda *elements: elements


@prepares(*hlo("get_tuple_element"))
def get_tuple_element(interpreter: Interpreter, op: Op) -> Kernel:
    index = op.attr("index")
    return lambda elements: elements[index]


@runs(*hlo("optimization_barrier"), "mhlo.copy", "sdy.sharding_constraint", "sdy.reshard")
def unchanged(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    return operands


@prepares(*hlo("after_all", "create_token"))
def token(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda *tokens: None


def _clamped_window(x: Any, starts: Sequence[Any], sizes: Sequence[int]) -> Any:
    offsets = [max(0, min(int(at), n - size)) for at, n, size in zip(starts, x.shape, sizes, strict=True)]
    return indexing.window(x, offsets, sizes, [1] * x.ndim)
