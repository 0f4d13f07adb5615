"""Gives a module that went through a real pass its ids back, from the tags in its locations."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from ..ir import Block, Module, Op, Region, Value
from .reading.lifting import lift
from .reading.naming import Names, Source

_TAG = re.compile(r'"__(\d+)"')
_ONLY_A_TAG = re.compile(r'loc\("__(\d+)"\)')


def restore_identity(before: Module, given: str, made: str) -> tuple[Module, dict[int, int]]:
    """`given` and `made` are MLIR's generic text of the tagged module, before and after the pass."""
    restorer = _Restorer(before, given, made)
    root = restorer.rebuild(restorer.after.op)
    return Module(root, next(restorer.ids), restorer.after.resources), restorer.origins


def _scopes(module: Module) -> Iterator[Op]:
    """The ops in each of which a name means one value: functions, as a rule."""
    return (op for block in module.op.blocks for op in block.ops)


class _Restorer:
    """Keys of `survivors`, `block_ids` and `values` belong to `after`, which has ids of its own."""

    def __init__(self, before: Module, given: str, made: str) -> None:
        self.before, self.given = before, given
        self.after, self.locations = lift(made, Source("", ""))
        self.old = {op.id: op for op in before.walk()}
        self.old_arguments = {v.id: (b, v) for op in before.walk() for b in op.blocks for v in b.arguments}
        self.ids = count(before.next_id)
        self.survivors = {self.after.op.id: before.op}
        self.block_ids: dict[int, int] = {}
        self.values: dict[Value, Value] = {}
        self.origins: dict[int, int] = {}
        self.match_ops()
        self.match_constants()
        self.match_blocks()
        self.make_values()

    @cached_property
    def as_given(self) -> dict[int, Op]:
        """The old ops as MLIR prints them, with default attributes filled in."""
        lifted = lift(self.given, Source("", ""))[0]
        return {old.id: op for old, op in zip(self.before.walk(), lifted.walk(), strict=True)}

    def has_same_attributes(self, op: Op, old: Op) -> bool:
        return op.attributes == old.attributes or op.attributes == self.as_given[old.id].attributes

    def tag(self, id: int) -> int:
        found = _ONLY_A_TAG.fullmatch(self.locations[id])
        return int(found[1]) if found else -1

    def origin(self, op: Op) -> Op | None:
        """The first op that a location names: the callee's op in a call site, the first of a fusion."""
        tags = map(int, _TAG.findall(self.locations[op.id]))
        return next((self.old[tag] for tag in tags if tag in self.old), None)

    def match_ops(self) -> None:
        """A pattern gives its location to all that it makes, so at most one op with a tag is old."""
        tagged = defaultdict(list)
        for op in self.after.walk():
            old = self.old.get(self.tag(op.id))
            if old and old.name == op.name and old is not self.before.op:
                tagged[old].append(op)
        for old, ops in tagged.items():
            if len(ops) > 1:
                ops = [
                    o for o in ops if o.result_types == old.result_types and self.has_same_attributes(o, old)
                ]
            if ops:
                self.survivors[ops[0].id] = old

    def match_constants(self) -> None:
        """MLIR's folder wipes the location of a constant that it moves or shares."""
        kept = set(self.survivors.values())
        for scope in _scopes(self.after):
            unknown = [op for op in scope.walk() if not op.operands and "unknown" in self.locations[op.id]]
            if not unknown or scope.id not in self.survivors:
                continue
            lost = defaultdict(list)
            for old in self.survivors[scope.id].walk():
                if old not in kept and not old.operands and not old.regions:
                    lost[old.name, old.result_types, *self.as_given[old.id].attributes.items()].append(old)
            for op in unknown:
                if alike := lost.get((op.name, op.result_types, *op.attributes.items())):
                    self.survivors[op.id] = alike.pop(0)

    def match_blocks(self) -> None:
        taken: set[int] = set()
        # Survivors choose first, so that a copy of a region can't take the original's place.
        for op in sorted(self.after.walk(), key=lambda op: op.id not in self.survivors):
            for block, old in self.block_candidates(op):
                if block.id not in self.block_ids and old.id not in taken:
                    self.block_ids[block.id] = old.id
                    taken.add(old.id)
                    for argument in block.arguments:
                        home, value = self.old_arguments.get(self.tag(argument.id), (None, argument))
                        if home is old and value.type == argument.type and value.id not in taken:
                            self.values[argument] = value
                            taken.add(value.id)

    def block_candidates(self, op: Op) -> Iterator[tuple[Block, Block]]:
        """Pairs of a block and the old one that it may be: by its arguments, else by its place."""
        for block in op.blocks:
            for argument in block.arguments:
                if (tag := self.tag(argument.id)) in self.old_arguments:
                    yield block, self.old_arguments[tag][0]
        if old := self.survivors.get(op.id):
            for region, old_region in zip(op.regions, old.regions, strict=False):
                yield from zip(region.blocks, old_region.blocks, strict=False)

    def make_values(self) -> None:
        for op in self.after.walk():
            if (old := self.survivors.get(op.id)) and len(old.results) == len(op.results):
                pairs = zip(op.results, old.results, strict=True)
                self.values.update((new, kept) for new, kept in pairs if new.type == kept.type)
        for scope in _scopes(self.after):
            names = Names()
            wanted = list(self.wanted_names(scope))
            names.taken.update(self.values[value].name for value, _ in wanted if value in self.values)
            for value, name in wanted:
                if value not in self.values:
                    id = next(self.ids)
                    self.values[value] = Value(id, value.type, names.unique(name or f"t{id}"))

    def wanted_names(self, scope: Op) -> Iterator[tuple[Value, str | None]]:
        """Each value in `scope`, with the name of the one that it stands for."""
        for op in scope.walk():
            old = self.survivors.get(op.id) or self.origin(op)
            is_alike = old is not None and len(old.results) == len(op.results)
            for index, result in enumerate(op.results):
                yield result, old.results[index].name if old and is_alike else None
            for block in op.blocks:
                for argument in block.arguments:
                    tag = _TAG.search(self.locations[argument.id])
                    home = self.old_arguments.get(int(tag[1])) if tag else None
                    yield argument, home[1].name if home else None

    def block_id(self, id: int) -> int:
        if id not in self.block_ids:
            self.block_ids[id] = next(self.ids)
        return self.block_ids[id]

    def rebuild(self, op: Op) -> Op:
        old = self.survivors.get(op.id)
        origin = old or self.origin(op)
        id = old.id if old else next(self.ids)
        if origin and not old:
            self.origins[id] = origin.id
        regions = []
        for region in op.regions:
            blocks = []
            for block in region.blocks:
                arguments = tuple(self.values[value] for value in block.arguments)
                blocks.append(Block(self.block_id(block.id), arguments, tuple(map(self.rebuild, block.ops))))
            regions.append(Region(tuple(blocks)))
        printed = old if old and self.has_same_attributes(op, old) else op
        operands = tuple(self.values[value] for value in op.operands)
        results = tuple(self.values[value] for value in op.results)
        successors = tuple(map(self.block_id, op.successors))
        rest = successors, printed.properties, origin.source if origin else None
        made = Op(id, op.name, operands, results, printed.attributes, tuple(regions), *rest)
        return old if old and old.is_same_as(made) else made
