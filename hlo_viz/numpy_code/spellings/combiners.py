"""Recognises the small blocks that NumPy has a word for: a sum, an argmax, the order of a sort."""

from typing import NamedTuple

import numpy as np

from ...ir import Block, Type, Value
from ..expressions import Expression, Piece, joined, listed, one_or_tuple
from ..literals import is_native, kind_of, number_text, splat_of
from ..writer import Writer


class Combiner(NamedTuple):
    """A way to combine elements.

    `binary` is its template, and `method` how an array reduces by it, if it can.
    """

    ufunc: str
    binary: str
    method: str = ""


ADD = Combiner("add", "{0} + {1}", "sum")
_MULTIPLY = Combiner("multiply", "{0} * {1}", "prod")
_MAXIMUM = Combiner("maximum", "np.maximum({0}, {1})", "max")
_MINIMUM = Combiner("minimum", "np.minimum({0}, {1})", "min")
_AND, _OR = Combiner("bitwise_and", "{0} & {1}"), Combiner("bitwise_or", "{0} | {1}")
_XOR = Combiner("bitwise_xor", "{0} ^ {1}")
_COMBINERS = {
    **dict.fromkeys(("add", "addf", "addi"), ADD),
    **dict.fromkeys(("multiply", "mul", "mulf", "muli"), _MULTIPLY),
    **dict.fromkeys(("maximum", "maximumf", "maxsi"), _MAXIMUM),
    **dict.fromkeys(("minimum", "minimumf", "minsi"), _MINIMUM),
    **{"and": _AND, "andi": _AND, "or": _OR, "ori": _OR, "xor": _XOR, "xori": _XOR},
    **{"maxnumf": Combiner("fmax", "np.fmax({0}, {1})"), "minnumf": Combiner("fmin", "np.fmin({0}, {1})")},
}
_ON_BITS = {
    **dict.fromkeys(("and", "andi", "multiply", "mul", "muli", "minimum"), _AND._replace(method="all")),
    **dict.fromkeys(("or", "ori", "maximum"), _OR._replace(method="any")),
    **dict.fromkeys(("xor", "xori", "addi"), _XOR),
}
_COMMUTATIVE = ("and", "or", "xor", "EQ", "NE")
# The outline of JAX's key for sorting a float `@`: all zeros are alike, and so are all NaNs.
TIDIED = "select(NE(@, @), nan, select(EQ(0, @), 0, @))"
_DEEPEST = 8


def named_combiner(name: str, type: Type) -> Combiner | None:
    return (_ON_BITS if type.element == "i1" else _COMBINERS).get(name)


def combiner_of(w: Writer, block: Block) -> Combiner | None:
    """The combiner of a block that only combines its two arguments, or None."""
    results = block.terminator.operands
    op = w.uses.definer(results[0]) if len(results) == 1 else None
    if op and len(block.arguments) == 2 and set(map(w.uses.source, op.operands)) == set(block.arguments):
        return named_combiner(op.short_name, results[0].type) if op.dialect != "tosa" else None
    return None


def is_neutral(combiner: Combiner, start: Expression, type: Type) -> bool:
    """Whether combining with `start` changes nothing."""
    if start.number is None:
        return False
    if combiner in (_MAXIMUM, _MINIMUM) and kind_of(type) in "iu":
        if not is_native(type):
            return False
        limits = np.iinfo(type.dtype)
        return start.number == (limits.min if combiner is _MAXIMUM else limits.max)
    if combiner in (_OR, _XOR):
        return start.number == 0
    neutrals = {"sum": 0, "prod": 1, "max": -np.inf, "min": np.inf, "all": True, "any": False}
    return start.number == neutrals.get(combiner.method)


def reduced(
    w: Writer,
    combiner: Combiner,
    x: Expression,
    axes: tuple[int, ...],
    rank: int,
    start: Expression | None,
    type: Type,
    *,
    may_be_empty: bool = False,
) -> Expression:
    """`x` reduced over `axes`, and combined with `start`, which may be a whole array."""
    options: list[Piece] = [] if len(axes) == rank and combiner.method else [one_or_tuple(axes)]
    if (
        combiner in (ADD, _MULTIPLY)
        and kind_of(type) in "iu"
        and type.dtype.itemsize < 8
        and not w.style.is_brief
    ):
        options.append(f"dtype={w.dtype(type)}")  # Or NumPy would widen it.
    if start and start.shape == () and may_be_empty and not w.style.is_brief:
        options.append(joined("initial=", start))
        start = None
    if combiner.method:
        code = w.code(f"{{0}}.{combiner.method}({{1}})", x, listed(options))
    else:
        code = w.code(f"np.{combiner.ufunc}.reduce({{0}}, {{1}})", x, listed(options))
    return (
        code if start is None or is_neutral(combiner, start, type) else w.code(combiner.binary, start, code)
    )


def outline(w: Writer, value: Value, names: dict[Value, str], depth: int = _DEEPEST) -> str:
    """How a value comes from named ones, such as `select(NE(a, a), nan, a)`. Fusions leave no trace in it."""
    value = w.uses.source(value)
    op = w.uses.definer(value) or (w.graph.definer(value) if w.graph else None)
    if value in names or op is None or not depth:
        return names.get(value, "?")
    if (element := splat_of(op)) is not None:
        return number_text(element, "")
    if op.info.broadcasts and op.operands[0].type == value.type:
        return outline(w, op.operands[0], names, depth)
    name = op.attr("comparison_direction", op.short_name.removesuffix("_convert"))
    operands = [outline(w, operand, names, depth - 1) for operand in op.operands[:3]]
    if name in _COMMUTATIVE:
        operands.sort()
    if op.attr("compare_type") == "TOTALORDER":
        name += "!"
    return f"{name}({', '.join(operands)})"
