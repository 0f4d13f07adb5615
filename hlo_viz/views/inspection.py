"""What a click asks about the ops of one step."""

import linecache
import textwrap
from collections.abc import Mapping, Sequence
from itertools import islice

from ..draw.graph.labels import source_key
from ..draw.select.folds import Folds
from ..draw.select.selection import next_in_block
from ..ir import Graph, Op, SourceLocation, Value
from ..ir.fragment import referenced_symbols
from ..ir.syntax import shorten
from ..rewrite import Step, Trace
from ..rewrite.matching.module_index import is_fusion
from . import fusion_card
from .highlighting import python_tokens
from .messages import Details, Excerpt, OpLink, SourceLine, What

_MAX_ROWS = 24
_MAX_FOUND = 50
_LONGEST_TEXT = 400
_LINES_AROUND = 12
_USERS_ON_A_CLICK = 8


def headline(op: Op) -> str:
    """An op in a few words, such as `%y = stablehlo.add`."""
    if "sym_name" in op.attributes:
        return shorten(f"{op.name} @{op.attr('sym_name')}", 70)
    result = f"{str(op.results[0]).partition('#')[0]} = " if op.results else ""
    return shorten(result + op.name, 70)


def python_place(op: Op) -> str:
    """The line that made an op, such as `model.py:12`. It is empty for an op that no Python made."""
    return str(op.source).rpartition(":")[0] if op.source and op.source.function else ""


def placed_headline(op: Op) -> str:
    return ", ".join(filter(None, [headline(op), python_place(op)]))


def op_details(trace: Trace, step: Step | None, graphs: Sequence[Graph], op_id: int) -> Details | None:
    """An op's card, or None if the op stands in none of the graphs."""
    graph = next((graph for graph in reversed(graphs) if op_id in graph), None)
    if graph is None:
        return None
    op = graph.header(op_id)
    python, names = fusion_card.code_of(graph, op) if is_fusion(op) else ([], {})
    history, links = _history(trace, step, op_id)
    for name in referenced_symbols(op):
        if callee := graph.symbol(name):
            links.append({"label": f"Open @{shorten(name, 40)}", "op": callee.id})
    related = _origins_and_offspring(trace, step, op_id) if step else []
    details = Details(
        title=headline(op), history=history, rows=_rows(op, names), links=links, related=related
    )
    if op.source and op.source.function:
        details["source"] = _line_name(op.source), op.source.line
    if is_fusion(op):
        details["title"] = shorten(f"fusion {op.attr('xla.name', '')}".strip(), 70)
        details["python"] = python
        details["parts"] = fusion_card.parts_of(graph, op, trace.module.python_lines)
    return details


def _rows(op: Op, names: Mapping[Value, str]) -> list[tuple[str, str]]:
    """The table of an op's card. `names` are those that its operands have in its code."""
    rows = [(f"operand {names.get(v, '')}".strip(), f"{v}: {v.type}") for v in op.operands[:_MAX_ROWS]]
    rows += [("result", f"{v}: {v.type}") for v in op.results[:_MAX_ROWS]]
    rows += [(name, attribute.text) for name, attribute in op.attributes.items()]
    if op.source and op.source.scope:
        rows.append(("scope", op.source.scope))
    if op.location:
        rows.append(("written at", op.location))
    return [(label, shorten(text, _LONGEST_TEXT)) for label, text in rows]


def _history(trace: Trace, step: Step | None, op_id: int) -> tuple[str, list[OpLink]]:
    """Which steps make and erase an op, and a link to each of them but `step`."""
    history = "It is part of the original program."
    links: list[OpLink] = []
    if maker := trace.maker(op_id):
        origin, before = maker.edit.origins.get(op_id, -1), maker.graph_before
        source = f", from {headline(before.header(origin))}" if origin in before else ""
        history = f"Made in step {maker.index + 1} ({maker.title}){source}."
        if maker is not step:
            links.append({"label": f"Go to step {maker.index + 1}", "step": maker.index, "op": op_id})
    ended = trace.graph.history.versions[op_id][-1]
    if ended.op is None and ended.time <= len(trace):
        history += f" Erased in step {ended.time}."
        if step is not trace[ended.time - 1]:
            links.append({"label": f"Go to step {ended.time}", "step": ended.time - 1, "op": op_id})
    return history, links


def _origins_and_offspring(trace: Trace, step: Step, op_id: int) -> list[int]:
    related = [new for new, old in step.all_origins.items() if op_id in old]
    if trace.maker(op_id) is step:
        related += step.all_origins.get(op_id, ())
    return related


def value_details(graphs: Sequence[Graph], value_id: int) -> Details | None:
    """The card of a block's argument."""
    for graph in reversed(graphs):
        block_id = graph.history.argument_blocks.get(value_id, -1)
        owner = graph.block_owner(block_id)
        for block in owner.blocks if owner else ():
            for position, value in enumerate(block.arguments):
                if owner and value.id == value_id:
                    return {
                        "title": str(value),
                        "history": f"Argument {position} of a block of {headline(owner)}.",
                        "rows": [("type", shorten(str(value.type), _LONGEST_TEXT))],
                        "links": [],
                        "related": [user.id for user in islice(graph.users(value), _MAX_FOUND)],
                    }
    return None


def excerpt(file: str, line: int) -> Excerpt | None:
    """The Python around a line of a .py file or a cell. A program may name any file, and no other is read."""
    code = linecache.getlines(file) if file.endswith(".py") or file.startswith("<") else []
    if not 0 < line <= len(code):
        return None
    first = max(line - _LINES_AROUND, 1)
    texts = textwrap.dedent("".join(code[first - 1 : line + _LINES_AROUND])).splitlines()
    return _excerpt_of(file, line, dict(enumerate(texts, first)))


def traced_excerpt(python_lines: Mapping[tuple[str, int], str], file: str, line: int) -> Excerpt | None:
    """The Python around a line, with only those of a module's `python_lines`, which made an op."""
    around = range(line - _LINES_AROUND, line + _LINES_AROUND + 1)
    texts = {number: python_lines[file, number] for number in around if (file, number) in python_lines}
    return _excerpt_of(file, line, texts) if line in texts else None


def _excerpt_of(file: str, line: int, texts: Mapping[int, str]) -> Excerpt:
    lines: list[SourceLine] = [
        {
            "number": number,
            "key": source_key(file, number),
            "tokens": python_tokens(shorten(text, _LONGEST_TEXT)),
        }
        for number, text in texts.items()
    ]
    return {"title": str(SourceLocation(file, line, 0)).removesuffix(":0"), "line": line, "lines": lines}


def _line_name(source: SourceLocation) -> str:
    """A name for a line that tells apart files of one name, without naming their folders."""
    return f"{str(source).rpartition(':')[0]} {source_key(source.file, source.line)}"


def unfolded(graphs: Sequence[Graph], shown: set[int], folds: Folds, what: What, target: int) -> Folds:
    """The folds after a click on a block's fold, an op's hidden users, a folded box, or a link to an op."""
    holding = [graph for graph in graphs if target in graph]
    if what == "block":
        return folds.reveal(op_id for graph in graphs for op_id in next_in_block(graph, target, shown))
    if what == "users":
        users = (user.id for g in holding for value in g.header(target).results for user in g.users(value))
        return folds.reveal(islice((op_id for op_id in users if op_id not in shown), _USERS_ON_A_CLICK))
    around = [op.id for graph in holding for op in graph.ancestors(target)]
    is_function = any(graph.header(target).name == "func.func" for graph in holding)
    revealed = folds.reveal([target] if holding else [], opening=around)
    return revealed.open(target) if what == "folded" or is_function else revealed
