"""Answers the stepper's questions about one trace."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..draw import pictures
from ..draw.focus import Folds
from ..draw.keyframes import plan
from ..draw.legend import legend
from ..draw.marks import animation, markup
from ..draw.overlays import RunData
from ..draw.picture import HEIGHT, WIDTH, Picture
from ..draw.run import Run, RunInput
from ..draw.svg import scene_markup
from ..draw.trace_scenes import Comparison, TraceScenes, View, overview_notice
from ..errors import HloVizError
from ..ir import Graph, Module
from ..rewrite import Declined, Step, Trace
from . import inspection
from .checks import Checks
from .highlighting import python_tokens
from .messages import (
    Checked,
    Code,
    DeclinedOp,
    Details,
    FoldState,
    Found,
    Frame,
    Input,
    Listing,
    MorphData,
    Opening,
    PictureData,
    Row,
    Rows,
    Viewpoint,
    What,
    question,
)
from .text_diff import text_of

ROWS_AT_A_TIME = 100
_MAX_DECLINED = 200


class TraceServer:
    """`settings` are a lab's, for its picture."""

    def __init__(
        self,
        trace: Trace,
        arrays: Sequence[Any] = (),
        entry: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.trace, self.scenes, self.checks = trace, TraceScenes(trace), Checks(trace, arrays, entry)
        self.settings = dict(settings or {})
        self._comparison = lru_cache(maxsize=16)(self._compare)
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
        return frame_of(self.step(viewpoint["step"]), *self.panes(viewpoint), self.remark)

    @question
    def morph(self, viewpoint: Viewpoint) -> MorphData:
        morph = plan(self.comparison(viewpoint)[0])
        return {"captions": morph.captions, "animation": animation(morph.marks())}

    @question
    def text(self, step: int) -> Listing:
        return text_of(self.scenes, step)

    @question
    def picture(self, step: int, input: Input = None) -> PictureData:
        return self.picture_data(step, input, is_live=True)

    @question
    def source(self, step: int) -> list[Code]:
        """The pattern, then its helpers."""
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
    def search(self, step: int, query: str) -> Found:
        return inspection.search(self._graphs(step), query)

    @question
    def unfold(self, viewpoint: Viewpoint, what: What, target: int) -> FoldState:
        step, folds = viewpoint["step"], self._folds(viewpoint)
        shown = {op_id for view in self.panes(viewpoint)[0].values() for op_id in view.drawn}
        return fold_state(
            inspection.unfolded(self.step(step), self._graphs(step), shown, folds, what, target)
        )

    @question
    def check(self, start: int, patient: bool = False) -> Checked:
        return self.checks.check(start, patient)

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
            first, others = trace.declined[0], len(trace.declined) - 1
            return f"No steps. {first.op.name} was declined: {first.reason}" + f" (and {others} more)" * (
                others > 0
            )
        passes = ", ".join(trace.pass_names)
        remark = f"No steps: this program has no op that these passes rewrite: {passes}." if passes else ""
        return " ".join([remark, *trace.notes]).strip()

    def step(self, index: int) -> Step | None:
        return self.trace[index] if self.trace else None

    def panes(self, viewpoint: Viewpoint) -> tuple[dict[str, View], str]:
        """The graphs by their labels, and what is left out of them."""
        if self.trace:
            comparison, notice = self.comparison(viewpoint)
            return {"Before": comparison.before, "After": comparison.after}, notice
        run, problem = _run(self.trace.module, self.checks.input(0, viewpoint.get("input")))
        view = self.scenes.overview(self.trace.graph, self._folds(viewpoint), run)
        return {"": view}, f"{overview_notice(view, self.trace.graph)} {problem}".strip()

    def comparison(self, viewpoint: Viewpoint) -> tuple[Comparison, str]:
        return self._comparison(viewpoint["step"], self._folds(viewpoint), viewpoint.get("input"))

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
        """With the input that it ran on."""
        offered: list[RunInput] = []

        def find_inputs() -> list[RunInput]:
            chosen = self.checks.input(index, input)
            offered[:] = offered or ([chosen] if chosen else self.checks.inputs)
            return offered

        run = Run(self.trace[index], find_inputs, self.settings, is_live)
        picture = pictures.draw(run)
        if run.used not in offered:
            return picture, None
        return picture, offered.index(run.used) if input is None else input

    def _folds(self, viewpoint: Viewpoint) -> Folds:
        return folds_of(viewpoint.get("folds"))

    def _graphs(self, index: int) -> list[Graph]:
        step = self.step(index)
        return [step.graph_before, step.graph_after] if step else [self.trace.graph]

    def _compare(self, index: int, folds: Folds, which: Input) -> tuple[Comparison, str]:
        step, input = self.trace[index], self.checks.input(index, which)
        (before, problem), (after, later) = (
            (_run(step.before, input), _run(step.after, input)) if input else ((None, ""), (None, ""))
        )
        comparison = self.scenes.comparison(index, folds, (before, after))
        return comparison, f"{comparison.notice} {problem or later}".strip()


def frame_of(step: Step | None, views: Mapping[str, View], notice: str, remark: str = "") -> Frame:
    key, width = legend(view.scene for view in views.values())
    return {
        "step": step.index if step else 0,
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
    return step.title + " (failed)" * bool(step.error) if step else "Module"


def row(step: Step) -> Row:
    subject = inspection.headline(step.edit.root) if step.rule else ""
    words = f"{step.pass_name} {step.pattern} {step.title} {subject}".lower()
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
    return Folds(tuple(state["revealed"]), frozenset(state["closed"])) if state else Folds()


def fold_state(folds: Folds) -> FoldState:
    return {"revealed": list(folds.revealed), "closed": sorted(folds.closed)}


def _run(module: Module, input: RunInput | None) -> tuple[RunData | None, str]:
    """A run to draw, or why there is none."""
    try:
        recording = input and input.record(module)
    except HloVizError as error:
        return None, f"No values: {error}"
    return RunData(recording.values, recording.counts) if recording else None, ""
