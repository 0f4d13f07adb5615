"""Whether jit's 32 bits lose an answer that NumPy's 64 bits gave, or only its last digits.

A sum that cancels is noise at any width, so a large relative difference proves nothing. The answer is lost if
the wide result stands clear of that noise, or if the arguments differ only in digits that float32 drops.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np

from ...execute.dialects.numbers import is_inexact, kind_of
from ..budget import Budget
from ..outcomes import Cause, Mismatch, Outcome
from ..programs.arrays import arrays_in
from ..programs.program import ProgramRun
from .floats import distance, unequal, wide
from .rounding import GROSS_SHARE, NEGLIGIBLE_SHARE, noise_estimates, typical

# Numbers are crowded if their range is less than this share of their size, as timestamps are.
_CROWDED_SHARE = 1e-4
# With crowded arguments, a result is lost once it has fewer than three digits left.
_CROWDED_ERROR = 1e-3
# Beside the other elements of its array, so small an error does not matter, even in an element near zero.
_SHARE_OF_THE_ARRAY = 0.01
# A float64 result below this share of float32's noise is a zero. Its own noise is 2**-29 of that.
_ZERO_SHARE = 2.0**-12
# With no long sum to gather that noise, a zero must be smaller.
_SHORT_ZERO_SHARE = 2.0**-23
_NUDGED_RUNS = 4


class NarrowedRun:
    """A program's `run`, beside the `results` that its function gives on the `originals` with no jit.

    `held` is the function's run with its results in the program's types.
    """

    def __init__(
        self, run: ProgramRun, held: ProgramRun, results: Sequence[Any], originals: Sequence[Any]
    ) -> None:
        self.run, self.held, self.results, self.originals = run, held, results, originals

    def reconsider(self, outcome: Outcome, budget: Budget) -> Outcome:
        """The outcome of comparing the two runs, once it is known that the program is the narrower."""
        if isinstance(outcome, Mismatch) and outcome.cause is Cause.VALUE:
            return outcome
        is_crowded = any(map(_is_crowded, arrays_in(self.originals)))
        far = self._far_apart(_CROWDED_ERROR if is_crowded else GROSS_SHARE)
        if far and is_crowded:
            return Mismatch(Cause.ROUNDING, False, self.run, self.held, far)
        is_gross = isinstance(outcome, Mismatch) and outcome.cause is Cause.ROUNDING
        if not (far or is_gross):
            return outcome
        estimates = noise_estimates(self.run, self.held, (_NUDGED_RUNS,), budget, in_lanes=False)
        noises = next(estimates, [0.0] * len(self.run.outputs))
        # A result that is narrow with no jit too has as much noise as the program's.
        wider = (n for n in far if is_inexact(self.run.outputs[n]) and self._is_wider(n))
        lost = {
            n: mask for n in wider if (mask := far[n] & ~self._is_below(n, _ZERO_SHARE * noises[n])).any()
        }
        if lost:
            return Mismatch(Cause.ROUNDING, False, self.run, self.held, lost)
        if isinstance(outcome, Mismatch) and is_gross and self._is_only_noise(outcome.masks, noises):
            return replace(outcome, cause=Cause.FREE_ROUNDING, is_edge=True)
        return outcome

    def _is_wider(self, number: int) -> bool:
        return is_wider(self.results[number], self.run.outputs[number])

    def _far_apart(self, share: float) -> dict[int, Any]:
        """The elements of each result that differ by more than this share of their size."""
        found = {}
        for number in range(len(self.results)):
            a, b = self.held.outputs[number], self.run.outputs[number]
            mask = unequal(a, b)
            if is_inexact(a) and mask.any():
                gap, size = distance(a, b), np.maximum(abs(wide(a)), abs(wide(b)))
                tiny = float(ml_dtypes.finfo(a.dtype).smallest_normal)
                least = max(min(share, _SHARE_OF_THE_ARRAY) * typical(size), tiny)
                mask = np.isinf(gap) | (gap > np.maximum(share * size, least))
            if mask.any():
                found[number] = mask
        return found

    def _is_below(self, number: int, bound: Any) -> Any:
        """A mask of the elements of a result that, with no jit, are no larger than this."""
        return abs(wide(self.held.outputs[number])) <= bound

    def _is_only_noise(self, masks: dict[int, Any], noises: Sequence[Any]) -> bool:
        """Whether these elements are zeros with no jit, and tiny beside the arguments in the program."""
        sizes = (abs(wide(x)) for x in arrays_in(self.originals) if is_inexact(x))
        largest = max((float(x.max(initial=0, where=np.isfinite(x))) for x in sizes), default=0.0)
        for number, mask in masks.items():
            if not is_inexact(self.run.outputs[number]):
                return False
            is_zero = self._is_below(number, _SHORT_ZERO_SHARE * noises[number])
            is_tiny = abs(wide(self.run.outputs[number])) <= NEGLIGIBLE_SHARE * largest
            if (mask & ~(is_zero & is_tiny)).any():
                return False
        return True


def is_wider(x: Any, like: Any) -> bool:
    """Whether `x` holds numbers of more bits than `like` does."""
    dtype = np.asarray(x).dtype
    return dtype.kind in "iufcO" and dtype.itemsize > like.dtype.itemsize


def held_as(x: Any, like: Any) -> Any:
    """`x` in the type of `like`. With no jit, a result may have 64 bits where the program has 32."""
    x = np.asarray(x)
    if x.dtype.kind == "O":
        x = np.asarray(x % 2**64).astype("u8")
    return x.astype(like.dtype)


def out_of_range(x: Any, like: Any) -> Any:
    """A mask of the numbers in `x` that the type of `like` can't hold.

    Floats that are too small count only if none beside them is larger.
    """
    x = np.asarray(x)
    if kind_of(like.dtype) in "fc" and x.dtype.kind in "fc":
        if is_wider(x, like) and (abs(x) < float(ml_dtypes.finfo(like.dtype).smallest_normal)).all():
            return x != 0
        return np.isfinite(x) & ~np.isfinite(held_as(x, like))
    if kind_of(like.dtype) not in "iu" or x.dtype.kind not in "iuO":
        return np.False_
    return np.asarray(x.astype(object) != held_as(x, like).astype(object), bool)


def is_spoilt(original: Any, narrowed: Any) -> bool:
    """Whether narrowing does more to an argument than to round it: it wraps, overflows or merges numbers."""
    if out_of_range(original, narrowed).any():
        return True
    return _is_crowded(original) and np.unique(narrowed).size < np.unique(original).size


def _is_crowded(x: Any) -> bool:
    """Whether the numbers of an array, or of one of its columns, differ only in their later digits."""
    if x.dtype.kind not in "iuf" or x.size < 2:
        return False
    tables = [x.reshape(-1, 1)]
    # Two numbers may be close by chance.
    if x.size > 2 * x.shape[-1]:
        tables.append(x.reshape(-1, x.shape[-1]))
    for table in tables:
        low, high = table.min(axis=0).astype("f8"), table.max(axis=0).astype("f8")
        if ((low < high) & (high - low < _CROWDED_SHARE * abs(low))).any():
            return True
    return False
