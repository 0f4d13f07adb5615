"""Chooses what each block of a graph shows: which ops, and which groups of ops in one box."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import groupby, islice

from ...ir import Block, Graph, Op, Value
from ..graph.labels import constant_of
from .folds import Detail, Folds
from .op_counts import OpCounts
from .outline import Group, Item, blocks_by_loop, group_id, in_runs, ops_of

WHOLE_FUNCTION = 48  # The most ops of a function that is drawn whole around a change.
WHOLE_MODULE = 160  # The same, when the module itself is the subject.
_ON_A_CLICK = 8  # How many boxes a fold opens into.
_FUNCTIONS_LISTED = 4


@dataclass
class Outlines:
    """The groups and constants of one graph, kept while one detail after another is tried."""

    graph: Graph
    counts: OpCounts

    def __post_init__(self) -> None:
        self._groups: dict[object, Group] = {}
        self.children = cache(self.graph.children)
        self.is_constant = cache(self._is_constant)
        self.constant = cache(self._constant)

    def _constant(self, value: Value) -> str:
        definer = self.graph.definer(value)
        return constant_of(self.graph, definer) if definer else ""

    def _is_constant(self, op_id: int) -> bool:
        """One number, which can be a note on its users."""
        op = self.graph.header(op_id) if op_id in self.graph else None
        return bool(op and constant_of(self.graph, op) and self.graph.is_used(op.result))

    def group(self, identity: object, title: str, ops: Sequence[Op], level: int = 0) -> Group:
        key = identity, len(ops)
        if key not in self._groups:
            whole = [self.graph.op(op.id) if op.regions else op for op in ops]
            self._groups[key] = Group(
                group_id(identity), title, whole, level, python_lines=self.graph.history.module.python_lines
            )
        return self._groups[key]

    def size(self, op: Op) -> int:
        return self.counts.inside(op, self.graph)


class Overview:
    """All of a program, as deep as `detail` allows. A depth counts from the inside of a function."""

    def __init__(self, outlines: Outlines, detail: Detail, folds: Folds) -> None:
        self.outlines, self.graph, self.detail, self.folds = outlines, outlines.graph, detail, folds
        revealed = [op_id for op_id in folds.revealed if op_id in self.graph]
        # These have a box whatever the room, and so all that holds them is open.
        self.forced = set(revealed)
        self.holders = {op.id for op_id in revealed for op in self.graph.ancestors(op_id)}
        # The ops of each block that are left out of it, but are not worth a fold.
        self.unsaid: dict[int, set[int]] = {}
        # Two selections from one graph that have the same key are the same.
        self.key: Hashable = detail, folds

    @property
    def top_block(self) -> int | None:
        """The block that the drawing starts from, if not the module's."""
        return None

    def items(self, block: Block, depth: int) -> list[Item]:
        ops = self.said(block, self.outlines.children(block.id))
        if self.graph.block_owner(block.id) is self.graph.root:
            return self._functions(block, ops)
        whole = self.outlines.group(("block", block.id), "", ops)
        return (
            list(ops) if len(ops) <= self.detail.most and self.detail.depth > 8 else self.parts(whole, depth)
        )

    def parts(self, group: Group, depth: int) -> list[Item]:
        """The terminator stays out of the groups, since it shows where the block ends."""
        most = self.detail.most if depth < self.detail.depth else _ON_A_CLICK
        if len(group.ops) > 2 and not group.parts and group.ops[-1].is_terminator:
            *body, end = group.ops
            return [
                *self.outlines.group((group.id, "body"), "", body, group.level).outline(max(most - 1, 2)),
                end,
            ]
        return group.outline(max(most, 2))

    def blocks(self, blocks: Sequence[Block], depth: int) -> list[Group]:
        """A region's blocks, with as many of its loops open as fit."""
        whole = [self.graph.op(owner.id) for owner in [self.graph.block_owner(blocks[0].id)] if owner]
        current = next(
            region.blocks
            for region in whole[0].regions
            if region.blocks[:1] and region.block.id == blocks[0].id
        )
        most = max(self.detail.most, 4)
        items = in_runs(blocks_by_loop(current), most)
        while True:
            joint = [item for item in items if isinstance(item, Group) and item.parts]
            asked = [group for group in joint if self._is_asked_open(group)]
            fitting = [
                g for g in joint if len(items) + len(g.parts) - 1 <= most and g.id not in self.folds.closed
            ]
            if not (asked or fitting):
                return [item for item in items if isinstance(item, Group)]
            place = items.index(group := (asked or fitting)[0])
            items[place : place + 1] = in_runs(group.parts, max(most, _ON_A_CLICK))

    def is_open(self, item: Item, depth: int) -> bool:
        if item.id in self.folds.closed:
            return False
        if self._is_asked_open(item):
            return True
        return item.id not in self.folds.closed_earlier and self.opens_unasked(item, depth)

    def opens_unasked(self, item: Item, depth: int) -> bool:
        if isinstance(item, Group):
            # The branches between blocks say more than what a few of them hold.
            return 0 < depth + 1 < self.detail.depth - 2 * bool(item.blocks)
        if self.graph.parent(item.id) is self.graph.root:
            return item.id == self._main or self.detail.depth > 8
        # A reducer says all in its fold.
        is_trivial = (
            not item.info.control_flow and self.outlines.size(item) <= 2 and not self.detail.constants
        )
        return depth + 1 < self.detail.depth and not is_trivial

    def said(self, block: Block, ops: list[Op]) -> list[Op]:
        """Less the constants that are only a note on their users, and terminators that tell nothing."""
        unsaid = set() if self.detail.constants else {op.id for op in ops if self.outlines.is_constant(op.id)}
        if self.detail.terse:
            unsaid |= {
                op.id
                for op in ops[-1:]
                if op.is_terminator and not op.successors and op.name != "func.return"
            }
        self.unsaid[block.id] = unsaid = unsaid - self.forced
        return [op for op in ops if op.id not in unsaid]

    def _is_asked_open(self, item: Item) -> bool:
        if item.id in self.folds.opened or item.id in self.holders:
            return True
        return isinstance(item, Group) and not (
            item.ids.isdisjoint(self.forced) and item.ids.isdisjoint(self.holders)
        )

    @cached_property
    def _main(self) -> int | None:
        functions = [
            op for block in self.graph.root.blocks for op in self.outlines.children(block.id) if op.regions
        ]
        ranked = max(
            functions, key=lambda op: (op.attr("sym_name") == "main", self.outlines.size(op)), default=None
        )
        return ranked.id if ranked else None

    def _functions(self, block: Block, ops: list[Op]) -> list[Item]:
        listed = self.detail.most if self.detail.depth > 8 else 1 if self.detail.terse else _FUNCTIONS_LISTED
        apart = {self._main, *self.holders, *self.forced}
        others = [op for op in ops if op.id not in apart]
        if len(others) <= listed:
            return list(ops)
        title = f"{len(others):,} other {'functions' if all(op.regions for op in others) else 'ops'}"
        group = self.outlines.group(("others", block.id), title, others, 1)
        group.parts = others
        return [*(op for op in ops if op.id in apart), group]


