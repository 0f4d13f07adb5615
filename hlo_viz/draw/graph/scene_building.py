"""Turns a diagram into a scene: sizes from the inside out, then positions from the outside in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from itertools import accumulate, pairwise
from operator import or_
from typing import NamedTuple

from .graphviz_layout import BlockLayout, Size, lay_out
from .parts import BoxLine, Edge, Node, Panel
from .scene import MARGIN, PADDING, TEXT_TOP, Box, Point, Rect, Scene, Wire, line_size, union

PORT_PITCH = 16
_BACK_LANE = 10
_BUTTON = 18  # The room for the button that folds an open box.
_CORNER_HEIGHT = 19
_LEAST_LINE = BoxLine("type", "ab")  # Of a node that has no words yet.


class Spacing(NamedTuple):
    """How tightly a scene is set.

    `gap` lies between two ranks. An op's regions stand in rows, each of which takes `least_abreast` of them,
    and then more while it is within `widest_row`.
    """

    gap: float = 22
    widest_row: float = 820
    numbers_ports: bool = True
    least_abreast: int = 2


@dataclass
class _Sized:
    """A node with its size, and the places of its panels within it."""

    node: Node
    width: float
    height: float
    panels: list[tuple[Rect, _PanelContents]] = field(default_factory=list)
    # The folds of its blocks, which stand in the row of its name or of their block's label.
    corners: list[tuple[Rect, Node, Panel]] = field(default_factory=list)


@dataclass
class _PanelContents:
    """A panel's contents, with their top left corner at the origin."""

    panel: Panel
    nodes: list[tuple[Rect, _Sized]]
    routes: list[tuple[Edge, list[Point]]]
    bounds: Rect


class Arranger:
    """Places each panel once: most are the same before and after a step, and from one detail to the next."""

    def __init__(self, spacing: Spacing) -> None:
        self._spacing = spacing
        self._sketched, self._placed = _Placing(_sketch, spacing), _Placing(_place, spacing)

    def least_size(self, diagram: Panel) -> Size:
        """About the smallest that a diagram's scene can be, found without Graphviz."""
        return self._sketched(diagram).bounds.grown(MARGIN)[2:]

    def size(self, diagram: Panel) -> Size:
        return self._placed(diagram).bounds.grown(MARGIN)[2:]

    def scene(self, diagram: Panel) -> Scene:
        scene, placed = Scene(), self._placed(diagram)
        _emit(scene, placed, -placed.bounds.x, 0, None, 0)
        if self._spacing.numbers_ports:
            _number_ports(scene)
        return scene


class _Placing:
    """A way to place a panel, which remembers what it has placed."""

    def __init__(
        self, method: Callable[[Panel, Spacing, _Placing], _PanelContents], spacing: Spacing
    ) -> None:
        self._method, self._spacing = method, spacing
        self._known: defaultdict[str, list[_PanelContents]] = defaultdict(list)

    def __call__(self, panel: Panel) -> _PanelContents:
        for placed in self._known[panel.key]:
            if placed.panel is panel or placed.panel == panel:
                return placed
        placed = self._method(panel, self._spacing, self)
        self._known[panel.key].append(placed)
        return placed


def _number_ports(scene: Scene) -> None:
    ports: defaultdict[str, set[tuple[bool, int]]] = defaultdict(set)
    for wire in scene.wires.values():
        edge = wire.edge
        if edge.input is not None and scene.boxes[edge.target].inputs > 1:
            ports[edge.target].add((True, edge.input))
        if edge.output is not None and scene.boxes[edge.source].outputs > 1:
            ports[edge.source].add((False, edge.output))
    for key, numbered in ports.items():
        scene.boxes[key] = scene.boxes[key]._replace(numbered=tuple(sorted(numbered)))


def port_x(rect: Rect, port: int | None, count: int) -> float:
    pitch = min(rect.width / max(count, 1), 60)
    return rect.centre[0] + (0 if port is None else (port - (count - 1) / 2) * pitch)


def _place_of(edge: Edge, target: Node) -> int | None:
    """Which port the edge enters, counted from the left."""
    return target.inputs - 1 - edge.input if target.is_mirrored and edge.input is not None else edge.input


def _label_height(panel: Panel) -> float:
    """The height of a panel's label, with room below it for the badge of an op in the first rank."""
    return 24 if panel.label else 2


def _frame_padding(panel: Panel) -> float:
    """Only a panel with a label has a frame of its own."""
    return PADDING if panel.label else 0


