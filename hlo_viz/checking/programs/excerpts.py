"""A step's old and new ops as two small functions of the operands that the pattern knows nothing about."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence

from ...ir import Graph, Op, Value
from ...ir.fragment import referenced_symbols
from ...ir.nodes import free_values
from ...rewrite import Step
from ...rewrite.edit import Edit
from .program import Program
from .symbols import symbols_in

_MAX_OPS = 300


def inputs_of(edit: Edit) -> list[Value]:
    """What the old and the new ops take from around them."""
    old, new = free_values([edit.root]), free_values([*edit.ops, Op(-1, "", edit.values)])
    return list(dict.fromkeys([*old, *new]))


class StepExcerpt:
    """A step's ops as two small programs, `old` and `new`.

    Both sides begin with the ops that the pattern looked at, and with the constants that it may have.

    With `takes_history`, they begin with all the pure ops that lead up to the step.
    """

    def __init__(self, step: Step, *, takes_history: bool = False) -> None:
        graph, edit, inputs = step.graph_before, step.edit, inputs_of(step.edit)
        matched = {op.id for op in step.matched}

        def is_known(op: Op) -> bool:
            return op.info.effects == "none" and (takes_history or op.id in matched or _is_fixed(graph, op))

        self.known = ops_leading_to(inputs, graph, is_known, _MAX_OPS)
        self.arguments = free_values([*self.known, edit.root, Op(-1, "", tuple(inputs))])
        replaced = edit.root.results[: len(edit.values)]
        self.old = Program.of(self.arguments, [*self.known, edit.root], replaced, symbols_in(graph))
        self.new = Program.of(
            self.arguments, [*self.known, *edit.ops], edit.values, symbols_in(step.graph_after)
        )

    @property
    def structure(self) -> Hashable | None:
        """A key that is equal for steps that do the same to other values.

        It is None with a call, as the callee may change.
        """
        sides = [list(side.function.walk()) for side in (self.old, self.new)]
        if any(referenced_symbols(op) for ops in sides for op in ops if op.attributes):
            return None
        return tuple(map(_outline, sides))


def ops_leading_to(
    values: Iterable[Value], graph: Graph, is_wanted: Callable[[Op], bool], most: float = math.inf
) -> list[Op]:
    """The ops that compute these values, in the program's order, as far back as they are wanted."""
    found: dict[int, Op] = {}
    pending = list(values)
    while pending and len(found) < most:
        op = graph.definer(pending.pop())
        if op and op.id not in found and is_wanted(op):
            found[op.id] = graph.op(op.id)
            pending += free_values([found[op.id]])
    return sorted(found.values(), key=lambda op: graph.position(op.id))


def _is_fixed(graph: Graph, op: Op, depth: int = 3) -> bool:
    """Whether the op is a constant, or is made of constants by a few ops."""
    if op.regions or depth < 0:
        return False
    definers = map(graph.definer, op.operands)
    return all(each is not None and _is_fixed(graph, each, depth - 1) for each in definers)


def _outline(ops: Sequence[Op]) -> Hashable:
    """The ops as a flat tuple, in which values and blocks are numbered as they are met."""
    parts: list[Hashable] = []
    numbers: dict[int, int] = {}
    for op in ops:
        parts += op.name, len(op.operands), len(op.results)
        for name, attribute in op.attributes.items():
            parts += name, attribute
        values = [*op.operands, *op.results]
        for region in op.regions:
            parts.append("region")
            for block in region.blocks:
                number = numbers.setdefault(block.id, len(numbers))
                parts += "block", number, len(block.arguments), len(block.ops)
                values += block.arguments
        for value in values:
            parts += numbers.setdefault(value.id, len(numbers)), value.type.text
        for id in op.successors:
            parts += "to", numbers.setdefault(id, len(numbers))
    return tuple(parts)
