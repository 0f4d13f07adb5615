"""Samples of the values that reach each block, so that a step can be run without the rest of the program."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from ...ir import Block, Op, Value
from ...ir.nodes import free_values
from ...rewrite import Step
from ...rewrite.edit import Edit
from ..interpreter import Interpreter, Kernel

# For each input, this many first executions of a block are kept, and then the 32nd, the 64th, ...
FIRST_VISITS = 16


@dataclass(slots=True, eq=False)
class Frame:
    """One execution of a block. `buffers` has, by op id, what memrefs held when that op started."""

    block_id: int
    parent: Frame | None
    input: int
    is_kept: bool = False
    values: dict[int, Any] = field(default_factory=dict)
    buffers: dict[int, dict[int, Any]] = field(default_factory=dict)

    def find(self, value: Value, at: Op) -> Any:
        """Raises KeyError for a value that was not sampled."""
        if value.type.kind == "memref":
            return self.buffers[at.id][value.id]
        frame = self
        while value.id not in frame.values and frame.parent:
            frame = frame.parent
        return frame.values[value.id]


Frames = defaultdict[int, list[Frame]]


def inputs_of(edit: Edit) -> list[Value]:
    """What the old and the new ops take from around them."""
    old, new = free_values([edit.root]), free_values([*edit.ops, Op(-1, "", edit.values)])
    return list(dict.fromkeys([*old, *new]))


class Needs:
    """The values that the steps of a trace will ask for. No others are kept."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.values: set[int] = set()
        self.buffers: defaultdict[int, set[int]] = defaultdict(set)
        for edit in (step.edit for step in steps if step.edit.root.name != "builtin.module"):
            for value in inputs_of(edit):
                is_buffer = value.type.kind == "memref"
                (self.buffers[edit.root.id] if is_buffer else self.values).add(value.id)
            self.values.update(result.id for result in edit.root.results)

    def among(self, block: Block) -> list[int]:
        defined = (*block.arguments, *(result for op in block.ops for result in op.results))
        return [value.id for value in defined if value.id in self.values]


class Sampler(Interpreter):
    """An interpreter that adds to `frames`, by block id."""

    def __init__(self, symbol: Callable[[str], Op | None], needs: Needs, **limits: Any) -> None:
        super().__init__(symbol, **limits)
        self.needs = needs
        self.frames: Frames = defaultdict(list)
        self._visits: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self._needed: dict[Block, list[int]] = {}
        self._frame: Frame | None = None
        self._input = 0
        self._follows_calls = self._is_sampling = True

    def start(self, input: int) -> None:
        """Forget the last run, but for the ops that it prepared. The next one is on this input."""
        self.frames, self._frame, self._input, self.executed = defaultdict(list), None, input, 0
        self._visits.clear()
        self.state.pop("globals", None)

    def run_within(self, frame: Frame, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        """Run new ops as a part of `frame`'s block. The functions that they call are sampled already."""
        self._frame, self._input, self._follows_calls = frame, frame.input, False
        results = Interpreter.run_block(self, block, arguments)
        self._save(frame, block)
        return results

    def call(self, function: Op, arguments: Sequence[Any]) -> Sequence[Any]:
        outer = self._frame, self._is_sampling
        self._frame, self._is_sampling = None, self._follows_calls
        results = super().call(function, arguments)
        self._frame, self._is_sampling = outer
        return results

    def run_block(self, block: Block, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        if not self._is_sampling:
            return super().run_block(block, arguments)
        visits = self._visits[self._input]
        visit = visits[block.id] = visits[block.id] + 1
        frame = self._frame = Frame(block.id, self._frame, self._input)
        if visit <= FIRST_VISITS or visit & (visit - 1) == 0:
            self._keep(frame)
        results = super().run_block(block, arguments)
        if frame.is_kept:
            self._save(frame, block)
        self._frame = frame.parent
        return results

    def run_lanes(self, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        lanes, wanted = arguments[0].size, FIRST_VISITS - self._visits[self._input][block.id]
        if self._is_sampling and wanted > 0:
            for lane in range(0, lanes, -(-lanes // wanted) or 1):
                self.run_block(block, [x.flat[lane] for x in arguments])
        return super().run_lanes(block, arguments)

    def prepare(self, op: Op) -> Kernel:
        kernel, ids = super().prepare(op), self.needs.buffers.get(op.id)
        if not ids:
            return kernel

        def noting_buffers(*operands: Any) -> Any:
            if self._frame and self._frame.is_kept:
                live = {id: self.values[id] for id in ids if id in self.values}
                # Copies of overlapping buffers would no longer overlap.
                if not any(np.may_share_memory(a, b) for a, b in combinations(live.values(), 2)):
                    self._frame.buffers[op.id] = {id: buffer.copy() for id, buffer in live.items()}
            return kernel(*operands)

        return noting_buffers

    def _keep(self, frame: Frame | None) -> None:
        """The frames around a kept one are kept too, so that later steps bring them up to date."""
        while frame and not frame.is_kept:
            frame.is_kept = True
            self.frames[frame.block_id].append(frame)
            frame = frame.parent

    def _save(self, frame: Frame, block: Block) -> None:
        if block not in self._needed:
            self._needed[block] = self.needs.among(block)
        frame.values.update({id: self.values[id] for id in self._needed[block]})
