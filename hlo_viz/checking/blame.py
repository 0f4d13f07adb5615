"""Finds, by experiment, which part of a step makes the difference.

A site is an op that stays, but takes other operands or attributes. The old program is run with only some
sites rewritten, and the sites are halved for as long as the difference still shows.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..execute.listening import Listener
from ..ir import FUNCTIONS, Op, Region, Value
from ..ir.nodes import free_values
from ..rewrite import Step
from ..rewrite.changes import Change
from .budget import Budget
from .compare.floats import distance
from .halving import fewest
from .outcomes import Mismatch
from .programs.excerpts import ops_leading_to
from .programs.pair import Pair
from .programs.program import Program

_NAMED_LINES = _NAMED_CHANGES = 2
# A part of a step may miss the step's result by this share of the difference.
_NEAR = 0.1


class Blame(NamedTuple):
    """The old ops that make a step's difference, and a sentence with their formula and line."""

    ops: tuple[Op, ...] = ()
    sentence: str = ""


class _KeepingAll(Listener):
    """Keeps every value, since an op that moved into a region stands twice in a half-rewritten program."""

    def keeps(self, value: Value) -> bool:
        return True


def blame(step: Step, pair: Pair, mismatch: Mismatch, budget: Budget) -> Blame:
    """The smallest part of the step that shows the mismatch. It is empty if the experiment could not tell."""
    if step.rule:
        return _blame_of(step, [step.edit.root])
    before, after = step.graph_before, step.graph_after
    running = {op.id for op in pair.old.ops}
    kept = (op for op in step.matched if op.id in running and op.id in after and after.parent(op.id))
    sites = [op.id for op in kept if before.placement(op.id).block == after.placement(op.id).block]

    # A broadcast that was given another operand means nothing without the site that it now feeds.
    passive = {site for site in sites if not _computes(before.header(site))}

    def carried_by(chosen: Sequence[int]) -> set[int]:
        operands = (value for site in chosen for value in after.header(site).operands)
        feeding = ops_leading_to(operands, after, lambda op: op.id not in before or op.id in passive)
        return passive.intersection(op.id for op in feeding)

    carried = carried_by(sites)
    sites = [site for site in sites if site not in carried]

    def shows_it(chosen: Sequence[int]) -> bool:
        program = _with_sites(step, pair, {*chosen, *carried_by(chosen)})
        if not all(map(_is_whole, (op for op in program.ops if op.name in FUNCTIONS))):
            return False
        outcome = Pair(pair.old, program).judge(mismatch.old.input, budget)
        return isinstance(outcome, Mismatch) and _is_like(outcome, mismatch)

    if sites and shows_it(sites):
        guilty = fewest(sites, lambda rest: not budget.is_spent and shows_it(rest))
        return _blame_of(step, _old_ops(step, guilty))
    if len(step.changes) == 1:
        (change,) = step.changes
        changed = (*change.erased, *change.updated) or change.rewired
        return _blame_of(step, [before.op(op.id) for op in changed])
    return Blame()


def _is_whole(function: Op) -> bool:
    """Whether a function defines all that it uses. Some sites can't do without others."""
    ops = list(function.walk())
    defined = {value.id for op in ops for value in op.results}
    defined.update(value.id for op in ops for block in op.blocks for value in block.arguments)
    return all(value.id in defined for op in ops for value in op.operands)


def _is_like(part: Mismatch, whole: Mismatch) -> bool:
    """Whether a part of a step gives what the whole step gives.

    Half a rewrite can be wrong in its own way.
    """
    (number, index), (old, new) = whole.first, whole.first_elements
    if whole.is_undefined or new is None or part.new is None:
        return (part.is_undefined, part.cause) == (whole.is_undefined, whole.cause)
    if part.new.outputs[number].shape != whole.old.outputs[number].shape:
        return False
    miss = distance(np.asarray(part.new.outputs[number][index]), np.asarray(new))
    gap = distance(np.asarray(old), np.asarray(new))
    scale = abs(complex(new)) if np.isinf(gap) else gap
    return bool(miss == 0 or miss < _NEAR * scale)


