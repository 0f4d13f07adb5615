"""A loop's condition and body with what their ops compute, and the arrows that the token follows."""

from collections.abc import Sequence
from itertools import pairwise
from math import atan2, degrees, dist
from typing import Any

import numpy as np

from ....ir import Block, Op, Value
from ...graph.labels import Apart, value_label
from ...marks.canvas import Picture, text_width
from ..common.changing_text import fitting
from ..common.first_run import FirstRun
from ..common.statements import statement

MAX_LINES = 4
# When each part of a round begins, as a share of it.
_TEST, TESTED, _BODY, YIELDED = 0.18, 0.4, 0.55, 0.85
_LEFT, _RIGHT, _RAIL, _MIDDLE, _EXIT = 54, 526, 8, 370, 590
_TOP, _TITLE = 28, 23
_VALUE_WIDTH = 22

Point = tuple[float, float]


def computing(block: Block) -> list[Op]:
    return [op for op in block.ops[:-1] if op.results and not op.info.constant]


def state_label(value: Any, apart: Apart) -> str:
    """The label of a carried value. A token has none to show, and gets a dot."""
    is_data = isinstance(value, np.ndarray | np.generic | tuple)
    return value_label(value, _VALUE_WIDTH, apart) if is_data else "·"


class Regions:
    def __init__(self, picture: Picture, loop: Op, seen: FirstRun, apart: Apart, carried: int) -> None:
        self._picture, self._loop = picture, loop
        first, second = loop.blocks
        lines = sum(min(len(computing(block)), MAX_LINES) for block in loop.blocks)
        line, gap = (22, 38) if lines + 2 * carried <= 10 else (18, 28)
        # A carried value has a name in each region. The picture keeps to the condition's.
        names = dict(zip(second.arguments, first.arguments, strict=True))
        self._condition = test = _RegionDrawing(picture, "condition", first, _TOP, line, names, seen, apart)
        self._body = body = _RegionDrawing(
            picture, "body", second, test.bottom + gap, line, names, seen, apart
        )
        self.bottom = body.bottom

        around = [(_LEFT, body.middle), (_RAIL, body.middle), (_RAIL, test.middle), (_LEFT, test.middle)]
        self._start = _Arrow(picture, [(_MIDDLE, 8), (_MIDDLE, _TOP)])
        self._onward = _Arrow(picture, [(_MIDDLE, test.bottom), (_MIDDLE, body.top)])
        self._back = _Arrow(picture, around)
        self._out = _Arrow(picture, [(_RIGHT, test.middle), (_EXIT - 8, test.middle)])
        between = test.bottom + gap / 2 + 5
        picture.text(_MIDDLE + 16, 17, "start", 13, "start", fill="soft")
        picture.text(_MIDDLE + 16, between, "true", 15, "start", bold=True)
        picture.text(_RIGHT + 8, test.middle - 13, "false", 15, "start", bold=True)
        picture.text(_RIGHT + 8, test.middle + 24, "result", 13, "start", fill="soft")
        picture.text(_RAIL + 10, between, "again", 13, "start", fill="soft")
        self._token = picture.group(_MIDDLE, 8)
        self._token.circle(0, 0, 7, fill="erased", stroke="paper", stroke_width=2)

    def play(self, number: int, start: float, is_last: bool) -> None:
        """Plays one test, and the iteration that follows unless the test is the last."""
        self._picture.light(start, [self._loop])
        self._follow(self._back if number else self._start, start, start + _TEST, start + TESTED)
        self._condition.play(number, start + _TEST, start + TESTED, None if is_last else start + 1)
        if is_last:
            self._follow(self._out, start + TESTED, start + _BODY, start + 2)
        else:
            self._follow(self._onward, start + TESTED, start + _BODY, start + 1)
            self._body.play(number, start + _BODY, start + YIELDED, start + 1)

    def _follow(self, arrow: "_Arrow", start: float, end: float, until: float) -> None:
        arrow.mark.at(start, fill="matched", stroke="matched", stroke_width=4)
        arrow.mark.at(until, fill="line", stroke="line", stroke_width=2)
        pieces = list(pairwise(arrow.points))
        pace = (end - start) / sum(dist(*piece) for piece in pieces)
        self._token.at(start, x=arrow.points[0][0], y=arrow.points[0][1])
        for here, there in pieces:
            arrival = start + pace * dist(here, there)
            self._token.to(start, arrival, x=there[0], y=there[1])
            start = arrival


class _Arrow:
    def __init__(self, picture: Picture, points: Sequence[Point]) -> None:
        self.points, self.mark = points, picture.group(fill="line", stroke="line", stroke_width=2)
        (x0, y0), (x, y) = points[-2:]
        short = 8 / dist(*points[-2:])
        shaft = [*points[:-1], (x + (x0 - x) * short, y + (y0 - y) * short)]
        turn = f"translate({x:g} {y:g}) rotate({degrees(atan2(y - y0, x - x0)):g})"
        line = self.mark.path("M" + "L".join(f"{a:g} {b:g}" for a, b in shaft))
        head = self.mark.path("M0 0L-12 6v-12z", stroke="none", transform=turn)
        del line.attributes["stroke"], head.attributes["fill"]  # They take the group's colour.


class _RegionDrawing:
    def __init__(
        self,
        picture: Picture,
        name: str,
        block: Block,
        top: float,
        line: float,
        names: dict[Value, Value],
        seen: FirstRun,
        apart: Apart,
    ) -> None:
        self._picture, self._terminator, self._ops = picture, block.terminator, computing(block)[-MAX_LINES:]
        height, room = _TITLE + len(self._ops) * line + 4, _RIGHT - _LEFT - 20
        self.top, self.middle, self.bottom = top, top + height / 2, top + height
        self._frame = picture.rect(_LEFT, top, _RIGHT - _LEFT, height, rx=8, fill="holder", stroke_width=1.5)
        picture.text(_LEFT + 10, top + 18, name, 16, "start", bold=True)
        total = len(computing(block))
        ending = f"the last {MAX_LINES} of {total} ops, then" if total > MAX_LINES else "ends in"
        ending += f" {block.terminator.name}"
        picture.text(_RIGHT - 10, top + 17, ending, 12, "end", fill="soft", ops=[block.terminator])

        self._labels = [[state_label(event.results[0], apart) for event in seen.of(op)] for op in self._ops]
        texts = [statement(op, names) for op in self._ops]
        widest = [max(labels, key=len, default="") for labels in self._labels]
        size = fitting(map("  ".join, zip(texts, widest, strict=True)), room, line - 6 if line > 20 else 14)
        self._values = []
        for at, op in enumerate(self._ops):
            row = picture.group(_LEFT + 10, top + _TITLE + at * line, ops=[op])
            row.rect(-6, 0, room + 12, line, rx=3, fill_opacity=0, stroke="none")
            row.text(0, 0.74 * line, texts[at], size, "start", room - text_width(f" {widest[at]}", size))
            self._values.append(row.text(room, 0.74 * line, "", size, "end", fill="matched", bold=True))

    def play(self, number: int, start: float, end: float, until: float | None) -> None:
        """Shows the ops' values one by one, and keeps them `until` the next round."""
        self._frame.at(start, fill="lit", stroke="ink").at(end, fill="holder", stroke="line")
        for at, (op, value, labels) in enumerate(zip(self._ops, self._values, self._labels, strict=True)):
            time = start + (end - start) * at / len(self._ops)
            self._picture.light(time, [op])
            value.at(time, text=labels[number])
            if until:
                value.at(until, text="")
        self._picture.light(end, [self._terminator])
