"""What a lowered sort starts from, and each comparison that its loops make."""

from dataclasses import dataclass
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from ....errors import HloVizError
from ....ir import Op
from ....ir.phrases import counted
from ....rewrite import Step
from ...graph.labels import told_apart, value_label
from ...run import Run
from ..common.first_run import Watch, first_run, real_numbers

_MAX_BARS = 48
_MAX_LANES = 3
_MAX_COMPARISONS = 1000
_LOWEST_BAR = 0.12
_VISIBLE_DIFFERENCE = 0.01
_LONGEST_NUMBER = 24


@dataclass(frozen=True, eq=False)
class SortElement:
    """One element that is sorted.

    `labels` has one for each operand. `twin` is its place among equal keys, from 1, and 0 if alone.
    """

    labels: list[str]
    key: str
    height: float
    twin: int
    is_nan: bool


@dataclass(frozen=True)
class SortComparison:
    """One comparison of two neighbours. `counters` are the loops', and the last is the place of `a`."""

    lane: int
    counters: list[int]
    a: SortElement
    b: SortElement
    a_first: bool
    b_first: bool
    swap: bool

    @property
    def is_stopped_by_nan(self) -> bool:
        return self.a.is_nan != self.b.is_nan and not (self.a_first or self.b_first)


class Sorting:
    """The run of a lowered sort.

    A lane is one row along the sorted dimension. `keys` are the operands that the comparator reads.
    """

    def __init__(self, step: Step, run: Run) -> None:
        roles, root = step.roles, step.edit.root
        loops, (negation,), (both,), (branch,) = (roles[n] for n in ("loop", "not_ab", "swap", "ordered"))
        seen = first_run(run, step.after, Watch([negation, both], branch, _MAX_COMPARISONS, whole=loops[0]))
        negations, boths, branches, ended = map(seen.of, (negation, both, branch, loops[0]))
        if not branches and not ended:
            raise HloVizError(f"The run stopped in the first comparison: {seen.problem}")

        carried = loops[-1].regions[0].block.arguments[1:]
        data = [branches[0].arguments[value.id] for value in carried] if branches else ended[0].results
        shape = data[0].shape
        self._axis = axis = root.attr("dimension", -1) % len(shape)
        self._length, others = shape[axis], shape[:axis] + shape[axis + 1 :]
        self._lane_count, self._run_notes = prod(others), seen.notes
        self._places = list(islice(np.ndindex(others), _MAX_LANES))
        self.operands, self.keys = [str(operand) for operand in root.operands], _keys(root)
        self.lanes = [
            _elements([np.moveaxis(array, axis, -1)[place][:_MAX_BARS] for array in data], self.keys)
            for place in self._places
        ]
        self.trips = [*shape, max(self._length - 1, 0)]
        self.has_ended = bool(ended) and self._length <= _MAX_BARS
        counters = [loop.regions[0].block.arguments[0] for loop in loops]
        self._answers = [
            (
                [int(taken.arguments[counter.id]) for counter in counters],
                [bool(negated.operands[0]), bool(joined.operands[1]), bool(taken.operands[0])],
            )
            for negated, joined, taken in zip(negations, boths, branches, strict=False)
        ]

    def replay(self, lanes: int) -> tuple[list[SortComparison], list[list[SortElement]]]:
        """Returns the comparisons in the first lanes, as far as the bars go, and the lanes' new orders."""
        comparisons, orders = [], [list(lane) for lane in self.lanes[:lanes]]
        for counters, (a_first, b_first, swap) in self._answers:
            place, j = (*counters[: self._axis], *counters[self._axis + 1 : -1]), counters[-1]
            if j + 1 >= _MAX_BARS:
                break
            if place in self._places[:lanes]:
                lane = self._places.index(place)
                a, b = orders[lane][j : j + 2]
                comparisons.append(SortComparison(lane, counters, a, b, a_first, b_first, swap))
                orders[lane][j : j + 2] = (b, a) if swap else (a, b)
        return comparisons, orders

    def lane_label(self, lane: int) -> str:
        place, axis = self._places[lane], self._axis
        return f"[{', '.join(map(str, [*place[:axis], ':', *place[axis:]]))}]" if place else ""

    def notes(self, lanes: int, operands: int, comparisons: int) -> list[str]:
        """Says what is left out when that many of each are shown."""
        counts = (
            (lanes, self._lane_count, "lanes"),
            (_MAX_BARS, self._length, "elements"),
            (operands, len(self.operands), "operands"),
        )
        notes = [f"Drawn: {shown} of {total:,} {noun}." for shown, total, noun in counts if shown < total]
        if comparisons < (total := self._lane_count * self._length * (self._length - 1)):
            notes.append(f"This plays {comparisons:,} of the {counted(total, 'comparison')}.")
        return notes + self._run_notes


def _keys(sort: Op) -> list[int]:
    """The operands that the comparator reads. It takes two arguments for each."""
    read = {operand for op in sort.walk() for operand in op.operands}
    arguments = sort.regions[0].block.arguments
    return sorted({at // 2 for at, argument in enumerate(arguments) if argument in read}) or [0]


def _elements(arrays: list[Any], keys: list[int]) -> list[SortElement]:
    labels = []
    for array in arrays:
        apart = told_apart(array.tolist())
        labels.append([value_label(number, _LONGEST_NUMBER, apart) for number in array.tolist()])
    tuples = list(zip(*(arrays[key].tolist() for key in keys), strict=True))
    elements = []
    for at, height in enumerate(_heights([arrays[key] for key in keys])):
        key = ", ".join(labels[key][at] for key in keys)
        elements.append(
            SortElement(
                [row[at] for row in labels],
                f"({key})" if len(keys) > 1 else key,
                float(height),
                tuples[: at + 1].count(tuples[at]) if tuples.count(tuples[at]) > 1 else 0,
                any(number != number for number in tuples[at]),
            )
        )
    return elements


def _heights(keys: list[Any]) -> Any:
    """The bars' heights: to scale, or by rank if two keys would look alike or one is not finite."""
    parts = [part for key in keys for part in ((key.real, key.imag) if np.iscomplexobj(key) else (key,))]
    columns = [part if part.dtype.kind in "iu" else real_numbers(part) for part in parts]
    each_ranks = np.stack([np.unique(column, return_inverse=True)[1] for column in columns], axis=1)
    distinct, firsts, ranks = np.unique(each_ranks, axis=0, return_index=True, return_inverse=True)
    if len(distinct) < 2:
        return np.full(len(ranks), 0.6)
    with np.errstate(all="ignore"):
        numbers = real_numbers(columns[0])[firsts]
        low = min(numbers[0], 0)
        shares = (numbers - low) / (numbers[-1] - low)
        if not (np.diff(shares) >= _VISIBLE_DIFFERENCE).all():
            shares = np.linspace(0, 1, len(distinct))
    return _LOWEST_BAR + (1 - _LOWEST_BAR) * shares[ranks.ravel()]
