"""What a drawing is set on, under its title and over its words: a sheet of any size, a column, or a slide."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ..draw.graph import legend
from ..draw.graph.scene import ADVANCE, Scene, columns
from ..draw.graph.svg import text
from ..draw.marks.canvas import SMALLEST_TEXT
from ..draw.marks.elements import Mark, number
from ..draw.select.fitting import Size
from ..errors import HloVizError, LimitError
from ..options import advice, as_typed
from ..views.messages import VerdictData
from .figure import SMALLEST_WORD, Figure, as_scene, rule

_MARGIN = 20
_TITLE_SIZE, _TITLE_LEADING = 20, 26
_PROSE_SIZE, _PROSE_LEADING = 14, 20
_FORMULA_SIZE, _FORMULA_LEADING = 16, 22
_FORMULA_STYLE = f"font-size: {_FORMULA_SIZE}px"
# A verdict's sign, outline and fill.
_LOOKS = {
    "same": ("✓", "created", "created-fill"),
    "edge": ("≈", "edge", "edge-fill"),
    "unchecked": ("?", "line", "holder"),
    "wrong": ("✗", "erased", "erased-fill"),
}
_PIXELS_IN = {"px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6, "pt": 96 / 72, "pc": 16}
_PIXELS_IN |= {"em": 16, "rem": 16}
_SIX_POINTS = 8.01  # In pixels, and safe from rounding.


@dataclass(frozen=True)
class Heading:
    """What stands above a drawing."""

    title: str
    counter: str = ""
    verdict: VerdictData | None = None
    formula: str = ""

    @property
    def width(self) -> float:
        """The width that it needs with nothing wrapped."""
        return max(self._first_line, ADVANCE * _FORMULA_SIZE * (columns(self.formula) + 1))

    @property
    def _first_line(self) -> float:
        aside = columns(self.counter) + (columns(self._judgement) + 5 if self.verdict else 0)
        return ADVANCE * (_TITLE_SIZE * columns(self.title) + _PROSE_SIZE * aside) + _MARGIN

    def figure(self, width: float) -> Figure:
        """The heading at a width. Where one line is too short, the title wraps, and the rest goes below."""
        titles = _wrapped(self.title, width, _TITLE_SIZE)
        marks = [text(0, 20 + _TITLE_LEADING * row, "title", line) for row, line in enumerate(titles)]
        y = 19 + _TITLE_LEADING * (len(titles) - 1)
        badge_width = ADVANCE * _PROSE_SIZE * (columns(self._judgement) + 3) if self.verdict else 0
        if self._first_line <= width:
            counter_end = width - badge_width - 14 if self.verdict else width
            marks.append(text(counter_end, y, "heading", self.counter, "end"))
            marks += self._badge([self._judgement], width - badge_width, y, badge_width)
        else:
            for line in _wrapped(self.counter, width, _PROSE_SIZE):
                y += _TITLE_LEADING
                marks.append(text(0, y, "heading", line))
            if ADVANCE * _PROSE_SIZE * (columns(self.counter) + 1) + badge_width <= width:
                marks += self._badge([self._judgement], width - badge_width, y, badge_width)
            elif self.verdict:
                lines = [self._judgement]
                if badge_width > width:
                    # A shorter first line leaves no word alone on the second.
                    room = min(width - _MARGIN, 0.65 * badge_width)
                    lines = _wrapped(self._judgement, room, _PROSE_SIZE)
                marks += self._badge(lines, 0, y + 30, min(badge_width, width))
                y += 30 + _PROSE_LEADING * (len(lines) - 1)
        if self.formula:
            y += 4
        for line in _wrapped(self.formula, width, _FORMULA_SIZE):
            y += _FORMULA_LEADING
            marks.append(
                Mark("text", {"class": "prose", "x": 0, "y": y, "style": _FORMULA_STYLE, "text": line})
            )
        return Figure(width, y + 21, as_scene([*marks, rule(f"M0 {y + 13}H{number(width)}")]))

    @property
    def _judgement(self) -> str:
        if not self.verdict:
            return ""
        return f"{_look(self.verdict)[0]} {self.verdict['summary']}"

    def _badge(self, lines: Sequence[str], x: float, baseline: float, width: float) -> list[Mark]:
        """The verdict's lines on a pill of its colour."""
        if not self.verdict:
            return []
        _, colour, fill = _look(self.verdict)
        look = {"fill": f"var(--hv-{fill})", "stroke": f"var(--hv-{colour})"}
        height = 6 + _PROSE_LEADING * len(lines)
        marks = [
            Mark("rect", {"x": x, "y": baseline - 18, "width": width, "height": height, "rx": 13, **look})
        ]
        for row, line in enumerate(lines):
            marks.append(text(x + width / 2, baseline + _PROSE_LEADING * row, "prose", line, "middle"))
        return marks


