"""A collective's operand and result as a reader knows them, past the ops that only rearrange them."""

from typing import NamedTuple

import numpy as np

from ....execute.devices.collectives import dimension_of
from ....ir import Graph, Op, Value
from ....ir.collectives import kind_of
from .moves import ends_of

_REARRANGING = "copy", "reshape", "transpose", "bitcast"
_LARGEST = 2**24


class ExchangeSide(NamedTuple):
    """What a device has before a collective, or gets from it.

    `is_across` says how the devices' parts lie in `value`, where that is not as in the op's own.
    """

    value: Value
    is_across: bool | None = None


class ExchangeView(NamedTuple):
    """A collective as it is drawn.

    `subject` is what is sent, in words. If it `is_cut_after`, each device keeps some of the result.
    """

    subject: str
    has: ExchangeSide
    gets: ExchangeSide
    is_cut_after: bool


def view_of(graph: Graph, op: Op) -> ExchangeView:
    operand, result = ends_of(op)
    after = _rearrangements(graph, result)
    last = after[-1].result if after else result
    has, gets = ExchangeSide(operand), ExchangeSide(result)
    if kind_of(op) == "all_to_all" and "split_dimension" in op.attributes and result.type.size <= _LARGEST:
        # XLA gives the parts a dimension of their own first, and folds it away after.
        count, maker = op.attr("split_count"), graph.definer(operand)
        if maker and maker.short_name == "reshape":
            parts = _parts(operand, dimension_of(op, "split_dimension"), count)
            has = _side(maker.operands[0], parts.reshape(maker.operands[0].type.static_dims), count) or has
        parts = _parts(result, dimension_of(op, "concat_dimension"), count)
        for each in after:
            if each.short_name == "transpose":
                parts = parts.transpose(each.ints("permutation"))
            else:
                parts = parts.reshape(each.result.type.static_dims)
        gets = _side(last, parts, count) or gets
    is_cut_after = [user.short_name for user in graph.users(last)] == ["dynamic_slice"]
    return ExchangeView(_subject(graph, operand), has, gets, is_cut_after)


def _subject(graph: Graph, value: Value) -> str:
    is_part = False
    while (maker := graph.definer(value)) and maker.short_name in (*_REARRANGING, "slice"):
        value, is_part = maker.operands[0], is_part or maker.short_name == "slice"
    whole = f"{maker.short_name}'s result" if maker else str(value)
    return f"a part of {whole}" if is_part else whole


def _rearrangements(graph: Graph, value: Value) -> list[Op]:
    chain: list[Op] = []
    while True:
        users = list(graph.users(value))
        if len(users) != 1 or users[0].short_name not in ("copy", "reshape", "transpose"):
            return chain
        chain.append(users[0])
        value = users[0].result


def _parts(value: Value, axis: int, count: int) -> np.ndarray:
    """The number of the part that each element is in."""
    shape = value.type.static_dims
    numbers = np.repeat(np.arange(count, dtype="u1"), shape[axis] // count)
    return np.broadcast_to(numbers.reshape(-1, *[1] * (len(shape) - axis - 1)), shape)


def _side(value: Value, parts: np.ndarray, count: int) -> ExchangeSide | None:
    """Describes how the parts lie, if they lie in order, one above the other or side by side."""
    if not parts.ndim:
        return None
    for axis in (0, parts.ndim - 1):
        if parts.shape[axis] % count == 0 and np.array_equal(parts, _parts(value, axis, count)):
            return ExchangeSide(value, axis == parts.ndim - 1)
    return None
