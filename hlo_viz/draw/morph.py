"""The animation of a step, as keyframes. A player only has to blend two rows of numbers.

The timeline has a slot per stage of the pattern, then one in which erased ops fold away. A box's row is
(opacity, x, y, width, height, scale, how far its text has changed).
A wire's is (opacity, x, y, x, y, ...).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from .scene import Box, Rect, Wire
from .svg import box_content, box_markup, wire_markup

Row = tuple[float, ...]


@dataclass(frozen=True)
class Track:
    """`was` is the box as it began, where that differs in what it says."""

    item: Box | Wire
    rows: list[Row]
    was: Box | None = None

    @property
    def key(self) -> str:
        return self.item.key if isinstance(self.item, Box) else self.item.edge.key


@dataclass(frozen=True)
class Morph:
    captions: list[str]
    tracks: list[Track]

    def locate(self, progress: float) -> tuple[int, float]:
        """The slot that is playing, and the eased share of it that has passed."""
        position = min(max(progress, 0), 1) * len(self.captions)
        slot = min(int(position), len(self.captions) - 1)
        share = position - slot
        return slot, share * share * (3 - 2 * share)

    def markup(self, progress: float) -> str:
        slot, share = self.locate(progress)
        return "".join(
            _draw(track, blend(track.rows[slot], track.rows[slot + 1], share)) for track in self.tracks
        )


def blend(start: Row, end: Row, share: float) -> Row:
    return tuple(a + (b - a) * share for a, b in zip(start, end, strict=True))


def _draw(track: Track, row: Row) -> str:
    opacity = f' opacity="{row[0]:.3f}"'
    if isinstance(track.item, Wire):
        return wire_markup(replace(track.item, points=tuple(zip(row[1::2], row[2::2], strict=True))), opacity)
    content = box_content(track.item)
    if track.was:
        was = f'<g class="was" opacity="{1 - row[6]:.3f}">{box_content(track.was)}</g>'
        content = f'{was}<g class="now" opacity="{row[6]:.3f}">{content}</g>'
    return box_markup(replace(track.item, rect=Rect(*row[1:5])), content, opacity, row[5])
