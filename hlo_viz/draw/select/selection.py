"""Chooses what each block of a graph shows: which ops, and which groups of ops in one box."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

from ...ir import RETURNS, Block, Graph, Op, Value
from ...rewrite.changes import name_of
from ..graph.labels import constant_of, notes
from .folds import Detail, Folds
from .op_counts import OpCounts
from .outline import Item, OpGroup, blocks_by_loop, group_id, in_runs

WHOLE_FUNCTION = 48  # The most ops of a function that is drawn whole around a change.
WHOLE_MODULE = 160  # The same, when the module itself is the subject.
OPS_IN_ONE_BOX = 40  # About as many as its code can hold.
ON_A_CLICK = 8  # How many boxes a fold opens into.
FUNCTIONS_LISTED = 4


@dataclass
class Outlines:
    """The groups and constants of one graph, kept while one detail after another is tried."""

    graph: Graph
    counts: OpCounts

    def __post_init__(self) -> None:
        self._groups: dict[object, OpGroup] = {}
        self.children = cache(self.graph.children)
        self.is_constant = cache(self._is_constant)
        self.constant = cache(self._constant)
        self.notes = cache(notes)
        self.names_inside = cache(self._names_inside)

    def _constant(self, value: Value) -> str:
        definer = self.graph.definer(value)
        return constant_of(self.graph, definer) if definer else ""

    def _is_constant(self, op_id: int) -> bool:
        """Whether an op gives one number, which can be a note on its users."""
        op = self.graph.header(op_id) if op_id in self.graph else None
        return bool(op and constant_of(self.graph, op) and self.graph.is_used(op.result))

    def _names_inside(self, op_id: int) -> Counter[str]:
        return Counter(map(name_of, islice(self.graph.op(op_id).walk(), 1, None)))

    def group(self, identity: object, title: str, ops: Sequence[Op], is_whole_block: bool = False) -> OpGroup:
        key = identity, len(ops), *(op.id for op in (*ops[:1], *ops[-1:]))
        if key not in self._groups:
            self._groups[key] = OpGroup(
                group_id(identity),
                title,
                [self.graph.op(op.id) if op.regions else op for op in ops],
                is_whole_block=is_whole_block,
                python_lines=self.graph.history.module.python_lines if is_whole_block else None,
            )
        return self._groups[key]

    def size(self, op: Op) -> int:
        return self.counts.inside(op, self.graph)


class Overview:
    """Selects all of a program, as deep as `detail` allows. A depth counts from inside a function."""

    def __init__(self, outlines: Outlines, detail: Detail, folds: Folds) -> None:
        self.outlines, self.graph, self.detail, self.folds = outlines, outlines.graph, detail, folds
        revealed = [op_id for op_id in folds.revealed if op_id in self.graph]
        # These have a box whatever the room, and so all that holds them is open.
        self.forced = set(revealed)
        self.holders = {op.id for op_id in revealed for op in self.graph.ancestors(op_id)}
        # The ops of each block that are left out of it, but are not worth a fold.
        self.unsaid: dict[int, set[int]] = {}
        # Two selections from one graph that have the same key are the same.
        self.key: Hashable = detail.of_structure, folds

    @property
    def top_block(self) -> int | None:
        """The block that the drawing starts from, if not the module's."""
        return None

    def items(self, block: Block, depth: int) -> list[Item]:
        ops = self.said(block, self.outlines.children(block.id))
        if self.graph.block_owner(block.id) is self.graph.root:
            return self._functions(block, ops)
        if len(ops) <= self.detail.most and not self.detail.has_depth_limit:
            return list(ops)
        # The terminator stays out of the groups, since it shows where the block ends.
        ends = [op for op in ops[-1:] if op.is_terminator]
        body = self.outlines.group(("block", block.id), "", ops[: len(ops) - len(ends)], is_whole_block=True)
        return [*self.parts(body, depth, len(ends)), *ends]

    def parts(self, group: OpGroup, depth: int, taken: int = 0) -> list[Item]:
        """Gives what a group opens into, where other boxes have `taken` some of the places."""
        most = self.detail.most if depth < self.detail.depth else ON_A_CLICK
        return group.outline(max(most - taken, 2))

    def blocks(self, blocks: Sequence[Block], depth: int) -> list[OpGroup]:
        """Groups a region's blocks, with as many of its loops open as fit."""
        owner = self.graph.block_owner(blocks[0].id)
        assert owner
        regions = (region for region in self.graph.op(owner.id).regions if region.blocks)
        current = next(region.blocks for region in regions if region.block.id == blocks[0].id)
        most = max(self.detail.most, 4)
        items = in_runs(blocks_by_loop(current), most)
        while True:
            joint = [item for item in items if isinstance(item, OpGroup) and item.parts]
            asked = [group for group in joint if self._is_asked_open(group)]
            fitting = [
                g for g in joint if len(items) + len(g.parts) - 1 <= most and g.id not in self.folds.closed
            ]
            if not (asked or fitting):
                return [item for item in items if isinstance(item, OpGroup)]
            group = (asked or fitting)[0]
            place = items.index(group)
            items[place : place + 1] = in_runs(group.parts, max(most, ON_A_CLICK))

    def is_open(self, item: Item, depth: int) -> bool:
        if item.id in self.folds.closed:
            return False
        if self._is_asked_open(item):
            return True
        return item.id not in self.folds.closed_earlier and self.opens_unasked(item, depth)

    def opens_unasked(self, item: Item, depth: int) -> bool:
        if isinstance(item, OpGroup):
            if item.blocks:
                # The branches between blocks say more than what a few of them hold.
                return 0 < depth + 1 < self.detail.depth - 2
            return 0 < depth + 1 < self.detail.depth and not self._opens_into_runs(item, depth)
        if self.graph.parent(item.id) is self.graph.root:
            return item.id == self._main or not self.detail.has_depth_limit
        # A reducer says all in its code.
        may_open = item.info.control_flow or (self.detail.bodies and self.outlines.size(item) > 2)
        return may_open and depth + 1 < self.detail.depth

    def _opens_into_runs(self, group: OpGroup, depth: int) -> bool:
        """Whether a group would open into nameless runs, which say less than its code does."""
        runs = (part for part in self.parts(group, depth + 1) if isinstance(part, OpGroup))
        return len(group.ops) <= OPS_IN_ONE_BOX and any(not run.title for run in runs)

    def said(self, block: Block, ops: list[Op]) -> list[Op]:
        """Drops the constants that are only a note on their users, and terminators that tell nothing."""
        unsaid = set() if self.detail.noise else {op.id for op in ops if self.outlines.is_constant(op.id)}
        if self.detail.terse and len(ops) > 1 and _only_hands_on(ops[-1], ops[-2]):
            unsaid.add(ops[-1].id)
        if len(unsaid) == len(ops):
            unsaid = set()
        unsaid -= self.forced
        self.unsaid[block.id] = unsaid
        return [op for op in ops if op.id not in unsaid]

    def _is_asked_open(self, item: Item) -> bool:
        if item.id in self.folds.opened or item.id in self.holders:
            return True
        return isinstance(item, OpGroup) and not (
            item.ids.isdisjoint(self.forced) and item.ids.isdisjoint(self.holders)
        )

    @cached_property
    def _main(self) -> int | None:
        """The id of the function that is drawn open: `@main`, or else the largest."""
        functions = [
            op for block in self.graph.root.blocks for op in self.outlines.children(block.id) if op.regions
        ]
        mains = [op for op in functions if op.attr("sym_name") == "main"]
        largest = max(mains or functions, key=self.outlines.size, default=None)
        return largest.id if largest else None

    def _functions(self, block: Block, ops: list[Op]) -> list[Item]:
        listed = self.detail.most
        if self.detail.has_depth_limit:
            listed = 1 if self.detail.terse else FUNCTIONS_LISTED
        apart = {self._main, *self.holders, *self.forced}
        others = [op for op in ops if op.id not in apart]
        if len(others) <= listed:
            return list(ops)
        title = f"{len(others):,} other {'functions' if all(op.regions for op in others) else 'ops'}"
        group = self.outlines.group(("others", block.id), title, others)
        group.parts = others
        return [*(op for op in ops if op.id in apart), group]


def _only_hands_on(end: Op, last: Op) -> bool:
    """Tells whether `end` is a region's terminator that gives nothing but what the op before it made."""
    is_plain = end.is_terminator and not end.successors and end.name not in RETURNS
    return is_plain and set(end.operands) <= set(last.results)


def next_in_block(graph: Graph, block_id: int, shown: set[int]) -> list[int]:
    """The hidden ops that a click on a block's fold opens: those nearest to the ones shown."""
    ops = graph.children(block_id)
    anchors = [index for index, op in enumerate(ops) if op.id in shown][:50] or [0]
    hidden = [index for index, op in enumerate(ops) if op.id not in shown]
    hidden.sort(key=lambda index: min(abs(index - anchor) for anchor in anchors))
    return [ops[index].id for index in hidden[:ON_A_CLICK]]
