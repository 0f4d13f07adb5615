"""The scenes of one trace, each made when it is first asked for."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from statistics import median

from ..errors import HloVizError
from ..ir import Graph, Module
from ..rewrite import Step, Trace
from .arrange import arrange
from .diagram import Diagrammer, Panel
from .focus import CHANGES_AT_A_TIME, WHOLE_FUNCTION, Focus, Folds
from .labels import counted
from .op_counts import OpCounts
from .overlays import RunData, with_values
from .scene import Point, Scene

Subject = Module | Step | Trace
NO_FOLDS = Folds()


@dataclass(frozen=True)
class View:
    """One state of the program as drawn. `drawn` holds the ids of the ops that have a box."""

    diagram: Panel
    scene: Scene
    drawn: set[int]
    total: int

    @property
    def hidden(self) -> int:
        return self.total - len(self.drawn)


@dataclass(frozen=True)
class Comparison:
    """`after` is moved by `shift`, which keeps the unchanged ops as still as they can be."""

    step: Step
    before: View
    after: View
    shift: Point

    @property
    def notice(self) -> str:
        view = self.before
        undrawn = sum(op.id not in view.drawn for op in self.step.erased)
        undrawn += sum(op.id not in self.after.drawn for op in self.step.created)
        shown = f"Showing {len(view.drawn):,} of {counted(view.total, 'op')}." if view.hidden else ""
        return f"{shown} Folds hold {counted(undrawn, 'changed op')}.".strip() if undrawn else shown


def as_trace(subject: object) -> Trace:
    """The trace that a step belongs to, or a module as a trace of no steps."""
    if isinstance(subject, Module):
        return Trace(subject, (), (), (), Graph.of(subject))
    if isinstance(subject, Step):
        return subject.trace
    if isinstance(subject, Trace):
        return subject
    raise HloVizError(f"expected a module, a step or a trace, but got a {type(subject).__name__}")


class TraceScenes:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.counts = OpCounts(trace)

    def overview(self, graph: Graph, folds: Folds = NO_FOLDS, run: RunData | None = None) -> View:
        return self._view(graph, Focus([graph], self.counts).overview(folds), folds, run)

    def spotlight(
        self, graph: Graph, op_id: int, folds: Folds = NO_FOLDS, run: RunData | None = None
    ) -> View:
        """One op, outlined, in its surroundings."""
        view = self._view(graph, Focus([graph], self.counts).around([op_id], folds), folds, run)
        _mark(view.scene, {op_id}, "matched")
        return view

    def comparison(
        self, index: int, folds: Folds = NO_FOLDS, runs: tuple[RunData | None, RunData | None] = (None, None)
    ) -> Comparison:
        step = self.trace[index]
        graphs = step.graph_before, step.graph_after
        matched, created, erased = (
            [op.id for op in ops] for ops in (step.matched, step.created, step.erased)
        )
        changed = list(dict.fromkeys(matched + erased + created))
        if step.graph_before.parent(step.edit.root.id) is None:
            # A whole-module pass: look at the first of its changes, in both graphs at once.
            is_small = self.counts.inside(graphs[0].root, graphs[0]) <= WHOLE_FUNCTION
            changed = _first_changes(step, changed, WHOLE_FUNCTION if is_small else CHANGES_AT_A_TIME)
        focus = Focus(graphs, self.counts)
        shown = focus.around(changed, folds) if changed else focus.overview(folds)
        before, after = (
            self._view(graph, shown, folds, run) for graph, run in zip(graphs, runs, strict=True)
        )
        _mark(before.scene, set(matched), "matched")
        _mark(before.scene, set(erased), "erased")
        _mark(after.scene, set(created), "created")
        _mark(after.scene, set(matched), "matched")
        _mark_rewired(step, before.scene, after.scene)
        shift = _stillest_shift(before.scene, after.scene)
        return Comparison(step, before, replace(after, scene=after.scene.moved(*shift)), shift)

    def _view(self, graph: Graph, shown: set[int], folds: Folds, run: RunData | None) -> View:
        diagrammer = Diagrammer(graph, self.counts, shown, folds.closed)
        diagram = diagrammer.diagram()
        scene = with_values(arrange(diagram), graph, run) if run else arrange(diagram)
        return View(diagram, scene, diagrammer.drawn, self.counts.inside(graph.root, graph))


def overview_notice(view: View, graph: Graph) -> str:
    if not view.hidden:
        return ""
    kinds = Counter(
        op.short_name for op in graph.module().walk() if op.id not in view.drawn and op is not graph.root
    )
    mostly = ", ".join(f"{count:,} {name}" for name, count in kinds.most_common(3))
    share = f"{len(view.drawn):,} of {counted(view.total, 'op')}"
    return f"A folded overview: {share}. The folds hold {mostly}{', and more' * (len(kinds) > 3)}."


def _first_changes(step: Step, changed: list[int], count: int) -> list[int]:
    """The first `count` old ops, new ops that came from them, and what their uses were redirected to."""
    before, after = step.graph_before, step.graph_after
    old = sorted((i for i in changed if i in before), key=before.position)[:count]
    origins = step.origins
    new = sorted((i for i in changed if i not in before), key=lambda i: origins.get(i) not in old)
    operands = (
        v for i in old if i in after for v in after.shell(i).operands if v not in before.shell(i).operands
    )
    definers = [op.id for op in map(after.definer, operands) if op]
    return list(dict.fromkeys(old + new[:count] + definers[:count]))


def _mark(scene: Scene, op_ids: set[int], mark: str) -> None:
    for key, box in scene.boxes.items():
        if box.kind in ("op", "holder") and box.target and box.target[1] in op_ids:
            scene.boxes[key] = replace(box, marks=(*box.marks, mark))


def _mark_rewired(step: Step, before: Scene, after: Scene) -> None:
    """Colours the uses that the step redirected: all there is to see when it created nothing."""
    for key, wire in after.wires.items():
        box = after.boxes[wire.edge.target]
        if key in before.wires and wire.edge.input is not None and box.target:
            old, new = (
                g.shell(box.target[1]).operands[wire.edge.input]
                for g in (step.graph_before, step.graph_after)
            )
            if old.id != new.id:
                before.wires[key] = replace(before.wires[key], marks=("erased",))
                after.wires[key] = replace(wire, marks=("created",))


def _stillest_shift(before: Scene, after: Scene) -> Point:
    common = [key for key, box in after.boxes.items() if key in before.boxes and not box.is_container]
    common = [key for key in common if after.boxes[key].kind != "chip"]
    pairs = [(before.boxes[key].rect.centre, after.boxes[key].rect.centre) for key in common]
    if not pairs:
        return 0, 0
    return round(median(a[0] - b[0] for a, b in pairs)), round(median(a[1] - b[1] for a, b in pairs))
