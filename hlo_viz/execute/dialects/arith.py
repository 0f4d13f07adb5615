"""The arith dialect.

Its integer types, such as i8, don't say whether they have a sign. They are stored in NumPy's signed types,
and an op such as `divui` reads the same bits as unsigned.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op
from ...ir.enums import FLOAT_PREDICATES, INTEGER_PREDICATES
from ..interpreter import Interpreter, Kernel, prepares
from . import numbers
from .handlers import runs
from .indexing import prepares_elementwise
from .numbers import DType, Function, signed, unsigned
from .rounding import in_rounding_mode

FLOAT: dict[str, Function] = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
    "remf": np.fmod,
    "negf": operator.neg,
    "maximumf": numbers.maximum,
    "minimumf": numbers.minimum,
    "maxnumf": numbers.maximum_number,
    "minnumf": numbers.minimum_number,
}
SIGNLESS: dict[str, Function] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": numbers.shift_left,
}
# Each comes in two forms, with "si" or "ui" after its name.
WITH_SIGN: dict[str, Function] = {
    "div": numbers.divide_integers,
    "rem": numbers.remainder_of_integers,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: a // b + (a % b != 0),
    "max": np.maximum,
    "min": np.minimum,
    "shr": operator.rshift,
}
_RELATIONS: dict[str, Function] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def wrap(x: Any, dtype: DType) -> Any:
    """Keep an integer's low bits."""
    return (x & 1 if dtype.kind == "b" else x).astype(dtype)


@prepares(
    "arith.constant", "stablehlo.constant", "mhlo.constant", "chlo.constant", "util.unfoldable_constant"
)
def constant(interpreter: Interpreter, op: Op) -> Kernel:
    value = np.asarray(op.attr("value"), op.result.type.dtype)[()]
    return lambda: value


@prepares_elementwise(*(f"arith.{name}" for name in FLOAT))
def float_arithmetic(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    return in_rounding_mode(op, numbers.widened(FLOAT[op.short_name], dtype, dtype))


@prepares_elementwise(*(f"arith.{name}" for name in SIGNLESS))
def signless_arithmetic(interpreter: Interpreter, op: Op) -> Kernel:
    function, dtype = SIGNLESS[op.short_name], op.result.type.dtype
    if numbers.bit_width(dtype) >= 8 or op.short_name in ("andi", "ori", "xori"):
        return function
    return lambda a, b: wrap(function(unsigned(a), unsigned(b)), dtype)


@prepares_elementwise(*(f"arith.{name}{sign}" for name in WITH_SIGN for sign in ("si", "ui")))
def arithmetic_with_sign(interpreter: Interpreter, op: Op) -> Kernel:
    function, dtype = WITH_SIGN[op.short_name[:-2]], op.result.type.dtype
    read = signed if op.name.endswith("si") else unsigned
    return lambda a, b: wrap(function(read(a), read(b)), dtype)


@runs("arith.addui_extended")
def add_extended(interpreter: Interpreter, op: Op, a: Any, b: Any) -> Sequence[Any]:
    total = wrap(unsigned(a) + unsigned(b), a.dtype)
    return total, unsigned(total) < unsigned(a)


@runs("arith.mulsi_extended", "arith.mului_extended")
def multiply_extended(interpreter: Interpreter, op: Op, a: Any, b: Any) -> Sequence[Any]:
    read = signed if op.short_name == "mulsi_extended" else unsigned
    exact = np.asarray(read(a)).astype(object) * np.asarray(read(b)).astype(object)
    halves = exact, exact >> numbers.bit_width(a.dtype)
    return [wrap(np.asarray(half % 2**64, np.uint64), a.dtype) for half in halves]


@prepares_elementwise("arith.cmpi")
def compare_integers(interpreter: Interpreter, op: Op) -> Kernel:
    predicate = INTEGER_PREDICATES[op.attr("predicate")]
    if predicate in _RELATIONS:
        return _RELATIONS[predicate]
    # "slt" is "less than" on signed numbers, and "ult" on unsigned ones.
    holds, read = _RELATIONS[predicate[1:]], signed if predicate[0] == "s" else unsigned
    return lambda a, b: holds(read(a), read(b))


@prepares_elementwise("arith.cmpf")
def compare_floats(interpreter: Interpreter, op: Op) -> Kernel:
    predicate = FLOAT_PREDICATES[op.attr("predicate")]

    def compare(a: Any, b: Any) -> Any:
        has_nan = np.isnan(a) | np.isnan(b)
        if predicate in ("false", "true"):
            return np.full_like(has_nan, predicate == "true")
        if predicate == "uno":
            return has_nan
        if predicate == "ord":
            return ~has_nan
        # "olt" and "ult" both mean "less than". Beside a NaN, the first is false and the second true.
        return np.where(has_nan, predicate[0] == "u", _RELATIONS[predicate[1:]](a, b))

    return numbers.widened(compare, op.operands[0].type.dtype, np.dtype(bool))


@prepares_elementwise("arith.select", "stablehlo.select", "mhlo.select")
def select(interpreter: Interpreter, op: Op) -> Kernel:
    return numbers.select


@prepares("arith.extsi", "arith.trunci", "arith.index_cast", "arith.sitofp")
def cast_signed(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    return lambda x: wrap(signed(x), dtype)


@prepares("arith.extui", "arith.index_castui", "arith.uitofp")
def cast_unsigned(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    return lambda x: wrap(unsigned(x), dtype)


@prepares("arith.extf", "arith.truncf", "arith.convertf", "stablehlo.convert", "mhlo.convert")
def convert(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    return in_rounding_mode(op, lambda x: numbers.convert(x, dtype))


@prepares("arith.fptosi")
def float_to_signed(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    return lambda x: wrap(numbers.convert(x, np.dtype("i1") if dtype.kind == "b" else dtype), dtype)


@prepares("arith.fptoui")
def float_to_unsigned(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype
    return lambda x: wrap(numbers.convert(x, np.dtype(f"u{dtype.itemsize}")), dtype)


@prepares("arith.bitcast", "tensor.bitcast", "complex.bitcast")
def bitcast(interpreter: Interpreter, op: Op) -> Kernel:
    return operator.methodcaller("view", op.result.type.dtype)
