"""Chooses what each block shows of one change and of its surroundings."""

from dataclasses import replace
from itertools import groupby, islice

from ...ir import FUNCTIONS, Block, Op
from .focus import Focus, ops_by_block
from .folds import Detail, Folds
from .outline import Item, OpGroup, ops_of
from .selection import FUNCTIONS_LISTED, ON_A_CLICK, OPS_IN_ONE_BOX, WHOLE_FUNCTION, Outlines, Overview


class AroundChange(Overview):
    """Selects a change and what fits of its surroundings. The work does not grow with the program."""

    def __init__(self, outlines: Outlines, detail: Detail, folds: Folds, focus: Focus) -> None:
        super().__init__(outlines, detail, folds)
        self.focus = focus
        # By block, the ops of the change and those that hold them.
        self._spine = focus.by_block(self.graph)
        self._essential = {op_id for op_id in focus.essential if op_id in self.graph}
        self._around = ops_by_block(self.graph, self.forced)
        self._is_whole = detail.context is None
        if detail.context is not None:
            inside = (i for i in focus.neighbours if i in self.graph and self._is_in_sight(i))
            wanted = (i for i in inside if detail.noise or not outlines.is_constant(i))
            nearest = islice(wanted, detail.context)
            context = tuple(i for i in nearest if not self._carries_all(self.graph.parent(i)))
            self._around = ops_by_block(self.graph, (*self.forced, *context))
            self.key = replace(detail.of_structure, context=min(detail.context, 1)), context, folds
        self.forced |= self._essential
        self._holding_essential = {op.id for i in self._essential for op in self.graph.ancestors(i)}

    @property
    def top_block(self) -> int | None:
        block = self.focus.common_block
        is_far = any(
            not self._is_inside(op_id, block) for op_id in self.folds.revealed if op_id in self.graph
        )
        is_shut = not self.folds.closed.isdisjoint(self._holding_essential - self.focus.ids)
        return None if self.detail.surroundings or is_far or is_shut else block

    def items(self, block: Block, depth: int) -> list[Item]:
        owner = self.graph.block_owner(block.id)
        assert owner
        is_beside = owner.id not in self.focus.ids and not any(
            each.id in self._spine for each in owner.blocks
        )
        if is_beside and (owner.id not in self.holders or self.outlines.size(owner) <= WHOLE_FUNCTION):
            return super().items(block, depth) if self._is_whole else self._clicked_open(block, depth)
        is_carried = self._carries_all(owner)
        is_few = len(self.graph.history.members[block.id]) <= FUNCTIONS_LISTED + 2
        is_listed = owner is self.graph.root and is_few and self.detail.surroundings
        # A loop's body is not drawn empty because only its condition changed.
        is_untouched = block.id not in self._spine and len(owner.regions) > 1
        if is_untouched and block.id not in self._around and not self._is_whole:
            is_carried = True
        if is_carried or is_listed or (self._is_whole and owner is not self.graph.root):
            ops = self.outlines.children(block.id)
        else:
            wanted = {op.id: op for op in (*self._spine.get(block.id, ()), *self._around.get(block.id, ()))}
            ops = sorted(wanted.values(), key=lambda op: self.graph.position(op.id))
        return self._grouped(self.said(block, ops), block, owner, is_carried)

    def _grouped(self, ops: list[Op], block: Block, owner: Op, is_carried: bool) -> list[Item]:
        """Folds each stage, the other changed ops, and those that only moved, where they are too many."""
        items: list[Item] = []
        changed: list[Op] = []
        unchanged: list[Op] = []
        for kind, same_kind in groupby(ops, self._kind):
            run = list(same_kind)
            # Stages fold together, so that they read as a list of what is done.
            is_many = sum(1 + self.outlines.size(op) for op in run if not op.is_terminator) > 1
            is_folded = kind.startswith("stage") and is_many and self.focus.largest_stage > self.detail.most
            if is_folded and kind == self._kind(owner):
                # The reader has just opened this stage, and should not meet its box again inside.
                items += self._folded(("stage", run[0].id), run, ON_A_CLICK)
            elif is_folded:
                items.append(self.outlines.group(("stage", run[0].id), kind.partition(" ")[2], run))
            elif kind == "changed":
                changed += run
            elif kind == "kept" and is_carried:
                unchanged += run
            else:
                items += run
        items += self._folded(("changed", self.graph.time, block.id), changed, self.detail.most)
        items += self._folded(("kept", block.id), unchanged, WHOLE_FUNCTION if self.detail.moved == 2 else 1)
        return sorted(items, key=lambda item: self.graph.position(ops_of(item)[-1].id))

    def _carries_all(self, op: Op | None) -> bool:
        """Whether all that an op holds is drawn with it: so it is for a changed op that is no function."""
        return op is not None and op.id in self.focus.ids and op.name not in FUNCTIONS

    def _clicked_open(self, block: Block, depth: int) -> list[Item]:
        """Selects from a block beside the change, as if it lay at the limit of the depth."""
        return super().items(block, int(self.detail.depth) if self.detail.has_depth_limit else depth)

    def opens_unasked(self, item: Item, depth: int) -> bool:
        if isinstance(item, OpGroup):
            holds_change = any(block.id in self._spine for block in item.blocks)
            return holds_change and self.detail.most > 12
        if not item.info.control_flow and not self._opens_body(item):
            return False
        if item.id not in self.focus.ids:
            return self._is_whole and self.graph.parent(item.id) is not self.graph.root
        nesting = sum(op.id in self.focus.ids for op in self.graph.ancestors(item.id))
        only_carries = all(op.is_terminator for block in item.blocks for op in self._spine.get(block.id, ()))
        if only_carries and not self.detail.moved and (nesting or len(list(item.blocks)) > 2):
            return False
        return nesting < self.detail.depth

    def _opens_body(self, op: Op) -> bool:
        """Whether a body is open. Its code says what it does, so it opens only for ops that come or go."""
        changed = [o for block in op.blocks for o in self._spine.get(block.id, ()) if not o.is_terminator]
        is_subject = op.id in self._essential and bool(self.focus.stages) and self.detail.noise
        return self.detail.bodies and (is_subject or len(changed) > 1)

    def is_open(self, item: Item, depth: int) -> bool:
        if isinstance(item, Op) and item.id not in self.folds.closed:
            holds_change = any(block.id in self._spine for block in item.blocks)
            if item.id in self._holding_essential or (holds_change and item.id not in self.focus.ids):
                return True
        return super().is_open(item, depth)

    def _kind(self, op: Op) -> str:
        """Classes an op as "alone", "kept", "changed" or "stage NAME".

        Ops of one kind may share a box. One that holds another stage, or older ops, stands alone.
        """
        if op.id in self._essential or op.id in self._holding_essential:
            return "alone"
        if op.id not in self.focus.ids:
            return "alone" if any(block.id in self._spine for block in op.blocks) else "kept"
        stage = self.focus.stages.get(op.id)
        if (
            op.regions
            and stage
            and any(self.focus.stages.get(o.id) != stage for o in self.graph.op(op.id).walk())
        ):
            return "alone"
        return f"stage {stage}" if stage and self.detail.most else "changed"

    def _folded(self, identity: object, ops: list[Op], most: int) -> list[Item]:
        if len(ops) <= max(most, 1):
            return list(ops)
        group = self.outlines.group(identity, "", ops)
        return group.outline(min(most, 12)) if most > 2 and len(ops) > OPS_IN_ONE_BOX else [group]

    def _is_in_sight(self, op_id: int) -> bool:
        """Whether a neighbour of the change can be drawn without opening a region for it."""
        block = self.graph.placement(op_id).block
        if block is None or block not in self._spine or not self.graph.block_owner(block):
            return False
        return self.detail.surroundings or self._is_inside(op_id, self.focus.common_block)

    def _is_inside(self, op_id: int, block: int | None) -> bool:
        chain = (op_id, *(op.id for op in self.graph.ancestors(op_id)))
        return block is None or any(self.graph.placement(each).block == block for each in chain)
