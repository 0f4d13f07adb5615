"""The scenes of one trace, each made when it is first asked for, to fit the room that it is asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from math import dist
from statistics import median

from ..errors import HloVizError
from ..ir import Block, Graph, Module, Op, Region
from ..ir.collector import collector_paused
from ..rewrite import Step, Trace
from ..rewrite.changes import Change
from .graph.diagram import Diagrammer
from .graph.parts import Line
from .graph.scene import Point, Scene
from .graph.scene_building import Arranger, Spacing
from .select.draft import Draft, View
from .select.fitting import AROUND_A_CHANGE, OF_A_PROGRAM, REGAINED, Room, best_fit
from .select.folds import NO_FOLDS, Detail, Folds
from .select.op_counts import OpCounts
from .select.selection import WHOLE_FUNCTION, WHOLE_MODULE, AroundChange, Focus, Outlines, Overview

Subject = Module | Step | Trace | Op
# For a file. It has no screen to fit and its folds can't be opened, so it is taller than a screen.
PAGE = Room(1500, 1200)
_WATCHED = ("op", "group", "argument")


@dataclass(frozen=True)
class Comparison:
    """`after` is moved so that the unchanged ops are as still as they can be."""

    step: Step
    before: View
    after: View


def as_trace(subject: object) -> Trace:
    """The trace that a step belongs to, or a module or one function as a trace of no steps."""
    if isinstance(subject, Op) and subject.name == "func.func":
        blocks = [block for op in subject.walk() for block in op.blocks]
        ids = [each.id for op in subject.walk() for each in (*op.results, *op.operands)]
        ids += [op.id for op in subject.walk()] + [value.id for block in blocks for value in block.arguments]
        free = 1 + max(ids + [block.id for block in blocks])
        subject = Module(
            Op(free, "builtin.module", regions=(Region((Block(free + 1, (), (subject,)),)),)), free + 2
        )
    if isinstance(subject, Module):
        return Trace(subject, (), (), (), Graph.of(subject))
    if isinstance(subject, Step):
        return subject.trace
    if isinstance(subject, Trace):
        return subject
    raise HloVizError(
        f"expected a module, a function of one, a step or a trace, but got a {type(subject).__name__}"
    )


class TraceScenes:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.counts = OpCounts(trace)
        self.changes = lru_cache(maxsize=8)(lambda index: trace[index].changes)
        self._outlines = lru_cache(maxsize=6)(lambda graph: Outlines(graph, self.counts))

    def overview(self, graph: Graph, folds: Folds = NO_FOLDS, room: Room = PAGE) -> View:
        # A detail that is sure not to fit would still cost a pass over the program.
        size = self.counts.inside(graph.root, graph)
        deepest = (
            Detail().depth
            if size <= WHOLE_MODULE
            else 3
            if size <= min(room.height, 700)
            else 2
            if size <= room.height
            else 1
        )
        details = [detail for detail in OF_A_PROGRAM if detail.depth <= deepest]
        return self._fitted([graph], details, room, folds, Overview)[0]

    def spotlight(self, graph: Graph, op_id: int, folds: Folds = NO_FOLDS, room: Room = PAGE) -> View:
        """One op, outlined, in its surroundings."""
        (view,) = self._around(Focus([graph], [op_id], [op_id]), folds, room)
        _mark(view.scene, {op_id}, "matched")
        return view

    def comparison(
        self, index: int, folds: Folds = NO_FOLDS, room: Room = PAGE, change: int = 0
    ) -> Comparison:
        step, changes = self.trace[index], self.changes(index)
        graphs = step.graph_before, step.graph_after
        chosen = changes[min(change, len(changes) - 1)] if changes else None
        matched = {op.id for op in step.matched if step.rule or step.error}
        if chosen or (step.error and step.graph_before.parent(step.edit.root.id)):
            focus = _focus(step, chosen)
            before, after = self._around(focus, folds, room)
            matched = matched or {op.id for op in (chosen.updated if chosen else ())}
            if len(changes) > 1:
                matched |= focus.ids
        else:
            before, after = self._fitted(
                graphs, [d for d in OF_A_PROGRAM if d.depth == 1], room, folds, Overview
            )
        for view, mark, other in ((before, "erased", graphs[1]), (after, "created", graphs[0])):
            _mark(view.scene, matched, "matched")
            _mark(
                view.scene,
                {op.id for b in view.scene.boxes.values() for op in b.ops if op.id not in other},
                mark,
            )
        _mark_rewired(step, before.scene, after.scene)
        shift = _stillest_shift(before.scene, after.scene)
        return Comparison(step, before, replace(after, scene=after.scene.moved(*shift)))

    def _around(self, focus: Focus, folds: Folds, room: Room) -> list[View]:
        def function_size(graph: Graph, op_id: int) -> int:
            return self.counts.inside([graph.header(op_id), *graph.ancestors(op_id)][-2:][0], graph)

        sizes = [function_size(g, i) for g in focus.graphs for i in focus.essential if i in g]
        details = AROUND_A_CHANGE
        if (
            max(sizes, default=0) > max(WHOLE_FUNCTION, len(focus.changed) + 8)
            or len(focus.changed) > 2 * Detail().most
        ):
            details = [replace(details[1], context=12), *details[2:]]
        return self._fitted(
            focus.graphs, details, room, folds, partial(AroundChange, focus=focus), focus.essential
        )

    @collector_paused()
    def _fitted(
        self,
        graphs: Sequence[Graph],
        details: Sequence[Detail],
        room: Room,
        folds: Folds,
        select: Callable[[Outlines, Detail, Folds], Overview],
        in_full: Sequence[int] = (),
    ) -> list[View]:
        """The reader's folds come last, so that opening one folds nothing else."""

        across = room.width / (len(graphs) if room.is_shared else 1)
        arrangers, diagrammers = cache(Arranger), dict[object, Diagrammer]()
        known_lines: dict[object, list[Line]] = {}

        def diagrammer(graph: Graph, detail: Detail, folds: Folds) -> Diagrammer:
            selection = select(self._outlines(graph), detail, folds)
            dialect = "" if detail.constants else self._commonest_dialect
            new = Diagrammer(selection, dialect, frozenset(in_full), known_lines)
            return diagrammers.setdefault((graph, selection.key), new)

        def draft(detail: Detail, folds: Folds = NO_FOLDS) -> Draft:
            spacing = Spacing(17 if detail.terse else 22, min(max(across - 70, 250), 820), not detail.terse)
            return Draft(detail, [diagrammer(g, detail, folds) for g in graphs], arrangers(spacing), room)

        best = best_fit(details, draft, REGAINED if in_full else [])
        if folds != NO_FOLDS:
            details = [best.detail, replace(best.detail, terse=True, constants=False)]
            drafts = [draft(detail, folds) for detail in details]
            best = drafts[0] if drafts[0].fits() else min(drafts, key=Draft.overflow)
        return best.views()

    @cached_property
    def _commonest_dialect(self) -> str:
        dialects = Counter([op.dialect for op in islice(self.trace.module.walk(), 500)])
        return next((name for name, _ in dialects.most_common() if name not in ("func", "builtin", "")), "")


