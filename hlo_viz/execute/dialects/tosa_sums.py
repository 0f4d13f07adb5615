"""The tosa ops that combine many elements: reductions, products, convolutions, pooling, resizing and FFTs."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..interpreter import Interpreter
from . import numbers
from .combining import reduced
from .handlers import runs
from .math import make_complex
from .tosa_elementwise import extreme, ignores_nan, saturated, scaled

_KINDS = {
    "tosa.reduce_all": "and",
    "tosa.reduce_any": "or",
    "tosa.reduce_product": "mul",
    "tosa.reduce_sum": "add",
}


@runs(*_KINDS)
def reduce_(interpreter: Interpreter, op: Op, x: Any) -> Any:
    axis = op.attr("axis")
    return np.expand_dims(reduced(_KINDS[op.name], x, (axis,), x.dtype), axis)


@runs("tosa.reduce_max", "tosa.reduce_min")
def reduce_to_extreme(interpreter: Interpreter, op: Op, x: Any) -> Any:
    axis = op.attr("axis")
    greatest, least = (np.fmax, np.fmin) if ignores_nan(op) else (np.maximum, np.minimum)
    ufunc = least if op.short_name == "reduce_min" else greatest
    wide = x.astype(numbers.working_type(x.dtype))
    return np.expand_dims(numbers.reduce(ufunc, wide, (axis,)), axis)


@runs("tosa.argmax")
def argmax(interpreter: Interpreter, op: Op, x: Any) -> Any:
    axis, x = op.attr("axis"), x.astype(numbers.working_type(x.dtype))
    return np.argmax(x == np.fmax.reduce(x, axis, keepdims=True) if ignores_nan(op) else x, axis)


@runs("tosa.matmul")
def matmul(interpreter: Interpreter, op: Op, a: Any, b: Any, a_zero: Any, b_zero: Any) -> Any:
    if a.shape[::2] != b.shape[:2]:
        raise HloVizError(f"it multiplies the shapes {list(a.shape)} and {list(b.shape)}")
    left, right = _centred(a, a_zero), _centred(b, b_zero)
    interpreter.require_room(op, [*a.shape[:2], b.shape[2]], left.dtype)
    return left @ right


@runs("tosa.conv2d", "tosa.conv3d")
def convolve(interpreter: Interpreter, op: Op, x: Any, weights: Any, bias: Any, *zeros: Any) -> Any:
    x, weights = map(_centred, (x, weights), zeros)
    taps = _taps(interpreter, op, x, weights.shape[1:-1], 0)
    return sum(part @ weights[(slice(None), *tap)].T for tap, part in taps) + bias.astype(x.dtype)


@runs("tosa.depthwise_conv2d")
def convolve_depthwise(interpreter: Interpreter, op: Op, x: Any, weights: Any, bias: Any, *zeros: Any) -> Any:
    x, weights = map(_centred, (x, weights), zeros)
    taps = _taps(interpreter, op, x, weights.shape[:2], 0)
    total: Any = sum(part[..., None] * weights[tap] for tap, part in taps)
    return total.reshape(*total.shape[:3], -1) + bias.astype(x.dtype)


@runs("tosa.transpose_conv2d")
def convolve_transposed(
    interpreter: Interpreter, op: Op, x: Any, weights: Any, bias: Any, *zeros: Any
) -> Any:
    """Each element of the input adds a copy of the kernel to the output. Negative padding cuts it."""
    x, weights = map(_centred, (x, weights), zeros)
    (down, across), pads = op.ints("stride"), np.reshape(op.ints("out_pad"), (2, 2))
    height, width = (x.shape[1] - 1) * down + 1, (x.shape[2] - 1) * across + 1
    shape = len(x), height + weights.shape[1] - 1, width + weights.shape[2] - 1, len(weights)
    interpreter.require_room(op, shape, x.dtype)
    total = np.zeros(shape, x.dtype)
    for row, column in np.ndindex(weights.shape[1:3]):
        total[:, row : row + height : down, column : column + width : across] += x @ weights[:, row, column].T
    total = np.pad(total, [(0, 0), *np.maximum(pads, 0), (0, 0)])
    (top, bottom), (left, right) = np.maximum(-pads, 0)
    return total[:, top : total.shape[1] - bottom, left : total.shape[2] - right] + bias.astype(x.dtype)


@runs("tosa.max_pool2d")
def max_pool(interpreter: Interpreter, op: Op, x: Any) -> Any:
    x = x.astype(numbers.working_type(x.dtype))
    least_float = np.nan if ignores_nan(op) else -np.inf
    least = least_float if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    taps = _taps(interpreter, op, x, op.ints("kernel"), least)
    return reduce(extreme(op, "maximum"), (part for _, part in taps))


@runs("tosa.avg_pool2d")
def average_pool(interpreter: Interpreter, op: Op, x: Any, input_zero: Any, output_zero: Any) -> Any:
    """The mean of each window, without its padding. Integers are divided by way of a 31-bit reciprocal."""

    def sums(array: Any) -> Any:
        return sum(part for _, part in _taps(interpreter, op, array, op.ints("kernel"), 0))

    totals, counts = sums(_centred(x, input_zero)), sums(np.ones((1, *x.shape[1:3], 1), np.int64))
    if totals.dtype.kind == "f":
        return totals / counts
    bits = 64 - numbers.count_leading_zeros(counts - 1)
    averages = scaled(totals, ((2**30 + 1) << bits) // counts, 30 + bits)
    return saturated(averages + output_zero.item(), x.dtype)


@runs("tosa.resize")
def resize(interpreter: Interpreter, op: Op, x: Any, scale: Any, offsets: Any, borders: Any) -> Any:
    """Resizes one axis and then the other. Integers are not divided, so they grow by the scale."""
    x = x.astype("f8" if numbers.kind_of(x.dtype) == "f" else np.int64)
    for axis, (up, down), offset, border in zip((1, 2), scale.reshape(2, 2), offsets, borders, strict=True):
        last = x.shape[axis] - 1
        length = (last * up - offset + border) // down + 1
        interpreter.require_room(op, [x.size // x.shape[axis], length], x.dtype)
        places, rest = np.divmod(np.arange(length) * down + offset, up)
        low, high = (np.take(x, places + each, axis, mode="clip") for each in (0, 1))
        rest = rest.reshape(-1, *[1] * (3 - axis))
        if op.attr("mode") == "NEAREST_NEIGHBOR":
            x = np.where(2 * rest >= up, high, low)
        else:
            x = low * (up - rest) + high * rest
            if x.dtype.kind == "f":
                x = x / up
    return x


@runs("tosa.fft2d", "tosa.rfft2d")
def fft(interpreter: Interpreter, op: Op, *parts: Any) -> Sequence[Any]:
    if op.short_name == "rfft2d":
        result = np.fft.rfft2(parts[0].astype("f8"))
    else:
        x = make_complex(*(part.astype("f8") for part in parts))
        result = np.fft.ifft2(x, norm="forward") if op.attr("inverse") else np.fft.fft2(x)
    return result.real, result.imag


def _centred(x: Any, zero_point: Any) -> Any:
    """`x` less its zero point, in a type that is wide enough to sum in."""
    if numbers.kind_of(x.dtype) == "f":
        return x.astype("f8")
    return x.astype(np.int64) - int(zero_point.item())


def _taps(
    interpreter: Interpreter, op: Op, x: Any, kernel: Sequence[int], padding: Any
) -> Iterator[tuple[tuple[int, ...], Any]]:
    """For each place in the kernel, the elements that it meets as the kernel slides over `x`."""
    pads = [(0, 0), *np.reshape(op.ints("pad"), (-1, 2)), (0, 0)]
    interpreter.require_room(op, np.sum(pads, 1) + x.shape, x.dtype)
    padded, dilations = np.pad(x, pads, constant_values=padding), np.array(op.ints("dilation", ()) or 1)
    room = padded.shape[1:-1] - (np.array(kernel) - 1) * dilations
    for tap in np.ndindex(*kernel):
        starts = tap * dilations
        yield tap, padded[(slice(None), *map(slice, starts, starts + room, op.ints("stride")))]
