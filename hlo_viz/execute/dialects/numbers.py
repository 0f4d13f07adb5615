"""Arithmetic that several dialects share, where NumPy's own differs from MLIR's."""

from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from ...ir import Type

Function = Callable[..., Any]
DType = np.dtype[Any]
_ARRAYS = np.ndarray, np.generic


@cache
def kind_of(dtype: DType) -> str:
    """NumPy's kind letter (b, i, u, f or c), also for the types that ml_dtypes adds."""
    if "float" in dtype.name:
        return "f"
    return "i" if dtype.kind == "O" else dtype.name[0]


def is_inexact(x: Any) -> bool:
    """Whether it is an array of floats or of complex numbers."""
    return isinstance(x, _ARRAYS) and kind_of(x.dtype) in "fc"


@cache
def bit_width(dtype: DType) -> int:
    kind = kind_of(dtype)
    if kind in "bc":
        return 1 if kind == "b" else 8 * dtype.itemsize
    return int((ml_dtypes.finfo if kind == "f" else ml_dtypes.iinfo)(dtype).bits)


def width_of(type: Type) -> int:
    """The bits in one element."""
    return type.odd_width or bit_width(type.dtype)


def working_type(dtype: DType) -> DType:
    """The type to compute in: narrow floats and integers are widened, and rounded back afterwards."""
    kind = kind_of(dtype)
    if kind == "f" and dtype.itemsize < 4:
        return np.dtype("f4")
    return np.dtype(f"{kind}1") if kind in "iu" and dtype.itemsize == 1 else dtype


@cache
def summing_type(dtype: DType) -> DType:
    """The type to sum in. Floats are summed in double precision, so that their order hardly shows."""
    return {"f": np.dtype("f8"), "c": np.dtype("c16")}.get(kind_of(dtype), working_type(dtype))


def widened(function: Function, operand: DType, result: DType) -> Function:
    """The function, made to compute in the operands' working type and to round to the result's."""
    wide = working_type(operand)
    if wide == operand:
        return function
    return lambda *operands: function(*[x.astype(wide) for x in operands]).astype(result)


def unsigned(x: Any) -> Any:
    """The same bits, read as an unsigned integer."""
    bits = bit_width(x.dtype)
    return x.astype(f"u{x.itemsize}") if bits >= 8 else x.astype("u1") & np.uint8(2**bits - 1)


def signed(x: Any) -> Any:
    """The same bits, read as a signed integer. A true i1 is -1."""
    return -x.astype("i1") if x.dtype.kind == "b" else x.astype(f"i{x.itemsize}")


def convert(x: Any, dtype: DType) -> Any:
    """`x` in another type. As in XLA, a float saturates on its way to an integer, and NaN becomes 0."""
    source, target = kind_of(x.dtype), kind_of(dtype)
    if source == "c" and target != "c":
        x, source = x.real, "f"
    if target == "b":
        return x.astype(working_type(x.dtype)) != 0
    if source != "f" or target not in "iu":
        return x.astype(working_type(x.dtype)).astype(dtype)
    limits, whole, wide = ml_dtypes.iinfo(dtype), np.trunc(x.astype("f8")), working_type(dtype)
    too_large = whole >= float(limits.max)
    safe = np.where(too_large | np.isnan(whole), 0, np.maximum(whole, float(limits.min))).astype(wide)
    return np.where(too_large, wide.type(limits.max), safe).astype(dtype)


