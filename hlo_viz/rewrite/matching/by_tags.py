"""Pairs the ops of a module with those that a real pass made of it, by the ids in their locations."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ...ir import Block, Op, Value
from ...mlir.tools.tagged import TaggedModule
from .module_index import ModuleIndex
from .pairing import Pairing


class TagPairing(Pairing):
    def __init__(self, old: ModuleIndex, tagged: TaggedModule) -> None:
        super().__init__(old, ModuleIndex(tagged.module))
        self._tagged = tagged
        self._old_ops = {op.id: op for op in old.ops}
        self._old_arguments = {value.id: (block, value) for block in old.owner for value in block.arguments}
        self.ops[tagged.module.op] = old.module.op
        self._pair_ops()
        self._pair_constants()
        self._pair_blocks()
        for op, kept in self.ops.items():
            if len(op.results) == len(kept.results):
                self.values.update(zip(op.results, kept.results, strict=True))
            if op.attributes != kept.attributes and self._has_same_attributes(op, kept):
                self.respelt.add(op)
        for op in self.new.ops:
            if op not in self.ops and (origins := self._named_by(op)):
                self.origins[op] = origins

    def name_for(self, value: Value, id: int) -> str:
        """The name of the old value that a new one stands for, since MLIR keeps none."""
        if op := self.new.definer.get(value):
            old = self.ops.get(op) or self.origins.get(op, [None])[0]
            if old and len(old.results) == len(op.results):
                return old.results[op.results.index(value)].name
        elif (tags := self._tagged.tags(value.id)) and tags[0] in self._old_arguments:
            return self._old_arguments[tags[0]][1].name
        return f"t{id}"

    @cached_property
    def _as_given(self) -> dict[Op, Op]:
        return dict(zip(self.old.module.walk(), self._tagged.as_given.walk(), strict=True))

    def _has_same_attributes(self, op: Op, old: Op) -> bool:
        return op.attributes == old.attributes or op.attributes == self._as_given[old].attributes

    def _named_by(self, op: Op) -> list[Op]:
        return [self._old_ops[tag] for tag in dict.fromkeys(self._tagged.tags(op.id)) if tag in self._old_ops]

    def _pair_ops(self) -> None:
        """Pairs ops by their tags. A pattern tags all that it makes alike, so at most one is old."""
        heirs = defaultdict(list)
        for op in self.new.ops:
            old = self._old_ops.get(self._tagged.own_tag(op.id))
            if old and old.name == op.name:
                heirs[old].append(op)
        for old, ops in heirs.items():
            if len(ops) > 1:
                ops = [
                    op
                    for op in ops
                    if op.result_types == old.result_types and self._has_same_attributes(op, old)
                ]
            if ops:
                self.ops[ops[0]] = old

    def _pair_constants(self) -> None:
        """Pairs the constants whose locations MLIR's folder wiped as it moved or shared them."""
        wiped = [op for op in self.new.ops if not op.operands and self._tagged.has_lost_location(op.id)]
        if not wiped:
            return
        kept = set(self.ops.values())
        lost = defaultdict(list)
        for old in self.old.ops:
            if old not in kept and not old.operands and not old.regions:
                attributes = self._as_given[old].attributes
                lost[self.old.scope[old], old.name, old.result_types, *attributes.items()].append(old)
        for op in wiped:
            scope = self.ops.get(self.new.scope[op])
            if scope and (alike := lost.get((scope, op.name, op.result_types, *op.attributes.items()))):
                self.ops[op] = alike.pop(0)

    def _pair_blocks(self) -> None:
        taken: set[Block | Value] = set()
        owners = dict.fromkeys(self.new.owner.values())
        # Survivors choose first, so that a copy of a region can't take the original's place.
        for op in sorted(owners, key=lambda op: op not in self.ops):
            for block, old in self._block_candidates(op):
                if block in self.blocks or old in taken:
                    continue
                self.blocks[block] = old
                taken.add(old)
                for argument in block.arguments:
                    home, value = self._old_arguments.get(self._tagged.own_tag(argument.id), (None, argument))
                    if home is old and value.type == argument.type and value not in taken:
                        self.values[argument] = value
                        taken.add(value)

    def _block_candidates(self, op: Op) -> Iterator[tuple[Block, Block]]:
        """Pairs of a block and the old one that it may be: by its arguments, else by its place."""
        for block in op.blocks:
            for argument in block.arguments:
                if (tag := self._tagged.own_tag(argument.id)) in self._old_arguments:
                    yield block, self._old_arguments[tag][0]
        if old := self.ops.get(op):
            for region, old_region in zip(op.regions, old.regions, strict=False):
                yield from zip(region.blocks, old_region.blocks, strict=False)
