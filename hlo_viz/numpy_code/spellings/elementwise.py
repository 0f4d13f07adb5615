"""Arithmetic and comparisons, of StableHLO and of MLIR's own dialects.

Most ops need only a row in one of the tables, with a template as `viz.define_op(numpy=...)` takes it. An op
whose code depends on its types has a function under `@spells`, which gets the `Writer` as `w`. It returns
the result's code (`Spelt`), or raises `Unspelt` to have the op written as a call under its own name.

- `w.lazy(value)` is an operand's code, which may leave broadcasting to NumPy, or be a bare Python number.
  Such a number `is_weak`: it takes the type of the array that it meets.
- `w.strong(code, type)` gives a weak number its type. `w.operands(values)` does so only where it is needed.
- `w.let(code)` names code that a template uses twice.
- `w.bind(value, code)` makes code a result. `w.fresh` also says that it is a new array, free to store into.
"""

import operator

import numpy as np

from ...ir import Op, Type, Value, define_op, hlo
from ...ir.enums import COMPARISONS, INTEGER_PREDICATES
from ..expressions import Expression, fields_of
from ..literals import is_native, kind_of
from ..templates import filled_from
from ..writer import SpellingRule, Spelt, Unspelt, Writer, spells
from .combiners import TIDIED, outline
from .conversions import can_hold, cast, is_not_negative, require_usual_rounding

_AS_IN_NUMPY = "sin cos tan sinh cosh tanh exp2 log log2 sqrt cbrt ceil floor"
_INVERSES = "sin cos tan sinh cosh tanh"
_FUNCTIONS = {
    **{name: f"np.{name}({{0}})" for name in _AS_IN_NUMPY.split()},
    **{f"a{name}": f"np.arc{name}({{0}})" for name in _INVERSES.split()},
    **{name: f"{name}({{0}})" for name in ("erf", "erfc")},
    "atan2": "np.arctan2({0}, {1})",
    "rsqrt": "1 / np.sqrt({0})",
}
_HLO = {
    **_FUNCTIONS,
    "negate": "-{0}",
    **{"and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}", "shift_left": "{0} << {1}"},
    "abs": "abs({0})",
    "clamp": "np.clip({1}, {0}, {2})",
    "complex": "to_complex({0}, {1})",
    "conj": "np.conj({0})",
    "cosine": "np.cos({0})",
    "count_leading_zeros": "leading_zeros({0})",
    "erf_inv": "erf_inv({0})",
    "exponential": "np.exp({0})",
    "exponential_minus_one": "np.expm1({0})",
    "imag": "{0}.imag",
    "is_finite": "np.isfinite({0})",
    "is_inf": "np.isinf({0})",
    "is_neg_inf": "np.isneginf({0})",
    "is_pos_inf": "np.isposinf({0})",
    "log_plus_one": "np.log1p({0})",
    "logistic": "1 / (1 + np.exp(-{0}))",
    "real": "{0}.real",
    "round_nearest_afz": "round_away({0})",
    "round_nearest_even": "np.rint({0})",
    "sign": "np.sign({0})",
    "sine": "np.sin({0})",
    "square": "{0} ** 2",
}
_MATH = {
    **_FUNCTIONS,
    **{name: f"np.{name}({{0}})" for name in ("exp", "expm1", "log10", "log1p", "trunc")},
    **{name: f"np.{name}({{0}})" for name in ("isfinite", "isinf", "isnan")},
    **{"absf": "abs({0})", "absi": "abs({0})", "powf": "{0} ** {1}", "fma": "fma({0}, {1}, {2})"},
    "clampf": "np.clip({0}, {1}, {2})",
    "copysign": "np.copysign({0}, {1})",
    "ctlz": "leading_zeros({0})",
    "ipowi": "int_power({0}, {1})",
    "round": "round_away({0})",
    "roundeven": "np.rint({0})",
}
_COMPLEX = {
    **{
        name: _MATH[name]
        for name in ("cos", "sin", "tan", "tanh", "exp", "expm1", "log", "log1p", "sqrt", "rsqrt")
    },
    **{"add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}", "neg": "-{0}"},
    **{"eq": "{0} == {1}", "neq": "{0} != {1}", "pow": "{0} ** {1}", "re": "{0}.real", "im": "{0}.imag"},
    **{name: _HLO[name] for name in ("abs", "conj", "sign")},
    **{"angle": "np.angle({0})", "create": _HLO["complex"]},
}
_ARITH = {
    **{"addf": "{0} + {1}", "subf": "{0} - {1}", "mulf": "{0} * {1}", "divf": "{0} / {1}", "negf": "-{0}"},
    **{"maximumf": "np.maximum({0}, {1})", "minimumf": "np.minimum({0}, {1})", "remf": "np.fmod({0}, {1})"},
    **{"maxnumf": "np.fmax({0}, {1})", "minnumf": "np.fmin({0}, {1})"},
}
# With "si" or "ui" after the name. A division by zero is undefined here, so it needs no guard.
_WITH_SIGN = {
    **{"div": "trunc_divide({0}, {1})", "floordiv": "{0} // {1}", "ceildiv": "-(-{0} // {1})"},
    **{"rem": "np.fmod({0}, {1})", "max": "np.maximum({0}, {1})", "min": "np.minimum({0}, {1})"},
    "shr": "{0} >> {1}",
}
_NOT_NEGATIVE = {"div": "{0} // {1}", "rem": "{0} % {1}"}
_SUMS = {"add": ("+", operator.add), "sub": ("-", operator.sub), "mul": ("*", operator.mul)}
_SIGNS = {direction: sign for sign, direction in COMPARISONS.items()}
# By the number of arith.cmpf's predicate: false, the ordered ones, the unordered ones, and true.
_FLOAT_PREDICATES = (
    "np.isnan({0}) & np.isnan({1}) & False",
    *("{0} == {1}", "{0} > {1}", "{0} >= {1}", "{0} < {1}", "{0} <= {1}", "({0} < {1}) | ({0} > {1})"),
    "~(np.isnan({0}) | np.isnan({1}))",
    *("~(({0} < {1}) | ({0} > {1}))", "~({0} <= {1})", "~({0} < {1})", "~({0} >= {1})", "~({0} > {1})"),
    *("{0} != {1}", "np.isnan({0}) | np.isnan({1})", "np.isnan({0}) | np.isnan({1}) | True"),
)


