"""Verdicts and inputs for the stepper, in slices short enough to leave the kernel free for key presses."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from threading import Lock, RLock
from typing import Any

from ..checking import Checker, Counterexample, Verdict
from ..checking.blame import change_with
from ..checking.ends import Ends
from ..draw.run import RunInput
from ..rewrite import Trace
from .background import POLL_SECONDS, Task
from .messages import Checked, EndVerdict, Input, VerdictData

_SLICE_SECONDS = 0.02
UNASKED_SECONDS = 4.0  # A step that needs more is checked only when the user says so.
# A notebook's steppers take turns, or each would use up the others' seconds.
_one_pass_at_a_time = Lock()


@dataclass
class _Work:
    """What has been started or found, which a `Checks` shares with its twin."""

    proofs: dict[int, Task[Verdict]] = field(default_factory=dict)
    seeded: list[RunInput] = field(default_factory=list)
    patient_check: Task[Verdict] | None = None
    pass_check: Task[Verdict] | None = None
    ends: Task[Ends] | None = None


class Checks:
    """A trace's verdicts, and the inputs on which it can be run.

    The checker serves one thread at a time, and the browser waits only for what needs it. Without
    `shares_values`, nothing that this gives holds the user's arrays, but for a cited element.
    """

    def __init__(self, trace: Trace, arrays: Sequence[Any] = (), entry: str | None = None) -> None:
        self.trace, self.entry, self.shares_values = trace, entry, True
        self.verdicts: dict[int, Verdict] = {}
        self._checker = Checker(trace, arrays, entry=entry, defers_proofs=True)
        self._lock = RLock()
        self._has_arrays = len(arrays) > 0
        self._work = _Work()
        own = self._checker.own
        self._own = [RunInput(own.arguments, entry)] if own else []

    def without_values(self) -> Checks:
        """A twin with the same verdicts, for a file that must not hold the user's arrays."""
        twin = copy(self)
        twin.shares_values = False
        return twin

    @property
    def inputs(self) -> list[RunInput]:
        """The inputs, the user's own first. A slow program has no others until a patient check finds some."""
        if self._has_arrays and self.shares_values:
            return self._own
        if not self._work.seeded:
            with self._checker_if_free() as is_free:
                found = self._checker.seeded_inputs(UNASKED_SECONDS) if is_free else []
            self._work.seeded = [RunInput(arrays, self.entry, is_made_up=True) for arrays in found]
        return self._own + self._work.seeded if self.shares_values else self._work.seeded

    def input(self, index: int, which: Input) -> RunInput | None:
        """The input of this number, or the step's counterexample, if there is one that may be shown."""
        if isinstance(which, int):
            inputs = self.inputs
            return inputs[which] if 0 <= which < len(inputs) else None
        example = _example(self._judged(index, patience=0)) if which else None
        if not example or (example.is_own and not self.shares_values):
            return None
        return RunInput(example.inputs, example.function, is_made_up=not example.is_own)

    def guilty_change(self, index: int) -> int | None:
        """The number of the step's change that makes the difference, once its verdict is known."""
        verdict = self.verdicts.get(index)
        return change_with(self.trace[index], verdict.blamed) if verdict else None

    def ends(self, is_patient: bool = False) -> list[EndVerdict] | None:
        """The verdicts on what comes before the first step and after the last. None until they are known."""
        if self.trace.executable is None:
            return []
        task = self._work.ends = self._work.ends or Task(self._checker.ends)
        if not task.ends_within(None if is_patient else _SLICE_SECONDS):
            return None
        found = task.result()
        rows: list[EndVerdict] = []
        if found.eager:
            rows.append({"place": "first", "title": "with no jit", "verdict": self._data(found.eager)})
        if found.executable:
            rows.append({"place": "last", "title": "the executable", "verdict": self._data(found.executable)})
            if found.cures:
                rows[-1]["advice"] = found.advice
        return rows

    def check(self, start: int, is_patient: bool = False) -> Checked:
        """The verdicts from `start` on that fit in a slice."""
        checked: Checked = {"verdicts": [], "paused": False}
        end = time.monotonic() + _SLICE_SECONDS
        for index in range(start, len(self.trace)):
            if index not in self.verdicts and is_patient:
                self._check_patiently(index)
            elif index not in self.verdicts and self.trace[index].rule is None:
                checked["paused"] = self._check_aside(index) and self._checker.ran_out_of_time(index)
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

    def stop(self) -> None:
        if self._work.patient_check:
            self._work.patient_check.stop()
        self._work.patient_check = None

    def _data(self, verdict: Verdict) -> VerdictData:
        example = _example(verdict)
        is_private = example is not None and example.is_own and not self.shares_values
        return {
            "status": verdict.status,
            "summary": verdict.summary,
            "reason": verdict.reason,
            "example": example.heading if example and is_private else str(example or ""),
            "hasEdge": verdict.edge is not None,
        }

    def _check_patiently(self, index: int) -> None:
        task = self._work.patient_check = self._work.patient_check or Task(lambda: self._judged(index))
        if task.ends_within(POLL_SECONDS):
            self._work.patient_check = None
            task.result()

    def _check_aside(self, index: int) -> bool:
        """Checks a pass on a thread, as keys must not wait for whole runs. Returns whether that has ended."""

        def judge() -> Verdict:
            with _one_pass_at_a_time:
                return self._judged(index, UNASKED_SECONDS)

        work = self._work
        task = work.pass_check = work.pass_check or Task(judge)
        if not task.ends_within(2 * _SLICE_SECONDS):
            return False
        work.pass_check = None
        task.result()
        return True

    def _judged(self, index: int, seconds: float | None = None, patience: float | None = None) -> Verdict:
        """A step's verdict. After `patience` seconds a proof goes on aside, and the verdict is not final."""
        if index in self.verdicts:
            return self.verdicts[index]
        with self._lock:
            verdict = self._checker.verdict(index, seconds)
            if prove := self._checker.proofs.pop(index, None):
                self._work.proofs[index] = Task(prove)
        if proof := self._work.proofs.get(index):
            if not proof.ends_within(patience):
                return verdict
            verdict = proof.result()
        if not self._checker.ran_out_of_time(index):
            self.verdicts[index] = verdict
        return verdict

    @contextmanager
    def _checker_if_free(self) -> Iterator[bool]:
        """Takes the checker, and yields whether it could. Only a patient check is not waited for."""
        is_free = self._lock.acquire(timeout=POLL_SECONDS if self._work.patient_check else -1)
        try:
            yield is_free
        finally:
            if is_free:
                self._lock.release()


def _example(verdict: Verdict) -> Counterexample | None:
    return verdict.counterexample or verdict.edge
