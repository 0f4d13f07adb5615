"""Steps that transform the whole module at once, as a real compiler's passes do."""

from collections.abc import Iterable, Iterator

from ..errors import HloVizError
from ..ir import Module, Op
from ..ir.collector import collector_paused
from .edit import ModuleEdit
from .matching.differences import difference
from .matching.renumbering import Renumbering
from .pattern import ModulePass, Transform
from .recorder import TraceRecorder
from .snapshot import Snapshot
from .steps import Trace


def trace_snapshots(snapshots: Iterable[Snapshot], *, keep_unchanged: bool = False) -> Trace:
    """A trace that starts at the first snapshot, with a step for each later one that changed anything.

    They are taken one at a time, and only what changed is kept. With `keep_unchanged`, each gives a step.
    """
    later = iter(snapshots)
    first = next(later).module
    if isinstance(first, HloVizError):
        raise first
    assert isinstance(first, Module)
    with collector_paused():
        recorder = TraceRecorder(first)
        _record(recorder, later, keep_unchanged)
    return recorder.trace(pass_names=dict.fromkeys(step.pass_name for step in recorder.steps))


def run_module_pass(recorder: TraceRecorder, module_pass: ModulePass) -> None:
    for name, transform in module_pass.transforms:
        snapshots = _snapshots_of(name, transform, recorder.history.now.module())
        run = module_pass.runs.get(name)
        named = (each._replace(pass_name=module_pass.name, pass_run=run) for each in snapshots)
        _record(recorder, named, keep_unchanged=True)
        if recorder.has_failed:
            return


def _snapshots_of(name: str, transform: Transform, before: Module) -> Iterator[Snapshot]:
    try:
        yield from transform(before)
    except HloVizError as error:
        yield Snapshot(name, error)


def _record(recorder: TraceRecorder, snapshots: Iterable[Snapshot], keep_unchanged: bool) -> None:
    renumbering = Renumbering(recorder.history.now.module())
    for snapshot in snapshots:
        graph, pass_name = recorder.history.now, snapshot.pass_name or snapshot.title
        root = graph.op(graph.root.id)
        if isinstance(snapshot.module, HloVizError):
            recorder.fail(pass_name, snapshot.title, root, snapshot.module, snapshot.pass_run)
            return
        is_xlas = snapshot.pass_run is not None and snapshot.pass_run.compiler == "xla"
        after, origins = renumbering.follow(snapshot.module, is_xlas)
        if keep_unchanged or after.op is not root:
            recorder.apply(
                pass_name, snapshot.title, _edit(root, after, origins, snapshot), snapshot.pass_run
            )
        if after.buffers:
            recorder.history.buffers[recorder.history.time] = after.buffers


def _edit(root: Op, after: Module, origins: dict[int, tuple[int, ...]], snapshot: Snapshot) -> ModuleEdit:
    """The edit from `root` to `after`, in which what lives on has its old id."""
    found = difference(root, after.op)
    said = snapshot.describe(found) or ("changed nothing" if after.op is root else "only rearranged the ops")
    return ModuleEdit(
        root,
        (after.op,),
        (),
        (*found.erased, *(old for old, _ in (*found.updated, *found.moved))),
        {id: olds[0] for id, olds in origins.items()},
        (),
        f"{snapshot.actor} {said}.",
        after.next_id,
        created=tuple(found.created),
        erased=tuple(found.erased),
        all_origins=origins,
        resources=after.resources,
        doubt=snapshot.doubt,
    )
