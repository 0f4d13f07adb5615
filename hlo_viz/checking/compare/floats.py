"""Element by element: whether two arrays differ, and by more than a few roundings."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from ...execute.dialects.numbers import DType, is_inexact, summing_type
from ..programs.arrays import Input

# By the size in bytes of a real: how many epsilons of the value, and how many times the noise.
_EPSILONS = {1: 0.5, 2: 2, 4: 64, 8: 64}
_NOISES = {1: 0.5, 2: 1.5, 4: 8, 8: 8}


def wide(x: Any) -> Any:
    """The array in double precision."""
    return x.astype(summing_type(x.dtype))


def unequal(a: Any, b: Any) -> Any:
    """A mask of the elements that differ at all. NaN equals NaN, and -0 equals +0."""
    if not is_inexact(a):
        return np.asarray(a != b, bool)
    if a.dtype.kind == "c":
        return (a != b) & (np.isfinite(a) | np.isfinite(b))
    return (a != b) & ~(np.isnan(a) & np.isnan(b))


def distance(a: Any, b: Any) -> Any:
    """How far apart each pair of elements is. It is infinite where an integer, or finiteness, has changed."""
    gap = np.abs(wide(a) - wide(b)) if is_inexact(a) else np.inf
    return np.where(unequal(a, b), np.where(np.isnan(gap), np.inf, gap), 0.0)


def beyond(a: Any, b: Any, noise: Any = 0.0) -> Any:
    """A mask of the elements that differ by more than rounding explains."""
    is_explained = np.isinf(noise)
    if is_inexact(a):
        info, size = ml_dtypes.finfo(a.dtype), real_type(a.dtype).itemsize
        x, y = wide(a), wide(b)
        # XLA flushes subnormal float32 and float64 results to zero.
        floor = float(info.smallest_normal if size > 2 else info.smallest_subnormal)
        allowed = _EPSILONS[size] * float(info.eps) * np.maximum(abs(x), abs(y)) + _NOISES[size] * noise
        is_close = (abs(x - y) <= allowed + floor) & np.isfinite(x) & np.isfinite(y)
        is_explained = is_explained | is_close
    return unequal(a, b) & ~is_explained


def hides_all(input: Input, outputs: Sequence[Any]) -> bool:
    """Whether a run gave only NaN, which would hide any mistake. A user who hands in a NaN asks just that."""
    if not input.arguments or not is_only_nan(outputs):
        return False
    return not (input.is_own and any(is_inexact(x) and np.isnan(x).any() for x in input.arguments))


def is_only_nan(arrays: Sequence[Any]) -> bool:
    for x in arrays:
        if not (is_inexact(x) and x.size and x.item(0) != x.item(0) and np.isnan(x).all()):
            return False
    return bool(arrays)


@cache
def real_type(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype
