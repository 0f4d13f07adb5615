"""The arrays of a program over its order, before and after a step that changes its peak of memory."""

from weakref import WeakKeyDictionary

from ....errors import HloVizError
from ....ir import Graph, History
from ....ir.memory import Memory, entry_of, measured, memory, shape_of, sizes_by
from ....ir.op_kinds import BRANCHES
from ....ir.tables import amount
from ....rewrite import Step
from ...marks.canvas import Picture
from ...run import Run
from .chart import draw_chart, draw_rows
from .rows import rows_of

# A smaller change of the peak would not be seen.
_LEAST_CHANGE = 0.01
# A pattern's step must cost only what it touches, so it is measured only in a program this small.
_MOST_OPS_FOR_A_PATTERN = 400
_peaks: WeakKeyDictionary[History, dict[int, int | None]] = WeakKeyDictionary()


def suits(step: Step) -> bool:
    if step.rule and len(step.graph_after.history.versions) > _MOST_OPS_FOR_A_PATTERN:
        return False
    before, after = _peak(step.graph_before), _peak(step.graph_after)
    return (
        before is not None and after is not None and abs(after - before) > _LEAST_CHANGE * max(before, after)
    )


def _peak(graph: Graph) -> int | None:
    """A program's peak, or None if it has no entry, or an array whose size is not known."""
    known = _peaks.setdefault(graph.history, {})
    if graph.time not in known:
        try:
            found = _by_liveness(graph)
            known[graph.time] = None if any("size" in each for each in found.unknown) else found.peak
        except HloVizError:
            known[graph.time] = None
    return known[graph.time]


def _by_liveness(graph: Graph) -> Memory:
    """Measures a side by liveness alone, or the last step would seem to do what buffer assignment does."""
    module = graph.module()
    return measured(module, entry_of(module))


def draw(step: Step, run: Run) -> Picture:
    sides = _by_liveness(step.graph_before), _by_liveness(step.graph_after)
    picture, rows = Picture(), rows_of(step, sides)
    draw_rows(picture, sides, rows, draw_chart(picture, sides, rows))
    picture.notes += [f"Before, {_what_fills(sides[0])}.", f"After, {_what_fills(sides[1])}."]
    if step.graph_after.time in step.graph_after.history.buffers:
        picture.notes.append(f"XLA reserves {amount(memory(step.after).peak)} for this last program.")
    flow = [op for side in sides for op in side.moments if op.info.control_flow and op.regions]
    if any(op.short_name not in BRANCHES for op in flow):
        picture.notes.append("A loop is drawn as one round.")
    if any(op.short_name in BRANCHES for op in flow):
        picture.notes.append("Branches are drawn one after another.")
    if unknown := [*sides[0].unknown, *sides[1].unknown]:
        picture.notes.append(f"Not known: {unknown[0]}.")
    return picture


def _what_fills(side: Memory) -> str:
    """Says which kind of array holds the most of the peak."""
    if not side.live:
        return "no array is alive"
    ((shape, size),) = sizes_by(shape_of, side.live).most_common(1)
    count = sum(shape_of(array) == shape for array in side.live)
    arrays = f"one array of {shape} is" if count == 1 else f"{count:,} arrays of {shape} are"
    return f"{arrays} {size / side.peak:.0%} of the peak"
