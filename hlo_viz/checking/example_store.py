"""Bounds the memory of a check's counterexamples, however many steps go wrong."""

from dataclasses import replace
from typing import Any

import numpy as np

from .counterexamples import Counterexample
from .programs.arrays import bytes_in, fingerprint, is_array
from .verdicts import Verdict

# Up to the first size, counterexamples are whole. Up to the second, they keep their inputs.
_WHOLE_BYTES, _ALL_BYTES = 96 * 2**20, 192 * 2**20
_ALWAYS_KEPT = 2**12
_CROPPED = "to save memory, the counterexample has only the elements that differ"


class ExampleStore:
    """Counts the bytes of a check's counterexamples, and crops those that would take too many.

    The first counterexample is always whole. Equal inputs of later, cropped ones are the same arrays.
    """

    def __init__(self) -> None:
        self._bytes = 0
        self._inputs: dict[int, tuple[Any, ...]] = {}

    def keep(self, verdict: Verdict) -> Verdict:
        example = verdict.counterexample or verdict.edge
        if example is None:
            return verdict
        size = bytes_in((*example.inputs, *example.before, *example.after))
        if not self._bytes or size <= _ALWAYS_KEPT or self._bytes + size <= _WHOLE_BYTES:
            self._bytes += size
            return verdict
        cropped = self._cropped(example)
        note = f"{_CROPPED}, and no inputs" if example.inputs and not cropped.inputs else _CROPPED
        reason = "; ".join(filter(None, (verdict.reason, note)))
        if verdict.edge:
            return replace(verdict, reason=reason, edge=cropped)
        return replace(verdict, reason=reason, counterexample=cropped)

    def _cropped(self, example: Counterexample) -> Counterexample:
        mark = fingerprint(example.inputs)
        if mark not in self._inputs and self._bytes + bytes_in(example.inputs) <= _ALL_BYTES:
            self._bytes += bytes_in(example.inputs)
            self._inputs[mark] = example.inputs
        before, after = (_element(side, example) for side in (example.before, example.after))
        place = example.where if example.index is not None else example.place
        where: dict[str, Any] = {
            "result": 0,
            "index": None if example.index is None else (),
            "place": place,
            "others": (),
        }
        return replace(example, inputs=self._inputs.get(mark, ()), before=before, after=after, **where)


def _element(results: tuple[Any, ...], example: Counterexample) -> tuple[Any, ...]:
    """The one element of the results that differs. Where the shapes differ, it is the shape."""
    if example.error or not is_array(x := results[example.result]):
        return ()
    return (np.array(x.shape) if example.index is None else np.array(x[example.index]),)
