"""The first time that a run goes through some ops. The run stops there, so endless loops can be drawn too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....checking.inputs.seeds import Seeds
from ....errors import HloVizError, LimitError
from ....execute import Event
from ....execute.arguments import argument_types, find_entry
from ....execute.recording import Recorder
from ....execute.running import own_copy, run_entry, symbols_of
from ....ir import Module, Op
from ...run import MAX_OPS, Run, RunInput

_MAX_KEPT_BYTES = 2**28


@dataclass(frozen=True)
class FirstRun:
    """The watched ops' executions on one input.

    `problem` is why the run failed before all that was asked for had been seen.
    """

    input: RunInput
    events: list[Event]
    problem: str

    def of(self, op: Op) -> list[Event]:
        return [event for event in self.events if event.op_id == op.id]

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.input.is_made_up and self.input.arrays:
            notes.append(f"The input is {self.input.label}.")
        if self.problem:
            notes.append(f"The run stopped: {self.problem}")
        return notes


@dataclass(frozen=True)
class Watch:
    """Which ops a run notes: each of `ops`, until `last` has run `times` times or `whole` has finished."""

    ops: Sequence[Op]
    last: Op
    times: int = 1
    whole: Op | None = None

    def on(self, module: Module, input: RunInput) -> FirstRun:
        recorder, problem = _StoppingRecorder(module, self), ""
        try:
            run_entry(recorder, module, own_copy(input.arrays), input.entry)
        except _SeenEnoughError:
            pass
        except HloVizError as error:
            problem = str(error)
        return FirstRun(input, recorder.events, problem)


def first_run(
    run: Run, module: Module, watch: Watch, merit: Callable[[FirstRun], float] = lambda _: 1
) -> FirstRun:
    """Watches a run on the user's input, if that reaches the ops.

    Else it takes the made-up input of most merit, and looks no further once one has a merit of 1.
    """
    inputs = list(run.inputs()) or [_made_up_input(module)]
    reached, problem = [], ""
    for input in inputs:
        seen = watch.on(module, input)
        problem = seen.problem or problem
        if seen.events:
            reached.append(seen)
            if not input.is_made_up or merit(seen) >= 1:
                break
    if not reached:
        which = "This input does not reach" if len(inputs) == 1 else "No input reaches"
        raise HloVizError(f"The run stopped before this op: {problem}" if problem else f"{which} this op.")
    best = max(reached, key=merit)
    run.used = best.input
    return best


def real_numbers(array: Any) -> Any:
    """An array of any element type as the floats that bars can show."""
    return np.real(np.asarray(array)).astype(np.float64)


def _made_up_input(module: Module) -> RunInput:
    """An input for a program that never ends, and for which the checker therefore keeps none."""
    function = find_entry(module, None)
    seeds = Seeds(argument_types(function), list(function.walk()), 0, _MAX_KEPT_BYTES)
    return RunInput(seeds.candidate(0), None, is_made_up=True)


class _SeenEnoughError(LimitError):
    """Stops a watched run. It is a LimitError, because the interpreter lets those through unchanged."""


class _StoppingRecorder(Recorder):
    def __init__(self, module: Module, watch: Watch) -> None:
        watched = frozenset(op.id for op in (*watch.ops, watch.last, watch.whole) if op)
        super().__init__(symbols_of(module), watched, MAX_OPS, max_ops=MAX_OPS)
        self.last_id, self.times_left = watch.last.id, watch.times
        self.whole_id = watch.whole.id if watch.whole else None
        self.kept_bytes = 0

    def note(self, op: Op, operands: tuple[Any, ...], results: tuple[Any, ...]) -> None:
        super().note(op, operands, results)
        self.kept_bytes += sum(getattr(array, "nbytes", 0) for array in (*operands, *results))
        if op.id == self.last_id:
            self.times_left -= 1
        is_full = op.id == self.last_id and self.kept_bytes > _MAX_KEPT_BYTES
        if op.id == self.whole_id or is_full or not self.times_left:
            raise _SeenEnoughError
