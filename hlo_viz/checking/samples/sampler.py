"""Notes the values that reach each block of a run."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from ...execute.interpreter import Kernel
from ...execute.listening import Listener, RunBlock
from ...ir import Block, Op, Value
from .needs import OVERHEAD, SampleNeeds

_MAX_VISITS = 256


@dataclass(slots=True, eq=False)
class BlockExecution:
    """One execution of a block. `buffers` has, by op id, what memrefs held when that op started."""

    parent: BlockExecution | None
    values: dict[int, Any] = field(default_factory=dict)
    buffers: dict[int, dict[int, Any]] = field(default_factory=dict)

    def find(self, value: Value, at: Op) -> Any:
        """What the value held at an op. Raises KeyError for a value that was not sampled."""
        if value.type.kind == "memref":
            return self.buffers[at.id][value.id]
        frame = self
        while value.id not in frame.values and frame.parent:
            frame = frame.parent
        return frame.values[value.id]


@dataclass(eq=False)
class Samples:
    """The frames of one run, by block id. A block is in `gaps` if not every execution of it has a frame.

    `is_high` says which junk stands for undefined values. `room` is the bytes that it may still take.
    """

    is_high: bool
    room: int
    frames: dict[int, list[BlockExecution]] = field(default_factory=dict)
    gaps: set[int] = field(default_factory=set)

    def takes(self, arrays: Collection[Any]) -> bool:
        """Whether there is room for these arrays too. If so, they are counted."""
        size = sum(getattr(x, "nbytes", 0) + OVERHEAD for x in arrays)
        if size > self.room:
            return False
        self.room -= size
        return True


class Sampler(Listener):
    """Adds the values of a run to `samples`.

    With `blocks`, it samples only the blocks that have those ids.
    """

    samples: Samples

    def __init__(self, needs: SampleNeeds, blocks: Collection[int] | None = None) -> None:
        self.needs, self.blocks = needs, blocks
        self.frame: BlockExecution | None = None
        self._needed: dict[Block, list[int]] = {}

    def keeps(self, value: Value) -> bool:
        return value.id in self.needs.values

    def run_block(self, run: RunBlock, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        if self.blocks is not None and block.id not in self.blocks:
            return run(block, arguments)
        outer, frames = self.frame, self.samples.frames.setdefault(block.id, [])
        frame = self.frame = BlockExecution(outer)
        is_kept = len(frames) < _MAX_VISITS
        if is_kept:
            frames.append(frame)
        else:
            self.samples.gaps.add(block.id)
        results = run(block, arguments)
        if is_kept:
            self.save(frame, block)
        self.frame = outer
        return results

    def enter_lanes(self, block: Block) -> None:
        self.samples.gaps.add(block.id)

    def save(self, frame: BlockExecution, block: Block) -> None:
        """Copies to the frame the needed values of a block that has just run."""
        if block not in self._needed:
            self._needed[block] = self.needs.among(block)
        if ids := self._needed[block]:
            saved = {id: self.interpreter.values[id] for id in ids if id not in frame.values}
            if self.samples.takes(saved.values()):
                frame.values.update(saved)

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        if not (ids := self.needs.buffers.get(op.id)):
            return kernel

        def noting_buffers(*operands: Any) -> Any:
            values = self.interpreter.values
            live = {id: values[id] for id in ids if id in values}
            # Copies of overlapping buffers would no longer overlap.
            overlap = any(np.may_share_memory(a, b) for a, b in combinations(live.values(), 2))
            if self.frame and not overlap and self.samples.takes(live.values()):
                self.frame.buffers[op.id] = {id: buffer.copy() for id, buffer in live.items()}
            return kernel(*operands)

        return noting_buffers