@lru_cache(maxsize=4096)
def _bare_size(lines: tuple[BoxLine, ...], inputs: int, outputs: int) -> Size:
    widths, heights = zip(*map(line_size, lines or [_LEAST_LINE]), strict=True)
    ports = PORT_PITCH * min(max(inputs, outputs), 32)
    return max(max(widths) + 2 * PADDING, ports), sum(heights) + 2 * TEXT_TOP


def _size(node: Node, spacing: Spacing, place: _Placing) -> _Sized:
    sized = _Sized(node, *_bare_size(tuple(node.lines), node.inputs, node.outputs))
    if node.has_code and len(node.lines) < 2:
        sized.height += line_size(_LEAST_LINE)[1]
    if not node.panels:
        return sized
    sized.width += _BUTTON
    rows: list[list[tuple[float, _PanelContents]]] = [[]]
    folds = {panel.key: _fold_of(panel, len(node.panels)) for panel in node.panels}
    for panel in node.panels:
        fold = folds[panel.key]
        placed = place(replace(panel, nodes=[n for n in panel.nodes if n is not fold]) if fold else panel)
        corner = _bare_size(tuple(fold.lines), 0, 0)[0] + PADDING if fold else 0
        label_width = line_size(BoxLine("label", panel.label))[0] + corner
        if fold and not panel.label:
            sized.width = max(sized.width, _bare_size(tuple(node.lines[:2]), 0, 0)[0] + corner + _BUTTON)
        width = max(placed.bounds.width, label_width) + 2 * _frame_padding(panel)
        if (
            len(rows[-1]) >= spacing.least_abreast
            and sum(w + PADDING for w, _ in rows[-1]) + width > spacing.widest_row
        ):
            rows.append([])
        rows[-1].append((width, placed))
    sized.width = max(sized.width, *(sum(w + PADDING for w, _ in row) + PADDING for row in rows))
    sized.height += 2
    for row in rows:
        spare = (sized.width - PADDING - sum(w + PADDING for w, _ in row)) / len(row)
        x, tallest = float(PADDING), 0.0
        for width, placed in row:
            height = placed.bounds.height + _label_height(placed.panel) + _frame_padding(placed.panel)
            sized.panels.append((Rect(x, sized.height, width + spare, height), placed))
            x, tallest = x + width + spare + PADDING, max(tallest, height)
        sized.height += tallest + PADDING
    for frame, placed in sized.panels:
        if fold := folds[placed.panel.key]:
            width, height = _bare_size(tuple(fold.lines), 0, 0)[0], _CORNER_HEIGHT
            right, top = (
                (frame.x + frame.width - 3, frame.y) if placed.panel.label else (sized.width - _BUTTON - 4, 1)
            )
            sized.corners.append((Rect(right - width, top + 2, width, height), fold, placed.panel))
    return sized


def _fold_of(panel: Panel, panel_count: int) -> Node | None:
    """Finds the fold that counts a block's hidden ops, if there is a row for it to stand in."""
    has_row = bool(panel.label) or panel_count == 1
    folds = (node for node in panel.nodes if node.target[0] == "block")
    return next(folds, None) if has_row and len(panel.nodes) > 1 else None


def _in_operand_order(panel: Panel) -> tuple[list[Node], list[Edge]]:
    """Sorts a panel depth first from its end. Rewrites keep this order, so Graphviz keeps its layout."""
    by_key = {node.key: node for node in panel.nodes}
    incoming = defaultdict(list)
    forward = [edge for edge in panel.edges if edge.kind != "back"]
    for edge in sorted(forward, key=lambda edge: (edge.input is None, _place_of(edge, by_key[edge.target]))):
        incoming[edge.target].append(edge)
    pending = [
        *reversed(by_key),
        *reversed(_loose_ends(panel, incoming)),
        *(node.key for node in panel.nodes if node.is_last),
    ]
    order: dict[str, Node] = {}
    while pending:
        key = pending.pop()
        if key not in order:
            order[key] = by_key[key]
            pending += [edge.source for edge in reversed(incoming[key])]
    return list(order.values()), [edge for key in order for edge in incoming[key]]


def _loose_ends(panel: Panel, incoming: dict[str, list[Edge]]) -> list[str]:
    """The nodes that nothing here uses. Of two, the one with the earlier op that the other lacks is first."""
    sources = {edge.source for edges in incoming.values() for edge in edges}
    ends = [node.key for node in panel.nodes if node.key not in sources and not node.is_last]
    if len(ends) < 2:
        return ends
    # Each node has a bit, the highest for the earliest. `upstream` has those of all that lead to a node.
    upstream: dict[str, int] = {}
    for bit, node in zip(reversed(range(len(panel.nodes))), panel.nodes, strict=True):
        upstream[node.key] = reduce(or_, (upstream.get(e.source, 0) for e in incoming[node.key]), 1 << bit)
    return sorted(ends, key=lambda key: (not incoming[key], -upstream[key]))


