"""A drawing of some size, and the ways to put several together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..draw.graph.svg import text
from ..draw.marks.elements import Mark, markup, number
from ..draw.marks.theme import literal_colours, palette, scene_stylesheet
from ..draw.select.fitting import PANE_LABEL

GAP = 16
SMALLEST_WORD = 12  # The size of a graph's smallest words, in its own units.
# Browsers heed this, and other programs `xml:space`.
_KEEP_SPACES = "text { white-space: pre; }\n"


@dataclass(frozen=True)
class FigureStyle:
    """How a figure is painted. `density` is the pixels of an image for each CSS pixel."""

    theme: str = "light"
    scale: float = 1
    transparent: bool = False
    density: float = 1


@dataclass(frozen=True)
class Figure:
    """SVG markup of a known size.

    A figure with a real size, as on paper, has a `zoom`: the CSS pixels for each of its units.
    """

    width: float
    height: float
    markup: str
    smallest_word: float = SMALLEST_WORD
    zoom: float | None = None

    def pixels(self, style: FigureStyle) -> tuple[float, float]:
        factor = style.scale * (self.zoom or 1)
        digits = 2 if self.zoom else 0
        return round(self.width * factor, digits), round(self.height * factor, digits)

    def svg(self, style: FigureStyle, font_faces: str = "") -> str:
        width, height = map(number, self.pixels(style))
        paper = f'<rect width="100%" height="100%" fill="{palette(style.theme)["paper"]}"/>'
        background = "" if style.transparent else paper
        return literal_colours(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {number(self.width)} {number(self.height)}" xml:space="preserve">\n'
            f"<style>\n{font_faces}{scene_stylesheet(style.theme)}{_KEEP_SPACES}</style>\n"
            f"{background}{self.markup}\n</svg>\n",
            style.theme,
        )

    def placed(self, x: float, y: float, scale: float = 1) -> str:
        return f'<g transform="translate({number(x)} {number(y)}) scale({scale:.4f})">{self.markup}</g>'


Panes = Sequence[tuple[str, Figure]]


def as_scene(marks: Iterable[Mark], time: float = 0) -> str:
    return in_scene(markup(marks, time))


def in_scene(inside: str) -> str:
    """Markup inside the class to which the stylesheet applies."""
    return f'<g class="hv-scene">{inside}</g>'


def rule(path: str) -> Mark:
    return Mark("path", {"class": "rule", "d": path})


def side_by_side(panes: Panes) -> Figure:
    """Figures in a row, each under its label, with rules between them."""
    top = PANE_LABEL if any(label for label, _ in panes) else 0
    height = top + max(pane.height for _, pane in panes)
    parts: list[str] = []
    x = 0.0
    for label, pane in panes:
        divider = [rule(f"M{number(x - GAP / 2)} 0V{number(height)}")] if parts else []
        parts += as_scene([*divider, *_label(label, x + pane.width / 2, 0)]), pane.placed(x, top)
        x += pane.width + GAP
    return Figure(x - GAP, height, "".join(parts), min(pane.smallest_word for _, pane in panes))


def stacked(panes: Panes, is_centred: bool = True) -> Figure:
    """Figures in a column, each under its label, with rules between them."""
    width = max(pane.width for _, pane in panes)
    parts: list[str] = []
    y = 0.0
    for label, pane in panes:
        divider = [rule(f"M0 {number(y - GAP / 2)}H{number(width)}")] if parts else []
        top = y + PANE_LABEL if label else y
        parts += (
            as_scene([*divider, *_label(label, width / 2, y)]),
            pane.placed((width - pane.width) / 2 if is_centred else 0, top),
        )
        y = top + pane.height + GAP
    return Figure(width, y - GAP, "".join(parts), min(pane.smallest_word for _, pane in panes))


def _label(words: str, x: float, top: float) -> list[Mark]:
    return [text(x, top + 14, "heading", words, "middle")] if words else []
