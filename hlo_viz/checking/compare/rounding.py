"""How much of a difference is rounding, and whether that rounding matters.

The ops run again with each rounding nudged by one unit in the last place. How far a result then moves is
its rounding noise: much in a sum that cancels, and none in a slice or a select.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from ...execute.dialects.numbers import DType, is_inexact
from ...execute.interpreter import Kernel
from ...execute.listening import Listener
from ...ir import Op
from ...ir.known_rounding import rounding_of, rounds_freely
from ..budget import Budget
from ..programs.arrays import arrays_in, is_array
from ..programs.program import OpaqueProgram, Program, ProgramRun
from .floats import distance, real_type, wide

GROSS_SHARE = 0.1
# Beside the results and the arguments, so small a difference is that of a zero which holds only noise.
NEGLIGIBLE_SHARE, _NEGLIGIBLE_EPSILONS = 1e-4, 8
_NOISE_EPSILONS = 256
_FREE_RUNS = 6


class RoundingInventory(Listener):
    """Notes each rounding op with its operands. What both sides compute alike, they round alike."""

    def __init__(self) -> None:
        self.computed: set[int] = set()

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        if not _rounds(op):
            return kernel
        key = _op_key(op)

        def noted(*operands: Any) -> Any:
            self.computed.add(_fingerprint(key, operands))
            return kernel(*operands)

        return noted


class Nudger(Listener):
    """Moves the floats of the ops that `is_nudged` picks by one epsilon, but for the `shared` ops.

    It touches values of the types in `types`, or of any type, and adds those types to `seen`.
    """

    def __init__(
        self, is_nudged: Callable[[Op], bool], shared: set[int], types: set[DType] | None = None
    ) -> None:
        self.is_nudged, self.shared, self.types, self.seen = is_nudged, shared, types, set[DType]()
        self._rng = np.random.default_rng(0)

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        if not self.is_nudged(op):
            return kernel
        # An op without a result writes to its last operand.
        count = len(op.operands) if op.results else len(op.operands) - 1
        key = _op_key(op)
        # Terms may cancel inside the other ops, so those have their operands nudged.
        nudges_result = rounding_of(op) in ("function", "conversion") and len(op.results) == 1

        def nudged(*operands: Any) -> Any:
            if self.shared and _fingerprint(key, operands) in self.shared:
                return kernel(*operands)
            if nudges_result:
                return self._nudge(kernel(*operands))
            return kernel(*map(self._nudge, operands[:count]), *operands[count:])

        return nudged

    def _nudge(self, x: Any) -> Any:
        if not is_inexact(x) or (self.types is not None and real_type(x.dtype) not in self.types):
            return x
        self.seen.add(real_type(x.dtype))
        down, up = 1 - _epsilon(x.dtype), 1 + _epsilon(x.dtype)
        if x.ndim == 0:
            moved = x.dtype.type(x.item() * (up if self._rng.random() < 0.5 else down))
            return moved if np.isfinite(moved) else x
        moved = (wide(x) * np.where(self._rng.random(x.shape) < 0.5, up, down)).astype(x.dtype)
        return np.where(np.isfinite(moved), moved, x)


def noise_estimates(
    old: ProgramRun, new: ProgramRun, batches: Sequence[int], budget: Budget, *, in_lanes: bool
) -> Iterator[list[Any]]:
    """The rounding noise of each output, after each batch of nudged runs.

    It yields nothing if no op rounds.
    """
    if not any(map(_rounds, (*old.program.ops, *new.program.ops))):
        return
    shared = _shared(old, new, budget)
    # The new ops get no allowance for a coarser type of their own choosing.
    types = {real_type(x.dtype) for x in old.outputs if is_inexact(x)}
    nudgers = Nudger(_rounds, shared), Nudger(_rounds, shared, types)
    sides = [
        (run, run.program.with_listeners(nudger)) for run, nudger in zip((old, new), nudgers, strict=True)
    ]
    spreads = [[np.zeros(x.shape) for x in old.outputs] for _ in sides]
    for runs in batches:
        for spread, (run, nudged) in zip(spreads, sides, strict=True):
            _widen(spread, run, nudged, runs, budget)
            types |= nudgers[0].seen
            if any(nudger.seen for nudger in nudgers):
                evened = (each if in_lanes else map(_evened, each) for each in spreads)
                yield [a + b for a, b in zip(*evened, strict=True)]
        if not any(nudger.seen for nudger in nudgers):
            return


def gross(old: ProgramRun, new: ProgramRun, rounded: dict[int, Any], *, in_lanes: bool) -> dict[int, Any]:
    """Of the elements that differ by rounding, those that it changes by more than a tenth.

    An element that is zero but for noise does not count: its difference is within 256 epsilons of its array's
    median, or less than 1e-4 both of the largest result and of each argument's median.
    """
    found = {}
    for number, mask in rounded.items():
        a, b = old.outputs[number], new.outputs[number]
        if not is_inexact(a):
            found[number] = mask
            continue
        gap, size = distance(a, b), np.maximum(abs(wide(a)), abs(wide(b)))
        # XLA flushes subnormal results to zero.
        is_seen = gap > float(ml_dtypes.finfo(a.dtype).smallest_normal)
        found[number] = mask & is_seen & (np.isinf(gap) | (gap > GROSS_SHARE * size))
        if found[number].any() and not in_lanes:
            noise = min(_NOISE_EPSILONS * _epsilon(a.dtype), GROSS_SHARE) * typical(size)
            found[number] = found[number] & (gap > noise)
    if in_lanes or not any(mask.any() for mask in found.values()):
        return found
    sizes = [abs(wide(x)) for x in (*old.outputs, *new.outputs) if is_inexact(x)]
    largest = max((float(x.max(initial=0, where=np.isfinite(x))) for x in sizes), default=0)
    medians = [typical(abs(wide(x))) for x in arrays_in(old.input.arguments) if is_inexact(x)]
    scale = min([largest, *filter(None, medians)])
    for number, mask in found.items():
        if is_inexact(a := old.outputs[number]):
            share = max(NEGLIGIBLE_SHARE, _NEGLIGIBLE_EPSILONS * _epsilon(a.dtype))
            found[number] = mask & (distance(a, new.outputs[number]) > min(share, GROSS_SHARE) * scale)
    return found


def moved_by_free_rounding(old: ProgramRun, new: ProgramRun, budget: Budget) -> list[Any]:
    """For each output, the elements whose difference could come from sums, which we round our own way."""

    def is_free(op: Op) -> bool:
        # Code that we only call has its own tanh and exp, too.
        return rounds_freely(op) or (isinstance(new.program, OpaqueProgram) and rounding_of(op) == "function")

    shared = _shared(old, new, budget)
    spread = [np.zeros(x.shape) for x in old.outputs]
    # Only the old side counts: a step that brings in a sum which cancels does make the result worse.
    if any(map(is_free, old.program.ops)):
        _widen(spread, old, old.program.with_listeners(Nudger(is_free, shared)), _FREE_RUNS, budget)
    pairs = zip(spread, old.outputs, new.outputs, strict=True)
    return [moved >= GROSS_SHARE * distance(a, b) for moved, a, b in pairs]


def _shared(old: ProgramRun, new: ProgramRun, budget: Budget) -> set[int]:
    """The fingerprints of the roundings that both runs make alike."""
    first, second = RoundingInventory(), RoundingInventory()
    if old.program.ops and new.program.ops:
        old.again(old.program.with_listeners(first), budget)
        new.again(new.program.with_listeners(second), budget)
    return first.computed & second.computed


def _widen(spread: list[Any], run: ProgramRun, nudged: Program, runs: int, budget: Budget) -> None:
    """Makes nudged runs, and raises `spread` to how far each element moves in them."""
    if nudged is run.program:
        return
    for _ in range(runs):
        if (outputs := run.again(nudged, budget)) is None:
            return
        for number, (a, b) in enumerate(zip(run.outputs, outputs, strict=True)):
            if a.shape == b.shape and a.dtype == b.dtype:
                spread[number] = np.maximum(spread[number], distance(a, b))


def _evened(spread: Any) -> Any:
    """The spread, raised to its median: in a few runs, some elements move too little by chance."""
    return np.maximum(spread, np.median(np.where(np.isinf(spread), 0, spread))) if spread.size > 1 else spread


def typical(sizes: Any) -> float:
    """The lower median of the sizes that are finite and not zero. It is zero if there are none."""
    kept = np.ravel(sizes)[np.ravel(np.isfinite(sizes) & (sizes > 0))]
    return float(np.quantile(kept, 0.5, method="lower")) if kept.size else 0.0


def _rounds(op: Op) -> bool:
    """Whether the op's result may be off by a rounding. A conversion's may not, unless its flags allow it."""
    rounding = rounding_of(op)
    return rounding != "exact" and (rounding != "conversion" or rounds_freely(op))


def _op_key(op: Op) -> int:
    """A number that is equal for ops that compute the same. A layout or a note for some pass is left out."""
    texts = [each for name, each in op.attributes.items() if "." not in name and "layout" not in name]
    inner = [each.name for block in op.blocks for each in block.ops]
    return hash((op.name, *(type.text for type in op.result_types), *texts, *inner))


def _fingerprint(key: int, operands: Sequence[Any]) -> int:
    return hash((key, *[(x.shape, x.tobytes()) for x in operands if is_array(x)]))


@cache
def _epsilon(dtype: DType) -> float:
    return float(ml_dtypes.finfo(dtype).eps)
