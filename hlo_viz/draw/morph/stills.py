"""Makes the end of each stage a still that can be read.

The boxes that have reached their places are clear of each other, since they stand as they do after the step.
So it is only those that still wait, to be moved or erased, that have to give way.
"""

from collections.abc import Iterable
from dataclasses import replace

from ..graph.scene import Box, Rect, Scene
from .blending import OPACITY, SCALE, TEXT_CHANGE, MorphTrack, Row


def cleared(
    tracks: dict[str, MorphTrack], before: Scene, after: Scene, root: str, refuge: Row | None
) -> dict[str, MorphTrack]:
    """Clears each stage's end: a kept box in the way goes to its place early, and an erased one fades early.

    The `root`, which is the rewritten op, goes to its `refuge` and loses its words, since its users' wires
    still need it.
    """
    rows = {key: list(track.rows) for key, track in tracks.items()}
    last = max(map(len, rows.values()), default=1) - 1
    outside_in = sorted(before.boxes.values(), key=lambda box: (box.depth, box.key != root))
    for frame in range(1, last):
        _send_ahead(rows, frame, before, after)
        settled = [box for key, box in after.boxes.items() if rows[key][frame] == rows[key][last]]
        waiting = [_at(box, rows[box.key][frame]) for box in outside_in if box.key in after.boxes]
        taken = [box.solid for box in settled]
        taken += [box.solid for box in waiting if rows[box.key][frame] != rows[box.key][last]]
        # An old op inside a new one's frame would seem to belong to it.
        taken += [box.rect for box in settled if box.is_container and "created" in box.marks]
        gone: set[str | None] = set()
        for box in outside_in:
            row = rows[box.key][frame]
            if box.key in after.boxes or not row[OPACITY]:
                continue
            solid = _at(box, row).solid
            is_wordless = row[TEXT_CHANGE] or row[SCALE] < 1
            if not (is_wordless or box.parent in gone or _meets_any(solid, taken)):
                taken.append(solid)
                continue
            gone.add(box.key)
            for later in range(frame, last):
                hidden = (0, *rows[box.key][later][1:])
                rows[box.key][later] = refuge if refuge and box.key == root else hidden
            rows[box.key][last] = (*rows[box.key][last][:TEXT_CHANGE], rows[box.key][last - 1][TEXT_CHANGE])
    return {key: _with_rows(track, rows[key], key not in after.boxes) for key, track in tracks.items()}


def _send_ahead(rows: dict[str, list[Row]], frame: int, before: Scene, after: Scene) -> None:
    """Sends the waiting boxes to their places if any is in the way, all at once to keep a region whole."""
    waiting = [key for key in before.boxes if key in after.boxes and rows[key][frame] != rows[key][-1]]
    taken = [box.solid for key, box in after.boxes.items() if waiting and rows[key][frame] == rows[key][-1]]
    if any(_meets_any(_at(before.boxes[key], rows[key][frame]).solid, taken) for key in waiting):
        for key in waiting:
            rows[key][frame:] = [rows[key][-1]] * len(rows[key][frame:])


def _at(box: Box, row: Row) -> Box:
    return box._replace(rect=Rect(*row[1:5]))


def _meets_any(rect: Rect, others: Iterable[Rect]) -> bool:
    return any(map(rect.meets, others))


def _with_rows(track: MorphTrack, rows: list[Row], is_erased: bool) -> MorphTrack:
    if is_erased and isinstance(track.item, Box) and any(row[TEXT_CHANGE] for row in rows):
        return MorphTrack(track.item._replace(lines=(), numbered=()), rows, was=track.item)
    return replace(track, rows=rows)
