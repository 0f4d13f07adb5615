"""Who uses which value, and so where an array may be changed in place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..ir import Block, Op, Value
from ..ir.op_kinds import BRANCHES, updated_operand

_MOST_ALIASES = 64


class Uses:
    """The users of each value among some ops. `escaping` values have other users too.

    It sees through fusions and copies, which the code does not write.
    """

    def __init__(self, ops: Sequence[Op], escaping: Iterable[Value] = ()) -> None:
        self.definers: dict[Value, Op] = {}
        self.users: defaultdict[Value, list[Op]] = defaultdict(list)
        self.used: set[Value] = set()
        self._sources: dict[Value, Value] = {}
        self._places: dict[Op, tuple[Op, Block] | None] = {}
        self._homes: dict[Value, tuple[Op, Block] | None] = {}
        self._ends: dict[Op, int] = {}
        self._starts: dict[Op, int] = {}
        self._visit(ops, None)
        self.used.update(escaping)
        self.escaping = {self.source(value) for value in escaping}

    def _visit(self, ops: Sequence[Op], place: tuple[Op, Block] | None) -> None:
        for op in ops:
            self.used.update(op.operands)
            if op.name == "mhlo.copy" and len(op.operands) == len(op.results) == 1:
                self._sources[op.result] = self.source(op.operands[0])
            elif is_fusion(op):
                block = op.regions[0].block
                self._sources.update(zip(block.arguments, map(self.source, op.operands), strict=False))
                self._visit(block.ops[:-1], place)
                self.used.update(block.terminator.operands)
                self._sources.update(
                    zip(op.results, map(self.source, block.terminator.operands), strict=False)
                )
            else:
                self._note(op, place)

    def _note(self, op: Op, place: tuple[Op, Block] | None) -> None:
        self._places[op], self._starts[op] = place, len(self._starts)
        for value in op.operands:
            self.users[self.source(value)].append(op)
        for block in op.blocks:
            self._homes.update(dict.fromkeys(block.arguments, (op, block)))
            self._visit(block.ops, (op, block))
        for value in op.results:
            self.definers[value], self._homes[value] = op, place
        self._ends[op] = len(self._starts)

    def source(self, value: Value) -> Value:
        return self._sources.get(value, value)

    def definer(self, value: Value) -> Op | None:
        return self.definers.get(self.source(value))

    def is_beside(self, value: Value, op: Op) -> bool:
        """Whether the value is defined in the block in which the op stands."""
        return value in self._homes and self._homes[value] == self._places.get(op)

    def is_last_use(self, op: Op, value: Value) -> bool:
        """Whether nothing that runs after `op` can see the value, or a view of it."""
        value = self.source(value)
        if op not in self._places or value not in self._homes or self.users[value].count(op) != 1:
            return False
        branches: dict[Op, Block] = {}
        place = self._places[op]
        while place != self._homes[value]:
            if place is None or place[0].short_name not in BRANCHES:
                return False  # A loop would come back for it.
            branches[place[0]] = place[1]
            place = self._places[place[0]]
        pending, seen = [value], 0
        while pending:
            alias = pending.pop()
            seen += 1
            if alias in self.escaping or seen > _MOST_ALIASES:
                return False
            for user in self.users.get(alias, ()):
                if user is op and (alias is value or updated_operand(op)):
                    continue
                if not self._is_in_another_branch(user, branches):
                    if self._ends[user] > self._starts[op]:
                        return False
                    pending += self._possible_views(user)
        return True

    def _is_in_another_branch(self, op: Op, branches: dict[Op, Block]) -> bool:
        place = self._places[op] if branches else None
        while place and place[0] not in branches:
            place = self._places[place[0]]
        return place is not None and branches[place[0]] is not place[1]

    def _possible_views(self, user: Op) -> Sequence[Value]:
        if user.is_terminator and (place := self._places[user]):
            return place[0].results
        reads_an_element = user.short_name == "extract" and user.results[0].type.kind == "scalar"
        return () if reads_an_element and user.operands[0].type.shape else user.results

    def is_updated(self, value: Value, depth: int = 8) -> bool:
        """Whether an op that is best written as a store makes the value, perhaps in a loop or a branch."""
        value = self.source(value)
        op = self.definers.get(value)
        if op is None or not value.type.shape or not depth:
            return False
        if not op.info.control_flow:
            return updated_operand(op) is not None
        slot = op.results.index(value)
        ends = [block.terminator.operands for block in op.blocks if block.ops]
        return any(self.is_updated(end[slot], depth - 1) for end in ends if len(end) == len(op.results))


def is_fusion(op: Op) -> bool:
    if op.name != "mhlo.fusion":
        return False
    blocks = list(op.blocks)
    return len(blocks) == 1 and bool(blocks[0].ops)
