"""Which part of which device's operand a collective puts where in which device's result."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....execute.devices.collectives import dimension_of, group_of, sources_of
from ....ir import Op, Value
from ....ir.collectives import kind_of


class ArrayPart(NamedTuple):
    """Number `place` of `total` equal parts of an array, which lie side by side or one above the other."""

    place: int = 0
    total: int = 1
    is_across: bool = False


class Transfer(NamedTuple):
    sender: int
    sent: ArrayPart
    receiver: int
    received: ArrayPart


def is_a_reduction(op: Op) -> bool:
    return kind_of(op) in ("all_reduce", "reduce_scatter")


def _has_an_operand_for_each(op: Op) -> bool:
    return kind_of(op) == "all_to_all" and not {"split_dimension", "dimensions"} & op.attributes.keys()


def ends_of(op: Op) -> tuple[Value, Value]:
    """A collective's first operand, and the result that it becomes.

    An op that only starts a collective gives its operands back, ahead of its results.
    """
    return op.operands[0], op.results[0 if len(op.results) == len(op.operands) else len(op.operands)]


def sheet_of(op: Op, value: Value) -> tuple[int, int]:
    """The rows and columns with which an operand or a result is drawn."""
    *leading, last = value.type.static_dims or (1,)
    rows = max(math.prod(leading), 1)
    if _has_an_operand_for_each(op):
        rows *= len(op.operands)
    return rows, max(last, 1)


def moves_of(op: Op, devices: int) -> Iterator[Transfer]:
    if kind_of(op) == "collective_permute":
        yield from (
            Transfer(source, ArrayPart(), target, ArrayPart()) for target, source in sources_of(op).items()
        )
        return
    for receiver in range(devices):
        group = group_of(op, receiver, devices) or []
        senders = group[:1] if kind_of(op) == "collective_broadcast" else group
        for sender in senders:
            sent, received = _parts(op, group, sender, receiver)
            yield Transfer(sender, sent, receiver, received)


def _parts(op: Op, group: Sequence[int], sender: int, receiver: int) -> tuple[ArrayPart, ArrayPart]:
    def part(device: int, attribute: str) -> ArrayPart:
        is_across = (
            not _has_an_operand_for_each(op) and dimension_of(op, attribute) == op.operands[0].type.rank - 1
        )
        return ArrayPart(group.index(device), len(group), is_across)

    match kind_of(op):
        case "all_gather":
            return ArrayPart(), part(sender, "all_gather_dim")
        case "reduce_scatter":
            return part(receiver, "scatter_dimension"), ArrayPart()
        case "all_to_all":
            return part(receiver, "split_dimension"), part(sender, "concat_dimension")
    return ArrayPart(), ArrayPart()
