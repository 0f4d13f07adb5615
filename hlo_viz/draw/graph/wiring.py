"""The edges of one panel, and a node for each argument and each value that is not defined close by.

Edges never cross a panel's border. A value from outside is a tag inside the panel, so each panel can be laid
out alone, and looks the same wherever a rewrite moves it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...ir import Block, Graph, Value
from ...ir.syntax import shorten
from . import labels
from .parts import Edge, Line, Node, Panel

_LONGEST_EDGE = 9  # In ranks. Long edges are what makes Graphviz slow and a picture tangled.
_TAG_REACH = 4
_MAX_UNUSED = 8


class Use(NamedTuple):
    """With no `port`, the value is used somewhere inside the node."""

    value: Value
    user: Node
    port: int | None


class Wiring:
    """`block` is None for a group's panel, to which the arguments of its block are outside values too."""

    def __init__(
        self, graph: Graph, panel: Panel, block: Block | None, is_terse: bool, has_tags: bool
    ) -> None:
        self.graph, self.panel, self.block, self.is_terse, self.has_tags = (
            graph,
            panel,
            block,
            is_terse,
            has_tags,
        )
        self.arguments = set(block.arguments if block else ())
        self.order = {node.key: index for index, node in enumerate(panel.nodes)}
        self.stand_ins: dict[Value, tuple[str, int]] = {}
        self.joined: set[tuple[str, str]] = set()

    def connect(self, uses: Sequence[Use], is_whole: bool) -> list[Value]:
        """Returns the values that come from outside the panel."""
        definers = self.graph.history.definers
        wanted = {definers.get(use.value.id, -1) for use in uses}
        owners = {op.id: node for node in self.panel.nodes for op in node.ops if op.id in wanted}
        sources = [owners.get(definers.get(use.value.id, -1)) for use in uses]
        forward = {
            (source.key, use.user.key)
            for use, source in zip(uses, sources, strict=True)
            if source and self.order[source.key] < self.order[use.user.key]
        }
        ordering = _memory_order(uses)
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
            if (
                source
                and (source.key, user.key) in forward
                and height[source.key] - height[user.key] <= _LONGEST_EDGE
            ):
                has_ports = source.kind == "op" and source.outputs == len(source.ops[0].results)
                self._add(source, source.ops[0].results.index(value) if has_ports else None, use)
            elif user.is_bundled and use.port is None:
                far[user.key].append(use)
            elif use.port is not None or value in self.arguments or value in self.stand_ins:
                self._add_stand_in(use, height[user.key])
        for key, far_uses in far.items():
            self._add_inputs(far_uses, height[key])
        if is_whole and self.block and not self.is_terse:
            self._add_unused(self.block, {use.value for use in uses})
        return list(outside)

    def _is_in_block(self, value: Value) -> bool:
        return self.block is not None and self.graph.block_of(value) == self.block.id

    def _add(self, source: Node | str, output: int | None, use: Use) -> None:
        """Only operands that have a port at both ends get a wire each."""
        value, user, port = use
        key = source if isinstance(source, str) else source.key
        if (key, user.key) in self.joined and (port is None or output is None):
            return
        self.joined.add((key, user.key))
        kind = "chain" if value.type.text == "!tfrt.chain" else "data"
        kind = "capture" if port is None and not user.is_bundled else kind
        name = key if user.is_bundled and port is None else f"v{value.id}" if port is None else port
        self.panel.edges.append(Edge(f"e{user.key}.{name}", kind, key, output, user.key, port))

    def _add_stand_in(self, use: Use, level: int) -> None:
        value = use.value
        if not self.has_tags:
            return
        reach = _LONGEST_EDGE if value in self.arguments else _TAG_REACH
        if value not in self.stand_ins or self.stand_ins[value][1] - level > reach:
            node = self._stand_in(value, use.user, is_first=value not in self.stand_ins)
            self.panel.nodes.append(node)
            self.stand_ins[value] = node.key, level
        self._add(self.stand_ins[value][0], 0, use)

    def _add_inputs(self, uses: list[Use], level: int) -> None:
        """A node may take hundreds of values, which then share a tag."""
        new = [use for use in uses if use.value not in self.stand_ins]
        for use in uses if len(new) <= 2 else (use for use in uses if use.value in self.stand_ins):
            self._add_stand_in(use, level)
        if len(new) > 2 and self.has_tags:
            value, user, _ = new[0]
            line = Line("type", f"{shorten(str(value), 14)} +{len(new) - 1:,} more")
            self.panel.nodes.append(node := Node(f"t{user.key}", "tag", [line], user.target))
            self._add(node, None, new[0])

    def _add_unused(self, block: Block, used: set[Value]) -> None:
        unused = [value for value in block.arguments if value not in used]
        self.panel.nodes += map(self._argument, unused[:_MAX_UNUSED])
        if len(unused) > _MAX_UNUSED:
            lines = [Line("type", f"+{labels.counted(len(unused) - _MAX_UNUSED, 'argument')}")]
            self.panel.nodes.append(Node(f"a{block.id}", "argument", lines, ("value", unused[-1].id)))

    def _argument(self, value: Value) -> Node:
        name = shorten(str(value), 16)
        lines = (
            [name]
            if self.is_terse
            else [f"{name}: {labels.type_label(value.type)}", *labels.argument_lines(self.graph, value)]
        )
        return Node(f"v{value.id}", "argument", [Line("type", line) for line in lines], ("value", value.id))

    def _stand_in(self, value: Value, user: Node, is_first: bool) -> Node:
        if is_first and value in self.arguments:
            return self._argument(value)
        definer = self.graph.definer(value)
        constant = labels.constant_of(self.graph, definer) if definer else ""
        line = Line("type", shorten(str(value), 16) + f" = {constant}" * bool(constant))
        key = f"t{value.id}.{self.panel.key}" + ("" if is_first else f".{user.key}")
        return Node(key, "tag", [line], ("op", definer.id) if definer else ("value", value.id))


def _memory_order(uses: Sequence[Use]) -> list[tuple[str, str]]:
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
