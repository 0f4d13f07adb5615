"""Verdicts and runs for the stepper, in slices short enough to leave the kernel free for key presses."""

import time
from collections.abc import Sequence
from typing import Any

from ..draw.diagram import RunData
from ..draw.labels import value_label
from ..errors import HloVizError
from ..execute import Checker, record
from ..execute.running import own_copy
from ..ir import Module
from ..rewrite import Trace

Json = dict[str, Any]
Input = int | str | None  # One of the checker's inputs, "counterexample", or none.

_SLICE_SECONDS = 0.02
_UNASKED_SECONDS = 4.0  # A step that needs more is checked only when the user says so.
_MAX_RUN_OPS = 200_000


class Judge:
    def __init__(self, trace: Trace, arrays: Sequence[Any] = (), entry: str | None = None) -> None:
        self.trace, self.entry = trace, entry
        self.checker = Checker(trace, arrays, entry=entry)
        self._inputs: list[tuple[Any, ...]] = []

    @property
    def inputs(self) -> list[tuple[Any, ...]]:
        """Empty for a slow program, until a patient check has found some."""
        self._inputs = self._inputs or self.checker.inputs_within(_UNASKED_SECONDS)
        return self._inputs

    def input_labels(self) -> list[str]:
        return [", ".join(value_label(x, 22) for x in arrays[:3]) or "no arguments" for arrays in self.inputs]

    def check(self, start: int, is_patient: bool = False) -> Json:
        """The verdicts from `start` on that fit in a slice. `paused` says that the next one is too slow."""
        verdicts: list[Json] = []
        end = time.monotonic() + _SLICE_SECONDS
        for index in range(start, len(self.trace)):
            self.checker.verdict(index, None if is_patient else _UNASKED_SECONDS)
            if self.checker.ran_out_of_time(index):
                return {"verdicts": verdicts, "paused": True}
            verdicts.append(self.verdict(index))
            if time.monotonic() >= end:
                break
        return {"verdicts": verdicts, "paused": False}

    def verdict(self, index: int) -> Json:
        verdict = self.checker.verdict(index)
        example = str(verdict.counterexample or "")
        return {
            "status": verdict.status,
            "summary": verdict.summary,
            # A failed step's explanation already tells its error.
            "reason": "The step changed nothing." if self.trace[index].error else verdict.reason,
            "example": example,
        }

    def run(self, module: Module, index: int, which: Input) -> tuple[RunData | None, str]:
        """A run of `module` to draw, or why there is none."""
        if which is None:
            return None, ""
        if isinstance(which, int):
            entry, arrays = self.entry, self.inputs[which]
        elif example := self.checker.verdict(index).counterexample:
            entry, arrays = example.function, example.inputs
        else:
            return None, ""
        try:
            # A program writes to its memrefs, and the next run must start from the same ones.
            recording = record(module, *map(own_copy, arrays), entry=entry, max_ops=_MAX_RUN_OPS)
        except HloVizError as error:
            return None, f"No values: {error}"
        return RunData(recording.values, recording.counts), ""
