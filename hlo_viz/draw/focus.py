"""Chooses which ops a picture shows. The work is bounded by what is shown, not by the program's size."""

from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ..ir import Graph, Op
from .op_counts import OpCounts

WHOLE_FUNCTION = 48  # A function of up to this many ops is drawn whole around a change.
WHOLE_MODULE = 160  # The same, when the module itself is the subject.
MAX_CHANGED = 130
CHANGES_AT_A_TIME = 8  # Of a pass over a whole module, whose changes lie far apart.
NEIGHBOURS = 12
PER_CLICK = 30
MAX_REVEALED = 400
_FUNCTIONS_LISTED = 6
_DEEPEST_OVERVIEW = 12


@dataclass(frozen=True)
class Folds:
    """What the user opened and closed, as op ids."""

    revealed: tuple[int, ...] = ()
    closed: frozenset[int] = frozenset()

    def reveal(self, op_ids: Iterable[int], opening: Iterable[int] = ()) -> "Folds":
        revealed = tuple(dict.fromkeys((*self.revealed, *op_ids)))[-MAX_REVEALED:]
        return Folds(revealed, self.closed - set(opening))


class Focus:
    """One set of op ids for all `graphs`, so that before and after show the same part of the program."""

    def __init__(self, graphs: Sequence[Graph], counts: OpCounts) -> None:
        self.graphs, self.counts = graphs, counts
        self.shown: dict[int, None] = {}

    def around(self, changed: Sequence[int], folds: Folds) -> set[int]:
        """The changed ops, then what fits of their surroundings."""
        if len(changed) > MAX_CHANGED:
            changed = [*changed[: MAX_CHANGED // 4], *changed[-MAX_CHANGED // 8 :]]
        seeds = list(changed)
        for op_id in seeds:
            self.show(op_id)
        for function in dict.fromkeys(self._outermost(op_id) for op_id in seeds):
            if self._size(function) <= WHOLE_FUNCTION and len(self.shown) <= MAX_CHANGED:
                self.show_inside(function)
        for op_id in seeds:
            if self._size(op_id) <= PER_CLICK and len(self.shown) <= MAX_CHANGED:
                self.show_inside(op_id)
        self._spread(seeds, len(self.shown) + NEIGHBOURS)
        for graph in self.graphs:
            for block in graph.root.blocks:
                if len(graph.history.members[block.id]) <= _FUNCTIONS_LISTED:
                    self.shown.update(dict.fromkeys(op.id for op in graph.children(block.id)))
        return self._with(folds)

    def overview(self, folds: Folds) -> set[int]:
        """Everything if it fits. Otherwise the start and end of each block, from the outside in."""
        graph = self.graphs[0]
        if self.counts.inside(graph.root, graph) <= WHOLE_MODULE:
            self.show_inside(graph.root.id)
            return self._with(folds)
        pending = deque([(graph.root, 0)])
        while pending and len(self.shown) < WHOLE_FUNCTION:
            outer, depth = pending.popleft()
            half = _FUNCTIONS_LISTED // 2 if depth == 0 else PER_CLICK // 2
            for block in islice(outer.blocks, _FUNCTIONS_LISTED):
                ops = graph.children(block.id)
                if depth == 0:
                    ops.sort(key=lambda op: op.attr("sym_name") != "main")
                ends = ops if len(ops) <= 2 * half else ops[:half] + ops[-half:]
                self.shown.update(dict.fromkeys(op.id for op in ends))
                pending.extend((op, depth + 1) for op in ends if op.regions and depth < _DEEPEST_OVERVIEW)
        return self._with(folds)

    def show(self, op_id: int) -> None:
        for graph in self._holding(op_id):
            self.shown.update(dict.fromkeys(op.id for op in graph.ancestors(op_id)))
            self.shown[op_id] = None

    def show_inside(self, op_id: int) -> None:
        for graph in self._holding(op_id):
            self.shown.update(dict.fromkeys(op.id for op in graph.op(op_id).walk()))

    def _holding(self, op_id: int) -> Iterator[Graph]:
        return (graph for graph in self.graphs if op_id in graph)

    def _size(self, op_id: int) -> int:
        return max(self.counts.inside(graph.shell(op_id), graph) for graph in self._holding(op_id))

    def _outermost(self, op_id: int) -> int:
        chain = [op_id, *(op.id for op in next(self._holding(op_id)).ancestors(op_id))]
        return chain[-2] if len(chain) > 1 else op_id

    def _spread(self, seeds: Sequence[int], budget: int) -> None:
        frontier, seen = list(seeds), set(seeds)
        for _ in range(2):
            found = [n.id for op_id in frontier for g in self._holding(op_id) for n in _neighbours(g, op_id)]
            frontier = []
            for op_id in found:
                if op_id not in seen and len(self.shown) < budget:
                    seen.add(op_id)
                    frontier.append(op_id)
                    self.show(op_id)

    def _with(self, folds: Folds) -> set[int]:
        for op_id in folds.revealed:
            self.show(op_id)
        return set(self.shown)


def _neighbours(graph: Graph, op_id: int) -> Iterator[Op]:
    op = graph.shell(op_id)
    yield from filter(None, map(graph.definer, op.operands[:8]))
    for result in op.results[:8]:
        yield from islice(graph.users(result), 3)


def next_in_block(graph: Graph, block_id: int, shown: set[int], changed: Container[int] = ()) -> list[int]:
    """The hidden ops that a click on a block's fold opens: changed ones, else those near the ones shown."""
    ops = graph.children(block_id)
    if unseen := [op.id for op in ops if op.id in changed and op.id not in shown]:
        return unseen[:CHANGES_AT_A_TIME]
    anchors = [index for index, op in enumerate(ops) if op.id in shown] or [0]
    hidden = [index for index, op in enumerate(ops) if op.id not in shown]
    hidden.sort(key=lambda index: min(abs(index - anchor) for anchor in anchors))
    return [ops[index].id for index in hidden[:PER_CLICK]]
