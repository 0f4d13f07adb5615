"""A step as the separate places that it changed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..ir import Graph, Op, Value
from ..ir.collectives import kind_of
from ..numpy_code import Formula
from ..numpy_code.excerpts import replacements
from .effects import is_there_for_its_effects
from .grouping import grouped
from .headings import heading, only_takes_notes
from .joints import is_a_repeat, is_joint

if TYPE_CHECKING:
    from .steps import Step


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
    is_a_patterns: bool = False

    @property
    def formula(self) -> str:
        """What the change did, in one line of NumPy, such as `log(exp(x)) → x`, or else in a sentence."""
        return self._formula.text

    @property
    def letters(self) -> dict[Value, str]:
        """The names that the formula made up for values. The graphs and the code use the same."""
        return self._formula.letters

    @cached_property
    def joints(self) -> tuple[Op, ...]:
        """The rewired ops that belong in the formula, since their new operands need not equal the old."""
        if self.is_a_patterns:
            return ()
        return tuple(op for op in self.rewired if is_joint(self.graph_before, self.graph_after, op))

    @cached_property
    def _formula(self) -> Formula:
        return heading(self)

    def __repr__(self) -> str:
        return f"<Change: {self.summary}>"


class _Members(NamedTuple):
    """The ops of one change, while they are being collected."""

    erased: list[Op]
    created: list[Op]
    updated: list[Op]
    rewired: list[Op]


def changes_of(step: Step) -> tuple[Change, ...]:
    """A step's changes. The largest comes first, and those of one shape stand together."""
    before, after, erased, created = step.graph_before, step.graph_after, step.erased, step.created
    if step.error:
        return ()
    if step.rule:
        users = (user for old in step.edit.redirections for user in before.users(old) if user.id in after)
        return (Change(erased, created, (), tuple(dict.fromkeys(users)), step.title, before, after, True),)
    kept = [op for op in step.matched if op.id in after and after.parent(op.id)]
    updated = [op for op in kept if _own_facts(before, op.id) != _own_facts(after, op.id)]
    groups, rewirings = grouped(step, kept, updated)
    members: defaultdict[int, _Members] = defaultdict(lambda: _Members([], [], [], []))
    for op in erased:
        members[groups.find(op.id)].erased.append(op)
    for op in created:
        members[groups.find(op.id)].created.append(op)
    for op in updated:
        members[groups.find(op.id)].updated.append(op)
    for op, causes in rewirings:
        if op.id not in groups:
            for group in dict.fromkeys(map(groups.find, causes)):
                members[group].rewired.append(op)
    by_shape: defaultdict[str, list[Change]] = defaultdict(list)
    for gone, new_ops, altered, rewired in members.values():
        summary = _summary(step, gone, new_ops, altered, rewired)
        parts = tuple(gone), tuple(new_ops), tuple(altered), tuple(rewired)
        by_shape[summary].append(Change(*parts, summary, before, after))
    shapes = [sorted(alike, key=_size, reverse=True) for alike in by_shape.values()]
    shapes.sort(key=lambda alike: _size(alike[0]), reverse=True)
    return tuple(change for alike in shapes for change in alike)


def _size(change: Change) -> tuple[int, ...]:
    """A key to sort by: whether a collective changed, how many ops compute, their largest result, all ops."""
    ops = () if only_takes_notes(change) else (*change.erased, *change.created, *change.updated)
    computing = [op for op in ops if not (op.info.constant or op.info.broadcasts or op.is_terminator)]
    sizes = (type.size for op in computing for type in op.result_types if type.is_static)
    return any(map(kind_of, ops)), len(computing), max(sizes, default=0), len(ops)


def op_names(ops: Iterable[Op], most: int = 3) -> str:
    """The ops as in `2 add, tanh`, with constants and terminators only where there is nothing else."""
    ops = list(ops)
    names = Counter(map(name_of, [op for op in ops if not (op.info.constant or op.is_terminator)] or ops))
    listed = commonest(names, most)
    return f"{listed}, …" if len(names) > most else listed


def name_of(op: Op) -> str:
    """What to call an op: its short name, or `@f` for a function and for a call of it."""
    symbol = op.attributes.get("callee") or op.attributes.get("sym_name")
    return f"@{symbol.value}" if symbol else op.short_name


def commonest(names: Counter[str], most: int) -> str:
    return ", ".join(name if count == 1 else f"{count:,} {name}" for name, count in names.most_common(most))


def _own_facts(graph: Graph, op_id: int) -> object:
    op = graph.header(op_id)
    return op.result_types, op.attributes, len(op.operands), graph.placement(op_id).block


def _summary(step: Step, erased: list[Op], created: list[Op], updated: list[Op], rewired: list[Op]) -> str:
    before, after = step.graph_before, step.graph_after
    old, new = (op_names(_outermost(graph, ops)) for graph, ops in ((before, erased), (after, created)))
    moved = [op for op in updated if before.placement(op.id).block != after.placement(op.id).block]
    if moved and not (created and any(op.regions for op in erased)):
        parents = (after.parent(op.id) for op in moved)
        homes = {parent.id: parent for parent in parents if parent}
        return f"{op_names(_outermost(after, moved))} moved into {op_names(homes.values(), 1)}"
    if erased and created:
        return f"{old} replaced by {new}"
    if erased and rewired:
        pairs = replacements(before, after, rewired)
        repeats = (before.definer(was) for was, now in pairs if is_a_repeat(before, after, was, now))
        shared = [op for op in repeats if op and op.id in {each.id for each in erased}]
        return f"a repeated {shared[-1].short_name} is shared" if shared else f"{old} bypassed"
    if erased:
        has_effects = any(map(is_there_for_its_effects, _outermost(before, erased)))
        return f"{old} erased" if has_effects else f"unused {old} erased"
    if created:
        return f"{new} added"
    return f"{op_names(updated)} updated" if updated else f"other operands for {op_names(rewired)}"


def _outermost(graph: Graph, ops: list[Op]) -> list[Op]:
    ids = {op.id for op in ops}
    return [op for op in ops if graph.placement(op.id).parent not in ids]
