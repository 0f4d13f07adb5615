"""A vector of any rank as cells: its last two dimensions make a slab, and slabs stand side by side."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np

from ....passes.tiling import Sizes
from ...marks.canvas import SMALLEST_TEXT, Group, Text, text_width

MAX_SLABS = 6
SLAB_GAP = 6
NUMBERED_HEIGHT = 15
_LARGEST_CELL = 44
_RULED = 4
_SHADES = 4

Box = tuple[float, float, float, float]


def rows(sizes: Sizes) -> int:
    return sizes[-2] if len(sizes) > 1 else 1


def slabs(sizes: Sizes) -> list[Sizes]:
    """The leading coordinates of the first slabs."""
    return list(islice(product(*(range(min(size, MAX_SLABS)) for size in sizes[:-2])), MAX_SLABS))


def numbered_width(characters: int) -> float:
    return text_width("0" * characters, SMALLEST_TEXT) + 2


class VectorGrid:
    """The cells of a vector of `extent`, fitted into `width` and centred on the origin.

    Its numbers take up to so many `characters`.
    """

    def __init__(self, extent: Sizes, width: float, cell_height: float, characters: int) -> None:
        self.slabs = slabs(extent)
        count = len(self.slabs)
        across = max(width - SLAB_GAP * (count - 1), width / 2) / (count * extent[-1])
        # Cells are nearly square, unless numbers need the width or a long vector would be a hairline.
        needed = numbered_width(characters) + 10 if cell_height >= NUMBERED_HEIGHT else 0
        down = min(cell_height, _LARGEST_CELL)
        self.cell_width = min(across, max(1.15 * down, needed, 30 / extent[-1]))
        self.cell_height = min(down, max(1.3 * self.cell_width, 24 / rows(extent), NUMBERED_HEIGHT))
        self.slab_width = extent[-1] * self.cell_width
        self.width = min(count * (self.slab_width + SLAB_GAP) - SLAB_GAP, width)
        self.height = rows(extent) * self.cell_height
        self.is_ruled = min(self.cell_width, self.cell_height) >= _RULED
        fits = self.cell_height >= NUMBERED_HEIGHT and self.cell_width >= numbered_width(characters)
        self.is_numbered = fits and characters > 0
        largest = (self.cell_width - 6) / text_width("0" * max(characters, 1), 1)
        self._size = max(min(largest, 0.62 * self.cell_height, 20), SMALLEST_TEXT)

    def boxes(self, size: Sizes, start: Sizes | None = None) -> Iterator[Box]:
        """Yields the part of a block of elements in each slab that it crosses."""
        start = start or (0,) * len(size)
        *leading, row, column = start if len(start) > 1 else (0, *start)
        pitch = (self.width - self.slab_width) / max(len(self.slabs) - 1, 1)
        for place, slab in enumerate(self.slabs):
            if all(0 <= at - first < depth for at, first, depth in zip(slab, leading, size, strict=False)):
                x, y = place * pitch + column * self.cell_width, row * self.cell_height
                width, height = size[-1] * self.cell_width, rows(size) * self.cell_height
                yield x - self.width / 2, y - self.height / 2, width, height

    def rule(self, group: Group, size: Sizes) -> None:
        if not self.is_ruled:
            return
        lines = []
        for x, y, width, height in self.boxes(size):
            lines += [f"M{x:.1f} {y + n * self.cell_height:.1f}h{width:.1f}" for n in range(1, rows(size))]
            lines += [f"M{x + n * self.cell_width:.1f} {y:.1f}v{height:.1f}" for n in range(1, size[-1])]
        if lines:
            group.path("".join(lines), stroke="ink", stroke_opacity=0.14, pointer_events="none")

    def number(self, group: Group, labels: Any) -> dict[Sizes, Text]:
        return {
            index: group.text(
                x + self.cell_width / 2,
                y + self.cell_height / 2 + 0.36 * self._size,
                str(labels[index]),
                self._size,
            )
            for index, x, y in self._cells(labels.shape)
        }

    def shade(self, group: Group, array: Any, whole: Any) -> None:
        """Shades each element by its rank among those of `whole`, where its number has no room."""
        different = np.unique(whole.astype(float))
        levels = np.searchsorted(different, array.astype(float)) * _SHADES // len(different)
        paths = [""] * (_SHADES + 1)
        for index, x, y in self._cells(array.shape):
            width, height = self.cell_width, self.cell_height
            paths[levels[index]] += f"M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z"
        for level, d in enumerate(paths):
            if level and d:
                group.path(d, fill="ink", fill_opacity=0.1 * level, stroke="none")

    def _cells(self, shape: Sizes) -> Iterator[tuple[Sizes, float, float]]:
        for index in np.ndindex(shape):
            for x, y, _, _ in self.boxes((1,) * len(shape), index):
                yield index, x, y
