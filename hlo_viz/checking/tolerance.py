"""When two results count as the same.

A few roundings always do. Past that, the ops are run again with each rounding nudged by one unit in
the last place. How far a result then moves is how much of it is rounding noise: much in a sum that
cancels, and none in a slice or a select.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from ..execute.dialects.numbers import DType, kind_of, summing_type
from ..execute.interpreter import Interpreter, Kernel
from ..ir import Op
from .runs import Run, Watcher, is_array

# By the size in bytes of a real: how many epsilons of the value, and how many times the noise.
_EPSILONS = {1: 0.5, 2: 2, 4: 64, 8: 64}
_NOISES = {1: 0.5, 2: 1.5, 4: 8, 8: 8}
# These have their operands nudged, since terms may cancel inside them.
ARITHMETIC = frozenset(
    (
        *("add", "subtract", "multiply", "divide", "addf", "subf", "mulf", "divf", "fma"),
        *("dot", "dot_general", "einsum", "unary_einsum", "convolution", "contract", "outerproduct"),
        *("reduce", "reduce_window", "reduction", "multi_reduction", "fft", "triangular_solve", "cholesky"),
    )
)
# These have their result nudged.
FUNCTIONS = frozenset(
    (
        *("exponential", "exponential_minus_one", "exp", "exp2", "expm1", "logistic", "tanh", "sinh", "cosh"),
        *("log", "log_plus_one", "log1p", "log2", "log10", "erf", "erfc"),
        *("sqrt", "rsqrt", "cbrt", "power", "powf", "fpowi", "square"),
        *("sine", "cosine", "sin", "cos", "tan", "atan2"),
    )
)


class Inventory(Watcher):
    """Notes each rounding op with its operands. What both sides compute alike, they round alike."""

    def __init__(self, like: Interpreter) -> None:
        super().__init__(like)
        self.computed: set[int] = set()

    def prepare(self, op: Op) -> Kernel:
        kernel = super().prepare(op)
        if not _rounds(op) or op.regions:
            return kernel

        head = _head(op)

        def noted(*operands: Any) -> Any:
            self.computed.add(_fingerprint(head, operands))
            return kernel(*operands)

        return noted


class Nudger(Watcher):
    """Nudges values of the types in `types`, or of any type, which it then adds to `seen`."""

    def __init__(self, like: Interpreter, shared: set[int], types: set[DType] | None = None) -> None:
        super().__init__(like)
        self.shared, self.types, self.seen = shared, types, set[DType]()
        self._rng = np.random.default_rng(0)

    def prepare(self, op: Op) -> Kernel:
        kernel = super().prepare(op)
        if not _rounds(op):
            return kernel
        # An op without a result writes to its last operand.
        count = len(op.operands) if op.results else len(op.operands) - 1

        head, is_function = _head(op), op.short_name in FUNCTIONS

        def nudged(*operands: Any) -> Any:
            if self.shared and _fingerprint(head, operands) in self.shared:
                return kernel(*operands)
            if is_function:
                return self._nudge(kernel(*operands))
            return kernel(*map(self._nudge, operands[:count]), *operands[count:])

        return nudged

    def _nudge(self, x: Any) -> Any:
        if not is_inexact(x) or (self.types is not None and _real(x.dtype) not in self.types):
            return x
        self.seen.add(_real(x.dtype))
        down, up = _factors(x.dtype)
        if x.ndim == 0:
            moved = x.dtype.type(x.item() * (up if self._rng.random() < 0.5 else down))
            return moved if np.isfinite(moved) else x
        moved = (wide(x) * np.where(self._rng.random(x.shape) < 0.5, up, down)).astype(x.dtype)
        return np.where(np.isfinite(moved), moved, x)


def is_inexact(x: Any) -> bool:
    return is_array(x) and _is_inexact_type(x.dtype)


def wide(x: Any) -> Any:
    return x.astype(_wide_type(x.dtype))


def unequal(a: Any, b: Any) -> Any:
    """For each element. NaN equals NaN, and -0 equals +0."""
    if not is_inexact(a):
        return np.asarray(a != b, bool)
    is_lost = (lambda x: ~np.isfinite(x)) if a.dtype.kind == "c" else np.isnan
    return (a != b) & ~(is_lost(a) & is_lost(b))


def distance(a: Any, b: Any) -> Any:
    """For each element. It is infinite where an integer, or whether a float is finite, has changed."""
    gap = np.abs(wide(a) - wide(b)) if is_inexact(a) else np.inf
    return np.where(unequal(a, b), np.where(np.isnan(gap), np.inf, gap), 0.0)


def beyond(a: Any, b: Any, noise: Any = 0.0) -> Any:
    """The elements that differ by more than rounding explains."""
    is_explained = np.isinf(noise)
    if is_inexact(a):
        info, size = ml_dtypes.finfo(a.dtype), _real(a.dtype).itemsize
        x, y = wide(a), wide(b)
        # XLA flushes subnormal float32 and float64 results to zero.
        floor = float(info.smallest_normal if size > 2 else info.smallest_subnormal)
        allowed = _EPSILONS[size] * float(info.eps) * np.maximum(abs(x), abs(y)) + _NOISES[size] * noise
        is_explained = is_explained | (abs(x - y) <= allowed + floor) & np.isfinite(x) & np.isfinite(y)
    return unequal(a, b) & ~is_explained


def noise_estimates(old: Run, new: Run, batches: Sequence[int], *, in_lanes: bool) -> Iterator[list[Any]]:
    """An array for each result, after each batch of nudged runs. Nothing, if no op rounds."""
    first, second = Inventory(old.interpreter), Inventory(new.interpreter)
    old.under(first)
    new.under(second)
    old_nudger = Nudger(old.interpreter, first.computed & second.computed)
    # The new ops get no allowance for a coarser type of their own choosing.
    types = {_real(x.dtype) for x in old.results if is_inexact(x)}
    new_nudger = Nudger(new.interpreter, old_nudger.shared, types)
    old_spread, new_spread = ([np.zeros(x.shape) for x in run.results] for run in (old, new))
    for runs in batches:
        _widen(old_spread, old, old_nudger, runs)
        types |= old_nudger.seen
        _widen(new_spread, new, new_nudger, runs)
        if not old_nudger.seen and not new_nudger.seen:
            return
        spreads = (each if in_lanes else map(_evened, each) for each in (old_spread, new_spread))
        yield [a + b if a.shape == b.shape else a for a, b in zip(*spreads, strict=True)]


def _widen(spread: list[Any], run: Run, nudger: Nudger, runs: int) -> None:
    for _ in range(runs):
        if (nudged := run.under(nudger)) is None:
            return
        for result, (a, b) in enumerate(zip(run.results, nudged, strict=True)):
            if a.shape == b.shape and a.dtype == b.dtype:
                spread[result] = np.maximum(spread[result], distance(a, b))


def _evened(spread: Any) -> Any:
    """In a few runs, some elements of a large array move too little by chance."""
    return np.maximum(spread, np.median(np.where(np.isinf(spread), 0, spread))) if spread.size > 1 else spread


def _rounds(op: Op) -> bool:
    return (op.short_name in ARITHMETIC and len(op.results) <= 1) or (
        op.short_name in FUNCTIONS and len(op.results) == 1
    )


def _head(op: Op) -> int:
    texts = (attribute.text for attribute in op.attributes.values())
    return hash((op.name, *(type.text for type in op.result_types), *texts))


def _fingerprint(head: int, operands: Sequence[Any]) -> int:
    return hash((head, *[(x.shape, x.tobytes()) for x in operands if is_array(x)]))


@cache
def _wide_type(dtype: DType) -> DType:
    return summing_type(dtype)


@cache
def _factors(dtype: DType) -> tuple[float, float]:
    epsilon = float(ml_dtypes.finfo(dtype).eps)
    return 1 - epsilon, 1 + epsilon


@cache
def _real(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


@cache
def _is_inexact_type(dtype: DType) -> bool:
    return kind_of(dtype) in "fc"