@dataclass
class Focus:
    """The ops of a change, for all the `graphs` that it spans, so that each shows the same place.

    `essential` ops always have a box. `stages` names the stage of each op that a pattern made.
    """

    graphs: Sequence[Graph]
    changed: Sequence[int]
    essential: Sequence[int]
    stages: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_block: dict[Graph, dict[int | None, list[Op]]] = {}
        self.ids = frozenset(self.changed)

    def by_block(self, graph: Graph) -> dict[int | None, list[Op]]:
        """The changed and essential ops, and those that hold them. In a graph with none, their place."""
        if graph not in self._by_block:
            ids = (*self.essential, *self.changed)
            self._by_block[graph] = _by_block(graph, ids) or {
                block: [graph.header(op.id) for op in ops if op.id in graph]
                for other in self.graphs
                for block, ops in _by_block(other, ids).items()
                if block is not None and graph.block_owner(block)
            }
        return self._by_block[graph]

    @cached_property
    def common_block(self) -> int | None:
        """The innermost block that holds all of it, in every graph."""
        chains = [_spine(graph, self.by_block(graph)) for graph in self.graphs if self.by_block(graph)]
        shared = [blocks[0] for blocks in zip(*chains, strict=False) if len(set(blocks)) == 1]
        is_everywhere = (b for b in reversed(shared[1:]) if all(g.block_owner(b) for g in self.graphs))
        return next((block for block in is_everywhere if self._is_unchanged_around(block)), None)

    @cached_property
    def largest_stage(self) -> int:
        return max(Counter(self.stages.values()).values(), default=0)

    @cached_property
    def neighbours(self) -> list[int]:
        """The unchanged ops within two steps of it, the nearest first."""
        found: dict[int, None] = {}
        frontier = [*self.essential, *self.changed[:8], *self.changed[-8:]]
        for _ in range(2):
            near = [op for i in frontier for g in self.graphs if i in g for op in _neighbours(g, i)]
            frontier = list(
                dict.fromkeys(op.id for op in near if op.id not in self.ids and op.id not in found)
            )[:24]
            found |= dict.fromkeys(frontier)
        return [op_id for op_id in found if op_id not in self.essential]

    def _is_unchanged_around(self, block: int) -> bool:
        owners = (graph.block_owner(block) for graph in self.graphs)
        return all(owner and owner.id not in self.ids and owner.id not in self.essential for owner in owners)


