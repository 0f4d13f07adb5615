"""Scatter and the window ops, when their blocks hold control flow or calls.

XLA runs these ops faster, but it can't run a block that was lowered to scf, nor tell which branches ran.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...ir import Op, hlo
from ...ir.fragment import referenced_symbols
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from .hlo_xla import through_xla
from .indexing import without_axis

_PADDING = -1


def reduce_window(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    body, arrays, starts = op.regions[0].block, operands[: len(op.results)], operands[len(op.results) :]
    windows = _windows(interpreter, op, arrays[0].shape)
    results = [np.empty(windows.shape[: arrays[0].ndim], type.dtype) for type in op.result_types]
    for point in np.ndindex(results[0].shape):
        totals: Sequence[Any] = starts
        for place in windows[point].flat:
            elements = starts if place == _PADDING else [x.flat[place] for x in arrays]
            totals = interpreter.run_block(body, [*totals, *elements])
        for result, total in zip(results, totals, strict=True):
            result[point] = total
    return results


def select_and_scatter(interpreter: Interpreter, op: Op, x: Any, source: Any, start: Any) -> Sequence[Any]:
    keeps_first, combine = op.blocks
    windows, result = _windows(interpreter, op, x.shape), np.full(x.shape, start, op.result.type.dtype)
    for point in np.ndindex(source.shape):
        chosen = None
        for place in (place for place in windows[point].flat if place != _PADDING):
            if chosen is None or not interpreter.run_block(keeps_first, [x.flat[chosen], x.flat[place]])[0]:
                chosen = place
        if chosen is not None:
            (result.flat[chosen],) = interpreter.run_block(combine, [result.flat[chosen], source[point]])
    return [result]


def scatter(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    """A scatter, element by element.

    Like XLA, it drops a window that does not lie wholly inside the input.
    """
    count, numbers = len(op.results), op.attr("scatter_dimension_numbers")
    results = [np.array(x) for x in operands[:count]]
    indices, *updates = operands[count:]
    shape, vector_axis = results[0].shape, numbers.get("index_vector_dim", 0)

    def axes(name: str) -> list[int]:
        return list(numbers.get(name, ()))

    vectors = indices[..., None] if vector_axis == indices.ndim else np.moveaxis(indices, vector_axis, -1)
    batches = without_axis(axes("scatter_indices_batching_dims"), vector_axis)
    unit_axes = axes("inserted_window_dims") + axes("input_batching_dims")
    window_axes = axes("update_window_dims")
    windows = [np.moveaxis(x, window_axes, range(-len(window_axes), 0)) for x in updates]
    for point in np.ndindex(vectors.shape[:-1]):
        parts = [np.expand_dims(x[point], unit_axes) for x in windows]
        corner = np.zeros(len(shape), np.int64)
        corner[axes("scatter_dims_to_operand_dims")] = vectors[point]
        corner[axes("input_batching_dims")] = [point[axis] for axis in batches]
        if (corner < 0).any() or (corner > np.subtract(shape, parts[0].shape)).any():
            continue
        for offset in np.ndindex(parts[0].shape):
            place = tuple(corner + np.array(offset, np.int64))
            pairs = [*(x[place] for x in results), *(x[offset] for x in parts)]
            elements = interpreter.run_block(op.regions[0].block, pairs)
            for result, element in zip(results, elements, strict=True):
                result[place] = element
    return results


_BY_ELEMENT: dict[str, Callable[..., Sequence[Any]]] = {
    function.__name__: function for function in (reduce_window, select_and_scatter, scatter)
}


@prepares(*hlo(*_BY_ELEMENT))
def here_or_on_xla(interpreter: Interpreter, op: Op) -> Kernel:
    inside = (inner for block in op.blocks for inner in block.ops)
    if not any(inner.regions or referenced_symbols(inner) or inner.dialect != op.dialect for inner in inside):
        return through_xla(interpreter, op)
    return as_kernel(op, lambda *operands: _BY_ELEMENT[op.short_name](interpreter, op, *operands))


def _windows(interpreter: Interpreter, op: Op, shape: tuple[int, ...]) -> Any:
    """At [*window, *position in it], the flat index of that element of the operand, or _PADDING."""
    sizes, strides, spacings, dilations = (
        op.ints(name, ()) or (1,) * len(shape)
        for name in ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
    )
    places: Any = np.arange(math.prod(shape)).reshape(shape)
    for axis, (low, high) in enumerate(op.attr("padding", [(0, 0)] * len(shape))):
        length = max((shape[axis] - 1) * spacings[axis] + 1, 0) + low + high
        interpreter.require_room(op, [*places.shape[:axis], length, *shape[axis + 1 :]], places.dtype)
        index, between = np.divmod(np.arange(length) - low, spacings[axis])
        index[(between != 0) | (index < 0) | (index >= shape[axis])] = shape[axis]
        widths = [(0, 1) if other == axis else (0, 0) for other in range(len(shape))]
        places = np.pad(places, widths, constant_values=_PADDING).take(index, axis)
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=True)]
    counts = [
        max((n - span) // stride + 1, 0) for n, span, stride in zip(places.shape, spans, strides, strict=True)
    ]
    if 0 in counts:
        return np.empty([*counts, *sizes], int)
    every = tuple(slice(None, None, n) for n in (*strides, *dilations))
    return np.asarray(sliding_window_view(places, spans)[every])
