"""The tosa ops of a network of floats. Those that quantise are left under their own names."""

import numpy as np

from ...ir import Op, Value, define_op
from ..expressions import listed, tupled
from ..literals import kind_of
from ..writer import Spelt, Unspelt, Writer, spells
from .combiners import named_combiner, reduced
from .constants import array_code
from .conversions import cast
from .elementwise import template_rule
from .shapes import reshaped, transposed, with_padding
from .subscripts import bind_slice, window

_ON_BITS = {"and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}", "not": "~{0}"}
_TEMPLATES = {
    **{name: f"np.{name}({{0}})" for name in ("ceil", "cos", "exp", "floor", "log", "sin", "tanh")},
    **{"add": "{0} + {1}", "sub": "{0} - {1}", "pow": "{0} ** {1}", "reciprocal": "1 / {0}"},
    **{"equal": "{0} == {1}", "greater": "{0} > {1}", "greater_equal": "{0} >= {1}"},
    **{f"{kind}_{name}": template for kind in ("bitwise", "logical") for name, template in _ON_BITS.items()},
    "abs": "abs({0})",
    "erf": "erf({0})",
    "intdiv": "trunc_divide({0}, {1})",
    "rsqrt": "1 / np.sqrt({0})",
    "select": "np.where({0}, {1}, {2})",
    "sigmoid": "1 / (1 + np.exp(-{0}))",
}
_REDUCTIONS = {"all": "and", "any": "or", "product": "mul", "sum": "add", "max": "maximum", "min": "minimum"}

for _name, _template in _TEMPLATES.items():
    define_op(f"tosa.{_name}", numpy=template_rule(_template))


def _require_plain(w: Writer, op: Op, *offsets: Value) -> None:
    """Gives up on an op with a zero point or a shift other than 0, or one that ignores NaN."""
    if op.attr("nan_mode") == "IGNORE" or any(w.lazy(value).number != 0 for value in offsets):
        raise Unspelt


def _sizes(w: Writer, shape: Value) -> tuple[int, ...]:
    op = w.uses.definer(shape) or (w.graph.definer(shape) if w.graph else None)
    if not op or op.name != "tosa.const_shape":
        raise Unspelt
    return op.ints("values")


@spells("tosa.const")
def constant(w: Writer, op: Op) -> Spelt:
    attribute, type = op.attributes["values"], op.result.type
    if not attribute.is_elided and type.size == 1:
        return w.number(np.asarray(attribute.value, type.dtype).flat[0])
    return array_code(w, op, "values", type)


@spells("tosa.const_shape")
def constant_shape(w: Writer, op: Op) -> Spelt:
    return tupled(op.ints("values"))


@spells("tosa.identity")
def identity(w: Writer, op: Op) -> Spelt:
    return w.lazy(op.operands[0])


@spells("tosa.mul", "tosa.maximum", "tosa.minimum")
def binary(w: Writer, op: Op) -> Spelt:
    _require_plain(w, op, *op.operands[2:])
    if op.operands[0].type.element != op.result.type.element:
        raise Unspelt
    template = "{0} * {1}" if op.short_name == "mul" else f"np.{op.short_name}({{0}}, {{1}})"
    return w.elementwise(template, *w.operands(op.operands[:2]))


@spells("tosa.negate")
def negate(w: Writer, op: Op) -> Spelt:
    if kind_of(op.result.type) != "f":
        raise Unspelt
    return w.elementwise("-{0}", *w.operands(op.operands[:1]))


@spells("tosa.clamp")
def clamp(w: Writer, op: Op) -> Spelt:
    _require_plain(w, op)
    low, high = (w.number(op.result.type.dtype.type(op.attributes[n].value)) for n in ("min_val", "max_val"))
    return w.elementwise("np.clip({0}, {1}, {2})", *w.operands(op.operands), low, high)


@spells("tosa.cast")
def cast_(w: Writer, op: Op) -> Spelt:
    (code,) = w.operands(op.operands)
    type = op.result.type
    if kind_of(op.operands[0].type) == "f" and kind_of(type) in "iu":
        return w.elementwise("to_int(np.rint({0}), {dtype})", code, dtype=w.dtype(type))
    return cast(w, code, type)


@spells("tosa.matmul")
def matmul(w: Writer, op: Op) -> Spelt:
    _require_plain(w, op, *op.operands[2:])
    if op.operands[0].type.element != op.result.type.element:
        raise Unspelt
    return w.code("{0} @ {1}", *map(w.full, op.operands[:2]))


@spells(*(f"tosa.reduce_{name}" for name in _REDUCTIONS))
def reduce(w: Writer, op: Op) -> Spelt:
    _require_plain(w, op)
    (x,) = op.operands
    axis = int(op.attr("axis"))
    combiner = named_combiner(_REDUCTIONS[op.short_name.removeprefix("reduce_")], x.type)
    if combiner is None:
        raise Unspelt
    total = reduced(w, combiner, w.full(x), (axis,), x.type.rank, None, x.type)
    return w.code("{0}[{1}]", total, listed([*[":"] * axis, "None"]))


@spells("tosa.argmax")
def argmax(w: Writer, op: Op) -> Spelt:
    _require_plain(w, op)
    places = w.code("{0}.argmax({1})", w.full(op.operands[0]), int(op.attr("axis")))
    return cast(w, places, op.result.type, is_exact_only=True)


@spells("tosa.reshape")
def reshape(w: Writer, op: Op) -> Spelt:
    return reshaped(w, op.operands[0], op.result.type)


@spells("tosa.transpose")
def transpose(w: Writer, op: Op) -> Spelt:
    return transposed(w, w.full(op.operands[0]), op.attributes["perms"].value)


@spells("tosa.reverse")
def reverse(w: Writer, op: Op) -> Spelt:
    return w.code("np.flip({0}, {1})", w.full(op.operands[0]), int(op.attr("axis")))


@spells("tosa.concat")
def concatenate(w: Writer, op: Op) -> Spelt:
    return w.code("np.concatenate([{0}], {1})", listed(map(w.full, op.operands)), int(op.attr("axis")))


@spells("tosa.slice")
def slice_(w: Writer, op: Op) -> Spelt:
    x, starts, _ = op.operands
    bind_slice(w, op, window(w.full(x), x.type.dims, _sizes(w, starts), op.result.type.static_dims))
    return None


@spells("tosa.tile")
def tile(w: Writer, op: Op) -> Spelt:
    return w.code("np.tile({0}, {1})", w.full(op.operands[0]), tupled(_sizes(w, op.operands[1])))


@spells("tosa.pad")
def pad(w: Writer, op: Op) -> Spelt:
    x, amounts, fill = op.operands
    sizes = _sizes(w, amounts)
    return with_padding(w, w.full(x), sizes[::2], sizes[1::2], w.lazy(fill))
