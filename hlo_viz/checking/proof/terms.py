"""One element of a value as a z3 term: a bit vector for an integer or a boolean, else an IEEE float."""

from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import z3

from ...execute.dialects.numbers import width_of
from ...ir import Type
from ...ir.hazards import Hazard

Term = Any
Encoding = Callable[..., Term]

# The other small floats have no infinity, or no -0, or more exponent than z3 can add.
_IEEE = ("f8E3M4", "f8E4M3", "bf16", "f16", "f32", "f64")
_MAX_WIDTH = 256


def kind_of(type: Type) -> str:
    """The letter f, b, u, or i for signed and signless. Empty if there is no term for this element."""
    if not type.has_dtype or type.kind == "memref" or type.odd_width > _MAX_WIDTH:
        return ""
    if type.element == "i1":
        return "b"
    if type.element.startswith("ui"):
        return "u"
    if type.element.startswith(("i", "si")):
        return "i"
    return "f" if type.element in _IEEE else ""


def float_sort(type: Type, context: Any) -> Any:
    limits = ml_dtypes.finfo(type.dtype)
    return z3.FPSort(int(limits.nexp), int(limits.nmant) + 1, context)


def from_bits(bits: Term, type: Type) -> Term:
    return z3.fpBVToFP(bits, float_sort(type, bits.ctx), bits.ctx) if kind_of(type) == "f" else bits


def to_bits(x: Term) -> Term:
    """The term as a bit vector. z3 has only one NaN, so nothing is known of a NaN's bits."""
    if not z3.is_fp(x):
        return x
    bits = z3.fpToIEEEBV(x, x.ctx)
    return z3.If(is_nan(x), z3.FreshConst(bits.sort()), bits)


def is_nan(x: Term) -> Term:
    return z3.fpIsNaN(x, x.ctx)


def is_negative(x: Term) -> Term:
    return z3.fpIsNegative(x, x.ctx)


def bit(condition: Term) -> Term:
    return z3.If(condition, z3.BitVecVal(1, 1, condition.ctx), z3.BitVecVal(0, 1, condition.ctx))


def resized(x: Term, width: int, is_signed: bool) -> Term:
    if width <= x.size():
        return z3.Extract(width - 1, 0, x)
    return (z3.SignExt if is_signed else z3.ZeroExt)(width - x.size(), x)


def converted(x: Term, is_signed: bool, type: Type, to_signed: bool) -> Term:
    """`x` as another type.

    Integers wrap, floats round to the nearest, and a float saturates to an integer.
    """
    context = x.ctx
    if kind_of(type) == "f":
        if z3.is_fp(x):
            return z3.fpFPToFP(z3.RNE(context), x, float_sort(type, context), context)
        wide = resized(x, x.size() + 1, is_signed)
        return z3.fpSignedToFP(z3.RNE(context), wide, float_sort(type, context), context)
    width = width_of(type)
    if not z3.is_fp(x):
        return resized(x, width, is_signed)
    whole, low, high = _whole_and_limits(x, width, to_signed)
    exact = resized(
        z3.fpToSBV(z3.RTZ(context), whole, z3.BitVecSort(width + 1, context), context), width, True
    )
    return z3.If(is_nan(x), 0, z3.If(whole < float(low), low, z3.If(whole >= float(high), high - 1, exact)))


def _fits_integer(x: Term, width: int, is_signed: bool) -> Term:
    whole, low, high = _whole_and_limits(x, width, is_signed)
    return z3.And(whole >= float(low), whole < float(high))


def _whole_and_limits(x: Term, width: int, is_signed: bool) -> tuple[Term, int, int]:
    """The whole part of `x`, in a float wide enough for an integer type's limits, and those limits."""
    context, low = x.ctx, -(2 ** (width - 1)) if is_signed else 0
    if (exponent := width.bit_length() + 1) > x.ebits():
        x = z3.fpFPToFP(z3.RNE(context), x, z3.FPSort(exponent, max(x.sbits(), exponent), context), context)
    return z3.fpRoundToIntegral(z3.RTZ(context), x, context), low, low + 2**width


def where_it_holds(hazard: Hazard, result: Term, operands: Sequence[Term]) -> Term:
    every = [result, *operands]
    width = 2 * max(x.size() if z3.is_bv(x) else 0 for x in every) + 2
    assert hazard.rule
    return hazard.rule(*(_TermOperand(x, width) for x in every))


class _TermOperand:
    """A term as a hazard's rule reads it. Its integers have `width` bits, at which no product wraps."""

    def __init__(self, x: Term, width: int) -> None:
        self._x = x
        if z3.is_bv(x):
            self.bits = x.size()
            self.signed, self.unsigned = resized(x, width, True), resized(x, width, False)
            self.is_zero = x == 0
            self.is_nan = self.is_infinite = z3.BoolVal(False, x.ctx)
        else:
            self.is_zero, self.is_negative = z3.fpIsZero(x, x.ctx), is_negative(x)
            self.is_nan, self.is_infinite = is_nan(x), z3.fpIsInf(x, x.ctx)

    def equals(self, signed: int) -> Term:
        return self._x == signed

    def is_outside(self, bits: int, is_signed: bool) -> Term:
        return z3.Not(_fits_integer(self._x, bits, is_signed))
