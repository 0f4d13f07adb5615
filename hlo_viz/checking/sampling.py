"""Samples of the values that reach each block, so that a step can be run without the rest of the program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from ..execute.interpreter import Interpreter, Kernel
from ..ir import Block, Graph, Op, Type, Value
from ..ir.nodes import free_values
from ..rewrite import Step
from ..rewrite.edit import Edit

# For each input, so many first executions of a block are kept: more while the run's samples are small.
_FEW_VISITS, _MANY_VISITS = 16, 256
_SMALL_BYTES = 2**24
# All samples together, and those of one input. Past that, a block is sampled on its first visit only.
SAMPLE_BYTES = 320 * 2**20
_BYTES_PER_INPUT = SAMPLE_BYTES // 10
# What keeping an array costs beside its elements.
_OVERHEAD = 200


@dataclass(slots=True, eq=False)
class Frame:
    """One execution of a block. `buffers` has, by op id, what memrefs held when that op started.

    `has_gaps` tells that there were executions of the block which are not kept.
    """

    block_id: int
    parent: Frame | None
    input: int
    is_kept: bool = False
    has_gaps: bool = False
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


def blocks_around(graph: Graph, op: Op) -> list[int]:
    """From the op's own block outwards."""
    blocks = (graph.placement(each.id).block for each in (op, *graph.ancestors(op.id)))
    return [block for block in blocks if block is not None]


def _bytes_of(type: Type, dynamic_size: int) -> int:
    return _OVERHEAD + (
        (type.size if type.is_static else dynamic_size) * type.dtype.itemsize if type.has_dtype else 0
    )


class Needs:
    """The values that some steps of a trace will ask for. No others are kept.

    `steps` are those from `start` on whose values fit in memory; for later ones the program runs again.
    `blocks` are those in which one of them stands, and those around. A dynamic shape is taken to have
    `dynamic_size` elements.
    """

    def __init__(self, steps: Sequence[Step], start: int, dynamic_size: int) -> None:
        self.values: set[int] = set()
        self.buffers: defaultdict[int, set[int]] = defaultdict(set)
        self.blocks: set[int] = set()
        self.steps, size = range(start, len(steps)), 0
        for step in (steps[index] for index in self.steps if steps[index].edit.root.name != "builtin.module"):
            root, taken = step.edit.root, inputs_of(step.edit)
            fresh = (value for value in (*taken, *root.results) if value.id not in self.values)
            size += sum(_bytes_of(value.type, dynamic_size) for value in fresh)
            if size > _BYTES_PER_INPUT and step.index > start:
                self.steps = range(start, step.index)
                break
            self.blocks.update(blocks_around(step.graph_before, root))
            for value in taken:
                (self.buffers[root.id] if value.type.kind == "memref" else self.values).add(value.id)
            self.values.update(result.id for result in root.results)

    def among(self, block: Block) -> list[int]:
        defined = (*block.arguments, *(result for op in block.ops for result in op.results))
        return [value.id for value in defined if value.id in self.values]


class Sampler(Interpreter):
    """An interpreter that adds to `frames`, by block id, as long as `held_bytes` stays within `room`."""

    def __init__(self, symbol: Callable[[str], Op | None], needs: Needs, **limits: Any) -> None:
        super().__init__(symbol, **limits)
        self.needs = needs
        self.frames: Frames = defaultdict(list)
        self._visits: dict[tuple[int, int], int] = {}  # By input and block.
        self._needed: dict[Block, list[int]] = {}
        self._frame: Frame | None = None
        self.room, self.held_bytes, self._input = SAMPLE_BYTES, 0, 0
        self._held: set[int] = set()
        self._follows_calls = self._is_sampling = True

    def start(self, input: int) -> None:
        """Forget the last run, but for the ops that it prepared. The next one is on this input."""
        self.frames, self._frame, self._input, self.executed = defaultdict(list), None, input, 0
        self._visits.clear()
        self.held_bytes, self._held, self.printed = 0, set(), []
        self.state.pop("globals", None)

    def release(self) -> None:
        """An interpreter and its kernels refer to each other, so its arrays would wait for the collector."""
        self.start(0)
        self.values.clear()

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
        frame = self._frame = Frame(block.id, self._frame, self._input)
        if self._room_for(block) > 0:
            self._visits[self._input, block.id] = self._visits.get((self._input, block.id), 0) + 1
            self._keep(frame)
        else:
            self.frames[block.id][-1].has_gaps = True
        results = super().run_block(block, arguments)
        if frame.is_kept:
            self._save(frame, block)
        self._frame = frame.parent
        return results

    def run_lanes(self, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        if self._is_sampling:
            # One lane more than there is room for leaves the mark of a gap.
            for lane in range(min(arguments[0].size, self._room_for(block) + 1)):
                self.run_block(block, [x.flat[lane] for x in arguments])
        return super().run_lanes(block, arguments)

    def keeps(self, value: Value) -> bool:
        return value.id in self.needs.values

    def prepare(self, op: Op) -> Kernel:
        kernel, ids = super().prepare(op), self.needs.buffers.get(op.id)
        if not ids:
            return kernel

        def noting_buffers(*operands: Any) -> Any:
            if self._frame and self._frame.is_kept:
                live = {id: self.values[id] for id in ids if id in self.values}
                # Copies of overlapping buffers would no longer overlap.
                if not any(np.may_share_memory(a, b) for a, b in combinations(live.values(), 2)):
                    copies = {id: buffer.copy() for id, buffer in live.items()}
                    self._frame.buffers[op.id] = copies if self._holds(copies) else {}
            return kernel(*operands)

        return noting_buffers

    def _room_for(self, block: Block) -> int:
        is_wanted = block.id in self.needs.blocks and self.held_bytes < _SMALL_BYTES
        visits = _MANY_VISITS if is_wanted else _FEW_VISITS if self.held_bytes < _BYTES_PER_INPUT else 1
        return max(visits - self._visits.get((self._input, block.id), 0), 0)

    def _keep(self, frame: Frame | None) -> None:
        """The frames around a kept one are kept too, so that later steps bring them up to date."""
        while frame and not frame.is_kept:
            frame.is_kept = True
            self.frames[frame.block_id].append(frame)
            frame = frame.parent

    def _save(self, frame: Frame, block: Block) -> None:
        if block not in self._needed:
            self._needed[block] = self.needs.among(block)
        if ids := self._needed[block]:
            saved = {id: self.values[id] for id in ids}
            if self._holds(saved):
                frame.values.update(saved)

    def _holds(self, arrays: dict[int, Any]) -> bool:
        """Whether there is room for these too. If so, they are counted."""
        fresh = {id(x): getattr(x, "nbytes", 0) for x in arrays.values() if id(x) not in self._held}
        size = sum(fresh.values()) + _OVERHEAD * len(arrays)
        if self.held_bytes + size > self.room:
            return False
        self.held_bytes += size
        self._held.update(fresh)
        return True
