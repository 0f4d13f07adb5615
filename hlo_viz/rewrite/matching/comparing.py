"""`viz.compare`: a trace from modules that carry none of our ids."""

from collections.abc import Sequence

from ...errors import HloVizError
from ...ir import Module
from ...ir.phrases import counted
from ..driver import require_module
from ..snapshot import Snapshot
from ..steps import Trace
from ..whole_module import trace_snapshots


def compare(before: Module, after: Module, *later: Module, titles: Sequence[str] | None = None) -> Trace:
    """A trace with a step from each module to the next. `titles` names the steps.

    Ops are matched so that renaming is no change. Each rule sees the ops that those before it left, and takes
    two ops for one if they have the same:
    - symbol, or else type and contents, for functions;
    - name that XLA gave, such as `add.12`;
    - kind, attributes and operands, also past an op that was swapped, put in or taken out;
    - bounds, buffers and effects, for loops;
    - JAX scope and source line;
    - user and kind;
    - name that an author gave, such as `%sum`, but not `%3` or `%cst_0`;
    - kind and one operand;
    - source location, or place in the block;
    - kind and attributes, in a region that is gone.

    Equal constants count as one. Ops that act on memory have no users, so they are lined up by their order
    and their buffers. Time and memory grow in proportion to the modules.
    """
    first, *others = map(require_module, (before, after, *later))
    titles = [f"version {n} to {n + 1}" for n in range(1, len(others) + 1)] if titles is None else titles
    are_texts = isinstance(titles, list | tuple) and all(isinstance(title, str) for title in titles)
    if not are_texts or len(titles) != len(others):
        wanted = f"a list of {counted(len(others), 'text')}, one for each step"
        raise HloVizError(f"titles is {wanted}, not {titles!r}")
    return trace_snapshots([Snapshot("", first), *map(Snapshot, titles, others)], keep_unchanged=True)
