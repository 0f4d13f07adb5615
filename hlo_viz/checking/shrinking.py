"""Makes a counterexample easy to read: as many zeros, and as plain numbers, as still show the difference."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.dialects.numbers import kind_of
from ..execute.interpreter import TimeLimitError
from .checked_function import Inputs
from .comparison import QUICK
from .pairs import Pair
from .runs import is_array
from .special_values import oddness
from .verdicts import Verdict

# Executed ops, plus a charge for each try and for its elements.
_WORK, _WORK_PER_TRY, _ELEMENTS_PER_WORK = 24_000, 50, 100
_FEW_VALUES, _RUNS_PER_TRY = 8, 4


class _Shrinker:
    """`best` always shows a difference of the kind that the first did."""

    def __init__(self, pair: Pair, verdict: Verdict, inputs: Inputs) -> None:
        self.pair, self.kind, self.best = pair, _kind(verdict), inputs
        self.places = [n for n, x in enumerate(inputs) if is_array(x) and x.size and x.dtype != bool]
        self.cost = _WORK_PER_TRY + sum(inputs[n].size for n in self.places) // _ELEMENTS_PER_WORK
        self.work = pair.executed + self.cost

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
        """Zeros for this range of elements, else for as much of each half as can be."""

        def cleared(x: Any) -> Any:
            flat = x.flatten()
            flat[start:stop] = 0
            return flat.reshape(x.shape)

        if self.work < _WORK and not self._accepts(cleared, place) and stop - start > 1:
            middle = (start + stop) // 2
            self._clear(place, middle, stop)
            self._clear(place, start, middle)

    def _lessen(self, value: Any) -> None:
        """All its occurrences change together, since the difference may need equal operands."""

        def becomes(number: Any) -> bool:
            old, new = value, np.array(number).astype(value.dtype)
            return self._accepts(lambda x: np.where(x == old, new, x) if x.dtype == old.dtype else x)

        if any(map(becomes, _plainer(value))) or kind_of(value.dtype) not in "iu":
            return
        passing = 0
        while abs(int(value.item()) - passing) > 1 and self.work < _WORK:
            middle = (int(value.item()) + passing) // 2
            if becomes(middle):
                value = np.array(middle).astype(value.dtype)
            else:
                passing = middle

    def _accepts(self, change: Callable[[Any], Any], place: int | None = None) -> bool:
        changed = self.places if place is None else [place]
        inputs = tuple(np.asarray(change(x)) if n in changed else x for n, x in enumerate(self.best))
        if all(inputs[n].tobytes() == self.best[n].tobytes() for n in changed):
            return True
        if self.work >= _WORK:
            return False
        try:
            is_kept = _kind(self.pair.judge(inputs, self.pair.run_old(inputs), QUICK)) == self.kind
        except TimeLimitError:
            raise
        except HloVizError:
            is_kept = False
        self.work += _RUNS_PER_TRY * self.pair.executed + self.cost
        self.best = inputs if is_kept else self.best
        return is_kept


def shrink(pair: Pair, verdict: Verdict, batches: Sequence[int]) -> Verdict:
    """The user's own arrays stay as they are, and so do digits."""
    example = verdict.counterexample or verdict.edge
    if not example or not pair.is_made_up or not any(_first_odd(x) for x in example.inputs if is_array(x)):
        return verdict
    shrinker = _Shrinker(pair, verdict, example.inputs)
    with suppress(HloVizError):
        shrinker.simplify()
        if shrinker.best is not example.inputs:
            smaller = pair.judge(shrinker.best, pair.run_old(shrinker.best), batches)
            return smaller if _kind(smaller) == _kind(verdict) else verdict
    return verdict


def _kind(verdict: Verdict) -> object:
    example = verdict.counterexample or verdict.edge
    return example and (verdict.status, verdict.reason, bool(example.error))


def _first_odd(x: Any) -> list[Any]:
    """Some of the elements that are not whole numbers of one digit."""
    flat = np.ravel(x)
    numbers = flat.astype(complex)
    odd = flat[(numbers != np.round(numbers)) | (np.maximum(abs(numbers.real), abs(numbers.imag)) > 9)]
    return [np.asarray(each, x.dtype) for each in odd[:_FEW_VALUES]]


def _rounded(x: Any) -> Any:
    return np.round(x.astype(np.result_type("f8", x.dtype))).astype(x.dtype) if _is_float(x) else x


def _as_digits(x: Any) -> Any:
    if x.dtype.kind == "c":
        return (_as_digits(x.real) + 1j * _as_digits(x.imag)).astype(x.dtype)
    return np.clip(x.astype("f8"), -9, 9).astype(x.dtype)


def _is_float(x: Any) -> bool:
    return kind_of(x.dtype) in "fc"


def _plainer(value: Any) -> Iterator[Any]:
    number = value.item()
    if kind_of(value.dtype) != "f":
        yield from (1, 2) if kind_of(value.dtype) == "u" or number.real > 0 else (1, -1)
    elif np.isfinite(number):
        rounded = (float(f"{number:.{digits}g}") for digits in (1, 2, 3))
        plain = np.array([1, -1, 2, 0.5, *rounded]).astype(value.dtype)
        yield from plain[(oddness(plain) < oddness(value)) & np.isfinite(plain)]
