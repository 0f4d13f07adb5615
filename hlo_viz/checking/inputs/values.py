"""The numbers that a careful tester would try, for each element type and the programs' constants."""

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import permutations
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ...execute.dialects.numbers import kind_of, width_of
from ...ir import Op, Type

Number = int | float
_MAX_CONSTANTS, _PER_CONSTANT, _COMBINED, _IN_THE_CORE = 64, 16, 6, 8
_LONG_TEXT = 20_000


class Tier(IntEnum):
    """How extreme a pool's values are.

    The tiers stay apart, since a huge value hides a small one's mistake.
    """

    MODERATE = 0
    EXTREME = 1
    SPECIAL = 2


class Pool(NamedTuple):
    """The values to try for one element type. `core` is short, so that its values can meet in all ways."""

    core: Any
    rest: Any


def constants_in(ops: Iterable[Op]) -> tuple[Number, ...]:
    """The finite numbers of the constants among `ops`, in order."""
    found: dict[Number, None] = {}
    for op in ops:
        attribute = op.attributes.get("value") if op.info.constant and op.results else None
        if attribute and op.result.type.has_dtype and attribute.length < _LONG_TEXT:
            array = np.asarray(() if attribute.is_elided else attribute.value)
            if kind_of(array.dtype) in "iuf":
                numbers = array.flat[:_PER_CONSTANT].tolist()
                found.update((x, None) for x in numbers if isinstance(x, int) or math.isfinite(x))
        if len(found) >= _MAX_CONSTANTS:
            break
    return tuple(found)


def value_count(element: Type) -> int:
    return 1 << width_of(element)


def every_value(element: Type) -> Any:
    """Every value of an element type, which has at most 16 bits."""
    if kind_of(element.dtype) == "f":
        return np.arange(value_count(element), dtype=f"u{element.dtype.itemsize}").view(element.dtype)
    return wrapped(range(value_count(element)), element)


def wrapped(numbers: Iterable[int], element: Type) -> Any:
    """An array of integers, of which each keeps its low bits."""
    size = value_count(element)
    half = size // 2 if kind_of(element.dtype) == "i" else 0
    return np.array([(int(number) + half) % size - half for number in numbers], object).astype(element.dtype)


def neighbours(x: Any, steps: Any, element: Type) -> Any:
    """The values that lie so many steps from `x`. A float that would leave the normal range stays."""
    kind = kind_of(x.dtype)
    if kind == "f":
        moved = (x.view(f"i{x.itemsize}") + np.asarray(steps).astype(f"i{x.itemsize}")).view(x.dtype)
        is_normal = np.isfinite(moved) & (np.abs(moved) >= ml_dtypes.finfo(x.dtype).smallest_normal)
        return np.where(is_normal & (width_of(element) >= 8), moved, x)
    if kind in "iu" and width_of(element) == 8 * x.itemsize and x.dtype.kind != "O":
        return x + np.asarray(steps).astype(x.dtype)
    return wrapped(x.astype(object) + steps, element) if kind in "iu" else x


def oddness(x: Any) -> Any:
    """For each element, how hard it is to read. Subnormals come last, since XLA takes them for zero."""
    if x.dtype.kind == "c":
        return oddness(x.real) + oddness(x.imag)
    dtype, x = x.dtype, x.astype("f8")
    score = np.abs(np.log2(np.where(x == 0, 1, np.abs(x))))
    if kind_of(dtype) == "f":
        fraction = np.frexp(x)[0]
        digits = sum(np.ldexp(fraction, bits) % 1 != 0 for bits in (2, 4, 8, 12, 16, 32))
        is_subnormal = abs(x) < float(ml_dtypes.finfo(dtype).smallest_normal)
        score = score + 4 * digits + np.where(is_subnormal, 1000, 0)
    score = np.select([x == 0, np.isinf(x), np.isnan(x)], [0, 2, 3], score + 1)
    return score + np.where(np.signbit(x), 0.5, 0)


