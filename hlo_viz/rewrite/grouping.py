"""Which of a pass's changed ops belong together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from ..ir import Graph, Op
from ..ir.known_function_ops import CALLS
from .effects import is_there_for_its_effects
from .joints import traded_operands

if TYPE_CHECKING:
    from .steps import Step

_LONGEST_REUSE = 3


def grouped(
    step: Step, kept: Sequence[Op], updated: Sequence[Op]
) -> tuple[Groups, list[tuple[Op, list[int]]]]:
    """The groups of changed ops, and each kept op with a member of each group that gave it a new operand."""
    before, after, erased, created = step.graph_before, step.graph_after, step.erased, step.created
    groups = Groups(op.id for op in (*erased, *created, *updated))
    # Ops that move into a new region go with its op, whatever they are wired to: each fusion is a change.
    moved = {op.id for op in updated if before.placement(op.id).block != after.placement(op.id).block}
    apart = moved | {parent.id for parent in map(after.parent, moved) if parent}
    _join_neighbours(groups, before, after, [*erased, *updated], apart)
    _join_neighbours(groups, after, before, [*created, *updated], apart)
    branching: dict[int, int] = {}
    for op in (*created, *updated):
        # New blocks in an old op are one web of branches.
        parent = after.parent(op.id)
        if parent and parent.id in before and _block_count(parent) > _block_count(before.header(parent.id)):
            groups.join(branching.setdefault(parent.id, op.id), op.id)
    copied: set[int] = set()
    guesses: list[tuple[int, int]] = []
    for new, old in step.origins.items():
        # Or all the places that one function is inlined at, or one op is copied to, would be one change.
        is_a_copy = after.placement(new).parent in apart and (old in after or old in copied)
        if old in before and not is_a_copy and _function(before, old) == _function(after, new):
            copied.add(old)
            if _is_arithmetic(after.header(new)):
                guesses.append((old, new))
            else:
                groups.join(old, new)
    # No value ties an op that acts on memory to those that do its work now.
    for new, olds in step.all_origins.items():
        if new in apart:
            continue
        for old in olds[1:]:
            if old in groups and is_there_for_its_effects(before.op(old)):
                groups.join(old, new)
    _join_calls_of_new_functions(groups, after, [*created, *updated])
    rewirings = [(op, _join_replacements(groups, step, op, apart)) for op in kept]
    _join_halves(groups, step, guesses)
    _join_traded_operands(groups, step, rewirings)
    _join_through_reused_ops(groups, step, rewirings)
    _join_regrouped_ops(
        after, [(op, causes) for op, causes in rewirings if op.id in causes and op.id not in groups]
    )
    return groups, rewirings


class Groups:
    """Union-find over op ids. Joining an id that it was not given does nothing."""

    def __init__(self, ids: Iterable[int]) -> None:
        self._leaders = {id: id for id in ids}

    def __contains__(self, id: int) -> bool:
        return id in self._leaders

    def find(self, id: int) -> int:
        while (leader := self._leaders.get(id, id)) != id:
            self._leaders[id] = self._leaders[leader]  # The next search is shorter.
            id = self._leaders[id]
        return id

    def join(self, first: int, second: int) -> None:
        if first in self and second in self:
            self._leaders[self.find(second)] = self.find(first)


def _block_count(op: Op) -> int:
    return sum(len(region.blocks) for region in op.regions)


def _function(graph: Graph, op_id: int) -> int:
    """The id of the module's own op that is, or holds, this one."""
    outwards = [op_id, *(op.id for op in graph.ancestors(op_id))]
    return outwards[-2] if len(outwards) > 1 else op_id


def _join_neighbours(groups: Groups, graph: Graph, other: Graph, ops: Iterable[Op], apart: set[int]) -> None:
    """Joins ops with their parents and definers. A constant goes with its first user alone."""
    claimed = set(apart)
    for op in ops:
        parent = graph.parent(op.id)
        if parent and not (parent.name == "func.func" and parent.id in other):
            groups.join(parent.id, op.id)
        for definer in filter(None, map(graph.definer, graph.header(op.id).operands)):
            if definer.id not in claimed and (
                op.id not in apart or (definer.id not in other and op.id in other)
            ):
                groups.join(definer.id, op.id)
            if _is_a_constant(graph, definer):
                claimed.add(definer.id)


def _is_a_constant(graph: Graph, op: Op) -> bool:
    """Whether it is a constant, or XLA's broadcast of one."""
    if op.short_name == "broadcast_in_dim" and op.operands:
        op = graph.definer(op.operands[0]) or op
    return op.info.constant


def _join_calls_of_new_functions(groups: Groups, after: Graph, ops: Iterable[Op]) -> None:
    for op in ops:
        if op.name in CALLS and (function := after.symbol(after.header(op.id).attr("callee"))):
            groups.join(op.id, function.id)


