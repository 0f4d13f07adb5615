"""A step as the separate places that it changed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from ..ir import Graph, Op, Value
from ..numpy_code import Formula, formula
from .effects import is_there_for_its_effects

if TYPE_CHECKING:
    from .steps import Step

_LONGEST_REUSE = 3


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    """One connected group of changed ops.

    `updated` ops stay, but move or get another type or attribute. `rewired` ops only take other operands.
    Changes of one shape have the same `summary`.
    """

    erased: tuple[Op, ...]
    created: tuple[Op, ...]
    updated: tuple[Op, ...]
    rewired: tuple[Op, ...]
    summary: str
    graph_before: Graph
    graph_after: Graph

    @property
    def formula(self) -> str:
        """What it did, in one line of NumPy, such as `log(exp(x)) → x`."""
        return self._formula.text

    @property
    def letters(self) -> dict[Value, str]:
        """The names that the formula made up for values. The graphs and the code use the same."""
        return self._formula.letters

    @cached_property
    def _formula(self) -> Formula:
        return formula(self.graph_before, self.graph_after, self)

    def __repr__(self) -> str:
        return f"<Change: {self.summary}>"


def changes_of(step: Step) -> tuple[Change, ...]:
    """The largest comes first, and those of one shape stand together. Ties keep the program's order."""
    before, after, erased, created = step.graph_before, step.graph_after, step.erased, step.created
    if step.error:
        return ()
    if step.rule:
        users = (user for old in step.edit.redirections for user in before.users(old) if user.id in after)
        return (Change(erased, created, (), tuple(dict.fromkeys(users)), step.title, before, after),)
    kept = [op for op in step.matched if op.id in after and after.parent(op.id)]
    updated = [op for op in kept if _own_facts(before, op.id) != _own_facts(after, op.id)]
    groups = _Groups(op.id for op in (*erased, *created, *updated))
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
    for new, old in step.origins.items():
        # Or all the places that one function is inlined at, or one op is copied to, would be one change.
        is_a_copy = after.placement(new).parent in apart and (old in after or old in copied)
        if old in before and not is_a_copy and _function(before, old) == _function(after, new):
            groups.join(old, new)
            copied.add(old)
    # No value ties an op that acts on memory to those that do its work now.
    for new, olds in step.all_origins.items():
        for old in olds[1:] if new not in apart else ():
            if old in groups and is_there_for_its_effects(before.op(old)):
                groups.join(old, new)
    rewirings = [(op, _join_replacements(groups, step, op, apart)) for op in kept]
    _join_through_reused_ops(groups, step, rewirings)
    _join_regrouped_ops(
        after, [(op, causes) for op, causes in rewirings if op.id in causes and op.id not in groups]
    )
    members: defaultdict[int, tuple[list[Op], ...]] = defaultdict(lambda: ([], [], [], []))
    for kind, ops in enumerate((erased, created, updated)):
        for op in ops:
            members[groups.find(op.id)][kind].append(op)
    for op, causes in rewirings:
        for group in dict.fromkeys(map(groups.find, causes)) if op.id not in groups else ():
            members[group][3].append(op)
    by_shape: defaultdict[str, list[Change]] = defaultdict(list)
    for gone, new_ops, altered, rewired in members.values():
        summary = _summary(step, gone, new_ops, altered, rewired)
        parts = tuple(gone), tuple(new_ops), tuple(altered), tuple(rewired)
        by_shape[summary].append(Change(*parts, summary, before, after))
    shapes = [sorted(alike, key=_size, reverse=True) for alike in by_shape.values()]
    shapes.sort(key=lambda alike: _size(alike[0]), reverse=True)
    return tuple(change for alike in shapes for change in alike)


def _size(change: Change) -> tuple[int, int, int]:
    """How many of its ops compute something, how large their largest result is, and how many ops it has."""
    ops = (*change.erased, *change.created, *change.updated)
    computing = [op for op in ops if not (op.info.constant or op.info.broadcasts or op.is_terminator)]
    sizes = (type.size for op in computing for type in op.result_types if type.is_static)
    return len(computing), max(sizes, default=0), len(ops)


