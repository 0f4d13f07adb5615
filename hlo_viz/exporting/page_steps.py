"""The answers that an exported page stores about each step. widgets/src/page.ts hands them out."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice

from ..draw import pictures
from ..draw.select.fitting import Room
from ..errors import HloVizError
from ..ir.collector import collector_paused
from ..ir.phrases import counted
from ..ir.syntax import shorten
from ..rewrite import Step
from ..views.highlighting import mlir_tokens
from ..views.messages import (
    ChangeKind,
    Drawing,
    Frame,
    Input,
    PageChange,
    PageLine,
    PageStep,
    PictureData,
    Token,
    VerdictData,
    Viewpoint,
    What,
)
from .display import Display
from .privacy import explanation_without_code

# A page can't ask for more, so it holds a drawing for each room that needs its own.
_UNFOLDED, LAPTOP, _PROJECTOR = Room(3000, 2400), Room(1380, 660), Room(1060, 420)
_ANY_SCREEN = Room(1100, 520)
_BESIDE_A_PICTURE = [Room(600, 660, False), Room(400, 420, False)]
# Each kind of change has a graph. Other changes get one until the page has this many. In a page with
# more kinds than that, only the change on which a step opens has several rooms, and values.
_ENOUGH_GRAPHS = 64
# A step's values take two runs of the whole program, so for every step of a long one they would be quadratic.
_MAX_STEPS_TIMES_OPS = 50_000
# In a longer diff, only so many unchanged lines are kept on each side of a change.
_LONGEST_WHOLE_DIFF, _CONTEXT_LINES = 3000, 100
_LONGEST_LINE = 600

_Target = tuple[What, int]


class PageSteps:
    """Works out what a page stores about each of its steps.

    `lines` collects the lines of IR text, each once, since most stand in many steps.
    """

    def __init__(self, display: Display, indices: Sequence[int], first: int) -> None:
        self._display, self._server = display, display.server
        self.lines: list[list[Token]] = []
        self._line_numbers: dict[str, int] = {}
        nearest = sorted(indices or [0], key=lambda index: abs(index - first))
        self._valued = set(nearest if display.shown.get("values") else nearest[: self._most_with_values()])
        kinds = {index: self._server.kinds(index) for index in nearest if indices}
        self._is_large = sum(map(len, kinds.values())) > _ENOUGH_GRAPHS
        self._spare_graphs = _share_out_graphs(kinds)

    def viewpoint(self, index: int) -> Viewpoint:
        shown = self._display.shown_at(index)
        viewpoint: Viewpoint = {"step": index, "colouring": shown.get("colouring")}
        if "folds" in shown:
            viewpoint["folds"] = shown["folds"]
        if "change" in shown:
            viewpoint["change"] = shown["change"]
        return viewpoint

    @collector_paused()
    def of(self, index: int) -> PageStep:
        server, step = self._server, self._server.step(index)
        verdict = server.checks.verdict(index) if step else None
        picture = self._picture(step)
        opening, kinds = (server.opening_change(index), server.kinds(index)) if step else (0, [])
        count = max(sum(kind["count"] for kind in kinds), 1)
        first_seen = {opening, self.viewpoint(index).get("change", opening)}
        drawn = first_seen | {kind["first"] for kind in kinds}
        others = (number for number in range(count) if number not in drawn)
        drawn.update(list(islice(others, self._spare_graphs.get(index, 0))))

        rooms = [_UNFOLDED, LAPTOP, _PROJECTOR]
        if picture is not None:
            rooms += _BESIDE_A_PICTURE
        inputs = self._inputs(index, picture, verdict)
        changes, targets = [], set[_Target]()
        for number in range(count):
            change = self._change(index, number)
            viewpoint = self.viewpoint(index) | {"change": number}
            if number in first_seen or (number in drawn and not self._is_large):
                targets.update(self._draw(change, viewpoint, rooms, inputs))
            elif number in drawn:
                shown_inputs = inputs if self._display.shown.get("values") else [None]
                targets.update(self._draw(change, viewpoint, [_ANY_SCREEN], shown_inputs))
            targets.update(_targets_in_code(change))
            changes.append(change)
        return {
            "verdict": verdict,
            "kinds": kinds,
            "openingChange": opening,
            "changeNumbers": server.change_numbers(index),
            "changes": changes,
            "text": list(self._text(index)),
            "textNotice": server.diff(index).notice,
            "details": {f"{what} {id}": server.details(index, what, id) for what, id in sorted(targets)},
            "pattern": self._pattern_key(step) if step else "",
            "picture": picture,
        }

    def redact(self, frame: Frame) -> None:
        """Takes out of a frame what would show the user's own Python."""
        if (step := self._server.step(frame["step"])) and not self._display.shares_source:
            frame["explanation"] = explanation_without_code(step)
        frame["hasSource"] = bool(step and self._pattern_key(step))

    def _most_with_values(self) -> int:
        graph = self._server.trace.graph
        return max(_MAX_STEPS_TIMES_OPS // max(self._server.scenes.counts.inside(graph.root, graph), 1), 10)

    def _picture(self, step: Step | None) -> PictureData | str | None:
        if not (step and pictures.has_picture(step)):
            return None
        try:
            return self._server.picture_data(
                step.index, self._display.shown_at(step.index).get("input"), False
            )
        except HloVizError as error:
            return str(error)

    def _inputs(
        self, index: int, picture: PictureData | str | None, verdict: VerdictData | None
    ) -> list[Input]:
        """The inputs whose values a step's graphs can show. None stands for no values."""
        inputs: list[Input] = [None]
        if index in self._valued and self._server.checks.inputs:
            inputs.append(self._display.shown_at(index).get("input") or 0)
            if isinstance(picture, dict):
                inputs.append(picture["input"])
        if verdict and verdict["example"] and self._server.checks.input(index, "counterexample"):
            inputs.append("counterexample")
        return list(dict.fromkeys(inputs))

    def _change(self, index: int, number: int) -> PageChange:
        changes = self._server.scenes.changes(index) if self._server.trace else ()
        code = self._server.code(index, number)
        stored: PageChange = {"formula": "", "summary": "", "ops": [], "code": code, "drawings": {}}
        if changes:
            change = changes[number]
            stored["formula"], stored["summary"] = change.formula, change.summary
            stored["ops"] = [op.id for op in (*change.erased, *change.created, *change.updated)]
        return stored

    def _draw(
        self, change: PageChange, viewpoint: Viewpoint, rooms: Sequence[Room], inputs: Sequence[Input]
    ) -> set[_Target]:
        """Adds the change's drawings. Returns what can be clicked in them."""
        targets = set[_Target]()
        for fitted in self._in_rooms(viewpoint, rooms):
            for input in inputs:
                drawing = self._drawing(fitted | {"input": input})
                change["drawings"].setdefault(json.dumps(input), []).append(drawing)
            targets.update(self._drawn_targets(fitted))
        return targets

    def _in_rooms(self, viewpoint: Viewpoint, rooms: Sequence[Room]) -> Iterator[Viewpoint]:
        """The viewpoint in each room, but for those in which the last drawing will do."""
        sizes: list[tuple[float, float]] = []
        for room in rooms:
            if not sizes or room.overflow(sizes) > 1:
                fitted = viewpoint | {"room": room}
                earlier = sizes
                sizes = [view.size for view in self._server.panes(fitted)[0].values()]
                if sizes != earlier:
                    yield fitted

    def _drawing(self, viewpoint: Viewpoint) -> Drawing:
        frame = self._server.frame(viewpoint)
        frame["kinds"] = []
        self.redact(frame)
        return {"frame": frame, "morph": self._server.morph(viewpoint) if self._server.trace else None}

    def _drawn_targets(self, viewpoint: Viewpoint) -> Iterator[_Target]:
        for view in self._server.panes(viewpoint)[0].values():
            for kind, id in filter(None, (box.target for box in view.scene.boxes.values())):
                if kind != "block" and id >= 0:
                    yield "value" if kind == "value" else "op", id

    def _text(self, index: int) -> Iterator[PageLine]:
        lines = self._server.diff(index).lines
        is_long = len(lines) > _LONGEST_WHOLE_DIFF and bool(self._server.trace)
        for sign, run in groupby(lines, key=lambda line: line[0]):
            listed = [line for _, line in run]
            hidden = len(listed) - 2 * _CONTEXT_LINES if is_long and sign == " " else 0
            for place, line in enumerate(listed):
                if not _CONTEXT_LINES <= place < _CONTEXT_LINES + hidden:
                    yield sign, self._line_number(line.text), line.op_id
                elif place == _CONTEXT_LINES:
                    yield " ", self._line_number(f"// {counted(hidden, 'unchanged line')} left out"), None

    def _line_number(self, text: str) -> int:
        if text not in self._line_numbers:
            self._line_numbers[text] = len(self.lines)
            self.lines.append(mlir_tokens(shorten(text, _LONGEST_LINE)))
        return self._line_numbers[text]

    def _pattern_key(self, step: Step) -> str:
        """The key of a step's pattern in the page's `sources`, or "" if the page holds none for it.

        A pattern of the user's own is their Python, and so is left out unless they ask.
        """
        is_bundled = step.rule and str(getattr(step.rule.function, "__module__", "")).startswith("hlo_viz.")
        has_source = step.source and (self._display.shares_source or is_bundled)
        return f"{step.pattern} {zlib.crc32(step.source.encode())}" if has_source else ""


def _share_out_graphs(kinds: Mapping[int, Sequence[ChangeKind]]) -> dict[int, int]:
    """How many changes of each step get a graph besides its kinds. Steps that want few come first."""
    wanted = {index: sum(kind["count"] - 1 for kind in each) for index, each in kinds.items()}
    left = max(_ENOUGH_GRAPHS - sum(map(len, kinds.values())), 0)
    given = {}
    for index in sorted(kinds, key=wanted.__getitem__):
        given[index] = min(wanted[index], left)
        left -= given[index]
    return given


def _targets_in_code(change: PageChange) -> Iterator[_Target]:
    for pane in change["code"]:
        for line in pane["listing"]["lines"]:
            yield from (("op", id) for id in (line["op"], *line.get("ops", ())) if id is not None)
