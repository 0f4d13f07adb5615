"""Gives a series of separately read modules one set of ids, so that they can be a program's history."""

from collections.abc import Iterator
from itertools import count

from ...ir import Block, Module, Op, Region, Value
from ...mlir.reading.naming import Names
from .matcher import Matching
from .module_index import ModuleIndex
from .origins import find_origins


class Renumbering:
    """Each module is matched with the one before as that was read, with the names that it had then.

    The keys of `ops`, `block_ids` and `values` belong to the latest module as it was read.
    """

    def __init__(self, first: Module) -> None:
        self.index = ModuleIndex(first)
        self.ids = count(first.next_id)
        self.ops = {op: op for op in first.walk()}
        self.block_ids = {block.id: block.id for block in self.index.owner}
        self.values = {value: value for op in first.walk() for value in _defined_by(op)}

    def follow(self, module: Module) -> tuple[Module, dict[int, tuple[int, ...]]]:
        """`module` with the ids of the history, and the origins of its new ops."""
        matching = self.matching = Matching(self.index, ModuleIndex(module))
        self.index, self.origins = matching.new, find_origins(matching)
        self.block_ids = {
            block.id: self.block_ids[matching.blocks[block].id]
            if block in matching.blocks
            else next(self.ids)
            for block in self.index.owner
        }
        self.values = self._values()
        self.earlier, self.ops = self.ops, {}
        root = self._rebuild(module.op)
        origins = {
            self.ops[op].id: tuple(self.earlier[old].id for old in olds) for op, olds in self.origins.items()
        }
        return Module(root, next(self.ids), module.resources), origins

    def _values(self) -> dict[Value, Value]:
        """A value that lives on keeps its name, and the others get names that are free in their function."""
        values: dict[Value, Value] = {}
        names: dict[Op, Names] = {}
        fresh: list[tuple[Value, Names]] = []
        defined = [(self.index.scope[op], value) for value, op in self.index.definer.items()]
        for block, owner in self.index.owner.items():
            scope = owner if "sym_name" in owner.attributes else self.index.scope.get(owner, owner)
            defined += [(scope, value) for value in block.arguments]
        for scope, value in defined:
            used = names.get(scope) or names.setdefault(scope, Names())
            old = self.matching.values.get(value)
            if (
                old
                and (old is value or old.type == value.type)
                and (kept := self.values[old]).name not in used.taken
            ):
                values[value] = kept
                used.taken.add(kept.name)
                if "#" in kept.name:
                    used.taken.add(kept.name.partition("#")[0])
            else:
                fresh.append((value, used))
        groups: dict[tuple[Names, str], str] = {}
        for value, used in fresh:
            group, mark, number = value.name.partition("#")
            if (used, group) not in groups:
                is_free = not (group.isdigit() and group in used.taken)
                groups[used, group] = used.unique(group if is_free else None)
            values[value] = Value(next(self.ids), value.type, groups[used, group] + mark + number)
        return values

    def _rebuild(self, op: Op) -> Op:
        matched = self.matching.ops.get(op)
        old = self.earlier[matched] if matched else None
        values = self.values
        operands, results = tuple([values[v] for v in op.operands]), tuple([values[v] for v in op.results])
        if old and matched is op and not op.regions and (old.operands, old.results) == (operands, results):
            self.ops[op] = old
            return old
        successors = tuple(self.block_ids[id] for id in op.successors) if op.successors else ()
        regions = tuple(Region(tuple(map(self._block, r.blocks))) for r in op.regions) if op.regions else ()
        if old is None:
            origin = self.earlier[self.origins[op][0]] if op in self.origins else op
            id, source = next(self.ids), op.source or origin.source
        else:
            id, source = old.id, op.source or old.source
        made = Op(id, op.name, operands, results, op.attributes, regions, successors, op.properties, source)
        self.ops[op] = old if old and old.is_same_as(made) else made
        return self.ops[op]

    def _block(self, block: Block) -> Block:
        arguments = tuple([self.values[value] for value in block.arguments])
        return Block(self.block_ids[block.id], arguments, tuple([self._rebuild(op) for op in block.ops]))


def _defined_by(op: Op) -> Iterator[Value]:
    yield from op.results
    for block in op.blocks:
        yield from block.arguments
