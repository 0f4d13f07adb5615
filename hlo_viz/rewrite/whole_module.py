"""Steps that transform the whole module at once, as a real compiler's passes do."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..errors import HloVizError
from ..ir import Graph, Module, Op
from .edit import ModuleEdit
from .pattern import ModulePass, Transform
from .recorder import TraceRecorder
from .renumbering import Renumbering

_NAMES_TO_LIST = 4


def run_module_pass(recorder: TraceRecorder, module_pass: ModulePass) -> None:
    for name, transform in module_pass.transforms:
        for title, actor, outcome in _outcomes(name, transform, recorder.history.now.module()):
            graph = recorder.history.now
            if isinstance(outcome, HloVizError):
                recorder.fail(module_pass.name, title, graph.op(graph.root.id), outcome)
                return
            recorder.apply(module_pass.name, title, module_edit(graph, *outcome, actor))


def _outcomes(
    name: str, transform: Transform, before: Module
) -> Iterator[tuple[str, str, tuple[Module, dict[int, tuple[int, ...]]] | HloVizError]]:
    """For each step its title, its actor, and the module with the origins of its new ops."""
    try:
        made = transform(before)
        if isinstance(made, tuple):
            yield name, f"MLIR's {name} pass", (made[0], {id: (origin,) for id, origin in made[1].items()})
        else:
            renumbering = Renumbering(before)
            for title, actor, module in made:
                yield title, actor, renumbering.follow(module)
    except HloVizError as error:
        yield name, "", error


def module_edit(
    graph: Graph, after: Module, all_origins: dict[int, tuple[int, ...]], actor: str, purpose: str = ""
) -> ModuleEdit:
    """The edit from `graph` to `after`, in which what lives on has its old id."""
    root = graph.op(graph.root.id)
    gone = {op.id: op for op in root.walk()}
    created: list[Op] = []
    updated: list[Op] = []
    moved: list[Op] = []
    homes = {
        op.id: block.id
        for owner in gone.values()
        if owner.regions
        for block in owner.blocks
        for op in block.ops
    }
    pending: list[tuple[Op, int | None]] = [(after.op, None)]
    while pending:
        op, home = pending.pop()
        old = gone.pop(op.id, None)
        if old is None:
            created.append(op)
        elif homes.get(op.id) != home:
            moved.append(old)
        elif old is not op and not old.has_same_head(op):
            updated.append(old)
        if op.regions:
            pending += reversed([(child, block.id) for block in op.blocks for child in block.ops])
    changes = {"erased": list(gone.values()), "created": created, "moved": moved, "updated": updated}
    said = "; ".join(f"{verb} {tally(ops)}" for verb, ops in changes.items() if ops)
    said = said or ("changed nothing" if after.op is root else "only rearranged the ops")
    return ModuleEdit(
        root,
        (after.op,),
        (),
        (*gone.values(), *updated, *moved),
        {id: origins[0] for id, origins in all_origins.items()},
        (),
        f"{purpose} {actor} {said}.".lstrip(),
        after.next_id,
        created=tuple(created),
        erased=tuple(gone.values()),
        all_origins=all_origins,
        resources=after.resources,
    )


def tally(ops: Iterable[Op]) -> str:
    counts = Counter(op.name for op in ops)
    common = counts.most_common(_NAMES_TO_LIST)
    others = counts.total() - sum(count for _, count in common)
    return ", ".join(f"{count} {name}" for name, count in common) + (f" and {others} more" if others else "")