def template_rule(template: str) -> SpellingRule:
    """The spelling of an elementwise op by a template, unless the op has a rounding mode of its own."""

    def write(w: Writer, op: Op) -> Spelt:
        require_usual_rounding(op)
        if any(isinstance(field, str) for field in fields_of(template)):
            return filled_from(w, op, template)
        return w.elementwise(template, *w.operands(op.operands))

    return SpellingRule(write)


for _dialects, _table in (
    (("stablehlo", "mhlo", "chlo"), _HLO),
    (("math",), _MATH),
    (("complex",), _COMPLEX),
    (("arith",), _ARITH),
):
    for _name, _text in _table.items():
        define_op(*(f"{dialect}.{_name}" for dialect in _dialects), numpy=template_rule(_text))
define_op("vector.fma", numpy=template_rule(_MATH["fma"]))


@spells(
    *hlo("add", "subtract", "multiply"),
    *("arith.addi", "arith.subi", "arith.muli", "index.add", "index.sub", "index.mul"),
)
def sum_or_product(w: Writer, op: Op) -> Spelt:
    sign, function = _SUMS[op.short_name[:3]]
    type = op.result.type
    if type.element == "i1" and op.dialect == "arith":
        sign = "&" if sign == "*" else "^"
    a, b = codes = [w.lazy(value) for value in op.operands]
    bounds = None
    if a.bounds and b.bounds and kind_of(type) in "iu":
        ends = [function(x, y) for x in a.bounds for y in b.bounds]
        bounds = (min(ends), max(ends)) if can_hold(type, ends) else None
    # Python's integers will do for an index, and wherever nothing can wrap.
    is_weak = a.is_weak and b.is_weak and (bounds is not None or type.text == "index")
    if not is_weak:
        codes = w.operands(op.operands)
    if sign == "+" and isinstance(b.number, int | float) and b.number < 0 and _has_negative(b.number, type):
        sign, codes[1] = "-", w.number(-type.dtype.type(b.number))._replace(op=b.op)
    code = w.elementwise(f"{{0}} {sign} {{1}}", *codes)._replace(is_weak=is_weak, bounds=bounds)
    if code.shape and code.shape == type.shape:
        w.fresh(op.result, code)
    else:
        w.bind(op.result, code)
    return None


def _has_negative(number: float, type: Type) -> bool:
    return is_native(type) and (kind_of(type) == "f" or number > np.iinfo(type.dtype).min)


@spells(*hlo("maximum", "minimum"))
def extreme(w: Writer, op: Op) -> Spelt:
    codes = [w.lazy(value) for value in op.operands]
    neutral = -np.inf if op.short_name == "maximum" else np.inf
    others = [code for code in codes if code.number != neutral]
    if op.id not in w.style.shown and len(others) < len(codes):
        return (others or codes)[0]
    return w.elementwise(f"np.{op.short_name}({{0}}, {{1}})", *w.operands(op.operands))


