"""A step as the stepper shows it in each mode, at any time of its animation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..draw import pictures
from ..draw.fitting import Room
from ..draw.keyframes import plan
from ..draw.marks import Mark, eased, number
from ..draw.morph import blend
from ..draw.picture import HEIGHT, WIDTH, Picture, text_width
from ..draw.scene import Scene
from ..draw.svg import scene_marks
from ..draw.timeline import Timeline
from ..draw.trace_scenes import PAGE, View
from ..errors import HloVizError
from ..views import checks
from ..views.messages import Input, Listing, Mode, Shown, Viewpoint
from ..views.server import TraceServer, title_of
from .figure import Figure, Heading, PageLayout, as_scene, side_by_side

_LARGEST_MORPH, _BESIDE_A_PICTURE = (880, 680), (440, 420)
_LINE_FILLS = {"+": "created-fill", "-": "erased-fill"}
_LINE_HEIGHT = 20


@dataclass(frozen=True)
class Display:
    """What a widget shows. Its change, counterexample and time belong to `step` alone."""

    server: TraceServer
    step: int = 0
    mode: Mode = "compare"
    shown: Shown = field(default_factory=lambda: Shown())
    has_verdicts: bool = True

    def shown_at(self, index: int) -> Shown:
        shown = self.shown.copy()
        if index != self.step:
            shown.pop("time", None)
            shown.pop("change", None)
            if folds := shown.get("folds"):
                closed = [*folds["closed"], *folds["closedEarlier"]]
                shown["folds"] = {**folds, "revealed": [], "closed": [], "closedEarlier": closed}
            if shown.get("input") == "counterexample":
                shown["input"], shown["values"] = None, False
        return shown


class StepFigure:
    """In picture mode, a step that has no picture is shown as its morph."""

    def __init__(self, display: Display, index: int) -> None:
        self._display, self._server, self._index = display, display.server, index
        self._shown, self._step = display.shown_at(index), display.server.step(index)
        self.picture: Picture | None = None
        self._input: Input = self._shown.get("input")
        self._notes: list[str] = []
        self.mode: Mode = display.mode if self._step or display.mode == "text" else "compare"
        if self._step and self.mode == "picture" and pictures.has_picture(self._step):
            self._draw_picture()

    @cached_property
    def viewpoint(self) -> Viewpoint:
        viewpoint: Viewpoint = {"step": self._index}
        viewpoint["input"] = (self._input or 0) if self._shown.get("values") else None
        viewpoint["change"], viewpoint["colouring"] = (
            self._shown.get("change", 0),
            self._shown.get("colouring"),
        )
        room = Room(*_BESIDE_A_PICTURE, False) if self.picture else PAGE
        if self.mode != "compare" and not self.picture:
            room = Room(*_LARGEST_MORPH, False)
        # The room in the browser decided what it folded.
        width, height, is_shared = self._shown.get("room", room)
        viewpoint["room"] = (width, height, is_shared) if is_shared == room.is_shared else room
        if "folds" in self._shown:
            viewpoint["folds"] = self._shown["folds"]
        return viewpoint

    @property
    def views(self) -> dict[str, View]:
        return self._panes[0]

    @property
    def scenes(self) -> list[Scene]:
        return [] if self.mode == "text" else [view.scene for view in self.views.values()]

    @cached_property
    def heading(self) -> Heading:
        if not self._step:
            name = self._server.trace.graph.root.attr("sym_name")
            return Heading("Module" if name is None else f"Module @{name}"[:60])
        has_verdict = self._display.has_verdicts
        verdict = self._server.checks.verdict(self._index, checks.UNASKED_SECONDS) if has_verdict else None
        counter = f"Step {self._index + 1} of {len(self._server.trace)}"
        if (count := len(self._server.scenes.changes(self._index))) > 1:
            counter += f", change {self._shown.get('change', 0) + 1} of {count:,}"
        return Heading(title_of(self._step), counter, verdict)

    @cached_property
    def captions(self) -> list[str]:
        return Timeline(self._step).captions if self._step else []

    @cached_property
    def words(self) -> str:
        """The explanation, what is left out, and why the step is not known to be right."""
        notice = self._listing["notice"] if self.mode == "text" else self._panes[1]
        paragraphs = [self._step.explanation if self._step else self._server.remark, *self._notes, notice]
        if (verdict := self.heading.verdict) and (verdict["status"] != "same" or verdict["hasEdge"]):
            paragraphs += f"{verdict['summary']}. {verdict['reason']}", verdict["example"]
        return "\n".join(filter(None, paragraphs))

    def caption(self, time: float) -> str:
        """Of the slot or beat that is playing, or has just ended."""
        if self.picture and time > 1:
            return self.picture.beats[min(int(time - 1e-9), len(self.picture.beats)) - 1]["caption"]
        return self.captions[int(min(time, 1) * len(self.captions) - 1e-9)]

    def still(self) -> Figure:
        time = self._shown.get("time", self.picture.poster if self.picture else 1)
        is_under_way = self.mode in ("morph", "picture") and time != 1
        content, words = self.content(time), f"{self.caption(time) if is_under_way else ''}\n{self.words}"
        return PageLayout.holding([self.heading], [content], [words], self.scenes).page(
            self.heading, content, words
        )

    def content(self, time: float) -> Figure:
        if self.mode == "text":
            return _text_figure(self._listing)
        if self.mode == "compare":
            return side_by_side([(label, _whole(view.scene)) for label, view in self.views.items()])
        if not self.picture:
            return self._morph_at(time, _LARGEST_MORPH)
        choices = self._shown.get("choices")
        drawn = Figure(WIDTH, HEIGHT, self.picture.markup(time, choices))
        lit = self.picture.lit_at(time, self.picture.chosen(choices))
        return side_by_side([("", drawn), ("", self._morph_at(time, _BESIDE_A_PICTURE, lit))])

    def _draw_picture(self) -> None:
        try:
            self.picture, used = self._server.drawing(self._index, self._input, True)
        except HloVizError as error:
            self._notes = [f"No picture: {error}"]
            return
        self._input = self._input if used is None else used
        input = self._server.checks.input(self._index, used)
        self._notes = [
            " ".join([*self.picture.notes, *([f"Input, {input.label}."] if input and input.arrays else [])])
        ]

    @cached_property
    def _panes(self) -> tuple[dict[str, View], str]:
        return self._server.panes(self.viewpoint)

    @cached_property
    def _listing(self) -> Listing:
        return self._server.text(self._index, self._shown.get("change", 0))

    @cached_property
    def _morph(self) -> list[Mark]:
        return plan(self._server.comparison(self.viewpoint)).marks()

    def _morph_at(self, time: float, largest: tuple[float, float], lit: Sequence[int] = ()) -> Figure:
        """The camera goes from the first graph to the second during the first slot."""
        bounds = [scene.bounds for scene in self.scenes]
        width, height = (min(max(each[2 + axis] for each in bounds), largest[axis]) for axis in (0, 1))
        first, last = ((*each.centre, min(width / each.width, height / each.height, 1.15)) for each in bounds)
        x, y, scale = blend(first, last, eased(time * len(self.captions)))
        marks = [_lit(mark) if mark.attributes.get("data-op") in lit else mark for mark in self._morph]
        graph = Figure(0, 0, as_scene(marks, time)).placed(
            width / 2 - x * scale, height / 2 - y * scale, scale
        )
        return Figure(width, height, f'<svg width="{number(width)}" height="{number(height)}">{graph}</svg>')


def _lit(box: Mark) -> Mark:
    copy = Mark(box.tag, box.attributes | {"class": f"{box.attributes['class']} hv-lit"}, box.children)
    copy.behaviour = box.behaviour
    return copy


def _whole(scene: Scene) -> Figure:
    x, y, width, height = scene.bounds
    return Figure(width, height, Figure(0, 0, as_scene(scene_marks(scene))).placed(-x, -y))


def _text_figure(listing: Listing) -> Figure:
    sheet, lines = Picture(), listing["lines"]
    width = 30 + max(
        (text_width("".join(part for _, part in line["tokens"]), 13) for line in lines), default=0
    )
    for row, line in enumerate(lines):
        if fill := _LINE_FILLS.get(line["sign"]):
            sheet.rect(0, row * _LINE_HEIGHT, width, _LINE_HEIGHT, fill=fill, stroke="none")
        written = sheet.text(6, row * _LINE_HEIGHT + 14, f"{line['sign']} ", 13, "start")
        for colour, part in line["tokens"]:
            written.span(part, fill=colour)
    return Figure(width, len(lines) * _LINE_HEIGHT, sheet.markup(0))
