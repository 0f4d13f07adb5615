"""Says which old ops each new op came from, once two modules are matched."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from ...ir import Op
from .by_structure import StructurePairing
from .module_index import is_fusion


def find_origins(pairing: StructurePairing) -> dict[Op, list[Op]]:
    """For the unmatched ops of the new module, ops of the old one. The main origin comes first."""
    return _Finder(pairing).origins if pairing.created else {}


def _source_key(op: Op) -> Hashable | None:
    """Only a source with a scope is sure to be carried along. Others may be places in the text itself."""
    return op.source if op.source and op.source.scope else None


class _Finder:
    def __init__(self, pairing: StructurePairing) -> None:
        self.pairing, self.old, self.new = pairing, pairing.old, pairing.new
        self.origins: dict[Op, list[Op]] = {}
        self.unclaimed = set(pairing.erased)
        self.by_source: dict[Hashable, Op] = {}
        for op in (*self.old.ops, *pairing.erased):
            if (key := _source_key(op)) and not is_fusion(op):
                self.by_source[key] = self.by_source[key, op.name] = op
        self.places = pairing.places()
        self.by_place = defaultdict(list)
        for op in pairing.erased:
            self.by_place[self.places[op]].append(op)
        created = self.new.users_first(set(pairing.created))
        for op in created:
            if not is_fusion(op) and (main := self.main_origin(op)):
                self.origins[op] = [main]
                self.unclaimed.discard(main)
        for op in created:
            if is_fusion(op):
                self.add_fusion(op)
            elif op in pairing.replaced and op in self.origins:
                self.origins[op] += self.erased_inputs(self.origins[op][0])

    def main_origin(self, op: Op) -> Op | None:
        if op.is_terminator:
            return None
        key = _source_key(op)
        return (
            self.pairing.copies.get(op)
            or self.former_owner(op)
            or self.by_source.get((key, op.name))
            or self.replaced(op)
            or self.by_source.get(key)
            or self.inherited(op)
            or self.in_same_place(op)
        )

    def replaced(self, op: Op) -> Op | None:
        old = self.pairing.replaced.get(op)
        return None if old in self.pairing.kept else old

    def former_owner(self, op: Op) -> Op | None:
        """The op that held what this one holds, as when one kind of loop becomes another."""
        for block in op.blocks:
            for inner in block.ops:
                old = self.pairing.ops.get(inner) or self.former_owner(inner)
                if old and self.old.parent(old) not in self.pairing.kept:
                    return self.old.parent(old)
        return None

    def inherited(self, op: Op) -> Op | None:
        """A new op that serves another new op, or stands in it, has the same origin."""
        users = (user for value in op.results for user, _ in self.new.uses.get(value, ()))
        return next((self.origins[o][0] for o in (*users, self.new.parent(op)) if o in self.origins), None)

    def in_same_place(self, op: Op) -> Op | None:
        erased = self.by_place.get(self.places[op])
        return erased[-1] if erased else None

    def erased_inputs(self, origin: Op) -> Iterator[Op]:
        """The erased ops that led up to `origin`, and that nothing else has taken the place of."""
        pending = [origin]
        while pending:
            for value in self.old.operands(pending.pop()):
                if (definer := self.old.definer.get(value)) in self.unclaimed:
                    assert definer
                    self.unclaimed.remove(definer)
                    pending.append(definer)
                    yield definer

    def add_fusion(self, fusion: Op) -> None:
        """All that it took in, with its root first."""
        inner = (op for block in fusion.blocks for op in reversed(block.ops))
        olds = (self.pairing.ops.get(op) or self.origins.get(op, [None])[0] for op in inner)
        if taken := list(dict.fromkeys(filter(None, olds))):
            self.origins[fusion] = taken
