"""Results that are rounded once from the exact value: fused multiply-add, and arith's rounding modes."""

import math
import operator
from fractions import Fraction
from typing import Any

import ml_dtypes
import numpy as np

from ...errors import HloVizError
from ...ir import Op
from .numbers import DType, Function

# In the order of the attribute's values.
_NEAREST_EVEN, _DOWNWARD, _UPWARD, _TOWARD_ZERO, _NEAREST_AWAY = range(5)
_EXACT: dict[str, Function] = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
    "truncf": operator.pos,
    "convertf": operator.pos,
}


def nearest(exact: Fraction, dtype: DType, mode: int = _NEAREST_EVEN) -> Any:
    """`exact` as a float of `dtype`."""
    limits, size, sign = ml_dtypes.finfo(dtype), abs(exact), -1.0 if exact < 0 else 1.0
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    if size < Fraction(2) ** exponent:
        exponent -= 1
    spacing = Fraction(2) ** (max(exponent, int(limits.minexp)) - int(limits.nmant))
    steps = size / spacing
    is_inward = mode in (_TOWARD_ZERO, _UPWARD if exact < 0 else _DOWNWARD)
    if mode in (_NEAREST_EVEN, _NEAREST_AWAY):
        size = spacing * (round(steps) if mode == _NEAREST_EVEN else math.floor(steps + Fraction(1, 2)))
    else:
        size = spacing * (math.floor(steps) if is_inward else math.ceil(steps))
    largest = float(limits.max)
    if size > largest:
        return dtype.type(sign * (largest if is_inward else math.inf))
    return dtype.type(sign * float(size))


def in_rounding_mode(op: Op, kernel: Function) -> Function:
    """The kernel, which rounds to the nearest, made to follow the op's rounding mode.

    It still serves as it is where an operand is not finite or the result is 0.
    """
    mode, dtype = op.attr("roundingmode", _NEAREST_EVEN), op.result.type.dtype
    if mode == _NEAREST_EVEN:
        return kernel
    if op.short_name not in _EXACT:
        raise HloVizError("its rounding mode is not supported")

    def rounded(*operands: Any) -> Any:
        arrays = np.broadcast_arrays(*operands)
        result = np.array(kernel(*arrays))
        for at in np.ndindex(result.shape):
            numbers = [float(x[at]) for x in arrays]
            if not all(map(math.isfinite, numbers)) or (op.short_name == "divf" and not numbers[1]):
                continue
            if exact := _EXACT[op.short_name](*map(Fraction, numbers)):
                result[at] = nearest(exact, dtype, mode)
            elif mode == _DOWNWARD and op.short_name in ("addf", "subf"):
                result[at] = -kernel(*(-x[at] for x in arrays))
        return result

    return rounded


def fused_multiply_add(a: Any, b: Any, c: Any) -> Any:
    dtype = a.dtype
    a, b, c = np.broadcast_arrays(*(x.astype("f8") for x in (a, b, c)))
    product = a * b
    # Where only the product overflows, it must not meet an infinite addend.
    total = np.where(np.isinf(c) & np.isfinite(a) & np.isfinite(b), c, product + c)
    doubtful = np.isfinite(a) & np.isfinite(b) & np.isfinite(c) & (a != 0) & (b != 0)
    if dtype == np.float32:
        # The product is exact. Rounding twice can then go wrong only if the sum ends in a long run of zeros.
        doubtful &= (total.view("u8") % 2**28 == 0) & ((total - product != c) | (total - c != product))
    result = total.astype(dtype)
    for at in map(tuple, np.argwhere(doubtful)):
        result[at] = nearest(Fraction(a[at]) * Fraction(b[at]) + Fraction(c[at]), dtype)
    return result
