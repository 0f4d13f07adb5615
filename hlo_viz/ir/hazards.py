"""What each op leaves undefined. The checker takes the rules from here, both for its runs and for z3."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from .nodes import Op
from .op_info import define_op, hlo


class Number(Protocol):
    """An operand or a result as a rule reads it. The tester has arrays here, and the prover formulas.

    `signed` and `unsigned` are exact integers, which don't wrap. All the other members are conditions.
    """

    bits: int
    signed: Any
    unsigned: Any
    is_zero: Any
    is_negative: Any
    is_nan: Any
    is_infinite: Any

    def equals(self, signed: int) -> Any: ...

    def is_outside(self, bits: int, is_signed: bool) -> Any:
        """Whether a float's whole part does not fit in such an integer."""


class Hazard(NamedTuple):
    """One way in which an op can leave something undefined. `words` end "the result depends on ...".

    | `kind`        | Where `rule(result, *operands)` holds, or everywhere if there is no rule |
    | "poison"      | the result is undefined, and so is all that is computed from it          |
    | "unspecified" | the result is some value, but nobody says which                          |
    | "either sign" | the result is a zero of either sign                                      |
    | "fatal"       | the whole run is undefined                                               |

    For "frees", the rule takes the operands as arrays, and gives the buffers that are freed.
    A "scoped" result is a buffer that ends with its function, and a "global" one may be a constant.
    "races" is a loop whose rounds run in any order, and "atomic" an op that such rounds may share.
    """

    kind: Literal[
        "poison", "unspecified", "either sign", "fatal", "frees", "scoped", "global", "races", "atomic"
    ]
    words: str
    rule: Callable[..., Any] | None = None


def hazards_of(op: Op) -> Sequence[Hazard]:
    find = op.info.hazards
    return find(op) if find else ()


def fast_math_flags(op: Op) -> set[str]:
    text = op.attributes["fastmath"].text if "fastmath" in op.attributes else ""
    flags = set(text.partition("<")[2].strip(">").replace(",", " ").split()) - {"none"}
    return {"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"} if "fast" in flags else flags


def _any_is(quality: str, *numbers: Number) -> Any:
    found = getattr(numbers[0], quality)
    for number in numbers[1:]:
        found = found | getattr(number, quality)
    return found


_UNWRITTEN = Hazard("unspecified", "an element that was never written")
_POISON = Hazard("poison", "poison")
_FREED = "freed memory"
_RACE = Hazard("races", "the order of a parallel loop's rounds")
_BY_ZERO = Hazard("fatal", "a division by zero", lambda result, a, b: b.is_zero)
_LEAST_BY_MINUS_ONE = Hazard(
    "fatal",
    "a division of the least integer by -1",
    lambda result, a, b: a.equals(-(2 ** (a.bits - 1))) & b.equals(-1),
)
_LONG_SHIFT = Hazard("poison", "a shift by the width or more", lambda result, a, b: b.unsigned >= b.bits)
_NEGATIVE = Hazard("poison", "a negative number where nneg promises none", lambda result, x: x.signed < 0)
_UNLIKE_ZEROS = Hazard(
    "either sign",
    "the choice between -0 and +0",
    lambda result, a, b: a.is_zero & b.is_zero & (a.is_negative != b.is_negative),
)
_BY_FLAG = {
    "nnan": Hazard("poison", "a NaN, against nnan", lambda *numbers: _any_is("is_nan", *numbers)),
    "ninf": Hazard("poison", "an infinity, against ninf", lambda *numbers: _any_is("is_infinite", *numbers)),
    "nsz": Hazard("either sign", "the sign of a zero, under nsz", lambda result, *operands: result.is_zero),
}
_EXACT_RESULTS: dict[str, Callable[..., Any]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "trunci": lambda x: x,
}


# These are cached so that equal ops have equal hazards, which lets z3's answers be cached too.
@cache
def _does_not_fit(kind: Any, is_signed: bool) -> Hazard:
    words = "a float that does not fit in an integer"
    return Hazard(kind, words, lambda result, x: x.is_outside(result.bits, is_signed))


@cache
def _overflow(name: str, flag: str) -> Hazard:
    read = operator.attrgetter("signed" if flag == "nsw" else "unsigned")

    def wraps(result: Number, *operands: Number) -> Any:
        if name == "shli":
            return read(operands[0]) << operands[1].unsigned % result.bits != read(result)
        return _EXACT_RESULTS[name](*map(read, operands)) != read(result)

    return Hazard("poison", f"an overflow, against {flag}", wraps)


