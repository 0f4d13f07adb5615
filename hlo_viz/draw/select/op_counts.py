"""How many ops each block holds at each time, so that a fold can say so without counting them."""

from bisect import bisect_right
from collections import defaultdict
from operator import itemgetter

from ...ir import Graph, Op
from ...rewrite import Trace


class OpCounts:
    def __init__(self, trace: Trace) -> None:
        # By block, each time at which its size changed, and the new size.
        self._sizes: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._count(trace.module.op, Graph(trace.graph.history, 0))
        for step in trace:
            if step.error:
                continue
            before, after, root = step.graph_before, step.graph_after, step.edit.root
            removed = 1 + self.inside(root, before)
            growth = sum(self._count(op, after) for op in step.edit.ops) - removed
            placement = before.placement(root.id)
            while placement.parent is not None and placement.block is not None:
                sizes = self._sizes[placement.block]
                sizes.append((after.time, sizes[-1][1] + growth))
                placement = before.placement(placement.parent)

    def _count(self, op: Op, graph: Graph) -> int:
        if not op.regions or graph.placement(op.id).time < graph.time:
            return 1 + self.inside(op, graph)
        total = 1
        for block in op.blocks:
            size = sum(self._count(child, graph) if child.regions else 1 for child in block.ops)
            self._sizes[block.id].append((graph.time, size))
            total += size
        return total

    def in_block(self, block_id: int, graph: Graph) -> int:
        """Counts the ops in a block, at any depth."""
        sizes = self._sizes[block_id]
        return sizes[bisect_right(sizes, graph.time, key=itemgetter(0)) - 1][1]

    def inside(self, op: Op, graph: Graph) -> int:
        return sum(self.in_block(block.id, graph) for block in op.blocks) if op.regions else 0
