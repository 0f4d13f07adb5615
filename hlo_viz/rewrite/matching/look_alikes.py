"""Finds the ops that XLA made anew, and that look like old ones but may give other values.

When `a / sqrt(y)` becomes `a * rsqrt(y)`, a broadcast stands in the middle of both. It is not one op that
lives on: taken for that, it would cut one rewrite into two, neither of which is true.
"""

from collections.abc import Collection, Mapping

from ...ir import Op, Value
from .module_index import is_fusion, label
from .pairing import Pairing


def look_alikes(pairing: Pairing, constants: Mapping[Value, Value]) -> list[Op]:
    """The paired ops of XLA's later dump whose values may differ from those of their old ops.

    An instruction that keeps its name gives the same value, unless another op moved past it. Any other is
    believed if it does the same to the same operands, or if it is the only new operand of an op that is
    believed. `constants` leads from each constant to the first that equals it.
    """
    doubted: dict[Op, None] = {}

    def is_same(was: Value, now: Value) -> bool:
        if now in constants:
            # An argument gives way to a constant only if it always held that.
            return was not in pairing.old.definer or constants[now] is constants.get(was)
        return pairing.values.get(now) is was and pairing.new.definer.get(now) not in doubted

    def new_operands(op: Op) -> set[Value]:
        olds, news = pairing.old.operands(pairing.ops[op]), pairing.new.operands(op)
        if len(olds) != len(news):
            return set(news)
        return {now for was, now in zip(olds, news, strict=True) if not is_same(was, now)}

    for op in pairing.new.ops:
        may_differ = _stays(pairing, op) and (_is_renamed(pairing, op) or _is_passed(pairing, op))
        if may_differ and (new_operands(op) or label(op) != label(pairing.ops[op])):
            doubted[op] = None
    for op in pairing.new.users_first(set(doubted)):
        # An op that computes may make up for a change in one operand by a change in another.
        if any(
            user.is_terminator or user.info.control_flow or len(new_operands(user)) == 1
            for user in _users_in_the_same_place(pairing, op, doubted)
        ):
            del doubted[op]
    return list(doubted)


def _stays(pairing: Pairing, op: Op) -> bool:
    """Whether it is a plain op that is paired, and did not move into a caller or a fusion."""
    old = pairing.ops.get(op)
    if not (old and old.results and op.results) or op.info.control_flow or is_fusion(op):
        return False
    return pairing.blocks.get(pairing.new.block[op]) is pairing.old.block[old]


def _is_renamed(pairing: Pairing, op: Op) -> bool:
    return pairing.ops[op].results[0].name != op.results[0].name


def _is_passed(pairing: Pairing, op: Op) -> bool:
    """Whether a kind of op that stood before it now stands after it, as in `(-x).sum() → -x.sum()`."""
    users = (user for user, _ in pairing.new.uses.get(op.results[0], ()))
    added = {user.name for user in users if user not in pairing.ops}
    if not added:
        return False
    taken = {pairing.values.get(value) for value in pairing.new.operands(op)}
    dropped = (value for value in pairing.old.operands(pairing.ops[op]) if value not in taken)
    return any(maker and maker.name in added for maker in map(pairing.old.definer.get, dropped))


def _users_in_the_same_place(pairing: Pairing, op: Op, doubted: Collection[Op]) -> list[Op]:
    """The believed ops that take `op` as the very operand which its old op was."""
    uses = (use for value in op.results for use in pairing.new.uses.get(value, ()))
    return [
        user
        for user, slot in uses
        if user in pairing.ops
        and user not in doubted
        and pairing.old.operand_definer(pairing.ops[user], slot) is pairing.ops[op]
    ]
