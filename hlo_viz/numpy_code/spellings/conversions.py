"""Conversions from one element type to another, and what the range of a type allows."""

from collections.abc import Sequence

import numpy as np

from ...ir import Op, Type, hlo
from ..expressions import Expression
from ..literals import is_native, kind_of
from ..writer import Spelt, Unspelt, Writer, spells


def require_usual_rounding(op: Op) -> None:
    """Gives up on an op with a rounding mode, since NumPy rounds only to the nearest."""
    if op.attr("roundingmode", 0) != 0:
        raise Unspelt


def can_hold(type: Type, numbers: Sequence[int]) -> bool:
    return (
        is_native(type)
        and np.iinfo(type.dtype).min <= min(numbers) <= max(numbers) <= np.iinfo(type.dtype).max
    )


def is_not_negative(code: Expression) -> bool:
    return bool(code.bounds and code.bounds[0] >= 0)


def cast(w: Writer, code: Expression, type: Type, *, is_exact_only: bool = False) -> Expression:
    if is_exact_only and w.style.is_brief:
        return code
    if type.text == "index" and code.shape == ():
        return w.elementwise("int({0})", code)._replace(bounds=code.bounds)
    return w.elementwise("{0}.astype({dtype})", code, dtype=w.dtype(type))


@spells(*hlo("convert"), *(f"arith.{name}" for name in ("extf", "truncf", "convertf", "fptosi")))
def convert(w: Writer, op: Op) -> Spelt:
    (value,) = op.operands
    target = op.result.type
    code, old, new = w.lazy(value), kind_of(value.type), kind_of(target)
    require_usual_rounding(op)
    if new == "b" and op.dialect == "arith":
        return w.elementwise("abs({0}) >= 1", w.strong(code, value.type))
    if value.type.element == target.element:
        return code
    if isinstance(code.number, int | float) and new == "f" and op.id not in w.style.shown:
        with np.errstate(over="ignore"):
            return w.number(value.type.dtype.type(code.number).astype(target.dtype))
    code = w.strong(code, value.type)
    if old == "c" and new != "c":
        code, old = w.elementwise("{0}.real", code), "f"
    if target.element == "bf16" and not w.style.is_brief:
        return w.elementwise("reduce_precision({0}, 8, 7)", cast(w, code, target))
    if new == "b":
        return w.elementwise("{0} != 0", code)
    if old == "f" and new in "iu" and op.dialect != "arith" and not w.style.is_brief:
        return w.elementwise("to_int({0}, {dtype})", code, dtype=w.dtype(target))
    return cast(w, code, target)


@spells(*hlo("reduce_precision"))
def reduce_precision(w: Writer, op: Op) -> Spelt:
    bits = {name: int(op.attr(f"{name}_bits")) for name in ("exponent", "mantissa")}
    return w.elementwise("reduce_precision({0}, {exponent}, {mantissa})", *w.operands(op.operands), **bits)


@spells("arith.fptoui")
def float_to_unsigned(w: Writer, op: Op) -> Spelt:
    if op.result.type.element == "i1":
        return convert(w, op)
    whole = w.elementwise("{0}.astype(np.uint64)", *w.operands(op.operands))
    return cast(w, whole, op.result.type)


@spells(
    *(
        f"arith.{name}"
        for name in ("extsi", "extui", "trunci", "index_cast", "index_castui", "sitofp", "uitofp")
    ),
    *("index.casts", "index.castu"),
)
def cast_integer(w: Writer, op: Op) -> Spelt:
    (value,) = op.operands
    target = op.result.type
    is_unsigned, code = "ui" in op.short_name or op.name == "index.castu", w.lazy(value)
    if target.element == "i1":
        return w.elementwise("{0} & 1 != 0", w.strong(code, value.type))
    if value.type.element == "i1":
        widened = cast(w, w.strong(code, value.type), target)
        return widened if is_unsigned else w.elementwise("-{0}", widened)
    if is_unsigned and not is_not_negative(code):
        return cast(w, w.elementwise("unsigned({0})", w.strong(code, value.type)), target)
    if code.is_weak and code.bounds and kind_of(target) == "i" and can_hold(target, code.bounds):
        return code
    return cast(w, code if target.text == "index" else w.strong(code, value.type), target)


@spells(*hlo("bitcast_convert"), "arith.bitcast", "tensor.bitcast", "vector.bitcast")
def bitcast(w: Writer, op: Op) -> Spelt:
    source, target = op.operands[0].type, op.result.type
    if not w.style.is_brief and not all(
        is_native(type) and type.element != "i1" for type in (source, target)
    ):
        raise Unspelt
    if source.shape == target.shape:
        return w.elementwise("{0}.view({dtype})", *w.operands(op.operands), dtype=w.dtype(target))
    flat = w.code("{0}.ravel().view({1})", w.full(op.operands[0]), w.dtype(target))
    return w.code("{0}.reshape({1})", flat, str(target.static_dims))
