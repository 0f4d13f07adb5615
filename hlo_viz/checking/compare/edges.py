"""The edges of the floats: NaN, infinities, subnormals, overflow, underflow and the sign of a zero.

That something overflowed does not yet make it the cause of a difference: every masked softmax underflows.
So the ops run again with each result that left the range put back inside it, and only the elements that
then move are put down to it.
"""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ...execute.dialects.numbers import is_inexact, kind_of
from ...execute.interpreter import Kernel
from ...execute.listening import Listener
from ...ir import Op
from ...ir.known_rounding import rounding_of
from ..budget import Budget
from ..outcomes import Cause
from ..programs.arrays import arrays_in
from ..programs.program import ProgramRun
from .floats import beyond, wide

_SCALES = 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0


class RangeKeeper(Listener):
    """Makes each zero positive, and replaces what overflowed or underflowed by a number near the limit.

    Ops take `scales` in turn, so that two results that both overflowed no longer tie.
    """

    def __init__(self, scales: Sequence[float]) -> None:
        self.scales, self.replaced = scales, 0

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        if not op.results or op.info.control_flow or op.info.constant:
            return kernel
        if any(type.kind == "memref" for type in op.result_types):
            return kernel
        may_leave_the_range = rounding_of(op) != "exact"

        def kept(operands: Sequence[Any], result: Any) -> Any:
            if not is_inexact(result):
                return result
            if may_leave_the_range:
                result = self._inside(op, operands, result)
            return np.where(result == 0, np.zeros((), result.dtype), result)

        if len(op.results) == 1:
            return lambda *operands: kept(operands, kernel(*operands))
        return lambda *operands: [kept(operands, result) for result in kernel(*operands)]

    def _inside(self, op: Op, operands: Sequence[Any], result: Any) -> Any:
        info, x = ml_dtypes.finfo(result.dtype), wide(result)
        if np.isfinite(x).all() and (abs(x) >= float(info.smallest_normal)).all():
            return result
        operands = [wide(each) for each in operands if is_inexact(each)]
        over = np.isinf(x) if op.info.elementwise and x.dtype.kind == "f" else ~np.isfinite(x)
        under = abs(x) < float(info.smallest_normal)
        small = float(info.smallest_normal) ** 0.5
        if op.info.elementwise:
            for each in operands:
                # At 0 and 1 lie the poles of division and of the logarithms, which are no overflow.
                over = over & np.isfinite(each) & (each != 0) & (abs(each) != 1)
                under = under & np.isfinite(each) & (each != 0)
            # Terms that cancel, and the logarithm of 1, give a zero that is exact.
            if operands:
                is_exact = abs(operands[0]) == (abs(operands[1]) if len(operands) == 2 else 1)
                under = under & ~((x == 0) & is_exact & (abs(operands[0]) > small))
        else:
            over = over & all(np.isfinite(each).all() for each in operands)
            under = under & any(((each != 0) & (abs(each) < small)).any() for each in operands)
        under = under & bool(operands)
        if not (over | under).any():
            return result
        scale, sign = self.scales[self.replaced % len(self.scales)], np.where(np.signbit(x.real), -1, 1)
        self.replaced += 1
        large, tiny = sign * float(info.max) / scale, sign * float(info.smallest_normal) * scale
        return np.where(over, large, np.where(under, tiny, x)).astype(result.dtype)


def moved_by_the_range(runs: Sequence[ProgramRun], budget: Budget) -> tuple[list[Any], Cause]:
    """For each output, the elements that hang on the range or on a zero's sign, and on which of the two."""
    moved: list[Any] = [np.False_] * len(runs[0].outputs)
    cause = Cause.ZERO_SIGN
    for run in runs:
        for scales in (_SCALES, _SCALES[::-1]):
            keeper = RangeKeeper(scales)
            kept = run.again(run.program.with_listeners(keeper), budget)
            for number, (a, b) in enumerate(zip(run.outputs, kept or (), strict=False)):
                if a.shape == b.shape == runs[0].outputs[number].shape and a.dtype == b.dtype:
                    moved[number] = moved[number] | beyond(a, b)
            if not keeper.replaced:
                break
            cause = Cause.OUT_OF_RANGE
    return moved, cause


def is_special(x: Any) -> Any:
    """For each element: whether it is NaN, infinite, subnormal or -0."""
    if not is_inexact(x):
        return np.zeros(np.shape(x), bool)
    if x.dtype.kind == "c":
        return is_special(x.real) | is_special(x.imag)
    tiny, x = float(ml_dtypes.finfo(x.dtype).smallest_normal), wide(x)
    return ~np.isfinite(x) | ((abs(x) < tiny) & ((x != 0) | np.signbit(x)))


def has_special(values: Sequence[Any]) -> bool:
    return any(is_special(x).any() for x in arrays_in(values) if is_inexact(x))


def differ_in_sign(a: Any, b: Any) -> Any:
    """The elements that are -0 on one side and +0 on the other."""
    if kind_of(a.dtype) != "f":
        return np.False_
    return (a == 0) & (b == 0) & (np.signbit(a) != np.signbit(b))
