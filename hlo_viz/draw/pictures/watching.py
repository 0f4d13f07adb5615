"""The first time that a run goes through some ops. The run stops there, so endless loops can be drawn too."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...check.seeds import Seeds
from ...errors import HloVizError, LimitError
from ...execute import Event
from ...execute.arguments import argument_types, find_entry
from ...execute.recording import Recorder
from ...execute.running import own_copy, run_entry, symbols_of
from ...ir import Module, Op

Context = Json = dict

_MAX_OPS = 200_000
_MAX_KEPT_BYTES = 2**28


@dataclass(frozen=True)
class Passage:
    """`problem` is why the run failed before all that was asked for had been seen."""

    input: int
    events: list[Event]
    problem: str

    def of(self, op: Op) -> list[Event]:
        return [event for event in self.events if event.op_id == op.id]


@dataclass(frozen=True)
class Watch:
    """Note each execution of `ops`, until `last` has run `times` times or `whole` has finished."""

    ops: Sequence[Op]
    last: Op
    times: int = 1
    whole: Op | None = None


def first_passage(context: Context, module: Module, watch: Watch, input: Any = None) -> Passage:
    """On the stepper's input of that number, or else on the first that reaches the watched ops."""
    inputs = context.judge.inputs or [_made_up_input(context)]
    if input is not None and not (isinstance(input, int) and 0 <= input < len(inputs)):
        raise HloVizError(f"There is no input {input!r}: the inputs are 0 to {len(inputs) - 1}.")
    problem = ""
    for number in range(len(inputs)) if input is None else [input]:
        watcher = _Watcher(module, watch)
        try:
            run_entry(watcher, module, own_copy(inputs[number]), context.judge.entry)
        except _SeenEnoughError:
            pass
        except HloVizError as error:
            problem = str(error)
            if watcher.events:
                return Passage(number, watcher.events, problem)
        if watcher.events:
            return Passage(number, watcher.events, "")
    which = "No input reaches" if input is None else "This input does not reach"
    raise HloVizError(f"The run stopped before this op: {problem}" if problem else f"{which} this op.")


def _made_up_input(context: Context) -> tuple[Any, ...]:
    """The checker keeps only inputs on which the run ends. An endless run has a start to show too."""
    function = find_entry(context.trace.module, context.judge.entry)
    return Seeds(argument_types(function), list(function.walk()), 0, _MAX_KEPT_BYTES).candidate(0)


def for_the_playhead(context: Context, passage: Passage) -> Json:
    """A lab has controls of its own for the input."""
    labels = [] if context.settings else context.judge.input_labels()
    return {"inputs": {"chosen": passage.input, "labels": labels}, "isOnlyStep": len(context.trace) == 1}


def real_numbers(array: Any) -> Any:
    """What a bar can show of any element type."""
    return np.real(np.asarray(array)).astype(np.float64)


def ids(ops: Iterable[Op | None]) -> list[int]:
    return [op.id for op in ops if op]


class _SeenEnoughError(LimitError):
    """A LimitError, because the interpreter lets those through unchanged."""


class _Watcher(Recorder):
    def __init__(self, module: Module, watch: Watch) -> None:
        watched = frozenset(ids([*watch.ops, watch.last, watch.whole]))
        super().__init__(symbols_of(module), watched, _MAX_OPS, max_ops=_MAX_OPS)
        self.last_id, self.times_left, self.whole_ids = watch.last.id, watch.times, ids([watch.whole])
        self.kept_bytes = 0

    def note(self, op: Op, operands: tuple[Any, ...], results: tuple[Any, ...]) -> None:
        super().note(op, operands, results)
        self.kept_bytes += sum(getattr(array, "nbytes", 0) for array in (*operands, *results))
        self.times_left -= op.id == self.last_id
        is_full = op.id == self.last_id and self.kept_bytes > _MAX_KEPT_BYTES
        if op.id in self.whole_ids or is_full or not self.times_left:
            raise _SeenEnoughError