@dataclass(frozen=True)
class Matter:
    """All that some pages of one layout will hold, such as the frames of a film."""

    headings: Sequence[Heading]
    contents: Sequence[Figure]
    texts: Collection[str]
    scenes: Sequence[Scene]

    @cached_property
    def key(self) -> tuple[list[Mark], float]:
        return legend.legend(self.scenes)

    @property
    def size(self) -> Size:
        return max(each.width for each in self.contents), max(each.height for each in self.contents)


@dataclass(frozen=True)
class PageLayout:
    """The heights of a page's parts, from the top down.

    `width` is between the margins. A bare page has no header and no lines.
    """

    width: float
    margin: float
    header: float
    content_height: float
    lines: int
    key: Figure
    zoom: float | None = None
    magnification: float = 1

    @property
    def height(self) -> float:
        below = _PROSE_LEADING * self.lines + self.key.height + (8 if self.header else 0)
        return self.header + self.content_height + below + 1.2 * self.margin

    def page(self, heading: Heading, content: Figure, words: str) -> Figure:
        scale = min(self.magnification, self.width / content.width, self.content_height / content.height)
        spare = (self.content_height - scale * content.height) / 2 if self.magnification > 1 else 0
        bottom = self.header + self.content_height
        lines = enumerate(_wrapped(words, self.width, _PROSE_SIZE, self.lines), 1)
        parts = (
            heading.figure(self.width).markup if self.header else "",
            content.placed((self.width - scale * content.width) / 2, self.header + spare, scale),
            as_scene(text(0, bottom + _PROSE_LEADING * row, "prose", line) for row, line in lines),
            self.key.placed(0, bottom + _PROSE_LEADING * self.lines + 8),
        )
        inside = Figure(0, 0, "".join(parts)).placed(self.margin, 0.6 * self.margin)
        height = self.height if self.zoom else math.ceil(self.height)
        return Figure(self.width + 2 * self.margin, height, inside, zoom=self.zoom)


@dataclass(frozen=True)
class Sheet:
    """A sheet that is as large as what it holds. `density` is a PNG's pixels for each CSS pixel."""

    is_bare: bool = False
    density: float = 1

    def room(self, heading: Heading, texts: Collection[str], has_picture: bool) -> Size | None:
        """The room that it leaves for the drawing, in the drawing's units. None sets no bound."""
        return None

    def layout(self, matter: Matter) -> PageLayout:
        width, height = matter.size
        if self.is_bare:
            return self._around(matter, math.ceil(width), 2, height)
        widest = max(width, 440, matter.key[1], *(each.width for each in matter.headings))
        return self._around(matter, math.ceil(widest), _MARGIN, height)

    def _around(
        self, matter: Matter, width: float, margin: float, height: float, zoom: float | None = None
    ) -> PageLayout:
        if self.is_bare:
            return PageLayout(width, margin, 0, height, 0, Figure(0, 0, ""), zoom)
        header = max(heading.figure(width).height for heading in matter.headings)
        lines = max(len(_wrapped(words, width, _PROSE_SIZE)) for words in matter.texts)
        return PageLayout(width, margin, header, height, lines, _key(*matter.key, width), zoom)


