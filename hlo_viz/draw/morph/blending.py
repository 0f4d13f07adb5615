"""A step's keyframes, as marks that a player can blend.

A box's row is (opacity, x, y, width, height, scale, how far its text has changed).
A wire's is (opacity, x, y, x, y, ...).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..graph.scene import Box, Wire
from ..graph.svg import box_content, box_mark, wire_mark, wire_paths
from ..marks.elements import Mark, Value

Row = tuple[float, ...]
# Places in a row. A wire's has only the first.
OPACITY, SCALE, TEXT_CHANGE = 0, 5, 6


@dataclass(frozen=True)
class MorphTrack:
    """The keyframes of one box or wire.

    It has a row for the start, and one for the end of each slot. `was` is the box as it began, if its words
    differ.
    """

    item: Box | Wire
    rows: list[Row]
    was: Box | None = None

    @property
    def key(self) -> str:
        return self.item.key if isinstance(self.item, Box) else self.item.edge.key


@dataclass(frozen=True)
class Morph:
    """A step's animation: a caption for each slot of its timeline, and a track for each box and wire."""

    captions: list[str]
    tracks: list[MorphTrack]

    def marks(self) -> list[Mark]:
        """The animation as marks.

        Wires that look and fade alike are one mark, since a browser's work grows with the elements.
        """
        alike: defaultdict[object, list[MorphTrack]] = defaultdict(list)
        for track in self.tracks:
            alike[_likeness(track)].append(track)
        return [_mark(tracks) for tracks in alike.values()]


def _mark(tracks: Sequence[MorphTrack]) -> Mark:
    item = tracks[0].item
    return _box_mark(item, tracks[0]) if isinstance(item, Box) else _wires_mark(item, tracks)


def _likeness(track: MorphTrack) -> object:
    if isinstance(track.item, Box):
        return track.key
    moves = tuple(old[1:] != new[1:] for old, new in pairwise(track.rows))
    return track.item.edge.kind, track.item.marks, tuple(row[OPACITY] for row in track.rows), moves


def _wires_mark(first: Wire, tracks: Sequence[MorphTrack]) -> Mark:
    mark = wire_mark(first)
    mark.attributes = {"class": mark.attributes["class"]}
    paths = [
        wire_paths(*(list(zip(row[1::2], row[2::2], strict=True)) for row in rows))
        for rows in zip(*(track.rows for track in tracks), strict=True)
    ]
    for child, values in zip(mark.children, zip(*paths, strict=True), strict=True):
        _animate(child, "d", values)
    _animate(mark, "opacity", [row[OPACITY] for row in tracks[0].rows])
    return mark


def _box_mark(box: Box, track: MorphTrack) -> Mark:
    mark = box_mark(box)
    frame = mark.children[0]
    *columns, changed = zip(*track.rows, strict=True)
    for name, values in zip(("opacity", "x", "y", "width", "height", "scale"), columns, strict=True):
        _animate(frame if name in ("width", "height") else mark, name, values)
    if track.was:
        was, now = Mark("g", {}, box_content(track.was)), Mark("g", {}, mark.children[1:])
        _animate(was, "opacity", [1 - share for share in changed])
        _animate(now, "opacity", changed)
        mark.children[1:] = was, now
    return mark


def blend(start: Row, end: Row, share: float) -> Row:
    return tuple(a + (b - a) * share for a, b in zip(start, end, strict=True))


def _animate(mark: Mark, name: str, values: Sequence[Value]) -> None:
    mark.attributes[name], slots = values[0], len(values) - 1
    for slot, (old, new) in enumerate(pairwise(values)):
        if old != new:
            mark.to(slot / slots, (slot + 1) / slots, **{name: new})
