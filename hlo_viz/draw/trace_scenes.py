"""The scenes of one trace, each made when it is first asked for, to fit the room that it is asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from math import dist, inf
from statistics import median
from types import MappingProxyType

from ..errors import HloVizError
from ..ir import FUNCTIONS, Attribute, Block, Graph, Module, Op, Region, Value
from ..ir.collector import collector_paused
from ..ir.nodes import free_values
from ..ir.torch_models import torch_advice
from ..ir.types import signature_text
from ..rewrite import Step, Trace
from .graph.scene import Point, Scene
from .select.around_change import AroundChange
from .select.draft import Drafter, DrawnState
from .select.fitting import (
    AROUND_A_CHANGE,
    OF_A_PROGRAM,
    REGAINED_AROUND_A_CHANGE,
    REGAINED_OF_A_PROGRAM,
    Room,
    best_fit,
)
from .select.focus import Focus, focus_on
from .select.folds import NO_FOLDS, Detail, Folds
from .select.op_counts import OpCounts
from .select.selection import WHOLE_FUNCTION, WHOLE_MODULE, Outlines, Overview
from .words.code import Coder

Subject = Module | Step | Trace | Op
# The room of an exported figure, whose folds can't be opened. So it is taller than a screen.
PAGE = Room(1500, 1200)
_NO_LETTERS: Mapping[Value, str] = MappingProxyType({})
_KINDS_KEPT_STILL = ("op", "group", "argument")


@dataclass(frozen=True)
class ScenePair:
    """The graphs before and after a step, with `after` moved so that the unchanged ops stay nearly still."""

    step: Step
    before: DrawnState
    after: DrawnState


def as_trace(subject: object) -> Trace:
    """Gives the trace that a step belongs to, or a module or one op as a trace of no steps."""
    if isinstance(subject, Op):
        subject = _module_around(subject)
    if isinstance(subject, Module):
        return Trace(subject, (), (), (), Graph.of(subject))
    if isinstance(subject, Step):
        return subject.trace
    if isinstance(subject, Trace):
        return subject
    problem = f"expected a module, an op of one, a step or a trace, but got a {type(subject).__name__}"
    raise HloVizError(": ".join(filter(None, [problem, torch_advice(subject)])))


def _module_around(op: Op) -> Module:
    """Wraps an op in a module.

    An op that is no function is put in one, which takes what it uses and returns what it gives.
    """
    blocks = [block for inner in op.walk() for block in inner.blocks]
    values: list[Value] = [value for inner in op.walk() for value in (*inner.results, *inner.operands)]
    values += [value for block in blocks for value in block.arguments]
    free = 1 + max(*(o.id for o in op.walk()), *(v.id for v in values), *(b.id for b in blocks), 0)
    if op.name not in (*FUNCTIONS, "builtin.module"):
        arguments = tuple(free_values([op]))
        signature = signature_text((value.type for value in arguments), op.result_types)
        ends = () if op.is_terminator else (Op(free, "func.return", op.results),)
        body = Region((Block(free + 1, arguments, (op, *ends)),))
        attributes = {"sym_name": Attribute('"main"'), "function_type": Attribute(signature)}
        op = Op(
            free + 2, "func.func", attributes=attributes, regions=(body,), properties=frozenset(attributes)
        )
    if op.name != "builtin.module":
        op = Op(free + 3, "builtin.module", regions=(Region((Block(free + 4, (), (op,)),)),))
    return Module(op, free + 5)


class TraceScenes:
    """Draws a trace's graphs: a whole program, one op in its surroundings, or both sides of a change."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.counts = OpCounts(trace)
        self.changes = lru_cache(maxsize=8)(lambda index: trace[index].changes)
        self._outlines = lru_cache(maxsize=6)(lambda graph: Outlines(graph, self.counts))
        self._coders = lru_cache(maxsize=6)(Coder)

    def overview(self, graph: Graph, folds: Folds = NO_FOLDS, room: Room = PAGE) -> DrawnState:
        # A detail that is sure not to fit would still cost a pass over the program.
        size = self.counts.inside(graph.root, graph)
        if size <= WHOLE_MODULE:
            deepest = inf
        elif size <= min(room.height, 700):
            deepest = 3
        elif size <= room.height:
            deepest = 2
        else:
            deepest = 1
        details = [detail for detail in OF_A_PROGRAM if detail.depth <= deepest]
        return self._fitted([graph], details, room, folds, Overview)[0]

    def spotlight(self, graph: Graph, op_id: int, folds: Folds = NO_FOLDS, room: Room = PAGE) -> DrawnState:
        """Draws one op, outlined, in its surroundings."""
        (view,) = self._around(Focus([graph], [op_id], [op_id]), folds, room)
        _mark(view.scene, {op_id}, "matched")
        return view

    def comparison(
        self, index: int, folds: Folds = NO_FOLDS, room: Room = PAGE, change: int = 0
    ) -> ScenePair:
        """Draws one change of step `index` before and after, with the matched, erased and new ops marked."""
        step, changes = self.trace[index], self.changes(index)
        graphs = step.graph_before, step.graph_after
        chosen = changes[min(change, len(changes) - 1)] if changes else None
        matched = {op.id for op in step.matched if step.rule or step.error}
        if chosen or (step.error and step.graph_before.parent(step.edit.root.id)):
            focus = focus_on(step, chosen)
            before, after = self._around(focus, folds, room, chosen.letters if chosen else _NO_LETTERS)
            if chosen and not matched:
                matched = {op.id for op in chosen.updated}
            if len(changes) > 1:
                matched |= focus.ids
        else:
            # At most the order of the ops differs, which is no reason to fold the two sides differently.
            details = [detail for detail in OF_A_PROGRAM if detail.depth == 1]
            before, after = self._fitted([step.graph_after] * 2, details, room, folds, Overview)
        for view, mark, other in ((before, "erased", graphs[1]), (after, "created", graphs[0])):
            _mark(view.scene, matched, "matched")
            if not (step.rule or step.error):
                _mark(view.scene, matched, "of-a-pass")
            boxed = (op.id for box in view.scene.boxes.values() for op in box.ops)
            _mark(view.scene, {op_id for op_id in boxed if op_id not in other}, mark)
        _mark_rewired(step, before.scene, after.scene)
        shift = _stillest_shift(before.scene, after.scene)
        return ScenePair(step, before, replace(after, scene=after.scene.moved(*shift), side="After"))

    def _around(
        self, focus: Focus, folds: Folds, room: Room, letters: Mapping[Value, str] = _NO_LETTERS
    ) -> list[DrawnState]:
        def function_size(graph: Graph, op_id: int) -> int:
            outwards = [graph.header(op_id), *graph.ancestors(op_id)]
            function = outwards[-2] if len(outwards) > 1 else outwards[0]  # The last is the module.
            return self.counts.inside(function, graph)

        sizes = [function_size(g, i) for g in focus.graphs for i in focus.essential if i in g]
        details = AROUND_A_CHANGE
        if (
            max(sizes, default=0) > max(WHOLE_FUNCTION, len(focus.changed) + 8)
            or len(focus.changed) > 2 * Detail().most
        ):
            details = [replace(details[1], context=12), *details[2:]]
        return self._fitted(
            focus.graphs, details, room, folds, partial(AroundChange, focus=focus), focus.essential, letters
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
        letters: Mapping[Value, str] = _NO_LETTERS,
    ) -> list[DrawnState]:
        """Draws the graphs in the most detail that fits the room.

        The reader's folds come last, so that opening one folds nothing else.
        """
        sides = [(self._outlines(graph), self._coders(graph)) for graph in graphs]
        drafter = Drafter(sides, select, room, self._commonest_dialect, frozenset(in_full), letters)
        best = best_fit(
            details, drafter.draft, REGAINED_AROUND_A_CHANGE if in_full else REGAINED_OF_A_PROGRAM
        )
        if folds != NO_FOLDS:
            terse = replace(best.detail, terse=True, noise=False)
            drafts = [drafter.draft(detail, folds) for detail in (best.detail, terse)]
            best = drafts[0] if drafts[0].fits() else min(drafts, key=lambda draft: draft.overflow())
        return drafter.finished(best).views()

    @cached_property
    def _commonest_dialect(self) -> str:
        dialects = Counter([op.dialect for op in islice(self.trace.module.walk(), 500)])
        return next((name for name, _ in dialects.most_common() if name not in ("func", "builtin", "")), "")


