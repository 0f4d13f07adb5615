"""Each scalar op slides out of a map's region, and widens from one element to all of them."""

from dataclasses import dataclass
from math import ceil, prod

import numpy as np

from ....ir.syntax import shorten
from ....rewrite import Step
from ...marks.canvas import HEIGHT, SMALLEST_TEXT, WIDTH, Group, Picture, text_width
from ...run import Run
from ..common.changing_text import fitting
from .rows import MAX_CELLS, MapRow, RowSide, read_rows

_TOP, _ROWS_A_PAGE = 46, 8
_INSIDE, _NARROW, _OUTSIDE = 8, 234, 272
_WIDE = WIDTH - _OUTSIDE - 2


@dataclass(frozen=True)
class _CardSizes:
    """What all cards share: their height, and the width and number of their cells."""

    height: float
    cell: float
    cells: int
    has_more: bool

    @property
    def cell_height(self) -> float:
        return min(self.height / 2 - 2, 28)

    @property
    def cell_top(self) -> float:
        return self.height - self.cell_height - self.height / 12

    @property
    def baseline(self) -> float:
        return self.cell_top + self.cell_height / 2 + 4.5


def draw(step: Step, run: Run) -> Picture:
    picture, root = Picture(), step.edit.root
    rows, shape, notes = read_rows(step, run)
    pages = ceil(len(rows) / _ROWS_A_PAGE)
    per_page = ceil(len(rows) / pages)
    pitch = min((HEIGHT - _TOP - 4) / per_page, 84)
    count = None if shape is None else prod(shape)
    layout = _layout(rows, pitch - pitch / 11, count)
    picture.notes += notes
    if count and count > layout.cells:
        picture.notes.append(f"Drawn: the first {layout.cells} of {count:,} elements.")

    region, erased = picture.group(ops=[root]), sum(run.timeline.span(-1)) / 2
    size = (_NARROW + 2 * _INSIDE - 2, _TOP + per_page * pitch + 1)
    frame = region.rect(1, 1, *size, rx=10, fill="holder", stroke="matched", stroke_width=2)
    frame.at(erased, fill="paper", stroke="erased", stroke_dasharray="7 5")
    name = region.text(_INSIDE + 2, 21, root.name, 16, "start", bold=True)
    name.at(erased, fill="erased", text_decoration="line-through")
    picture.choice("element", range(max(layout.cells, 1)), control="click")
    for at in range(max(layout.cells, 1)):
        place = [int(n) for n in np.unravel_index(at, shape)] if shape and count else [at]
        words = f"one element at a time: {place}" if layout.cells > 1 else "one element at a time"
        region.text(_INSIDE + 2, 38, words, 12, "start", _NARROW, fill="soft", when={"element": at})
    heading = picture.group(_OUTSIDE, 0, opacity=0).to(0, 0.1, opacity=1)
    heading.text(0, 21, "no region", 16, "start", bold=True)
    heading.text(0, 38, "all elements at once", 12, "start", fill="soft")

    picture.choice("page", range(pages), control="click")
    slots = [run.timeline.slot_of(row.maker) if row.maker else 0 for row in rows]
    for page in range(pages):
        shown = range(len(rows))[page * per_page : (page + 1) * per_page]
        if pages > 1:
            _draw_tab(picture, WIDTH - 52 * (pages - page), page, f"{shown[0] + 1}–{shown[-1] + 1}")
        sheet = picture.group(when={"page": page})
        for at in shown:
            # Rows leave one after another within their stage.
            fellows = [other for other in shown if slots[other] == slots[at]]
            start, end = run.timeline.span(slots[at])
            leaves = start + (end - start) * 0.4 * fellows.index(at) / max(len(fellows) - 1, 1)
            line = sheet.group(0, _TOP + (at - shown[0]) * pitch)
            _draw_row(line, rows[at], layout, leaves, 0.6 * (end - start))
    return picture


def _layout(rows: list[MapRow], height: float, count: int | None) -> _CardSizes:
    """Sizes the cards. Long numbers get wider cells, and fewer."""
    labels = [label for row in rows for side in (row.scalar, row.whole) for label in side.labels]
    cell = max([46, *(text_width(label, SMALLEST_TEXT) + 7 for label in labels)])
    types = (f"tensor<{_sizes(row.whole)}{row.whole.value.type.element}>" for row in rows)
    room = _WIDE - 26 - max(text_width(text, SMALLEST_TEXT) for text in types)
    cells = min(max(int(room / cell), 1), MAX_CELLS, MAX_CELLS if count is None else count)
    return _CardSizes(height, cell, cells, count is None or count > cells)