def op_names(ops: Iterable[Op], most: int = 3) -> str:
    """`2 add, tanh`, with constants and terminators only where there is nothing else."""
    ops = list(ops)
    names = Counter(map(name_of, [op for op in ops if not (op.info.constant or op.is_terminator)] or ops))
    return commonest(names, most) + ", …" * (len(names) > most)


def name_of(op: Op) -> str:
    """A function, and a call of it, go by its name."""
    symbol = op.attributes.get("callee") or op.attributes.get("sym_name")
    return f"@{symbol.value}" if symbol else op.short_name


def commonest(names: Counter[str], most: int) -> str:
    return ", ".join(name if count == 1 else f"{count:,} {name}" for name, count in names.most_common(most))


class _Groups:
    """Union-find over op ids. Joining an id that it was not given does nothing."""

    def __init__(self, ids: Iterable[int]) -> None:
        self._leaders = {id: id for id in ids}

    def __contains__(self, id: int) -> bool:
        return id in self._leaders

    def find(self, id: int) -> int:
        while (leader := self._leaders.get(id, id)) != id:
            self._leaders[id] = id = self._leaders[leader]
        return id

    def join(self, first: int, second: int) -> None:
        if first in self and second in self:
            self._leaders[self.find(second)] = self.find(first)


def _block_count(op: Op) -> int:
    return sum(len(region.blocks) for region in op.regions)


def _own_facts(graph: Graph, op_id: int) -> object:
    op = graph.header(op_id)
    return op.result_types, op.attributes, len(op.operands), graph.placement(op_id).block


def _function(graph: Graph, op_id: int) -> int:
    return [op_id, *(op.id for op in graph.ancestors(op_id))][-2:][0]


def _join_neighbours(groups: _Groups, graph: Graph, other: Graph, ops: Iterable[Op], apart: set[int]) -> None:
    """A constant goes with its first user alone, or it would tie far places together."""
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
            if definer.info.constant:
                claimed.add(definer.id)


def _join_replacements(groups: _Groups, step: Step, op: Op, apart: set[int]) -> list[int]:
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


def _join_through_reused_ops(groups: _Groups, step: Step, rewirings: list[tuple[Op, list[int]]]) -> None:
    """An op with a new operand and only new users gives another value now, so neither half stands alone."""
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
    """Neighbours that only trade operands, as when brackets move, get one cause."""
    leaders: dict[int, int] = {}
    for op, causes in rewirings:
        definers = filter(None, map(after.definer, after.header(op.id).operands))
        leaders[op.id] = next((leaders[each.id] for each in definers if each.id in leaders), op.id)
        causes[:] = [leaders[op.id] if cause == op.id else cause for cause in causes]


def _summary(step: Step, erased: list[Op], created: list[Op], updated: list[Op], rewired: list[Op]) -> str:
    before, after = step.graph_before, step.graph_after
    old, new = (op_names(_outermost(graph, ops)) for graph, ops in ((before, erased), (after, created)))
    moved = [op for op in updated if before.placement(op.id).block != after.placement(op.id).block]
    if moved and not (created and any(op.regions for op in erased)):
        homes = op_names(
            filter(None, {op.id: op for op in map(after.parent, (op.id for op in moved)) if op}.values()), 1
        )
        return f"{op_names(_outermost(after, moved))} moved into {homes}"
    if erased and created:
        return f"{old} replaced by {new}"
    if erased and rewired:
        taken = (after.definer(value) for op in rewired for value in after.header(op.id).operands)
        is_shared = any(op and op.name == erased[-1].name for op in taken)
        return f"a repeated {erased[-1].short_name} is shared" if is_shared else f"{old} bypassed"
    if erased:
        has_effects = any(map(is_there_for_its_effects, _outermost(before, erased)))
        return f"{old} erased" if has_effects else f"unused {old} erased"
    return f"{new} added" if created else f"{op_names(updated or rewired)} updated"


def _outermost(graph: Graph, ops: list[Op]) -> list[Op]:
    ids = {op.id for op in ops}
    return [op for op in ops if graph.placement(op.id).parent not in ids]
