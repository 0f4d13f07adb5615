"""What a fusion's card adds to an op's: its code, and its ops under the lines of Python that made them."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from ..ir import Graph, Op, Value
from ..ir.syntax import shorten
from ..numpy_code import summarise
from .highlighting import python_tokens
from .messages import OpLink, Part, TextLine

_CARD_WIDTH = 38
_MOST_LINES = 80
_LONGEST_LINE = 200


def code_of(graph: Graph, fusion: Op) -> tuple[list[TextLine], dict[Value, str]]:
    """A fusion's code, as in its box but whole, and the name that each operand has there."""
    summary = summarise(graph, [fusion], width=_CARD_WIDTH, height=_MOST_LINES)
    lines = [TextLine(sign=" ", tokens=python_tokens(text), op=None) for text in summary.lines]
    return lines, summary.inputs


def parts_of(graph: Graph, fusion: Op, python_lines: Mapping[tuple[str, int], str]) -> list[Part]:
    """A fusion's ops by the line of Python that made them, in order. Ops of no line come last."""
    by_line: defaultdict[tuple[str, int] | None, list[Op]] = defaultdict(list)
    for block in fusion.blocks:
        for op in graph.children(block.id):
            if not op.is_terminator:
                made_at = (op.source.file, op.source.line) if op.source and op.source.function else None
                by_line[made_at].append(op)
    parts: list[Part] = []
    for line in sorted(filter(None, by_line)):
        text = shorten(python_lines.get(line, "").strip(), _LONGEST_LINE)
        place = str(by_line[line][0].source).rpartition(":")[0]
        parts.append({"place": place, "tokens": python_tokens(text), "ops": _links(by_line[line])})
    if None in by_line:
        parts.append({"place": "From no line of Python", "tokens": [], "ops": _links(by_line[None])})
    return parts


def _links(ops: list[Op]) -> list[OpLink]:
    """A link for each name of op, which leads to the first op of that name."""
    firsts = {op.short_name: op for op in reversed(ops)}
    return [
        {"label": name if count == 1 else f"{count:,} {name}", "op": firsts[name].id}
        for name, count in Counter(op.short_name for op in ops).items()
    ]
