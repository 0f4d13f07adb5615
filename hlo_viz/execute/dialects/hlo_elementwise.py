"""Elementwise StableHLO and MHLO. These kernels broadcast, so a rank-0 op also runs on many lanes at once."""

import operator
from typing import Any

import numpy as np

from ...ir import Op, hlo
from ..interpreter import Interpreter, Kernel, prepares
from . import numbers
from .hlo_xla import through_xla
from .indexing import prepares_elementwise
from .math import MATH, make_complex
from .numbers import Function

# For each op, its function for each group of element kinds. XLA takes the kinds that are left out.
FUNCTIONS: dict[str, dict[str, Function]] = {
    "abs": {"ifc": np.abs},
    "add": {"biufc": operator.add},
    "and": {"biu": operator.and_},
    "atan2": {"f": np.arctan2},
    "cbrt": {"f": np.cbrt},
    "ceil": {"f": np.ceil},
    "clamp": {"biu": lambda low, x, high: np.minimum(np.maximum(x, low), high), "f": numbers.clamp},
    "complex": {"f": make_complex},
    "cosine": {"f": np.cos},
    "count_leading_zeros": {"iu": numbers.count_leading_zeros},
    "divide": {"iu": numbers.divide_integers, "fc": operator.truediv},
    "exponential": {"f": np.exp},
    "exponential_minus_one": {"f": np.expm1},
    "floor": {"f": np.floor},
    "imag": {"fc": np.imag},
    "is_finite": {"f": np.isfinite},
    "log": {"f": np.log},
    "log_plus_one": {"f": np.log1p},
    "logistic": {"f": lambda x: 1 / (1 + np.exp(-x))},
    "maximum": {"biu": np.maximum, "f": numbers.maximum},
    "minimum": {"biu": np.minimum, "f": numbers.minimum},
    "multiply": {"biufc": operator.mul},
    "negate": {"iufc": operator.neg},
    "not": {"biu": operator.invert},
    "or": {"biu": operator.or_},
    "popcnt": {"iu": numbers.count_ones},
    "power": {"f": np.power},
    "real": {"fc": np.real},
    "remainder": {"iu": numbers.remainder_of_integers, "f": np.fmod},
    "round_nearest_afz": {"f": numbers.round_half_away},
    "round_nearest_even": {"f": np.rint},
    "rsqrt": {"f": MATH["rsqrt"]},
    "shift_left": {"iu": numbers.shift_left},
    "shift_right_arithmetic": {"iu": numbers.shift_right_arithmetic},
    "shift_right_logical": {"iu": numbers.shift_right_logical},
    "sign": {"i": np.sign, "f": lambda x: np.copysign(np.sign(x), x)},
    "sine": {"f": np.sin},
    "sqrt": {"f": np.sqrt},
    "subtract": {"iufc": operator.sub},
    "tan": {"f": np.tan},
    "tanh": {"f": np.tanh},
    "xor": {"biu": operator.xor},
}
_DIRECTIONS = {name.upper(): getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


@prepares_elementwise(*hlo(*FUNCTIONS))
def elementwise(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.operands[0].type.dtype
    kind = numbers.kind_of(dtype)
    function = next((f for kinds, f in FUNCTIONS[op.short_name].items() if kind in kinds), None)
    if function is None or (kind in "iu" and numbers.bit_width(dtype) < 8):
        return through_xla(interpreter, op, is_elementwise=True)
    return numbers.widened(function, dtype, op.result.type.dtype)


@prepares("chlo.square")
def square(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    if dtype.kind == "c":
        return through_xla(interpreter, op, is_elementwise=True)
    return lambda x: x * x


@prepares_elementwise(*hlo("compare"))
def compare(interpreter: Interpreter, op: Op) -> Kernel:
    holds, dtype = _DIRECTIONS[op.attr("comparison_direction")], op.operands[0].type.dtype
    if op.attr("compare_type") == "TOTALORDER" and numbers.kind_of(dtype) == "f":

        def in_total_order(a: Any, b: Any) -> Any:
            return holds(numbers.total_order_key(a), numbers.total_order_key(b))

        return numbers.widened(in_total_order, dtype, np.dtype(bool))
    return numbers.widened(holds, dtype, np.dtype(bool))


@prepares(*hlo("bitcast_convert"))
def bitcast_convert(interpreter: Interpreter, op: Op) -> Kernel:
    source, target = op.operands[0].type, op.result.type
    old, new = numbers.width_of(source), numbers.width_of(target)
    if old == new:
        return operator.methodcaller("view", target.dtype)
    if old > new:
        return lambda x: numbers.reinterpret(x, source, target).reshape(*x.shape, old // new)
    return lambda x: numbers.reinterpret(x, source, target).reshape(x.shape[:-1])
