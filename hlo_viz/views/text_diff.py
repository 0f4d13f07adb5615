"""A step as a text diff, in which each line knows its op."""

from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ..draw.trace_scenes import TraceScenes
from ..ir import Module
from ..ir.fragment import fragment
from ..ir.phrases import counted
from ..ir.syntax import shorten
from ..mlir.listing import ListedLine, listing
from ..rewrite import Step
from .highlighting import mlir_tokens
from .messages import Listing, TextLine

_WHOLE_MODULE = 400
_MAX_LINES = 600
_WIDEST = 600


class Diff(NamedTuple):
    """Lines of IR, each after its sign. `notice` says if they are not the whole program."""

    lines: list[tuple[Literal["+", "-", " "], ListedLine]]
    notice: str = ""

    def window(self, sought: Container[int], around: int | None = None) -> Listing:
        """Some hundred lines about the first line of the ops `sought`, or about the line `around`."""
        lines = self.lines
        marked = (at for at, (_, line) in enumerate(lines) if line.op_id in sought)
        centre = next(marked, 0) if around is None else around
        start = max(min(centre - _MAX_LINES // 3, len(lines) - _MAX_LINES), 0)
        stop = min(start + _MAX_LINES, len(lines))
        shown: list[TextLine] = [
            {
                "sign": sign,
                "tokens": mlir_tokens(shorten(line.text, _WIDEST)),
                "op": line.op_id,
                "marked": line.op_id in sought,
            }
            for sign, line in lines[start:stop]
        ]
        above = _gap(start, "earlier line", start - 1)
        below = _gap(len(lines) - stop, "later line", stop)
        return {
            "lines": [*above, *shown, *below],
            "notice": self.notice,
            "centre": len(above) + centre - start,
        }


def diff_of(scenes: TraceScenes, index: int) -> Diff:
    if not scenes.trace:
        return Diff([(" ", line) for line in listing(scenes.trace.module)])
    step = scenes.trace[index]
    is_large = scenes.counts.inside(step.graph_after.root, step.graph_after) > _WHOLE_MODULE
    if is_large and step.graph_before.parent(step.edit.root.id) is not None:
        notice = "The program is large, so only the rewritten op is listed."
        return Diff(list(_difference(*_changed_ops(step))), notice)
    return Diff(list(_difference(listing(step.before), listing(step.after))))


def _changed_ops(step: Step) -> tuple[list[ListedLine], list[ListedLine]]:
    def body(module: Module) -> list[ListedLine]:
        function = module.op.regions[0].block.ops[0]
        own = {op.id for outer in function.regions[0].block.ops[:-1] for op in outer.walk()}
        return [line for line in listing(module) if line.op_id in own]

    edit = step.edit
    return body(fragment(step.graph_before, [edit.root], ())), body(fragment(step.graph_after, edit.ops, ()))


def _gap(count: int, noun: str, leads_to: int) -> list[TextLine]:
    """The line that stands for those left out, if there are any."""
    if count <= 0:
        return []
    return [{"sign": "…", "tokens": [("matched", counted(count, noun))], "op": None, "leadsTo": leads_to}]


def _difference(
    before: list[ListedLine], after: list[ListedLine]
) -> Iterator[tuple[Literal["+", "-", " "], ListedLine]]:
    """The lines with their signs. An op that only moved into another region is the same line."""
    old, new = ([(line.op_id, line.text.strip()) for line in lines] for lines in (before, after))
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield from (("-", line) for line in before[old_start:old_end])
        yield from ((" " if change == "equal" else "+", line) for line in after[new_start:new_end])
