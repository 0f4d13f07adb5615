"""A row of bars for each lane of a sort, and the frame around the pair that is compared."""

from typing import Any

from ...marks.canvas import SMALLEST_TEXT, WIDTH, Group, text_width
from ..common.changing_text import fitting
from .comparisons import SortComparison, SortElement, Sorting

TOP, HEIGHT = 34, 290
_GUTTER, _LINE, _LEAST_BARS, _ROWS = 66, 18, 64, 3
_ORDINALS = {1: "1st", 2: "2nd", 3: "3rd"}


class Bars:
    """The bars of a sort.

    Labels too wide for their bar are turned upright. Lanes, then operands, give way to them.
    """

    def __init__(self, sorting: Sorting) -> None:
        self._sorting = sorting
        count = len(sorting.lanes[0]) if sorting.lanes else 0
        self._has_gutter = len(sorting.operands) > 1 or bool(sorting.lanes and sorting.lane_label(0))
        gutter = _GUTTER if self._has_gutter else 4
        self._pitch = min((WIDTH - gutter - 4) / max(count, 1), 96)
        self._left = gutter + (WIDTH - 4 - gutter - self._pitch * count) / 2

        payloads = [row for row in range(len(sorting.operands)) if row not in sorting.keys]
        self.rows = (sorting.keys + payloads)[: max(len(sorting.keys) + 1, _ROWS)]
        while len(self.rows) > 1 and self._footer > HEIGHT - _LEAST_BARS:
            self.rows.pop()
        self.lanes = sorting.lanes[: max(int(HEIGHT // (self._footer + _LEAST_BARS - 16)), 1)]
        self._lane_height = HEIGHT / max(len(self.lanes), 1)
        self._floor = self._lane_height - self._footer
        self._tallest = self._floor - (22 if any(e.twin for lane in self.lanes for e in lane) else 8)
        self._marks: dict[SortElement, tuple[Group, Group]] = {}

    def draw(self, parent: Group) -> Group:
        """Draws the bars. Returns the frame around the compared pair, which is still unseen."""
        self._frame = frame = parent.group(self._left, TOP, opacity=0)
        frame.rect(0, 1, 2 * self._pitch, self._lane_height - 2, rx=8, fill="lit", stroke="ink")
        for place, name in enumerate("ab"):
            frame.text((place + 0.5) * self._pitch, self._lane_height - 6, name, 16, font_style="italic")
        heights = [self._row_height(row) for row in self.rows]
        rows = [(row, self._floor + sum(heights[:at]), self._size(row)) for at, row in enumerate(self.rows)]
        for number, elements in enumerate(self.lanes):
            lane = parent.group(0, TOP + number * self._lane_height)
            lane.path(
                f"M{self._left:.1f} {self._floor:.1f}h{len(elements) * self._pitch:.1f}", stroke_width=2
            )
            if self._has_gutter:
                lane.text(0, self._floor - 8, self._sorting.lane_label(number), 14, "start", _GUTTER - 2)
                for row, top, _ in rows:
                    lane.text(0, top + 16, self._sorting.operands[row], 13, "start", _GUTTER - 4, fill="soft")
            # The shorter of a pair hops across in front, so that both stay in sight.
            for place, element in sorted(enumerate(elements), key=lambda each: -each[1].height):
                self._draw_element(lane.group(self._centre(place), 0), element, rows)
        return frame

    def play(self, comparison: SortComparison, start: float, decided: float) -> None:
        j, end = comparison.counters[-1], start + 0.95
        x, y = self._left + j * self._pitch, TOP + comparison.lane * self._lane_height
        self._frame.to(start, start + 0.15, x=x, y=y)
        if comparison.swap:
            self._marks[comparison.a][0].to(decided, end, x=self._centre(j + 1))
            self._marks[comparison.b][0].to(decided, end, x=self._centre(j))
            shorter, peak = min(comparison.a, comparison.b, key=lambda e: e.height), (decided + end) / 2
            hop = (1 - shorter.height) * self._tallest / 2
            self._marks[shorter][1].to(decided, peak, y=-hop).to(peak, end, y=0)

    def _draw_element(self, group: Group, element: SortElement, rows: list[tuple[int, float, float]]) -> None:
        bar = group.group(title=", ".join(element.labels))
        self._marks[element] = group, bar
        width, height = 0.74 * self._pitch, element.height * self._tallest
        look = {"fill": "chain" if element.twin else "matched", "stroke": "paper"}
        if element.is_nan:
            look = {"fill": "erased-fill", "stroke": "erased", "stroke_dasharray": "4 3"}
        bar.rect(-width / 2, self._floor - height, width, height, rx=min(4, width / 4), **look)
        rank = _ORDINALS.get(element.twin) if self._pitch > 21 else None
        rank = rank or f"#{element.twin}"
        if element.twin and text_width(rank, SMALLEST_TEXT) <= self._pitch - 1:
            bar.text(0, self._floor - height - 5, rank, 14, width=self._pitch - 1, fill="chain", bold=True)
        for row, top, size in rows:
            is_key = row in self._sorting.keys
            style: dict[str, Any] = {"bold": is_key, "fill": "ink" if is_key else "soft"}
            if size:
                group.text(0, top + 17, element.labels[row], size, **style)
            else:
                turn = f"rotate(-90 4 {top + 6:.1f})"
                group.text(4, top + 6, element.labels[row], SMALLEST_TEXT, "end", transform=turn, **style)

    def _centre(self, place: int) -> float:
        return self._left + (place + 0.5) * self._pitch

    def _labels(self, row: int) -> list[str]:
        return [element.labels[row] for lane in self._sorting.lanes for element in lane]

    def _widest(self, row: int) -> float:
        return max((text_width(label, SMALLEST_TEXT) for label in self._labels(row)), default=0)

    def _size(self, row: int) -> float:
        """The size of a row's labels, or 0 if they are turned upright."""
        room = self._pitch - 4
        size = 18 if row in self._sorting.keys else 15
        return fitting(self._labels(row), room, size) if self._widest(row) <= room else 0

    def _row_height(self, row: int) -> float:
        return _LINE if self._size(row) else self._widest(row) + 8

    @property
    def _footer(self) -> float:
        return sum(map(self._row_height, self.rows)) + _LINE + 4
