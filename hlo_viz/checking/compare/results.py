"""Compares the outputs of two runs on one input."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..budget import Budget
from ..outcomes import Agreement, Cause, Mismatch, Outcome, Silence, Why
from ..programs.arrays import are_identical
from ..programs.program import ProgramRun
from .edges import differ_in_sign, has_special, is_special, moved_by_the_range
from .floats import beyond, distance, unequal
from .rounding import gross, moved_by_free_rounding, noise_estimates
from .undefined import undefined_in

# How many runs with nudged roundings are made, batch by batch.
# One mostly settles it, and more are made before a result is called different.
# Among thousands of extreme inputs, a few runs would now and then miss a cancellation by chance.
QUICK, USUAL, THOROUGH = (2,), (1, 3), (1, 3, 12)
# A run of more ops, or with more elements in its results, does without the last batch.
_LONG_RUN = 5_000

# The elements of each output for which something holds, by the output's number. No mask is all false.
Masks = dict[int, Any]


@dataclass
class Differences:
    """The elements that differ, by cause, the gravest first. `edges` are those at an edge of the floats."""

    real: dict[Cause, Masks] = field(default_factory=dict)
    edges: dict[Cause, Masks] = field(default_factory=dict)
    drift: float = 0.0
    drift_place: str = ""
    is_undefined: bool = False

    def add(self, cause: Cause, masks: Masks, *, is_edge: bool) -> None:
        if masks:
            (self.edges if is_edge else self.real).setdefault(cause, masks)


class ResultComparer:
    """Holds another run against `old`. With `in_lanes`, each element of the arguments is an input."""

    def __init__(self, old: ProgramRun, budget: Budget, *, in_lanes: bool = False) -> None:
        self.old, self.budget, self.in_lanes = old, budget, in_lanes
        self.input = old.input

    def with_failure(self, cause: Cause, error: str) -> Outcome:
        """The outcome when the new side failed, or did other things to the outside."""
        if undefined_in(self.old, self.budget).is_fatal:
            return Silence(Why.UNDEFINED)
        is_edge = not self.input.is_own and has_special(self.input.arguments)
        return Mismatch(Cause.SPECIAL_INPUT if is_edge else cause, is_edge, self.old, error=error)

    def with_run(self, new: ProgramRun, batches: Sequence[int]) -> Outcome:
        """The outcome when the new side ran. `batches` are those of the runs that measure rounding noise."""
        pairs = enumerate(zip(self.old.outputs, new.outputs, strict=True))
        misshapen = {n: None for n, (a, b) in pairs if (a.shape, a.dtype) != (b.shape, b.dtype)}
        if misshapen and not undefined_in(self.old, self.budget).is_fatal:
            return Mismatch(Cause.VALUE, False, self.old, new, misshapen)
        found = Differences(is_undefined=True) if misshapen else self.sort_out(new, batches)
        for is_edge, causes in ((False, found.real), (True, found.edges)):
            for cause, masks in causes.items():
                return Mismatch(cause, is_edge, self.old, new, masks, drift=found.drift)
        if found.is_undefined:
            return Silence(Why.UNDEFINED)
        is_exact = not found.drift and not new.calls
        place = found.drift_place if len(new.outputs) > 1 else ""
        return Agreement(self.old.entered | new.entered, found.drift, is_exact, place)

    def sort_out(self, new: ProgramRun, batches: Sequence[int]) -> Differences:
        """Why each element differs. The outputs of the two runs must have the same shapes and types."""
        old, found = self.old, Differences()
        pairs = enumerate(zip(old.outputs, new.outputs, strict=True))
        changed = {n: (a, b) for n, (a, b) in pairs if not are_identical(a, b)}
        now = undefined_in(new, self.budget, in_lanes=self.in_lanes)
        if not (changed or now.masks or now.signs or now.is_fatal):
            return found
        was = undefined_in(old, self.budget, in_lanes=self.in_lanes)
        if was.is_fatal or was.covers(old.outputs):
            return Differences(is_undefined=True)
        lost = _without(now.masks, was.masks)
        differing = _without({n: unequal(a, b) for n, (a, b) in changed.items()}, was.masks, lost)
        real = self._beyond_rounding(new, differing, batches)
        rounded = _without(differing, real)
        gaps = [(float(distance(*changed[n])[mask].max()), old.places[n]) for n, mask in rounded.items()]
        found.drift, found.drift_place = max(gaps, default=(0.0, ""))
        if now.is_fatal and not lost:
            found.real[Cause.UNDEFINED] = {}
        self._add_unless_at_an_edge(found, Cause.UNDEFINED, lost, new)
        self._add_unless_at_an_edge(found, Cause.VALUE, real, new)
        self._add_gross_rounding(found, rounded, new)
        signs = {n: differ_in_sign(a, b) for n, (a, b) in changed.items()}
        signs |= {n: mask | signs.get(n, False) for n, mask in now.signs.items()}
        found.add(Cause.ZERO_SIGN, _without(signs, was.masks, was.signs), is_edge=True)
        return found

    def _beyond_rounding(self, new: ProgramRun, differing: Masks, batches: Sequence[int]) -> Masks:
        old = self.old
        real = _without({n: mask & beyond(old.outputs[n], new.outputs[n]) for n, mask in differing.items()})
        if not real:
            return real
        is_short = self.in_lanes or old.executed + sum(old.outputs[n].size for n in real) < _LONG_RUN
        affordable = batches if is_short else batches[:2]
        for noise in noise_estimates(old, new, affordable, self.budget, in_lanes=self.in_lanes):
            left = {n: mask & beyond(old.outputs[n], new.outputs[n], noise[n]) for n, mask in real.items()}
            real = _without(left)
            if not real:
                break
        return real

    def _add_unless_at_an_edge(self, found: Differences, cause: Cause, masks: Masks, new: ProgramRun) -> None:
        """Adds these elements under `cause`, but for those that an edge of the floats explains.

        The user's own arrays have no edges: what happens on them is what the user gets.
        """
        if masks and not self.input.is_own:
            special = self._special_lanes() if self.in_lanes else has_special(self.input.arguments)
            at_edge = _without({n: mask & special for n, mask in masks.items()})
            found.add(Cause.SPECIAL_INPUT, at_edge, is_edge=True)
            if masks := _without(masks, at_edge):
                moved, edge = moved_by_the_range([self.old, new], self.budget)
                at_edge = _without({n: mask & moved[n] for n, mask in masks.items()})
                found.add(edge, at_edge, is_edge=True)
                masks = _without(masks, at_edge)
        found.add(cause, masks, is_edge=cause is Cause.ROUNDING and not self.input.is_own)

    def _add_gross_rounding(self, found: Differences, rounded: Masks, new: ProgramRun) -> None:
        """Adds the elements that rounding changes by more than a tenth."""
        masks = _without(gross(self.old, new, rounded, in_lanes=self.in_lanes)) if rounded else {}
        if masks and self.input.is_own:
            moved = moved_by_free_rounding(self.old, new, self.budget)
            free = _without({n: mask & moved[n] for n, mask in masks.items()})
            found.add(Cause.FREE_ROUNDING, free, is_edge=True)
            masks = _without(masks, free)
        self._add_unless_at_an_edge(found, Cause.ROUNDING, masks, new)

    def _special_lanes(self) -> Any:
        return np.any([is_special(x) for x in self.input.arguments], axis=0)


def _without(masks: Masks, *excused: Masks) -> Masks:
    """The masks less the `excused` elements. A mask that has none left is dropped."""
    left = {}
    for number, mask in masks.items():
        for each in excused:
            if number in each:
                mask = mask & ~each[number]
        if mask.any():
            left[number] = mask
    return left