def _sizes(side: RowSide) -> str:
    return shorten("".join(f"{'?' if size is None else size}x" for size in side.value.type.dims), 14)


def _draw_tab(picture: Picture, x: float, page: int, label: str) -> None:
    tab = picture.group(x, 10, key={"page": page}, title=f"Values {label}")
    tab.rect(0, 0, 49, 24, rx=4)
    tab.rect(0, 0, 49, 24, rx=4, fill="lit", stroke="ink", when={"page": page})
    tab.text(24.5, 16, label, 12)


def _draw_row(line: Group, row: MapRow, layout: _CardSizes, start: float, length: float) -> None:
    """Draws a row's card, which travels out of the region and leaves a dashed copy there."""
    widens, end, height = start + 0.5 * length, start + length, layout.height
    ops = [[side.definer] if side.definer else [] for side in (row.scalar, row.whole)]
    left = line.group(_INSIDE, 0, opacity=0, ops=ops[0]).at(start, opacity=1)
    left.rect(0, 0, _NARROW, height, rx=6, stroke_dasharray="4 4", stroke_width=1.5)
    _draw_scalar(left, row.scalar, layout)
    arrow = f"M{_INSIDE + _NARROW + 2} {height / 2:.1f}H{_OUTSIDE - 3}m-7 -6l7 6l-7 6"
    line.path(arrow, stroke="soft", stroke_width=2, opacity=0).to(widens, end, opacity=1)

    card = line.group(_INSIDE, 0, ops=ops[1]).to(start, start + 0.6 * length, x=_OUTSIDE)
    frame = card.rect(0, 0, _NARROW, height, rx=6, stroke_width=1.5).to(start, widens, width=_WIDE)
    if row.maker:
        frame.at(widens, fill="created-fill", stroke="created")
    _draw_scalar(card.group().at(widens, opacity=0), row.scalar, layout)
    wide, whole = card.group(opacity=0).at(widens, opacity=1), row.whole
    _draw_title(wide, whole, layout, _WIDE)
    cells = layout.cells if whole.value.type.dims else 1
    for at in reversed(range(cells)):
        cell = wide.group(6, 0, key={"element": at}, title=f"Element {at}")
        cell.to(widens, end, x=6 + at * layout.cell)
        _draw_cell(cell, layout, "paper", "line")
        _draw_cell(cell.group(when={"element": at}), layout, "lit", "ink")
        _draw_number(cell, whole, at, layout)
    right = 6 + cells * layout.cell
    if layout.has_more:
        wide.text(right, layout.baseline, "…", 13, "start", opacity=0).at(end - 0.01, opacity=1)
    _draw_type(wide, whole, layout, _WIDE, _WIDE - right - 18)


def _draw_scalar(card: Group, side: RowSide, layout: _CardSizes) -> None:
    _draw_title(card, side, layout, _NARROW)
    cell = card.group(6, 0)
    _draw_cell(cell, layout, "lit", "ink")
    for at in range(layout.cells):
        _draw_number(cell.group(when={"element": at}), side, at, layout)
    _draw_type(card, side, layout, _NARROW, _NARROW - layout.cell - 14)


def _draw_title(card: Group, side: RowSide, layout: _CardSizes, width: float) -> None:
    size = min(layout.height / 3.4, 15)
    card.text(6, layout.cell_top / 2 + 5, side.text, size, "start", width - 10, title=side.text)


def _draw_cell(cell: Group, layout: _CardSizes, fill: str, stroke: str) -> None:
    cell.rect(0, layout.cell_top, layout.cell - 2, layout.cell_height, rx=3, fill=fill, stroke=stroke)


def _draw_number(cell: Group, side: RowSide, at: int, layout: _CardSizes) -> None:
    if at < len(side.labels):
        cell.text(layout.cell / 2 - 1, layout.baseline, side.labels[at], 14, width=layout.cell - 6)


def _draw_type(card: Group, side: RowSide, layout: _CardSizes, width: float, room: float) -> None:
    sizes, element = _sizes(side), side.value.type.element
    whole = f"tensor<{sizes}{element}>"
    if text_width(whole, SMALLEST_TEXT) > room:
        card.text(width - 6, layout.baseline, sizes + element, SMALLEST_TEXT, "end", room, title=whole)
        return
    line = card.text(width - 6, layout.baseline, "tensor<", fitting([whole], room, 13), "end")
    line.span(sizes, fill="chain", bold=True, text_decoration="underline")
    line.span(f"{element}>")
