"""`viz.compare`: a trace from modules that carry none of our ids."""

from collections.abc import Sequence

from ...errors import HloVizError
from ...ir import Module
from ..driver import require_module
from ..snapshot import Snapshot
from ..steps import Trace
from ..whole_module import trace_snapshots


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
