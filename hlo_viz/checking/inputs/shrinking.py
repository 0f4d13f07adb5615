"""Makes a counterexample easy to read: as many zeros, and as plain numbers, as still show the difference."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...execute.dialects.numbers import is_inexact, kind_of
from ..budget import ELEMENTS_PER_WORK, Budget
from ..compare.results import QUICK, THOROUGH
from ..outcomes import Mismatch
from ..programs.arrays import Input, is_array
from ..programs.pair import Pair
from .values import oddness

_WORK_PER_TRY = 50
_FEW_VALUES = 8
_POWERS_OF_TEN = 10, 100, 1e3, 1e5, 1e10, 1e20


class _Shrinker:
    """Makes an input plainer, step by step. `best` always shows the same kind of mismatch as the first."""

    def __init__(self, pair: Pair, mismatch: Mismatch, budget: Budget) -> None:
        self.pair, self.kind, self.budget = pair, mismatch.kind, budget
        self.best = mismatch.old.input.arguments
        self.places = [n for n, x in enumerate(self.best) if is_array(x) and x.size and x.dtype != bool]
        self.charge = _WORK_PER_TRY + sum(self.best[n].size for n in self.places) // ELEMENTS_PER_WORK
        budget.spend(mismatch.old.work)

    def simplify(self) -> None:
        for change in (_rounded, _as_digits):
            self._accepts(change)
        for place in self.places:
            self._clear(place, 0, self.best[place].size)
        for value in self._odd_values():
            self._lessen(value)

    def _odd_values(self) -> list[Any]:
        found = {(x.dtype, x.item()): x for n in self.places for x in _first_odd(self.best[n])}
        return list(found.values())[:_FEW_VALUES]

    def _clear(self, place: int, start: int, stop: int) -> None:
        """Sets this range of elements to zero, or else as much of each half as it can."""

        def cleared(x: Any) -> Any:
            flat = x.flatten()
            flat[start:stop] = 0
            return flat.reshape(x.shape)

        if self.budget.is_spent or self._accepts(cleared, place):
            return
        if stop - start > 1:
            middle = (start + stop) // 2
            self._clear(place, middle, stop)
            self._clear(place, start, middle)

    def _lessen(self, value: Any) -> None:
        """Makes a value plainer wherever it stands, since the difference may need equal operands."""

        def becomes(number: Any) -> bool:
            old, new = value, np.array(number).astype(value.dtype)
            return self._accepts(lambda x: np.where(x == old, new, x) if x.dtype == old.dtype else x)

        if any(map(becomes, _plainer(value))) or kind_of(value.dtype) not in "iu":
            return
        passing = 0
        while abs(int(value.item()) - passing) > 1 and not self.budget.is_spent:
            middle = (int(value.item()) + passing) // 2
            if becomes(middle):
                value = np.array(middle).astype(value.dtype)
            else:
                passing = middle

    def _accepts(self, change: Callable[[Any], Any], place: int | None = None) -> bool:
        """Changes one argument or all, and keeps the change if the mismatch still shows."""
        changed = self.places if place is None else [place]
        inputs = tuple(np.asarray(change(x)) if n in changed else x for n, x in enumerate(self.best))
        if all(inputs[n].tobytes() == self.best[n].tobytes() for n in changed):
            return True
        if self.budget.is_spent:
            return False
        self.budget.spend(self.charge)
        outcome = self.pair.judge(Input(inputs), self.budget, QUICK)
        is_kept = isinstance(outcome, Mismatch) and outcome.kind == self.kind
        if is_kept:
            self.best = inputs
        return is_kept


def shrink(pair: Pair, mismatch: Mismatch, budget: Budget) -> Mismatch:
    """The same mismatch on a plainer input. The user's own arrays stay as they are, and so do digits."""
    first = mismatch.old.input
    if first.is_own or not any(_first_odd(x) for x in first.arguments if is_array(x)):
        return mismatch
    shrinker = _Shrinker(pair, mismatch, budget)
    shrinker.simplify()
    if shrinker.best is first.arguments:
        return mismatch
    plainer = pair.judge(Input(shrinker.best), budget, THOROUGH)
    return plainer if isinstance(plainer, Mismatch) and plainer.kind == mismatch.kind else mismatch


def _first_odd(x: Any) -> list[Any]:
    """Some of the elements that are not whole numbers of one digit."""
    flat = np.ravel(x)
    numbers = flat.astype(complex)
    odd = flat[(numbers != np.round(numbers)) | (np.maximum(abs(numbers.real), abs(numbers.imag)) > 9)]
    return [np.asarray(each, x.dtype) for each in odd[:_FEW_VALUES]]


def _rounded(x: Any) -> Any:
    return np.round(x.astype(np.result_type("f8", x.dtype))).astype(x.dtype) if is_inexact(x) else x


def _as_digits(x: Any) -> Any:
    if x.dtype.kind == "c":
        return (_as_digits(x.real) + 1j * _as_digits(x.imag)).astype(x.dtype)
    return np.clip(x.astype("f8"), -9, 9).astype(x.dtype)


def _plainer(value: Any) -> Iterator[Any]:
    number = value.item()
    if kind_of(value.dtype) != "f":
        yield from (1, 2) if kind_of(value.dtype) == "u" or number.real > 0 else (1, -1)
    elif np.isfinite(number):
        rounded = (float(f"{number:.{digits}g}") for digits in (1, 2, 3))
        plain = np.array([1, -1, 2, 0.5, *np.copysign(_POWERS_OF_TEN, number), *rounded]).astype(value.dtype)
        is_plainer = (oddness(plain) < oddness(value)) | (abs(plain) < abs(value) / 10)
        yield from plain[is_plainer & np.isfinite(plain)]
