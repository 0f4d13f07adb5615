"""Verdicts and runs for the stepper, in slices short enough to leave the kernel free for key presses."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any

from ..draw.diagram import RunData
from ..draw.labels import value_label
from ..errors import HloVizError
from ..execute import Checker, Verdict, record
from ..execute.running import own_copy
from ..ir import Module
from ..rewrite import Trace
from .background import Task

Json = dict[str, Any]
Input = int | str | None  # One of the checker's inputs, "counterexample", or none.

_SLICE_SECONDS = 0.02
_POLL_SECONDS = 0.1
_UNASKED_SECONDS = 4.0  # A step that needs more is checked only when the user says so.
_MAX_RUN_OPS = 200_000


class Judge:
    """The checker serves one thread at a time. A question from the browser never waits for it."""

    def __init__(self, trace: Trace, arrays: Sequence[Any] = (), entry: str | None = None) -> None:
        self.trace, self.entry = trace, entry
        self._checker, self._lock = Checker(trace, arrays, entry=entry), RLock()
        self._inputs: list[tuple[Any, ...]] = []
        self._verdicts: dict[int, Verdict] = {}
        self._patient_check: Task[Verdict] | None = None

    @property
    def inputs(self) -> list[tuple[Any, ...]]:
        """Empty for a slow program, until a patient check has found some."""
        if not self._inputs:
            with self._checker_if_free() as is_free:
                self._inputs = self._checker.inputs_within(_UNASKED_SECONDS) if is_free else []
        return self._inputs

    def input_labels(self) -> list[str]:
        return [", ".join(value_label(x, 22) for x in arrays[:3]) or "no arguments" for arrays in self.inputs]

    def check(self, start: int, is_patient: bool = False) -> Json:
        """The verdicts from `start` on that fit in a slice. `paused` says that the next one is too slow."""
        verdicts: list[Json] = []
        end = time.monotonic() + _SLICE_SECONDS
        for index in range(start, len(self.trace)):
            if index not in self._verdicts and is_patient:
                self._check_patiently(index)
            elif index not in self._verdicts:
                with self._checker_if_free() as is_free:
                    if is_free:
                        self._judged(index, _UNASKED_SECONDS)
                        if index not in self._verdicts:
                            return {"verdicts": verdicts, "paused": True}
            if index not in self._verdicts:
                break
            verdicts.append(self.verdict(index))
            if time.monotonic() >= end:
                break
        return {"verdicts": verdicts, "paused": False}

    def stop(self) -> None:
        if self._patient_check:
            self._patient_check.stop()
        self._patient_check = None

    def _check_patiently(self, index: int) -> None:
        task = self._patient_check = self._patient_check or Task(lambda: self._judged(index))
        if task.ends_within(_POLL_SECONDS):
            self._patient_check = None
            task.result()

    def _judged(self, index: int, seconds: float | None = None) -> Verdict:
        if index in self._verdicts:
            return self._verdicts[index]
        with self._lock:
            verdict = self._checker.verdict(index, seconds)
            if not self._checker.ran_out_of_time(index):
                self._verdicts[index] = verdict
        return verdict

    @contextmanager
    def _checker_if_free(self) -> Iterator[bool]:
        is_free = self._lock.acquire(timeout=_POLL_SECONDS)
        try:
            yield is_free
        finally:
            if is_free:
                self._lock.release()

    def verdict(self, index: int) -> Json:
        verdict = self._judged(index)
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
        elif example := self._judged(index).counterexample:
            entry, arrays = example.function, example.inputs
        else:
            return None, ""
        try:
            # A program writes to its memrefs, and the next run must start from the same ones.
            recording = record(module, *map(own_copy, arrays), entry=entry, max_ops=_MAX_RUN_OPS)
        except HloVizError as error:
            return None, f"No values: {error}"
        return RunData(recording.values, recording.counts), ""
