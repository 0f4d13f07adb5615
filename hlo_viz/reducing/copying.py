"""Copies of ops with other values, types or attributes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from ..ir import Attribute, Block, Op, Region, Type, Value


class Copier:
    """Copies ops, and changes their ids, types, attributes and names as it goes.

    `values` leads from an op's values to those of its copy, and may be given some to start with. `renumber`
    gives the id for the copy of what has an id.
    """

    def __init__(
        self,
        renumber: Callable[[int], int],
        values: Mapping[Value, Value] | None = None,
        retype: Callable[[Type], Type] = lambda type: type,
        rewrite: Callable[[Attribute], Attribute] = lambda attribute: attribute,
        rename: Callable[[str], str] = lambda name: name,
    ) -> None:
        self.values = dict(values or {})
        self._renumber, self._retype, self._rewrite, self._rename = renumber, retype, rewrite, rename

    def copy(self, op: Op) -> Op:
        # A later block may define what an earlier one uses.
        for value in _defined_in(op):
            self.values[value] = Value(
                self._renumber(value.id), self._retype(value.type), self._rename(value.name)
            )
        return self._op(op)

    def _op(self, op: Op) -> Op:
        return replace(
            op,
            id=self._renumber(op.id),
            operands=self._mapped(op.operands),
            results=self._mapped(op.results),
            attributes={name: self._rewrite(attribute) for name, attribute in op.attributes.items()},
            regions=tuple(Region(tuple(map(self._block, region.blocks))) for region in op.regions),
            successors=tuple(map(self._renumber, op.successors)),
        )

    def _block(self, block: Block) -> Block:
        return Block(self._renumber(block.id), self._mapped(block.arguments), tuple(map(self._op, block.ops)))

    def _mapped(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(self.values.get(value, value) for value in values)


def with_blocks(op: Op, change: Callable[[Block], Block]) -> Op:
    """The op with each block inside it changed, the inner ones first."""

    def changed(block: Block) -> Block:
        return change(replace(block, ops=tuple(with_blocks(inner, change) for inner in block.ops)))

    regions = tuple(Region(tuple(map(changed, region.blocks))) for region in op.regions)
    return replace(op, regions=regions) if regions else op


def _defined_in(outer: Op) -> Iterator[Value]:
    for op in outer.walk():
        yield from op.results
        for block in op.blocks:
            yield from block.arguments
