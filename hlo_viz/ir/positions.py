"""Keys that sort ops into program order, and that stay valid while other ops come and go."""

from bisect import bisect_left
from collections.abc import Sequence
from math import inf

# Each level ends in `inf`, which leaves room to insert before any op.
Position = tuple[float, ...]


def keeping_positions(earlier: Sequence[Position | None], block: Position, time: int) -> list[Position]:
    """Rising positions for the ops of a block, of which as many as can be are the `earlier` ones."""
    depth = len(block)
    kept = _longest_rising({i: each for i, each in enumerate(earlier) if each and each[:depth] == block})
    last = max(kept, default=-1)
    start = kept[last][depth] + 1 if kept else 0
    positions = [(*block, start + index, inf) for index in reversed(range(len(earlier) - last - 1))]
    for index in range(last, -1, -1):
        if index in kept:
            following = kept[index]
        positions.append(kept.get(index) or (*following[:-1], time, index, inf))
    return positions[::-1]


def _longest_rising(positions: dict[int, Position]) -> dict[int, Position]:
    if list(positions.values()) == sorted(positions.values()):
        return positions
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for index, position in positions.items():
        length = bisect_left(ends, position, key=positions.__getitem__)
        previous[index] = ends[length - 1] if length else None
        ends[length : length + 1] = [index]
    rising = {}
    link: int | None = ends[-1]
    while link is not None:
        rising[link], link = positions[link], previous[link]
    return rising
