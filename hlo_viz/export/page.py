"""The stepper as one HTML file: its script, and the answer to each question that it can ask."""

import base64
import gzip
import json
import zlib
from collections.abc import Sequence

from ..draw.theme import palette
from ..errors import HloVizError
from ..progress import with_progress
from ..views.bundle import script, stylesheet
from ..views.messages import FoldState, Input, Page, PageStep, PictureData, Traits, Viewpoint
from ..views.server import row
from .figure import Style
from .steps import Display


def page(display: Display, indices: Sequence[int], style: Style) -> str:
    server, indices = display.server, sorted(indices)
    first = display.step if display.step in indices else min(indices, default=0)
    shown = display.shown_at(first)
    opening = server.opening(_viewpoint(display, first, None))
    opening["only"] = indices
    opening["rows"] = {"total": len(indices), "start": 0, "rows": [row(server.trace[i]) for i in indices]}
    traits: Traits = {"_view": "stepper", "_opening": opening, "_shown": shown, "step": first}
    traits |= {"mode": display.mode, "theme": "dark" if style.theme == "dark" else "light"}
    steps = {index: _answers(display, index) for index in with_progress(indices or [0], "Drawing step")}
    patterns = {step["pattern"]: index for index, step in steps.items() if step["pattern"]}
    content: Page = {
        "traits": traits,
        "inputs": server.inputs(),
        "steps": steps,
        "sources": {pattern: server.source(index) for pattern, index in patterns.items()},
    }
    # Packed, no text of the user's can end the element that holds it.
    packed = base64.b64encode(gzip.compress(json.dumps(content).encode(), 6, mtime=0)).decode()
    paper = "transparent" if style.transparent else palette(style.theme)["paper"]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>hlo_viz</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<link rel="icon" href="data:,">\n'
        f"<style>{stylesheet()}\n"
        f"body {{ margin: 0; background: {paper}; --hv-zoom: {style.scale}; }}</style></head>\n"
        f'<body><div data-hlo-viz-page="{packed}"></div>\n'
        f'<script type="module">{script()}</script></body></html>\n'
    )


def _viewpoint(display: Display, index: int, input: Input) -> Viewpoint:
    folds = display.shown_at(index).get("folds", FoldState(revealed=[], closed=[]))
    return {"step": index, "folds": folds, "input": input}


def _answers(display: Display, index: int) -> PageStep:
    server, step, chosen = display.server, display.server.step(index), display.shown_at(index).get("input")
    verdict = server.checks.verdict(index) if step else None
    plain = _viewpoint(display, index, None)
    picture: PictureData | str | None = None
    try:
        picture = (
            server.picture_data(index, chosen, is_live=False) if server.frame(plain)["hasPicture"] else None
        )
    except HloVizError as error:
        picture = str(error)
    inputs: list[Input] = [None]
    if server.checks.inputs:
        inputs += chosen or 0, picture["input"] if isinstance(picture, dict) else None
    if verdict and verdict["example"]:
        inputs.append("counterexample")
    viewpoints = {json.dumps(input): _viewpoint(display, index, input) for input in inputs}
    boxes = (box for view in server.panes(plain)[0].values() for box in view.scene.boxes.values())
    targets = sorted({box.target for box in boxes if box.target and box.target[0] != "block"})
    return {
        "verdict": verdict,
        "text": server.text(index),
        "frames": {key: server.frame(viewpoint) for key, viewpoint in viewpoints.items()},
        "morphs": {key: server.morph(viewpoint) for key, viewpoint in viewpoints.items() if step},
        "details": {
            f"{what} {target}": server.details(index, what, target)
            for kind, target in targets
            for what in (("value",) if kind == "value" else ("op",))
        },
        "pattern": f"{step.pattern} {zlib.crc32(step.source.encode())}" if step and step.source else "",
        "picture": picture,
    }
