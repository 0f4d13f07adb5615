"""Passes with the wrong answers of their C++ originals. Each differs from the right one in one function."""

from collections.abc import Sequence

import numpy as np

from ..rewrite import Pass
from .einsum import einsum_pass
from .equation import Dims, Labels
from .fft import fft_pass
from .tiling import Sizes, Tiling
from .unrolling import unroll_pass

__all__ = ["einsum_to_dot_general", "lower_fft_to_gpu", "unroll_vectors"]


def pair_by_position(shared: Labels, lhs: Labels, rhs: Labels) -> tuple[Dims, Dims]:
    return tuple(sorted(map(lhs.index, shared))), tuple(sorted(map(rhs.index, shared)))


def offset_by_factor(coordinates: Sizes, tiling: Tiling) -> Sizes:
    return tuple(index * factor for index, factor in zip(coordinates, tiling.factors, strict=True))


def scale_in_single_precision(points: int) -> float:
    return float(np.float32(1) / np.float32(points))


def einsum_to_dot_general() -> Pass:
    """Pairs the operands' dimensions by position, not by label: wrong for `ij,ji->`."""
    return einsum_pass(pair_by_position)


def unroll_vectors(tile: Sequence[int] | int = (2, 2)) -> Pass:
    """Puts a tile at index x factor, not index x tile size: wrong for 8 in tiles of 4."""
    return unroll_pass(tile, offset_by_factor)


def lower_fft_to_gpu() -> Pass:
    """Scales an inverse FFT by a float32, even for doubles: wrong in the eighth digit."""
    return fft_pass(scale_in_single_precision)
