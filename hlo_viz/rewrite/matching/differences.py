"""What differs between two versions of a module that share their ids."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...ir import Op
from ...ir.phrases import counted

_NAMES_TO_LIST = 4


class Difference(NamedTuple):
    """The ops that one step changed.

    `moved` went to another block. It and `updated` pair an op as it was with the op as it is.
    """

    erased: list[Op]
    created: list[Op]
    moved: list[tuple[Op, Op]]
    updated: list[tuple[Op, Op]]


def difference(before: Op, after: Op) -> Difference:
    gone = {op.id: op for op in before.walk()}
    blocks = (block for owner in gone.values() if owner.regions for block in owner.blocks)
    homes = {op.id: block.id for block in blocks for op in block.ops}
    found = Difference([], [], [], [])
    pending: list[tuple[Op, int | None]] = [(after, None)]
    while pending:
        op, home = pending.pop()
        old = gone.pop(op.id, None)
        if old is None:
            found.created.append(op)
        elif homes.get(op.id) != home:
            found.moved.append((old, op))
        elif old is not op and not old.has_same_head(op):
            found.updated.append((old, op))
        if op.regions:
            pending += reversed([(child, block.id) for block in op.blocks for child in block.ops])
    found.erased.extend(gone.values())
    return found


def in_words(found: Difference) -> str:
    """The difference as in "erased 1 arith.addf; updated 1 scf.yield"."""
    kept = {"moved": [op for op, _ in found.moved], "updated": [op for op, _ in found.updated]}
    changes = {"erased": found.erased, "created": found.created, **kept}
    return "; ".join(f"{verb} {tally(op.name for op in ops)}" for verb, ops in changes.items() if ops)


def tally(names: Iterable[str]) -> str:
    """The commonest names with their counts, as in "1 add, 4 copy ops, 2 functions and 3 more"."""
    counts = Counter(names)
    common = counts.most_common(_NAMES_TO_LIST)
    others = counts.total() - sum(count for _, count in common)
    listed = ", ".join(_counted(count, name) for name, count in common)
    return f"{listed} and {others} more" if others else listed


def _counted(count: int, name: str) -> str:
    """A count of ops. An op's name takes no plural, and words such as "over rows" may follow it."""
    kind, space, rest = name.partition(" ")
    if count == 1 or kind == "function":
        return counted(count, name)
    return f"{count:,} {kind} ops{space}{rest}"
