"""What a picture holds, with no geometry yet: nodes, the edges between them, and panels inside nodes.

Edges never cross a panel's border. A value from outside is a tag inside the panel, so each panel can
be laid out alone, and looks the same wherever a rewrite moves it.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ..ir import Block, Graph, Op, Value
from ..ir.fragment import referenced_symbols
from ..ir.syntax import shorten
from . import labels
from .op_counts import OpCounts

_MAX_PORTS = 24
_LONGEST_EDGE = 9  # In ranks. Long edges are what makes Graphviz slow and a picture tangled.
_TAG_REACH = 4
_DEEPEST = 24
_LONG_NAME = 15  # A longer one goes below its dialect, so that a row of such ops stays narrow.


class Line(NamedTuple):
    """`style` is a CSS class. `prefix` goes before the text in small type."""

    style: str
    text: str
    prefix: str = ""


@dataclass
class Node:
    """`kind` is "op", "argument", "tag" (a value defined elsewhere) or "fold".

    `target` is what a click is about, as (what, id).
    """

    key: str
    kind: str
    lines: list[Line]
    target: tuple[str, int]
    inputs: int = 1
    outputs: int = 1
    panels: list[Panel] = field(default_factory=list)
    is_last: bool = False
    is_mirrored: bool = False  # Its operands go from right to left.


@dataclass
class Edge:
    """`kind` is "data", "chain", "capture", "order", "call" or "folded".

    Ports are None where order means nothing.
    """

    key: str
    kind: str
    source: str
    output: int | None
    target: str
    input: int | None


@dataclass
class Panel:
    """One block."""

    key: str
    label: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


class _Use(NamedTuple):
    value: Value
    user: Node
    port: int | None


class Diagrammer:
    def __init__(self, graph: Graph, counts: OpCounts, shown: set[int], closed: frozenset[int]):
        self.graph, self.counts, self.shown, self.closed = graph, counts, shown, closed
        self.members: defaultdict[int | None, list[Op]] = defaultdict(list)
        for op_id in sorted((i for i in shown if i in graph), key=graph.position):
            self.members[graph.placement(op_id).block].append(graph.shell(op_id))
        self.drawn: set[int] = set()
        self.calls: list[tuple[Op, str]] = []

    def diagram(self) -> Panel:
        top = Panel("top", "")
        for block in self.graph.root.blocks:
            top, _ = self.panel(block, "", self.graph.root, 0)
        keys = {node.key for node in top.nodes}
        pairs = {}
        for call, name in self.calls:
            caller = [call, *self.graph.ancestors(call.id)][-2]
            callee = self.graph.symbol(name)
            if (
                callee
                and f"o{callee.id}" in keys
                and callee.id != caller.id
                and (callee.id, caller.id) not in pairs
            ):
                pairs[caller.id, callee.id] = Edge(
                    f"c{caller.id}.{callee.id}", "call", f"o{caller.id}", None, f"o{callee.id}", None
                )
        top.edges += pairs.values()
        return top

    def panel(self, block: Block, label: str, owner: Op, depth: int) -> tuple[Panel, list[Value]]:
        """The panel, and the values that it takes from outside its block."""
        panel = Panel(f"b{block.id}", label)
        ops = self.members[block.id]
        uses: list[_Use] = []
        for op in ops:
            node, captured = self.op_node(op, owner, depth)
            panel.nodes.append(node)
            uses += [_Use(value, node, port) for port, value in enumerate(op.operands[: _ports(op)])]
            uses += [_Use(value, node, None) for value in captured]
        if ops and depth and ops[-1].is_terminator and not ops[-1].successors:
            panel.nodes[-1].is_last = True
        hidden = self.counts.in_block(block.id, self.graph) - sum(
            1 + self.counts.inside(op, self.graph) for op in ops
        )
        outside = self.connect(panel, block, ops, uses, is_whole=not hidden)
        if hidden:
            self.mark_hidden_users(panel, ops)
            lines = [Line("fold", f"+{labels.counted(hidden, 'op')}")]
            panel.nodes.append(Node(f"f{block.id}", "fold", lines, ("block", block.id)))
        return panel, outside

    def op_node(self, op: Op, owner: Op, depth: int) -> tuple[Node, list[Value]]:
        self.drawn.add(op.id)
        self.calls += [(op, name) for name in referenced_symbols(op)]
        inputs, outputs = _ports(op), len(op.results)
        node = Node(f"o{op.id}", "op", self.op_lines(op, owner), ("op", op.id), inputs, outputs)
        node.is_mirrored = op.info.mirrored
        captured: dict[Value, None] = {}
        if (
            op.id in self.closed
            or depth >= _DEEPEST
            or not any(self.members[block.id] for block in op.blocks)
        ):
            if inside := self.counts.inside(op, self.graph):
                node.lines.append(Line("fold", f"+{labels.counted(inside, 'op')}"))
                node.target = ("folded", op.id)
            return node, []
        names = labels.block_labels(op)
        blocks = list(op.blocks)
        for index, block in enumerate(blocks):
            if index < _MAX_PORTS or self.members[block.id]:
                panel, outside = self.panel(block, names[block.id], op, depth + 1)
                node.panels.append(panel)
                captured.update(dict.fromkeys(v for v in outside if self.graph.block_of(v) not in names))
        if len(node.panels) < len(blocks):
            node.lines.append(
                Line("note", f"+{labels.counted(len(blocks) - len(node.panels), 'block')} not drawn")
            )
        return node, list(captured)

    def op_lines(self, op: Op, owner: Op) -> list[Line]:
        symbol = f" @{op.attr('sym_name')}" if "sym_name" in op.attributes else ""
        prefix = shorten(op.dialect, 16) + "." if op.dialect else ""
        name = shorten(op.short_name + symbol, 40)
        is_long = bool(prefix) and len(op.short_name) > _LONG_NAME
        lines = [Line("prefix", prefix), Line("name", name)] if is_long else [Line("name", name, prefix)]
        lines += [Line("type", text) for text in labels.result_lines(op)]
        lines += [Line("note", text) for text in labels.attribute_lines(op)]
        if op.successors:
            region = next(r for r in owner.regions if any(b.id == op.successors[0] for b in r.blocks))
            lines.append(Line("note", labels.successor_line(op, region.blocks)))
        if len(op.operands) > _MAX_PORTS:
            lines.append(Line("note", f"+{labels.counted(len(op.operands) - _ports(op), 'operand')}"))
        return lines

    def argument_node(self, value: Value) -> Node:
        lines = [Line("type", f"{shorten(str(value), 16)}: {labels.type_label(value.type)}")]
        return Node(f"v{value.id}", "argument", lines, ("value", value.id))

    def connect(
        self, panel: Panel, block: Block, ops: list[Op], uses: list[_Use], is_whole: bool
    ) -> list[Value]:
        """Adds the edges, and a node for each argument and each value that is not defined close by."""
        order = {node.key: index for index, node in enumerate(panel.nodes)}
        sources = {value: (f"o{op.id}", port) for op in ops for port, value in enumerate(op.results)}
        local = [u for u in uses if u.value in sources and order[sources[u.value][0]] < order[u.user.key]]
        ordering = _memory_order(uses)
        height = _heights(order, [(sources[u.value][0], u.user.key) for u in local] + ordering)
        panel.edges += [Edge(f"m{a}.{b}", "order", a, None, b, None) for a, b in ordering]
        near = {id(u) for u in local if height[sources[u.value][0]] - height[u.user.key] <= _LONGEST_EDGE}
        arguments = set(block.arguments)
        stand_ins: dict[Value, tuple[str, int]] = {}
        outside: dict[Value, None] = {}
        for use in sorted(uses, key=lambda use: -height[use.user.key]):
            value, level = use.value, height[use.user.key]
            if value not in sources and value not in arguments and self.graph.block_of(value) != block.id:
                outside[value] = None
            if id(use) in near:
                source, output = sources[value]
            elif use.port is None and value not in arguments and value not in stand_ins:
                continue  # The tag inside the region says it all.
            else:
                reach = _LONGEST_EDGE if value in arguments else _TAG_REACH
                if value not in stand_ins or stand_ins[value][1] - level > reach:
                    node = self.stand_in(value, block, use.user, is_first=value not in stand_ins)
                    panel.nodes.append(node)
                    stand_ins[value] = node.key, level
                source, output = stand_ins[value][0], 0
            kind = "capture" if use.port is None else "chain" if value.type.text == "!tfrt.chain" else "data"
            key = f"e{use.user.key}.{f'v{value.id}' if use.port is None else use.port}"
            panel.edges.append(Edge(key, kind, source, output, use.user.key, use.port))
        if is_whole:
            unused = [value for value in block.arguments if value not in stand_ins]
            panel.nodes += map(self.argument_node, unused[:_MAX_PORTS])
            if len(unused) > _MAX_PORTS:
                lines = [Line("type", f"+{labels.counted(len(unused) - _MAX_PORTS, 'argument')}")]
                panel.nodes.append(Node(f"a{block.id}", "argument", lines, ("value", unused[-1].id)))
        return list(outside)

    def stand_in(self, value: Value, block: Block, user: Node, is_first: bool) -> Node:
        if is_first and value in block.arguments:
            return self.argument_node(value)
        text = shorten(str(value), 16)
        definer = self.graph.definer(value)
        if definer and definer.info.constant and not value.type.shape:
            text += "".join(f" = {shorten(line, 10)}" for line in labels.attribute_lines(definer)[:1])
        key = f"t{value.id}.{block.id}" + ("" if is_first else f".{user.key}")
        return Node(key, "tag", [Line("type", text)], ("op", definer.id) if definer else ("value", value.id))

    def mark_hidden_users(self, panel: Panel, ops: list[Op]) -> None:
        for op in ops:
            users = islice((user.id for value in op.results for user in self.graph.users(value)), 200)
            if hidden := len(set(users) - self.shown):
                lines = [Line("fold", f"+{labels.counted(hidden, 'user')}" if hidden < 99 else "many users")]
                panel.nodes.append(Node(f"u{op.id}", "fold", lines, ("users", op.id)))
                panel.edges.append(Edge(f"eu{op.id}", "folded", f"o{op.id}", None, f"u{op.id}", None))


def _ports(op: Op) -> int:
    """How many operands get an edge. Where not all can, a few make a narrower picture than many."""
    return len(op.operands) if len(op.operands) <= _MAX_PORTS else 8


def _memory_order(uses: list[_Use]) -> list[tuple[str, str]]:
    """Ops that touch one buffer run in program order, though no value says so."""
    last: dict[Value, str] = {}
    pairs: dict[tuple[str, str], None] = {}
    for value, user, _ in uses:
        if value.type.kind == "memref":
            if last.setdefault(value, user.key) != user.key:
                pairs[last[value], user.key] = None
            last[value] = user.key
    return list(pairs)


def _heights(order: dict[str, int], pairs: list[tuple[str, str]]) -> dict[str, int]:
    """Each node's longest path to the end of its block."""
    height = dict.fromkeys(order, 0)
    for source, user in sorted(pairs, key=lambda pair: -order[pair[0]]):
        height[source] = max(height[source], height[user] + 1)
    return height
