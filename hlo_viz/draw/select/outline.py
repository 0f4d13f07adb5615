"""Groups a block's ops as their author would: by JAX's scopes, by what repeats, by lines, or else in runs."""

from __future__ import annotations

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, pairwise
from math import ceil

from ...ir import Block, Op, Value
from ...ir.nodes import free_values
from ...rewrite.changes import name_of
from .scopes import Place, lines_of, scopes_of
from .structure import Crossings, crossings, cut, repeats

_NAMED_SHARE = 0.8
_OPS_IN_A_RUN = 8  # A shorter run is hardly a line of code.


@dataclass(eq=False)
class OpGroup:
    """Ops of one block, or some whole `blocks`, that share a box. `id` is negative, unlike an op's.

    `parts` are the groups that it joins, if it only stands for a run of them. They are copies of each other
    if it `is_repeat`. `python_lines` is None where it may hold only some of a line's ops, so that no line
    can be its parts' title.
    """

    id: int
    title: str
    ops: Sequence[Op]
    parts: Sequence[Item] = ()
    blocks: Sequence[Block] = ()
    is_repeat: bool = False
    is_line: bool = False
    is_whole_block: bool = False
    python_lines: Mapping[Place, str] | None = field(default=None, repr=False)
    outlines: dict[int, list[Item]] = field(default_factory=dict, repr=False)

    @cached_property
    def ids(self) -> frozenset[int]:
        return frozenset(op.id for op in self.ops)

    @cached_property
    def names(self) -> Counter[str]:
        """Counts the group's ops by name, at any depth. A run adds up its parts, since many are tried."""
        names = Counter(
            name_of(inner) for op in self._own_ops for inner in (op.walk() if op.regions else (op,))
        )
        for group in self._joined:
            names.update(group.names)
        return names

    @cached_property
    def inputs(self) -> list[Value]:
        if not self._joined:
            return free_values(self.ops)
        defined = {value for op in self.ops for value in op.results}
        taken = chain(free_values(self._own_ops), *(group.inputs for group in self._joined))
        return [value for value in dict.fromkeys(taken) if value not in defined]

    @property
    def sample(self) -> Sequence[Op]:
        """The ops whose code stands for the group: of a repeat, the first copy. Several blocks have none."""
        if len(self.blocks) > 1:
            return ()
        repeat = self if self.is_repeat else _main_repeat(self.parts)
        return ops_of(repeat.parts[0]) if repeat else self.ops

    @property
    def _joined(self) -> list[OpGroup]:
        return [part for part in self.parts if isinstance(part, OpGroup)]

    @property
    def _own_ops(self) -> Sequence[Op]:
        return [part for part in self.parts if isinstance(part, Op)] if self.parts else self.ops

    def outline(self, most: int) -> list[Item]:
        """The ops and groups that the group opens into, of which there are at most `most`."""
        if most not in self.outlines:
            is_plain = len(self.ops) <= most and not (self.is_whole_block or self.is_repeat)
            items = self.ops if is_plain else self._named_parts
            self.outlines[most] = in_runs(items, most, lambda: self._crossings)
        return self.outlines[most]

    def part(self, name: object, title: str, ops: Sequence[Op]) -> OpGroup:
        is_line = isinstance(name, tuple)
        return OpGroup(group_id(self.id, name), title, ops, is_line=is_line, python_lines=self.python_lines)

    @cached_property
    def _crossings(self) -> Crossings:
        return crossings(self.ops)

    @cached_property
    def _named_parts(self) -> Sequence[Item]:
        return self.parts or _split(self, scopes_of) or self._unscoped_parts()

    def _unscoped_parts(self) -> Sequence[Item]:
        """Splits ops that have no scopes.

        A line in a Python loop has ops in every layer, so what repeats goes before the lines.
        """
        repeated = self._by_repeats()
        if 2 * sum(len(item.ops) for item in repeated if isinstance(item, OpGroup)) > len(self.ops):
            return repeated
        # A fusion has one line as its source, and the ops of many inside.
        has_lines = self.python_lines is not None and not any(op.name == "mhlo.fusion" for op in self.ops)
        by_lines = _split(self, lines_of) if has_lines else []
        return by_lines or repeated

    def _by_repeats(self) -> list[Item]:
        items: list[Item] = []
        done = 0
        for starts in repeats(self.ops, self._crossings):
            copies = [
                self.part(self.ops[start].id, f"repeat {number}", self.ops[start:end])
                for number, (start, end) in enumerate(pairwise(starts), 1)
            ]
            ops, title = self.ops[starts[0] : starts[-1]], f"{len(copies)} repeats"
            items += self.ops[done : starts[0]]
            items.append(OpGroup(group_id("repeats", copies[0].id), title, ops, copies, is_repeat=True))
            done = starts[-1]
        return [*items, *self.ops[done:]]


Item = Op | OpGroup


def group_id(*identity: object) -> int:
    """An id that is the same for the same group in every step, so that a reader's folds last."""
    return -1 - zlib.crc32(repr(identity).encode())


def ops_of(item: Item) -> Sequence[Op]:
    return item.ops if isinstance(item, OpGroup) else (item,)


def in_runs(items: Sequence[Item], most: int, crossing: Callable[[], Crossings] = dict) -> list[Item]:
    """Joins neighbours until no more than `most` are left. Lone ops and small groups give way first."""
    if len(items) <= most:
        return list(items)
    runs = list(_runs_of_ops(items))
    if len(runs) < most:
        return _shared_out(runs, most - len(runs), crossing())
    whole = list(map(joined, runs))
    # Very many are first joined by their number, since each merge below looks at them all.
    size = ceil(len(whole) / (8 * most))
    chunks = [whole[start : start + size] for start in range(0, len(whole), size)]
    weights = [sum(map(_weight, chunk)) for chunk in chunks]
    while len(chunks) > most:
        sums = [a + b for a, b in pairwise(weights)]
        place = sums.index(min(sums))
        chunks[place : place + 2] = [chunks[place] + chunks[place + 1]]
        weights[place : place + 2] = [sums[place]]
    return list(map(joined, chunks))