def _sketch(panel: Panel, spacing: Spacing, inner: _Placing) -> _PanelContents:
    """Estimates a panel's bounds: as high as its longest path, and as wide as its boxes or one rank need."""
    sized = {node.key: _size(node, spacing, inner) for node in panel.nodes}
    sources = defaultdict(list)
    for edge in panel.edges:
        if edge.kind not in ("back", "call"):
            sources[edge.target].append(edge.source)
    bottoms, depths = {key: each.height for key, each in sized.items()}, dict.fromkeys(sized, 0)
    widths = [each.width for each in sized.values()]
    for key in filter(sources.get, sized):
        bottoms[key] += spacing.gap + max([bottoms[source] for source in sources[key]])
        depth = max([depths[source] for source in sources[key]])
        depths[key] = depth + 1
        # The deepest inputs of a box can only stand in the rank above it.
        widths.append(sum({s: sized[s].width for s in sources[key] if depths[s] == depth}.values()))
    height = max(bottoms.values(), default=0)
    area = sum(each.width * each.height for each in sized.values())
    return _PanelContents(panel, [], [], Rect(0, 0, max([area / (height + 60), *widths]), height))


def _place(panel: Panel, spacing: Spacing, inner: _Placing) -> _PanelContents:
    if not panel.nodes:
        return _PanelContents(panel, [], [], Rect(0, 0, 0, 0))
    nodes, edges = _in_operand_order(panel)
    sized = [_size(node, spacing, inner) for node in nodes]
    index = {node.key: number for number, node in enumerate(nodes)}
    links = tuple(dict.fromkeys((index[edge.source], index[edge.target]) for edge in edges))
    sources, targets = {source for source, _ in links}, {target for _, target in links}
    unused = tuple(n for n, node in enumerate(nodes) if node.kind == "argument" and n not in sources)
    layout = lay_out(tuple(round(s.width) for s in sized), links, unused, 0 if nodes[0].is_last else None)
    layout = _with_arguments_in_order(layout, sized, panel)
    bands = _bands(layout, sized, spacing.gap)
    rects = []
    for number, each in enumerate(sized):
        top, bottom = bands[layout.rank[number]]
        # A box hugs the side that its wires leave from, and a taller neighbour does not stretch them.
        if number in targets:
            y = (top + bottom - each.height) / 2
        elif number in sources:
            y = bottom - each.height
        else:
            y = top
        rects.append(Rect(layout.x[number] - each.width / 2, y, each.width, each.height))
    routes = []
    for edge in edges:
        source, target = index[edge.source], index[edge.target]
        start = port_x(rects[source], edge.output, nodes[source].outputs)
        first, last = layout.rank[source], layout.rank[target]
        points = [(start, rects[source].y + rects[source].height), (start, bands[first][1])]
        for x, (top, bottom) in zip(layout.passes[source, target], bands[first + 1 : last], strict=True):
            points += [(x, top), (x, bottom)]
        end = _entry_x(edge, rects[target], nodes[target], points[-1][0])
        points += [(end, bands[last][0] - 6), (end, rects[target].y)]
        routes.append((edge, list(dict.fromkeys(points))))
    backward = [(edge, index[edge.source], index[edge.target]) for edge in panel.edges if edge.kind == "back"]
    for edge, source, target in sorted(
        backward, key=lambda back: layout.rank[back[1]] - layout.rank[back[2]]
    ):
        top, bottom = bands[layout.rank[target]][0], bands[layout.rank[source]][1]
        passed = [rect.x + rect.width for rect in rects if top <= rect.centre[1] <= bottom]
        passed += [x for _, points in routes for x, y in points if top <= y <= bottom]
        start = port_x(rects[source], edge.output, nodes[source].outputs)
        routes.append(
            (edge, _way_back(rects[source], rects[target], start, max(passed) + _BACK_LANE, top, bottom))
        )
    bounds = union(rects, [point for _, points in routes for point in points], 4)
    return _PanelContents(panel, list(zip(rects, sized, strict=True)), routes, bounds)


