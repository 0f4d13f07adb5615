"""Which elements of a vector some tiles cover more than once, and which they miss."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...passes.tiling import Sizes, Tiling
from . import Json

_MAX_BOXES = 128


def coverage(tiling: Tiling, starts: Sequence[Sizes]) -> Json:
    """Works on the boxes between the tiles' edges, so a vast vector costs no more than a small one."""
    shape, tile = tiling.shape, tiling.tile
    edges = [
        sorted({0, size, *(min(start[dim] + reach, size) for start in starts for reach in (0, tile[dim]))})
        for dim, size in enumerate(shape)
    ]
    covers = np.zeros([len(each) - 1 for each in edges], np.int16)
    for start in starts:
        spans = zip(edges, start, tile, strict=True)
        covers[
            tuple(slice(bisect_left(each, at), bisect_left(each, at + size)) for each, at, size in spans)
        ] += 1
    widths = [np.diff(each).tolist() for each in edges]

    def fault(is_faulty: Any) -> Json:
        boxes = [
            {
                "start": [each[i] for each, i in zip(edges, place, strict=True)],
                "size": [each[i] for each, i in zip(widths, place, strict=True)],
            }
            for place in zip(
                *np.unravel_index(np.flatnonzero(is_faulty)[:_MAX_BOXES], covers.shape), strict=True
            )
        ]
        elements: Any = is_faulty
        for each in reversed(widths):
            elements = elements @ np.array(each)
        return {"elements": int(elements), "boxes": boxes}

    return {
        "overlapping": fault(covers > 1),
        "missing": fault(covers == 0),
        "tilesOutside": sum(bool((np.add(start, tile) > shape).any()) for start in starts),
    }
