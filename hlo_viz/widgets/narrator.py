"""Answers the stepper's questions about one trace, as JSON. widgets/src/protocol.ts has the shapes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..draw.choreography import plan
from ..draw.figure import legend, step_title, why_no_steps
from ..draw.focus import Folds
from ..draw.storyboard import NO_FOLDS, Comparison, Storyboard, View, overview_notice
from ..draw.svg import scene_markup
from ..ir import Graph
from ..rewrite import Step, Trace
from . import inspection, pictures
from .differences import text_of
from .judging import Input, Judge

Json = dict[str, Any]

QUESTIONS = (
    *("frame", "morph", "text", "picture", "rows", "details", "search", "unfold"),
    *("check", "stop_check", "inputs"),
)
ROWS_AT_A_TIME = 100
_MAX_DECLINED = 200


class Narrator:
    """`settings` are a lab's, for its picture."""

    def __init__(
        self,
        trace: Trace,
        arrays: Sequence[Any] = (),
        entry: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.trace, self.board, self.judge = trace, Storyboard(trace), Judge(trace, arrays, entry)
        self.settings = dict(settings or {})
        self.comparison = lru_cache(maxsize=16)(self._comparison)

    def opening(self, step: int) -> Json:
        """All that the first picture needs."""
        declined = [
            {"op": each.op.id, "label": inspection.headline(each.op), "reason": each.reason}
            for each in self.trace.declined[:_MAX_DECLINED]
        ]
        return {
            "count": len(self.trace),
            "only": None,
            "declined": declined,
            "declinedCount": len(self.trace.declined),
            "rows": self.rows(around=step),
            "frame": self.frame(step),
        }

    def frame(self, step: int, folds: Json | None = None, input: Input = None) -> Json:
        if not self.trace:
            return self._module_frame(Folds.from_json(folds), input)
        comparison, problem = self.comparison(step, Folds.from_json(folds), input)
        return {
            "step": step,
            "title": step_title(comparison),
            "explanation": comparison.step.explanation,
            "source": comparison.step.source,
            "failed": comparison.step.error is not None,
            "notice": f"{comparison.notice} {problem}".strip(),
            "picture": pictures.kind_for(comparison.step),
            **_panes({"Before": comparison.before, "After": comparison.after}),
        }

    def morph(self, step: int, folds: Json | None = None, input: Input = None) -> Json:
        morph = plan(self.comparison(step, Folds.from_json(folds), input)[0])
        tracks = [[[round(number, 2) for number in row] for row in track.rows] for track in morph.tracks]
        return {"captions": morph.captions, "markup": morph.markup(0), "tracks": tracks}

    def text(self, step: int) -> Json:
        return text_of(self.board, step)

    def picture(self, step: int, options: Json | None = None, is_live: bool = True) -> Json:
        context = pictures.Context(self.trace, self.judge, self.settings, is_live)
        return pictures.make(context, self.trace[step], options or {})

    def rows(self, query: str = "", start: int = 0, around: int | None = None) -> Json:
        """A window on the steps whose row holds `query`, from `start` or about step `around`."""
        found: Sequence[Step] = self.trace.steps
        if wanted := query.strip().lower():
            found = [step for step in found if wanted in self.row(step)["words"]]
        if around is not None:
            position = sum(step.index < around for step in found) if wanted else around
            start = max(min(position - ROWS_AT_A_TIME // 2, len(found) - ROWS_AT_A_TIME), 0)
        rows = [self.row(step) for step in found[start : start + ROWS_AT_A_TIME]]
        return {"total": len(found), "start": start, "rows": rows}

    def row(self, step: Step) -> Json:
        subject = inspection.headline(step.edit.root) if step.rule else ""
        words = f"{step.pass_name} {step.pattern} {step.title} {subject}".lower()
        return {
            "step": step.index,
            "pass": step.pass_name,
            "title": step.title,
            "subject": subject,
            "words": words,
        }

    def details(self, step: int, what: str, target: int) -> Json | None:
        if what == "value":
            return inspection.value_details(self._graphs(step), target)
        return inspection.op_details(self.trace, self._step(step), self._graphs(step), target)

    def search(self, step: int, query: str) -> Json:
        return inspection.search(self._graphs(step), query)

    def unfold(self, step: int, folds: Json, what: str, target: int) -> Json:
        opened = Folds.from_json(folds)
        shown = {op_id for view in self.views(step, opened) for op_id in view.drawn}
        return inspection.unfolded(
            self._step(step), self._graphs(step), shown, opened, what, target
        ).as_json()

    def check(self, start: int, patient: bool = False) -> Json:
        return self.judge.check(start, patient)

    def stop_check(self) -> None:
        self.judge.stop()

    def inputs(self) -> list[str]:
        return self.judge.input_labels()

    def views(self, step: int, folds: Folds = NO_FOLDS) -> list[View]:
        if not self.trace:
            return [self.board.overview(self.trace.graph, folds)]
        comparison = self.comparison(step, folds, None)[0]
        return [comparison.before, comparison.after]

    def _step(self, index: int) -> Step | None:
        return self.trace[index] if self.trace else None

    def _graphs(self, step: int) -> list[Graph]:
        return (
            [self.trace[step].graph_before, self.trace[step].graph_after]
            if self.trace
            else [self.trace.graph]
        )

    def _comparison(self, index: int, folds: Folds, input: Input) -> tuple[Comparison, str]:
        """The step as drawn, and why a run is missing from it."""
        if input is None:
            return self.board.comparison(index, folds), ""
        step = self.trace[index]
        (before, problem), (after, later_problem) = (
            self.judge.run(m, index, input) for m in (step.before, step.after)
        )
        return self.board.comparison(index, folds, (before, after)), problem or later_problem

    def _module_frame(self, folds: Folds, input: Input) -> Json:
        graph = self.trace.graph
        run, problem = self.judge.run(self.trace.module, 0, input)
        view = self.board.overview(graph, folds, run)
        return {
            "step": 0,
            "title": "Module",
            "explanation": why_no_steps(self.trace),
            "source": "",
            "failed": False,
            "notice": f"{overview_notice(view, graph)} {problem}".strip(),
            "picture": None,
            **_panes({"": view}),
        }


def _panes(views: dict[str, View]) -> Json:
    key = legend(view.scene for view in views.values())
    return {
        "panes": [pane(label, view) for label, view in views.items()],
        "legend": {"markup": key.markup, "width": key.width, "height": key.height},
    }


def pane(label: str, view: View) -> Json:
    scene = view.scene
    return {
        "label": label,
        "markup": scene_markup(scene),
        "bounds": list(scene.bounds),
        "change": list(scene.change),
    }
