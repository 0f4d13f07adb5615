"""Finds which ops of one module live on in another, from their names, sources and data flow.

Rules run from the surest to the loosest. Each is one sweep over the ops that are still unmatched.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal

from ...ir import Block, Op, Value
from ..effects import is_there_for_its_effects
from .look_alikes import look_alikes
from .module_index import ModuleIndex, is_fusion, label
from .pairing import Pairing

# XLA numbers its instructions once and for all. MLIR's printer numbers values anew each time.
_XLA_NAME = re.compile(r".*\.\d+(#\d+)?")
_PRINTERS_NAME = re.compile(r"(\d+|cst|.*_\d+)(#\d+)?")
_ROUNDS = 3
_USES_TO_TRY = 8
_REGIONS_TO_WEIGH = 16

Key = Callable[[ModuleIndex, Op], Hashable | None]
Shared = Literal["never", "if as many", "always"]


class StructurePairing(Pairing):
    """Pairs the ops of two modules that share no ids.

    An unpaired new op is in `copies` if it computes what an old op did, and in `replaced` if it feeds what an
    unpaired old op fed. With `is_xlas`, the modules are dumps of one compilation, whose names can be trusted.
    """

    def __init__(self, old: ModuleIndex, new: ModuleIndex, is_xlas: bool = False) -> None:
        super().__init__(old, new)
        self.copies: dict[Op, Op] = {}
        self.replaced: dict[Op, Op] = {}
        self.kept: set[Op] = set()
        self._kept_blocks: set[Block] = set()
        self._stand_ins: dict[Value, Value] = {}
        self.erased, self.created = old.ops, new.ops
        self._pair(old.module.op, new.module.op)
        self._match()
        if is_xlas:
            self._unpair(look_alikes(self, self._first_constants))

    def _match(self) -> None:
        self._keep_shared()
        self._by_key(_symbol, shared="always")
        self._by_key(_xla_name)
        self._by_key(_function_content, shared="always")
        self._by_key(_function_type)
        for _ in range(_ROUNDS):
            count = len(self.ops)
            self._by_operands(decides_ties=False)
            self._by_key(_scoped_source)
            self._by_key(_scoped_source_and_type)
            self._by_users()
            self._by_key(self._authors_name)
            self._by_operands(decides_ties=True)
            self._by_one_operand()
            self._by_key(_source)
            while self._by_place():
                pass
            self._by_key(self._in_lost_region, shared="always")
            if count == len(self.ops):
                break
        self._by_key(self._exit)
        self._by_key(self._branch)
        self._forget_matched()
        self._match_blocks_by_content()

    def _keep_shared(self) -> None:
        """Pairs the ops that a reader gave to both modules, where the text did not change."""
        shared = self.old.block.keys() & self.new.block.keys()
        self.ops.update({op: op for op in shared})
        self.kept |= shared
        self.values.update({value: value for value, op in self.new.definer.items() if op in shared})
        for block in self.old.owner.keys() & self.new.owner.keys():
            self._pair_blocks(block, block)

    def _forget_matched(self) -> None:
        self.erased = [op for op in self.erased if op not in self.kept]
        self.created = [op for op in self.created if op not in self.ops]

    def _is_finished(self) -> bool:
        """Whether one module has no op left to match. It first brings `erased` and `created` up to date."""
        self._forget_matched()
        return not self.created or not self.erased

    def _pair(self, old: Op, new: Op) -> None:
        if new in self.ops or old in self.kept:
            return
        self.ops[new] = old
        self.kept.add(old)
        if len(old.results) == len(new.results):
            self.values.update(zip(new.results, old.results, strict=True))
        if not new.regions:
            return
        for old_region, new_region in zip(old.regions, new.regions, strict=False):
            count = None if len(old_region.blocks) == len(new_region.blocks) else 1
            for blocks in zip(old_region.blocks[:count], new_region.blocks[:count], strict=False):
                self._pair_blocks(*blocks)

    def _pair_blocks(self, old: Block, new: Block) -> None:
        if new in self.blocks or old in self._kept_blocks:
            return
        self.blocks[new] = old
        self._kept_blocks.add(old)
        if len(old.arguments) == len(new.arguments):
            self.values.update(zip(new.arguments, old.arguments, strict=True))
        else:
            by_type: dict[object, deque[Value]] = defaultdict(deque)
            for value in old.arguments:
                by_type[value.type].append(value)
            self.values.update((v, by_type[v.type].popleft()) for v in new.arguments if by_type[v.type])
        if (
            old.ops
            and new.ops
            and old.terminator.is_terminator
            and old.terminator.name == new.terminator.name
        ):
            self._pair(old.terminator, new.terminator)

    def _unpair(self, ops: Iterable[Op]) -> None:
        """Takes back the pairs of these new ops, and of all that is in them."""
        for op in (inner for outer in ops for inner in outer.walk() if inner in self.ops):
            old = self.replaced[op] = self.ops.pop(op)
            self.kept.remove(old)
            self.copies.pop(op, None)
            for block in op.blocks:
                if block in self.blocks:
                    self._kept_blocks.remove(self.blocks.pop(block))
            for value in (*op.results, *(each for block in op.blocks for each in block.arguments)):
                self.values.pop(value, None)
        self.erased, self.created = self.old.ops, self.new.ops
        self._forget_matched()

    def _scope(self, side: ModuleIndex, op: Op) -> Op:
        return self.ops.get(side.scope[op], side.scope[op]) if side is self.new else side.scope[op]

    def _groups(self, side: ModuleIndex, ops: Iterable[Op], key: Key) -> dict[Hashable, list[Op]]:
        groups = defaultdict(list)
        for op in ops:
            if (found := key(side, op)) is not None:
                groups[found].append(op)
        return groups

    def _by_key(self, key: Key, shared: Shared = "never") -> None:
        """Pairs ops that alone have their key. `shared` says when those that share one pair up in order."""
        if self._is_finished():
            return
        old_groups = self._groups(self.old, self.erased, key)
        if not old_groups:
            return
        for found, ops in self._groups(self.new, self.created, key).items():
            olds = old_groups.get(found, ())
            if shared == "always" or (len(olds) == len(ops) and (shared == "if as many" or len(ops) == 1)):
                if len(ops) < len(olds) <= _REGIONS_TO_WEIGH and ops[0].regions:
                    olds = _most_alike(olds, ops)
                for old, new in zip(olds, ops, strict=False):
                    self._pair(old, new)

    def _by_operands(self, decides_ties: bool) -> None:
        """Value numbering over both modules. A tie is first left for the ops' users to decide.

        So that one change does not hide all that follows it, the sweep looks past an op that was swapped
        for another on the same operands, and past one of one operand that was put in or taken out.
        """
        if self._is_finished():
            return
        first = dict(self._first_constants)
        equals: dict[Hashable, list[Op]] = {}
        bypassing: dict[Hashable, list[Op]] = {}
        swappable: dict[Hashable, Op] = {}
        for op in filter(_is_ordinary, self.erased):
            operands = [first.get(value, value) for value in self.old.operands(op)]
            kind = self._kind(self.old, op, first, decides_ties)
            group = equals.setdefault((kind, *operands), [])
            group.append(op)
            if not op.info.constant:
                first.update(zip(op.results, group[0].results, strict=True))
            swappable.setdefault((op.result_types, *operands), op)
            for slot, value in enumerate(operands):
                definer = self.old.definer.get(value)
                if definer and definer not in self.kept and _passes_on(definer):
                    (source,) = self.old.operands(definer)
                    key = kind, *operands[:slot], first.get(source, source), *operands[slot + 1 :]
                    bypassing.setdefault(key, []).append(op)
        taken: dict[Op, int] = defaultdict(int)
        for op in filter(_is_ordinary, self.created):
            if op in self.ops:
                continue
            operands = [first.get(value, value) for value in map(self.in_old, self.new.operands(op))]
            key = self._kind(self.new, op, first, decides_ties), *operands
            if found := equals.get(key) or bypassing.get(key):
                self.copies[op] = found[0]
                self._stand_ins.update(zip(op.results, found[0].results, strict=True))
                if (decides_ties or len(found) == 1 or op.regions) and taken[found[0]] < len(found):
                    self._pair(found[taken[found[0]]], op)
                    taken[found[0]] += 1
            elif (
                operands
                and (old := swappable.get((op.result_types, *operands)))
                and not self._precedes(op, old)
            ):
                self._stand_ins.update(zip(op.results, old.results, strict=True))
            elif _passes_on(op):
                self._stand_ins[op.result] = operands[0]

    def _precedes(self, new: Op, old: Op) -> bool:
        """Whether `new` was put in before `old`, and not in its place."""
        return _passes_on(new) and any(user.name == old.name for user, _ in self.new.uses.get(new.result, ()))

    @cached_property
    def _first_constants(self) -> dict[Value, Value]:
        """For each constant of either module, the first like it in the old one. Passes share them freely."""
        first: dict[Hashable, Value] = {}
        return {
            op.result: first.setdefault((label(op), self._scope(side, op)), op.result)
            for side in (self.old, self.new)
            for op in side.ops
            if op.info.constant and len(op.results) == 1
        }

    def _kind(self, side: ModuleIndex, op: Op, first: dict[Value, Value], is_loose: bool) -> Hashable:
        """What an op must share with its match, beside its operands.

        A loop is told by where it does what to which buffers. If `is_loose`, its arithmetic may differ.
        """
        inside: Hashable = ()
        if op.regions and op.info.control_flow and is_there_for_its_effects(op):
            buffers = side.buffers(op) if side is self.old else map(self.in_old, side.buffers(op))
            telling = (each for each in op.walk() if not each.info.constant)
            names = (each.name for each in telling if not is_loose or each.regions or not each.results)
            home = self._home(side, op)
            inside = tuple(names), frozenset(first.get(value, value) for value in buffers), home
        elif op.regions:
            inside = tuple(each.name for block in op.blocks for each in block.ops if not each.info.constant)
        return label(op), inside, self._scope(side, op)

    def _home(self, side: ModuleIndex, op: Op) -> Block | None:
        """The old block of an op with no results. Many such ops take one buffer, each in its own loop."""
        return None if op.results else self.blocks.get(side.block[op], side.block[op])

    def in_old(self, value: Value) -> Value:
        return self.values.get(value) or self._stand_ins.get(value, value)

    def _by_users(self) -> None:
        """Pairs an op that feeds a matched op with what fed it before, also through a replaced op."""
        if self._is_finished():
            return
        for op in self.new.users_first(set(filter(_is_ordinary, self.created))):
            if op in self.ops:
                continue
            uses = chain.from_iterable(self.new.uses.get(value, ())[:_USES_TO_TRY] for value in op.results)
            for user, slot in uses:
                old_user = None if is_fusion(user) else self.ops.get(user) or self.replaced.get(user)
                old = self.old.operand_definer(old_user, slot) if old_user else None
                if old and old not in self.kept and self._may_follow(user, old_user, old, op):
                    if self._are_alike(old, op):
                        self._pair(old, op)
                        break
                    if user in self.ops or len(old.operands) == len(op.operands):
                        self.replaced.setdefault(op, old)

    def _may_follow(self, user: Op, old_user: Op | None, old: Op, new: Op) -> bool:
        """Whether `new` may stand for `old` because both are the same operand of their users.

        Past a replaced op with another number of operands, an operand's place means little.
        """
        is_aligned = user in self.ops or (
            old_user is not None and len(old_user.operands) == len(user.operands)
        )
        return is_aligned or old.name != new.name

    def _are_alike(self, old: Op, new: Op) -> bool:
        if old.name != new.name or old.info.constant:
            return label(old) == label(new)
        shares_operand = not set(self.old.operands(old)).isdisjoint(map(self.in_old, self.new.operands(new)))
        return bool(new.regions) or shares_operand or label(old) == label(new)

    def _by_one_operand(self) -> None:
        """Pairs the only op of its kind that uses a matched value, though other operands changed."""
        if self._is_finished():
            return
        users = defaultdict(list)
        for old in filter(_is_ordinary, self.erased):
            for slot, value in enumerate(self.old.operands(old)):
                if (definer := self.old.definer.get(value)) is None or definer.operands or definer.regions:
                    users[value, slot, old.name, self._home(self.old, old)].append(old)
        for op in filter(_is_ordinary, self.created):
            for slot, value in enumerate(self.new.operands(op)):
                found = users.get((self.in_old(value), slot, op.name, self._home(self.new, op)), ())
                if len(found) == 1 and found[0].result_types == op.result_types:
                    self._pair(found[0], op)

    def _by_place(self) -> bool:
        """Pairs ops of one kind that stand after the same matched op, as a diff of text would.

        Returns whether it paired any blocks, in which there are then more places to go by.
        """
        if self._is_finished():
            return False
        places, block_count = self.places(), len(self.blocks)
        self._by_key(lambda _, op: (places[op], label(op)) if _is_ordinary(op) else None, shared="always")
        self._by_key(
            lambda _, op: (places[op], op.name, _nest_size(op)) if op.regions and _is_ordinary(op) else None,
            shared="if as many",
        )
        return len(self.blocks) > block_count

    def places(self) -> dict[Op, Op | Block]:
        """For each unmatched op of either module, the old op or the old block's start that it follows.

        Constants do not count, as passes move them freely. Nor does an op that entered or left a kept block.
        """
        moved = {old for new, old in self.ops.items() if old is not new and self._has_moved(old, new)}

        def marks_a_place(old: Op | None) -> bool:
            return old in self.kept and old not in moved and not (old and old.info.constant)

        places: dict[Op, Op | Block] = {}
        for block in {self.old.block[op] for op in self.erased}:
            place: Op | Block = block
            for op in block.ops:
                if marks_a_place(op):
                    place = op
                places[op] = place
        for block in {self.new.block[op] for op in self.created}:
            place = self.blocks.get(block, block)
            for op in block.ops:
                if marks_a_place(self.ops.get(op)):
                    place = self.ops[op]
                places[op] = place
        return places

    def _has_moved(self, old: Op, new: Op) -> bool:
        """Whether a paired op went into or out of a block that lives on."""
        home, block = self.old.block.get(old), self.new.block.get(new)
        kept_home = home if home in self._kept_blocks else None
        return block is not None and self.blocks.get(block) is not kept_home

    def _authors_name(self, side: ModuleIndex, op: Op) -> Hashable | None:
        if not op.results or _PRINTERS_NAME.fullmatch(op.results[0].name):
            return None
        return self._scope(side, op), op.name, op.results[0].name

    def _exit(self, side: ModuleIndex, op: Op) -> Hashable | None:
        """The key of a function's return, which may end up in another block."""
        return self._scope(side, op) if op.name == "func.return" else None

    def _branch(self, side: ModuleIndex, op: Op) -> Hashable | None:
        """The key of a branch on a condition, which goes along when its block is merged."""
        if not (op.successors and op.operands):
            return None
        return op.name, *(op.operands if side is self.old else map(self.in_old, op.operands))

    def _in_lost_region(self, side: ModuleIndex, op: Op) -> Hashable | None:
        """The key of an op in a loop or a function that is gone, whose body may live on."""
        owner = side.parent(op)
        if not _is_ordinary(op) or (side is self.old and side.block[op] in self._kept_blocks):
            return None
        return label(op) if owner.info.control_flow or owner.info.effects != "none" else None

    def _match_blocks_by_content(self) -> None:
        for block, owner in self.new.owner.items():
            homes = (self.old.block[self.ops[op]] for op in block.ops if op in self.ops)
            if owner in self.ops and block not in self.blocks:
                for home in homes:
                    if self.old.owner[home] is self.ops[owner]:
                        self._pair_blocks(home, block)
            elif owner not in self.ops and owner.info.control_flow:
                for home in homes:
                    if self._is_converted(home, block):
                        self._pair_blocks(home, block)
        self._forget_matched()

    def _is_converted(self, old: Block, new: Block) -> bool:
        """Whether two blocks are the body of one loop, before and after it changed dialect."""
        was, now = self.old.owner[old], self.new.owner[new]
        is_alike = [value.type for value in old.arguments] == [value.type for value in new.arguments]
        return is_alike and was not in self.kept and was.short_name == now.short_name and was.name != now.name


