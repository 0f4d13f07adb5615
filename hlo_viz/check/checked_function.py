"""A function through which steps are checked: its inputs, and the samples from running it on them."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..errors import HloVizError, LimitError
from ..execute.arguments import argument_types
from ..execute.interpreter import RunError, TimeLimitError
from ..execute.running import own_copy
from ..ir import Graph, Op
from ..ir.collector import collector_paused
from ..ir.fragment import referenced_symbols
from .sampling import Frames, Needs, Sampler
from .seeds import Seeds

USUAL_INPUTS = 8
# Executed ops for one seeded input, which may well make a loop endless: a floor, and so many per op.
_SEEDED_OPS, _SEEDED_OPS_PER_OP = 20_000, 50
# Work (ops, plus one for each 100 input elements) after which no further input is tried.
ENOUGH_WORK = 1_000_000
_SEARCH_WORK = 200_000
_MAX_ENDLESS = 12

Symbols = Callable[[str], Op | None]
Inputs = tuple[Any, ...]


@dataclass
class Settings:
    """What every run of one check shares. The `seconds` allowed, and so `deadline`, are per verdict."""

    device: str
    max_ops: int
    max_bytes: int
    seconds: float = math.inf
    deadline: float = math.inf

    @property
    def limits(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("device", "max_ops", "max_bytes", "deadline")}

    def start_clock(self, seconds: float) -> None:
        self.seconds, self.deadline = seconds, time.monotonic() + seconds

    def is_short_of_time(self, started: float) -> bool:
        """Whether a third of the time that was left at `started` is used up."""
        return time.monotonic() > started + (self.deadline - started) / 3


def symbols_in(graph: Graph) -> Symbols:
    @cache
    def symbol(name: str) -> Op | None:
        if (function := graph.symbol(name)) is not None:
            return graph.op(function.id)
        members = graph.children(graph.root.regions[0].block.id)
        return next((op for op in members if op.attr("sym_name") == name), None)

    return symbol


def reachable(symbol: Symbols, name: str) -> dict[str, Op]:
    """The function of this name, and all that it refers to."""
    found: dict[str, Op] = {}
    pending = [name]
    while pending:
        if (name := pending.pop()) not in found and (function := symbol(name)):
            found[name] = function
            pending += [callee for op in function.walk() for callee in referenced_symbols(op)]
    return found


def with_own_buffers(types: Sequence[Any], arguments: Sequence[Any]) -> list[Any]:
    return [own_copy(x) if type.kind == "memref" else x for type, x in zip(types, arguments, strict=True)]


class CheckedFunction:
    """`frames` is None while there are no samples of the program as it now stands.

    They have `drifted` once a step has changed a value, if only in its rounding: what was computed
    from that value is then a little out of date.
    """

    def __init__(self, name: str, given: Inputs | None, seed: int, needs: Needs, settings: Settings) -> None:
        self.name, self.seed, self.needs, self.settings = name, seed, needs, settings
        self.inputs: list[Inputs] | None = None if given is None else [given]
        self.frames: Frames | None = None
        self.has_drifted = False
        # New blocks of a step that could not be run.
        self.unsampled: set[int] = set()
        # The time limit under which inputs were left out, if any were.
        self.cut_short_at: float | None = None
        self._failure: tuple[HloVizError, Graph, float] | None = None

    def sample(self, graph: Graph) -> Frames:
        """Raises HloVizError if the function runs to its end on no input."""
        if self.frames is not None:
            return self.frames
        if self._failure and self._persists(*self._failure, graph):
            raise self._failure[0].with_traceback(None)
        try:
            symbol = symbols_in(graph)
            function = symbol(self.name)
            if function is None:
                raise HloVizError(f"there is no function @{self.name}")
            sampler = Sampler(symbol, self.needs, **self.settings.limits)
            with collector_paused():
                frames = (self._search if self.inputs is None else self._rerun)(sampler, function)
        except HloVizError as error:
            self._failure = error, graph, self.settings.seconds
            raise
        self.has_drifted, self.unsampled = False, set()
        self.frames = frames
        return frames

    def search_again(self) -> None:
        self.inputs = self.frames = self.cut_short_at = None

    def _persists(self, error: HloVizError, failed: Graph, seconds: float, graph: Graph) -> bool:
        """Later steps keep a program endless or too large, and an op unknown. Finding out once is enough."""
        if isinstance(error, TimeLimitError):
            return self.settings.seconds <= seconds
        return graph.time >= failed.time and (not isinstance(error, RunError) or error.op.id in graph)

    def _rerun(self, sampler: Sampler, function: Op) -> Frames:
        frames: Frames = defaultdict(list)
        errors, work, started = [], 0, time.monotonic()
        for number, arguments in enumerate(self.inputs or ()):
            error = _attempt(sampler, function, arguments, number)
            if error:
                errors.append(error)
            else:
                _merge(frames, sampler.frames)
            work += sampler.executed
            if work > ENOUGH_WORK:
                break
            if frames and number + 1 < len(self.inputs or ()) and self.settings.is_short_of_time(started):
                self.cut_short_at = self.settings.seconds
                break
        if not frames:
            raise errors[0]
        return frames

    def _search(self, sampler: Sampler, function: Op) -> Frames:
        """Take the first few candidates that run, and then those that reach a new block."""
        ops = [op for each in reachable(sampler.symbol, self.name).values() for op in each.walk()]
        seeds = Seeds(argument_types(function), ops, self.seed, self.settings.max_bytes)
        unreached = {block.id for op in ops if op.info.control_flow for block in op.blocks}
        sampler.max_ops = min(max(_SEEDED_OPS, _SEEDED_OPS_PER_OP * len(ops)), self.settings.max_ops)
        frames: Frames = defaultdict(list)
        inputs: list[Inputs] = []
        failures: list[tuple[HloVizError, Inputs]] = []
        tried: set[int] = set()
        work, endless, started = 0, 0, time.monotonic()
        for number in range(seeds.variety):
            arguments = seeds.candidate(number)
            if (fingerprint := _fingerprint(arguments)) in tried:
                continue
            tried.add(fingerprint)
            if error := _attempt(sampler, function, arguments, len(inputs)):
                failures.append((error, arguments))
                endless += sampler.executed > sampler.max_ops
                if not inputs and isinstance(error, TimeLimitError):
                    raise error
                if not inputs and len(failures) > 4 * USUAL_INPUTS and _fails_on_any_input(error):
                    break
            elif len(inputs) < USUAL_INPUTS or not unreached.isdisjoint(sampler.frames):
                inputs.append(arguments)
                unreached.difference_update(sampler.frames)
                _merge(frames, sampler.frames)
            work += sampler.executed + sum(getattr(x, "size", 0) for x in arguments) // 100
            has_enough = len(inputs) >= USUAL_INPUTS and (not unreached or work > _SEARCH_WORK)
            if has_enough or work > ENOUGH_WORK or endless >= _MAX_ENDLESS:
                break
            if inputs and self.settings.is_short_of_time(started):
                self.cut_short_at = self.settings.seconds
                break
        if not inputs:
            # A loop may be long whatever the input. One try with the full budget tells.
            sampler.max_ops = self.settings.max_ops
            arguments = next((a for error, a in failures if isinstance(error, LimitError)), failures[0][1])
            if error := _attempt(sampler, function, arguments, 0):
                raise error
            inputs, frames = [arguments], sampler.frames
        self.inputs = inputs
        return frames


def _attempt(sampler: Sampler, function: Op, arguments: Inputs, number: int) -> HloVizError | None:
    sampler.start(number)
    try:
        sampler.call(function, with_own_buffers(argument_types(function), arguments))
    except HloVizError as error:
        return error.with_traceback(None)
    except RecursionError:
        return LimitError("the run's calls and regions nest past Python's recursion limit")
    return None


def _fails_on_any_input(error: HloVizError) -> bool:
    return isinstance(error, LimitError) or (isinstance(error, RunError) and error.cannot_run)


def _merge(frames: Frames, more: Frames) -> None:
    for block_id, found in more.items():
        frames[block_id] += found


def _fingerprint(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return hash((value.shape, value.tobytes()))
    return hash(tuple(map(_fingerprint, value))) if value else 0
