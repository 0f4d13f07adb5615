"""What the elementwise ops of stablehlo and arith mean, for z3. The tests hold each to the interpreter."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

import z3

from ...execute.dialects.numbers import width_of
from ...ir import Type
from . import terms
from .terms import Encoding, Term, bit, is_nan, is_negative, kind_of, resized


def _rounded(function: Encoding, mode: Encoding = z3.RNE) -> Encoding:
    return lambda *operands: function(mode(operands[0].ctx), *operands, operands[0].ctx)


def _extreme(is_maximum: bool, nan_wins: bool, a: Term, b: Term) -> Term:
    is_less = z3.Or(a < b, z3.And(is_negative(a), z3.Not(is_negative(b))))
    ordered = z3.If(is_less, b, a) if is_maximum else z3.If(is_less, a, b)
    return z3.If(is_nan(a), a if nan_wins else b, z3.If(is_nan(b), b if nan_wins else a, ordered))


def _negated(x: Term) -> Term:
    """The float with its sign flipped. `-x` would be made in z3's global context."""
    return z3.fpNeg(x, x.ctx)


def _float_sign(x: Term) -> Term:
    one = z3.FPVal(1.0, None, x.sort(), x.ctx)
    return z3.If(x > 0, one, z3.If(x < 0, _negated(one), x))


def _count_ones(x: Term) -> Term:
    return sum(resized(z3.Extract(at, at, x), x.size(), False) for at in range(x.size()))


def _count_leading_zeros(x: Term) -> Term:
    count = z3.BitVecVal(x.size(), x.size(), x.ctx)
    for at in range(x.size()):
        count = z3.If(z3.Extract(at, at, x) == 1, x.size() - 1 - at, count)
    return count


def _signed_quotient(a: Term, b: Term) -> Term:
    return z3.If(b == 0, -1, a / b)


def _rounded_quotient(is_upward: bool, a: Term, b: Term) -> Term:
    falls_short = z3.And(z3.SRem(a, b) != 0, ((a < 0) == (b < 0)) == is_upward)
    return z3.If(falls_short, a / b + (1 if is_upward else -1), a / b)


# For each op, its encoding for each group of element kinds.
HLO: dict[str, dict[str, Encoding]] = {
    "abs": {"i": lambda x: z3.If(x < 0, -x, x), "f": lambda x: z3.fpAbs(x, x.ctx)},
    "add": {"b": operator.or_, "iu": operator.add, "f": _rounded(z3.fpAdd)},
    "and": {"biu": operator.and_},
    "ceil": {"f": _rounded(z3.fpRoundToIntegral, z3.RTP)},
    "count_leading_zeros": {"iu": _count_leading_zeros},
    "divide": {"i": _signed_quotient, "u": z3.UDiv, "f": _rounded(z3.fpDiv)},
    "floor": {"f": _rounded(z3.fpRoundToIntegral, z3.RTN)},
    "is_finite": {"f": lambda x: bit(z3.Not(z3.Or(is_nan(x), z3.fpIsInf(x, x.ctx))))},
    "maximum": {
        "i": lambda a, b: z3.If(a < b, b, a),
        "bu": lambda a, b: z3.If(z3.ULT(a, b), b, a),
        "f": partial(_extreme, True, True),
    },
    "minimum": {
        "i": lambda a, b: z3.If(a < b, a, b),
        "bu": lambda a, b: z3.If(z3.ULT(a, b), a, b),
        "f": partial(_extreme, False, True),
    },
    "multiply": {"biu": operator.mul, "f": _rounded(z3.fpMul)},
    "negate": {"iu": operator.neg, "f": _negated},
    "not": {"biu": operator.invert},
    "or": {"biu": operator.or_},
    "popcnt": {"iu": _count_ones},
    "remainder": {"i": z3.SRem, "u": z3.URem},
    "round_nearest_afz": {"f": _rounded(z3.fpRoundToIntegral, z3.RNA)},
    "round_nearest_even": {"f": _rounded(z3.fpRoundToIntegral)},
    "shift_left": {"iu": operator.lshift},
    "shift_right_arithmetic": {"iu": operator.rshift},
    "shift_right_logical": {"iu": z3.LShR},
    "sign": {"i": lambda x: z3.If(x < 0, -1, z3.If(x > 0, 1, x)), "f": _float_sign},
    "sqrt": {"f": _rounded(z3.fpSqrt)},
    "subtract": {"iu": operator.sub, "f": _rounded(z3.fpSub)},
    "xor": {"biu": operator.xor},
}


def _hlo(name: str, kind: str) -> Encoding | None:
    return next((each for kinds, each in HLO.get(name, {}).items() if kind in kinds), None)