def divide_integers(a: Any, b: Any) -> Any:
    """The quotient, rounded toward zero. As in XLA, dividing by zero gives all ones."""
    return np.where(b == 0, ~np.zeros_like(a), (a - np.fmod(a, b)) // b)


def remainder_of_integers(a: Any, b: Any) -> Any:
    return np.where(b == 0, a, np.fmod(a, b))


def shift_left(a: Any, b: Any) -> Any:
    return (unsigned(a) << unsigned(b)).astype(a.dtype)


def shift_right_logical(a: Any, b: Any) -> Any:
    return (unsigned(a) >> unsigned(b)).astype(a.dtype)


def shift_right_arithmetic(a: Any, b: Any) -> Any:
    return (signed(a) >> signed(np.minimum(unsigned(b), bit_width(a.dtype) - 1))).astype(a.dtype)


def count_ones(x: Any) -> Any:
    return np.bitwise_count(unsigned(x)).astype(x.dtype)


def count_leading_zeros(x: Any) -> Any:
    smeared, bits = unsigned(x), bit_width(x.dtype)
    for step in range(bits.bit_length() - 1):
        smeared = smeared | smeared >> (1 << step)
    return (bits - np.bitwise_count(smeared)).astype(x.dtype)


def count_trailing_zeros(x: Any) -> Any:
    bits = unsigned(x)
    return np.minimum(np.bitwise_count(~bits & (bits - 1)), bit_width(x.dtype)).astype(x.dtype)


def maximum(a: Any, b: Any) -> Any:
    """The maximum of IEEE 754: NaN wins, and -0 is less than +0."""
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def minimum(a: Any, b: Any) -> Any:
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def maximum_number(a: Any, b: Any) -> Any:
    """Like `maximum`, but NaN loses."""
    return np.where(a == b, maximum(a, b), np.fmax(a, b))


def minimum_number(a: Any, b: Any) -> Any:
    return np.where(a == b, minimum(a, b), np.fmin(a, b))


def clamp(low: Any, x: Any, high: Any) -> Any:
    return minimum(maximum(x, low), high)


def reduce(ufunc: Any, x: Any, axes: tuple[int, ...], start: Any = None) -> Any:
    """`ufunc.reduce`, in the type of `start`. A zero gets the sign that IEEE 754 gives it."""
    if start is not None and start.ndim == 0:
        total = ufunc.reduce(x, axes, start.dtype, initial=start[()])
    else:
        total = ufunc.reduce(x, axes) if start is None else ufunc(ufunc.reduce(x, axes), start)
    if kind_of(x.dtype) != "f" or ufunc is np.multiply or np.all(total):
        return total
    # The least is -0 if any is. The greatest, or a sum, is -0 only if all are negative.
    either = np.logical_or if ufunc in (np.minimum, np.fmin) else np.logical_and
    is_negative = either.reduce(np.signbit(x), axes, where=~np.isnan(x))
    if start is not None:
        is_negative = np.where(np.isnan(start), is_negative, either(is_negative, np.signbit(start)))
    return np.where(total == 0, np.where(is_negative, -0.0, 0.0), total)


def reinterpret(x: Any, source: Type, target: Type) -> Any:
    """The bits of all elements, the lowest first, as a flat array of another element type."""
    widths, x = (width_of(source), width_of(target)), np.ascontiguousarray(x).ravel()
    if x.dtype.kind == "O" or target.dtype.kind == "O":
        raise NotImplementedError("a bitcast of elements wider than 64 bits is not supported")
    if widths == (8 * x.itemsize, 8 * target.dtype.itemsize):
        return x.view(target.dtype)
    bits = np.unpackbits(x.view("u1").reshape(-1, x.itemsize), 1, widths[0], "little").reshape(-1, widths[1])
    padded = np.pad(bits, [(0, 0), (0, 8 * target.dtype.itemsize - widths[1])])
    return np.packbits(padded, bitorder="little").view(target.dtype)


def round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def total_order_key(x: Any) -> Any:
    """Integers that sort as IEEE 754's totalOrder does: -NaN, -inf, ..., -0, +0, ..., +inf, +NaN."""
    bits = x.view(f"i{x.itemsize}")
    return bits ^ ((bits >> (8 * x.itemsize - 1)) & ((1 << (8 * x.itemsize - 1)) - 1))


def select(condition: Any, on_true: Any, on_false: Any) -> Any:
    if condition.ndim == 0:
        return on_true if condition else on_false
    return np.where(condition, on_true, on_false)
