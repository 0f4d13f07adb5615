"""Which elements of a vector some tiles cover more than once, and which they miss."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....passes.tiling import Sizes, Tiling

_MAX_BOXES = 128


class ElementSet(NamedTuple):
    """Some elements of a vector: how many, and the start and size of the first boxes that they fill."""

    total: int
    boxes: list[tuple[Sizes, Sizes]]


class Coverage(NamedTuple):
    overlapping: ElementSet
    missing: ElementSet
    outside: list[Sizes]


def coverage(tiling: Tiling, starts: Sequence[Sizes]) -> Coverage:
    """Finds what tiles at these `starts` overlap and miss.

    Works on the boxes between the tiles' edges, so a vast vector costs no more than a small one.
    """
    shape, tile = tiling.shape, tiling.tile
    edges = [
        sorted({0, size, *(min(start[dim] + reach, size) for start in starts for reach in (0, tile[dim]))})
        for dim, size in enumerate(shape)
    ]
    covers = np.zeros([len(each) - 1 for each in edges], np.int16)
    for start in starts:
        spans = zip(edges, start, tile, strict=True)
        window = tuple(slice(bisect_left(each, at), bisect_left(each, at + size)) for each, at, size in spans)
        covers[window] += 1
    widths = [np.diff(each).tolist() for each in edges]

    def elements(is_faulty: Any) -> ElementSet:
        boxes = [
            (_picked(edges, place), _picked(widths, place)) for place in np.argwhere(is_faulty)[:_MAX_BOXES]
        ]
        # Each box counts for the product of its widths.
        for each in reversed(widths):
            is_faulty = is_faulty @ np.array(each)
        return ElementSet(int(is_faulty), boxes)

    outside = [start for start in starts if (np.add(start, tile) > shape).any()]
    return Coverage(elements(covers > 1), elements(covers == 0), outside)


def _picked(by_dimension: Sequence[Sequence[int]], place: Sequence[int]) -> Sizes:
    return tuple(numbers[at] for numbers, at in zip(by_dimension, place, strict=True))