def _focus(step: Step, change: Change | None) -> Focus:
    """The rewritten op and its successor are essential. With no successor, so are the ends of a new wire."""
    before, after = graphs = step.graph_before, step.graph_after
    if change is None:
        return Focus(graphs, [step.edit.root.id], [step.edit.root.id])
    changed = [op.id for op in (*change.erased, *change.created, *change.updated)]
    new, old = (_outermost(graph, ops) for graph, ops in ((after, change.created), (before, change.erased)))
    stages = {}
    if step.rule:
        root = step.edit.root
        definers = [op for op in map(after.definer, step.edit.values[:1]) if op and op.id not in before]
        # Where each result has a successor of its own, their group stands for them all.
        is_one = len(set(map(after.definer, step.edit.values[:2]))) < 2
        essential = [root, *step.matched[1:3], *old[-1:], *(definers or new[-1:]) * is_one]
        essential += [op for op in new if op.regions][-1:]
        stages = {
            op.id: step.edit.stages[step.stage_of(op)].name for op in change.created if step.edit.stages
        }
        changed += [root.id] * (root.id in after and not root.regions)
    else:
        holders = [op for op in new if op.regions]
        # New branches are told by their blocks, and not by one of them.
        successors = [] if any(op.successors for op in change.created) else holders or new
        essential = [*old[-1:], *successors[-1:]] or list(change.updated[-1:])
    if not change.created:
        for user in change.rewired[:1]:
            operands = (v for v in after.header(user.id).operands if v not in before.header(user.id).operands)
            essential += [user, *islice(filter(None, map(after.definer, operands)), 1)]
    return Focus(graphs, changed, list(dict.fromkeys(op.id for op in essential)), stages)


def _outermost(graph: Graph, ops: Sequence[Op]) -> list[Op]:
    ids = {op.id for op in ops}
    outer = [op for op in ops if graph.placement(op.id).parent not in ids]
    return [op for op in outer if not op.is_terminator] or outer


def _mark(scene: Scene, op_ids: set[int], mark: str) -> None:
    """A group is outlined only as part of the change, and not while it is open."""
    for key, box in scene.boxes.items():
        if any(op.id in op_ids for op in box.ops) and not (box.is_container and key.startswith("g")):
            scene.boxes[key] = box._replace(marks=(*box.marks, mark))


def _mark_rewired(step: Step, before: Scene, after: Scene) -> None:
    """Colours the uses that the step redirected: all there is to see when it created nothing."""
    for key, wire in after.wires.items():
        if key in before.wires and wire.edge.input is not None:
            op_id = after.boxes[wire.edge.target].ops[0].id
            old, new = (
                g.header(op_id).operands[wire.edge.input] for g in (step.graph_before, step.graph_after)
            )
            if old.id != new.id:
                before.wires[key] = before.wires[key]._replace(marks=("erased",))
                after.wires[key] = wire._replace(marks=("created",))


def _stillest_shift(before: Scene, after: Scene) -> Point:
    """Of the median move and the first few boxes' own, the one that leaves them all least far to go."""
    kept = (key for key, box in after.boxes.items() if key in before.boxes and box.kind in _WATCHED)
    centres = [(before.boxes[key].rect.centre, after.boxes[key].rect.centre) for key in kept]
    moves = [(a[0] - b[0], a[1] - b[1]) for a, b in centres] or [(0, 0)]
    middle = median(x for x, _ in moves), median(y for _, y in moves)
    x, y = min([middle, *moves[:16]], key=lambda shift: sum(dist(shift, move) for move in moves))
    return round(x), round(y)
