"""A change as Python, before and after, in which each token knows its op."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from ..ir import Graph
from ..numpy_code import CodeLine, change_code, code_lines
from ..rewrite import Step
from ..rewrite.changes import Change
from .highlighting import python_tokens
from .messages import CodePane, TextLine

# In characters: half of a notebook on a laptop, and the whole.
_HALF_WIDTH, _WHOLE_WIDTH = 58, 100


def change_panes(step: Step, change: Change) -> list[CodePane]:
    before, after = step.graph_before, step.graph_after
    old, new = change_code(before, after, change, width=_HALF_WIDTH)
    return [
        _pane("Before", _compared(old, new, after, change, "-")),
        _pane("After", _compared(new, old, before, change, "+")),
    ]


def op_pane(graph: Graph, op_id: int) -> CodePane:
    """An op's code as one pane, for a module or a step in which nothing changed."""
    return _pane("", [text_line(line) for line in code_lines(graph, op_id, width=_WHOLE_WIDTH)])


def text_line(line: CodeLine) -> TextLine:
    """A line of code as tokens, each of one colour and one op."""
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
        "op": line.ops[0] if line.ops else None,
    }


def _compared(
    lines: Sequence[CodeLine],
    others: Sequence[CodeLine],
    other_graph: Graph,
    change: Change,
    sign: Literal["+", "-"],
) -> list[TextLine]:
    """One side's lines, with a sign on each that differs, also if another change made it so.

    Only this change's lines are `marked`. A line that only moved into a region is the same line, whatever its
    indentation.
    """
    own = {op.id for op in (*change.erased, *change.created, *change.updated)}
    rewired = {op.id for op in change.rewired}
    # A side with no op of the change shows it by the ops that take another value.
    marked = own if any(own.intersection(line.ops) for line in lines) else rewired
    touched, there = own | rewired, {line.text.strip() for line in others}
    compared = []
    for line in lines:
        shown, only_here = text_line(line), {op_id for op_id in line.ops if op_id not in other_graph}
        reads_otherwise = line.text.strip() not in there
        is_all_new = own.intersection(line.ops) and only_here.issuperset(line.ops)
        if is_all_new or (reads_otherwise and (only_here or touched.intersection(line.ops))):
            shown["sign"] = sign
        shown["marked"] = not marked.isdisjoint(line.ops)
        compared.append(shown)
    return compared


def _pane(label: str, lines: list[TextLine]) -> CodePane:
    centre = next((number for number, line in enumerate(lines) if line.get("marked")), 0)
    return {"label": label, "listing": {"lines": lines, "centre": centre, "notice": ""}}
