"""The ops that load and store, and how often they run where the program says so."""

import numpy as np

from .affine_maps import map_of
from .graph import Graph
from .nodes import Op

LOADS = ("affine.load", "memref.load", "affine.vector_load", "vector.load")
STORES = ("affine.store", "memref.store", "affine.vector_store", "vector.store")
_LONGEST_AVERAGED = 1_000_000


def least_accesses(op: Op, graph: Graph) -> int:
    """How many loads and stores one run of the op makes at least. What may not run counts as none."""
    return round(_count(op, graph, {}))


def constant_range(loop: Op) -> range | None:
    """The values of an `affine.for`'s counter, if its bounds are numbers."""
    lower, upper = map_of(loop, "lowerBoundMap"), map_of(loop, "upperBoundMap")
    if lower.names or upper.names:
        return None
    return range(max(lower(())), min(upper(())), loop.attr("step"))


def _count(op: Op, graph: Graph, ranges: dict[int, range]) -> float:
    if op.name in LOADS or op.name in STORES:
        return 1
    if len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        return 0
    block = op.regions[0].block
    if op.name == "affine.for":
        rounds = _mean_trips(op, ranges)
        if (counter := constant_range(op)) is not None:
            ranges = ranges | {block.arguments[0].id: counter}
    elif op.dialect in ("scf", "affine") and op.info.repeats:
        repeats = op.info.repeats(op, graph)
        rounds = repeats if isinstance(repeats, int) else 0
    else:
        rounds = int(op.name == "func.func")
    return rounds * sum(_count(inner, graph, ranges) for inner in block.ops) if rounds else 0


def _mean_trips(loop: Op, ranges: dict[int, range]) -> float:
    """A tile's bounds follow one outer counter, so its rounds are averaged over that counter's values."""
    if (counter := constant_range(loop)) is not None:
        return len(counter)
    lower_count, upper_count, _ = loop.ints("operandSegmentSizes")
    first, *others = loop.operands[: lower_count + upper_count]
    outer = ranges.get(first.id)
    if not outer or len(outer) > _LONGEST_AVERAGED or any(other is not first for other in others):
        return 0
    values = np.arange(outer.start, outer.stop, outer.step)
    start = np.max(np.broadcast_arrays(values, *map_of(loop, "lowerBoundMap")([values] * lower_count))[1:], 0)
    stop = np.min(np.broadcast_arrays(values, *map_of(loop, "upperBoundMap")([values] * upper_count))[1:], 0)
    return float(np.maximum(-((start - stop) // loop.attr("step")), 0).mean())
