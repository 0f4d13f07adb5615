"""Turns what was selected of a graph into nodes and panels, which have only the least of their words yet.

That is enough to tell of most drafts that they are too large, before any code is written for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from ...ir import FUNCTIONS, Block, Op, Value
from ...ir.fragment import referenced_symbols
from ...ir.nodes import free_values
from ...ir.phrases import counted
from ..select.outline import Item, OpGroup
from ..select.selection import Overview
from . import labels
from .parts import BoxLine, Edge, Node, Panel
from .wiring import Use, Wiring

_MAX_PORTS = 12
_DEEPEST = 24
LARGEST_LOOKED_INTO = 2000  # A larger op that is shut does not say what it takes, or show code.


class Diagrammer:
    """Makes the diagram of one selection.

    `drawn` gets the ops that have a box of their own, and `shown` counts all that are in a box. `folded`
    is the sum of the folds, such as "+7 ops", that stand for others.
    """

    def __init__(self, selection: Overview) -> None:
        self.selection, self.graph, self.detail = selection, selection.graph, selection.detail
        self.size = selection.outlines.size
        self.total = self.size(self.graph.root)
        self.drawn: set[int] = set()
        self.shown, self.folded, self.has_code = 0, 0, False
        self.calls: list[tuple[Op, str]] = []

    @cached_property
    def diagram(self) -> Panel:
        start = self.selection.top_block
        owner = self.graph.root if start is None else self.graph.block_owner(start)
        assert owner
        block = next((block for block in owner.blocks if start in (None, block.id)), None)
        if block is None:
            return Panel("top", "")
        if start is not None:
            panel = self.block_panel(block, "", 0)[0]
            # The frame stands for the ops around the block. Of those, only the module is not counted.
            self.shown += sum(1 for _ in self.graph.ancestors(owner.id))
            lines = [BoxLine("label", labels.place_of(self.graph, block))]
            return Panel(
                "top", "", [Node(f"o{owner.id}", "op", lines, ("op", owner.id), 0, 0, panels=[panel])]
            )
        top = self.block_panel(block, "", -1)[0]
        self.add_calls(top)
        return top

    def add_calls(self, top: Panel) -> None:
        keys = {node.key for node in top.nodes}
        pairs: dict[tuple[int, int], Edge] = {}
        for call, name in self.calls:
            caller, callee = [call, *self.graph.ancestors(call.id)][-2], self.graph.symbol(name)
            if callee and callee.id != caller.id and (callee.id, caller.id) not in pairs:
                ends = f"o{caller.id}", f"o{callee.id}"
                if keys.issuperset(ends):
                    pairs[caller.id, callee.id] = Edge(
                        f"c{ends[0]}.{ends[1]}", "call", ends[0], None, ends[1], None
                    )
        top.edges += pairs.values()

    def block_panel(self, block: Block, label: str, depth: int) -> tuple[Panel, list[Value]]:
        """Makes a block's panel. Also returns the values that it takes from outside the block."""
        items = self.selection.items(block, depth)
        panel = Panel(f"b{block.id}", label, arguments=block.arguments)
        shown = sum(
            item.names.total() if isinstance(item, OpGroup) else 1 + self.size(item) for item in items
        )
        hidden = self.selection.outlines.counts.in_block(block.id, self.graph) - shown
        hidden -= len(self.selection.unsaid[block.id])
        self.shown += len(self.selection.unsaid[block.id])
        owner = self.graph.block_owner(block.id)
        is_signature = (
            owner and owner.name in (*FUNCTIONS, "mhlo.fusion") and owner.regions[0].block.id == block.id
        )
        if len(block.arguments) > 1 and not is_signature:
            panel.numbered = block.arguments
        outside = self.fill(panel, items, depth, block, is_whole=not hidden)
        if hidden and self.detail.remarks:
            self.folded += hidden
            self.mark_hidden_users(panel)
            lines = [BoxLine("fold", f"+{counted(hidden, 'op')}")]
            panel.nodes.append(Node(f"f{block.id}", "fold", lines, ("block", block.id)))
        return panel, outside

    def fill(
        self,
        panel: Panel,
        items: Sequence[Item],
        depth: int,
        block: Block | None,
        is_whole: bool,
    ) -> list[Value]:
        """Adds a node for each item, and wires them. Returns the values that come from outside the panel."""
        uses: list[Use] = []
        for item in items:
            node, inner = (
                self.group_node(item, depth) if isinstance(item, OpGroup) else self.op_node(item, depth)
            )
            panel.nodes.append(node)
            self.has_code |= node.has_code
            operands = item.operands if isinstance(item, Op) else ()
            if len(operands) > node.inputs:
                operands, inner = (), [*operands, *inner]
            node.is_bundled = isinstance(item, OpGroup) or len(inner) > (3 if self.detail.terse else 6)
            for port, value in enumerate(operands):
                if self.is_noted(value):
                    node.named.append((port, value))
                else:
                    uses.append(Use(value, node, port))
            uses += [Use(value, node, None) for value in inner if not self.is_noted(value)]
        if items and depth >= 0 and isinstance(items[-1], Op) and items[-1].is_terminator:
            panel.nodes[-1].is_last = True
        return Wiring(self.graph, panel, block, self.detail).connect(uses, is_whole)

    def is_noted(self, value: Value) -> bool:
        """Whether a value is a constant that its user's box tells of, and so needs no wire."""
        if self.detail.noise:
            return False
        definer = self.graph.history.definers.get(value.id, -1)
        return definer not in self.selection.forced and self.selection.outlines.is_constant(definer)

    def group_node(self, group: OpGroup, depth: int) -> tuple[Node, list[Value]]:
        """Makes a group's node. Also returns the values that its ops take from outside it."""
        node = Node(f"g{-group.id}", "group", [], ("folded", group.id), ops=group.ops, group=group)
        if depth >= _DEEPEST or not self.selection.is_open(group, depth):
            node.has_code = True
            self.shown += group.names.total()
            return node, [] if group.blocks or depth < 0 else group.inputs
        node.target = ("group", group.id)
        holds_functions = depth < 0
        if group.blocks:
            panel, outside = self.block_panel(group.blocks[0], "", depth + 1)
        else:
            panel, parts = Panel(f"p{-group.id}", ""), self.selection.parts(group, depth + 1)
            outside = self.fill(panel, parts, depth if holds_functions else depth + 1, None, is_whole=True)
        node.panels.append(panel)
        return node, [] if holds_functions else outside

    def op_node(self, op: Op, depth: int) -> tuple[Node, list[Value]]:
        """Makes an op's node. Also returns the values that its regions take from outside it."""
        self.drawn.add(op.id)
        self.shown += 1
        self.calls += [(op, name) for name in referenced_symbols(op)]
        most = 6 if self.detail.terse else _MAX_PORTS
        inputs = len(op.operands) if len(op.operands) <= most else 0
        outputs = len(op.results) if len(op.results) <= most else 1
        lines = [BoxLine("name", op.short_name[:32])]
        if op.results and not (op.regions or self.detail.terse):
            lines.append(BoxLine("type", labels.type_label(op.results[0].type)))
        node = Node(f"o{op.id}", "op", lines, ("op", op.id), inputs, outputs, [op])
        node.is_mirrored = op.info.mirrored
        if not (size := self.size(op)):
            # A line has no room for a gather's attributes, and its code is an index.
            node.has_code = self.detail.terse and op.short_name == "gather"
            return node, []
        if depth >= _DEEPEST or not self.selection.is_open(op, depth):
            node.target, node.has_code = ("folded", op.id), True
            self.shown += size
            is_small = size <= LARGEST_LOOKED_INTO
            return node, free_values([self.graph.op(op.id).with_operands(())]) if is_small else []
        node.has_code = op.name == "mhlo.fusion"
        captured: dict[Value, None] = {}
        for index, region in enumerate(op.regions):
            label = labels.region_label(op, index) if len(op.regions) > 1 or not self.detail.terse else ""
            if len(region.blocks) > 1:
                panel, outside = self.branches_panel(region.blocks, label, depth + 1)
            elif region.blocks:
                panel, outside = self.block_panel(region.block, label, depth + 1)
            else:
                continue
            node.panels.append(panel)
            captured |= dict.fromkeys(outside)
        own = {block.id for block in op.blocks}
        # Not by first use, which a rewrite changes: the values would then swap sides.
        return node, sorted((v for v in captured if self.graph.block_of(v) not in own), key=lambda v: v.id)

    def branches_panel(self, blocks: Sequence[Block], label: str, depth: int) -> tuple[Panel, list[Value]]:
        """Makes a panel of a region's blocks and branches. A branch to an earlier block is a back edge."""
        panel, groups = Panel(f"r{blocks[0].id}", label), self.selection.blocks(blocks, depth)
        homes = {block.id: place for place, group in enumerate(groups) for block in group.blocks}
        captured: list[Value] = []
        for group in groups:
            node, outside = self.group_node(group, depth if not group.parts else _DEEPEST)
            panel.nodes.append(node)
            captured += outside
        for place, group in enumerate(groups):
            targets = [
                homes[target] for block in group.blocks for op in block.ops[-1:] for target in op.successors
            ]
            leaving = [target for target in dict.fromkeys(targets) if target != place or not group.parts]
            source = panel.nodes[place]
            source.outputs = 1 if group.parts else len(leaving)
            for port, target in enumerate(leaving):
                kind = "branch" if target > place else "back"
                end = panel.nodes[target].key
                output = None if group.parts else port
                panel.edges.append(Edge(f"j{source.key}.{end}", kind, source.key, output, end, None))
        return panel, captured

    def mark_hidden_users(self, panel: Panel) -> None:
        if self.detail.terse or not self.detail.context:
            return
        shown = {op.id for node in panel.nodes for op in node.ops} | self.drawn
        for op in [node.ops[0] for node in panel.nodes if node.kind == "op"]:
            users = islice((user.id for value in op.results for user in self.graph.users(value)), 200)
            here = self.graph.placement(op.id).block
            hidden = len({i for i in users if i not in shown and self.graph.placement(i).block == here})
            if hidden:
                lines = [BoxLine("fold", f"+{counted(hidden, 'user')}" if hidden < 99 else "many users")]
                panel.nodes.append(Node(f"u{op.id}", "fold", lines, ("users", op.id)))
                panel.edges.append(Edge(f"eu{op.id}", "folded", f"o{op.id}", None, f"u{op.id}", None))