@cache
def _inexact(name: str) -> Hazard:
    read = operator.attrgetter("signed" if name.endswith("si") else "unsigned")

    def has_remainder(result: Number, a: Number, b: Number) -> Any:
        undone = read(result) * read(b) if name.startswith("div") else read(result) << b.unsigned % b.bits
        return undone != read(a)

    return Hazard("poison", "a remainder, against exact", has_remainder)


def _of_flags(op: Op) -> list[Hazard]:
    found = [_BY_FLAG[flag] for flag in sorted(fast_math_flags(op) & _BY_FLAG.keys())]
    if "overflowFlags" in op.attributes:
        flags = op.attributes["overflowFlags"].text
        found += [_overflow(op.short_name, flag) for flag in ("nsw", "nuw") if flag in flags]
    if "isExact" in op.attributes:
        found.append(_inexact(op.short_name))
    if "nonNeg" in op.attributes:
        found.append(_NEGATIVE)
    return found


def _define(names: str, *hazards: Hazard) -> None:
    define_op(*names.split(), hazards=lambda op: [*hazards, *_of_flags(op)])


def _of_hlo_division(op: Op) -> list[Hazard]:
    is_integer = op.result.type.element.startswith(("i", "si", "ui"))
    return [_HLO_BY_ZERO] if is_integer else []


def _of_hlo_conversion(op: Op) -> list[Hazard]:
    source, target = op.operands[0].type.element, op.result.type.element
    if source.startswith(("f", "bf")) and target.startswith(("i", "si", "ui")) and target != "i1":
        return [_does_not_fit("unspecified", not target.startswith("u"))]
    return []


def _of_owned_buffers(op: Op) -> list[Hazard]:
    count = op.ints("operandSegmentSizes")[0]

    def freed(*operands: Any) -> list[Any]:
        owned = zip(operands[:count], operands[count : 2 * count], strict=True)
        spared = list(operands[2 * count :])
        found = []
        for buffer, is_owned in owned:
            # It frees each buffer once, however many of its operands that one is.
            if is_owned and not any(np.may_share_memory(buffer, other) for other in spared):
                found.append(buffer)
                spared.append(buffer)
        return found

    return [Hazard("frees", _FREED, freed)]


def _of_new_tensor(op: Op) -> list[Hazard]:
    is_a_copy = any(op.ints("operandSegmentSizes", ())[1:2])
    return [] if is_a_copy else [_UNWRITTEN]


_HLO_BY_ZERO = _BY_ZERO._replace(kind="unspecified")

define_op("arith.*", "math.*", hazards=_of_flags)
_define("arith.divui arith.remui arith.ceildivui index.divu index.remu index.ceildivu", _BY_ZERO)
_define("arith.divsi arith.remsi arith.ceildivsi arith.floordivsi", _BY_ZERO, _LEAST_BY_MINUS_ONE)
_define("index.divs index.rems index.ceildivs index.floordivs", _BY_ZERO, _LEAST_BY_MINUS_ONE)
_define("arith.shli arith.shrsi arith.shrui index.shl index.shrs index.shru", _LONG_SHIFT)
_define("arith.fptosi", _does_not_fit("poison", True))
_define("arith.fptoui", _does_not_fit("poison", False))
_define("arith.maxnumf arith.minnumf", _UNLIKE_ZEROS)
define_op(*hlo("divide", "remainder"), hazards=_of_hlo_division)
define_op(*hlo("convert"), hazards=_of_hlo_conversion)

_define("ub.poison", _POISON)
_define("tensor.empty memref.alloc", _UNWRITTEN)
_define("memref.alloca", _UNWRITTEN, Hazard("scoped", "stack memory whose scope has ended"))
_define("memref.get_global", Hazard("global", "a write to a constant global"))
define_op("bufferization.alloc_tensor", hazards=_of_new_tensor)
_define("memref.dealloc memref.realloc", Hazard("frees", _FREED, lambda buffer, *sizes: [buffer]))
define_op("bufferization.dealloc", hazards=_of_owned_buffers)
_define("scf.parallel scf.forall affine.parallel", _RACE)
_define("memref.atomic_rmw memref.generic_atomic_rmw", Hazard("atomic", "an atomic update"))
