"""A function through which steps are checked: its inputs, and the samples from running it on them."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import HloVizError, LimitError
from ..execute.arguments import argument_types
from ..execute.interpreter import RunError, TimeLimitError
from ..execute.running import own_copy
from ..ir import Graph, Op
from ..ir.collector import collector_paused
from ..ir.fragment import referenced_symbols
from .runs import arrays_in
from .sampling import SAMPLE_BYTES, Frames, Needs, Sampler
from .seeds import Seeds

USUAL_INPUTS = 8
# Executed ops for one seeded input, which may well make a loop endless: a floor, and so many per op.
_SEEDED_OPS, _SEEDED_OPS_PER_OP = 20_000, 50
# Work (ops, plus one for each 100 input elements) after which no further input is tried.
ENOUGH_WORK = 1_000_000
_SEARCH_WORK = 200_000
_MAX_ENDLESS = 12
# The made-up inputs of a function together, unless the first alone is larger.
_INPUT_BYTES = 128 * 2**20
_KEPT_ASIDE = 2**16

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
    """Not `functools.cache`, whose wrapper costs more to make than most steps' look-ups do."""
    found: dict[str, Op | None] = {}

    def symbol(name: str) -> Op | None:
        if name not in found:
            found[name] = _symbol(graph, name)
        return found[name]

    return symbol


def _symbol(graph: Graph, name: str) -> Op | None:
    if (function := graph.symbol(name)) is not None:
        return graph.op(function.id)
    members = graph.children(graph.root.regions[0].block.id)
    return next((op for op in members if op.attr("sym_name") == name), None)


def reachable(symbol: Symbols, *names: str) -> dict[str, Op]:
    """The functions of these names, and all that they refer to."""
    found: dict[str, Op] = {}
    pending = list(names)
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
        self.is_made_up = given is None
        self.frames: Frames | None = None
        self.has_drifted = False
        # The size of the samples, and the most ops that a run which ended has executed.
        self.held_bytes = self.longest_run = 0
        # New blocks of a step that could not be run.
        self.unsampled: set[int] = set()
        # The time limit under which inputs were left out, if any were.
        self.cut_short_at: float | None = None
        self._failure: tuple[HloVizError, Graph, float] | None = None

    @property
    def room(self) -> int:
        return SAMPLE_BYTES - self.held_bytes

    @property
    def enough_ops(self) -> int:
        """The limit for a made-up input, which may well make a loop endless."""
        wanted = max(_SEEDED_OPS, 4 * self.longest_run) if self.is_made_up else self.settings.max_ops
        return min(wanted, self.settings.max_ops)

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
            self.held_bytes = 0
            with collector_paused():
                frames = (self._search if self.inputs is None else self._rerun)(sampler, function)
            sampler.release()
        except HloVizError as error:
            self._failure = error, graph, self.settings.seconds
            raise
        self.has_drifted, self.unsampled = False, set()
        self.frames = frames
        return frames

    def search_again(self) -> None:
        self.inputs = self.frames = self.cut_short_at = None

    def set_aside(self) -> None:
        """While another function is checked, this one keeps only what is small."""
        if self.is_made_up and sum(map(_bytes_in, self.inputs or ())) > _KEPT_ASIDE:
            self.search_again()
        if self.held_bytes > _KEPT_ASIDE:
            self.frames = None

    def _persists(self, error: HloVizError, failed: Graph, seconds: float, graph: Graph) -> bool:
        """Later steps keep a program endless or too large, and an op unknown. Finding out once is enough."""
        if isinstance(error, TimeLimitError):
            return self.settings.seconds <= seconds
        return graph.time >= failed.time and (not isinstance(error, RunError) or error.op.id in graph)

    def _rerun(self, sampler: Sampler, function: Op) -> Frames:
        frames: Frames = defaultdict(list)
        errors, work, started = [], 0, time.monotonic()
        for number, arguments in enumerate(self.inputs or ()):
            error = self._attempt(sampler, function, arguments, number)
            if error:
                errors.append(error)
            else:
                self._merge(frames, sampler)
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
        inputs, frames, failed = self._try_seeds(sampler, function, seeds, unreached)
        if not inputs:
            # A loop may be long whatever the input. One try with the full budget tells how long.
            sampler.max_ops = self.settings.max_ops
            if error := self._attempt(sampler, function, seeds.candidate(failed), 0):
                raise error
            inputs = [seeds.candidate(failed)]
            self._merge(frames, sampler)
            sampler.max_ops = self.enough_ops
            if 2 * sampler.executed < ENOUGH_WORK:
                self._try_seeds(sampler, function, seeds, unreached - frames.keys(), inputs, frames)
        self.inputs = inputs
        return frames

    def _try_seeds(
        self,
        sampler: Sampler,
        function: Op,
        seeds: Seeds,
        unreached: set[int],
        inputs: list[Inputs] | None = None,
        frames: Frames | None = None,
    ) -> tuple[list[Inputs], Frames, int]:
        """Adds to `inputs` and `frames`. Also returns the first candidate that met a limit, else 0."""
        inputs, frames = inputs or [], frames or defaultdict(list)
        tried, limited = set(map(fingerprint, inputs)), list[int]()
        work, failures, endless, started = 0, 0, 0, time.monotonic()
        for number in range(seeds.variety):
            arguments = seeds.candidate(number)
            if (mark := fingerprint(arguments)) in tried:
                continue
            tried.add(mark)
            if error := self._attempt(sampler, function, arguments, len(inputs)):
                failures += 1
                limited += [number] * isinstance(error, LimitError)
                endless += sampler.executed > sampler.max_ops
                if not inputs and isinstance(error, TimeLimitError):
                    raise error
                if not inputs and failures > 4 * USUAL_INPUTS and _fails_on_any_input(error):
                    break
            elif len(inputs) < USUAL_INPUTS or not unreached.isdisjoint(sampler.frames):
                inputs.append(arguments)
                unreached.difference_update(sampler.frames)
                self._merge(frames, sampler)
            work += sampler.executed + sum(getattr(x, "size", 0) for x in arguments) // 100
            has_enough = len(inputs) >= USUAL_INPUTS and (not unreached or work > _SEARCH_WORK)
            is_full = inputs and (len(inputs) + 1) * _bytes_in(arguments) > _INPUT_BYTES
            if has_enough or is_full or work > ENOUGH_WORK or endless >= _MAX_ENDLESS:
                break
            if inputs and self.settings.is_short_of_time(started):
                self.cut_short_at = self.settings.seconds
                break
        return inputs, frames, min(limited, default=0)

    def _attempt(self, sampler: Sampler, function: Op, arguments: Inputs, number: int) -> HloVizError | None:
        sampler.start(number)
        sampler.room = self.room
        try:
            sampler.call(function, with_own_buffers(argument_types(function), arguments))
        except HloVizError as error:
            return error.with_traceback(None)
        except RecursionError:
            return LimitError("the run's calls and regions nest past Python's recursion limit")
        self.longest_run = max(self.longest_run, sampler.executed)
        return None

    def _merge(self, frames: Frames, sampler: Sampler) -> None:
        self.held_bytes += sampler.held_bytes
        for block_id, found in sampler.frames.items():
            frames[block_id] += found


def _fails_on_any_input(error: HloVizError) -> bool:
    return isinstance(error, LimitError) or (isinstance(error, RunError) and error.cannot_run)


def _bytes_in(arguments: Inputs) -> int:
    return sum(x.nbytes for x in arrays_in(arguments))


def fingerprint(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return hash((value.shape, value.tobytes()))
    return hash(tuple(map(fingerprint, value))) if value else 0
