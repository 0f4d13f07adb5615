"""Integers of widths that NumPy has no type for, such as i33 and i128, computed with Python's own.

They are held sign-extended in the next larger NumPy type, and past 64 bits in arrays of Python ints.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from ...ir import Op, Type
from ..interpreter import ODD_WIDTHS, Interpreter, Kernel, preparer_of, prepares
from .indexing import of_one_shape
from .numbers import width_of
from .rounding import nearest

_ORDERINGS = operator.lt, operator.le, operator.gt, operator.ge


def _quotient(a: int, b: int) -> int:
    return math.trunc(Fraction(a, b)) if b else -1


def _power(bits: int, base: int, exponent: int) -> int:
    return 0 if exponent < 0 and abs(base) != 1 else pow(base, abs(exponent), 1 << bits)


# Each takes the operands' width and then the operands, which are unsigned if the op's name says "ui".
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "arith.shli": lambda bits, a, b: a << b if 0 <= b < bits else 0,
    "arith.addui_extended": lambda bits, a, b: (a + b, (a + b) >> bits),
    "math.ctlz": lambda bits, a: bits - (a % (1 << bits)).bit_length(),
    "math.ctpop": lambda bits, a: (a % (1 << bits)).bit_count(),
    "math.cttz": lambda bits, a: (a & -a).bit_length() - 1 if a else bits,
    "math.ipowi": _power,
    "arith.addi": lambda bits, a, b: a + b,
    "arith.subi": lambda bits, a, b: a - b,
    "arith.muli": lambda bits, a, b: a * b,
    "arith.andi": lambda bits, a, b: a & b,
    "arith.ori": lambda bits, a, b: a | b,
    "arith.xori": lambda bits, a, b: a ^ b,
    "math.absi": lambda bits, a: abs(a),
    **dict.fromkeys(("arith.trunci", "arith.index_cast", "arith.index_castui"), lambda bits, a: a),
}
for _sign in ("si", "ui"):
    _FUNCTIONS |= {
        f"arith.div{_sign}": lambda bits, a, b: _quotient(a, b),
        f"arith.rem{_sign}": lambda bits, a, b: a - _quotient(a, b) * b,
        f"arith.floordiv{_sign}": lambda bits, a, b: a // b if b else 0,
        f"arith.ceildiv{_sign}": lambda bits, a, b: -(-a // b) if b else 0,
        f"arith.max{_sign}": lambda bits, a, b: max(a, b),
        f"arith.min{_sign}": lambda bits, a, b: min(a, b),
        f"arith.shr{_sign}": lambda bits, a, b: a >> (b if 0 <= b < bits else bits),
        f"arith.mul{_sign}_extended": lambda bits, a, b: (a * b, a * b >> bits),
        f"arith.ext{_sign}": lambda bits, a: a,
        f"arith.{_sign}tofp": lambda bits, a: a,
        f"arith.fpto{_sign}": lambda bits, a: math.trunc(a) if math.isfinite(a) else 0,
    }


def wrapped(x: Any, bits: int, is_signed: bool) -> Any:
    """The low bits of integers, as an array of Python ints."""
    sign = 1 << (bits - 1) if is_signed else 0
    return np.asarray((np.asarray(x).astype(object) + sign) % (1 << bits) - sign, object)


def stored(x: Any, type: Type) -> Any:
    """Exact integers, as a value of `type`."""
    if not type.element.startswith(("i", "si", "ui")):
        return np.vectorize(lambda number: nearest(Fraction(number), type.dtype), otypes=[type.dtype])(x)
    low = wrapped(x, width_of(type), not type.element.startswith("u"))
    return low if type.dtype.kind == "O" else wrapped(low, 64, False).astype(np.uint64).astype(type.dtype)


@prepares(ODD_WIDTHS)
def with_odd_widths(interpreter: Interpreter, op: Op) -> Kernel:
    kernel = _exact(op) or preparer_of(op)(interpreter, op)
    types = op.result_types
    is_exact = op.name in _FUNCTIONS or op.name == "arith.cmpi"

    def fitted(x: Any, type: Type) -> Any:
        return stored(x, type) if is_exact or (type.odd_width and type.kind != "memref") else x

    if not types:
        return kernel
    if len(types) == 1:
        return lambda *operands: fitted(kernel(*operands), types[0])
    return lambda *operands: list(map(fitted, kernel(*operands), types))


def _exact(op: Op) -> Kernel | None:
    function, is_signed = _FUNCTIONS.get(op.name), "ui" not in op.name
    if op.name == "arith.cmpi":
        predicate = op.attr("predicate")
        holds = (operator.eq, operator.ne, *_ORDERINGS, *_ORDERINGS)[predicate]
        function, is_signed = (lambda bits, a, b: int(holds(a, b))), predicate < 6
    if function is None:
        return None
    bits, each = width_of(op.operands[0].type), np.frompyfunc(function, 1 + len(op.operands), len(op.results))
    if op.short_name.startswith("fpto"):
        return lambda x: each(bits, np.asarray(x, "f8"))
    return lambda *operands: each(bits, *of_one_shape([wrapped(x, bits, is_signed) for x in operands]))