def joined(items: Sequence[Item]) -> Item:
    if len(items) == 1:
        return items[0]
    groups = [item for item in items if isinstance(item, OpGroup)]
    title = _joint_title(items)
    ops = [op for item in items for op in ops_of(item)]
    blocks = [block for group in groups for block in group.blocks]
    return OpGroup(group_id(items[0].id, items[-1].id), title, ops, parts=items, blocks=blocks)


def _joint_title(items: Sequence[Item]) -> str:
    """Names a run by its first and last scope, if scopes are nearly all of it. No line names another."""
    if repeat := _main_repeat(items):
        return f"{repeat.title} and more"
    groups = (item for item in items if isinstance(item, OpGroup) and item.title)
    named = [group for group in groups if not (group.is_line or group.is_repeat or _main_repeat(group.parts))]
    if not named or sum(map(_weight, named)) < _NAMED_SHARE * sum(map(_weight, items)):
        return ""
    return " … ".join(dict.fromkeys([named[0].title.split(" … ")[0], named[-1].title.split(" … ")[-1]]))


def _main_repeat(items: Sequence[Item]) -> OpGroup | None:
    """Finds a repeat that is most of these items."""
    repeated = [item for item in items if isinstance(item, OpGroup) and item.is_repeat]
    total = sum(map(_weight, items)) if repeated else 0
    return next((group for group in repeated if 2 * _weight(group) > total), None)


def _runs_of_ops(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Yields the runs of plain ops. A group, a loop or a branch is a run of its own."""
    for is_alone, run in groupby(items, lambda item: isinstance(item, OpGroup) or _is_structured(item)):
        if is_alone:
            yield from ([item] for item in run)
        else:
            yield list(run)


def _is_structured(op: Op) -> bool:
    return bool(op.regions) and op.info.control_flow


def _weight(item: Item) -> int:
    return item.names.total() if isinstance(item, OpGroup) else sum(1 for _ in item.walk())


def _shared_out(runs: list[list[Item]], spare: int, crossing: Crossings) -> list[Item]:
    """Cuts the runs of ops into `spare` more, the longer ones more often."""
    total = sum(len(run) - 1 for run in runs)
    items: list[Item] = []
    for run in runs:
        count = min(1 + spare * (len(run) - 1) // total, ceil(len(run) / _OPS_IN_A_RUN))
        if len(runs) == 1:
            count = max(count, 2)  # Or a group would open into itself.
        ops = [op for op in run if isinstance(op, Op)]
        items += map(joined, cut(ops, count, crossing) if count > 1 else [run])
    return items


def _split(group: OpGroup, path_of: Callable[[Op], Sequence[str | Place]]) -> list[Item]:
    """Splits by the first name in which the ops' paths differ, in the order of the parts' middles."""
    paths = list(map(path_of, group.ops))
    distinct = set(paths)
    longest = max(map(len, distinct), default=0)
    names_by_level = [{path[at] for path in distinct if at < len(path)} for at in range(longest)]
    level = next((at for at, names in enumerate(names_by_level) if len(names) > 1), longest - 1)
    parts: defaultdict[str | Place | Op, list[Op]] = defaultdict(list)
    for op, path in zip(group.ops, paths, strict=True):
        parts[path[level] if 0 <= level < len(path) else op].append(op)
    if len(parts) in (1, len(group.ops)) or (path_of is scopes_of and level < 1):
        return []
    items: list[Item] = []
    for name, ops in parts.items():
        if isinstance(name, str):
            items.append(group.part(name, name, ops))
        elif isinstance(name, tuple):
            title = (group.python_lines or {}).get(name, f"line {name[1]}")
            items.append(ops[0] if len(ops) == 1 else group.part(name, title, ops))
    nameless = [name for name in parts if isinstance(name, Op)]
    # What no scope holds, such as an optimizer's update, still repeats or has its lines.
    if path_of is scopes_of and len(nameless) > _OPS_IN_A_RUN:
        items += group.part(None, "", nameless)._unscoped_parts()
    else:
        items += nameless
    places = {op.id: place for place, op in enumerate(group.ops)}
    return sorted(items, key=lambda item: places[ops_of(item)[len(ops_of(item)) // 2].id])


def blocks_by_loop(blocks: Sequence[Block]) -> list[Item]:
    """Makes a group for each block, and one around each run of blocks that a branch goes back over."""
    places = {block.id: place for place, block in enumerate(blocks)}
    loop_ends = {
        places[target]: place
        for place, block in enumerate(blocks)
        for op in block.ops[-1:]
        for target in op.successors
        if places[target] < place
    }

    def parts(start: int, stop: int, is_loop: bool) -> list[Item]:
        items: list[Item] = []
        place = start
        while place < stop:
            block, end = blocks[place], min(loop_ends.get(place, place) + 1, stop)
            if end - place == 1 or (is_loop and place == start):
                end = place + 1
                items.append(OpGroup(group_id(block.id), f"^bb{place}", block.ops, blocks=[block]))
            else:
                run, title = blocks[place:end], f"loop ^bb{place} … ^bb{end - 1}"
                ops = [op for each in run for op in each.ops]
                items.append(OpGroup(group_id("loop", block.id), title, ops, parts(place, end, True), run))
            place = end
        return items

    return parts(0, len(blocks), False)
