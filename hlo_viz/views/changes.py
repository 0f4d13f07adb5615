"""How the stepper finds its way among the changes of one step."""

from collections.abc import Sequence

from ..rewrite.changes import Change
from .messages import ChangeKind


def kinds(changes: Sequence[Change]) -> list[ChangeKind]:
    """The runs of changes that have one summary."""
    found: list[ChangeKind] = []
    for number, change in enumerate(changes):
        if found and found[-1]["summary"] == change.summary:
            found[-1]["count"] += 1
        else:
            found.append({"first": number, "count": 1, "summary": change.summary})
    return found


def change_numbers(changes: Sequence[Change]) -> dict[int, int]:
    """The change of each op that has one, by id. An op that several rewire goes with the first."""
    numbers: dict[int, int] = {}
    for number, change in enumerate(changes):
        for op in change.rewired:
            numbers.setdefault(op.id, number)
        for op in (*change.erased, *change.created, *change.updated):
            numbers[op.id] = number
    return numbers