@dataclass(frozen=True)
class Column(Sheet):
    """A sheet that is so many CSS `pixels` wide and as high as it must be, with no word under 6 pt."""

    pixels: float = 0
    _EDGE: ClassVar = 1

    @staticmethod
    def of(width: str | float, is_bare: bool) -> Column:
        found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", str(width).lower())
        unit = (found[2] or "px") if found else ""
        if not found or unit not in _PIXELS_IN or not float(found[1]):
            units = ", ".join(_PIXELS_IN)
            raise HloVizError(
                f"{as_typed('width')} is a length such as '3.3in', in {units}, and not {width!r}"
            )
        density = 1 if unit in ("px", "em", "rem") else 300 / 96
        return Column(is_bare, density, float(found[1]) * _PIXELS_IN[unit])

    def room(self, heading: Heading, texts: Collection[str], has_picture: bool) -> Size:
        units = _smallest_word(has_picture) / _SIX_POINTS
        return self.pixels * units - 2 * self._EDGE, self._tallest * units

    def layout(self, matter: Matter) -> PageLayout:
        width, height = matter.size
        least = _SIX_POINTS / min(content.smallest_word for content in matter.contents)
        if (needed := (width + 2 * self._EDGE) * least) > self.pixels + 0.001:
            inches = f"{math.ceil(needed / 9.6) / 10:g}in"
            points = 6 * self.pixels / needed
            remedy = advice("give it {}", f"it needs {inches}", width=inches)
            raise LimitError(
                f"at this width the smallest words would be {math.floor(points * 10) / 10:g} pt, and nothing "
                f"more can be folded to reach 6 pt: {remedy}, or choose another {as_typed('mode')}"
            )
        zoom = max(min(self.pixels / (width + 2 * self._EDGE), self._tallest / height, 1), least)
        return self._around(matter, self.pixels / zoom - 2 * self._EDGE, self._EDGE, height, zoom)

    @property
    def _tallest(self) -> float:
        """The height that folding aims at: twice the width, and at most a printed page."""
        return min(2 * self.pixels, max(8 * 96, self.pixels))


@dataclass(frozen=True)
class Slide(Sheet):
    """A sheet of 1280 by 720 CSS pixels, on which no word is under 14."""

    density: float = 1.5
    _WIDTH: ClassVar = 1000
    _ZOOM: ClassVar = 1280 / _WIDTH
    _HEIGHT: ClassVar = 720 / _ZOOM

    def room(self, heading: Heading, texts: Collection[str], has_picture: bool) -> Size:
        layout = self._frame(Matter([heading], [], texts, []), has_picture)
        units = _smallest_word(has_picture) * self._ZOOM / 14
        return layout.width * units, layout.content_height * units

    def layout(self, matter: Matter) -> PageLayout:
        return self._frame(matter, any(each.smallest_word < SMALLEST_WORD for each in matter.contents))

    def _frame(self, matter: Matter, has_picture: bool) -> PageLayout:
        parts = self._around(matter, self._WIDTH - 2 * _MARGIN, _MARGIN, 0)
        lines = min(parts.lines, 3 if has_picture else 5)
        key = Figure(0, 0 if self.is_bare else max(parts.key.height, legend.HEIGHT), parts.key.markup)
        spare = self._HEIGHT - PageLayout(parts.width, _MARGIN, parts.header, 0, lines, key).height
        return PageLayout(parts.width, _MARGIN, parts.header, spare, lines, key, self._ZOOM, 1.6)


def _smallest_word(has_picture: bool) -> float:
    return SMALLEST_TEXT if has_picture else SMALLEST_WORD


def _look(verdict: VerdictData) -> tuple[str, str, str]:
    status = "edge" if verdict["status"] == "same" and verdict["hasEdge"] else verdict["status"]
    return _LOOKS.get(status, _LOOKS["wrong"])


def _key(marks: list[Mark], total: float, width: float) -> Figure:
    """The legend, in as many rows as it needs."""
    parts = []
    start, left, top = 0.0, 0.0, 0
    for sample, meaning in zip(marks[::2], marks[1::2], strict=True):
        end = float(meaning.attributes["x"]) + ADVANCE * SMALLEST_WORD * len(str(meaning.attributes["text"]))
        if end - left > width and start > left:
            left, top = start, top + legend.HEIGHT
        parts.append(Figure(0, 0, as_scene([sample, meaning])).placed(-left, top))
        start = end + 14
    return Figure(min(total, width), top + legend.HEIGHT if marks else 0, "".join(parts))


def _wrapped(words: str, width: float, size: float, most: int | None = None) -> list[str]:
    per_line = max(int(width / (ADVANCE * size)), 1)
    lines = [line for part in words.splitlines() for line in textwrap.wrap(part, per_line)]
    if most and len(lines) > most:
        lines[most - 1] = lines[most - 1][: per_line - 2] + " …"
    return lines[:most]