def change_with(step: Step, blamed: Iterable[Op]) -> int | None:
    """The number of the step's change that holds the first of these ops."""
    for op in blamed:
        for number, change in enumerate(step.changes):
            if any(each.id == op.id for each in _old_side(change)):
                return number
    return None


def _old_side(change: Change) -> tuple[Op, ...]:
    return (*change.erased, *change.updated, *change.rewired)


def _with_sites(step: Step, pair: Pair, sites: Collection[int]) -> Program:
    """The old program, in which each site is as the step left it, after the new ops that it needs."""
    before, after = step.graph_before, step.graph_after

    def rewritten(op: Op) -> Op:
        regions = tuple(
            Region(tuple(replace(block, ops=_in_order(list(ops_of(block.ops)))) for block in region.blocks))
            for region in op.regions
        )
        if op.id not in sites:
            return replace(op, regions=regions) if regions else op
        new = after.op(op.id)
        has_same_blocks = [block.id for block in op.blocks] == [block.id for block in new.blocks]
        return replace(new, regions=regions) if has_same_blocks else new

    def ops_of(old: Sequence[Op]) -> Iterable[Op]:
        for op in old:
            if op.id in sites:
                yield from ops_leading_to(after.header(op.id).operands, after, lambda op: op.id not in before)
            yield rewritten(op)

    functions: dict[str, Op | None] = {}

    def symbol(name: str) -> Op | None:
        if name not in functions:
            old = pair.old.symbol(name)
            functions[name] = rewritten(old) if old else pair.new.symbol(name)
        return functions[name]

    program = Program(rewritten(pair.old.function), symbol, [_KeepingAll()])
    program.observed = pair.old.observed
    return program


def _in_order(ops: Sequence[Op]) -> tuple[Op, ...]:
    """Each op once, and after those whose results it takes: a new op may need an old one that came later."""
    definers = {value.id: op for op in ops for value in op.results}
    placed: dict[int, Op] = {}
    seen: set[int] = set()

    def place(op: Op) -> None:
        if op.id not in seen:
            seen.add(op.id)
            for value in free_values([op]):
                if value.id in definers:
                    place(definers[value.id])
            placed[op.id] = op

    for op in ops:
        place(op)
    return tuple(placed.values())


def _old_ops(step: Step, sites: Collection[int]) -> list[Op]:
    """The sites' old operands, as far back as the step erased or rewired them, and sites that changed.

    Constants and their broadcasts count only if there is nothing else.
    """
    before, after = step.graph_before, step.graph_after
    found: list[Op] = []
    for site in sites:
        old, new = before.header(site), after.header(site)
        now = {value.id for value in new.operands}
        dropped = [value for value in old.operands if value.id not in now]
        fed = ops_leading_to(dropped, before, lambda op: op.id not in after or op.id in sites)
        is_changed = old.attributes != new.attributes or not any(map(_computes, fed))
        found += fed
        if is_changed and not (old.is_terminator and fed):
            found.append(old)
    return sorted(filter(_computes, found), key=lambda op: before.position(op.id)) or found


def _computes(op: Op) -> bool:
    return not (op.info.constant or op.info.broadcasts)


def _blame_of(step: Step, ops: Sequence[Op]) -> Blame:
    ops = tuple({op.id: op for op in ops}.values())
    ids = {op.id for op in ops}
    formulas = [change.formula for change in step.changes if any(op.id in ids for op in _old_side(change))]
    said = " together with ".join(formulas[:_NAMED_CHANGES])
    if more := len(formulas[_NAMED_CHANGES:]):
        said += f" and {more} more"
    sources = sorted((op.source.file, op.source.line, op.location) for op in ops if op.source and op.location)
    places = dict.fromkeys(location.rpartition(":")[0] for *_, location in sources)
    if said and places:
        said += f", at {' and '.join(list(places)[:_NAMED_LINES])}"
    return Blame(ops, said)
