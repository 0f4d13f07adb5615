"""The marks of the memory picture: all live bytes as a stack, and under it a bar for each row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ....ir.liveness import Array
from ....ir.memory import Memory
from ....ir.tables import amount, line_of
from ...marks.canvas import WIDTH, Group, Picture
from .rows import MOST_ROWS, MemoryRow

_LEFT, _RIGHT = 204, 532
_TOP, _LAST_ROW_ENDS = 52, 380
_ROW, _BAR = 21, 15
_MOST_COLUMNS = 60
# The bars move between these times.
_START, _END = 0.1, 0.9
_COLOURS = ("series0", "series1", "series2", "series3", "series5", "series6", "series4")
Levels = NDArray[np.float64]


def draw_chart(picture: Picture, sides: Sequence[Memory], rows: Sequence[MemoryRow]) -> float:
    """Draws the stack of all live bytes, and returns the height at which it ends."""
    floor = _LAST_ROW_ENDS - _ROW * max(len(rows), MOST_ROWS // 2) - 12
    scale = (floor - _TOP) / max(max(side.peak for side in sides), 1)
    count = min(max(len(side.moments) for side in sides), _MOST_COLUMNS)
    outlines = []
    for number, side in enumerate(sides):
        edges, moments = _columns(side, count)
        stacked = np.cumsum([_levels(side, row.sides[number])[moments] for row in rows], 0)
        outlines.append([_steps(edges, floor - scale * levels, floor) for levels in stacked])
    for number in reversed(range(len(rows))):
        # Each band is painted over those above it, so its top edge is all that it needs.
        band = picture.path(outlines[0][number], fill=_colour(rows, number), stroke="none")
        band.to(_START, _END, d=outlines[1][number])
    if rows:
        ghost = picture.path(outlines[0][-1], stroke="ink", stroke_dasharray="4 3", opacity=0)
        ghost.to(_START, _END, opacity=1)
    picture.path(f"M{_LEFT} {floor}H{_RIGHT}")
    picture.text((_LEFT + _RIGHT) / 2, 395, "the program's ops, in order →", 11, fill="soft")
    _mark_peak(picture, sides, floor, scale)
    return floor


def _mark_peak(picture: Picture, sides: Sequence[Memory], floor: float, scale: float) -> None:
    (x0, y0), (x1, y1) = ((_x(side, side.moment + 0.5), floor - scale * side.peak) for side in sides)
    line = picture.path(f"M{x0:.1f} {y0:.1f}V{_LAST_ROW_ENDS}", stroke="erased", stroke_width=1.5)
    line.to(_START, _END, d=f"M{x1:.1f} {y1:.1f}V{_LAST_ROW_ENDS}")
    picture.circle(x0, y0, 4, fill="erased", stroke="paper", ops=[side.op for side in sides]).to(
        _START, _END, cx=x1, cy=y1
    )
    before, after = (amount(side.peak) for side in sides)
    heading = picture.text(8, 22, f"Peak of memory: {before}", 17, "start", bold=True)
    heading.at(0.5, text=f"Peak of memory: {before} → {after}")
    for side, word, y in zip(sides, ("before", "after"), (_TOP + 12, _TOP + 76), strict=True):
        group = picture.group(8, y, ops=[side.op], opacity=int(side is sides[0]))
        group.to(0.5, _END, opacity=1)
        group.text(0, 0, f"{word}: {amount(side.peak)}", 13, "start", bold=True)
        text = next((array.line for array in side.live if array.op is side.op and array.line), "")
        place = text or line_of(side.op)
        group.text(0, 17, f"at {side.op.short_name}", 11, "start", _LEFT - 16, fill="soft")
        group.text(0, 32, place, 11, "start", _LEFT - 16, fill="soft")
    legend = picture.group(_RIGHT - 96, 40, opacity=0).to(_START, _END, opacity=1)
    legend.path("M0 -4H26", stroke="ink", stroke_dasharray="4 3")
    legend.text(32, 0, "before", 11, "start", fill="soft")


def draw_rows(picture: Picture, sides: Sequence[Memory], rows: Sequence[MemoryRow], floor: float) -> None:
    count = min(max(len(side.moments) for side in sides), _MOST_COLUMNS)
    levels = [[_levels(side, arrays) for side, arrays in zip(sides, row.sides, strict=True)] for row in rows]
    scale = _BAR / max((each.max() for pair in levels for each in pair), default=1)
    for number, (row, pair) in enumerate(zip(rows, levels, strict=True)):
        largest = [max(arrays, key=lambda array: array.bytes) for arrays in row.sides[::-1] if arrays]
        ops = dict.fromkeys(array.op.id for array in largest if not array.is_argument)
        group = picture.group(0, floor + 12 + _ROW * number, ops=ops, title=row.tooltip())
        group.rect(4, 0, WIDTH - 8, _ROW - 1, fill="holder", stroke="none", opacity=0.6, rx=3)
        sizes = [amount(each.max()) if each.any() else "" for each in pair]
        _draw_words(group, row, sizes)
        bars = [_bar(side, each, scale, count, not row.name) for side, each in zip(sides, pair, strict=True)]
        if not row.sides[1]:
            outline = group.path(bars[0], stroke="erased", stroke_dasharray="3 2", opacity=0)
            outline.to(_START, _END, opacity=1)
        # An array that comes or goes grows, or sinks, where it is.
        for empty, other in ((0, 1), (1, 0)):
            if not row.sides[empty]:
                bars[empty] = _bar(sides[other], pair[other], 0, count, not row.name)
        group.path(bars[0], fill=_colour(rows, number), stroke="none").to(_START, _END, d=bars[1])


def _draw_words(group: Group, row: MemoryRow, sizes: Sequence[str]) -> None:
    label = group.text(8, 14, row.labels[0], 11, "start", _LEFT - 11)
    size = group.text(WIDTH - 8, 14, sizes[0], 11, "end")
    label.at(0.5, text=row.labels[1])
    size.at(0.5, text=sizes[1] or "gone")
    if not row.sides[1]:
        for text in label, size:
            text.at(0.5, fill="erased")
    elif not row.sides[0]:
        label.attributes["opacity"] = 0
        label.to(_START, 0.5, opacity=1)


def _colour(rows: Sequence[MemoryRow], number: int) -> str:
    if rows[number].is_background:
        return "faint" if number else "series7"
    return _COLOURS[sum(not row.is_background for row in rows[:number]) % len(_COLOURS)]


def _x(side: Memory, moment: float) -> float:
    return _LEFT + (_RIGHT - _LEFT) * moment / len(side.moments)


def _levels(side: Memory, arrays: Sequence[Array]) -> Levels:
    """The live bytes of these arrays at each moment."""
    changes = np.zeros(len(side.moments) + 1)
    for array in arrays:
        changes[array.start] += array.bytes
        changes[array.end + 1] -= array.bytes
    return changes.cumsum()[:-1]


def _columns(side: Memory, count: int) -> tuple[list[float], list[int]]:
    """Where each column ends, and its fullest moment. Both sides have as many, so that they blend."""
    ends = [number * len(side.moments) // count for number in range(count + 1)]
    moments = [
        max(range(low, max(high, low + 1)), key=side.totals.__getitem__) for low, high in pairwise(ends)
    ]
    return [_x(side, end) for end in ends[1:]], moments


def _steps(edges: Sequence[float], tops: Levels, floor: float) -> str:
    steps = "".join(
        f"V{round(top, 1):g}H{round(edge, 1):g}" for edge, top in zip(edges, tops.tolist(), strict=True)
    )
    return f"M{_LEFT} {floor:g}{steps}V{floor:g}"


def _bar(side: Memory, levels: Levels, scale: float, count: int, is_one_array: bool) -> str:
    """The path of a row's bar, which is as thick as its bytes, though never too thin to see."""
    floor = _ROW - 3
    heights = np.where(levels > 0, np.maximum(levels * scale, 1.5 if scale else 0), 0)
    if not is_one_array:
        edges, moments = _columns(side, count)
        return _steps(edges, floor - heights[moments], floor)
    alive = np.flatnonzero(levels) if levels.any() else [0]
    left, right = _x(side, alive[0]), _x(side, alive[-1] + 1)
    return f"M{left:.1f} {floor}V{floor - heights.max():.1f}H{max(right, left + 2):.1f}V{floor}Z"
