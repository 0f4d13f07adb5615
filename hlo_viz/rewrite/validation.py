"""Refuses an edit that would leave the program broken."""

import re
from collections.abc import Sequence

from ..errors import HloVizError
from ..ir import MAX_NESTING, Graph, History, Module, Op, Value
from ..ir.fragment import fragment, function_alone
from ..ir.syntax import shorten
from ..mlir.printing import blamed_op, verify
from ..mlir.reading.hints import unknown_type
from ..mlir.reading.op_names import name_error
from .edit import Edit


class BadOp(HloVizError):
    """The fault lies with one new op."""

    def __init__(self, op: Op, problem: str) -> None:
        super().__init__(problem)
        self.op_id = op.id


def check_replacement(graph: Graph, edit: Edit) -> None:
    """Makes the checks that are cheap enough for every step: count, types and scope."""
    root = edit.root
    if len(edit.values) != len(root.results) and (edit.values or any(map(graph.is_used, root.results))):
        if not edit.values and edit.ops and not (last := edit.ops[-1]).results:
            raise BadOp(last, f"the result type is missing: write b.op({last.name!r}, operands, type)")
        raise HloVizError(f"it returned {len(edit.values)} value(s), but {root.name} has {len(root.results)}")
    for old, new in zip(root.results, edit.values, strict=False):
        if old.type is not new.type and old.type != new.type:
            raise HloVizError(
                f"wrong result type: {old} is a {old.type}, but its replacement is a {new.type}"
            )
    scope = _Scope(graph, root)
    scope.check(edit.ops, None)
    for value in edit.values:
        if value not in scope.visible and (problem := scope.problem(value)):
            raise HloVizError(f"it returned {value}, which {problem}")


class _Scope:
    def __init__(self, graph: Graph, root: Op) -> None:
        self.graph, self.root = graph, root
        self.visible: set[Value] = set(root.operands)
        self.placed: set[int] = set()
        self.first_new_id = graph.history.next_id
        self.movable = {op.id for op in root.walk()} if root.regions else {root.id}

    def check(self, ops: Sequence[Op], depth: int | None) -> None:
        for op in ops:
            if op.id in self.placed:
                raise HloVizError(f"it placed one {op.name} twice; copy a region with b.clone_region")
            self.placed.add(op.id)
            if op.id < self.first_new_id and op.id not in self.movable:
                raise HloVizError(f"it placed a {op.name} from outside the matched op; copy it with b.clone")
            for operand in op.operands:
                if operand not in self.visible and (problem := self.problem(operand)):
                    raise BadOp(op, f"the new {op.name} uses {operand}, which {problem}")
            if op.regions:
                if depth is None:
                    depth = sum(1 for _ in self.graph.ancestors(self.root.id))
                self.check_regions(op, depth)
            self.visible.update(op.results)

    def check_regions(self, op: Op, depth: int) -> None:
        if depth >= MAX_NESTING:
            raise BadOp(op, f"regions would nest deeper than the limit of {MAX_NESTING}")
        for region in op.regions:
            local: list[Value] = []
            for block in region.blocks:
                local += block.arguments
                local += [result for inner in block.ops for result in inner.results]
            # Order within an unknown op's region, or across blocks, is the verifier's to judge.
            is_ordered = len(region.blocks) == 1 and op.dialect in ("scf", "stablehlo", "mhlo", "func")
            self.visible.update(region.block.arguments if is_ordered else local)
            for block in region.blocks:
                self.check(block.ops, depth + 1)
            self.visible.difference_update(local)

    def problem(self, value: Value) -> str | None:
        if value in self.root.results:
            return "is the result of the very op that is being replaced"
        block, definer = self.graph.block_of(value), self.graph.definer(value)
        for op in (self.root, *self.graph.ancestors(self.root.id)):
            owner = self.graph.parent(op.id)
            here = self.graph.placement(op.id).block
            if block is not None and block == here:
                if definer and self.graph.position(definer.id) >= self.graph.position(op.id):
                    return "is out of scope: it is computed only later in the program"
                return None
            if owner and any({block, here} <= {b.id for b in region.blocks} for region in owner.regions):
                return None
        return "is out of scope: it is defined in another region"


