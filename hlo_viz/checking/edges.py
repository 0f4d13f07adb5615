"""The edges of the floats: NaN, infinities, subnormals, overflow, underflow and the sign of a zero.

That something overflowed does not yet make it the cause of a difference: every masked softmax underflows.
So the ops run again with each result that left the range put back inside it, and only the elements that
then move are put down to it.
"""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ..execute.dialects.numbers import kind_of
from ..execute.interpreter import Interpreter, Kernel
from ..ir import Op
from .runs import Run, Watcher, arrays_in, is_array
from .tolerance import ARITHMETIC, FUNCTIONS, beyond, is_inexact, wide

SPECIAL_INPUT = "they differ only for an input that is NaN, infinite, subnormal or -0"
OUT_OF_RANGE = "they differ only where a value overflows or underflows"
ZERO_SIGN = "they differ only through the sign of a zero"
_EXACT_AT_ZERO = ("add", "subtract", "addf", "subf", "log", "log2", "log10")
_MAY_LEAVE_THE_RANGE = ARITHMETIC | FUNCTIONS | {"convert", "truncf", "sitofp", "uitofp", "reduce_precision"}
_SCALES = 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0
_NAMED_ARGUMENTS = 3


class RangeKeeper(Watcher):
    """Makes each zero positive, and replaces what overflowed or underflowed by a number near the limit.

    Ops take `scales` in turn, so that two results that both overflowed no longer tie.
    """

    def __init__(self, like: Interpreter, scales: Sequence[float]) -> None:
        super().__init__(like)
        self.scales, self.replaced = scales, 0

    def prepare(self, op: Op) -> Kernel:
        kernel = super().prepare(op)
        if len(op.results) != 1 or op.info.control_flow or op.info.constant:
            return kernel
        if op.result.type.kind == "memref":
            return kernel

        def kept(*operands: Any) -> Any:
            result = kernel(*operands)
            if not is_inexact(result):
                return result
            if op.short_name in _MAY_LEAVE_THE_RANGE or op.dialect == "chlo":
                result = self._inside(op, operands, result)
            return np.where(result == 0, np.zeros((), result.dtype), result)

        return kept

    def _inside(self, op: Op, operands: Sequence[Any], result: Any) -> Any:
        info, x = ml_dtypes.finfo(result.dtype), wide(result)
        if np.isfinite(x).all() and (abs(x) >= float(info.smallest_normal)).all():
            return result
        operands = [wide(each) for each in operands if is_inexact(each)]
        over = np.isinf(x) if op.info.elementwise and x.dtype.kind == "f" else ~np.isfinite(x)
        under = (abs(x) < float(info.smallest_normal)) & ((x != 0) | (op.short_name not in _EXACT_AT_ZERO))
        if op.info.elementwise:
            for each in operands:
                # At 0 and 1 lie the poles of division and of the logarithms, which are no overflow.
                over = over & np.isfinite(each) & (each != 0) & (abs(each) != 1)
                under = under & np.isfinite(each) & (each != 0)
        else:
            small = float(info.smallest_normal) ** 0.5
            over = over & all(np.isfinite(each).all() for each in operands)
            under = under & any(((each != 0) & (abs(each) < small)).any() for each in operands)
        under = under & bool(operands)
        if not (over | under).any():
            return result
        scale, sign = self.scales[self.replaced % len(self.scales)], np.where(np.signbit(x.real), -1, 1)
        self.replaced += 1
        large, tiny = sign * float(info.max) / scale, sign * float(info.smallest_normal) * scale
        return np.where(over, large, np.where(under, tiny, x)).astype(result.dtype)


def moved_by_the_range(runs: Sequence[Run]) -> tuple[list[Any], str]:
    """For each result, the elements that hang on an overflow, an underflow or a zero's sign. And on which."""
    moved: list[Any] = [np.False_] * len(runs[0].results)
    cause = ZERO_SIGN
    for run in runs:
        for scales in (_SCALES, _SCALES[::-1]):
            keeper = RangeKeeper(run.interpreter, scales)
            for number, (a, b) in enumerate(zip(run.results, run.under(keeper) or (), strict=False)):
                if a.shape == b.shape == runs[0].results[number].shape and a.dtype == b.dtype:
                    moved[number] = moved[number] | beyond(a, b)
            if not keeper.replaced:
                break
            cause = OUT_OF_RANGE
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


def condition(names: Sequence[str], arguments: Sequence[Any]) -> str:
    """An input in a few words, as in "x = inf"."""
    arrays = [(name, x) for name, x in zip(names, arguments, strict=False) if is_array(x) and x.size]
    special = [(name, x[is_special(x)][0]) for name, x in arrays if is_special(x).any()]
    shown = special or [(name, _telling_element(x)) for name, x in arrays]
    said = [f"{name} = {x!s}" for name, x in shown[:_NAMED_ARGUMENTS]]
    return ", ".join(said + ["…"] * (len(shown) > _NAMED_ARGUMENTS)) or "the sign of a zero"


def _telling_element(x: Any) -> Any:
    """The one that is furthest from 1, but for zeros."""
    numbers = np.ravel(x).astype(complex)
    scores = np.where(numbers == 0, -1, np.abs(np.log(np.abs(numbers))) + (numbers.real < 0))
    return np.ravel(x)[np.argmax(scores)]
