"""A run that keeps its values and its path, for the views to show."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..ir import Block, Module, Op, Value
from .interpreter import MAX_OPS, Interpreter, Kernel
from .running import Results, own_copy, run_entry, symbols_of

MAX_EVENTS = 10_000


@dataclass(frozen=True)
class Event:
    """One execution of a watched op. `arguments` are those of the blocks around it, by value id."""

    op_id: int
    operands: tuple[Any, ...]
    results: tuple[Any, ...]
    arguments: dict[int, Any]


@dataclass(frozen=True)
class Recording:
    """A run's results, values and path.

    `values` holds each value's last state, and `counts` and `block_counts` the path taken, all by id.
    `events` are in the order in which the ops finished. `dropped_events` counts those past the limit.
    """

    results: Results
    values: dict[int, Any]
    counts: Counter[int]
    block_counts: Counter[int]
    events: list[Event]
    dropped_events: int


def record(
    module: Module,
    *arrays: Any,
    entry: str | None = None,
    device: str = "cpu",
    max_ops: int = MAX_OPS,
    watch: Iterable[int] = (),
    max_events: int = MAX_EVENTS,
) -> Recording:
    """Run the module as `viz.run` does, and keep each value and how often each op ran.

    Each execution of an op whose id is in `watch`, a terminator too, becomes an event.
    """
    recorder = Recorder(symbols_of(module), frozenset(watch), max_events, device=device, max_ops=max_ops)
    results = run_entry(recorder, module, arrays, entry)
    visits = recorder.visits.items()
    counts = Counter({op.id: times for block, times in visits for op in block.ops})
    values = {id: np.asarray(x) if isinstance(x, np.generic) else x for id, x in recorder.last.items()}
    block_counts = Counter({block.id: times for block, times in visits})
    return Recording(results, values, counts, block_counts, recorder.events, recorder.dropped)


class Recorder(Interpreter):
    """An interpreter that keeps values and counts blocks. It calls `note` whenever a watched op runs."""

    def __init__(
        self, symbol: Callable[[str], Op | None], watch: frozenset[int], max_events: int, **limits: Any
    ) -> None:
        super().__init__(symbol, **limits)
        self.watch, self.max_events = watch, max_events
        self.last: dict[int, Any] = {}
        self.visits: Counter[Block] = Counter()
        self.events: list[Event] = []
        self.dropped = 0
        self.open_blocks: list[tuple[Block, Sequence[Any]]] = []
        self.in_lanes = False

    def keeps(self, value: Value) -> bool:
        return True

    def call(self, function: Op, arguments: Sequence[Any]) -> Sequence[Any]:
        if not function.regions[0].blocks:
            return super().call(function, arguments)
        outer, self.values = self.values, {}
        results = self.run_region(function.regions[0], arguments)
        self.last.update(self.values)
        self.values = outer
        return results

    def run_block(self, block: Block, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        self.visits[block] += 1
        self.open_blocks.append((block, arguments))
        results = super().run_block(block, arguments)
        if block.ops and block.terminator.id in self.watch and not block.terminator.successors:
            self.note(block.terminator, _frozen(block.terminator.operands, results), ())
        self.open_blocks.pop()
        return results

    def run_lanes(self, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        """Runs the lanes, and the last again by itself, so that rank-0 values are recorded at rank 0."""
        self.in_lanes = True
        results = super().run_lanes(block, arguments)
        self.in_lanes = False
        if lanes := arguments[0].size:
            first = 0 if self.watch.intersection(op.id for op in block.ops) else lanes - 1
            self.visits[block] += first
            for lane in range(first, lanes):
                self.run_block(block, [x.flat[lane] for x in arguments])
        return results

    def prepare(self, op: Op) -> Kernel:
        kernel = super().prepare(op)
        if op.id not in self.watch:
            return kernel

        def watched(*operands: Any) -> Any:
            given = _frozen(op.operands, operands)
            outcome = kernel(*operands)
            if not self.in_lanes:
                self.note(op, given, _frozen(op.results, [outcome] if len(op.results) == 1 else outcome))
            return outcome

        return watched

    def note(self, op: Op, operands: tuple[Any, ...], results: tuple[Any, ...]) -> None:
        if len(self.events) >= self.max_events:
            self.dropped += 1
            return
        arguments = {
            value.id: x
            for block, given in self.open_blocks
            for value, x in zip(block.arguments, given, strict=True)
        }
        self.events.append(Event(op.id, operands, results, arguments))


def _frozen(values: Sequence[Value], arrays: Sequence[Any]) -> tuple[Any, ...]:
    """The arrays, with a copy of each buffer as it is now."""
    return tuple(own_copy(x) if v.type.kind == "memref" else x for v, x in zip(values, arrays, strict=False))