def module_to_verify(graph: Graph, edit: Edit) -> Module:
    """The smallest program that verifies if and only if the edited one does."""
    root = edit.root
    parent = graph.parent(root.id)
    if parent and "function_type" not in root.attributes and parent.name != "builtin.module":
        if root.results and not any(op.successors for op in (root, *edit.ops)):
            return fragment(graph, edit.ops, edit.values)
        if not any(op.is_terminator for op in (root, *edit.ops)):
            return fragment(graph, edit.ops, edit.values)
        # A terminator is judged by the op that it ends.
        holder = _applied(Module(graph.op(parent.id), edit.next_id), edit).op
        if holder.name == "func.func":
            return function_alone(graph, holder)
        if "sym_name" not in holder.attributes and not holder.is_terminator:
            return fragment(graph, [holder], holder.results)
    return _applied(graph.module(), edit)


def _applied(module: Module, edit: Edit) -> Module:
    scratch = History(module)
    scratch.replace(edit.root, edit.ops, edit.redirections, edit.next_id)
    return scratch.now.module()


def verifier_complaint(graph: Graph, edit: Edit) -> str | None:
    """What MLIR's verifier says of the program after `edit`. `graph` is the program before it."""
    # A fragment lacks its surroundings (globals, meshes), so only the whole program can show a fault.
    if verify(module_to_verify(graph, edit)) == [None]:
        return None
    return verify(_applied(graph.module(), edit))[0]


def check_op_names(graph: Graph, edit: Edit) -> None:
    for op in (op for outer in edit.ops for op in outer.walk()):
        if op.name not in graph.history.by_name and (problem := name_error(op.name)):
            raise BadOp(op, problem)


def check_with_verifier(graph: Graph, edit: Edit) -> None:
    complaint = verifier_complaint(graph, edit)
    if not complaint:
        return
    new_ops = [op for outer in edit.ops for op in outer.walk() if op.id in edit.origins]
    blamed = blamed_op(_applied(graph.module(), edit))
    culprits = [op for op in new_ops if op.id == blamed] or [op for op in new_ops if op.name in complaint]
    if not culprits:
        raise HloVizError(f"MLIR's verifier refuses the result: {complaint}")
    op = culprits[0]
    problem = f"MLIR's verifier refuses the new {op.name}: {complaint.rstrip('.')}."
    raise BadOp(op, f"{problem} {_what_it_was_given(op, complaint)}".rstrip())


def _what_it_was_given(op: Op, complaint: str) -> str:
    """A sentence on the part of a new op that the verifier's complaint is about, or else its attributes."""
    if "expected non-function type" in complaint:
        for type in op.result_types:
            if not type.has_dtype and not type.element.startswith("!"):
                return unknown_type(type.element)
    if re.search(r"op (operand|result)|requires (the same|compatible)", complaint) or not op.attributes:
        return ""
    named = [key for key in op.attributes if f"attribute '{key}'" in complaint]
    given = ", ".join(f"{key} = {shorten(op.attributes[key].text)}" for key in named or op.attributes)
    if not named:
        return f"It was given {given}."
    return f"It was given {given}. {_kind_to_give(complaint)}"


def _kind_to_give(complaint: str) -> str:
    """What to pass in Python for the kind of attribute that the verifier's complaint asks for."""
    if "i64 dense array" in complaint:
        return "Give it a list of integers."
    if "constant vector/tensor" in complaint:
        return "Make a constant with b.constant(number, type)."
    if "64-bit signless integer attribute" in complaint:
        return "Give it one integer."
    return "Copy one from another op's .attributes, or give MLIR's text for it to viz.Attribute."
