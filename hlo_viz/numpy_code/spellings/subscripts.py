"""What stands between the square brackets of a slice."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...ir import Op, Value
from ...ir.types import Shape
from ..expressions import Expression, Piece, joined, listed
from ..writer import Writer

# Stands in a static list for an entry that an operand gives.
_DYNAMIC = -(2**63)
Index = Expression | int


class Range(NamedTuple):
    """Part of a dimension that is `extent` long. A size of None picks one element, and drops it."""

    start: Index
    size: Index | None
    step: Index = 1
    extent: int | None = None

    def piece(self, w: Writer) -> Piece:
        start, size, step, extent = self
        if size is None:
            return start
        if isinstance(start, int) and isinstance(size, int) and isinstance(step, int):
            stop = start + size * step
            end = "" if stop < 0 or (extent is not None and stop >= extent) else stop
            return f"{start or ''}:{end}" + ("" if step == 1 else f":{step}")
        if isinstance(step, int) and step < 0:
            raise ValueError("a slice that runs backwards may end before the first element")
        length: Index = size
        if isinstance(size, int) and isinstance(step, int):
            length = size * step
        elif step != 1:
            length = w.code("{0} * {1}", size, step)
        end_code = length if start == 0 else w.code("{0} + {1}", start, length)
        pieces = ["" if start == 0 else start, ":", end_code]
        return joined(*pieces) if step == 1 else joined(*pieces, ":", step)


class Subscript(NamedTuple):
    """An array, and the part of each of its dimensions that is taken."""

    array: Expression
    ranges: tuple[Range, ...]

    @staticmethod
    def of(array: Expression, shape: Sequence[int]) -> Subscript:
        return Subscript(array, tuple(Range(0, size, 1, size) for size in shape))

    def reduced_to(self, shape: Shape) -> Subscript | None:
        """The subscript with dimensions of size 1 dropped, the first ones first, if that gives the shape."""
        wanted, ranges = list(shape), list(self.ranges)
        spare = len([each for each in ranges if each.size is not None]) - len(wanted)
        for place, each in enumerate(ranges):
            if each.size is None:
                continue
            if each.size == 1 and spare > 0 and wanted[:1] != [1]:
                ranges[place] = each._replace(size=None)
                spare -= 1
            elif not wanted or wanted.pop(0) not in (each.size, None):
                return None
        return None if wanted else Subscript(self.array, tuple(ranges))

    def items(self, w: Writer) -> Piece:
        pieces = [each.piece(w) for each in self.ranges]
        while pieces and pieces[-1] == ":":
            pieces.pop()
        if len(pieces) == len(self.ranges) > 2 and all(piece == ":" for piece in pieces[:-1]):
            pieces[:-1] = ["..."]
        return listed(pieces) if pieces else "..."

    def code(self, w: Writer) -> Expression:
        items = self.items(w)
        return self.array if items == "..." else w.code("{0}[{1}]", self.array, items)


def bind_slice(w: Writer, op: Op, subscript: Subscript) -> None:
    """Makes a subscript the op's result, and notes it, so that a reshape can drop a dimension in it."""
    code = subscript.code(w)
    w.bind(op.result, code)
    if not code.is_atomic:
        w.notes[w.lazy(op.result).variable] = subscript


def index_of(w: Writer, value: Value) -> Index:
    code = w.lazy(value)
    return code.number if type(code.number) is int else code


def indices(w: Writer, values: Iterable[Value]) -> Piece:
    codes = [w.lazy(value) for value in values]
    return listed(codes) if codes else "()"


def mixed(w: Writer, static: Iterable[int | None], dynamic: Iterator[Value]) -> list[Index]:
    """A static list whose dynamic entries are filled in from the next operands."""
    entries = list(static)
    given = list(islice(dynamic, entries.count(None) + entries.count(_DYNAMIC)))
    return [index_of(w, given.pop(0)) if entry is None or entry == _DYNAMIC else entry for entry in entries]


def segments(op: Op) -> list[tuple[Value, ...]]:
    """An op's operands, in the groups that `operandSegmentSizes` gives."""
    rest = iter(op.operands)
    return [tuple(islice(rest, count)) for count in op.ints("operandSegmentSizes", ())]


def window(
    array: Expression,
    shape: Shape,
    starts: Sequence[Index],
    sizes: Sequence[Index],
    steps: Sequence[Index] = (),
) -> Subscript:
    """A subscript from `starts`.

    The sizes and steps are the last dimensions', and the others give one element.
    """
    lacking = len(starts) - len(sizes)
    all_sizes = [*[None] * lacking, *sizes]
    all_steps = [*[1] * (len(starts) - len(steps)), *steps]
    ranges = tuple(map(Range, starts, all_sizes, all_steps, shape))
    return Subscript(
        array, ranges + tuple(Range(0, size, 1, size) for size in shape[len(starts) :] if size is not None)
    )
