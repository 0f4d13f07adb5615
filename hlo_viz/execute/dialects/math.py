"""The math and complex dialects."""

import math
import operator
from typing import Any

import ml_dtypes
import numpy as np

from ...ir import Op
from ..interpreter import Interpreter, Kernel, prepares
from . import numbers
from .indexing import prepares_elementwise
from .numbers import Function
from .rounding import fused_multiply_add, in_rounding_mode


def _per_element(function: Function) -> Function:
    return lambda x: np.vectorize(function, otypes=[x.dtype])(x)


def make_complex(real: Any, imaginary: Any) -> Any:
    """A complex array of these parts. `real + 1j * imaginary` would turn an infinity into NaN."""
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


def _integer_power(base: Any, exponent: Any) -> Any:
    power = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, power).astype(base.dtype)


_NAMED_AS_IN_NUMPY = (
    *("cos", "cosh", "sin", "sinh", "tan", "tanh"),
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh"),
    *("exp", "exp2", "expm1", "log", "log10", "log1p", "log2", "sqrt", "cbrt"),
    *("ceil", "floor", "trunc", "copysign", "isfinite", "isinf", "isnan"),
)
MATH: dict[str, Function] = {
    **{name: getattr(np, name) for name in _NAMED_AS_IN_NUMPY},
    "absf": np.abs,
    "absi": np.abs,
    "clampf": lambda x, low, high: numbers.clamp(low, x, high),
    "erf": _per_element(math.erf),
    "erfc": _per_element(math.erfc),
    "fpowi": lambda base, exponent: np.power(base, exponent.astype("f8")).astype(base.dtype),
    "ipowi": _integer_power,
    "powf": np.power,
    "round": numbers.round_half_away,
    "roundeven": np.rint,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sincos": lambda x: np.array([np.sin(x), np.cos(x)]),
}
# These are not widened, since that would add bits to count.
BIT_COUNTS: dict[str, Function] = {
    "math.ctlz": numbers.count_leading_zeros,
    "math.ctpop": numbers.count_ones,
    "math.cttz": numbers.count_trailing_zeros,
}
COMPLEX: dict[str, Function] = {
    **{n: MATH[n] for n in ("cos", "sin", "tan", "tanh", "exp", "expm1", "log", "log1p", "sqrt", "rsqrt")},
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "eq")},
    **{name: getattr(np, name) for name in ("abs", "angle", "conj", "pow", "sign")},
    "powi": lambda base, exponent: np.power(base, exponent).astype(base.dtype),
    "create": make_complex,
    "div": operator.truediv,
    "im": np.imag,
    "neq": operator.ne,
    "re": np.real,
}


@prepares_elementwise(*(f"math.{name}" for name in MATH), *(f"complex.{name}" for name in COMPLEX))
def function(interpreter: Interpreter, op: Op) -> Kernel:
    table = MATH if op.dialect == "math" else COMPLEX
    return numbers.widened(table[op.short_name], op.operands[0].type.dtype, op.results[0].type.dtype)


@prepares(*BIT_COUNTS)
def bit_count(interpreter: Interpreter, op: Op) -> Kernel:
    return BIT_COUNTS[op.name]


@prepares("math.isnormal")
def is_normal(interpreter: Interpreter, op: Op) -> Kernel:
    least = float(ml_dtypes.finfo(op.operands[0].type.dtype).smallest_normal)
    return lambda x: np.isfinite(x) & (np.abs(x.astype("f8")) >= least)


@prepares_elementwise("math.fma", "vector.fma")
def fma(interpreter: Interpreter, op: Op) -> Kernel:
    return in_rounding_mode(op, fused_multiply_add)


@prepares("complex.constant")
def complex_constant(interpreter: Interpreter, op: Op) -> Kernel:
    value = op.result.type.dtype.type(complex(*op.attr("value")))
    return lambda: value
