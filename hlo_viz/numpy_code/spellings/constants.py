"""Constants. One that holds a single number throughout is that number."""

import numpy as np

from ...ir import Op, Type, hlo
from ..expressions import Expression
from ..literals import array_text, splat_of
from ..writer import Spelt, Writer, spells

_MOST_SHOWN = 16


@spells("arith.constant", "chlo.constant", "index.constant", "index.bool.constant", *hlo("constant"))
def constant(w: Writer, op: Op) -> Spelt:
    if (element := splat_of(op)) is not None:
        return w.number(element)
    return array_code(w, op, "value", op.result.type)


def array_code(w: Writer, op: Op, name: str, type: Type) -> Expression:
    if not w.style.runs and (type.size > _MOST_SHOWN or op.attributes[name].is_elided):
        return w.code("np.array(...)")
    array, dtype = np.asarray(op.attr(name), type.dtype), w.exact(", ", w.dtype(type))
    if array.size == 0:
        return w.code("np.zeros({0}{1})", str(array.shape), dtype)
    if not any(array.strides):
        return w.filled_with(w.number(array.flat[0]), type.static_dims, type)
    text = array_text(array, w.prefix)
    return w.code("[{0}]", text[1:-1]) if w.style.is_brief else w.code("np.array({0}{1})", text, dtype)


@spells("complex.constant")
def complex_constant(w: Writer, op: Op) -> Spelt:
    return w.number(op.result.type.dtype.type(complex(*op.attr("value"))))


@spells("chlo.constant_like")
def constant_like(w: Writer, op: Op) -> Spelt:
    number = w.number(np.asarray(op.attr("value"), op.result.type.dtype)[()])
    if op.result.type.is_static:
        return number
    return w.code("np.full_like({0}, {1})", w.full(op.operands[0]), number)
