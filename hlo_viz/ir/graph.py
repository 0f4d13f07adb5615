"""A program through time. An edit costs what it touches, and any past state can be queried in place.

Each op keeps the list of its own versions, so there is no snapshot per step to copy or to store.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from operator import attrgetter, itemgetter
from typing import NamedTuple

from .buffers import Buffers
from .collector import collector_paused
from .module import Module
from .nodes import Block, Op, Region, Value
from .positions import Position, keeping_positions

_TIME = itemgetter(0)
_POSITION = attrgetter("position")


class Placement(NamedTuple):
    """An op as it stood from `time` on. Later edits inside its regions are not in `op`."""

    time: int
    op: Op | None
    parent: int | None
    block: int | None
    position: Position


class History:
    """Every state of one program. Time 0 is the module given, and each `replace` adds one."""

    def __init__(self, module: Module) -> None:
        self.time = 0
        self.now = Graph(self, 0)
        self.next_id = module.next_id
        self.names: set[str] = set()
        self.module = module
        self.resources = [(0, module.resources)]
        self.buffers: dict[int, Buffers] = {}
        self.versions: defaultdict[int, list[Placement]] = defaultdict(list)
        self.definers: dict[int, int] = {}
        self.argument_blocks: dict[int, int] = {}
        self.block_owners: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        # These four hold whatever was ever true, as ordered sets. A query filters them by its time.
        self.members: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self.users: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self.symbols: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self.by_name: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self.inner_edits: defaultdict[int, list[int]] = defaultdict(list)
        self.built: dict[int, tuple[tuple[int, int], Op]] = {}
        with collector_paused():
            self._place(module.op, None, None, (), set())

    def replace(self, root: Op, ops: Sequence[Op], values: Mapping[Value, Value], next_id: int) -> list[Op]:
        """Put `ops` where `root` stands, and redirect other ops' uses of `values`. Returns those ops."""
        _, _, parent, block, position = self.versions[root.id][-1]
        self.time += 1
        self.now = Graph(self, self.time)
        self.next_id = next_id
        if parent is None:
            self._replace_root(root, ops[0])
            return []
        placed: set[int] = set()
        for index, op in enumerate(ops, 1):
            where = position if index == len(ops) else (*position[:-1], self.time, index, inf)
            self._place(op, parent, block, where, placed)
        for op in root.walk():
            if op.id not in placed:
                self.versions[op.id].append(Placement(self.time, None, None, None, ()))
        self._note_edit_inside(parent)
        return self._redirect(values, placed)

    def _place(
        self, op: Op, parent: int | None, block: int | None, position: Position, placed: set[int]
    ) -> None:
        placed.add(op.id)
        self._record(op, parent, block, position)
        if not op.regions:
            return
        for ordinal, inner in enumerate(op.blocks):
            for index, child in enumerate(inner.ops):
                self._place(child, op.id, inner.id, (*position, ordinal, index, inf), placed)

    def _replace_root(self, old: Op, new: Op) -> None:
        """Replaces the whole module, but records only the ops that differ or moved."""
        if new is old:
            return
        gone = {op.id: op for op in old.walk()}
        self._update(new, None, None, (), gone)
        for op_id in gone:
            self.versions[op_id].append(Placement(self.time, None, None, None, ()))

    def _update(
        self, op: Op, parent: int | None, block: int | None, position: Position, gone: dict[int, Op]
    ) -> None:
        if gone.pop(op.id, None) is not op or self.versions[op.id][-1][2:] != (parent, block, position):
            self._record(op, parent, block, position)
        if not op.regions:
            return
        for ordinal, inner in enumerate(op.blocks):
            found = [self.versions[child.id][-1] if child.id in gone else None for child in inner.ops]
            earlier = [each.position if each and each.block == inner.id else None for each in found]
            positions = keeping_positions(earlier, (*position, ordinal), self.time)
            for child, where in zip(inner.ops, positions, strict=True):
                self._update(child, op.id, inner.id, where, gone)

    def _record(self, op: Op, parent: int | None, block: int | None, position: Position) -> None:
        self.versions[op.id].append(Placement(self.time, op, parent, block, position))
        self.by_name[op.name][op.id] = None
        if block is not None:
            self.members[block][op.id] = None
        for operand in op.operands:
            self.users[operand.id][op.id] = None
        for result in op.results:
            self.definers[result.id] = op.id
            self.names.add(result.name.partition("#")[0])
        if not op.regions:
            return
        if "sym_name" in op.attributes:
            self.symbols[str(op.attr("sym_name"))][op.id] = None
        for inner in op.blocks:
            self.block_owners[inner.id].append((self.time, op.id))
            for argument in inner.arguments:
                self.argument_blocks[argument.id] = inner.id
                self.names.add(argument.name)

    def _redirect(self, values: Mapping[Value, Value], placed: set[int]) -> list[Op]:
        redirected = []
        for user in dict.fromkeys(user for old in values for user in self.users.get(old.id, ())):
            _, op, parent, block, position = self.versions[user][-1]
            # A new op may wrap the result of a root that was kept, and must not come to use itself.
            if op is None or user in placed or values.keys().isdisjoint(op.operands):
                continue
            op = op.with_operands(tuple([values.get(operand, operand) for operand in op.operands]))
            self.versions[user].append(Placement(self.time, op, parent, block, position))
            for operand in op.operands:
                self.users[operand.id][user] = None
            self._note_edit_inside(parent)
            redirected.append(op)
        return redirected

    def _note_edit_inside(self, ancestor: int | None) -> None:
        while ancestor is not None:
            edits = self.inner_edits[ancestor]
            if edits and edits[-1] == self.time:
                return
            edits.append(self.time)
            ancestor = self.versions[ancestor][-1].parent