def _join_replacements(groups: Groups, step: Step, op: Op, apart: set[int]) -> list[int]:
    """Ties what an op used to take to what it takes now. Returns an id for each operand that changed."""
    before, after = step.graph_before, step.graph_after
    causes = []
    for old, new in zip(before.header(op.id).operands, after.header(op.id).operands, strict=False):
        if old.id != new.id:
            ends = [
                each.id for each in (before.definer(old), after.definer(new)) if each and each.id in groups
            ]
            # A new constant may stand in for many old ops that have nothing to do with each other.
            is_shared = (
                len(ends) == 2 and after.header(ends[1]).info.constant and groups.find(ends[1]) != ends[1]
            )
            # A fusion may take its own copy of an op that moves into another.
            if len(ends) == 2 and not is_shared and not (op.id in apart and ends[0] in apart):
                groups.join(*ends)
            causes.append(ends[0] if ends else op.id)
    return causes


def _is_arithmetic(op: Op) -> bool:
    return op.info.elementwise or op.info.broadcasts or op.info.constant


def _join_halves(groups: Groups, step: Step, origins: list[tuple[int, int]]) -> None:
    """Joins new ops with their origins, unless the wires show that each is in a whole rewrite of its own."""
    erasing, creating = ({groups.find(op.id) for op in ops} for ops in (step.erased, step.created))
    wholes = erasing & creating
    for old, new in [pair for pair in origins if not wholes.issuperset(map(groups.find, pair))]:
        groups.join(old, new)


def _join_traded_operands(groups: Groups, step: Step, rewirings: list[tuple[Op, list[int]]]) -> None:
    """Joins the changes that give one op new operands which may make up for each other."""
    before, after = step.graph_before, step.graph_after
    for op, causes in rewirings:
        if len(causes) < 2:
            continue
        pairs = zip(before.header(op.id).operands, after.header(op.id).operands, strict=False)
        places = [place for place, (old, new) in enumerate(pairs) if old.id != new.id]
        traded = [places.index(place) for place in traded_operands(before, after, op)]
        members = [causes[index] for index in traded if causes[index] in groups]
        if members:
            for index in traded:
                groups.join(members[0], causes[index])
                causes[index] = members[0]


def _join_through_reused_ops(groups: Groups, step: Step, rewirings: list[tuple[Op, list[int]]]) -> None:
    """Joins the changes on both sides of a kept op that is put to a new use.

    An op with a new operand and only new users gives another value now, so neither half stands alone.
    """
    before, after = step.graph_before, step.graph_after
    causes = {op.id: found for op, found in rewirings if found}

    def causes_of_taking(user: Op, op: Op) -> list[int]:
        pairs = zip(before.header(user.id).operands, user.operands, strict=False)
        taken = [new for old, new in pairs if old.id != new.id]
        return [cause for value, cause in zip(taken, causes[user.id], strict=True) if value in op.results]

    def has_old_users(op: Op) -> bool:
        results = before.header(op.id).results
        return any(user.id in after for value in results for user in before.users(value))

    for op_id, own in causes.items():
        op = after.header(op_id)
        definers = [after.definer(value) for value in op.operands]
        new = [each for each in definers if each and each.id not in before]
        is_of_a_constant = op.info.broadcasts and all(each and each.info.constant for each in definers)
        # A factor made of two others changes what follows it too, up to where one of them used to be.
        is_regrouped = op.info.broadcasts and any(
            len(each.operands) > 1 and each.info.elementwise for each in new
        )
        is_put_in = any(cause not in before for cause in own)
        # An op may sink past this one, as `-` does past a sum.
        dropped = (
            before.definer(value) for value in before.header(op_id).operands if value not in op.operands
        )
        gone = {each.name for each in dropped if each}
        users = list(islice((user for value in op.results for user in after.users(value)), 2))
        if users and users[0].name in gone and not any(user.id in before for user in users):
            groups.join(own[0], users[0].id)
            own[0] = users[0].id
        if op_id in groups or op.regions or not (is_regrouped or is_put_in or is_of_a_constant):
            continue
        for _ in range(_LONGEST_REUSE if is_regrouped else 1):
            users = list(islice((user for value in op.results for user in after.users(value)), 2))
            if users and not has_old_users(op):
                if users[0].id in groups and is_of_a_constant:
                    groups.join(own[0], users[0].id)
                elif users[0].id in causes and (is_put_in or is_regrouped):
                    for other in causes_of_taking(users[0], op):
                        groups.join(own[0], other)
            if len(users) != 1 or users[0].id not in before or users[0].regions:
                break
            op = users[0]


def _join_regrouped_ops(after: Graph, rewirings: list[tuple[Op, list[int]]]) -> None:
    """Gives one cause to neighbours that only trade operands, as when brackets move."""
    leaders: dict[int, int] = {}
    for op, causes in rewirings:
        definers = filter(None, map(after.definer, after.header(op.id).operands))
        leaders[op.id] = next((leaders[each.id] for each in definers if each.id in leaders), op.id)
        causes[:] = [leaders[op.id] if cause == op.id else cause for cause in causes]
