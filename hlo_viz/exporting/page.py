"""The stepper as one HTML file: its script, and the answer to each question that it can ask."""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import cast

from ..draw import pictures
from ..draw.marks.theme import palette
from ..draw.select.fitting import Room
from ..errors import HloVizError
from ..progress import with_progress
from ..rewrite import Step
from ..views import inspection
from ..views.bundle import script, stylesheet
from ..views.messages import (
    Drawing,
    Excerpt,
    Frame,
    Input,
    Mode,
    Page,
    PageStep,
    PictureData,
    Traits,
    Viewpoint,
)
from ..views.server import TraceServer, row
from .display import Display
from .figure import Style
from .privacy import without_folders

# A page can't ask for more, so it holds a drawing for each room that needs its own: for opening folds, for a
# laptop, and for a projector; then for a picture's side on those two.
_ROOMS = [Room(3000, 2400), Room(1380, 660), Room(1060, 420)]
_BESIDE_A_PICTURE = [Room(600, 660, False), Room(400, 420, False)]
MAX_CHANGES = 40
# A step's values take two runs of the whole program, so for every step of a long one they would be quadratic.
_MAX_STEPS_TIMES_OPS = 50_000


def page(display: Display, indices: Sequence[int], style: Style) -> str:
    server, indices = display.server, sorted(indices)
    first = display.step if display.step in indices else min(indices, default=0)
    shown = display.shown_at(first)
    opening = server.opening(_viewpoint(display, first) | {"room": _ROOMS[1]})
    opening["only"] = indices
    opening["rows"] = {"total": len(indices), "start": 0, "rows": [row(server.trace[i]) for i in indices]}
    traits: Traits = {"_view": "stepper", "_opening": opening, "_shown": shown, "step": first}
    traits |= {"mode": cast(Mode, display.mode), "theme": "dark" if style.theme == "dark" else "light"}
    valued = _with_values(display, indices or [0], first)
    steps = {i: _answers(display, i, i in valued) for i in with_progress(indices or [0], "Drawing step")}
    patterns = {step["pattern"]: index for index, step in steps.items() if step["pattern"]}
    content: Page = {
        "traits": traits,
        "inputs": server.inputs(),
        "steps": steps,
        "excerpts": _excerpts(display, steps),
        "hits": server.hits,
        "ends": server.ends() or [],
        "sources": {pattern: server.source(index) for pattern, index in patterns.items()},
    }
    if not display.shares_source:
        content = without_folders(content)
        for frame in _frames(content):
            frame["hasSource"] = bool(steps[frame["step"]]["pattern"])
    # Packed, no text of the user's can end the element that holds it.
    packed = base64.b64encode(gzip.compress(json.dumps(content).encode(), 6, mtime=0)).decode()
    paper = "transparent" if style.transparent else palette(style.theme)["paper"]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>hlo_viz</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<link rel="icon" href="data:,">\n'
        f"<style>{stylesheet()}\n"
        f"body {{ margin: 0; background: {paper}; --hv-zoom: {style.scale}; }}</style></head>\n"
        f'<body><div data-hlo-viz-page="{packed}"{" data-compact" * display.sheet.is_bare}></div>\n'
        f'<script type="module">{script()}</script></body></html>\n'
    )


def _frames(content: Page) -> Iterator[Frame]:
    yield content["traits"]["_opening"]["frame"]
    for step in content["steps"].values():
        for by_input in step["drawings"]:
            yield from (drawing["frame"] for drawings in by_input.values() for drawing in drawings)


def _pattern_key(step: Step, shares_source: bool) -> str:
    """Empty if the page holds no source for it. A pattern of the user's own is their Python."""
    is_bundled = step.rule and str(getattr(step.rule.function, "__module__", "")).startswith("hlo_viz.")
    has_source = step.source and (shares_source or is_bundled)
    return f"{step.pattern} {zlib.crc32(step.source.encode())}" if has_source else ""


