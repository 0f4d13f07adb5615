"""Straight-line ops as a formula for one element. Equal formulas are equal data, and so are solved once.

All encoded ops are elementwise, so one element of each value stands for all. What has no encoding is a
variable: the same one wherever the same pure op has the same operands.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import HloVizError
from ...execute.dialects.numbers import reinterpret, width_of
from ...ir import Block, Op, Type, Value, hlo, parse_type
from ...ir.fragment import referenced_symbols
from ...ir.nodes import free_values
from .encodings import ATTRIBUTES, encoder
from .terms import kind_of

MAX_NODES = 400
_MAX_CALL_DEPTH = 8
_SPREADING = *hlo("broadcast", "broadcast_in_dim", "reshape"), "vector.broadcast", "tensor.splat"
_NO_FLAGS = "#arith.fastmath<none>", "#arith.overflow<none>"


class Node(NamedTuple):
    """`name` is an op's, or "variable", or "constant" with its bits as `detail`. `type` is an element."""

    name: str
    type: Type
    operands: tuple[int, ...] = ()
    detail: Any = None


class Side(NamedTuple):
    """The nodes that are compared, and all that are computed: an unused division by zero still counts."""

    results: tuple[int, ...]
    computed: tuple[int, ...]


class Question(NamedTuple):
    nodes: tuple[Node, ...]
    before: Side
    after: Side

    @property
    def has_floats(self) -> bool:
        return any(kind_of(node.type) == "f" for node in self.nodes)

    @property
    def is_trivial(self) -> bool:
        """Whether the step only dropped or shared ops."""
        return self.before.results == self.after.results and set(self.after.computed) <= set(
            self.before.computed
        )


class NoFormula(HloVizError):
    """The ops are not of the kind that can be proved."""


class Formula:
    """`unknowns` are the variables that stand for ops' results."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.unknowns: set[int] = set()
        self._numbers: dict[Hashable, int] = {}
        # The nodes whose elements are all the same.
        self._uniform: set[int] = set()

    def variable(self, value: Value) -> int:
        number = self._add(value, Node("variable", value.type.element_type))
        if value.type.shape == ():
            self._uniform.add(number)
        return number

    def side(self, block: Block, arguments: Sequence[int], symbol: Callable[[str], Op | None]) -> Side:
        computed: list[int] = []

        def run(block: Block, arguments: Sequence[int], depth: int) -> list[int]:
            known = {value.id: number for value, number in zip(block.arguments, arguments, strict=True)}
            for op in block.ops[:-1]:
                callee = symbol(op.attr("callee")) if op.name == "func.call" else None
                if callee and len(callee.regions[0].blocks) == 1 and depth < _MAX_CALL_DEPTH:
                    numbers = run(callee.regions[0].block, [known[v.id] for v in op.operands], depth + 1)
                else:
                    numbers = self._results_of(op, known)
                known.update(zip((value.id for value in op.results), numbers, strict=True))
                computed.extend(numbers)
                if len(computed) > MAX_NODES:
                    raise NoFormula("it has too many ops")
            if block.terminator.name != "func.return":
                raise NoFormula("it does not return")
            return [known[value.id] for value in block.terminator.operands]

        return Side(tuple(run(block, arguments, 0)), tuple(computed))

    def _results_of(self, op: Op, known: dict[int, int]) -> list[int]:
        operands = tuple(known[value.id] for value in op.operands)
        if op.name in _SPREADING and len(operands) == 1 and operands[0] in self._uniform:
            return [operands[0]]
        if len(op.results) == 1 and (node := _node_of(op, operands)):
            number = self._add(node, node)
            if self._uniform.issuperset(operands):
                self._uniform.add(number)
            return [number]
        if not _is_pure(op):
            raise NoFormula(f"{op.name} is not pure")
        # An op with regions is the same op only if the step left it alone.
        what = op if op.regions else (op.name, tuple(sorted(op.attributes.items())))
        given = tuple((known[v.id], v.type) for v in (free_values([op]) if op.regions else op.operands))
        numbers = [
            self._add((what, given, op.result_types, place), node)
            for place, node in enumerate(Node("variable", type.element_type) for type in op.result_types)
        ]
        self.unknowns.update(numbers)
        return numbers

    def _add(self, key: Hashable, node: Node) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[key]


def _is_pure(op: Op) -> bool:
    return all(
        (inner.info.effects == "none" or inner.is_terminator)
        and not any(True for _ in referenced_symbols(inner))
        and all(value.type.kind != "memref" for value in (*inner.operands, *inner.results))
        for inner in op.walk()
    )


def _node_of(op: Op, operands: tuple[int, ...]) -> Node | None:
    type = op.result.type
    if not kind_of(type) or 0 in (type.shape or ()):
        return None
    if op.name in ("arith.constant", *hlo("constant")):
        bits = _splat_bits(op)
        return None if bits is None else Node("constant", type.element_type, (), bits)
    # An attribute with a dot in its name is a note for some pass, and no part of the op's meaning.
    names = [name for name, each in op.attributes.items() if "." not in name and each.text not in _NO_FLAGS]
    if not op.info.elementwise or not set(names).issubset(ATTRIBUTES):
        return None
    attributes = {name: op.attr(name) for name in sorted(names)}
    if not encoder(op.name, attributes, [value.type for value in op.operands], type):
        return None
    return Node(op.name, type.element_type, operands, tuple(attributes.items()))


def _splat_bits(op: Op) -> int | None:
    """The bits of a constant whose elements are all the same."""
    type, value = op.result.type, op.attributes["value"]
    if value.is_elided or isinstance(value.value, str):
        return None
    array = np.asarray(value.value, type.dtype)
    if any(array.strides) and array.tobytes() != array.ravel()[:1].tobytes() * array.size:
        return None
    first, width = array[(0,) * array.ndim], width_of(type)
    if kind_of(type) == "f":
        first = reinterpret(first, type, parse_type(f"ui{width}"))[0]
    return int(first) % (1 << width)
