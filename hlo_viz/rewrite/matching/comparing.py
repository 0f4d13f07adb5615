"""A trace from modules that carry none of our ids: two files, or a compiler's dumps."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...errors import HloVizError
from ...ir import Module
from ...ir.collector import collector_paused
from ..driver import require_module
from ..recorder import TraceRecorder
from ..steps import Trace
from ..whole_module import module_edit
from .differences import Difference, in_words
from .renumbering import Renumbering


class Snapshot(NamedTuple):
    """The program after the step called `title`, or the error that ends the trace there.

    The step's explanation is `actor`, then what `describe` says it did. `pass_name` groups steps.
    """

    title: str
    module: Module | HloVizError
    pass_name: str = ""
    actor: str = "This step"
    describe: Callable[[Difference], str] = in_words


def trace_snapshots(snapshots: Iterable[Snapshot], *, keep_unchanged: bool = False) -> Trace:
    """The first snapshot is the start. They are taken one at a time, and only what changed is kept."""
    later = iter(snapshots)
    first = next(later).module
    if isinstance(first, HloVizError):
        raise first
    with collector_paused():
        recorder, renumbering = TraceRecorder(first), Renumbering(first)
        for title, module, pass_name, actor, describe in later:
            graph = recorder.history.now
            root = graph.op(first.op.id)
            if isinstance(module, HloVizError):
                recorder.fail(pass_name or title, title, root, module)
                break
            after, origins = renumbering.follow(module)
            if keep_unchanged or after.op is not root:
                recorder.apply(pass_name or title, title, module_edit(graph, after, origins, actor, describe))
    return recorder.trace(pass_names=dict.fromkeys(step.pass_name for step in recorder.steps))


def compare(before: Module, after: Module, *later: Module, titles: Sequence[str] | None = None) -> Trace:
    """A trace with a step from each module to the next. `titles` names the steps.

    Ops are matched by name, source and structure, so that renaming is no change.
    """
    first, *others = map(require_module, (before, after, *later))
    titles = [f"version {n} to {n + 1}" for n in range(1, len(others) + 1)] if titles is None else titles
    if not isinstance(titles, list | tuple) or [type(title) for title in titles] != [str] * len(others):
        wanted = f"a list of {len(others)} text{'s' * (len(others) > 1)}, one for each step"
        raise HloVizError(f"titles is {wanted}, not {titles!r}")
    return trace_snapshots([Snapshot("", first), *map(Snapshot, titles, others)], keep_unchanged=True)
