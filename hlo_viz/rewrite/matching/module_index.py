"""Look-ups in one module, for matching it with another."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from itertools import pairwise

from ...ir import Block, Module, Op, Value
from ...ir.nodes import free_values


def is_fusion(op: Op) -> bool:
    return op.name == "mhlo.fusion"


def label(op: Op) -> Hashable:
    """All that an op is, but for its operands and what its regions hold."""
    attributes = frozenset([(name, attribute.text) for name, attribute in op.attributes.items()])
    return op.name, attributes, tuple([result.type.text for result in op.results])


class ModuleIndex:
    """Tables of who holds, defines and uses what in a module.

    Data flow is followed through a fusion's border, so that fusing an op changes no neighbour.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self.ops: list[Op] = []
        # The block that holds an op, the op that holds a block, and the function around an op.
        self.block: dict[Op, Block] = {}
        self.owner: dict[Block, Op] = {}
        self.scope: dict[Op, Op] = {}
        self.definer: dict[Value, Op] = {}
        self._aliases: dict[Value, Value] = {}
        self._buffers: dict[Op, list[Value]] = {}
        self._add(module.op, module.op)

    def _add(self, owner: Op, scope: Op) -> None:
        scope = owner if "sym_name" in owner.attributes else scope
        for block in owner.blocks:
            self.owner[block] = owner
            if is_fusion(owner):
                self._aliases.update(zip(block.arguments, self.operands(owner), strict=False))
            for op in block.ops:
                self.ops.append(op)
                self.block[op], self.scope[op] = block, scope
                for result in op.results:
                    self.definer[result] = op
                if op.regions:
                    self._add(op, scope)
            if is_fusion(owner) and block.ops:
                self._aliases.update(zip(owner.results, self.operands(block.terminator), strict=False))

    def operands(self, op: Op) -> list[Value]:
        return [self._aliases.get(value, value) for value in op.operands]

    def buffers(self, op: Op) -> list[Value]:
        """The memrefs from outside that the op, or one inside it, takes."""
        if op not in self._buffers:
            self._buffers[op] = [value for value in free_values([op]) if value.type.kind == "memref"]
        return self._buffers[op]

    def parent(self, op: Op) -> Op:
        return self.owner[self.block[op]]

    @cached_property
    def uses(self) -> dict[Value, list[tuple[Op, int]]]:
        """Each user of a value, with the number of the operand."""
        uses = defaultdict(list)
        for op in self.ops:
            for slot, value in enumerate(op.operands):
                uses[self._aliases.get(value, value)].append((op, slot))
        return dict(uses)

    @cached_property
    def has_text_positions(self) -> bool:
        """Whether the ops' sources look like their places in the module's own text, which any edit shifts."""
        lines = [op.source.line for op in self.ops if op.source and op.results]
        return all(a < b for a, b in pairwise(lines))

    def operand_definer(self, op: Op, slot: int) -> Op | None:
        if slot >= len(op.operands):
            return None
        return self.definer.get(self._aliases.get(op.operands[slot], op.operands[slot]))

    def users_first(self, among: set[Op]) -> list[Op]:
        """These ops against program order, but each before those in its regions."""
        ordered, pending = [], [self.module.op]
        while pending:
            op = pending.pop()
            if op in among:
                ordered.append(op)
            if op.regions:
                pending += [child for block in op.blocks for child in block.ops]
        return ordered
