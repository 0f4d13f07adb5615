"""A step's old and new ops as two small functions of the operands that the pattern knows nothing about."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ..ir import Graph, Op, Value
from ..ir.fragment import referenced_symbols
from ..ir.nodes import free_values
from ..rewrite import Step
from .checked_function import symbols_in
from .pairs import Program
from .sampling import inputs_of

_MAX_OPS = 64


class Excerpt(NamedTuple):
    """Both sides begin with the ops that the pattern looked at, and with the constants that it may have."""

    old: Program
    new: Program

    @staticmethod
    def of(step: Step) -> "Excerpt":
        graph, edit = step.graph_before, step.edit
        known = _known_ops(graph, inputs_of(edit), {op.id for op in step.matched})
        replaced = edit.root.results[: len(edit.values)]
        arguments = free_values([*known, edit.root, Op(-1, "", tuple(inputs_of(edit)))])
        return Excerpt(
            Program.of(arguments, [*known, edit.root], replaced, symbols_in(graph)),
            Program.of(arguments, [*known, *edit.ops], edit.values, symbols_in(step.graph_after)),
        )

    @property
    def structure(self) -> Hashable | None:
        """Equal for steps that do the same to other values. None with a call, as its callee may change."""
        parts: list[Hashable] = []
        for side in self:
            if any(any(referenced_symbols(op)) for op in side.function.walk()):
                return None
            parts += _parts(side.function)
        return tuple(parts)


def _known_ops(graph: Graph, values: Sequence[Value], matched: set[int]) -> list[Op]:
    found: dict[int, Op] = {}
    pending = list(values)
    while pending and len(found) < _MAX_OPS:
        op = graph.definer(pending.pop())
        if (
            op
            and op.id not in found
            and op.info.effects == "none"
            and (op.id in matched or _is_fixed(graph, op))
        ):
            found[op.id] = graph.op(op.id)
            pending += free_values([found[op.id]])
    return sorted(found.values(), key=lambda op: graph.position(op.id))


def _is_fixed(graph: Graph, op: Op, depth: int = 3) -> bool:
    """Whether it is a constant, or made of constants by a few ops."""
    if op.regions or depth < 0:
        return False
    definers = map(graph.definer, op.operands)
    return all(each is not None and _is_fixed(graph, each, depth - 1) for each in definers)


def _parts(function: Op) -> Iterator[Hashable]:
    numbers: dict[int, int] = {}
    blocks: dict[int, int] = {}

    def numbered(values: Sequence[Value]) -> Hashable:
        return tuple((numbers.setdefault(v.id, len(numbers)), v.type.text) for v in values)

    for op in function.walk():
        regions = tuple(
            tuple(
                (blocks.setdefault(b.id, len(blocks)), numbered(b.arguments), len(b.ops))
                for b in region.blocks
            )
            for region in op.regions
        )
        successors = tuple(blocks.setdefault(id, len(blocks)) for id in op.successors)
        attributes = tuple((name, attribute.text) for name, attribute in op.attributes.items())
        yield op.name, numbered(op.operands), numbered(op.results), attributes, regions, successors
