"""One run: its arrays as grids, the slots of its cache, and its counts."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from ....execute.cache import Line
from ....ir.phrases import counted
from ...marks.canvas import SMALLEST_TEXT, Group, Shape
from .grids import BufferGrid, name_of_element
from .replay import Element, Moment, Replay

SIDE_WIDTH = 292
MISS, HIT = "series1", "created-fill"
_MARGIN, _GAP = 6, 8
_GRIDS_TOP, _GRID_ROOM, _SLOTS_TOP, _SLOTS_HEIGHT, _HEIGHT = 42, 136, 200, 56, 261
_MOST_NAMED_SLOTS = 16


class CacheSide:
    """The half of the picture that plays one run. `drawn` are the buffers that get a grid."""

    def __init__(self, sheet: Group, title: str, replay: Replay, drawn: Sequence[int]) -> None:
        self._replay = replay
        sheet.rect(0, 0, SIDE_WIDTH, _HEIGHT, rx=6, fill="holder", stroke="faint")
        sheet.text(_MARGIN, 18, title, 15, "start", bold=True)
        self._counts = sheet.text(SIDE_WIDTH - _MARGIN, 18, "", 13, "end")
        self._misses = self._counts.span("0 misses", bold=True, fill="erased")
        self._hits = self._counts.span(", 0 hits")
        pitch = (SIDE_WIDTH - 2 * _MARGIN + _GAP) / len(drawn)
        self.grids = {n: BufferGrid(replay.accesses.buffers[n], min(pitch - _GAP, _GRID_ROOM)) for n in drawn}
        self._paths: dict[int, Group] = {}
        self._cells: dict[Element, Shape] = {}
        self._outlines: dict[Line, Shape] = {}
        self._tallies: dict[int, Shape] = {}
        self._lefts = {number: _MARGIN + place * pitch for place, number in enumerate(drawn)}
        for number in drawn:
            self._draw_grid(sheet.group(self._lefts[number], _GRIDS_TOP), number, pitch - _GAP)
        self._cursor = sheet.group(opacity=0)
        self._cursor.circle(0, 0, 4, fill="ink", stroke="paper")
        self._slots = self._draw_slots(sheet.group(_MARGIN, _SLOTS_TOP))
        # What each mark was last set to, so that only changes are stored.
        self._shown: dict[tuple[int, str], Any] = {}
        self._missed: set[Element] = set()
        self._held: dict[Line, int] = {}

    def path_of(self, number: int) -> str:
        """The path through a buffer's drawn elements, in the order in which the run first touches them."""
        grid, order = self.grids[number], self._replay.accesses.order
        touched = dict.fromkeys(a.byte for a in order if a.buffer == number and a.byte in grid.cells)
        return grid.path_through(touched) if touched else ""

    def draw_paths(self) -> None:
        for number in self.grids:
            self._draw_path(number, self.path_of(number))

    def bend_paths(self, other: "CacheSide", until: float) -> None:
        """Draws each path so that it starts as the other side's, if that goes through as many elements."""
        earlier = {grid.buffer.value.id: other.path_of(number) for number, grid in other.grids.items()}
        for number, grid in self.grids.items():
            path, start = self.path_of(number), earlier.get(grid.buffer.value.id, "")
            if start != path and start.count("L") == path.count("L") > 0:
                self._draw_path(number, start).to(0, until, d=path)
            else:
                self._draw_path(number, path)

    def _draw_path(self, number: int, path: str) -> Shape:
        # Between small cells it must leave their colours to be seen.
        width = min(self.grids[number].pitch ** 2 / 190, 1.5)
        return self._paths[number].path(path, stroke="matched", stroke_width=width, stroke_opacity=0.8)

    def show(self, beat: int, time: float) -> None:
        if beat >= len(self._replay.moments):
            return
        moment = self._replay.moments[beat]
        self._missed.update(element for element, has_missed in moment.touched.items() if has_missed)
        for element in moment.touched.keys() & self._cells.keys():
            self._set(self._cells[element], time, fill=MISS if element in self._missed else HIT)
        for line in (self._held.keys() ^ moment.held.keys()) & self._outlines.keys():
            self._set(self._outlines[line], time, opacity=int(line in moment.held))
        self._held = moment.held
        for number, tally in self._tallies.items():
            self._set(tally, time, text=_misses(moment.misses[number]))
        self._set(self._misses, time, text=_misses(moment.misses.total()))
        self._set(self._hits, time, text=f", {counted(moment.hits, 'hit')}")
        self._show_slots(moment, time)
        self._show_cursor(moment, time)

    def _show_slots(self, moment: Moment, time: float) -> None:
        size = self._replay.model.line
        latest = moment.last.buffer, moment.last.byte // size
        latest_fill = "erased-fill" if moment.has_missed else HIT
        for line, slot in moment.held.items():
            box, label = self._slots[slot]
            self._set(box, time, fill=latest_fill if line == latest else "node")
            if label:
                self._set(
                    label, time, text=name_of_element(self._replay.accesses.buffers[line[0]], line[1] * size)
                )

    def _show_cursor(self, moment: Moment, time: float) -> None:
        buffer, byte = moment.last[:2]
        is_drawn = (buffer, byte) in self._cells
        self._set(self._cursor, time, opacity=int(is_drawn))
        if is_drawn:
            x, y = self.grids[buffer].centre(byte)
            self._set(self._cursor, time, x=self._lefts[buffer] + x, y=_GRIDS_TOP + y)

    def _set(self, mark: Shape, time: float, **values: Any) -> None:
        for name, value in values.items():
            if self._shown.get((id(mark), name)) != value:
                self._shown[id(mark), name] = value
                mark.at(time, **{name: value})

    def _draw_grid(self, sheet: Group, number: int, room: float) -> None:
        grid = self.grids[number]
        sizes = "x".join(map(str, grid.buffer.shape)) + (" …" if grid.is_cut else "")
        name = f"{grid.buffer.value} {sizes}"
        sheet.text(
            0,
            -6,
            name,
            SMALLEST_TEXT,
            "start",
            room,
            bold=True,
            title=f"{grid.buffer.value}: {grid.buffer.value.type}",
        )
        for byte in grid.cells:
            self._cells[number, byte] = sheet.rect(
                *grid.corner(byte), grid.pitch, grid.pitch, fill="paper", stroke="none"
            )
        sheet.path(grid.rules(), stroke="faint", stroke_width=0.6)
        self._paths[number] = sheet.group()
        for line, outline in grid.outlines(self._replay.model.line).items():
            self._outlines[number, line] = sheet.path(
                outline, stroke="ink", stroke_width=min(grid.pitch / 7, 2), opacity=0
            )
        self._tallies[number] = sheet.text(
            0, grid.rows * grid.pitch + 14, "0 misses", SMALLEST_TEXT, "start", room
        )

    def _draw_slots(self, sheet: Group) -> list[tuple[Shape, Shape | None]]:
        """Draws the cache's slots. Each has a label for its line, if there are few enough to name."""
        count = self._replay.model.lines
        is_named = count <= _MOST_NAMED_SLOTS
        if not is_named:
            across, left = 16, 42
        elif count <= 12:
            across, left = 3, 42
        else:
            across, left = 4, 0  # Four names leave no room for the word "cache".
        width = (SIDE_WIDTH - 2 * _MARGIN - left) / across
        height = min(_SLOTS_HEIGHT / ceil(count / across), 18)
        if left:
            sheet.text(0, height / 2 + 4, "cache", SMALLEST_TEXT, "start", fill="soft")
        slots: list[tuple[Shape, Shape | None]] = []
        for slot in range(count):
            x, y = left + slot % across * width, slot // across * height
            box = sheet.rect(x, y, width, height, fill="holder", stroke_width=0.7)
            label = (
                sheet.text(x + width / 2, y + height / 2 + 4, "", SMALLEST_TEXT, width=width - 2)
                if is_named
                else None
            )
            slots.append((box, label))
        return slots


def _misses(count: int) -> str:
    return "1 miss" if count == 1 else f"{count:,} misses"
