"""When two float results count as the same.

A few roundings always do. Past that, the ops are run again with the operands of each rounding op
nudged by one unit in the last place. How far a result then moves is how much of it is rounding
noise: much in a sum that cancels, and none in a slice or a select.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ..errors import HloVizError
from ..execute.dialects.numbers import DType, kind_of, summing_type
from ..execute.interpreter import Interpreter, Kernel, TimeLimitError
from ..ir import Op

# By the size in bytes of a real: how many epsilons of the value, and how many times the noise.
_EPSILONS = {1: 0.5, 2: 2, 4: 64, 8: 64}
_NOISES = {1: 0.5, 2: 1.5, 4: 8, 8: 8}
# One nudged run mostly settles it. More are made before a result is called different.
_NUDGED_RUNS = 1, 4
_ROUNDING = frozenset(
    (
        *("add", "subtract", "multiply", "divide", "addf", "subf", "mulf", "divf", "fma"),
        *("dot", "dot_general", "einsum", "unary_einsum", "convolution", "contract", "outerproduct"),
        *("reduce", "reduce_window", "reduction", "multi_reduction", "fft", "triangular_solve", "cholesky"),
    )
)

# Runs the ops of one side of a step, and returns the arrays to compare.
Side = Callable[[Interpreter], Sequence[Any]]


class Difference(NamedTuple):
    """`at` is the index, or None if the shapes differ."""

    result: int
    at: tuple[int, ...] | None


class Nudger(Interpreter):
    """Nudges values of the types in `types`, or of any type, which it then adds to `seen`."""

    def __init__(self, like: Interpreter, types: set[DType] | None = None) -> None:
        limits = {name: getattr(like, name) for name in ("device", "max_ops", "max_bytes", "deadline")}
        super().__init__(like.symbol, **limits)
        self.types, self.seen = types, set[DType]()
        self._rng = np.random.default_rng(0)

    def prepare(self, op: Op) -> Kernel:
        kernel = super().prepare(op)
        if op.short_name not in _ROUNDING or len(op.results) > 1:
            return kernel
        # An op without a result writes to its last operand.
        count = len(op.operands) if op.results else len(op.operands) - 1
        return lambda *operands: kernel(*map(self._nudge, operands[:count]), *operands[count:])

    def _nudge(self, x: Any) -> Any:
        if not is_inexact(x) or (self.types is not None and _real(x.dtype) not in self.types):
            return x
        self.seen.add(_real(x.dtype))
        signs = 2 * self._rng.integers(2, size=x.shape) - 1
        factor = 1 + float(ml_dtypes.finfo(x.dtype).eps) * signs
        return (x.astype(summing_type(x.dtype)) * factor).astype(x.dtype)


def is_inexact(x: Any) -> bool:
    return isinstance(x, np.ndarray | np.generic) and _is_inexact_type(x.dtype)


def are_identical(before: Sequence[Any], after: Sequence[Any]) -> bool:
    return len(before) == len(after) and all(
        a is b or (a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes())
        for a, b in zip(before, after, strict=True)
    )


def first_difference(
    before: Sequence[Any],
    after: Sequence[Any],
    noise: Callable[[int], Sequence[Any]],
    matters: Callable[[int], bool] = lambda result: True,
) -> Difference | None:
    """`noise(runs)` gives an array for each result. It is called only where a few roundings won't do."""
    for result, (a, b) in enumerate(zip(before, after, strict=True)):
        if a.shape != b.shape or a.dtype != b.dtype:
            if matters(result):
                return Difference(result, None)
            continue
        differs = _beyond(a, b, 0.0) if is_inexact(a) else a != b
        if not differs.any() or not matters(result):
            continue
        for runs in _NUDGED_RUNS if is_inexact(a) else ():
            if differs.any():
                differs = _beyond(a, b, noise(runs)[result])
        if differs.any():
            return Difference(result, tuple(map(int, np.unravel_index(np.argmax(differs), a.shape))))
    return None


def rounding_noise(
    old: tuple[Interpreter, Side, Sequence[Any]], new: tuple[Interpreter, Side, Sequence[Any]], runs: int
) -> list[Any]:
    """Each side is an interpreter like the one that ran it, its ops, and what they gave."""
    nudger = Nudger(old[0])
    noise = _spread(nudger, *old[1:], runs)
    # The new ops get no allowance for a coarser type of their own choosing.
    types = nudger.seen | {_real(x.dtype) for x in old[2] if is_inexact(x)}
    more = _spread(Nudger(new[0], types), *new[1:], runs)
    return [a + b if np.shape(a) == np.shape(b) else a for a, b in zip(noise, more, strict=True)]


def _spread(nudger: Nudger, side: Side, plain: Sequence[Any], runs: int) -> list[Any]:
    spread = [np.zeros(x.shape) for x in plain]
    for _ in range(runs):
        nudger.executed = 0
        nudger.state.pop("globals", None)
        try:
            nudged = side(nudger)
        except TimeLimitError:
            raise
        except HloVizError:
            break
        for result, (a, b) in enumerate(zip(plain, nudged, strict=True)):
            if is_inexact(a) and a.shape == b.shape:
                gap = np.abs(_wide(a) - _wide(b))
                spread[result] = np.maximum(spread[result], np.where(np.isfinite(gap), gap, 0))
    # In a few runs, some elements of a large array move too little by chance.
    return [np.maximum(s, np.median(s)) if s.size > 1 else s for s in spread]


def _beyond(a: Any, b: Any, noise: Any) -> Any:
    info, size = ml_dtypes.finfo(a.dtype), _real(a.dtype).itemsize
    a, b = _wide(a), _wide(b)
    # XLA flushes subnormal float32 and float64 results to zero.
    floor = float(info.smallest_normal if size > 2 else info.smallest_subnormal)
    allowed = _EPSILONS[size] * float(info.eps) * np.maximum(abs(a), abs(b)) + _NOISES[size] * noise + floor
    is_close = (abs(a - b) <= allowed) & np.isfinite(a) & np.isfinite(b)
    is_lost = (lambda x: ~np.isfinite(x)) if a.dtype.kind == "c" else np.isnan
    return ~(is_close | (a == b) | (is_lost(a) & is_lost(b)))


def _wide(x: Any) -> Any:
    return x.astype(summing_type(x.dtype))


def _real(dtype: DType) -> DType:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


@cache
def _is_inexact_type(dtype: DType) -> bool:
    return kind_of(dtype) in "fc"
