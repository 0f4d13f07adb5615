"""Which elements of a buffer of any size are drawn, and where."""

import itertools
import math
from collections.abc import Iterator

from ...marks.canvas import text_width
from .style import LEFT, LINE, RIGHT, SMALL

GHOST_WIDTH, _IMAGINARY_WIDTH = 11, 16
_MAX_GHOSTS, _MAX_COLUMNS, _MAX_BLOCKS = 4, 16, 4
_BETWEEN_BLOCKS, _SKIP, _LOWEST_ROW = 10, 10, 13

Index = tuple[int, ...]


class IndexGrid:
    """A buffer's cells. Of each axis it has all indices, or the first few and the last.

    The last axis runs across and the one before it down. Any others stand side by side. `unstored` columns of
    a half spectrum follow each row.
    """

    def __init__(self, shape: Index, digits: int, is_complex: bool, unstored: int, height: float) -> None:
        self.shape, self.down = shape, len(shape) - 2
        self.ghosts = min(unstored, _MAX_GHOSTS)
        self.imaginary_width = _IMAGINARY_WIDTH if is_complex else 0
        self.cell_width = text_width("0" * max(digits, 2), SMALL) + 6 + self.imaginary_width
        # Batches are named beside their rows, or above their blocks.
        self.left = LEFT + (0 if self.down else text_width(f"batch {shape[0] - 1} ", SMALL))
        self.top = LINE if self.down else 2
        height -= self.top
        rows = shape[-2] if shape[-2] * _LOWEST_ROW <= height else max(int((height - _SKIP) / _LOWEST_ROW), 1)
        if rows < shape[-2]:
            height -= _SKIP
        self.cell_height = min(height / rows, 22)
        self._counts = [*(min(size, _MAX_BLOCKS) for size in shape[:-2]), rows, min(shape[-1], _MAX_COLUMNS)]
        while self._spare < 0:
            self._leave_one_out()
        # Leaving out a block may have made room for more columns.
        while (
            self._counts[-1] < min(shape[-1], _MAX_COLUMNS) and self._spare >= self._blocks * self.cell_width
        ):
            self._counts[-1] += 1
        self.cell_width += min(self._spare / (self._blocks * self._counts[-1]), 12)

    @property
    def indices(self) -> list[list[int]]:
        return [
            [*range(count - 1), size - 1] if count > 1 else [0]
            for size, count in zip(self.shape, self._counts, strict=True)
        ]

    @property
    def is_cut(self) -> bool:
        return tuple(self._counts) != self.shape

    def cells(self) -> Iterator[tuple[Index, float, float]]:
        """Yields each drawn index, with its top left corner."""
        for placed in itertools.product(*map(self._placed, range(len(self.shape)))):
            index, distances = zip(*placed, strict=True)
            yield index, self.left + sum(distances) - distances[self.down], self.top + distances[self.down]

    def skips(self) -> Iterator[tuple[float, float, int]]:
        """Yields the middle of each gap, and how many indices it stands for."""
        indices = self.indices
        for index, x, y in self.cells():
            for axis, (size, count) in enumerate(zip(self.shape, self._counts, strict=True)):
                is_first = not any(index[axis + 1 :])
                if count == size or index[axis] != indices[axis][max(count - 2, 0)] or not is_first:
                    continue
                if axis == self.down:
                    yield x + self.cell_width / 2, y + self.cell_height + _SKIP / 2, size - count
                else:
                    yield (
                        x + self._pitch(axis) + (_SKIP - self._gap(axis)) / 2,
                        y + self.cell_height / 2,
                        size - count,
                    )

    @property
    def _blocks(self) -> int:
        return math.prod(self._counts[:-2])

    @property
    def _spare(self) -> float:
        return RIGHT - self.left - self._extent(0 if self.down else 1)

    def _leave_one_out(self) -> None:
        """Draws one index fewer. Columns matter most, down to four, and then having two of everything."""
        counts, blocks = self._counts, range(self.down)
        for axes, least in ((blocks, 2), ([-1], 4), (blocks[1:], 1), ([-1], 2), ([*blocks, -1], 1)):
            for axis in axes:
                if counts[axis] > least:
                    counts[axis] -= 1
                    return

    def _placed(self, axis: int) -> list[tuple[int, float]]:
        drawn = enumerate(self.indices[axis])
        return [
            (index, place * self._pitch(axis) + (0 if index == place else _SKIP)) for place, index in drawn
        ]

    def _gap(self, axis: int) -> float:
        return _BETWEEN_BLOCKS if axis < self.down else 0

    def _pitch(self, axis: int) -> float:
        """The distance from one index of an axis to the next."""
        if axis >= self.down:
            return self.cell_height if axis == self.down else self.cell_width
        next_across = axis + 2 if axis + 1 == self.down else axis + 1
        inside = self._extent(next_across)
        label = text_width(f"batch {self.shape[0] - 1}", SMALL) if axis == 0 else 0
        return max(inside, label) + _BETWEEN_BLOCKS

    def _extent(self, axis: int) -> float:
        """The width of an axis that runs across."""
        extent = self._counts[axis] * self._pitch(axis) - self._gap(axis)
        if self._counts[axis] < self.shape[axis]:
            extent += _SKIP
        if axis > self.down:
            extent += self.ghosts * GHOST_WIDTH
        return extent