@spells(*hlo("divide", "remainder"))
def division(w: Writer, op: Op) -> Spelt:
    a, b = w.operands(op.operands)
    kind, is_division = kind_of(op.result.type), op.short_name == "divide"
    is_safe = bool(b.bounds and b.bounds[0] > 0)
    if kind in "fc":
        template = "{0} / {1}" if is_division else "np.fmod({0}, {1})"
    elif is_safe and (kind == "u" or is_not_negative(w.lazy(op.operands[0]))):
        template = _NOT_NEGATIVE[op.short_name[:3]]
    elif is_division:
        template = "trunc_divide({0}, {1})"
    else:
        template = "np.fmod({0}, {1})" if is_safe or w.style.is_brief else "trunc_remainder({0}, {1})"
    return w.elementwise(template, a, b)


@spells(*hlo("power"))
def power(w: Writer, op: Op) -> Spelt:
    a, b = w.operands(op.operands)
    is_plain = kind_of(op.result.type) != "i" or is_not_negative(b) or w.style.is_brief
    return w.elementwise("{0} ** {1}" if is_plain else "int_power({0}, {1})", a, b)


@spells("math.fpowi")
def float_to_integer_power(w: Writer, op: Op) -> Spelt:
    return cast(w, w.elementwise("{0} ** {1}", *w.operands(op.operands)), op.result.type, is_exact_only=True)


@spells(*hlo("not"))
def not_(w: Writer, op: Op) -> Spelt:
    return _inverted(w, op.operands[0])


def _inverted(w: Writer, value: Value) -> Expression:
    if value.type.element == "i1" and w.lazy(value).shape == ():
        return w.elementwise("not {0}", w.lazy(value))._replace(is_weak=True)
    return w.elementwise("~{0}", *w.operands([value]))


@spells(
    *hlo("and", "or", "xor"), "arith.andi", "arith.ori", "arith.xori", "index.and", "index.or", "index.xor"
)
def bitwise(w: Writer, op: Op) -> Spelt:
    name = op.short_name.removesuffix("i")
    a, b = map(w.lazy, op.operands)
    if name == "xor" and b.number is True:
        return _inverted(w, op.operands[0])
    if name != "xor" and op.result.type.element == "i1" and a.shape == b.shape == ():
        return w.elementwise(f"{{0}} {name} {{1}}", a, b)._replace(is_weak=a.is_weak or b.is_weak)
    return w.elementwise(_HLO[name], *w.operands(op.operands))


define_op("arith.shli", "index.shl", numpy=template_rule(_HLO["shift_left"]))


@spells(*hlo("shift_right_logical", "shift_right_arithmetic"))
def shift_right(w: Writer, op: Op) -> Spelt:
    return _read_as(w, op, "u" if op.short_name.endswith("logical") else "i", "{0} >> {1}")


@spells(
    *(f"arith.{name}{sign}" for name in _WITH_SIGN for sign in ("si", "ui")),
    *(f"index.{name}{sign}" for name in _WITH_SIGN for sign in "su"),
)
def with_sign(w: Writer, op: Op) -> Spelt:
    stem = op.short_name.removesuffix("i")
    name, sign = stem[:-1], stem[-1]
    codes = [w.lazy(value) for value in op.operands]
    is_plain = all(map(is_not_negative, codes))
    template = _NOT_NEGATIVE.get(name, _WITH_SIGN[name]) if is_plain or sign == "u" else _WITH_SIGN[name]
    if (
        op.result.type.text == "index"
        and codes[0].shape == codes[1].shape == ()
        and (is_plain or sign == "s")
    ):
        return w.elementwise(template.replace("np.maximum", "max").replace("np.minimum", "min"), *codes)
    if name == "ceildiv":
        template = "{0} // {1} + ({0} % {1} != 0)"
    return _read_as(w, op, "u" if sign == "u" and not is_plain else "i", template)


def _read_as(w: Writer, op: Op, kind: str, template: str) -> Expression:
    """The op on integers that it reads as signed or as unsigned, whatever their type says."""
    type = op.operands[0].type
    if kind_of(type) == kind:
        return w.elementwise(template, *w.operands(op.operands))
    if not is_native(type) or type.element == "i1":
        raise Unspelt
    there, back = ("unsigned({0})", "signed({0})") if kind == "u" else ("signed({0})", "unsigned({0})")
    codes = [w.lazy(value) for value in op.operands]
    for place, code in enumerate(codes):
        if place == 0 or code.number is None or not is_not_negative(code):
            codes[place] = w.let(w.elementwise(there, w.strong(code, type)))
    result = w.elementwise(template, *codes)
    return result if op.result.type.element == "i1" or w.style.is_brief else w.elementwise(back, result)


