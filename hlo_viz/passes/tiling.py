"""The arithmetic of cutting a vector into tiles. No IR is involved."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from itertools import product
from typing import Any

from ..errors import HloVizError, LimitError
from ..options import advice

MAX_TILES = 4096
Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Tiling:
    """A shape cut into equal tiles of the same rank, which are numbered in row-major order."""

    shape: Sizes
    tile: Sizes

    @property
    def factors(self) -> Sizes:
        """How many tiles lie along each dimension."""
        return tuple(size // part for size, part in zip(self.shape, self.tile, strict=True))

    @property
    def count(self) -> int:
        return math.prod(self.factors)

    @property
    def coordinates(self) -> list[Sizes]:
        """Each tile's place in the grid of tiles."""
        return list(product(*map(range, self.factors)))


# Where the tile at these coordinates starts in the vector.
OffsetRule = Callable[[Sizes, Tiling], Sizes]


def offset_by_tile_size(coordinates: Sizes, tiling: Tiling) -> Sizes:
    return tuple(index * size for index, size in zip(coordinates, tiling.tile, strict=True))


def offsets(tiling: Tiling, rule: OffsetRule = offset_by_tile_size) -> list[Sizes]:
    return [rule(coordinates, tiling) for coordinates in tiling.coordinates]


def as_tile(tile: Any) -> Sizes:
    """A user's `tile` argument, checked. One number is a tile of rank 1."""
    given = tuple(tile) if isinstance(tile, Iterable) and getattr(tile, "ndim", None) != 0 else (tile,)
    try:
        sizes = tuple(map(operator.index, given))
    except TypeError:
        sizes = ()
    if (
        not sizes
        or min(sizes) < 1
        or isinstance(tile, bytes | Set)
        or any(isinstance(n, bool) for n in given)
    ):
        raise HloVizError(f"tile must be positive whole numbers, as in (2, 2), but is {tile!r}")
    return sizes


def fits_in_one_tile(shape: Sizes, tile: Sizes) -> bool:
    return all(size <= part for size, part in zip(shape[::-1], _padded(tile, len(shape))[::-1], strict=False))


def cut(shape: Sizes, tile: Sizes) -> Tiling:
    """The shape in such tiles. A tile of lower rank gets leading ones. Raises LimitError past MAX_TILES."""
    if len(tile) > len(shape):
        fitting = tile[-len(shape) :]
        cure = advice("; try {}", f"; try the tile {by(fitting)}", tile=fitting) if shape else ""
        raise HloVizError(f"the tile {by(tile)} has more dimensions than the shape {by(shape)}{cure}")
    tiling = Tiling(shape, _padded(tile, len(shape)))
    for dim, (size, part) in enumerate(zip(shape, tiling.tile, strict=True)):
        if size % part:
            why = f"in dimension {dim}, {size} is not a multiple of {part}"
            raise HloVizError(f"the tile {by(tiling.tile)} does not divide the shape {by(shape)}: {why}")
    if tiling.count > MAX_TILES:
        made = f"{by(shape)} in tiles of {by(tiling.tile)} makes {tiling.count:,} tiles"
        raise LimitError(f"{made}, past the limit of {MAX_TILES:,} from one op; choose a larger tile")
    return tiling


def by(sizes: Sizes) -> str:
    """Sizes as people write them: (4, 2) is "4x2"."""
    return "x".join(map(str, sizes))


def _padded(tile: Sizes, rank: int) -> Sizes:
    return (1,) * (rank - len(tile)) + tile
