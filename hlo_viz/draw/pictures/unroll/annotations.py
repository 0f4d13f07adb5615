"""What is written over an unrolling scene: a tile's numbers, the offset bug's marks, and why an op goes."""

from collections.abc import Sequence

from ....ir import Value
from ...marks.canvas import WIDTH, text_width
from ...marks.elements import NO_VALUE
from .grid import rows
from .sheet import CENTRE, Span, UnrollSheet, Whole

_MAX_ROWS = 8
_LINE = 12


def enlarge(sheet: UnrollSheet, whole: Whole, values: Sequence[Value], span: Span) -> None:
    """Where the lanes have no room for numbers, lists those of the followed tile, or of the first."""
    data, left = sheet.data, CENTRE + sheet.grid.width / 2 + 14
    if sheet.lane_grid.is_numbered or sheet.grid.is_numbered or data.coverage.outside:
        return
    layer, room = sheet.ops.group(opacity=0).to(*span, opacity=1), WIDTH - left - 16
    for tile in data.tiles:
        if (labels := data.labels.get(values[tile.index])) is None:
            continue
        table = labels.reshape(-1, labels.shape[-1])
        longest = max(map(len, table.flat))
        lines = [" ".join(text.rjust(longest) for text in row) for row in table]
        most = min(_MAX_ROWS, int((sheet.grid.height + 34) / _LINE))
        lines = [f"tile {tile.index}", *(lines if len(lines) <= most else [*lines[: most - 1], "…"])]
        width, height = min(max(text_width(line, 11) for line in lines), room) + 12, _LINE * len(lines) + 6
        top = whole.top[1] if whole.at[1] < sheet.ys[-1] else whole.foot[1] - height
        # The first tile's card shows while no tile is followed, too.
        lowest = NO_VALUE if tile.choice == 0 else tile.choice
        card = layer.group(WIDTH - width - 3, top, when={"tile": range(lowest, tile.choice + 1)})
        card.rect(0, 0, width, height, rx=5, stroke="faint")
        for row, line in enumerate(lines):
            card.text(6, _LINE * (row + 1), line, 11, "start", room, bold=not row)


def mark_faults(sheet: UnrollSheet, whole: Whole, span: Span) -> None:
    """Hatches what tiles share, crosses out what they miss, and frames a tile that is out of bounds."""
    grid, (overlapping, missing, outside) = sheet.grid, sheet.data.coverage
    layer = whole.marks.group(opacity=0).to(*span, opacity=1)
    for elements, is_crossed in ((overlapping, False), (missing, True)):
        frames, lines = [], []
        for start, size in elements.boxes:
            for x, y, width, height in grid.boxes(size, start):
                frames.append(f"M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z")
                across, down = (size[-1], rows(size)) if grid.is_ruled else (1, 1)
                w, h = width / across, height / down
                cross = f"l{w:.1f} {h:.1f}m0 {-h:.1f}l{-w:.1f} {h:.1f}"
                hatch = f"m0 {h / 2:.1f}l{w / 2:.1f} {-h / 2:.1f}m0 {h:.1f}l{w / 2:.1f} {-h / 2:.1f}"
                lines += [
                    f"M{x + n % across * w:.1f} {y + n // across * h:.1f}{cross if is_crossed else hatch}"
                    for n in range(across * down)
                ]
        if frames:
            layer.path("".join(lines), stroke="erased", stroke_width=1.3, stroke_opacity=0.6)
            look = {"fill": "erased", "fill_opacity": 0.15 if is_crossed else 0}
            layer.path("".join(frames), stroke="erased", stroke_width=2.5, **look)
    boxes = list(dict.fromkeys(box for start in outside for box in sheet.boxes_of(start)))
    for box in boxes:
        layer.rect(*box, fill="none", stroke="erased", stroke_width=2.5, stroke_dasharray="6 4")
    for _, y, _, height in boxes[-1:]:
        layer.text(grid.width / 2 + 10, y + height / 2 + 5, "outside", 14, "start", fill="erased", bold=True)


def strike(sheet: UnrollSheet, why: str, y: float, span: Span) -> None:
    """Marks the op in the middle as erased."""
    group = sheet.ops.group(CENTRE, y, opacity=0, pointer_events="none").to(*span, opacity=1)
    group.path("M-42 11L42-11", stroke="erased", stroke_width=3, stroke_linecap="round")
    group.rect(47, -10, text_width(why, 14) + 10, 20, rx=5, fill="paper", stroke="none")
    group.text(52, 5, why, 14, "start", fill="erased", bold=True)