class AroundChange(Overview):
    """A change and what fits of its surroundings. The work is bounded by those, not by the program."""

    def __init__(self, outlines: Outlines, detail: Detail, folds: Folds, focus: Focus) -> None:
        super().__init__(outlines, detail, folds)
        self.focus, self._spine = focus, focus.by_block(self.graph)
        self._essential = {op_id for op_id in focus.essential if op_id in self.graph}
        self._around = _by_block(self.graph, self.forced)
        self._is_whole = detail.context is None
        if detail.context is not None:
            inside = (i for i in focus.neighbours if i in self.graph and self._is_in_sight(i))
            wanted = (i for i in inside if detail.constants or not outlines.is_constant(i))
            context = tuple(islice(wanted, detail.context))
            self._around = _by_block(self.graph, (*self.forced, *context))
            self.key = replace(detail, context=min(detail.context, 1)), context, folds
        self.forced |= self._essential
        self._holding_essential = {op.id for i in self._essential for op in self.graph.ancestors(i)}

    @property
    def top_block(self) -> int | None:
        block = self.focus.common_block
        is_far = any(
            not self._is_inside(op_id, block) for op_id in self.folds.revealed if op_id in self.graph
        )
        is_shut = not self.folds.closed.isdisjoint(self._holding_essential - self.focus.ids)
        return None if self.detail.surroundings or is_far or is_shut else block

    def items(self, block: Block, depth: int) -> list[Item]:
        owner = self.graph.block_owner(block.id)
        assert owner
        is_beside = owner.id not in self.focus.ids and not any(
            each.id in self._spine for each in owner.blocks
        )
        if is_beside and (owner.id not in self.holders or self.outlines.size(owner) <= WHOLE_FUNCTION):
            return super().items(block, depth if self._is_whole else self.detail.depth)
        is_carried = owner.id in self.focus.ids and owner.name != "func.func"
        is_listed = (
            owner is self.graph.root and len(self.graph.history.members[block.id]) <= _FUNCTIONS_LISTED + 2
        )
        if is_carried or is_listed or (self._is_whole and owner is not self.graph.root):
            ops = self.outlines.children(block.id)
        else:
            wanted = {op.id: op for op in (*self._spine.get(block.id, ()), *self._around.get(block.id, ()))}
            ops = sorted(wanted.values(), key=lambda op: self.graph.position(op.id))
        runs = [(kind, list(run)) for kind, run in groupby(self.said(block, ops), self._kind)]
        items: list[Item] = []
        changed, unchanged = (
            [op for kind, run in runs if kind == name for op in run] for name in ("changed", "kept")
        )
        for kind, run in runs:
            # Stages fold together, so that they read as a list of what is done.
            is_many = sum(1 + self.outlines.size(op) for op in run) > 1
            is_folded = kind.startswith("stage") and is_many and self.focus.largest_stage > self.detail.most
            if is_folded and kind == self._kind(owner):
                # The reader has just opened this stage, and should not meet its box again inside.
                items += self._folded(("stage", run[0].id), run, _ON_A_CLICK)
            elif is_folded:
                items.append(self.outlines.group(("stage", run[0].id), kind.partition(" ")[2], run, 1))
            elif kind != "changed" and not (kind == "kept" and is_carried):
                items += run
        items += self._folded(("changed", self.graph.time, block.id), changed, self.detail.most)
        if is_carried:
            items += self._folded(
                ("kept", block.id), unchanged, WHOLE_FUNCTION if self.detail.moved == 2 else 1
            )
        return sorted(items, key=lambda item: self.graph.position(ops_of(item)[-1].id))

    def opens_unasked(self, item: Item, depth: int) -> bool:
        if isinstance(item, Group):
            holds_change = bool(item.blocks) and any(block.id in self._spine for block in item.blocks)
            return holds_change and self.detail.most > 12
        if item.id not in self.focus.ids:
            is_callee = self.graph.parent(item.id) is self.graph.root
            is_trivial = not item.info.control_flow and not self.detail.constants
            return self._is_whole and not is_callee and not is_trivial
        nesting = sum(op.id in self.focus.ids for op in self.graph.ancestors(item.id))
        only_carries = all(op.is_terminator for block in item.blocks for op in self._spine.get(block.id, ()))
        if only_carries and not item.info.control_flow and not self.detail.constants:
            return False
        if only_carries and not self.detail.moved and (nesting or len(list(item.blocks)) > 2):
            return False
        return nesting < self.detail.depth

    def is_open(self, item: Item, depth: int) -> bool:
        if isinstance(item, Op) and item.id not in self.folds.closed:
            holds_change = any(block.id in self._spine for block in item.blocks)
            if item.id in self._holding_essential or (holds_change and item.id not in self.focus.ids):
                return True
        return super().is_open(item, depth)

    def _kind(self, op: Op) -> str:
        """Ops of one kind may share a box. One that holds another stage, or older ops, stands alone."""
        if op.id in self._essential or op.id in self._holding_essential:
            return "alone"
        if op.id not in self.focus.ids:
            return "alone" if any(block.id in self._spine for block in op.blocks) else "kept"
        stage = self.focus.stages.get(op.id)
        if (
            op.regions
            and stage
            and any(self.focus.stages.get(o.id) != stage for o in self.graph.op(op.id).walk())
        ):
            return "alone"
        return f"stage {stage}" if stage else "changed"

    def _folded(self, identity: object, ops: list[Op], most: int) -> list[Item]:
        if len(ops) <= most:
            return list(ops)
        group = self.outlines.group(identity, "", ops, 1)
        parts = group.outline(min(most, 12)) if most > 2 else []
        # A few nameless runs say less than one box does.
        is_telling = len(ops) > 3 * most or any(isinstance(part, Group) and part.title for part in parts)
        return parts if parts and is_telling else [group]

    def _is_in_sight(self, op_id: int) -> bool:
        """A neighbour is not worth opening a region for."""
        block = self.graph.placement(op_id).block
        owner = self.graph.block_owner(block) if block in self._spine and block is not None else None
        return bool(owner) and (self.detail.surroundings or self._is_inside(op_id, self.focus.common_block))

    def _is_inside(self, op_id: int, block: int | None) -> bool:
        chain = (op_id, *(op.id for op in self.graph.ancestors(op_id)))
        return block is None or any(self.graph.placement(each).block == block for each in chain)


