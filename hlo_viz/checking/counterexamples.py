"""An input on which two programs disagree, and its few lines of text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..execute.dialects.numbers import working_type
from ..ir.syntax import shorten
from ..ir.types import element_name
from .compare.edges import differ_in_sign, is_special
from .compare.floats import unequal
from .programs.arrays import is_array

_SHOWN_WHOLE, _NEIGHBOURS = 9, 7
_SHOWN_INPUTS, _SHOWN_OTHERS, _NAMED_IN_A_CONDITION = 5, 3, 3
_LABEL_WIDTH = 32
_LISTED_EXCEPTIONS = 6


class Tally(NamedTuple):
    """How many of the elements of one output differ."""

    place: str
    differing: int
    size: int


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """Arguments of `function` on which the programs before and after a step disagree.

    `before[result]` and `after[result]` first differ at `index`, which is None if their shapes do. `place`
    names that output: a result, a memref argument, what it prints, or an argument of an outside call.
    `others` counts the elements that differ there and elsewhere. If the program fails after the step, `error`
    says how, and `after` is empty. If the output is `undefined` after it, that says why. For an edge,
    `condition` names it, as in "x = inf". `inputs` have `names`, and are the user's arrays if `is_own`.

    A verdict's `suspect` is the one kind that has no `is_output`: it holds the operands and a result of the
    rewritten ops.
    """

    function: str
    inputs: tuple[Any, ...]
    before: tuple[Any, ...]
    after: tuple[Any, ...]
    result: int = 0
    index: tuple[int, ...] | None = None
    place: str = ""
    is_output: bool = True
    error: str = ""
    condition: str = ""
    undefined: str = ""
    names: tuple[str, ...] = ()
    others: tuple[Tally, ...] = ()
    is_own: bool = False
    sides: tuple[str, str] = ("before", "after")

    @property
    def where(self) -> str:
        if self.index is None:
            return self.place if self.undefined else f"{self.place}, in shape"
        return f"{self.place}, index {list(self.index)}" if self.index else self.place

    @property
    def heading(self) -> str:
        """The difference in one line, which cites at most one element."""
        if self.error:
            fault = f"differs in {self.place}" if self.place else "fails after the step"
            return f"@{self.function} {fault}: {self.error}"
        if self.index is None and self.undefined:
            return f"@{self.function} is undefined after the step"
        heading = f"@{self.function} differs at {self.where}"
        if self.index is None:
            return heading
        before, after = (side[self.result][self.index] for side in (self.before, self.after))
        now = "undefined" if self.undefined else after
        return f"{heading}: {before!s} {self.sides[0]}, {now!s} {self.sides[1]}"

    def __str__(self) -> str:
        shown: Any = self.before[self.result] if self.result < len(self.before) else None
        shape = np.shape(shown) if self.index is not None else None
        names = self.names or [f"input {number}" for number in range(len(self.inputs))]
        inputs = list(zip(names, self.inputs, strict=False))
        if len(inputs) > _SHOWN_INPUTS:
            inputs = _most_telling(inputs, self.place, shape)
        rows = [_input_row(name, x, self.index if np.shape(x) == shape else None) for name, x in inputs]
        if len(inputs) < len(self.inputs):
            rows.append(("…", "", f"{len(self.inputs) - len(inputs):,} more, in counterexample.inputs"))
        if shown is not None:
            rows.append(_row(self.sides[0], shown, self.index))
        if self.after and not self.undefined:
            rows.append(_row(self.sides[1], self.after[self.result], self.index))
        return "\n".join([self.heading, *_table(rows), *self._tallies()])

    __repr__ = __str__

    def _tallies(self) -> list[str]:
        if len(self.others) < 2 and all(each.size <= _SHOWN_WHOLE for each in self.others):
            return []
        listed = [f"{n:,} of {size:,} in {place}" for place, n, size in self.others[:_SHOWN_OTHERS]]
        if more := len(self.others[_SHOWN_OTHERS:]):
            listed.append(f"and some in {more:,} more")
        return [f"Elements that differ: {'; '.join(listed)}."]


def condition(names: Sequence[str], arguments: Sequence[Any], *, is_elementwise: bool) -> str:
    """An input in a few words, as in "x = inf", or "x[2] = inf" if it matters which element that is."""
    arrays = [(name, x) for name, x in zip(names, arguments, strict=False) if is_array(x) and x.size]
    special = [(name, x, np.argmax(is_special(x))) for name, x in arrays if is_special(x).any()]
    # A plain input has zeros wherever the value does not matter.
    telling = [(name, x) for name, x in arrays if len(arrays) <= _NAMED_IN_A_CONDITION or x.any()]
    shown = special or [(name, x, _telling_place(x)) for name, x in telling or arrays]
    said = []
    for name, x, place in shown[:_NAMED_IN_A_CONDITION]:
        flat = np.ravel(x)
        if not is_elementwise and unequal(flat, flat[place : place + 1]).any():
            name += str(list(map(int, np.unravel_index(place, x.shape))))
        said.append(f"{name} = {flat[place]!s}")
    if len(shown) > len(said):
        said.append("…")
    return ", ".join(said)


def _telling_place(x: Any) -> Any:
    """The flat index of the element that is furthest from 1, but for zeros."""
    numbers = np.ravel(x).astype(complex)
    return np.argmax(np.where(numbers == 0, -1, np.abs(np.log(np.abs(numbers))) + (numbers.real < 0)))


def _most_telling(inputs: list[tuple[str, Any]], place: str, shape: object) -> list[tuple[str, Any]]:
    """The few inputs that are worth showing.

    Those whose path ends as the result's does come first, then those of its shape, and all zeros last.
    """
    path = place.partition("[")[2]

    def rank(number: int) -> tuple[bool, ...]:
        name, x = inputs[number]
        ending = name.partition("[")[2]
        is_namesake = bool(ending) and path.endswith(ending)
        return not is_namesake, not (is_array(x) and x.any()), np.shape(x) != shape

    best = sorted(range(len(inputs)), key=rank)[: _SHOWN_INPUTS - 1]
    return [inputs[number] for number in sorted(best)]


def _input_row(label: str, x: Any, index: tuple[int, ...] | None) -> tuple[str, str, str]:
    """The row of an input. Any element may be the cause, so it tells all of them, or that it does not."""
    label, type, numbers = _row(label, x, index)
    if not is_array(x) or x.size <= _SHOWN_WHOLE:
        return label, type, numbers
    flat = np.ravel(x)
    # If so few elements stand out, one of these does not.
    for usual in flat[: _LISTED_EXCEPTIONS + 1, None]:
        is_odd = unequal(flat, usual) | differ_in_sign(flat, usual)
        if np.count_nonzero(is_odd) <= min(_LISTED_EXCEPTIONS, x.size // 2):
            places = np.argwhere(is_odd.reshape(x.shape)).tolist()
            odd = ", ".join(f"{at} = {_numbers(np.asarray(x[tuple(at)], x.dtype))}" for at in places)
            rest = _numbers(usual.reshape(()))
            return label, type, f"{rest} but for {odd}" if odd else f"{rest} throughout"
    return label, type, f"{numbers}; the rest is not shown"


def _row(label: str, x: Any, index: tuple[int, ...] | None) -> tuple[str, str, str]:
    """An array's label, type and numbers.

    A large array shows the neighbours of `index`, or else of its first element that is not zero.
    """
    if not is_array(x):
        return label, "", shorten(str(x))
    type = "".join(f"{size}x" for size in x.shape) + ("" if x.dtype.kind == "O" else element_name(x.dtype))
    if x.size <= _SHOWN_WHOLE:
        return label, type, _numbers(x)
    index = index or tuple(map(int, np.unravel_index(np.argmax(x != 0), x.shape)))
    axis = max(axis for axis, size in enumerate(x.shape) if size > 1)
    start = max(min(index[axis] - _NEIGHBOURS // 2, x.shape[axis] - _NEIGHBOURS), 0)
    outer, inner = index[:axis], index[axis + 1 :]
    part = x[(*outer, slice(start, start + _NEIGHBOURS), *inner)]
    where = ", ".join([*map(str, outer), f"{start}:{start + part.size}", *map(str, inner)])
    return label, type, f"at [{where}]: {_numbers(part)}"


def _numbers(x: Any) -> str:
    if np.ndim(x) == 0:
        return str(np.asarray(x).astype(working_type(x.dtype))[()])
    return f"[{', '.join(_numbers(np.asarray(each, x.dtype)) for each in x)}]"


def _table(rows: Sequence[tuple[str, str, str]]) -> list[str]:
    rows = [(shorten(label, _LABEL_WIDTH), type, numbers) for label, type, numbers in rows]
    labels, types = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
    return [f"{label:<{labels}}  {type:<{types}}  {numbers}" for label, type, numbers in rows]