@dataclass(frozen=True, slots=True)
class Graph:
    """The program at one time: who defines, uses and contains what.

    Queries return *headers*: ops that are right in all but the contents of their blocks, and cost
    nothing to get. `op()` and `module()` give the contents too, at a cost in proportion to them.
    """

    history: History
    time: int

    @staticmethod
    def of(module: Module) -> Graph:
        return History(module).now

    @property
    def root(self) -> Op:
        return self.header(self.history.module.op.id)

    def __contains__(self, op_id: int) -> bool:
        return self._find(op_id) is not None

    def _find(self, op_id: int) -> Placement | None:
        versions = self.history.versions.get(op_id)
        if not versions:
            return None
        found = versions[-1]
        if found.time > self.time:
            index = bisect_right(versions, self.time, key=_TIME)
            if index == 0:
                return None
            found = versions[index - 1]
        return None if found.op is None else found

    def placement(self, op_id: int) -> Placement:
        found = self._find(op_id)
        if found is None:
            raise KeyError(f"no op {op_id} at time {self.time}")
        return found

    def header(self, op_id: int) -> Op:
        op = self.placement(op_id).op
        assert op is not None
        return op

    def position(self, op_id: int) -> Position:
        return self.placement(op_id).position

    def parent(self, op_id: int) -> Op | None:
        parent = self.placement(op_id).parent
        return None if parent is None else self.header(parent)

    def ancestors(self, op_id: int) -> Iterator[Op]:
        """The ops around this one, from the inside out."""
        while (parent := self.parent(op_id)) is not None:
            yield parent
            op_id = parent.id

    def children(self, block_id: int) -> list[Op]:
        """The ops of a block, in order."""
        found = (self._find(op_id) for op_id in self.history.members.get(block_id, ()))
        here = sorted((p for p in found if p and p.block == block_id), key=_POSITION)
        return [placement.op for placement in here if placement.op]

    def definer(self, value: Value) -> Op | None:
        """The op whose result `value` is. None for a block's argument."""
        found = self._find(self.history.definers.get(value.id, -1))
        return found.op if found else None

    def block_owner(self, block_id: int) -> Op | None:
        owners = self.history.block_owners.get(block_id, [])
        index = bisect_right(owners, self.time, key=_TIME)
        found = self._find(owners[index - 1][1]) if index else None
        return found.op if found else None

    def block_of(self, value: Value) -> int | None:
        """The id of the block in which `value` is defined, if it is defined at this time."""
        if (definer := self.definer(value)) is not None:
            return self.placement(definer.id).block if value in definer.results else None
        block_id = self.history.argument_blocks.get(value.id)
        owner = None if block_id is None else self.block_owner(block_id)
        return block_id if owner and any(value in block.arguments for block in owner.blocks) else None

    def users(self, value: Value) -> Iterator[Op]:
        for op_id in self.history.users.get(value.id, ()):
            found = self._find(op_id)
            if found and found.op and value in found.op.operands:
                yield found.op

    def is_used(self, value: Value) -> bool:
        # Newest first: the oldest users of a much-used value are those that were rewritten away.
        for op_id in reversed(self.history.users.get(value.id, {})):
            found = self._find(op_id)
            if found and found.op and value in found.op.operands:
                return True
        return False

    def symbol(self, name: str) -> Op | None:
        """The function, or other op with regions, of this name."""
        found = (self._find(op_id) for op_id in self.history.symbols.get(name, ()))
        ops = (p.op for p in found if p and p.op and p.parent is not None)
        # A pass may have renamed it.
        return next((op for op in ops if str(op.attr("sym_name")) == name), None)

    def op(self, op_id: int) -> Op:
        """The op with everything inside it. What has not changed is shared between times."""
        time, header, *_ = self.placement(op_id)
        assert header is not None
        edits = self.history.inner_edits.get(op_id, [])
        edit_count = bisect_right(edits, self.time)
        if edit_count == 0 or edits[edit_count - 1] < self._stated_at(op_id, header):
            return header
        version, built = self.history.built.get(op_id, (None, header))
        if version != (time, edit_count):
            built = replace(header, regions=tuple(map(self._region, header.regions)))
            self.history.built[op_id] = (time, edit_count), built
        return built

    def _stated_at(self, op_id: int, header: Op) -> int:
        """When the header's regions were last given whole."""
        return next(p.time for p in self.history.versions[op_id] if p.op and p.op.regions is header.regions)

    def _region(self, region: Region) -> Region:
        return Region(tuple(map(self._block, region.blocks)))

    def _block(self, block: Block) -> Block:
        ops = (self.op(op.id) if op.regions else op for op in self.children(block.id))
        return Block(block.id, block.arguments, tuple(ops))

    def module(self) -> Module:
        original, buffers = self.history.module, self.history.buffers.get(self.time)
        if self.time == 0:
            return replace(original, buffers=buffers) if buffers else original
        _, resources = self.history.resources[bisect_right(self.history.resources, self.time, key=_TIME) - 1]
        root = self.op(original.op.id)
        return Module(
            root, self.history.next_id, resources, python_lines=original.python_lines, buffers=buffers
        )
