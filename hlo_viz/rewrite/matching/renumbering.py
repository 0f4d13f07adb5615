"""Gives a series of separately read modules one set of ids, so that they can be a program's history."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from ...ir import Block, Module, Op, Region, Value
from ...ir.source import users_place
from ...mlir.reading.naming import UniqueNames
from ...mlir.tools.tagged import TaggedModule
from .by_structure import StructurePairing
from .by_tags import TagPairing
from .module_index import ModuleIndex
from .origins import find_origins
from .pairing import Pairing


class Renumbering:
    """Follows a series of modules, and gives each the ids of the one before.

    Each module is matched with the one before as that was read, with the names that it had then. The keys of
    `ops`, `block_ids` and `values` belong to the latest module as it was read.
    """

    def __init__(self, first: Module) -> None:
        self.index = ModuleIndex(first)
        self.ids = count(first.next_id)
        self.ops = {op: op for op in first.walk()}
        self.block_ids = {block.id: block.id for block in self.index.owner}
        self.values = {value: value for op in first.walk() for value in _defined_by(op)}

    def follow(
        self, read: Module | TaggedModule, is_xlas: bool = False
    ) -> tuple[Module, dict[int, tuple[int, ...]]]:
        """The next module with the ids of the history, and the origins of its new ops.

        Tags are the ids of the module before it as that was read. `is_xlas` says that both are dumps of
        one compilation by XLA.
        """
        if read is self.index.module:
            return replace(read, op=self.ops[read.op], next_id=next(self.ids)), {}
        pairing = self.pairing = self._pairing(read, is_xlas)
        self.index, self.origins, module = pairing.new, pairing.origins, pairing.new.module
        self.block_ids = {
            block.id: self.block_ids[pairing.blocks[block].id] if block in pairing.blocks else next(self.ids)
            for block in self.index.owner
        }
        self.values = self._values()
        self.earlier, self.ops = self.ops, {}
        root = self._rebuild(module.op)
        origins = {
            self.ops[op].id: tuple(self.earlier[old].id for old in olds) for op, olds in self.origins.items()
        }
        return replace(module, op=root, next_id=next(self.ids)), origins

    def _pairing(self, read: Module | TaggedModule, is_xlas: bool) -> Pairing:
        if isinstance(read, TaggedModule):
            return TagPairing(self.index, read)
        pairing = StructurePairing(self.index, ModuleIndex(read), is_xlas)
        pairing.origins = find_origins(pairing)
        return pairing

    def _values(self) -> dict[Value, Value]:
        """The history's value for each new one. One that lives on keeps its name."""
        values: dict[Value, Value] = {}
        names: dict[Op, UniqueNames] = {}
        fresh: list[tuple[Value, UniqueNames]] = []
        defined = [(self.index.scope[op], value) for value, op in self.index.definer.items()]
        for block, owner in self.index.owner.items():
            scope = owner if "sym_name" in owner.attributes else self.index.scope.get(owner, owner)
            defined += [(scope, value) for value in block.arguments]
        for scope, value in defined:
            used = names.get(scope) or names.setdefault(scope, UniqueNames())
            old = self.pairing.values.get(value)
            kept = self.values[old] if old and (old is value or old.type == value.type) else None
            if kept and kept.name not in used.taken:
                values[value] = kept
                used.taken.add(kept.name)
                if "#" in kept.name:
                    used.taken.add(kept.name.partition("#")[0])
            else:
                fresh.append((value, used))
        groups: dict[tuple[Op | Value, str], str] = {}
        for value, used in fresh:
            id = next(self.ids)
            group, mark, number = self.pairing.name_for(value, id).partition("#")
            # The results of one op share the name before their `#`.
            key = self.index.definer.get(value, value), group
            if key not in groups:
                is_free = not (group.isdigit() and group in used.taken)
                groups[key] = used.unique(group if is_free else None)
            values[value] = Value(id, value.type, groups[key] + mark + number)
        return values

    def _rebuild(self, op: Op) -> Op:
        matched = self.pairing.ops.get(op)
        old = self.earlier[matched] if matched else None
        values = self.values
        operands, results = tuple([values[v] for v in op.operands]), tuple([values[v] for v in op.results])
        if old and matched is op and not op.regions and (old.operands, old.results) == (operands, results):
            self.ops[op] = old
            return old
        successors = tuple(self.block_ids[id] for id in op.successors) if op.successors else ()
        regions = tuple(Region(tuple(map(self._block, r.blocks))) for r in op.regions) if op.regions else ()
        if old is None:
            origins = (self.earlier[origin].source for origin in self.origins.get(op, ()))
            id, source = next(self.ids), op.source or users_place(list(origins))
        else:
            id, source = old.id, op.source or old.source
        spelling = old if old and op in self.pairing.respelt else op
        attributes, properties = spelling.attributes, spelling.properties
        made = Op(id, op.name, operands, results, attributes, regions, successors, properties, source)
        self.ops[op] = old if old and old.is_same_as(made) else made
        return self.ops[op]

    def _block(self, block: Block) -> Block:
        arguments = tuple([self.values[value] for value in block.arguments])
        return Block(self.block_ids[block.id], arguments, tuple([self._rebuild(op) for op in block.ops]))


def _defined_by(op: Op) -> Iterator[Value]:
    yield from op.results
    for block in op.blocks:
        yield from block.arguments