def _mark(scene: Scene, op_ids: set[int], mark: str) -> None:
    """Adds a mark to each box that holds one of these ops, unless the box is an open group."""
    for key, box in scene.boxes.items():
        if any(op.id in op_ids for op in box.ops) and not (box.is_container and key.startswith("g")):
            scene.boxes[key] = box._replace(marks=(*box.marks, mark))


def _mark_rewired(step: Step, before: Scene, after: Scene) -> None:
    """Colours the uses that the step redirected: all there is to see when it created nothing."""
    for key, wire in after.wires.items():
        if key in before.wires and wire.edge.input is not None:
            op_id = after.boxes[wire.edge.target].ops[0].id
            old = step.graph_before.header(op_id).operands[wire.edge.input]
            new = step.graph_after.header(op_id).operands[wire.edge.input]
            if old.id != new.id:
                before.wires[key] = before.wires[key]._replace(marks=("erased",))
                after.wires[key] = wire._replace(marks=("created",))


def _stillest_shift(before: Scene, after: Scene) -> Point:
    """Finds the shift of `after` that leaves the kept boxes least far to go.

    It tries their median move, and the moves of the first few.
    """
    kept = (key for key, box in after.boxes.items() if key in before.boxes and box.kind in _KINDS_KEPT_STILL)
    centres = [(before.boxes[key].rect.centre, after.boxes[key].rect.centre) for key in kept]
    moves = [(a[0] - b[0], a[1] - b[1]) for a, b in centres] or [(0, 0)]
    middle = median(x for x, _ in moves), median(y for _, y in moves)
    x, y = min([middle, *moves[:16]], key=lambda shift: sum(dist(shift, move) for move in moves))
    return round(x), round(y)