# The ops that are one of the above, on this kind of element.
_LIKE_HLO = """
    addi:add:i subi:subtract:i muli:multiply:i andi:and:i ori:or:i xori:xor:i shli:shift_left:i
    shrsi:shift_right_arithmetic:i shrui:shift_right_logical:u divsi:divide:i divui:divide:u
    remsi:remainder:i remui:remainder:u maxsi:maximum:i maxui:maximum:u minsi:minimum:i minui:minimum:u
    addf:add:f subf:subtract:f mulf:multiply:f divf:divide:f negf:negate:f
    maximumf:maximum:f minimumf:minimum:f
"""
ARITH: dict[str, Any] = {
    **{name: _hlo(like, kind) for name, like, kind in (row.split(":") for row in _LIKE_HLO.split())},
    "ceildivsi": partial(_rounded_quotient, True),
    "floordivsi": partial(_rounded_quotient, False),
    "ceildivui": lambda a, b: z3.If(z3.URem(a, b) != 0, z3.UDiv(a, b) + 1, z3.UDiv(a, b)),
    "maxnumf": partial(_extreme, True, False),
    "minnumf": partial(_extreme, False, False),
}
CASTS = (
    *("extsi", "extui", "trunci", "index_cast", "index_castui"),
    *("sitofp", "uitofp", "fptosi", "fptoui", "extf", "truncf"),
)
_SIGNED = operator.lt, operator.le, operator.gt, operator.ge
_UNSIGNED = z3.ULT, z3.ULE, z3.UGT, z3.UGE
_CMPI = operator.eq, operator.ne, *_SIGNED, *_UNSIGNED
_DIRECTIONS = "EQ", "NE", "LT", "LE", "GT", "GE"
# The attributes that an encoding reads, and those that only add hazards. An op with any other has none.
ATTRIBUTES = "predicate", "comparison_direction", "compare_type"
FLAGS = "overflowFlags", "fastmath", "isExact", "nonNeg"


def encoder(
    name: str, attributes: Mapping[str, Any], operands: Sequence[Type], result: Type
) -> Encoding | None:
    """A function from the operands' terms to the result's, or None if the op has no encoding."""
    dialect, _, name = name.partition(".")
    if not operands or not all(map(kind_of, (*operands, result))):
        return None
    if name == "select":
        return lambda condition, a, b: z3.If(condition == 1, a, b)
    if name in ("bitcast", "bitcast_convert") and width_of(operands[0]) == width_of(result):
        return lambda x: terms.from_bits(terms.to_bits(x), result)
    if dialect == "arith":
        return _arith_function(name, attributes, result)
    if dialect in ("stablehlo", "mhlo"):
        return _hlo_function(name, attributes, kind_of(operands[0]), result)
    return None


def _hlo_function(name: str, attributes: Mapping[str, Any], kind: str, result: Type) -> Encoding | None:
    if name == "convert" and kind_of(result) == "b":
        return lambda x: bit(z3.Not(z3.fpIsZero(x, x.ctx)) if kind == "f" else x != 0)
    if name == "convert":
        return lambda x: terms.converted(x, kind == "i", result, kind_of(result) == "i")
    if name == "clamp":
        least, greatest = (_hlo(each, kind) for each in ("minimum", "maximum"))
        assert least and greatest
        return lambda low, x, high: least(greatest(x, low), high)
    if name != "compare":
        return _hlo(name, kind)
    if attributes.get("compare_type") == "TOTALORDER":
        return None
    equalities = (operator.eq, operator.ne) if kind != "f" else (_equals, lambda a, b: z3.Not(_equals(a, b)))
    relations = *equalities, *(_SIGNED if kind in "if" else _UNSIGNED)
    return lambda a, b: bit(relations[_DIRECTIONS.index(attributes["comparison_direction"])](a, b))


def _equals(a: Term, b: Term) -> Term:
    return z3.fpEQ(a, b, a.ctx)


def _compare_floats(predicate: int, a: Term, b: Term) -> Term:
    """`arith.cmpf`. Its predicates are false, six ordered ones, ord, the six unordered, uno and true."""
    equal, less, greater, unordered = _equals(a, b), a < b, a > b, z3.Or(is_nan(a), is_nan(b))
    six = [equal], [greater], [greater, equal], [less], [less, equal], [less, greater]
    every = [less, equal, greater]
    cases = [], *six, every, *([*each, unordered] for each in six), [unordered], [*every, unordered]
    return reduce(z3.Or, cases[predicate], z3.BoolVal(False, a.ctx))


def _arith_function(name: str, attributes: Mapping[str, Any], result: Type) -> Encoding | None:
    if name == "cmpi":
        return lambda a, b: bit(_CMPI[attributes["predicate"]](a, b))
    if name == "cmpf":
        return lambda a, b: bit(_compare_floats(attributes["predicate"], a, b))
    if name in CASTS:
        is_signed = "ui" not in name
        return lambda x: terms.converted(x, is_signed, result, is_signed)
    return ARITH.get(name)
