"""Which rounds of a loop nest touch the same element, and so must keep their order."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ..ir import Op, Value
from ..ir.affine_maps import map_of
from ..ir.memory_accesses import constant_range
from ..rewrite import Builder

_ACCESSES = ("affine.load", "affine.store")
_OWN_MEMORY = ("memref.alloc", "memref.alloca")
_NOT_LINEAR = re.compile("mod|div")


class Dependence(NamedTuple):
    """Two accesses, of which `later` may touch what `earlier` did.

    `signs` says of each counter whether it has grown or shrunk in between.
    """

    earlier: Op
    later: Op
    counters: tuple[Value, ...]
    signs: tuple[int, ...]

    def __str__(self) -> str:
        moved = zip(self.counters, self.signs, strict=True)
        rounds = " and ".join(
            f"a {'larger' if sign > 0 else 'smaller'} {each}" for each, sign in moved if sign
        )
        second = f"a later one, with {rounds}, may {_told(self.later, '')} at the same place"
        return f"one {_told(self.earlier)}, and {second}"


class _AffineIndex(NamedTuple):
    """A constant, plus a multiple of each of some values."""

    constant: int
    factors: dict[Value, int]


def counter(loop: Op) -> Value:
    return loop.regions[0].block.arguments[0]


def dependences(b: Builder, loops: Sequence[Op]) -> Iterator[Dependence]:
    """The dependences between different rounds of a nest. Where the indices can't tell, one is assumed."""
    inside = list(loops[-1].walk())[1:]
    for op in inside:
        if op.name not in _ACCESSES and op.info.effects != "none" and not op.is_terminator:
            b.decline(f"the body holds {op.name}, whose effects may depend on the order")
    varying = {result for op in inside for result in op.results}
    varying |= {argument for op in inside for block in op.blocks for argument in block.arguments}
    counters = tuple(map(counter, loops))
    accesses = [op for op in inside if op.name in _ACCESSES]
    for store, other in product((op for op in accesses if op.name == "affine.store"), accesses):
        if _buffer(store) is not _buffer(other):
            _require_apart(b, _buffer(store), _buffer(other))
            continue
        for signs in product(*_possible_signs(store, other, loops, varying)):
            if signs > (0,) * len(loops):
                yield Dependence(store, other, counters, signs)
            elif any(signs):
                yield Dependence(other, store, counters, tuple(-sign for sign in signs))


def _told(access: Op, ending: str = "s") -> str:
    indices = map_of(access, "map").written_with(_indices(access))
    return f"{access.short_name}{ending} {_buffer(access)}[{', '.join(indices)}]"


def _buffer(access: Op) -> Value:
    return access.operands[1 if access.name == "affine.store" else 0]


def _indices(access: Op) -> tuple[Value, ...]:
    return access.operands[2 if access.name == "affine.store" else 1 :]


def _require_apart(b: Builder, *buffers: Value) -> None:
    """Declines buffers that may share memory. Like mlir-opt, we take a function's arguments not to."""
    for buffer in buffers:
        if (maker := b.definer(buffer)) and maker.name not in _OWN_MEMORY:
            other = next(each for each in buffers if each is not buffer)
            b.decline(f"{buffer} comes from {maker.name}, so it may share memory with {other}")


def _possible_signs(one: Op, other: Op, loops: Sequence[Op], varying: set[Value]) -> list[Sequence[int]]:
    """For each loop: how its counter in `other` can compare with that in `one`, where both meet."""
    ranges = {counter(loop): constant_range(loop) or range(0) for loop in loops}
    distances: dict[Value, int] = {}
    for first, second in zip(_subscripts(one), _subscripts(other), strict=True):
        if not first or not second or first.factors != second.factors or varying & first.factors.keys():
            continue
        gap, counters = first.constant - second.constant, [v for v in first.factors if v in ranges]
        if not counters and gap:
            return [()]
        if len(counters) == 1:
            (value,) = counters
            rounds, rest = divmod(gap, first.factors[value] * ranges[value].step)
            if rest or abs(rounds) >= len(ranges[value]) or distances.setdefault(value, rounds) != rounds:
                return [()]
    return [_signs(distances.get(value), len(values)) for value, values in ranges.items()]


def _signs(distance: int | None, rounds: int) -> Sequence[int]:
    """The signs that a counter's distance can have. Where it is unknown, any that the loop has room for."""
    if distance is None:
        return (-1, 0, 1) if rounds > 1 else (0,)
    if distance == 0:
        return (0,)
    return (1,) if distance > 0 else (-1,)


def _subscripts(access: Op) -> Iterator[_AffineIndex | None]:
    """Each index of an access as a sum of multiples, or None for one that is no such sum."""
    index, operands = map_of(access, "map"), _indices(access)
    for text, expression in zip(index.results, index.expressions, strict=True):
        # An affine map may multiply by a symbol, which then is no constant factor.
        if _NOT_LINEAR.search(text) or re.search(r"\* [(sd]", text):
            yield None
            continue
        constant = expression([0] * len(operands))
        factors = {v: expression([int(each is v) for each in operands]) - constant for v in operands}
        yield _AffineIndex(constant, {value: factor for value, factor in factors.items() if factor})
