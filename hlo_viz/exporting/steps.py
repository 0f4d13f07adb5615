"""A step as the stepper shows it in each mode, at any time of its animation."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..draw import pictures
from ..draw.graph.scene import Box, Scene
from ..draw.graph.svg import scene_markup
from ..draw.marks.canvas import HEIGHT, SMALLEST_TEXT, WIDTH, Picture
from ..draw.marks.elements import Mark, eased, number
from ..draw.morph.blending import blend
from ..draw.morph.keyframes import plan
from ..draw.morph.timeline import Timeline
from ..draw.select.draft import DrawnState
from ..draw.select.fitting import PANE_LABEL, Room
from ..draw.trace_scenes import PAGE
from ..errors import HloVizError
from ..rewrite.headings import heading_without_changes
from ..views.messages import Input, Listing, VerdictData, Viewpoint
from ..views.server import title_of
from .display import Display, ExportMode
from .figure import GAP, Figure, as_scene, in_scene, side_by_side, stacked
from .listing import key_to_signs, listings_figure
from .privacy import drawn_without_folders, explanation_without_code, without_folders
from .sheets import Heading, Matter, Slide

_ONE_GRAPH, _BESIDE_A_PICTURE = (880, 680), (520, 480)
_NARROWEST_GRAPH = 300
_EXAMPLE_LINES = 12
_WRITTEN = ("text", "code")
# Advice on what to do with the pointer.
_HINT = re.compile(r'<text [^>]*data-hint="[^>]*>[^<]*</text>')


class StepFigure:
    """One step of a display, which gives its still, its slides and the content of a film's frames.

    In picture mode, a step that has no picture is shown as its morph. `change` overrules the display's.
    """

    def __init__(self, display: Display, index: int, change: int | None = None) -> None:
        self._display, self._server, self._index = display, display.server, index
        self._shown, self._step = display.shown_at(index), display.server.step(index)
        if change is not None:
            self._shown["change"] = change
        self.sheet = display.sheet
        self.picture: Picture | None = None
        self._input: Input = self._shown.get("input")
        self._notes: list[str] = []
        self.mode: ExportMode = display.mode if self._step or display.mode in _WRITTEN else "compare"
        if self._step and self.mode == "picture" and pictures.has_picture(self._step):
            self._draw_picture()
        elif self._shown.get("values") and self.mode not in _WRITTEN:
            self._notes = [self._naming(self._input or 0)]

    @cached_property
    def viewpoint(self) -> Viewpoint:
        viewpoint: Viewpoint = {"step": self._index}
        viewpoint["input"] = (self._input or 0) if self._shown.get("values") else None
        viewpoint["change"], viewpoint["colouring"] = self._change, self._shown.get("colouring")
        viewpoint["room"] = self._room
        if "folds" in self._shown:
            viewpoint["folds"] = self._shown["folds"]
        return viewpoint

    @property
    def views(self) -> dict[str, DrawnState]:
        side = self.mode.title()
        return {side: self._panes[0][side]} if side in self._panes[0] else self._panes[0]

    @property
    def scenes(self) -> list[Scene]:
        if self.mode in _WRITTEN or not self._has_graph:
            return []
        return [view.scene for view in self.views.values()]

    @cached_property
    def listings(self) -> list[tuple[str, Listing]]:
        """The code of each side under its label, or the text's diff."""
        if self.mode == "code":
            listings = [
                (pane["label"], pane["listing"]) for pane in self._server.code(self._index, self._change)
            ]
        else:
            listings = [("", self._server.text(self._index, self._change))]
        return listings if self._display.shares_source else without_folders(listings)

    @cached_property
    def heading(self) -> Heading:
        if not self._step:
            name = self._server.trace.graph.root.attr("sym_name")
            return Heading(self._display.title or ("Module" if name is None else f"Module @{name}"[:60]))
        counter = f"Step {self._index + 1} of {len(self._server.trace)}"
        changes = () if self.is_of_whole_step else self._server.scenes.changes(self._index)
        if len(changes) > 1:
            counter += f", change {self._change + 1} of {len(changes):,}"
        if changes:
            formula = without_folders(changes[self._change].formula)
        else:
            formula = "" if self.is_of_whole_step else heading_without_changes(self._step)
        return Heading(self._prose(title_of(self._step)), counter, self._verdict, formula)

    @cached_property
    def captions(self) -> list[str]:
        return Timeline(self._step).captions if self._step else []

    @cached_property
    def words(self) -> str:
        """The explanation, what is left out, and why the step is not known to be right."""
        if isinstance(self.sheet, Slide):
            # Its room depends on these words, so they can't tell what it folded. The folds do.
            return self._prose(*self._findings[:1], self._summary, self._explanation, *self._notes)
        if self.mode == "code":
            notice = key_to_signs(self.listings)
        elif self.mode == "text":
            notice = self.listings[0][1]["notice"]
        else:
            notice = self._panes[1] if self._has_graph else ""
        return self._prose(self._summary, self._explanation, *self._notes, notice, *self._findings)

    @property
    def is_of_whole_step(self) -> bool:
        """Whether it is the picture of a step with no pattern, which tells of all changes at once."""
        return bool(self.picture and self._step and not self._step.rule)

    @property
    def is_animated(self) -> bool:
        return self.mode in ("morph", "picture")

    def caption(self, time: float) -> str:
        """The caption of the stage or beat that is playing at this time, or has just ended."""
        if self.picture and time > 1:
            return self.picture.beats[min(int(time - 1e-9), len(self.picture.beats)) - 1]["caption"]
        return self.captions[int(min(time, 1) * len(self.captions) - 1e-9)]

    def still(self) -> Figure:
        time = self._shown.get("time", self.picture.poster if self.picture else 1)
        caption = self.caption(time) if self.is_animated and time != 1 else ""
        return self._pages([(time, f"{caption}\n{self.words}")])[0]

    def slides(self) -> list[Figure]:
        """A slide for the start, the end of each stage, and each moment of its run that a picture chose."""
        return self._pages(self._stages)

    def content(self, time: float) -> Figure:
        figure = self._content(time)
        if self._display.shares_source or self.mode in _WRITTEN:
            return figure
        return replace(figure, markup=drawn_without_folders(figure.markup))

    def _content(self, time: float) -> Figure:
        if self.mode in _WRITTEN:
            return listings_figure(self.listings, self._bounds, isinstance(self.sheet, Slide))
        if not self.is_animated:
            return self._graphs()
        if not self.picture:
            return self._morph_at(time)
        choices = self._shown.get("choices")
        drawn = Figure(WIDTH, HEIGHT, _HINT.sub("", self.picture.markup(time, choices)), SMALLEST_TEXT)
        if not self._has_graph:
            return drawn
        graph = self._morph_at(time, self.picture.lit_at(time, self.picture.chosen(choices)))
        panes = [("", drawn), ("", graph)]
        return stacked(panes) if self._is_graph_below else side_by_side(panes)

    def _graphs(self) -> Figure:
        """Before and after under their labels, or one graph alone."""
        is_pair = len(self.views) > 1
        panes = [(label if is_pair else "", _whole(view.scene)) for label, view in self.views.items()]
        sizes = [view.size for view in self.views.values()]
        is_too_wide = self._bounds and sum(width for width, _ in sizes) > self._room.width
        may_grow_taller = not isinstance(self.sheet, Slide)
        if (is_too_wide and may_grow_taller) or self._room.stacks(sizes):
            return stacked(panes)
        return side_by_side(panes)

    def _prose(self, *paragraphs: str) -> str:
        words = "\n".join(filter(None, paragraphs))
        return words if self._display.shares_source else without_folders(words, is_prose=True)

    def _pages(self, moments: Sequence[tuple[float, str]]) -> list[Figure]:
        contents, texts = [self.content(time) for time, _ in moments], [words for _, words in moments]
        layout = self.sheet.layout(Matter([self.heading], contents, texts, self.scenes))
        return [layout.page(self.heading, *page) for page in zip(contents, texts, strict=True)]

    @cached_property
    def _stages(self) -> list[tuple[float, str]]:
        """The time and the words of each slide."""
        if not self.is_animated:
            return [(1, self.words)]
        if self.picture and self.is_of_whole_step:
            start = self._prose(*self.picture.notes[:1], *self._findings[:1], self._explanation)
            return [(0, start), (self.picture.poster, self._prose(*self._notes))]
        times = [slot / len(self.captions) for slot in range(1, len(self.captions) + 1)]
        if self.picture:
            times += sorted({time for time in (*self.picture.stills, self.picture.poster) if time > 1})
        return [(0, self.words), *((time, self.caption(time)) for time in times)]

    @cached_property
    def _verdict(self) -> VerdictData | None:
        return self._server.checks.verdict(self._index) if self._step and self._display.has_verdicts else None

    @cached_property
    def _change(self) -> int:
        """The number of the change that was chosen, or else of the one on which the stepper opens."""
        if not self._step:
            return 0
        if "change" in self._shown:
            return max(min(self._shown["change"], len(self._server.scenes.changes(self._index)) - 1), 0)
        _ = self._verdict  # Checking the step finds which change is guilty.
        return self._server.opening_change(self._index)

    @property
    def _summary(self) -> str:
        changes = self._server.scenes.changes(self._index) if self._step and not self.is_of_whole_step else ()
        return f"This change: {changes[self._change].summary}." if len(changes) > 1 else ""

    @property
    def _explanation(self) -> str:
        if not self._step:
            return self._server.remark
        return self._step.explanation if self._display.shares_source else explanation_without_code(self._step)

    @property
    def _findings(self) -> list[str]:
        """Why the step is not known to be right, and its counterexample. The heading has the verdict."""
        verdict = self._verdict
        if not verdict or (verdict["status"] == "same" and not verdict["hasEdge"]):
            return []
        return [verdict["reason"], _abridged(verdict["example"])]

    @cached_property
    def _bounds(self) -> tuple[float, float] | None:
        """What the sheet leaves for all that is drawn."""
        texts = [words for _, words in self._stages] if isinstance(self.sheet, Slide) else []
        return self.sheet.room(self.heading, texts, self.picture is not None)

    @property
    def _is_graph_below(self) -> bool:
        return bool(self._bounds and self._bounds[0] - WIDTH - GAP < _NARROWEST_GRAPH)

    @cached_property
    def _room(self) -> Room:
        """The room for the graphs. Where the sheet sets no bound, a widget's room decides what is folded."""
        is_shared = self.mode == "compare"
        if not self._bounds:
            size = _ONE_GRAPH if self.is_animated else PAGE[:2]
            if self.picture:
                size = _BESIDE_A_PICTURE
            natural = Room(size[0], size[1], is_shared)
            in_browser = Room(*self._shown.get("room", natural))
            return in_browser if in_browser.is_shared == is_shared else natural
        width, height = self._bounds
        if self.picture and self._is_graph_below:
            return Room(max(width, WIDTH), max(height - HEIGHT - GAP, HEIGHT), False)
        if self.picture:
            return Room(width - WIDTH - GAP, min(height, _BESIDE_A_PICTURE[1]), False)
        if not is_shared:
            return Room(width, height, False)
        if self._step:
            return Room(width - GAP, height, True)
        # A shared room allows for a label over each pane, which one graph alone does not have.
        return Room(width, height + PANE_LABEL, True)

    @cached_property
    def _has_graph(self) -> bool:
        """Whether a graph is drawn. One that can't be read in what a picture leaves of a sheet is not."""
        if self.is_of_whole_step:
            return False
        if not (self.picture and self._bounds):
            return True
        return self._room.overflow([view.size for view in self.views.values()]) <= 1

    def _draw_picture(self) -> None:
        try:
            self.picture, used = self._server.drawing(self._index, self._input, True)
        except HloVizError as error:
            self._notes = [f"No picture: {error}"]
            return
        self._input = self._input if used is None else used
        self._notes = [" ".join([*self.picture.notes, self._naming(used)]).strip()]

    def _naming(self, which: Input) -> str:
        input = self._server.checks.input(self._index, which)
        return f"Input, {input.label}." if input and input.arrays else ""

    @cached_property
    def _panes(self) -> tuple[dict[str, DrawnState], str]:
        return self._server.panes(self.viewpoint)

    @cached_property
    def _morph(self) -> tuple[list[Mark], float]:
        """The morph's marks and its width, which takes in the ops that wait beside their successors."""
        left = self.scenes[1].bounds.centre[0] - self._largest[0] / 2
        morph = plan(self._server.comparison(self.viewpoint), left + self._room.width - 4)
        rows = (row for track in morph.tracks if isinstance(track.item, Box) for row in track.rows[1:])
        ends = (x + width * scale + 4 for opacity, x, _, width, _, scale, _ in rows if opacity)
        right = max(ends, default=left)
        return morph.marks(), max(self._largest[0], min(right - left, self._room.width))

    @property
    def _largest(self) -> tuple[float, float]:
        return max(s.bounds.width for s in self.scenes), max(s.bounds.height for s in self.scenes)

    def _morph_at(self, time: float, lit: Sequence[int] = ()) -> Figure:
        """A frame of the morph. The camera goes from the first graph to the second during the first slot."""
        first, second = (scene.bounds.centre for scene in self.scenes)
        x, y = blend(first, second, eased(time * len(self.captions)))
        (marks, width), (graph_width, height) = self._morph, self._largest
        marks = [mark if _ops_of(mark).isdisjoint(lit) else _lit(mark) for mark in marks]
        graph = Figure(0, 0, as_scene(marks, time)).placed(graph_width / 2 - x, height / 2 - y)
        return Figure(width, height, f'<svg width="{number(width)}" height="{number(height)}">{graph}</svg>')


def _abridged(example: str) -> str:
    """A counterexample without its middle: it starts with the element that differs, and ends with results."""
    lines = example.splitlines()
    if len(lines) > _EXAMPLE_LINES:
        half = _EXAMPLE_LINES // 2
        lines[half - 1 : -half] = [f"… {len(lines) - _EXAMPLE_LINES + 1:,} more lines …"]
    return "\n".join(lines)


def _ops_of(box: Mark) -> set[int]:
    """The ids of the ops by which the browser lights a box."""
    listed = (str(box.attributes.get(name, "")) for name in ("data-op", "data-folded", "data-ops"))
    return {int(word) for words in listed for word in words.split()}


def _lit(box: Mark) -> Mark:
    copy = Mark(box.tag, box.attributes | {"class": f"{box.attributes['class']} hv-lit"}, box.children)
    copy.behaviour = box.behaviour
    return copy


def _whole(scene: Scene) -> Figure:
    x, y, width, height = scene.bounds
    return Figure(width, height, Figure(0, 0, in_scene(scene_markup(scene))).placed(-x, -y))
