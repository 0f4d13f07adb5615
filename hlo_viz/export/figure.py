"""One page of an export: what is drawn, under its title and verdict, and over its words and legend."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..draw import legend
from ..draw.marks import Mark, markup, number
from ..draw.scene import ADVANCE, Scene, columns
from ..draw.svg import text
from ..draw.theme import literal_colours, palette, scene_stylesheet
from ..views.messages import VerdictData

MARGIN = 20
_HEADER = 52
_PROSE_SIZE, _PROSE_LEADING = 14, 20
_NARROWEST = 480
_SIGNS = {"same": ("✓", "created"), "edge": ("≈", "edge"), "unchecked": ("?", "line")}


@dataclass(frozen=True)
class Style:
    theme: str = "light"
    scale: float = 1
    transparent: bool = False


@dataclass(frozen=True)
class Figure:
    width: float
    height: float
    markup: str

    def svg(self, style: Style) -> str:
        size = f'width="{round(self.width * style.scale)}" height="{round(self.height * style.scale)}"'
        paper = f'<rect width="100%" height="100%" fill="{palette(style.theme)["paper"]}"/>'
        return literal_colours(
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {number(self.width)} '
            f'{number(self.height)}" xml:space="preserve">\n'
            f"<style>\n{scene_stylesheet(style.theme)}</style>\n"
            f"{paper * (not style.transparent)}{self.markup}\n</svg>\n",
            style.theme,
        )

    def placed(self, x: float, y: float, scale: float = 1) -> str:
        return f'<g transform="translate({number(x)} {number(y)}) scale({scale:.4f})">{self.markup}</g>'


@dataclass(frozen=True)
class Heading:
    title: str
    counter: str = ""
    verdict: VerdictData | None = None

    @property
    def width(self) -> float:
        aside = columns(self.counter) + (columns(self.verdict["summary"]) + 7 if self.verdict else 0)
        return ADVANCE * (20 * columns(self.title) + 14 * aside) + 4 * MARGIN

    def marks(self, width: float) -> list[Mark]:
        right = width - MARGIN
        marks = [text(MARGIN, 32, "title", self.title), rule(f"M{MARGIN} {_HEADER - 8}H{number(right)}")]
        if self.verdict:
            sign, colour = _SIGNS.get(
                "edge" if self.verdict["hasEdge"] else self.verdict["status"], ("✗", "erased")
            )
            words = f"{sign} {self.verdict['summary']}"
            across = ADVANCE * 14 * (columns(words) + 3)
            fill = "holder" if colour == "line" else f"{colour}-fill"
            look = {"fill": f"var(--hv-{fill})", "stroke": f"var(--hv-{colour})"}
            marks.append(
                Mark("rect", {"x": right - across, "y": 13, "width": across, "height": 26, "rx": 13, **look})
            )
            marks.append(text(right - across / 2, 31, "prose", words, "middle"))
            right -= across + 14
        return [*marks, text(right, 31, "heading", self.counter, "end")]


def as_scene(marks: Iterable[Mark], time: float = 0) -> str:
    return f'<g class="hv-scene">{markup(marks, time)}</g>'


def rule(path: str) -> Mark:
    return Mark("path", {"class": "rule", "d": path})


def side_by_side(panes: Sequence[tuple[str, Figure]]) -> Figure:
    """Each under its label, with rules between them."""
    top = 24 * any(label for label, _ in panes)
    height = top + max(pane.height for _, pane in panes)
    parts: list[str] = []
    x = 0.0
    for label, pane in panes:
        divider = [rule(f"M{number(x - MARGIN / 2)} 0V{number(height)}")] * (x > 0)
        parts += (
            as_scene([*divider, text(x + pane.width / 2, 14, "heading", label, "middle")]),
            pane.placed(x, top),
        )
        x += pane.width + MARGIN
    return Figure(x - MARGIN, height, "".join(parts))


@dataclass(frozen=True)
class PageLayout:
    """The size of a page, which all the frames of a film share."""

    width: float
    content_height: float
    lines: int
    key: Figure

    @staticmethod
    def holding(
        headings: Iterable[Heading], contents: Sequence[Figure], texts: Iterable[str], scenes: Iterable[Scene]
    ) -> PageLayout:
        marks, key_width = legend.legend(scenes)
        widest = max(key_width, *(content.width for content in contents)) + 2 * MARGIN
        width = round(max(widest, _NARROWEST, *(heading.width for heading in headings)))
        lines = max(len(_wrapped(words, width)) for words in texts)
        key = Figure(key_width, legend.HEIGHT * bool(marks), as_scene(marks))
        return PageLayout(width, max(content.height for content in contents), lines, key)

    def page(self, heading: Heading, content: Figure, words: str) -> Figure:
        top = _HEADER + self.content_height
        lines = enumerate(_wrapped(words, self.width), 1)
        prose = [text(MARGIN, top + _PROSE_LEADING * row, "prose", line) for row, line in lines]
        bottom = top + _PROSE_LEADING * self.lines
        parts = (
            as_scene([*heading.marks(self.width), *prose]),
            content.placed((self.width - content.width) / 2, _HEADER),
            self.key.placed(MARGIN, bottom + 8),
        )
        return Figure(self.width, round(bottom + self.key.height + MARGIN), "".join(parts))


def _wrapped(words: str, width: float) -> list[str]:
    per_line = int((width - 2 * MARGIN) / (ADVANCE * _PROSE_SIZE))
    return [line for part in words.splitlines() for line in textwrap.wrap(part, per_line)]