@spells(*hlo("popcnt"), "math.ctpop")
def count_ones(w: Writer, op: Op) -> Spelt:
    count = w.elementwise("np.bitwise_count(unsigned({0}))", *w.operands(op.operands))
    return cast(w, count, op.result.type, is_exact_only=True)


@spells("math.cttz")
def count_trailing_zeros(w: Writer, op: Op) -> Spelt:
    (x,) = map(w.let, w.operands(op.operands))
    count = w.elementwise("np.bitwise_count(unsigned(~{0} & ({0} - 1)))", x)
    return cast(w, count, op.result.type, is_exact_only=True)


@spells(*hlo("compare"))
def compare(w: Writer, op: Op) -> Spelt:
    template, type = f"{{0}} {_SIGNS[op.attr('comparison_direction')]} {{1}}", op.operands[0].type
    if op.attr("compare_type") == "TOTALORDER" and kind_of(type) == "f":
        return w.elementwise(template, *(_sort_key(w, op, value) for value in op.operands))
    if "!=" in template and kind_of(type) == "f" and op.operands[0] is op.operands[1]:
        return w.elementwise("np.isnan({0})", w.lazy(op.operands[0]))
    return _compared(w, op, template)


def _sort_key(w: Writer, comparison: Op, value: Value) -> Expression:
    """The code of what a comparison in total order compares in place of a float.

    Before it sorts, JAX makes all zeros alike and all NaNs alike, with two selects (`TIDIED` is their
    outline). `nan_last(x)` stands for both, except where a change is about those selects, and must show them.
    """
    outer = w.uses.definers.get(value)
    inner = w.uses.definers.get(outer.operands[-1]) if outer and outer.operands else None
    if outer and inner and inner.operands:
        x, shown = inner.operands[-1], w.style.shown
        must_show_selects = comparison.id not in shown and (outer.id in shown or inner.id in shown)
        if not must_show_selects and outline(w, value, {w.uses.source(x): "@"}) == TIDIED:
            return w.elementwise("nan_last({0})", w.strong(w.lazy(x), x.type))
    return w.elementwise("total_order({0})", w.strong(w.lazy(value), value.type))


def _compared(w: Writer, op: Op, template: str) -> Expression:
    a, b = map(w.lazy, op.operands)
    if kind_of(op.operands[0].type) in "iu":
        return w.elementwise(template, a, b)._replace(is_weak=a.is_weak and b.is_weak)
    return w.elementwise(template, *w.operands(op.operands))


@spells("arith.cmpi", "index.cmp")
def compare_integers(w: Writer, op: Op) -> Spelt:
    predicate = INTEGER_PREDICATES[op.attr("predicate")] if op.dialect == "arith" else op.attr("pred")
    sign = _SIGNS[predicate[-2:].upper()]
    is_one_bit, is_unsigned = op.operands[0].type.element == "i1", predicate.startswith("u")
    if is_one_bit and predicate.startswith("s"):  # As a signed number, true is -1.
        return _compared(w, op, f"{{1}} {sign} {{0}}")
    if is_unsigned and not is_one_bit and not all(is_not_negative(w.lazy(value)) for value in op.operands):
        return _read_as(w, op, "u", f"{{0}} {sign} {{1}}")
    return _compared(w, op, f"{{0}} {sign} {{1}}")


@spells("arith.cmpf")
def compare_floats(w: Writer, op: Op) -> Spelt:
    return w.elementwise(_FLOAT_PREDICATES[op.attr("predicate")], *map(w.let, w.operands(op.operands)))


@spells(*hlo("select"), "arith.select")
def select(w: Writer, op: Op) -> Spelt:
    condition, a, b = map(w.lazy, op.operands)
    if condition.shape == () and (a.shape == b.shape == () or op.result.type.kind in ("memref", "other")):
        return w.elementwise("{1} if {0} else {2}", condition, a, b)._replace(is_weak=a.is_weak or b.is_weak)
    return w.elementwise("np.where({0}, {1}, {2})", condition, *w.operands(op.operands[1:]))


@spells("chlo.next_after")
def next_after(w: Writer, op: Op) -> Spelt:
    if not is_native(op.result.type):
        raise Unspelt
    return w.elementwise("np.nextafter({0}, {1})", *w.operands(op.operands))
