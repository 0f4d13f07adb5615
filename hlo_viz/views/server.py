"""Answers the stepper's questions about one trace."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

from ..draw import pictures
from ..draw.graph.legend import legend
from ..draw.graph.overlays import RunData, with_values
from ..draw.graph.svg import scene_markup
from ..draw.marks.canvas import HEIGHT, WIDTH, Picture
from ..draw.marks.elements import animation, markup
from ..draw.morph.keyframes import plan
from ..draw.run import Run, RunInput
from ..draw.select.draft import DrawnState
from ..draw.select.fitting import Room
from ..draw.select.folds import Detail, Folds
from ..draw.trace_scenes import PAGE, ScenePair, TraceScenes
from ..errors import HloVizError
from ..ir import Graph
from ..ir.cost import Costs
from ..rewrite import Declined, Step, Trace
from ..rewrite.changes import Change
from ..rewrite.headings import heading_without_changes
from . import changes, code_diff, costs, inspection, search
from .checks import Checks
from .highlighting import python_tokens
from .messages import (
    ChangeKind,
    Checked,
    Code,
    CodePane,
    DeclinedOp,
    Details,
    EndVerdict,
    Excerpt,
    FoldState,
    Found,
    Frame,
    Hit,
    Input,
    Listing,
    MorphData,
    NanLink,
    Opening,
    PictureData,
    Row,
    Rows,
    Viewpoint,
    What,
    question,
)
from .text_diff import diff_of

ROWS_AT_A_TIME = 100
_MAX_DECLINED = 200


class TraceServer:
    """The answers about one trace. Each `@question` is a message that the browser may send.

    `arrays` and `entry` are what the steps are run on, and `settings` are a lab's, for its picture.
    """

    def __init__(
        self,
        trace: Trace,
        arrays: Sequence[Any] = (),
        entry: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.trace, self.scenes, self.checks = trace, TraceScenes(trace), Checks(trace, arrays, entry)
        self.settings = dict(settings or {})
        self._drawn = lru_cache(maxsize=16)(self._draw)
        self._run = lru_cache(maxsize=4)(self._record)
        self._costs = lru_cache(maxsize=4)(Costs)
        self.diff = lru_cache(maxsize=2)(partial(diff_of, self.scenes))
        self.drawing = lru_cache(maxsize=4)(self._draw_picture)

    def opening(self, viewpoint: Viewpoint, edition: int = 0) -> Opening:
        return {
            "edition": edition,
            "count": len(self.trace),
            "only": None,
            "declined": declined_ops(self.trace.declined[:_MAX_DECLINED]),
            "declinedCount": len(self.trace.declined),
            "rows": self.rows(around=viewpoint["step"]),
            "frame": self.frame(viewpoint),
        }

    @question
    def frame(self, viewpoint: Viewpoint) -> Frame:
        step = self.step(viewpoint["step"])
        frame = frame_of(step, *self.panes(viewpoint), self.remark)
        if first_nan := self._first_nan(viewpoint):
            frame["firstNan"] = first_nan
        if step:
            found = self.scenes.changes(step.index)
            frame["kinds"] = self.kinds(step.index)
            frame["cost"], frame["unknownCost"] = costs.step_cost(step, self._costs)
            frame["change"] = self._number(step.index, viewpoint.get("change"))
            if found:
                change = found[frame["change"]]
                frame["formula"] = change.formula
                frame["summary"] = change.summary if len(found) > 1 else ""
            else:
                frame["formula"] = heading_without_changes(step)
        return frame

    @question
    def morph(self, viewpoint: Viewpoint) -> MorphData:
        morph = plan(self.comparison(viewpoint))
        return {"captions": morph.captions, "animation": animation(morph.marks())}

    @question
    def text(
        self, step: int, change: int | None = None, op: int | None = None, around: int | None = None
    ) -> Listing:
        """The step's diff around a change, or else around an op or the line of that number."""
        shown = self._change(step, change)
        sought = {each.id for each in (*shown.erased, *shown.created, *shown.updated)} if shown else set()
        return self.diff(step).window(sought if op is None else {op}, around)

    @question
    def code(self, step: int, change: int | None = None) -> list[CodePane]:
        if not self.trace:
            return [code_diff.op_pane(self.trace.graph, self.trace.graph.root.id)]
        found, shown = self.trace[step], self._change(step, change)
        if shown is None:
            return [code_diff.op_pane(found.graph_before, found.edit.root.id)]
        return code_diff.change_panes(found, shown)

    @question
    def picture(self, step: int, input: Input = None) -> PictureData:
        return self.picture_data(step, input, is_live=True)

    @question
    def source(self, step: int) -> list[Code]:
        """The code of the step's pattern, and then of its helpers."""
        rule = self.trace[step].rule
        sources = {rule.name: rule.source, **rule.helpers} if rule else {}
        return [{"name": name, "tokens": python_tokens(source)} for name, source in sources.items()]

    @question
    def rows(self, query: str = "", start: int = 0, around: int | None = None) -> Rows:
        """A window on the steps whose row holds `query`, from `start` or about step `around`."""
        found: Sequence[Step] = self.trace.steps
        if wanted := query.strip().lower():
            found = [step for step in found if wanted in row(step)["words"]]
        if around is not None:
            position = sum(step.index < around for step in found) if wanted else around
            start = max(min(position - ROWS_AT_A_TIME // 2, len(found) - ROWS_AT_A_TIME), 0)
        rows = [row(step) for step in found[start : start + ROWS_AT_A_TIME]]
        return {"total": len(found), "start": start, "rows": rows}

    @question
    def details(self, step: int, what: What, target: int) -> Details | None:
        if what == "value":
            return inspection.value_details(self._graphs(step), target)
        return inspection.op_details(self.trace, self.step(step), self._graphs(step), target)

    @question
    def excerpt(self, step: int, op: int) -> Excerpt | None:
        """The Python around the line that made an op.

        It goes by op, so that the browser can't name a file.
        """
        source = next((graph.header(op).source for graph in self._graphs(step) if op in graph), None)
        return inspection.excerpt(source.file, source.line) if source else None

    @question
    def search(self, query: str, start: int = 0) -> Found:
        return search.search(self.hits, query, start)

    @question
    def change_of(self, step: int, op: int) -> int | None:
        return self.change_numbers(step).get(op)

    @question
    def unfold(self, viewpoint: Viewpoint, what: What, target: int) -> FoldState:
        step, folds = viewpoint["step"], folds_of(viewpoint.get("folds"))
        shown = {op_id for view in self.panes(viewpoint)[0].values() for op_id in view.drawn}
        return fold_state(inspection.unfolded(self._graphs(step), shown, folds, what, target))

    @question
    def check(self, start: int, patient: bool = False) -> Checked:
        checked = self.checks.check(start, patient)
        for index in range(start, start + len(checked["verdicts"])):
            if (change := self.checks.guilty_change(index)) is not None:
                checked.setdefault("guilty", {})[index] = change
        return checked

    @question
    def ends(self) -> list[EndVerdict] | None:
        return self.checks.ends()

    @question
    def stop_check(self) -> None:
        self.checks.stop()

    @question
    def inputs(self) -> list[str]:
        return [each.label for each in self.checks.inputs]

    @property
    def remark(self) -> str:
        """Why there are no steps. Empty for a bare module, where no pass was tried."""
        trace = self.trace
        if trace.declined:
            first, *others = trace.declined
            more = f" (and {len(others)} more)" if others else ""
            return f"No steps. {first.op.name} was declined: {first.reason}{more}"
        passes = ", ".join(trace.pass_names)
        remark = f"No steps: this program has no op that these passes rewrite: {passes}." if passes else ""
        return " ".join([remark, *trace.notes]).strip()

    def step(self, index: int) -> Step | None:
        return self.trace[index] if self.trace else None

    @cached_property
    def hits(self) -> list[Hit]:
        return search.index(self.trace)

    def opening_change(self, index: int) -> int:
        """The guilty change, if the step's verdict is known and names one. Else the first, the largest."""
        return self.checks.guilty_change(index) or 0

    def kinds(self, index: int) -> list[ChangeKind]:
        return changes.kinds(self.scenes.changes(index))

    def change_numbers(self, index: int) -> dict[int, int]:
        return changes.change_numbers(self.scenes.changes(index)) if self.trace else {}

    def panes(self, viewpoint: Viewpoint) -> tuple[dict[str, DrawnState], str]:
        """The graphs by their labels, and what is left out of them."""
        index, room = viewpoint["step"], Room(*viewpoint.get("room", PAGE))
        change = self._number(index, viewpoint.get("change"))
        views = self._drawn(index, folds_of(viewpoint.get("folds")), room, change)
        panes, problems = {}, []
        for (label, view), graph in zip(views.items(), self._graphs(index), strict=True):
            scene, input = view.scene, self.checks.input(index, viewpoint.get("input"))
            run = self._run(graph, index, viewpoint.get("input")) if input else ""
            if colouring := viewpoint.get("colouring"):
                scene, unknown = costs.coloured(scene, self._costs(graph), colouring)
                problems.append(unknown)
            if isinstance(run, RunData):
                scene = with_values(scene, graph, run)
            else:
                problems.append(run)
            panes[label] = replace(view, scene=scene)
        return panes, " ".join([*dict.fromkeys(problems), view.notice]).strip()

    def comparison(self, viewpoint: Viewpoint) -> ScenePair:
        return ScenePair(self.trace[viewpoint["step"]], *self.panes(viewpoint)[0].values())

    def picture_data(self, step: int, input: Input, is_live: bool) -> PictureData:
        picture, used = self.drawing(step, input, is_live)
        return {
            "size": (WIDTH, HEIGHT),
            "animation": animation([picture]),
            "beats": picture.beats,
            "choices": list(picture.choices.values()),
            "lit": sorted(picture.lit),
            "notes": picture.notes,
            "autoplay": picture.autoplay,
            "input": used,
        }

    def _draw_picture(self, index: int, input: Input, is_live: bool) -> tuple[Picture, Input]:
        """A step's own picture, and the input that it ran on."""
        offered: list[RunInput] = []

        def find_inputs() -> list[RunInput]:
            if not offered:
                chosen = self.checks.input(index, input)
                offered.extend([chosen] if chosen else self.checks.inputs)
            return offered

        run = Run(self.trace[index], find_inputs, self.settings, is_live)
        picture = pictures.draw(run)
        if run.used not in offered:
            return picture, None
        return picture, offered.index(run.used) if input is None else input

    def _graphs(self, index: int) -> list[Graph]:
        step = self.step(index)
        return [step.graph_before, step.graph_after] if step else [self.trace.graph]

    def _number(self, index: int, wished: int | None) -> int:
        """The number of the change that is wished for, or of the nearest that the step has."""
        if not self.trace:
            return 0
        if wished is None:
            return self.opening_change(index)
        return max(min(wished, len(self.scenes.changes(index)) - 1), 0)

    def _change(self, index: int, wished: int | None) -> Change | None:
        found = self.scenes.changes(index) if self.trace else ()
        return found[self._number(index, wished)] if found else None

    def _draw(self, index: int, folds: Folds, room: Room, change: int) -> dict[str, DrawnState]:
        if not self.trace:
            return {"": self.scenes.overview(self.trace.graph, folds, room)}
        comparison = self.scenes.comparison(index, folds, room, change)
        return {"Before": comparison.before, "After": comparison.after}

    def _record(self, graph: Graph, index: int, which: Input) -> RunData | str:
        """A run to draw, or why there is none."""
        input = self.checks.input(index, which)
        if input is None:
            return ""
        try:
            recording = input.record(graph.module())
            maker, why = recording.results.first_nan, recording.results.why_nan
        except HloVizError as error:
            return f"No values: {error}"
        return RunData(recording.values, recording.counts, maker.id if maker else None, why)

    def _first_nan(self, viewpoint: Viewpoint) -> NanLink | None:
        """The op that made a result's NaN, in the program after the step or else in the one before."""
        index, which = viewpoint["step"], viewpoint.get("input")
        if which is None:
            return None
        for graph in reversed(self._graphs(index)):
            run = self._run(graph, index, which)
            if isinstance(run, RunData) and run.first_nan is not None:
                label = inspection.placed_headline(graph.header(run.first_nan))
                return {"label": label, "op": run.first_nan, "why": run.why_nan}
        return None


def frame_of(step: Step | None, views: Mapping[str, DrawnState], notice: str, remark: str = "") -> Frame:
    key, width = legend(view.scene for view in views.values())
    return {
        "step": step.index if step else 0,
        "change": 0,
        "kinds": [],
        "formula": "",
        "summary": "",
        "cost": "",
        "unknownCost": "",
        "isFolded": any(view.detail != Detail() for view in views.values()),
        "title": title_of(step),
        "explanation": step.explanation if step else remark,
        "hasSource": bool(step and step.source),
        "hasPicture": bool(step and pictures.has_picture(step)),
        "failed": bool(step and step.error),
        "notice": notice,
        "panes": [
            {
                "label": label,
                "markup": scene_markup(v.scene),
                "bounds": v.scene.bounds,
                "change": v.scene.change,
            }
            for label, v in views.items()
        ],
        "legend": {"markup": markup(key), "width": width},
    }


def title_of(step: Step | None) -> str:
    if step is None:
        return "Module"
    return f"{step.title} (failed)" if step.error else step.title


def row(step: Step) -> Row:
    subject = inspection.headline(step.edit.root) if step.rule else ""
    words = f"{step.index + 1} {step.pass_name} {step.pattern} {step.title} {subject}".lower()
    return {
        "step": step.index,
        "passName": step.pass_name,
        "title": step.title,
        "subject": subject,
        "words": words,
    }


def declined_ops(declined: Sequence[Declined]) -> list[DeclinedOp]:
    return [
        {"op": each.op.id, "label": inspection.headline(each.op), "reason": each.reason} for each in declined
    ]


def folds_of(state: FoldState | None) -> Folds:
    if state is None:
        return Folds()
    return Folds(
        tuple(state["revealed"]), *map(frozenset, (state["opened"], state["closed"], state["closedEarlier"]))
    )


def fold_state(folds: Folds) -> FoldState:
    opened, closed, earlier = map(sorted, (folds.opened, folds.closed, folds.closed_earlier))
    return {"revealed": list(folds.revealed), "opened": opened, "closed": closed, "closedEarlier": earlier}
