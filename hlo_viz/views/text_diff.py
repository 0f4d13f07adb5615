"""A step as a text diff, in which each line knows its op."""

from difflib import SequenceMatcher
from typing import Literal

from ..draw.labels import counted
from ..draw.trace_scenes import TraceScenes
from ..ir import Module
from ..ir.fragment import fragment
from ..ir.syntax import shorten
from ..mlir.listing import ListedLine, listing
from ..rewrite import Step
from .highlighting import mlir_tokens
from .messages import Listing, TextLine

_WHOLE_MODULE = 400
_MAX_LINES = 1500
_WIDEST = 600
_CONTEXT = 40


def text_of(scenes: TraceScenes, index: int) -> Listing:
    if not scenes.trace:
        return _bounded([_row(" ", line) for line in listing(scenes.trace.module)], "")
    step = scenes.trace[index]
    is_large = scenes.counts.inside(step.graph_after.root, step.graph_after) > _WHOLE_MODULE
    if is_large and step.graph_before.parent(step.edit.root.id) is not None:
        before, after = _changed_ops(step)
        return _bounded(
            _difference(before, after), "The program is large, so only the rewritten op is listed."
        )
    return _bounded(_difference(listing(step.before), listing(step.after)), "")


def _changed_ops(step: Step) -> tuple[list[ListedLine], list[ListedLine]]:
    def body(module: Module) -> list[ListedLine]:
        function = module.op.regions[0].block.ops[0]
        own = {op.id for outer in function.regions[0].block.ops[:-1] for op in outer.walk()}
        return [line for line in listing(module) if line.op_id in own]

    edit = step.edit
    return body(fragment(step.graph_before, [edit.root], ())), body(fragment(step.graph_after, edit.ops, ()))


def _row(sign: Literal["+", "-", " "], line: ListedLine) -> TextLine:
    return {"sign": sign, "tokens": mlir_tokens(shorten(line.text, _WIDEST)), "op": line.op_id}


def _gap(count: int, noun: str) -> TextLine:
    return {"sign": "…", "tokens": [("soft", counted(count, noun))], "op": None}


def _difference(before: list[ListedLine], after: list[ListedLine]) -> list[TextLine]:
    """An op that only moved into another region is the same line, whatever its indentation."""
    old, new = ([(line.op_id, line.text.strip()) for line in lines] for lines in (before, after))
    rows: list[TextLine] = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines = after[new_start:new_end]
        if change != "equal":
            rows += [_row("-", line) for line in before[old_start:old_end]] + [
                _row("+", line) for line in lines
            ]
        elif len(lines) > 3 * _CONTEXT:
            gap = _gap(len(lines) - 2 * _CONTEXT, "unchanged line")
            rows += [
                *(_row(" ", x) for x in lines[:_CONTEXT]),
                gap,
                *(_row(" ", x) for x in lines[-_CONTEXT:]),
            ]
        else:
            rows += [_row(" ", line) for line in lines]
    return rows


def _bounded(rows: list[TextLine], notice: str) -> Listing:
    if len(rows) > _MAX_LINES:
        rows = [*rows[:_MAX_LINES], _gap(len(rows) - _MAX_LINES, "more line")]
    return {"lines": rows, "notice": notice}
