"""A change as Python, before and after, in which each token knows its op."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from ..ir import Graph
from ..numpy_code import Line, change_code, code_lines
from ..rewrite import Step
from ..rewrite.changes import Change
from .highlighting import python_tokens
from .messages import CodePane, TextLine

# In characters: half of a notebook on a laptop, and the whole.
_HALF_WIDTH, _WHOLE_WIDTH = 58, 100


def change_panes(step: Step, change: Change) -> list[CodePane]:
    """Lines of the step's other changes have their sign too, but are not `marked`."""
    before, after = step.graph_before, step.graph_after
    old, new = change_code(before, after, change, width=_HALF_WIDTH)
    own = {op.id for op in (*change.erased, *change.created, *change.updated, *change.rewired)}
    return [
        _pane("Before", _compared(old, new, after, own, "-")),
        _pane("After", _compared(new, old, before, own, "+")),
    ]


def op_pane(graph: Graph, op_id: int) -> CodePane:
    """For where nothing changed."""
    return _pane("", [text_line(line) for line in code_lines(graph, op_id, width=_WHOLE_WIDTH)])


def text_line(line: Line) -> TextLine:
    colours = [colour for colour, text in python_tokens(line.text) for _ in text]
    owners: list[int | None] = [None] * len(line.text)
    for start, end, op_id in line.spans:
        owners[start:end] = [op_id] * (end - start)
    letters = zip(colours, owners, line.text, strict=False)
    runs = [(key, "".join(each[2] for each in run)) for key, run in groupby(letters, lambda each: each[:2])]
    return {
        "sign": " ",
        "tokens": [(colour, text) for (colour, _), text in runs],
        "ops": [op_id for (_, op_id), _ in runs],
        "op": line.ops[-1] if line.ops else None,
    }


def _compared(
    lines: Sequence[Line], others: Sequence[Line], other_graph: Graph, own: set[int], sign: Literal["+", "-"]
) -> list[TextLine]:
    """A line that only moved into a region is the same line, whatever its indentation."""
    there = {line.text.strip() for line in others}
    compared = []
    for line in lines:
        shown, is_own = text_line(line), not own.isdisjoint(line.ops)
        has_own_ops = any(op_id not in other_graph for op_id in line.ops)
        if has_own_ops or (is_own and line.text.strip() not in there):
            shown["sign"], shown["marked"] = sign, is_own
        compared.append(shown)
    return compared


def _pane(label: str, lines: list[TextLine]) -> CodePane:
    centre = next((number for number, line in enumerate(lines) if line.get("marked")), 0)
    return {"label": label, "listing": {"lines": lines, "centre": centre, "notice": ""}}
