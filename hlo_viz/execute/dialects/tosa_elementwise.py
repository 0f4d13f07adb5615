"""The tosa ops that work element by element. An operand's dimension of size 1 is broadcast."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ...ir.known_tosa_ops import tosa
from ..interpreter import Interpreter, Kernel, RunError, prepares
from . import numbers
from .handlers import runs
from .math import MATH
from .numbers import DType, Function

FUNCTIONS: dict[str, Function] = {
    **{name: MATH[name] for name in ("ceil", "cos", "erf", "exp", "floor", "log", "rsqrt", "sin", "tanh")},
    **{
        name: getattr(np, name)
        for name in (
            *("abs", "add", "pow", "equal", "greater", "greater_equal"),
            *(f"{kind}_{name}" for kind in ("bitwise", "logical") for name in ("and", "not", "or", "xor")),
        )
    },
    "clz": numbers.count_leading_zeros,
    "identity": lambda x: x,
    "intdiv": numbers.divide_integers,
    "logical_left_shift": numbers.shift_left,
    "logical_right_shift": numbers.shift_right_logical,
    "reciprocal": lambda x: 1 / x,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "sub": operator.sub,
}


def ignores_nan(op: Op) -> bool:
    return bool(op.attr("nan_mode") == "IGNORE")


def extreme(op: Op, name: str) -> Function:
    """The "maximum" or "minimum" of two arrays, with NaN treated as the op says."""
    function: Function = getattr(numbers, f"{name}_number" if ignores_nan(op) else name)
    return function


def scaled(x: Any, multiplier: Any, shift: Any, rounds_twice: bool = False) -> Any:
    """`x * multiplier / 2**shift`, rounded half up, in 64 bits."""
    x, multiplier, shift = (np.asarray(each, np.int64) for each in (x, multiplier, shift))
    half = (1 << shift) >> 1
    if rounds_twice:
        half = half + np.where(shift > 31, np.where(x < 0, -(2**30), 2**30), 0)
    return (x * multiplier + half) >> shift


def saturated(x: Any, dtype: DType) -> Any:
    return np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def _broadcasting(function: Function, op: Op) -> Kernel:
    kernel = numbers.widened(function, op.operands[0].type.dtype, op.result.type.dtype)
    if all(operand.type.is_static for operand in op.operands):
        return kernel
    return lambda *operands: kernel(*_broadcast(*operands))


def _broadcast(*arrays: Any) -> Sequence[Any]:
    try:
        return np.broadcast_arrays(*arrays)
    except ValueError:
        raise HloVizError(f"the shapes {[list(x.shape) for x in arrays]} don't broadcast") from None


@prepares(*tosa(" ".join(FUNCTIONS)))
def function(interpreter: Interpreter, op: Op) -> Kernel:
    return _broadcasting(FUNCTIONS[op.short_name], op)


@prepares("tosa.maximum", "tosa.minimum")
def maximum_or_minimum(interpreter: Interpreter, op: Op) -> Kernel:
    return _broadcasting(extreme(op, op.short_name), op)


@prepares("tosa.clamp")
def clamp(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = numbers.working_type(op.result.type.dtype)
    low, high = (np.array(op.attributes[name].value).astype(dtype) for name in ("min_val", "max_val"))
    maximum, minimum = extreme(op, "maximum"), extreme(op, "minimum")
    return _broadcasting(lambda x: minimum(maximum(x, low), high), op)


@prepares("tosa.arithmetic_right_shift")
def arithmetic_right_shift(interpreter: Interpreter, op: Op) -> Kernel:
    def rounded(x: Any, amount: Any) -> Any:
        last_lost = numbers.shift_right_arithmetic(x, amount - 1) & (amount > 0)
        return numbers.shift_right_arithmetic(x, amount) + last_lost

    return _broadcasting(rounded if op.attr("round") else numbers.shift_right_arithmetic, op)


@runs("tosa.select")
def select(interpreter: Interpreter, op: Op, *operands: Any) -> Any:
    return np.where(*_broadcast(*operands))


@runs("tosa.mul")
def multiply(interpreter: Interpreter, op: Op, a: Any, b: Any, shift: Any) -> Any:
    a, b = _broadcast(a, b)
    return a * b if numbers.kind_of(a.dtype) == "f" else scaled(a, b, shift.item())


@runs("tosa.negate")
def negate(interpreter: Interpreter, op: Op, x: Any, input_zero: Any, output_zero: Any) -> Any:
    if numbers.kind_of(x.dtype) == "f":
        return -x
    return saturated(input_zero.item() - x.astype(np.int64) + output_zero.item(), x.dtype)


@prepares("tosa.cast")
def cast(interpreter: Interpreter, op: Op) -> Kernel:
    source, target = op.operands[0].type.dtype, op.result.type.dtype
    if numbers.kind_of(source) == "f" and numbers.kind_of(target) in "iu":
        return lambda x: numbers.convert(np.rint(x.astype("f8")), target)
    return lambda x: numbers.convert(x, target)


@runs("tosa.apply_scale")
def apply_scale(interpreter: Interpreter, op: Op, x: Any, multiplier: Any, shift: Any) -> Any:
    return scaled(x, multiplier, shift, _rounds_twice(op))


@runs("tosa.rescale")
def rescale(
    interpreter: Interpreter, op: Op, x: Any, multiplier: Any, shift: Any, input_zero: Any, output_zero: Any
) -> Any:
    dtype = op.result.type.dtype
    if op.attr("input_unsigned"):
        x, input_zero = numbers.unsigned(x), numbers.unsigned(input_zero)
    if op.attr("output_unsigned"):
        dtype, output_zero = np.dtype(f"u{dtype.itemsize}"), numbers.unsigned(output_zero)
    if not op.attr("per_channel"):
        multiplier, shift = multiplier.item(), shift.item()
    centred = x.astype(np.int64) - input_zero.item()
    return saturated(scaled(centred, multiplier, shift, _rounds_twice(op)) + output_zero.item(), dtype)


@runs("tosa.table")
def table(interpreter: Interpreter, op: Op, x: Any, entries: Any) -> Any:
    """A look-up, in which an i8 picks an entry, and the low 7 bits of an i16 interpolate between two."""
    places = x.astype(np.int32) - np.iinfo(x.dtype).min
    if x.dtype == np.int8:
        return entries[places]
    low, high = (entries[(places >> 7) + each].astype(np.int32) for each in (0, 1))
    return (low << 7) + (high - low) * (places & 127)


def _rounds_twice(op: Op) -> bool:
    mode = op.attr("rounding_mode")
    if mode not in ("SINGLE_ROUND", "DOUBLE_ROUND"):
        raise RunError(op, f"the rounding mode {mode} is not supported", cannot_run=True)
    return bool(mode == "DOUBLE_ROUND")
