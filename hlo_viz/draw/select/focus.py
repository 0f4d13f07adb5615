"""The ops that a drawing of a change is about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ...ir import Graph, Op
from ...rewrite import Step
from ...rewrite.changes import Change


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
        """By block, the changed and essential ops and those that hold them.

        A graph that has none of them gives the ops that hold their place in the other graph.
        """
        if graph not in self._by_block:
            ids = (*self.essential, *self.changed)
            self._by_block[graph] = ops_by_block(graph, ids) or {
                block: [graph.header(op.id) for op in ops if op.id in graph]
                for other in self.graphs
                for block, ops in ops_by_block(other, ids).items()
                if block is not None and graph.block_owner(block)
            }
        return self._by_block[graph]

    @cached_property
    def common_block(self) -> int | None:
        """The innermost block that holds the whole change, in every graph."""
        chains = [_spine(graph, self.by_block(graph)) for graph in self.graphs if self.by_block(graph)]
        shared = [blocks[0] for blocks in zip(*chains, strict=False) if len(set(blocks)) == 1]
        is_everywhere = (b for b in reversed(shared[1:]) if all(g.block_owner(b) for g in self.graphs))
        return next((block for block in is_everywhere if self._is_unchanged_around(block)), None)

    @cached_property
    def largest_stage(self) -> int:
        return max(Counter(self.stages.values()).values(), default=0)

    @cached_property
    def neighbours(self) -> list[int]:
        """The ids of the unchanged ops within two wires of the change, the nearest first."""
        found: dict[int, None] = {}
        frontier = [*self.essential, *self.changed[:8], *self.changed[-8:]]
        for _ in range(2):
            near = [op for i in frontier for g in self.graphs if i in g for op in _neighbours(g, i)]
            new = dict.fromkeys(op.id for op in near if op.id not in self.ids and op.id not in found)
            frontier = list(new)[:24]
            found |= dict.fromkeys(frontier)
        return [op_id for op_id in found if op_id not in self.essential]

    def _is_unchanged_around(self, block: int) -> bool:
        owners = (graph.block_owner(block) for graph in self.graphs)
        return all(owner and owner.id not in self.ids and owner.id not in self.essential for owner in owners)


def focus_on(step: Step, change: Change | None) -> Focus:
    """Finds the ops that a drawing of this change is about.

    The rewritten op and its successor are essential. With no successor, so are the ends of a new wire.
    """
    before, after = graphs = step.graph_before, step.graph_after
    if change is None:
        return Focus(graphs, [step.edit.root.id], [step.edit.root.id])
    changed = [op.id for op in (*change.erased, *change.created, *change.updated)]
    new, old = _outermost(after, change.created), _outermost(before, change.erased)
    stages = {}
    if step.rule:
        root = step.edit.root
        definers = [op for op in map(after.definer, step.edit.values[:1]) if op and op.id not in before]
        essential = [root, *step.matched[1:3], *old[-1:]]
        # Where each result has a successor of its own, their group stands for them all.
        if len(set(map(after.definer, step.edit.values[:2]))) < 2:
            essential += definers or new[-1:]
        essential += [op for op in new if op.regions][-1:]
        if step.edit.stages:
            stages = {op.id: step.edit.stages[step.stage_of(op)].name for op in change.created}
        if root.id in after and not root.regions:
            changed.append(root.id)
    else:
        holders = [op for op in new if op.regions and (op.info.control_flow or op.name == "mhlo.fusion")]
        # New branches are told by their blocks, and not by one of them.
        successors = [] if any(op.successors for op in change.created) else holders or new
        essential = [*old[-1:], *successors[-1:]] or list(change.updated[-1:])
    if not change.created:
        for user in change.rewired[:1]:
            operands = (v for v in after.header(user.id).operands if v not in before.header(user.id).operands)
            essential += [user, *islice(filter(None, map(after.definer, operands)), 1)]
    for here, there in (graphs, graphs[::-1]):
        if essential and not any(op_id in here for op_id in (*changed, *(op.id for op in essential))):
            essential += islice(_landmarks(essential[-1], there, here), 1)
    return Focus(graphs, changed, list(dict.fromkeys(op.id for op in essential)), stages)


def _outermost(graph: Graph, ops: Sequence[Op]) -> list[Op]:
    ids = {op.id for op in ops}
    outer = [op for op in ops if graph.placement(op.id).parent not in ids]
    return [op for op in outer if not op.is_terminator] or outer


def _landmarks(op: Op, graph: Graph, other: Graph) -> Iterator[Op]:
    """Yields the ops that show the place of `op` in a graph that lacks it, the best first."""
    yield from (near for near in _neighbours(graph, op.id) if near.id in other and not near.info.constant)
    block = graph.placement(op.id).block
    siblings = [] if block is None else graph.children(block)
    place = next((place for place, each in enumerate(siblings) if each.id == op.id), 0)
    nearby = (each for each in (*siblings[place:], *reversed(siblings[:place])) if each.id in other)
    yield from sorted(islice(nearby, 8), key=lambda each: each.info.constant)


def ops_by_block(graph: Graph, op_ids: Iterable[int]) -> dict[int | None, list[Op]]:
    """Groups by block these ops and all that hold them, less the module."""
    blocks: defaultdict[int | None, list[Op]] = defaultdict(list)
    seen: set[int] = set()
    for op_id in op_ids:
        while op_id not in seen and op_id in graph:
            placement = graph.placement(op_id)
            if placement.parent is None:
                break
            seen.add(op_id)
            blocks[placement.block].append(graph.header(op_id))
            op_id = placement.parent
    return dict(blocks)


def _spine(graph: Graph, by_block: dict[int | None, list[Op]]) -> list[int]:
    """The blocks from the module's inwards, for as long as one op with one block holds everything."""
    chain: list[int] = []
    ops = [graph.root]
    while len(ops) == 1:
        inner = [block.id for block in ops[0].blocks if block.id in by_block]
        if len(inner) != 1:
            break
        chain.append(inner[0])
        ops = by_block[inner[0]]
    return chain


def _neighbours(graph: Graph, op_id: int) -> Iterator[Op]:
    op = graph.header(op_id)
    yield from filter(None, map(graph.definer, op.operands[:8]))
    for result in op.results[:8]:
        yield from islice(graph.users(result), 3)
