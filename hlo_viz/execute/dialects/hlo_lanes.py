"""Map, reduce and sort: ops that apply a block of rank-0 ops to many elements."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...ir import Op, hlo
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from . import numbers
from .hlo_elementwise import FUNCTIONS
from .indexing import of_one_shape

# Up to this length, reductions fold from the left and sorts swap only neighbours. Where the spec
# leaves the answer open (a comparator that meets NaN), that gives what a plain loop would.
SHORT = 256
_ELEMENTWISE = frozenset(
    hlo(*FUNCTIONS, "compare", "select", "convert", "constant", "bitcast", "bitcast_convert")
)
_UFUNCS: dict[str, Any] = {
    "add": np.add,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
}
Lanewise = Callable[[Sequence[Any]], list[Any]]


def lanewise(interpreter: Interpreter, op: Op) -> Lanewise:
    """The op's block as a function of arrays of one shape. It runs once if all its ops broadcast."""
    block = op.regions[0].block

    def all_at_once(arrays: Sequence[Any]) -> list[Any]:
        shape = arrays[0].shape
        return [
            x if x.shape == shape else np.broadcast_to(x, shape) for x in interpreter.run_lanes(block, arrays)
        ]

    def one_by_one(arrays: Sequence[Any]) -> list[Any]:
        results = [np.empty(arrays[0].shape, value.type.dtype) for value in block.terminator.operands]
        for point in np.ndindex(arrays[0].shape):
            elements = interpreter.run_block(block, [array[point] for array in arrays])
            for result, element in zip(results, elements, strict=True):
                result[point] = element
        return results

    broadcasts = all(
        inner.name in _ELEMENTWISE and all(v.type.shape == () for v in (*inner.operands, *inner.results))
        for inner in block.ops[:-1]
    )
    return all_at_once if broadcasts else one_by_one


@prepares(*hlo("map"))
def map_(interpreter: Interpreter, op: Op) -> Kernel:
    body = lanewise(interpreter, op)
    return lambda *arrays: body(of_one_shape(arrays))[0]


@prepares(*hlo("reduce"))
def reduce(interpreter: Interpreter, op: Op) -> Kernel:
    block, axes, count = op.regions[0].block, op.ints("dimensions"), len(op.results)
    dtypes = [type.dtype for type in op.result_types]
    first = block.ops[0]
    is_one_op = len(block.ops) == 2 and block.terminator.operands == first.results
    if is_one_op and set(first.operands) == set(block.arguments) and first.short_name in _UFUNCS:
        ufunc, wide = _UFUNCS[first.short_name], numbers.summing_type(dtypes[0])
        return lambda x, start: numbers.reduce(ufunc, x, axes, start.astype(wide)).astype(dtypes[0])
    combine = lanewise(interpreter, op)

    def fold(*operands: Any) -> Sequence[Any]:
        arrays, starts = of_one_shape(operands[:count]), operands[count:]
        kept = [size for axis, size in enumerate(arrays[0].shape) if axis not in axes]
        length = math.prod(arrays[0].shape[axis] for axis in axes)
        rows = [
            np.moveaxis(x, sorted(axes), range(len(axes))).reshape(length, *kept).astype(dtype)
            for x, dtype in zip(arrays, dtypes, strict=True)
        ]
        while length > SHORT:
            paired = combine([x[: length - 1 : 2] for x in rows] + [x[1::2] for x in rows])
            rows = [np.concatenate([p, x[2 * len(p) :]]) for p, x in zip(paired, rows, strict=True)]
            length = len(rows[0])
        totals = [np.full(kept, start, dtype) for start, dtype in zip(starts, dtypes, strict=True)]
        for index in range(length):
            totals = combine(totals + [x[index] for x in rows])
        return totals

    return as_kernel(op, fold)


@prepares(*hlo("sort"))
def sort(interpreter: Interpreter, op: Op) -> Kernel:
    """A stable sort. Each round of a sorting network compares all its pairs at once."""
    comparator, axis = lanewise(interpreter, op), op.attr("dimension", -1)

    def precedes(a: Sequence[Any], b: Sequence[Any]) -> Any:
        return comparator([x for pair in zip(a, b, strict=True) for x in pair])[0]

    def sorted_(*operands: Any) -> Sequence[Any]:
        arrays = [np.moveaxis(x, axis, -1).copy() for x in of_one_shape(operands)]
        length = arrays[0].shape[-1]
        origin = np.broadcast_to(np.arange(length), arrays[0].shape).copy()
        for left, right in _network(length):
            a, b = [x[..., left] for x in arrays], [x[..., right] for x in arrays]
            forward, backward = precedes(a, b), precedes(b, a)
            swap = np.where(forward == backward, origin[..., right] < origin[..., left], backward)
            for x in (*arrays, origin):
                low, high = x[..., left], x[..., right]
                x[..., left], x[..., right] = np.where(swap, high, low), np.where(swap, low, high)
        return [np.moveaxis(x, -1, axis) for x in arrays]

    return as_kernel(op, sorted_)


def _network(length: int) -> Iterator[tuple[Any, Any]]:
    """The pairs of each round: odd-even transposition for a short row, else a bitonic sorter."""
    index = np.arange(length)
    if length <= SHORT:
        for round in range(length):
            if (left := index[round % 2 : -1 : 2]).size:
                yield left, left + 1
        return
    for level in range((length - 1).bit_length()):
        for mask in (2 ** (level + 1) - 1, *(2**bit for bit in reversed(range(level)))):
            partner = index ^ mask
            is_left = (index < partner) & (partner < length)
            yield index[is_left], partner[is_left]
