"""Verdicts and inputs for the stepper, in slices short enough to leave the kernel free for key presses."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from threading import RLock
from typing import Any

from ..checking import Checker, Counterexample, Verdict
from ..draw.run import RunInput
from ..errors import HloVizError
from ..execute.arguments import accept_arguments, find_entry
from ..execute.running import own_copy
from ..rewrite import Trace
from .background import POLL_SECONDS, Task
from .messages import Checked, EndVerdict, Input, VerdictData

_SLICE_SECONDS = 0.02
UNASKED_SECONDS = 4.0  # A step that needs more is checked only when the user says so.


class Checks:
    """The checker serves one thread at a time, and a question from the browser never waits for it."""

    def __init__(
        self, trace: Trace, arrays: Sequence[Any] = (), entry: str | None = None, shares_values: bool = True
    ) -> None:
        """Without `shares_values`, nothing that it gives holds the user's arrays, but for a cited element."""
        self.trace, self.entry, self._arrays = trace, entry, tuple(arrays)
        self.shares_values = shares_values
        self.verdicts: dict[int, Verdict] = {}
        self._checker, self._lock = Checker(trace, arrays, entry=entry, defers_proofs=True), RLock()
        self._proofs: dict[int, Task[Verdict]] = {}
        self._checked_inputs: list[tuple[Any, ...]] = []
        self._patient_check: Task[Verdict] | None = None

    @property
    def inputs(self) -> list[RunInput]:
        """The user's own first. A slow program has no others until a patient check has found some."""
        if not self._checked_inputs and not self._arrays:
            with self._checker_if_free() as is_free:
                self._checked_inputs = self._checker.inputs_within(UNASKED_SECONDS) if is_free else []
        elif not self._checked_inputs and not self.shares_values:
            self._checked_inputs = Checker(self.trace, entry=self.entry).inputs_within(UNASKED_SECONDS)
        made_up = [RunInput(arrays, self.entry, is_made_up=True) for arrays in self._checked_inputs]
        return self._own_input + made_up if self.shares_values else made_up

    def input(self, index: int, which: Input) -> RunInput | None:
        if isinstance(which, int):
            return next(iter(self.inputs[which : which + 1]), None)
        example = _example(self._judged(index, patience=0)) if which else None
        if not example or (self._arrays and not self.shares_values):
            return None
        return RunInput(example.inputs, example.function, not self._arrays)

    def guilty_change(self, index: int) -> int | None:
        """The number of the step's change that makes the difference, once its verdict is known."""
        blamed = {op.id for op in self.verdicts[index].blamed} if index in self.verdicts else set()
        for number, change in enumerate(self.trace[index].changes if blamed else ()):
            if any(op.id in blamed for op in (*change.erased, *change.updated, *change.rewired)):
                return number
        return None

    def ends(self) -> list[EndVerdict] | None:
        """The verdicts on what comes before the first step and after the last. None until they are known."""
        with self._lock:
            verdict = self._checker.executable_verdict()
        return (
            [{"place": "last", "title": "the executable", "verdict": self._data(verdict)}] if verdict else []
        )

    def check(self, start: int, is_patient: bool = False) -> Checked:
        """The verdicts from `start` on that fit in a slice."""
        checked: Checked = {"verdicts": [], "paused": False}
        end = time.monotonic() + _SLICE_SECONDS
        for index in range(start, len(self.trace)):
            if index not in self.verdicts and is_patient:
                self._check_patiently(index)
            elif index not in self.verdicts:
                with self._checker_if_free() as is_free:
                    if is_free:
                        self._judged(index, UNASKED_SECONDS, patience=_SLICE_SECONDS)
                        checked["paused"] = self._checker.ran_out_of_time(index)
            if index not in self.verdicts:
                break
            checked["verdicts"].append(self.verdict(index))
            if time.monotonic() >= end:
                break
        return checked

    def verdict(self, index: int, seconds: float | None = None) -> VerdictData:
        data = self._data(self._judged(index, seconds))
        if self.trace[index].error:
            data["reason"] = "The step changed nothing."  # Its explanation already tells the error.
        return data

    def _data(self, verdict: Verdict) -> VerdictData:
        example = str(_example(verdict) or "")
        return {
            "status": verdict.status,
            "summary": verdict.summary,
            "reason": verdict.reason,
            "example": example.partition("\n")[0] if self._arrays and not self.shares_values else example,
            "hasEdge": verdict.counterexample is None and _example(verdict) is not None,
        }

    def stop(self) -> None:
        if self._patient_check:
            self._patient_check.stop()
        self._patient_check = None

    @cached_property
    def _own_input(self) -> list[RunInput]:
        """The arrays that were given to the widget, or else to `from_jax`."""
        module = self.trace.module
        if arrays := self._arrays or (module.arguments if self.entry in (None, "main") else ()):
            with suppress(HloVizError):
                accepted = accept_arguments(find_entry(module, self.entry), arrays)
                return [RunInput(own_copy(tuple(accepted)), self.entry)]
        return []

    def _check_patiently(self, index: int) -> None:
        task = self._patient_check = self._patient_check or Task(lambda: self._judged(index))
        if task.ends_within(POLL_SECONDS):
            self._patient_check = None
            task.result()

    def _judged(self, index: int, seconds: float | None = None, patience: float | None = None) -> Verdict:
        """A proof goes on in the background after `patience` seconds, and the verdict is then not final."""
        if index in self.verdicts:
            return self.verdicts[index]
        with self._lock:
            verdict = self._checker.verdict(index, seconds)
            if prove := self._checker.proofs.pop(index, None):
                self._proofs[index] = Task(prove)
        if proof := self._proofs.get(index):
            if not proof.ends_within(patience):
                return verdict
            verdict = proof.result()
        if not self._checker.ran_out_of_time(index):
            self.verdicts[index] = verdict
        return verdict

    @contextmanager
    def _checker_if_free(self) -> Iterator[bool]:
        is_free = self._lock.acquire(timeout=POLL_SECONDS)
        try:
            yield is_free
        finally:
            if is_free:
                self._lock.release()


def _example(verdict: Verdict) -> Counterexample | None:
    return verdict.counterexample or verdict.edge
