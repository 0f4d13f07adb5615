"""A scene: flat lists of boxes and wires at final positions. Widget, morph and export all draw from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from unicodedata import east_asian_width

from ...ir import Op, Value
from .parts import BoxLine, Edge

Point = tuple[float, float]

# Font size and line height of each style. picture.css has the same sizes.
TEXT_METRICS = {"name": (14, 18), "prefix": (12, 14), "label": (12, 18), "value": (12, 14)}
SMALL_TEXT = (12, 15)
ADVANCE = 0.603  # Of DejaVu Sans Mono. No common fallback is wider.
MARGIN = 11  # Around a scene.
PADDING, TEXT_TOP = 10, 4  # Around a box's words.


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def moved(self, dx: float, dy: float) -> Rect:
        return Rect(self.x + dx, self.y + dy, self.width, self.height)

    def meets(self, other: Rect) -> bool:
        is_across = self.x < other.x + other.width and other.x < self.x + self.width
        return is_across and self.y < other.y + other.height and other.y < self.y + self.height

    def grown(self, margin: float) -> Rect:
        return Rect(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)


def union(rects: Sequence[Rect], points: Sequence[Point] = (), clearance: float = 0) -> Rect:
    """The smallest rectangle around these. The `points` get `clearance` to their left and right."""
    xs = [x for left, _, width, _ in rects for x in (left, left + width)]
    ys = [y for _, top, _, height in rects for y in (top, top + height)]
    if points:
        across, down = zip(*points, strict=True)
        xs += min(across) - clearance, max(across) + clearance
        ys += down
    left, top = min(xs, default=0), min(ys, default=0)
    return Rect(left, top, max(xs, default=0) - left, max(ys, default=0) - top)


def columns(text: str) -> int:
    """How many columns a text takes, where a wide character takes two."""
    return len(text) if text.isascii() else sum(2 if east_asian_width(c) in "WF" else 1 for c in text)


@lru_cache(maxsize=4096)
def line_size(line: BoxLine) -> tuple[float, float]:
    size, height = TEXT_METRICS.get(line.style, SMALL_TEXT)
    small_size, _ = TEXT_METRICS["prefix"]
    width = ADVANCE * (columns(line.text) * size + columns(line.prefix + line.suffix) * small_size)
    return width, height


class Box(NamedTuple):
    """A node at its place.

    `kind` is a Node's, "holder" (an op with open regions), "panel" or "chip". `marks` are CSS classes.
    """

    key: str
    kind: str
    rect: Rect
    lines: tuple[BoxLine, ...]
    target: tuple[str, int] | None = None
    parent: str | None = None
    depth: int = 0
    inputs: int = 0
    outputs: int = 0
    marks: tuple[str, ...] = ()
    is_mirrored: bool = False
    numbered: tuple[tuple[bool, int], ...] = ()  # The ports with a wire, as (is an input, number).
    tint: float = 0
    ops: Sequence[Op] = ()
    gives: Sequence[Value] = ()

    @property
    def is_container(self) -> bool:
        return self.kind in ("holder", "panel")

    @property
    def solid(self) -> Rect:
        """The part that nothing else may lie on: of a container, only its words."""
        if not self.is_container:
            return self.rect
        widths, heights = zip(*map(line_size, self.lines), strict=True)
        return Rect(self.rect.x, self.rect.y, max(widths) + PADDING, sum(heights) + TEXT_TOP)


class Wire(NamedTuple):
    """An edge with its route, which leaves each point downwards and reaches the next from above."""

    edge: Edge
    points: tuple[Point, ...]
    marks: tuple[str, ...] = ()

    def moved(self, dx: float, dy: float) -> Wire:
        return self._replace(points=tuple([(x + dx, y + dy) for x, y in self.points]))


@dataclass
class Scene:
    boxes: dict[str, Box] = field(default_factory=dict)
    wires: dict[str, Wire] = field(default_factory=dict)

    @property
    def bounds(self) -> Rect:
        outer = [box.rect for box in self.boxes.values() if box.parent is None or box.kind == "chip"]
        return union(outer, [point for wire in self.wires.values() for point in wire.points]).grown(MARGIN)

    @property
    def change(self) -> Rect:
        """Where to look first: the marked boxes and wires, or everything if none is marked."""
        marked = [
            box.rect for box in self.boxes.values() if {"matched", "created", "erased"} & set(box.marks)
        ]
        for wire in self.wires.values():
            if wire.marks:
                ends = self.boxes[wire.edge.source], self.boxes[wire.edge.target]
                marked += [box.rect for box in ends if not box.is_container]
                marked += [Rect(x, y, 0, 0) for x, y in wire.points]
        return union(marked).grown(24) if marked else self.bounds

    def moved(self, dx: float, dy: float) -> Scene:
        return Scene(
            {key: box._replace(rect=box.rect.moved(dx, dy)) for key, box in self.boxes.items()},
            {key: wire.moved(dx, dy) for key, wire in self.wires.items()},
        )
