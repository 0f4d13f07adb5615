"""Steps that transform the whole module at once, as a real compiler's passes do."""

from collections.abc import Callable, Iterator

from ..errors import HloVizError
from ..ir import Graph, Module
from .edit import ModuleEdit
from .matching.differences import Difference, difference, in_words
from .matching.renumbering import Renumbering
from .pattern import ModulePass, Transform
from .recorder import TraceRecorder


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
    graph: Graph,
    after: Module,
    all_origins: dict[int, tuple[int, ...]],
    actor: str,
    describe: Callable[[Difference], str] = in_words,
) -> ModuleEdit:
    """The edit from `graph` to `after`, in which what lives on has its old id."""
    root = graph.op(graph.root.id)
    found = difference(root, after.op)
    said = describe(found) or ("changed nothing" if after.op is root else "only rearranged the ops")
    return ModuleEdit(
        root,
        (after.op,),
        (),
        (*found.erased, *(old for old, _ in (*found.updated, *found.moved))),
        {id: origins[0] for id, origins in all_origins.items()},
        (),
        f"{actor} {said}.",
        after.next_id,
        created=tuple(found.created),
        erased=tuple(found.erased),
        all_origins=all_origins,
        resources=after.resources,
    )
