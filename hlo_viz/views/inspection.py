"""What a click or a search asks about the ops of one step."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ..draw.focus import PER_CLICK, WHOLE_FUNCTION, Folds, next_in_block
from ..draw.labels import attribute_lines
from ..ir import Graph, Op, Value
from ..ir.fragment import referenced_symbols
from ..ir.syntax import shorten
from ..rewrite import Step, Trace
from .messages import Details, Found, OpLink

_MAX_ROWS = 24
_MAX_FOUND = 50
_LONGEST_TEXT = 400


def headline(op: Op) -> str:
    if "sym_name" in op.attributes:
        return shorten(f"{op.name} @{op.attr('sym_name')}", 70)
    result = f"{str(op.results[0]).partition('#')[0]} = " if op.results else ""
    return shorten(result + op.name, 70)


def op_details(trace: Trace, step: Step | None, graphs: Sequence[Graph], op_id: int) -> Details | None:
    """`links` lead to an op, in the step that they name. `related` are this op's origin and offspring."""
    graph = next((graph for graph in reversed(graphs) if op_id in graph), None)
    if graph is None:
        return None
    op = graph.shell(op_id)
    rows = [("operand", f"{v}: {v.type}") for v in op.operands[:_MAX_ROWS]]
    rows += [("result", f"{v}: {v.type}") for v in op.results[:_MAX_ROWS]]
    rows += [(name, attribute.text) for name, attribute in op.attributes.items()]
    rows += [("written at", op.location)] * bool(op.location)
    links: list[OpLink] = []
    related = [new for new, old in step.origins.items() if old == op_id] if step else []
    history = "It is part of the original program."
    if maker := trace.maker(op_id):
        origin = maker.edit.origins.get(op_id, -1)
        source = (
            f", from {headline(maker.graph_before.shell(origin))}" if origin in maker.graph_before else ""
        )
        history = f"Made in step {maker.index + 1} ({maker.title}){source}."
        related += [origin] * (maker is step and bool(source))
        if maker is not step:
            links.append({"label": f"Go to step {maker.index + 1}", "step": maker.index, "op": op_id})
    ended = trace.graph.history.versions[op_id][-1]
    if ended.op is None and ended.time <= len(trace):
        history += f" Erased in step {ended.time}."
        if step is not trace[ended.time - 1]:
            links.append({"label": f"Go to step {ended.time}", "step": ended.time - 1, "op": op_id})
    for name in referenced_symbols(op):
        if callee := graph.symbol(name):
            links.append({"label": f"Open @{shorten(name, 40)}", "op": callee.id})
    shortened = [(label, shorten(text, _LONGEST_TEXT)) for label, text in rows]
    return {"title": headline(op), "history": history, "rows": shortened, "links": links, "related": related}


def value_details(graphs: Sequence[Graph], value_id: int) -> Details | None:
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


def search(graphs: Sequence[Graph], query: str) -> Found:
    """Ops by name, by a value that they define or take as an argument, or by a constant's value."""
    wanted = query.strip().lower()
    found = [op for op in _every_op(graphs) if wanted in _words(op).lower()]
    found.sort(key=lambda op: wanted not in _words(op).lower().split())
    return {"total": len(found), "ops": [{"op": op.id, "label": headline(op)} for op in found[:_MAX_FOUND]]}


def unfolded(
    step: Step | None, graphs: Sequence[Graph], shown: set[int], folds: Folds, what: str, target: int
) -> Folds:
    """The folds after a click on a block's fold, an op's hidden users, a folded op, or a link to an op."""
    if what == "block":
        changed = {op.id for op in (*step.matched, *step.erased, *step.created)} if step else set()
        return folds.reveal(
            op_id for graph in graphs for op_id in next_in_block(graph, target, shown, changed)
        )
    holding = [graph for graph in graphs if target in graph]
    if what == "users":
        users = (user.id for g in holding for value in g.shell(target).results for user in g.users(value))
        return folds.reveal(islice((op_id for op_id in users if op_id not in shown), PER_CLICK))
    inside = [op_id for graph in holding for op_id in _to_open(graph, target, shown)]
    around = [op.id for graph in holding for op in graph.ancestors(target)]
    return folds.reveal([target, *inside[: 4 * PER_CLICK]], opening=[target, *around])


def _to_open(graph: Graph, target: int, shown: set[int]) -> list[int]:
    """All of a small op, and else the next few ops of each block."""
    whole = [op.id for op in islice(graph.op(target).walk(), WHOLE_FUNCTION + 1)]
    if len(whole) <= WHOLE_FUNCTION:
        return whole
    blocks = islice(graph.shell(target).blocks, PER_CLICK)
    return [op_id for block in blocks for op_id in next_in_block(graph, block.id, shown)]


def _every_op(graphs: Sequence[Graph]) -> Iterator[Op]:
    for op_id in graphs[0].history.versions:
        graph = next((graph for graph in graphs if op_id in graph), None)
        if graph and op_id != graph.root.id:
            yield graph.shell(op_id)


def _words(op: Op) -> str:
    values: list[Value] = [*op.results, *(value for block in op.blocks for value in block.arguments)]
    symbols = [op.attr("sym_name")] if "sym_name" in op.attributes else referenced_symbols(op)
    constant = attribute_lines(op) if op.short_name == "constant" else []
    return " ".join([op.name, op.short_name, *map(str, values), *(f"@{name}" for name in symbols), *constant])
