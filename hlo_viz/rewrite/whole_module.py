"""Steps that transform the whole module at once, as MLIR's own passes do."""

from collections import Counter
from collections.abc import Iterable

from ..errors import HloVizError
from ..ir import Module, Op
from .edit import Edit
from .pattern import ModulePass
from .recorder import TraceRecorder


def run_module_pass(recorder: TraceRecorder, module_pass: ModulePass) -> None:
    for name, transform in module_pass.transforms:
        before = recorder.history.now.module()
        try:
            after, origins = transform(before)
        except HloVizError as error:
            recorder.fail(module_pass.name, name, before.op, error)
            return
        recorder.apply(module_pass.name, name, _difference(name, before, after, origins))


def _difference(name: str, before: Module, after: Module, origins: dict[int, int]) -> Edit:
    old, new = ({op.id: op for op in module.walk()} for module in (before, after))
    erased = [op for op in old.values() if op.id not in new]
    created = [op for op in new.values() if op.id not in old]
    updated = [op for op in old.values() if op.id in new and _head(op) != _head(new[op.id])]
    changes = {"erased": erased, "created": created, "updated": updated}
    said = "; ".join(f"{verb} {_tally(ops)}" for verb, ops in changes.items() if ops)
    said = said or ("changed nothing" if after is before else "only rearranged the ops")
    explanation = f"MLIR's {name} pass {said}."
    return Edit(before.op, (after.op,), (), (*erased, *updated), origins, (), explanation, after.next_id)


def _head(op: Op) -> object:
    return [value.id for value in op.operands], op.result_types, op.attributes


def _tally(ops: Iterable[Op]) -> str:
    counts = Counter(op.name for op in ops)
    named = [f"{count} {name}" for name, count in counts.most_common(4)]
    others = counts.total() - sum(count for _, count in counts.most_common(4))
    return ", ".join(named) + (f" and {others} more" if others else "")