def _excerpts(display: Display, steps: dict[int, PageStep]) -> dict[str, Excerpt | None]:
    trace, excerpts = display.server.trace, dict[str, Excerpt | None]()
    for index, answers in steps.items():
        graphs = [trace[index].graph_after, trace[index].graph_before] if trace else [trace.graph]
        for target, details in answers["details"].items():
            key = ":".join(map(str, details.get("source", ()))) if details else ""
            if key and key not in excerpts:
                op_id = int(target.split()[1])
                source = next(graph.header(op_id).source for graph in graphs if op_id in graph)
                assert source
                excerpts[key] = (
                    inspection.excerpt(source.file, source.line)
                    if display.shares_source
                    else inspection.traced_excerpt(trace.module.python_lines, source.file, source.line)
                )
    return excerpts


def _viewpoint(display: Display, index: int) -> Viewpoint:
    shown = display.shown_at(index)
    viewpoint: Viewpoint = {"step": index, "colouring": shown.get("colouring")}
    return viewpoint | {"folds": shown["folds"]} if "folds" in shown else viewpoint


def _with_values(display: Display, indices: Sequence[int], first: int) -> set[int]:
    """The steps nearest the first, unless the page opens with values on."""
    graph = display.server.trace.graph
    most = _MAX_STEPS_TIMES_OPS // max(display.server.scenes.counts.inside(graph.root, graph), 1)
    nearest = sorted(indices, key=lambda index: abs(index - first))
    return set(nearest if display.shown.get("values") else nearest[: max(most, 10)])


def _answers(display: Display, index: int, has_values: bool) -> PageStep:
    server, step, chosen = display.server, display.server.step(index), display.shown_at(index).get("input")
    verdict = server.checks.verdict(index) if step else None
    picture: PictureData | str | None = None
    try:
        picture = server.picture_data(index, chosen, False) if step and pictures.has_picture(step) else None
    except HloVizError as error:
        picture = str(error)
    inputs: list[Input] = [None]
    if has_values and server.checks.inputs:
        inputs += chosen or 0, picture["input"] if isinstance(picture, dict) else None
    if verdict and verdict["example"]:
        inputs.append("counterexample")
    rooms = _ROOMS + _BESIDE_A_PICTURE * (picture is not None)
    drawings, targets = [], set()
    changes = range(min(len(server.scenes.changes(index)), MAX_CHANGES) or 1 if step else 1)
    for change in changes:
        viewpoints = list(_distinct(server, _viewpoint(display, index) | {"change": change}, rooms))
        drawings.append(
            {
                json.dumps(each): [_drawing(server, v | {"input": each}) for v in viewpoints]
                for each in dict.fromkeys(inputs)
            }
        )
        views = (view for viewpoint in viewpoints for view in server.panes(viewpoint)[0].values())
        targets |= {box.target for view in views for box in view.scene.boxes.values() if box.target}
    return {
        "verdict": verdict,
        "openingChange": server.opening_change(index),
        "changeNumbers": server.change_numbers(index),
        "texts": [server.text(index, change) for change in changes],
        "drawings": drawings,
        "details": {
            f"{what} {target}": server.details(index, what, target)
            for kind, target in sorted(targets)
            for what in (("value",) if kind == "value" else ("op",))
            if kind != "block" and target >= 0
        },
        "pattern": _pattern_key(step, display.shares_source) if step else "",
        "picture": picture,
    }


def _distinct(server: TraceServer, viewpoint: Viewpoint, rooms: Sequence[Room]) -> Iterator[Viewpoint]:
    """A room for which the last drawing will do gets none of its own."""
    sizes: list[tuple[float, float]] = []
    for room in rooms:
        if not sizes or room.overflow(sizes) > 1:
            yield (fitted := viewpoint | {"room": room})
            sizes = [view.size for view in server.panes(fitted)[0].values()]


def _drawing(server: TraceServer, viewpoint: Viewpoint) -> Drawing:
    return {"frame": server.frame(viewpoint), "morph": server.morph(viewpoint) if server.trace else None}