@lru_cache(maxsize=256)
def pool(element: Type, constants: tuple[Number, ...], tier: Tier) -> Pool:
    kind = kind_of(element.dtype)
    if kind == "b":
        both = np.array([False, True])
        return Pool(both, both)
    if kind == "c":
        # What becomes of complex numbers at the limits is each implementation's own choice.
        parts = pool(Type("f32", "scalar", (), "f32"), constants, Tier.MODERATE)
        return Pool(*(np.r_[x, 1j * x, x + 1j * np.roll(x, 3)].astype(element.dtype) for x in parts))
    pairs = list(permutations(constants[:_COMBINED], 2))
    combined = [each for a, b in pairs for each in (a + b, a - b, a * b, a / b if b else 0)]
    derived = [*constants, *(each for each in combined if isinstance(each, int) or math.isfinite(each))]
    make_pool = _float_pool if kind == "f" else _integer_pool
    return make_pool(element, constants[:_IN_THE_CORE], derived, tier)


def _integer_pool(element: Type, first: Sequence[Number], derived: Sequence[Number], tier: Tier) -> Pool:
    bits = width_of(element)
    core = [0, 1, 2, -1, *(int(c) + step for step in (0, 1, -1) for c in first)]
    rest = [
        *range(-9, 18),
        *(sign * int(c) + step for c in derived for sign in (1, -1) for step in (0, 1, -1)),
    ]
    if tier > Tier.MODERATE:
        core[4:4] = [2 ** (bits - 1) - 1, 2 ** (bits - 1), bits - 1, bits]
        powers = [2**power for power in range(0, bits, max(bits // 64, 1))]
        rest += [sign * power + step for power in powers for sign in (1, -1) for step in (0, 1, -1)]
        rest += [2 ** (bits - 1) + sign * int(c) for c in derived for sign in (1, -1)]
    return Pool(*(wrapped(dict.fromkeys(each), element) for each in (core, rest)))


def _float_pool(element: Type, first: Sequence[Number], derived: Sequence[Number], tier: Tier) -> Pool:
    dtype, info = element.dtype, ml_dtypes.finfo(element.dtype)
    largest, smallest = float(info.max), float(info.smallest_normal)

    def normal(*groups: Any) -> Any:
        numbers = np.concatenate([np.array(group, "f8") for group in groups])
        return numbers[(numbers == 0) | (abs(numbers) >= smallest) & (abs(numbers) <= largest)] + 0.0

    def with_neighbours(numbers: Any) -> Any:
        return np.concatenate([neighbours(numbers.astype(dtype), step, element) for step in (0, 1, -1)])

    first, derived = ([c for c in each if abs(c) <= largest] for each in (first, derived))
    core = np.r_[normal([0, 1, 2, -1, 0.5]).astype(dtype), with_neighbours(normal(first))]
    near = [c + step for c in derived for step in (0, 1, -1, 0.5, -0.5)]
    rest = normal(np.arange(0, 10, 0.5), [0.1, 0.25, 1 / 3, math.pi, 100, 255, 256, 1000.1], near)
    if tier > Tier.MODERATE:
        core = np.r_[core, normal([largest, -largest, smallest]).astype(dtype)]
        # Where integers run out of bits or floats out of digits, and where squares leave the range.
        limits = [7, 8, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64, info.maxexp // 2, info.maxexp - 1]
        powers = 2.0 ** np.array([*limits, *range(1, info.maxexp, max(info.maxexp // 16, 1))])
        rest = normal(rest, powers, 1 / powers, powers[:8] + 1, powers[:8] - 0.5, [largest, smallest])
    rest = with_neighbours(normal(rest, -rest))
    if tier == Tier.SPECIAL:
        tiny = float(info.smallest_subnormal)
        special = np.array([np.inf, np.nan, -0.0, -np.inf, tiny, -tiny, smallest / 2]).astype(dtype)
        return Pool(np.r_[special[:4], core], np.r_[rest, np.resize(special, len(rest) // 4)])
    return Pool(core, rest)
