"""How often a loop runs, where the program says so: a counter that goes from a constant to a constant."""

import math
import re
from collections.abc import Sequence

import numpy as np

from .affine_maps import map_of
from .graph import Graph
from .nodes import Block, Op, Value

# Stands in a static list for an entry that an operand gives.
DYNAMIC = -(2**63)
_CONSTANT_MAP = re.compile(r"affine_map<\(\) -> \((-?\d+)\)>")
_SHIFTED_MAP = re.compile(r"affine_map<\(d0\) -> \(d0(?: \+ (\d+))?\)>")
_PASSED_THROUGH = ("copy", "extract", "from_elements", "index_cast")
# What a comparison adds to its bound, to make the end of a `range`. The numbers are arith.cmpi's.
_PAST_THE_BOUND = {"LT": 0, "LE": 1, "GT": 0, "GE": -1, 2: 0, 3: 1, 4: 0, 5: -1}
_COUNTS_UP = ("LT", "LE", 2, 3)
_SIGNS = {"add": 1, "addi": 1, "subtract": -1, "subi": -1}


def for_trips(op: Op, graph: Graph) -> int | None:
    start, stop, step = (_bound(value, graph) for value in op.operands[:3])
    return None if start is None or stop is None or not step else _trips(start, stop, step)


def parallel_trips(op: Op, graph: Graph) -> int | None:
    """The rounds of an `scf.parallel` or `scf.forall`, over all its counters."""
    operands = iter(op.operands)
    if op.name == "scf.parallel":
        written = [[DYNAMIC] * op.ints("operandSegmentSizes")[0]] * 3
    else:
        written = [list(op.ints(f"static{name}")) for name in ("LowerBound", "UpperBound", "Step")]
    bounds = [[_bound(next(operands), graph) if n == DYNAMIC else n for n in each] for each in written]
    total = 1
    for start, stop, step in zip(*bounds, strict=True):
        if start is None or stop is None or not step:
            return None
        total *= _trips(start, stop, step)
    return total


def affine_parallel_trips(op: Op, graph: Graph) -> int | None:
    numbers = [_bound(value, graph) for value in op.operands]
    lower, upper, steps = map_of(op, "lowerBoundsMap"), map_of(op, "upperBoundsMap"), op.ints("steps")
    if None in numbers or not len(lower.results) == len(upper.results) == len(steps):
        return None
    split = len(lower.names)
    return math.prod(map(_trips, lower(numbers[:split]), upper(numbers[split:]), steps))


def affine_trips(op: Op, graph: Graph) -> int | None:
    maps = [str(op.attributes.get(name)) for name in ("lowerBoundMap", "upperBoundMap")]
    is_a_tile = len(op.operands) > 1 and op.operands[0] is op.operands[1]
    start, stop = map((_SHIFTED_MAP if is_a_tile else _CONSTANT_MAP).fullmatch, maps)
    return _trips(int(start[1] or 0), int(stop[1] or 0), op.attr("step", 1)) if start and stop else None


def while_trips(op: Op, graph: Graph) -> Sequence[int] | None:
    """How often the condition and the body run. The condition runs once more than the body."""
    trips = op.attr("known_trip_count") or _trips_of_counter(graph.op(op.id), graph)
    return None if trips is None else (trips + 1, trips)


def _trips(start: int, stop: int, step: int) -> int:
    return max(0, -((start - stop) // step))


def _trips_of_counter(loop: Op, graph: Graph) -> int | None:
    """The rounds of a `while` that compares a counter with a constant. None for any other."""
    condition, body = (region.block for region in loop.regions)
    holds, *forwarded = condition.terminator.operands
    test = graph.definer(_source(holds, graph))
    if not test or tuple(forwarded) not in ((), condition.arguments):
        return None
    direction = test.attr("predicate") if test.name == "arith.cmpi" else test.attr("comparison_direction")
    if direction not in _PAST_THE_BOUND:
        return None
    counter, bound = (_source(value, graph) for value in test.operands)
    if counter not in condition.arguments:
        return None
    place = condition.arguments.index(counter)
    start, step = _constant(loop.operands[place], graph), _step(body, place, graph)
    if bound in condition.arguments and _step(body, condition.arguments.index(bound), graph) == 0:
        bound = loop.operands[condition.arguments.index(bound)]
    stop = _constant(bound, graph)
    if start is None or stop is None or not step or (step > 0) != (direction in _COUNTS_UP):
        return None
    return _trips(start, stop + _PAST_THE_BOUND[direction], step)


def _step(body: Block, place: int, graph: Graph) -> int | None:
    """What each round adds to a carried value."""
    yielded = _source(body.terminator.operands[place], graph)
    if yielded is body.arguments[place]:
        return 0
    update = graph.definer(yielded)
    if not update or update.short_name not in _SIGNS:
        return None
    if _source(update.operands[0], graph) is not body.arguments[place]:
        return None
    amount = _constant(update.operands[1], graph)
    return None if amount is None else _SIGNS[update.short_name] * amount


def _bound(value: Value, graph: Graph) -> int | None:
    """The number that a constant holds, or a sum or difference of two indices, which can't wrap."""
    op = graph.definer(value)
    if not op or op.short_name not in _SIGNS or str(value.type) != "index":
        return _constant(value, graph)
    left, right = (_constant(operand, graph) for operand in op.operands)
    return None if left is None or right is None else left + _SIGNS[op.short_name] * right


def _constant(value: Value, graph: Graph) -> int | None:
    op = graph.definer(_source(value, graph))
    if not op or not op.info.constant or "value" not in op.attributes or op.attributes["value"].is_elided:
        return None
    number = np.asarray(op.attr("value"))
    return int(number.item()) if number.size == 1 and number.dtype.kind in "iu" else None


def _source(value: Value, graph: Graph) -> Value:
    """The value behind any copies, casts and borders of fusions."""
    while True:
        op, block_id = graph.definer(value), graph.block_of(value)
        owner = graph.block_owner(block_id) if block_id is not None and not op else None
        if op and op.short_name in _PASSED_THROUGH and len(op.operands) == 1:
            value = op.operands[0]
        elif op and op.name == "mhlo.fusion":
            value = graph.op(op.id).regions[0].block.terminator.operands[op.results.index(value)]
        elif owner and owner.name == "mhlo.fusion":
            value = owner.operands[owner.regions[0].block.arguments.index(value)]
        else:
            return value
