"""Two functions of one block each, with their calls inlined, as one list of nodes for lanes and proofs.

What both compute alike is one node. A node stands for any one element of its value, so a broadcast of a
single number is no node of its own.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ...errors import HloVizError
from ...ir import CALLS, RETURNS, Op, Value
from ...ir.fragment import referenced_symbols
from ...ir.nodes import free_values
from .program import Program

_MAX_DEPTH = 16


class StraightNode(NamedTuple):
    """One value of either function. `value` is a result of `op`, or an argument.

    A constant has its `elements`. A node `is_uniform` if all its elements are the same.
    """

    kind: Literal["argument", "constant", "elementwise", "opaque"]
    value: Value
    op: Op | None = None
    operands: tuple[int, ...] = ()
    is_uniform: bool = False
    elements: Any = None


@dataclass
class StraightSide:
    """One function's nodes, by number.

    `opaque` has the operands and results of each op that is not elementwise.
    """

    results: list[int] = field(default_factory=list)
    computed: list[int] = field(default_factory=list)
    opaque: dict[Hashable, tuple[Sequence[int], Sequence[int]]] = field(default_factory=dict)
    is_pure: bool = True


class StraightLine:
    """The `nodes` of two functions, and which of them the `old` and the `new` one compute.

    The first nodes are the arguments. Raises HloVizError for branches, or a side past `max_ops`.
    """

    def __init__(self, old: Program, new: Program, max_ops: int) -> None:
        self.nodes = [StraightNode("argument", v, is_uniform=v.type.shape == ()) for v in old.arguments]
        self._known: dict[Hashable, list[int]] = {}
        arguments = list(range(len(self.nodes)))
        self.old, self.new = StraightSide(), StraightSide()
        for program, side in ((old, self.old), (new, self.new)):
            self._program, self._side, self._room, self._visits = program, side, max_ops, Counter[int]()
            side.results = self._call(program.function, arguments, 0)

    def _call(self, function: Op | None, arguments: Sequence[int], depth: int) -> list[int]:
        blocks = function.regions[0].blocks if function else ()
        self._room -= sum(len(block.ops) for block in blocks)
        if (
            len(blocks) != 1
            or blocks[0].terminator.name not in RETURNS
            or depth > _MAX_DEPTH
            or self._room < 0
        ):
            raise HloVizError("it is not a short function of one block")
        numbers = {value.id: number for value, number in zip(blocks[0].arguments, arguments, strict=True)}
        for op in blocks[0].ops[:-1]:
            operands = tuple(numbers[value.id] for value in _taken(op))
            if op.name in CALLS:
                results = self._call(self._program.symbol(op.attr("callee")), operands, depth + 1)
            else:
                results = self._results_of(op, operands)
                self._side.computed += results
            numbers.update(zip((value.id for value in op.results), results, strict=True))
        return [numbers[value.id] for value in blocks[0].terminator.operands]

    def _results_of(self, op: Op, operands: tuple[int, ...]) -> list[int]:
        types = [value.type for value in (*op.operands, *op.results)]
        holds_numbers = all(t.has_dtype and t.kind != "memref" and 0 not in (t.shape or ()) for t in types)
        is_uniform = all(self.nodes[number].is_uniform for number in operands)
        attributes = tuple(sorted(op.attributes.items(), key=lambda item: item[0]))
        if op.results and not op.regions and holds_numbers:
            if op.info.constant and (elements := _elements(op)) is not None:
                node = StraightNode("constant", op.result, op, (), elements.size == 1, elements)
                if node.is_uniform:
                    return self._shared((op.result.type.element, str(elements), elements.tobytes()), [node])
                return self._shared((op.result.type, attributes), [node])
            if op.info.broadcasts and len(operands) == 1 and is_uniform:
                return list(operands)
            if _is_elementwise(op):
                key = op.name, operands, tuple(type.element for type in types), attributes
                return self._shared(
                    key, [StraightNode("elementwise", v, op, operands, is_uniform) for v in op.results]
                )
        self._visits[op.id] += 1
        place = op.id, op.name, self._visits[op.id], len(operands), op.result_types
        is_pure = _is_pure(op)
        self._side.is_pure &= is_pure
        # An op with regions is the same op only if the step left it alone.
        same_op = op if op.regions else (op.name, attributes)
        nodes = [StraightNode("opaque", v, op, operands, v.type.shape == ()) for v in op.results]
        results = self._shared((same_op, operands, tuple(types)) if is_pure else object(), nodes)
        self._side.opaque[place] = operands, results
        return results

    def _shared(self, key: Hashable, nodes: Sequence[StraightNode]) -> list[int]:
        if key not in self._known:
            self._known[key] = list(range(len(self.nodes), len(self.nodes) + len(nodes)))
            self.nodes += nodes
        return self._known[key]


def _taken(op: Op) -> Sequence[Value]:
    """The op's operands, and what its regions use from outside."""
    captured = [value for value in free_values([op]) if value not in op.operands] if op.regions else ()
    return (*op.operands, *captured)


def _is_elementwise(op: Op) -> bool:
    shape = op.results[0].type.shape
    is_aligned = all(value.type.shape in (shape, ()) for value in op.operands)
    # A bitcast between widths changes the rank.
    keeps_rank = not op.short_name.startswith("bitcast") or op.operands[0].type.shape == shape
    is_pure = op.info.effects == "none"
    return op.info.elementwise and is_pure and bool(op.operands) and is_aligned and keeps_rank


def _is_pure(op: Op) -> bool:
    return all(
        (inner.info.effects == "none" or inner.is_terminator)
        and not referenced_symbols(inner)
        and all(value.type.kind != "memref" for value in (*inner.operands, *inner.results))
        for inner in op.walk()
    )


def _elements(constant: Op) -> Any:
    """A constant's numbers, flat, and only one if all are the same. None if they are not in the program."""
    value = constant.attributes.get("value")
    if value is None or value.is_elided or isinstance(value.value, str):
        return None
    array = np.asarray(value.value, constant.result.type.dtype)
    flat = array.ravel() if any(array.strides) else array.flat[:1]
    return flat[:1] if flat.tobytes() == flat[:1].tobytes() * flat.size else flat
