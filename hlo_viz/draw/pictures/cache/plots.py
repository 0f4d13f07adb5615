"""The two plots under the grids: misses as the run goes on, and misses for each size of tile."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...marks.canvas import SMALLEST_TEXT, Group, text_width
from .replay import Replay

_TOP, _BOTTOM = 29, 78
_CURVES: tuple[tuple[str, dict[str, Any]], ...] = (
    ("before", {"stroke": "erased", "stroke_dasharray": "5 3"}),
    ("after", {"stroke": "created"}),
)


def draw_totals(sheet: Group, replays: Sequence[Replay], ends: Sequence[int], width: float) -> None:
    sheet.text(0, 10, "Misses as the run goes on", SMALLEST_TEXT, "start", bold=True)
    labels = [f"{replay.misses:,} {name}" for replay, (name, _) in zip(replays, _CURVES, strict=True)]
    length = width - max(text_width(label, SMALLEST_TEXT) for label in labels) - 8
    most, top = max(replay.misses for replay in replays), _TOP - 8
    heights = [_BOTTOM - (_BOTTOM - top) * replay.misses / most for replay in replays]
    # The lower label gives way to the higher.
    higher, lower = (0, 1) if heights[0] <= heights[1] else (1, 0)
    heights[lower] = max(heights[lower], heights[higher] + 13)
    sheet.path(f"M0 {top}V{_BOTTOM}H{length:.1f}")
    for replay, (_, look), label, height in zip(replays, _CURVES, labels, heights, strict=True):
        shares = ((moment.made / ends[-1], moment.misses.total() / most) for moment in replay.moments)
        points = (f"L{length * x:.1f} {_BOTTOM - (_BOTTOM - top) * y:.1f}" for x, y in shares)
        sheet.path(f"M0 {_BOTTOM}{''.join(points)}", stroke_width=2, **look)
        sheet.text(length + 6, height + 4, label, SMALLEST_TEXT, "start", fill=look["stroke"], bold=True)
    sheet.text(length, _BOTTOM + 12, f"{ends[-1]:,} accesses", SMALLEST_TEXT, "end", fill="soft")
    now = sheet.group(opacity=0).at(1, opacity=1)
    now.path(f"M0 {top}V{_BOTTOM}", stroke="ink")
    for time, end in enumerate(ends, 1):
        now.at(time, x=length * end / ends[-1])


def draw_by_tile(sheet: Group, misses: Mapping[int, int], chosen: int, width: float) -> None:
    sheet.text(0, 10, "Misses for each size of tile", SMALLEST_TEXT, "start", bold=True)
    pitch, most = width / len(misses), max(misses.values())
    for place, (tile, count) in enumerate(misses.items()):
        middle, height = (place + 0.5) * pitch, (_BOTTOM - _TOP) * count / most
        is_chosen = tile == chosen
        look = {"fill": "created", "stroke": "created"} if is_chosen else {"fill": "faint", "stroke": "line"}
        sheet.rect(middle - pitch / 3, _BOTTOM - height, pitch * 2 / 3, height, **look)
        label = str(count) if text_width(str(count), SMALLEST_TEXT) < pitch else f"{count / 1000:.1f}k"
        sheet.text(middle, _BOTTOM - height - 3, label, SMALLEST_TEXT, bold=is_chosen)
        sheet.text(
            middle,
            _BOTTOM + 12,
            str(tile),
            SMALLEST_TEXT,
            bold=is_chosen,
            fill="ink" if is_chosen else "soft",
        )
