"""Says which old ops each new op came from, once two modules are matched."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial

from ...ir import Block, Op
from ..effects import is_there_for_its_effects
from .by_structure import StructurePairing
from .module_index import is_fusion
from .statements import line_up

_HEIRS_TO_TRY = 200
_SAME_NAME = 0.25


def find_origins(pairing: StructurePairing) -> dict[Op, list[Op]]:
    """For each unmatched op of the new module, the old ops that it came from, the main one first."""
    return _Finder(pairing).origins if pairing.created else {}


def _source_key(op: Op) -> Hashable | None:
    """The op's source, if it has a scope. One without may be a place in the text itself."""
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
        self.kept_statements: dict[Block, dict[Hashable, Op]] = {}
        self.lined_up = self.line_up_statements()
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
        self.add_merged_statements()

    def main_origin(self, op: Op) -> Op | None:
        if op.is_terminator:
            return None
        key = _source_key(op)
        return (
            self.lined_up.get(op)
            or self.pairing.copies.get(op)
            or self.former_owner(op)
            or self.by_source.get((key, op.name))
            or self.replaced(op)
            or self.by_source.get(key)
            or self.inherited(op)
            or self.in_same_place(op)
            or self.twin(op)
        )

    def replaced(self, op: Op) -> Op | None:
        old = self.pairing.replaced.get(op)
        return None if old in self.pairing.kept else old

    def former_owner(self, op: Op) -> Op | None:
        """The op that held what this one holds, as when one kind of loop becomes another."""
        for block in op.blocks:
            for inner in block.ops:
                nested = None if inner in self.pairing.ops else self.former_owner(inner)
                old = self.pairing.ops.get(inner) or nested
                if old and self.old.parent(old) not in self.pairing.kept:
                    return self.old.parent(old)
                if nested:
                    return nested
        return None

    def line_up_statements(self) -> dict[Op, Op]:
        """The erased op that each new op with effects stands for, where its source does not tell."""
        statements = defaultdict(list)
        for op in self.pairing.created:
            if not is_fusion(op) and not _source_key(op) and is_there_for_its_effects(op):
                statements[self.places[op]].append(op)
        lined: dict[Op, Op] = {}
        # Outer ops come first, so the body of a new loop can be lined up with that of its origin.
        for place, news in statements.items():
            origin = (
                lined.get(self.new.owner[place])
                if isinstance(place, Block) and place in self.new.owner
                else None
            )
            names = {op.name for op in news}
            erased = self.by_place.get(next(origin.blocks, place) if origin else place, ())
            if olds := [op for op in erased if op.name in names or is_there_for_its_effects(op)]:
                lined |= line_up(olds, news, self.likeness)
        return lined

    def likeness(self, old: Op, new: Op) -> float:
        theirs, ours = set(self.old.buffers(old)), set(map(self.pairing.in_old, self.new.buffers(new)))
        return len(theirs & ours) / (len(theirs | ours) or 1) + (_SAME_NAME if old.name == new.name else 0)

    def add_merged_statements(self) -> None:
        """Gives each unclaimed op with effects to the new one beside it that has its buffers."""
        heirs = defaultdict(list)
        for new, old in self.lined_up.items():
            heirs[self.places[old]].append(new)
        for place, news in heirs.items():
            for old in self.by_place[place]:
                if old in self.unclaimed and is_there_for_its_effects(old):
                    heir = max(news[:_HEIRS_TO_TRY], key=partial(self.likeness, old))
                    if self.likeness(old, heir) > (_SAME_NAME if old.name == heir.name else 0):
                        self.origins[heir].append(old)

    def inherited(self, op: Op) -> Op | None:
        """The origin of a new op that this one serves, or stands in."""
        users = (user for value in op.results for user, _ in self.new.uses.get(value, ()))
        return next((self.origins[o][0] for o in (*users, self.new.parent(op)) if o in self.origins), None)

    def in_same_place(self, op: Op) -> Op | None:
        erased = self.by_place.get(self.places[op], [])
        return next((old for old in reversed(erased) if not old.is_terminator), None)

    def twin(self, op: Op) -> Op | None:
        """The op with effects in the same block that this one repeats, as after unrolling."""
        if not is_there_for_its_effects(op):
            return None
        block = self.new.block[op]
        if block not in self.kept_statements:
            kept = (each for each in block.ops if each in self.pairing.ops and not each.results)
            self.kept_statements[block] = {self.effect_of(each): self.pairing.ops[each] for each in kept}
        return self.kept_statements[block].get(self.effect_of(op))

    def effect_of(self, op: Op) -> Hashable:
        return op.name, *self.new.buffers(op)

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
        """Gives a fusion all that it took in as its origins, with its root first."""
        inner = (op for block in fusion.blocks for op in reversed(block.ops))
        olds = (self.pairing.ops.get(op) or self.origins.get(op, [None])[0] for op in inner)
        if taken := list(dict.fromkeys(filter(None, olds))):
            self.origins[fusion] = taken