def _with_arguments_in_order(layout: BlockLayout, sized: list[_Sized], panel: Panel) -> BlockLayout:
    """Makes the numbered arguments of one rank trade places, so that they read from left to right."""
    numbers = {f"v{value.id}": number for number, value in enumerate(panel.numbered)}
    x = list(layout.x)
    for rank in {rank for rank, each in zip(layout.rank, sized, strict=True) if each.node.key in numbers}:
        row = sorted((n for n, each in enumerate(layout.rank) if each == rank), key=x.__getitem__)
        places = [n for n in row if sized[n].node.key in numbers]
        heirs = dict(zip(places, sorted(places, key=lambda n: numbers[sized[n].node.key]), strict=True))
        shift = 0.0
        for place in row:
            heir = heirs.get(place, place)
            growth = sized[heir].width - sized[place].width
            x[heir] = layout.x[place] + shift + growth / 2
            shift += growth
    return replace(layout, x=tuple(x))


def _way_back(
    source: Rect, target: Rect, start: float, lane: float, top: float, bottom: float
) -> list[Point]:
    """Routes a back edge: out below the source's rank, up a lane on the right, and in above the target's."""
    end = target.x + 0.8 * target.width
    below = [(start, source.y + source.height), (start, bottom + 6), (lane, bottom + 6)]
    return [*below, (lane, top - 11), (end, top - 11), (end, target.y)]


def _entry_x(edge: Edge, rect: Rect, node: Node, above: float) -> float:
    """Where an edge lands on its box: an operand at its port, and any other near by but clear of those."""
    if edge.input is not None or (not node.inputs and not node.panels) or node.kind == "fold":
        return port_x(rect, _place_of(edge, node), node.inputs)
    x = min(max(above, rect.x + 8), rect.x + rect.width - 8)
    ports = 0 if node.kind == "group" else node.inputs
    is_on_a_port = any(abs(x - port_x(rect, port, ports)) < 12 for port in range(ports))
    return x + 24 if is_on_a_port and x + 32 < rect.x + rect.width else x


def _bands(layout: BlockLayout, sized: list[_Sized], least_gap: float) -> list[tuple[float, float]]:
    """The top and bottom of each rank. A gap grows with how far sideways its wires travel."""
    heights = [0.0] * (max(layout.rank) + 1)
    for rank, each in zip(layout.rank, sized, strict=True):
        heights[rank] = max(heights[rank], each.height)
    gaps = [least_gap] * len(heights)
    for (source, target), passes in layout.passes.items():
        xs = [layout.x[source], *passes, layout.x[target]]
        for rank, (a, b) in enumerate(pairwise(xs), layout.rank[source]):
            is_wide = sized[source].panels or sized[target].panels
            gaps[rank] = max(gaps[rank], least_gap + min(abs(a - b) / 16, 8 if is_wide else least_gap))
    tops = accumulate((height + gap for height, gap in zip(heights, gaps, strict=True)), initial=0.0)
    return [(top, top + height) for top, height in zip(tops, heights, strict=False)]


def _emit(scene: Scene, placed: _PanelContents, dx: float, dy: float, parent: str | None, depth: int) -> None:
    """Adds a panel's boxes and wires to the scene, moved by `dx` and `dy`, and all that they hold."""
    for edge, points in placed.routes:
        scene.wires[edge.key] = Wire(edge, tuple([(x + dx, y + dy) for x, y in points]))
    for local, sized in placed.nodes:
        node, rect = sized.node, local.moved(dx, dy)
        kind = "holder" if node.panels else node.kind
        scene.boxes[node.key] = Box(
            node.key,
            kind,
            rect,
            tuple(node.lines),
            node.target,
            parent,
            depth,
            node.inputs,
            node.outputs,
            is_mirrored=node.is_mirrored,
            ops=node.ops,
            gives=node.gives,
        )
        for corner, fold, panel in sized.corners:
            home = panel.key if panel.label else node.key
            place = corner.moved(rect.x, rect.y)
            scene.boxes[fold.key] = Box(
                fold.key, "fold", place, tuple(fold.lines), fold.target, home, depth + 2
            )
        for frame, inner in sized.panels:
            frame, panel = frame.moved(rect.x, rect.y), inner.panel
            if panel.label:
                lines = (BoxLine("label", panel.label),)
                scene.boxes[panel.key] = Box(panel.key, "panel", frame, lines, None, node.key, depth + 1)
            left = frame.centre[0] - inner.bounds.centre[0]
            _emit(
                scene,
                inner,
                left,
                frame.y + _label_height(panel) - inner.bounds.y,
                panel.key if panel.label else node.key,
                depth + 2,
            )
