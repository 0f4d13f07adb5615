"""The edges of one panel, and a node for each argument and each value that is not defined close by.

Edges never cross a panel's border. A value from outside is a tag inside the panel, so each panel can be laid
out alone, and looks the same wherever a rewrite moves it. Where there is no room for tags, its user names it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...ir import FUNCTIONS, Block, Graph, Value
from ..select.folds import Detail
from .parts import Edge, Node, Panel

_LONGEST_EDGE = 9  # In ranks. Long edges are what makes Graphviz slow and a picture tangled.
_TAG_REACH = 4
_MAX_UNUSED = 8


class Use(NamedTuple):
    """A node's use of a value. With no `port`, the value is used somewhere inside the node."""

    value: Value
    user: Node
    port: int | None


class Wiring:
    """Connects the nodes of one panel.

    `block` is None for a group's panel, to which the arguments of its block are outside values too.
    """

    def __init__(self, graph: Graph, panel: Panel, block: Block | None, detail: Detail) -> None:
        self.graph, self.panel, self.block, self.detail = graph, panel, block, detail
        owner = graph.block_owner(block.id) if block else None
        self.is_function = bool(owner and owner.name in FUNCTIONS)
        self.arguments = set(block.arguments if block else ())
        self.order = {node.key: index for index, node in enumerate(panel.nodes)}
        # For each value, the key of the last node that stands in for it, and the height of that node's user.
        self.stand_ins: dict[Value, tuple[str, int]] = {}
        self.joined: set[tuple[str, str]] = set()

    def connect(self, uses: Sequence[Use], is_whole: bool) -> list[Value]:
        """Adds a wire, a tag or a name for each use. Returns the values that come from outside the panel."""
        definers = self.graph.history.definers
        wanted = {definers.get(use.value.id, -1) for use in uses}
        owners = {op.id: node for node in self.panel.nodes for op in node.ops if op.id in wanted}
        sources = [owners.get(definers.get(use.value.id, -1)) for use in uses]
        ordering = _memory_order(uses)
        links = {(source.key, use.user.key) for use, source in zip(uses, sources, strict=True) if source}
        if not ordering and any(self.order[source] > self.order[user] for source, user in links):
            self._put_sources_first(links)
        forward = {(source, user) for source, user in links if self.order[source] < self.order[user]}
        height = _heights(self.order, [*sorted(forward), *ordering])
        self.panel.edges += [Edge(f"m{a}.{b}", "order", a, None, b, None) for a, b in ordering]
        outside: dict[Value, None] = {}
        far: defaultdict[str, list[Use]] = defaultdict(list)
        for use, source in sorted(
            zip(uses, sources, strict=True), key=lambda pair: -height[pair[0].user.key]
        ):
            value, user = use.value, use.user
            if not source and value not in self.arguments and not self._is_in_block(value):
                outside[value] = None
            if source is user:
                continue
            if source and source.group:
                source.gives.append(value)
            if (
                source
                and (source.key, user.key) in forward
                and height[source.key] - height[user.key] <= _LONGEST_EDGE
            ):
                has_ports = source.kind == "op" and source.outputs == len(source.ops[0].results)
                self._add(source, source.ops[0].results.index(value) if has_ports else None, use)
                if not has_ports and source.kind == "op":
                    user.named.append((use.port, value))
            elif not self._may_stand_in(use):
                user.named.append((use.port, value))
            elif user.is_bundled and use.port is None:
                far[user.key].append(use)
            elif use.port is not None or value in self.arguments or value in self.stand_ins:
                self._add_stand_in(use, height[user.key])
        for key, far_uses in far.items():
            self._add_inputs(far_uses, height[key])
        if is_whole and self.block and not self.detail.terse:
            self._add_unused(self.block, {use.value for use in uses})
        return list(outside)

    def _put_sources_first(self, links: set[tuple[str, str]]) -> None:
        """Puts each node after those that it takes from: groups may interleave, and a wire only runs down."""
        waiting, self.panel.nodes = self.panel.nodes, []
        sources = defaultdict(set)
        for source, user in links:
            if source != user:
                sources[user].add(source)
        self.order = {}
        while waiting:
            ready = next((node for node in waiting if sources[node.key] <= self.order.keys()), waiting[0])
            waiting = [node for node in waiting if node is not ready]
            self.order[ready.key] = len(self.panel.nodes)
            self.panel.nodes.append(ready)

    def _is_in_block(self, value: Value) -> bool:
        return self.block is not None and self.graph.block_of(value) == self.block.id

    def _may_stand_in(self, use: Use) -> bool:
        """Whether a tag or an argument's node may stand for the value.

        Code names what a fold takes. A terse panel has nodes only for a function's arguments.
        """
        if use.user.has_code and use.port is None:
            return False
        if not self.detail.terse:
            return True
        is_argument = self.is_function and use.value in self.arguments
        return is_argument and self.detail.remarks and not use.user.has_code

    def _add(self, source: Node | str, output: int | None, use: Use) -> None:
        """Adds the wire of a use. Each operand gets its own, and the values used inside a node share one."""
        value, user, port = use
        key = source if isinstance(source, str) else source.key
        if (key, user.key) in self.joined and port is None:
            return
        self.joined.add((key, user.key))
        kind = "chain" if value.type.text == "!tfrt.chain" else "data"
        if port is not None:
            name = str(port)
        elif user.is_bundled:
            name = key
        else:
            kind, name = "capture", f"v{value.id}"
        self.panel.edges.append(Edge(f"e{user.key}.{name}", kind, key, output, user.key, port))

    def _add_stand_in(self, use: Use, level: int) -> None:
        value = use.value
        reach = _LONGEST_EDGE if value in self.arguments else _TAG_REACH
        if value not in self.stand_ins or self.stand_ins[value][1] - level > reach:
            node = self._stand_in(value, use.user, is_first=value not in self.stand_ins)
            self.panel.nodes.append(node)
            self.stand_ins[value] = node.key, level
        self._add(self.stand_ins[value][0], 0, use)

    def _add_inputs(self, uses: list[Use], level: int) -> None:
        """Adds the tags for the far values of one node. It may take hundreds, which then share a tag."""
        new = [use for use in uses if use.value not in self.stand_ins]
        share_a_tag = len(new) > 2
        for use in uses:
            if not share_a_tag or use.value in self.stand_ins:
                self._add_stand_in(use, level)
        if share_a_tag:
            user, values = new[0].user, [use.value for use in new]
            node = Node(f"t{user.key}", "tag", [], user.target, gives=values)
            self.panel.nodes.append(node)
            self._add(node, None, new[0])

    def _add_unused(self, block: Block, used: set[Value]) -> None:
        unused = [value for value in block.arguments if value not in used]
        shown = len(unused) if len(unused) <= _MAX_UNUSED + 1 else _MAX_UNUSED
        self.panel.nodes += map(_argument, unused[:shown])
        if rest := unused[shown:]:
            self.panel.nodes.append(Node(f"a{block.id}", "argument", [], ("value", rest[-1].id), gives=rest))

    def _stand_in(self, value: Value, user: Node, is_first: bool) -> Node:
        if is_first and value in self.arguments:
            return _argument(value)
        definer = self.graph.definer(value)
        key = f"t{value.id}.{self.panel.key}" + ("" if is_first else f".{user.key}")
        return Node(key, "tag", [], ("op", definer.id) if definer else ("value", value.id), gives=[value])


def _argument(value: Value) -> Node:
    return Node(f"v{value.id}", "argument", [], ("value", value.id), gives=[value])


def _memory_order(uses: Sequence[Use]) -> list[tuple[str, str]]:
    """Pairs the nodes that touch one buffer in turn. They run in that order, though no value says so."""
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
