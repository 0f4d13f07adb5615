"""Elementwise ops treat each element alone, so one run on long arrays tries thousands of inputs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...errors import HloVizError
from ...ir import Op, Value, tensor
from ...ir.hazards import hazards_of
from .program import Program
from .straight_line import StraightLine, StraightNode, StraightSide

_MAX_OPS = 2_000


@dataclass(frozen=True)
class Lanes:
    """Two programs on arrays of one dimension. They take the `free` values, then the `constants`.

    `places` has the number of the argument for each free value. It has None for the result of an op
    that is not elementwise: such an op is cut out, and its operands are compared instead.
    """

    old: Program
    new: Program
    free: list[Value]
    places: list[int | None]
    constants: list[Any]
    has_cuts: bool

    @property
    def is_whole(self) -> bool:
        """Whether the lanes stand for all that the two programs can do."""
        return not self.has_cuts and all(constant.size == 1 for constant in self.constants)

    @property
    def op_count(self) -> int:
        return len(self.old.ops) + len(self.new.ops)


def in_lanes(old: Program, new: Program) -> Lanes | None:
    """The two programs as lanes, or None if they differ in an op that is not elementwise, or have none."""
    try:
        line = StraightLine(old, new, _MAX_OPS)
    except HloVizError:
        return None
    if line.old.opaque.keys() != line.new.opaque.keys() or len(line.old.results) != len(line.new.results):
        return None
    compared = list(zip(line.old.results, line.new.results, strict=True))
    same_cuts: dict[int, int] = {}
    for place, (operands, results) in line.old.opaque.items():
        new_operands, new_results = line.new.opaque[place]
        compared += zip(operands, new_operands, strict=True)
        same_cuts.update((now, was) for was, now in zip(results, new_results, strict=True) if was < now)
    values, definers = _as_arrays(line.nodes, same_cuts)
    pairs = [(values[a], values[b]) for a, b in compared]
    comparable = [(a, b) for a, b in pairs if a.type == b.type and a.type.has_dtype]
    has_cuts = bool(line.old.opaque) or len(comparable) < len(pairs)
    has_cuts |= any(value.type.kind == "memref" or not value.type.is_static for value in old.arguments)
    outputs = [(a, b) for a, b in comparable if a is not b]
    if not outputs and not has_cuts:
        outputs = comparable
    if not outputs:
        return None
    sides = []
    for side, results in zip((line.old, line.new), zip(*outputs, strict=True), strict=True):
        wanted = [*results, *(values[number] for number in _fatal_nodes(line.nodes, side))]
        sides.append((*_leading_to(wanted, definers), results))
    starts = list(dict.fromkeys(value for _, found, _ in sides for value in found))
    free = [value for value in starts if line.nodes[value.id].kind != "constant"]
    fixed = [value for value in starts if line.nodes[value.id].kind == "constant"]
    first, second = (Program.of([*free, *fixed], ops, results, old.symbol) for ops, _, results in sides)
    places = [value.id if value.id < len(old.arguments) else None for value in free]
    return Lanes(first, second, free, places, [line.nodes[value.id].elements for value in fixed], has_cuts)


def _as_arrays(
    nodes: Sequence[StraightNode], same_cuts: dict[int, int]
) -> tuple[list[Value], dict[Value, Op]]:
    """A value for each node, whose id is a node's number, and the ops that make the elementwise ones."""
    values: list[Value] = []
    definers: dict[Value, Op] = {}
    made: dict[Hashable, Op] = {}

    def array(number: int, like: Value) -> Value:
        return Value(number, tensor([None], like.type.element), like.name)

    for number, node in enumerate(nodes):
        if node.kind != "elementwise" or node.op is None:
            values.append(values[same_cuts[number]] if number in same_cuts else array(number, node.value))
            continue
        op, operands = node.op, tuple(values[each] for each in node.operands)
        key = op.name, operands, tuple(op.attributes.items()), op.results[0].type.element
        if key not in made:
            results = tuple(array(number + place, value) for place, value in enumerate(op.results))
            made[key] = replace(op, id=number, operands=operands, results=results)
            definers.update(dict.fromkeys(results, made[key]))
        values.append(made[key].results[op.results.index(node.value)])
    return values, definers


def _fatal_nodes(nodes: Sequence[StraightNode], side: StraightSide) -> list[int]:
    """The nodes that can make a whole run undefined. A division by zero counts even if nothing uses it."""
    ops = ((number, nodes[number].op) for number in side.computed if nodes[number].kind == "elementwise")
    return [number for number, op in ops if op and any(hazard.kind == "fatal" for hazard in hazards_of(op))]


def _leading_to(outputs: Sequence[Value], definers: dict[Value, Op]) -> tuple[list[Op], list[Value]]:
    """The ops that compute these outputs, in order, and the values that they start from."""
    seen, pending = set(outputs), list(outputs)
    while pending:
        op = definers.get(pending.pop())
        fresh = set(op.operands if op else ()) - seen
        seen |= fresh
        pending += fresh
    ordered = sorted(seen, key=lambda value: value.id)
    ops = dict.fromkeys(definers[value] for value in ordered if value in definers)
    return list(ops), [value for value in ordered if value not in definers]
