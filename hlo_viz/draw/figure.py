"""Whole pages: scenes with their title, explanation and legend."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from ..ir import Graph
from ..rewrite import Trace
from .diagram import Edge, Line
from .scene import ADVANCE, Box, Rect, Scene, Wire, columns
from .storyboard import Comparison, View, overview_notice
from .svg import box_markup, number, scene_markup, text, wire_markup
from .theme import literal_stylesheet, palette

MARGIN = 20
HEADER = 52
_PROSE_SIZE, _PROSE_LEADING = 14, 20
_WIRE_MEANINGS = {"capture": "used inside", "chain": "chain", "order": "memory order", "call": "calls"}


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
        box = f"0 0 {number(self.width)} {number(self.height)}"
        paper = (
            ""
            if style.transparent
            else f'<rect width="100%" height="100%" fill="{palette(style.theme)["paper"]}"/>'
        )
        picture = f'{paper}<g class="hv-scene">{self.markup}</g>'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{box}">\n'
            f"<style>\n{literal_stylesheet(style.theme)}</style>\n{picture}\n</svg>\n"
        )


def placed(markup: str, x: float, y: float, scale: float = 1) -> str:
    return f'<g transform="translate({number(x)} {number(y)}) scale({scale:.4f})">{markup}</g>'


def heading(title: str, aside: str, width: float) -> str:
    line = f'<path class="rule" d="M{MARGIN} {HEADER - 8}H{number(width - MARGIN)}"/>'
    return text(MARGIN, 32, "title", title) + text(width - MARGIN, 32, "heading", aside, "end") + line


def heading_width(title: str, aside: str) -> float:
    return ADVANCE * (20 * columns(title) + 14 * columns(aside)) + 4 * MARGIN


def prose(paragraphs: Iterable[str], top: float, width: float) -> tuple[str, float]:
    """Wrapped text, and where it ends."""
    per_line = int((width - 2 * MARGIN) / (ADVANCE * _PROSE_SIZE))
    lines = [
        line
        for paragraph in paragraphs
        for part in paragraph.splitlines()
        for line in textwrap.wrap(part, per_line)
    ]
    markup = (text(MARGIN, top + _PROSE_LEADING * row, "prose", line) for row, line in enumerate(lines, 1))
    return "".join(markup), top + _PROSE_LEADING * len(lines)


def legend(scenes: Iterable[Scene]) -> Figure:
    """A key to the marks and special wires that these scenes use."""
    scenes = list(scenes)
    marks = {mark for scene in scenes for box in scene.boxes.values() for mark in box.marks}
    kinds = {wire.edge.kind for scene in scenes for wire in scene.wires.values()}
    parts, x = [], 10.0
    for mark, meaning in {
        "matched": "matched",
        "erased": "erased",
        "created": "created",
        "idle": "not run",
    }.items():
        if mark in marks:
            parts.append(box_markup(Box("key", "op", Rect(x, 9, 26, 16), (), None, None, 0, marks=(mark,))))
            parts.append(text(x + 33, 21, "type", meaning))
            x += 58 + ADVANCE * 12 * len(meaning)
    for kind, meaning in _WIRE_MEANINGS.items():
        if kind in kinds:
            parts.append(wire_markup(Wire(Edge("key", kind, "", None, "", None), ((x, 3), (x, 26)))))
            parts.append(text(x + 10, 21, "type", meaning))
            x += 32 + ADVANCE * 12 * len(meaning)
    if any(box.kind == "tag" for scene in scenes for box in scene.boxes.values()):
        parts.append(
            box_markup(Box("key", "tag", Rect(x - 4, 5, 34, 23), (Line("type", "%x"),), None, None, 0))
        )
        parts.append(text(x + 36, 21, "type", "defined elsewhere"))
        x += 170
    return Figure(x, 30 if parts else 0, "".join(parts))


def _page(title: str, aside: str, panes: list[tuple[str, Scene]], paragraphs: list[str]) -> Figure:
    key = legend(scene for _, scene in panes)
    content = sum(scene.bounds.width + MARGIN for _, scene in panes) + MARGIN
    width = max(content, heading_width(title, aside), key.width + 2 * MARGIN, 480 if any(paragraphs) else 0)
    top = HEADER + (24 if len(panes) > 1 else 0)
    bottom = top + max(scene.bounds.height for _, scene in panes)
    parts, x = [heading(title, aside, width)], float(MARGIN)
    for index, (label, scene) in enumerate(panes):
        bounds = scene.bounds
        room = bounds.width + (width - content) / len(panes)
        if index:
            parts.append(f'<path class="rule" d="M{number(x - MARGIN / 2)} {HEADER}V{number(bottom)}"/>')
        parts.append(text(x + room / 2, HEADER + 14, "heading", label, "middle"))
        parts.append(placed(scene_markup(scene), x + room / 2 - bounds.centre[0], top - bounds.y))
        x += room + MARGIN
    words, bottom = prose(paragraphs, bottom, width)
    parts += [words, placed(key.markup, MARGIN, bottom + 8)]
    return Figure(width, bottom + key.height + MARGIN, "".join(parts))


def step_title(comparison: Comparison) -> str:
    return comparison.step.title + " (failed)" * bool(comparison.step.error)


def step_figure(comparison: Comparison, count: int) -> Figure:
    step = comparison.step
    panes = [("Before", comparison.before.scene), ("After", comparison.after.scene)]
    return _page(
        step_title(comparison),
        f"Step {step.index + 1} of {count}",
        panes,
        [step.explanation, comparison.notice],
    )


def module_figure(view: View, graph: Graph, remark: str = "") -> Figure:
    name = graph.root.attr("sym_name")
    title = "Module" if name is None else f"Module @{name}"[:60]
    return _page(title, "", [("", view.scene)], [remark, overview_notice(view, graph)])


def why_no_steps(trace: Trace) -> str:
    """Empty for a bare module, where no pass was tried."""
    if trace.declined:
        first, others = trace.declined[0], len(trace.declined) - 1
        return f"No steps. {first.op.name} was declined: {first.reason}" + (
            f" (and {others} more)" if others else ""
        )
    passes = ", ".join(trace.pass_names)
    return f"No steps: this program has no op that these passes rewrite: {passes}." if passes else ""