def next_in_block(graph: Graph, block_id: int, shown: set[int]) -> list[int]:
    """The hidden ops that a click on a block's fold opens: those nearest to the ones shown."""
    ops = graph.children(block_id)
    anchors = [index for index, op in enumerate(ops) if op.id in shown][:50] or [0]
    hidden = [index for index, op in enumerate(ops) if op.id not in shown]
    hidden.sort(key=lambda index: min(abs(index - anchor) for anchor in anchors))
    return [ops[index].id for index in hidden[:_ON_A_CLICK]]


def _by_block(graph: Graph, op_ids: Iterable[int]) -> dict[int | None, list[Op]]:
    """These ops and all that hold them, less the module."""
    blocks: defaultdict[int | None, list[Op]] = defaultdict(list)
    seen: set[int] = set()
    for op_id in op_ids:
        while (
            op_id not in seen and op_id in graph and (placement := graph.placement(op_id)).parent is not None
        ):
            seen.add(op_id)
            blocks[placement.block].append(graph.header(op_id))
            op_id = placement.parent
    return dict(blocks)


def _spine(graph: Graph, by_block: dict[int | None, list[Op]]) -> list[int]:
    """The blocks from the module's inwards, for as long as one op with one block holds everything."""
    chain: list[int] = []
    ops = [graph.root]
    while len(ops) == 1 and len(inner := [block.id for block in ops[0].blocks if block.id in by_block]) == 1:
        chain += inner
        ops = by_block[inner[0]]
    return chain


def _neighbours(graph: Graph, op_id: int) -> Iterator[Op]:
    op = graph.header(op_id)
    yield from filter(None, map(graph.definer, op.operands[:8]))
    for result in op.results[:8]:
        yield from islice(graph.users(result), 3)
