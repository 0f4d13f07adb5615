"""How the stepper finds its way among the changes of one step."""

from collections.abc import Sequence
from itertools import groupby

from ..rewrite.changes import Change
from .messages import ChangeKind


def kinds(changes: Sequence[Change]) -> list[ChangeKind]:
    alike = [list(run) for _, run in groupby(enumerate(changes), key=lambda each: each[1].summary)]
    return [{"first": run[0][0], "count": len(run), "summary": run[0][1].summary} for run in alike]


def change_numbers(changes: Sequence[Change]) -> dict[int, int]:
    """The change of each op that has one, by id. An op that several rewire goes with the first."""
    numbers: dict[int, int] = {}
    for number, change in enumerate(changes):
        for op in change.rewired:
            numbers.setdefault(op.id, number)
        for op in (*change.erased, *change.created, *change.updated):
            numbers[op.id] = number
    return numbers