def _is_ordinary(op: Op) -> bool:
    """Whether an op is matched for itself. A terminator goes with its block, and a function by name."""
    return not (op.is_terminator or is_fusion(op) or "sym_name" in op.attributes)


def _most_alike(olds: Sequence[Op], news: Sequence[Op]) -> list[Op]:
    """As many of the old ops as there are new ones, in order: those that share most of what they hold."""
    held = Counter(inner.name for op in news for inner in op.walk())
    ranked = sorted(olds, key=lambda old: -(held & Counter(inner.name for inner in old.walk())).total())
    return sorted(ranked[: len(news)], key=olds.index)


def _nest_size(op: Op) -> int:
    """How many loops a nest on memory has. One that has more than it did, as after tiling, is another."""
    if op.results or not op.info.control_flow:
        return 0
    return sum(1 for inner in op.walk() if inner.name == op.name)


def _passes_on(op: Op) -> bool:
    return len(op.operands) == len(op.results) == 1 and op.operands[0].type == op.results[0].type


def _symbol(_: ModuleIndex, op: Op) -> Hashable | None:
    return (op.name, op.attributes["sym_name"]) if "sym_name" in op.attributes else None


def _xla_name(_: ModuleIndex, op: Op) -> Hashable | None:
    if op.results and (is_fusion(op) or _XLA_NAME.fullmatch(op.results[0].name)):
        return op.name, op.results[0].name
    return None


def _function_type(_: ModuleIndex, op: Op) -> Hashable | None:
    return (op.name, op.attributes.get("function_type")) if "sym_name" in op.attributes else None


def _function_content(side: ModuleIndex, op: Op) -> Hashable | None:
    kind = _function_type(side, op)
    return (kind, *(inner.name for inner in op.walk())) if kind else None


def _scoped_source(_: ModuleIndex, op: Op) -> Hashable | None:
    return (label(op), op.source) if op.source and op.source.scope and _is_ordinary(op) else None


def _scoped_source_and_type(_: ModuleIndex, op: Op) -> Hashable | None:
    """A key that leaves out the op's attributes, for one that got another layout."""
    is_sure = op.source and op.source.scope and op.operands and _is_ordinary(op)
    return (op.name, op.result_types, op.source) if is_sure else None


def _source(side: ModuleIndex, op: Op) -> Hashable | None:
    """A key of the op's line without its scope and callers, to which inlining adds."""
    is_telling = op.source and not side.has_text_positions and _is_ordinary(op)
    return (label(op), op.source[:3]) if op.source and is_telling else None
