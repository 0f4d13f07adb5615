"""Where the rows and lanes of an unrolling step go, and the things that stand in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....ir import Op, Value
from ....passes.tiling import Sizes, by
from ...marks.canvas import SMALLEST_TEXT, WIDTH, Group, Picture, Shape, Text, curve, text_width
from .grid import NUMBERED_HEIGHT, SLAB_GAP, Box, VectorGrid, numbered_width, rows, slabs
from .tiles import Tile, Unrolling

CENTRE = WIDTH / 2
BOX, TALL_BOX = 21, 36
# Rows whose heights follow from the room that is left.
WHOLE, TILES = -1, -2
_MAX_LANES, _FEWEST_LANES = 8, 4
_LANE_GAP, _TILE_GAP = 10, 4
_MARGIN = 9
_COLOURS = 8
_TINT = 0.44

Point = tuple[float, float]
Span = tuple[float, float]


@dataclass(frozen=True)
class Whole:
    """A vector on the sheet. `tints` lies under `contents`, and `marks` over both."""

    group: Group
    tints: Group
    contents: Group
    marks: Group
    numbers: dict[Sizes, Text]
    at: Point
    top: Point
    foot: Point


class UnrollSheet:
    """The layout of one step's picture.

    `plan` alternates the heights of rows with the gaps between them, and `ys` are the rows' middles.
    """

    def __init__(self, picture: Picture, data: Unrolling, plan: Sequence[float], height: float) -> None:
        self.data = data
        shape, tile = data.tiling.shape, data.tiling.tile
        self.wires, self.vectors, self.tiles, self.ops = (picture.group() for _ in range(4))
        self._abreast = abreast = max(len(data.forks), len(data.joins))
        self._name_width = 112 if abreast == 1 else 120 / abreast
        self._headroom = 15 if len(shape) > 2 else 0  # For the slabs' captions.
        self._place_lanes()

        ends = [np.minimum(each.offset, shape) + tile for each in data.tiles]
        extent = tuple(np.maximum(shape, np.max(ends, axis=0)).tolist())
        wholes, tiles = plan.count(WHOLE), plan.count(TILES)
        room = height - _MARGIN - sum(size for size in plan if size > 0) - wholes * self._headroom
        down = room / (wholes * rows(extent) + tiles * rows(tile))
        # A tile may be drawn larger in its lane than in the vector, so that its numbers fit.
        if tiles * rows(tile) * NUMBERED_HEIGHT <= 0.52 * room:
            down = max(down, NUMBERED_HEIGHT + 3 if rows(tile) <= 2 else NUMBERED_HEIGHT)
        down = max(down, 20 / rows(tile))
        self.lane_grid = VectorGrid(
            tile, (self.lane_width - _LANE_GAP) / abreast - _TILE_GAP, down, data.characters
        )
        left = (room - tiles * self.lane_grid.height) / (wholes * rows(extent))
        width = WIDTH / abreast - (self._name_width + 12) * (1.25 if abreast > 1 else 2)
        self.grid = VectorGrid(extent, max(width, 20), min(left, down), data.characters)

        sizes = {WHOLE: self.grid.height + self._headroom, TILES: self.lane_grid.height}
        heights = np.array([sizes.get(int(size), size) for size in plan], float)
        spare = height - _MARGIN - heights.sum()
        heights[1::2] *= min(1 + spare / heights[1::2].sum(), 1.8)
        middles = heights.cumsum() - heights / 2 + (height + _MARGIN - heights.sum()) / 2
        middles[np.equal(plan, WHOLE)] += self._headroom / 2
        self.ys: list[float] = middles[::2].tolist()

    def _place_lanes(self) -> None:
        """Places as many lanes as leave room for their offsets, and for their numbers if fewer would."""
        data, tile = self.data, self.data.tiling.tile
        room, count = WIDTH - _MARGIN, len(data.tiles)
        label = max(text_width(str(list(each.offset)), SMALLEST_TEXT) for each in data.tiles) + 20
        most = min(max(int(room / label), 3), _MAX_LANES) if data.placers else _MAX_LANES
        slab = tile[-1] * numbered_width(data.characters) + SLAB_GAP
        numbered = int(room / (self._abreast * (len(slabs(tile)) * slab - SLAB_GAP + _TILE_GAP) + _LANE_GAP))
        columns = min(count, most, max(numbered, _FEWEST_LANES + 1))
        self.lane_width = min(room / columns, 280)
        xs = [CENTRE + (column - (columns - 1) / 2) * self.lane_width for column in range(columns)]
        self._gap = xs.pop(-2) if columns < count else None
        self.lanes = list(zip([*data.tiles[: len(xs) - 1], data.tiles[-1]], xs, strict=True))

    def column(self, nth: int, count: int) -> float:
        """The middle of the nth of `count` vectors that stand side by side."""
        overhang = self.grid.width / 2 + self._name_width + 12 - WIDTH / count / 2
        return WIDTH * (nth + 0.5) / count + max(overhang, 0)

    def beside(self, x: float, nth: int, count: int) -> float:
        """The middle of the nth of `count` tiles in the lane at `x`."""
        return x + (nth - (count - 1) / 2) * (self.lane_grid.width + _TILE_GAP)

    def whole(self, value: Value, at: Point, contents: Value | None = None) -> Whole:
        grid, shape, (x, y) = self.grid, self.data.tiling.shape, at
        group = self.vectors.group(x, y)
        boxes = list(grid.boxes(shape))
        for box in boxes:
            group.rect(*box, fill="holder")
        inside = [slab for slab in grid.slabs if all(np.less(slab, shape[:-2]))]
        for slab, (left, top, width, _) in zip(inside, boxes, strict=True):
            if slab and width >= 14:
                caption = str(list(slab)).replace(" ", "")
                group.text(
                    left + width / 2, top - 7, caption, 11, width=width + 2, fill="soft", title=caption
                )
        tints = group.group()
        grid.rule(group, shape)
        layer, marks = group.group(pointer_events="none"), group.group(pointer_events="none")
        numbers = self.fill(grid, layer, contents or value)
        self._name(group, value, self._name_width if x != CENTRE else min(CENTRE - grid.width / 2 - 14, 170))
        top, foot = y - grid.height / 2 - self._headroom, y + grid.height / 2
        return Whole(group, tints, layer, marks, numbers, at, (x, top), (x, foot))

    def _name(self, group: Group, value: Value, width: float) -> None:
        """Writes a vector's name. One that the step renames takes its new name at the end."""
        moved, x = self.data.step.edit.redirections, -self.grid.width / 2 - 11
        old = next((old for old, new in moved.items() if new is value), value)
        for name in dict.fromkeys((old, moved.get(value, value))):
            text = group.text(x, -1, str(name), 15, "end", width, bold=True, title=str(name))
            if name is not old:
                text.at(-1, opacity=0).to(0.88, 1, opacity=1)
            elif old in moved:
                text.to(0.76, 0.88, opacity=0)
        group.text(x, 14, times(self.data.tiling.shape), 12, "end", width, fill="soft")

    def fill(
        self, grid: VectorGrid, group: Group, value: Value, whole: Value | None = None
    ) -> dict[Sizes, Text]:
        """Draws a value's numbers where they fit, and else shades."""
        arrays = self.data.arrays
        if value in arrays and grid.is_numbered:
            return grid.number(group, self.data.labels[value])
        if value in arrays:
            grid.shade(group, arrays[value], arrays.get(whole or value, arrays[value]))
        return {}

    def boxes_of(self, offset: Sizes) -> list[Box]:
        """The boxes of the tile at an offset. One that lies far outside the vector is put just outside it."""
        tiling = self.data.tiling
        return list(self.grid.boxes(tiling.tile, tuple(map(min, offset, tiling.shape))))

    def tint(self, whole: Whole, tiles: Sequence[Tile], at_home: bool = False) -> tuple[Group, Group]:
        """Colours these tiles of a vector. Returns the colours, and the tiles' numbers over them."""
        colours, badges, grid = whole.tints.group(), whole.marks.group(), self.grid
        for tile in tiles:
            boxes, colour = self.boxes_of(tile.home if at_home else tile.offset), _colour(tile)
            key = {"tile": tile.choice}
            for box in boxes:
                colours.rect(*box, fill=colour, fill_opacity=_TINT, stroke=colour, key=key)
            for x, y, width, height in boxes[:1]:
                if not at_home and self.data.is_misplaced:
                    steps = np.minimum(self.data.tiling.factors, self.data.tiling.tile)
                    width, height = steps[-1] * grid.cell_width, rows(tuple(steps)) * grid.cell_height
                if width >= 8 * len(str(self.data.tiles[-1].index)) + 10 and height >= 16:
                    if whole.numbers or self.data.is_misplaced:
                        badge(badges, tile, x, y, key=key)
                    else:
                        badge(badges, tile, x + width / 2, y + height / 2, key=key)
        return colours, badges

    def place_in(self, whole: Whole, tile: Tile) -> dict[str, float] | None:
        """The pose at which a lane's tile covers its place in a vector. None in a slab that is not drawn."""
        if not (boxes := self.boxes_of(tile.offset)):
            return None
        (left, top, _, height), (right, _, width, _) = boxes[0], boxes[-1]
        scale = min(width / self.lane_grid.slab_width, height / self.lane_grid.height)
        return {
            "x": whole.at[0] + (left + right + width) / 2,
            "y": whole.at[1] + top + height / 2,
            "scale": scale,
        }

    def tile(self, tile: Tile, value: Value, whole: Value, **pose: Any) -> Group:
        group, colour = self.tiles.group(key={"tile": tile.choice}, **pose), _colour(tile)
        for box in self.lane_grid.boxes(self.data.tiling.tile):
            group.rect(*box, fill="holder", stroke="none")
            group.rect(*box, fill=colour, fill_opacity=_TINT, stroke=colour, stroke_width=1.5)
        self.lane_grid.rule(group, self.data.tiling.tile)
        self.fill(self.lane_grid, group, value, whole)
        return group

    def box(self, tile: Tile, lines: Sequence[str], **pose: Any) -> Group:
        """Draws an op that works on one tile. A second line tells its offset."""
        needed = max(text_width(line, 13) for line in lines) + 22
        width = min(self.lane_width - _LANE_GAP, max(needed, 96))
        height = TALL_BOX if len(lines) > 1 else BOX
        group = self.ops.group(
            key={"tile": tile.choice}, title=f"Tile {tile.index}: {' '.join(lines)}", **pose
        )
        look: dict[str, Any] = {"fill": "paper", "stroke": _colour(tile)}
        if len(lines) > 1 and tile.offset != tile.home:
            look = {"fill": "erased-fill", "stroke": "erased", "stroke_dasharray": "6 3"}
        group.rect(-width / 2, -height / 2, width, height, rx=5, stroke_width=2.5, **look)
        for row, line in enumerate(lines):
            y = 15 * row - height / 2 + 15
            group.text(0, y, line, 13, width=width - (8 if row else 14), bold=not row)
        badge(group, tile, -width / 2 + 1, -height / 2 + 1)
        return group

    def pill(self, text: str, op: Op, x: float, y: float, **options: Any) -> Group:
        """Draws a fork, a join, or the op on the whole vector."""
        group, width = self.ops.group(x, y, ops=[op], **options), max(72, text_width(text, 13) + 24)
        group.rect(
            -width / 2, -BOX / 2, width, BOX, rx=BOX / 2, fill="holder", stroke="ink", stroke_width=1.5
        )
        group.text(0, 4.5, text, 13, bold=True)
        return group

    def wire(self, start: Point, end: Point, tile: Tile | None = None, grows: Span | None = None) -> Shape:
        look: dict[str, Any] = {"stroke": _colour(tile), "key": {"tile": tile.choice}} if tile else {}
        path = self.wires.path(curve(*start, *(start if grows else end)), stroke_width=2.2, **look)
        return path.to(*grows, d=curve(*start, *end)) if grows else path

    def elision(self, y: float, **options: Any) -> Group:
        """Draws the count of the tiles that have no lane."""
        group = self.ops.group(**options)
        if self._gap is not None:
            text = f"+{self.data.tiling.count - len(self.lanes):,} more"
            group.text(self._gap, y + 4, text, 13, width=self.lane_width, fill="soft")
        return group


def badge(parent: Group, tile: Tile, x: float, y: float, **options: Any) -> None:
    group, width = parent.group(x, y, **options), text_width(str(tile.index), 11) + 6.5
    group.rect(-width / 2, -6.5, width, 13, rx=6.5, fill="ink", stroke="none")
    group.text(0, 4, str(tile.index), 11, fill="paper", bold=True)


def times(sizes: Sizes) -> str:
    return by(sizes).replace("x", "×")


def _colour(tile: Tile) -> str:
    """A tile's colour. The shift keeps a row of eight tiles from repeating the colours of the row above."""
    return f"series{(tile.index + 3 * (tile.index // _COLOURS)) % _COLOURS}"
