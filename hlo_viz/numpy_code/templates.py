"""The two spellings that any op can have: a template from the op table, and a call under its own name."""

from __future__ import annotations

from collections.abc import Callable
from keyword import iskeyword
from typing import Any

from ..errors import HloVizError
from ..ir import Op
from ..ir.known_labels import ATTRIBUTE_LABELS
from ..ir.syntax import shorten
from .expressions import NOTHING, Expression, Piece, fields_of, joined, listed
from .literals import attribute_text
from .names import identifier
from .writer import SpellingError, Unspelt, Writer

NOT_NUMPY = "not NumPy"
_LONGEST_ATTRIBUTE = 80
_MOST_OPERANDS = 3


def write_from_template(w: Writer, op: Op, spelling: str | Callable[..., Any]) -> None:
    try:
        template = spelling if isinstance(spelling, str) else spelling(op)
        code = None if template is None else filled_from(w, op, template)
    except Exception as error:
        if not w.style.runs:
            raise Unspelt from error
        place = f" at {op.location}" if op.location else ""
        raise SpellingError(f"the NumPy spelling of {op.name}{place} fails: {_cause(op, error)}") from error
    if code is None:
        raise Unspelt
    has_buffers = any(value.type.kind == "memref" for value in (*op.operands, *op.results))
    w.unpack(op, code, is_pure=bool(op.results) and not has_buffers and op.info.effects != "outside")


def filled_from(w: Writer, op: Op, template: str) -> Expression:
    """An op's code, from a template with fields such as `{0}`, `{dtype}` or an attribute's name."""
    fields = fields_of(template)
    named = {name: _attribute(w, op, name) for name in fields if isinstance(name, str)}
    is_elementwise = op.info.elementwise and len(op.results) == 1 and not named
    is_elementwise = is_elementwise and all(place in fields for place in range(len(op.operands)))
    operands = w.operands(op.operands) if is_elementwise else [w.full(value) for value in op.operands]
    operands = [w.let(code) if fields.count(place) > 1 else code for place, code in enumerate(operands)]
    return w.elementwise(template, *operands) if is_elementwise else w.code(template, *operands, **named)


def _attribute(w: Writer, op: Op, name: str) -> Piece:
    if name not in op.attributes and name == "dtype":
        return w.dtype(op.results[0].type)
    if name not in op.attributes and name == "shape":
        return str(op.results[0].type.static_dims)
    value = op.attributes[name].value
    text = attribute_text(value, w.prefix)
    return joined(text, precedence=w.number(value).precedence) if isinstance(value, int | float) else text


def _cause(op: Op, error: Exception) -> str:
    match error:
        case SyntaxError():
            return "it is not one Python expression"
        case KeyError():
            return f"the op has no attribute {error}"
        case IndexError():
            return f"the op has {len(op.operands)} operand(s) and {len(op.results)} result(s), counted from 0"
    return str(error) or type(error).__name__


def write_by_name(w: Writer, op: Op) -> None:
    """Writes an op as a call under its own name: for lack of a spelling, or because the style asks."""
    is_asked_for = op.id in w.style.by_name
    target = op.attributes.get("call_target_name")
    name = str(target.value) if target else op.name
    is_short = w.style.is_brief and not target and not iskeyword(op.short_name)
    callee: Piece = w.symbol("op", name, op.short_name if is_short else None)
    arguments: list[Piece] = [_operand(w, op, place) for place in range(len(op.operands))]
    for region in op.regions:
        if region.blocks and not is_asked_for:
            arguments.append(w.function(region, "body"))
    if is_asked_for and len(arguments) > _MOST_OPERANDS:
        arguments = ["…" if w.style.by_name[op.id] else f"{len(arguments)} values"]
    if op.regions and is_asked_for and not arguments:
        arguments.append("…")
    if is_asked_for and iskeyword(op.short_name):
        callee = f"{identifier(op.dialect)}.if" if op.short_name == "if" else op.short_name
    call = w.code("{0}({1})", callee, listed([*arguments, *_keywords(w, op)]))
    if is_asked_for and len(op.results) > _MOST_OPERANDS:
        w.line(call._replace(op=op))
        w.codes.update(dict.fromkeys(op.results, NOTHING))
        return
    is_pure = bool(op.results) and (w.style.is_brief or op.info.effects == "none")
    w.unpack(op, call, is_pure=is_pure, remark="" if w.style.is_brief else NOT_NUMPY)


def _operand(w: Writer, op: Op, place: int) -> Expression:
    value = op.operands[place]
    return w.lazy(value) if w.style.is_brief or not value.type.has_dtype else w.plain(value)


def _keywords(w: Writer, op: Op) -> list[str]:
    if w.style.is_brief:
        names = [name for name in op.attributes if name in w.style.by_name.get(op.id, ())]
    else:
        names = [name for name in op.attributes if ATTRIBUTE_LABELS.get(name, "") is not None]
    keywords = {
        identifier(name): attribute_literal(w, op, name) for name in names if name != "call_target_name"
    }
    return [f"{name}={text}" for name, text in keywords.items()]


def attribute_literal(w: Writer, op: Op, name: str) -> str:
    attribute = op.attributes[name]
    if len(attribute.text) > _LONGEST_ATTRIBUTE and not w.style.runs:
        return "..."
    try:
        value = attribute.value
    except HloVizError:
        return ascii(shorten(attribute.text))
    is_vast = getattr(value, "size", 0) > len(attribute.text)
    return attribute_text(attribute.text if is_vast else value, w.prefix)
