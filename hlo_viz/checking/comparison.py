"""Compares the results of two runs on one input, and sorts out why elements differ."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .edges import SPECIAL_INPUT, ZERO_SIGN, differ_in_sign, moved_by_the_range
from .runs import Run
from .tolerance import beyond, distance, is_inexact, noise_estimates, unequal
from .undefined import undefined_in

# Nudged runs, in batches. One mostly settles it, and more are made before a result is called different.
# Among thousands of extreme inputs, a few runs would now and then miss a cancellation by chance.
QUICK, USUAL, THOROUGH = (2,), (1, 3), (1, 3, 12)
# A run of more ops, or with more elements in its results, does without the last batch.
_LONG_RUN = 5_000


class Difference(NamedTuple):
    """`at` is the index, or None if the shapes differ."""

    result: int
    at: tuple[int, ...] | None


class Comparison:
    """`real` and `at_edge` have, by result, the elements that differ. `cause` says which edge.

    `special` is None for the user's own arrays, on which only a zero's sign is an edge. For made-up
    ones it tells whether the input is NaN, infinite, subnormal or -0: for each lane, if `in_lanes`.
    """

    def __init__(
        self,
        old: Run,
        new: Run,
        special: Callable[[], Any] | None,
        *,
        matters: Callable[[int], bool] = lambda result: True,
        batches: Sequence[int] = USUAL,
        in_lanes: bool = False,
    ) -> None:
        self.old, self.new = old, new
        self.real: dict[int, Any] = {}
        self.at_edge: dict[int, Any] = {}
        self.zero_signs: dict[int, Any] = {}
        self.cause, self.drift = ZERO_SIGN, 0.0
        # Whether an undefined value went where it could not be followed, so that nothing can be said.
        self.is_undefined = False
        pairs = enumerate(zip(old.results, new.results, strict=True))
        self.changed = {n: (a, b) for n, (a, b) in pairs if not _are_identical(a, b)}
        self._misshapen: list[int] = []
        if not self.changed:
            return
        pairs_that_matter = {n: pair for n, pair in self.changed.items() if matters(n)}
        self._misshapen = [n for n, (a, b) in pairs_that_matter.items() if _layout(a) != _layout(b)]
        if pairs_that_matter and not self._misshapen:
            self._sort_out(pairs_that_matter, special, batches, in_lanes)

    @property
    def difference(self) -> Difference | None:
        return Difference(self._misshapen[0], None) if self._misshapen else _first(self.real)

    @property
    def edge(self) -> Difference | None:
        return _first(self.at_edge) or _first(self.zero_signs)

    def _sort_out(
        self,
        pairs: dict[int, tuple[Any, Any]],
        special: Callable[[], Any] | None,
        batches: Sequence[int],
        in_lanes: bool,
    ) -> None:
        differing = _any({n: unequal(a, b) for n, (a, b) in pairs.items()})
        signs = _any({n: differ_in_sign(a, b) for n, (a, b) in pairs.items()})
        real = _any({n: beyond(*pairs[n]) for n in differing})
        if real or signs:
            if (undefined := undefined_in(self.old)) is None:
                self.is_undefined = True
                return
            differing, signs, real = (_without(each, undefined) for each in (differing, signs, real))
        if real and (special or any(is_inexact(pairs[n][0]) for n in real)):
            size = self.old.interpreter.executed + sum(a.size for a, _ in pairs.values())
            affordable = batches if in_lanes or size < _LONG_RUN else batches[:2]
            for noise in noise_estimates(self.old, self.new, affordable, in_lanes=in_lanes):
                # On the user's own arrays, a comparison that rounding tips over is a real difference.
                noise = noise if special else [np.where(np.isinf(each), 0, each) for each in noise]
                if not (real := _any({n: mask & beyond(*pairs[n], noise[n]) for n, mask in real.items()})):
                    break
        rounded = (distance(*pairs[n])[mask & ~real.get(n, np.False_)] for n, mask in differing.items())
        self.drift = max((float(each.max(initial=0)) for each in rounded), default=0.0)
        self.real, self.zero_signs = real, signs
        if real and special:
            self._set_edges_apart(special())

    def _set_edges_apart(self, is_special: Any) -> None:
        excused, self.cause = [is_special] * len(self.old.results), SPECIAL_INPUT
        if not np.all(is_special):
            moved, self.cause = moved_by_the_range([self.old, self.new])
            excused = [is_special | each for each in moved]
        self.at_edge = _any({n: mask & excused[n] for n, mask in self.real.items()})
        self.real = _without(self.real, excused)


def _layout(x: Any) -> object:
    return x.shape, x.dtype


def _are_identical(a: Any, b: Any) -> bool:
    return a is b or (a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes())


def _any(masks: dict[int, Any]) -> dict[int, Any]:
    return {number: mask for number, mask in masks.items() if mask.any()}


def _without(masks: dict[int, Any], excused: Sequence[Any]) -> dict[int, Any]:
    return _any({number: mask & np.logical_not(excused[number]) for number, mask in masks.items()})


def _first(masks: dict[int, Any]) -> Difference | None:
    for number, mask in masks.items():
        return Difference(number, tuple(map(int, np.unravel_index(np.argmax(mask), mask.shape))))
    return None
