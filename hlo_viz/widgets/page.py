"""The stepper as one HTML file: its script, and the answer to each question that it can ask."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import Any

from ..draw.figure import Style
from ..draw.theme import palette
from ..errors import HloVizError
from ..progress import with_progress
from .answering import script, stylesheet
from .narrator import Narrator

Json = dict[str, Any]


def page(narrator: Narrator, indices: Sequence[int], style: Style) -> str:
    trace, first = narrator.trace, min(indices, default=0)
    opening = narrator.opening(first) | {"only": sorted(indices)}
    opening["rows"] = {
        "total": len(indices),
        "start": 0,
        "rows": [narrator.row(trace[i]) for i in sorted(indices)],
    }
    content = {
        "traits": {
            "_view": "stepper",
            "_opening": opening,
            "step": first,
            "mode": "compare",
            "theme": style.theme,
        },
        "inputs": narrator.inputs()[:1],
        "steps": {
            index: _answers(narrator, index)
            for index in with_progress(sorted(indices) or [0], "Drawing step")
        },
    }
    # Packed, no text of the user's can end the element that holds it.
    packed = base64.b64encode(gzip.compress(json.dumps(content).encode(), mtime=0)).decode()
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


def _answers(narrator: Narrator, index: int) -> Json:
    verdict = narrator.judge.verdict(index) if narrator.trace else None
    inputs = [
        None,
        *[0] * bool(narrator.judge.inputs),
        *["counterexample"] * bool(verdict and verdict["example"]),
    ]
    targets = {
        box.target for view in narrator.views(index) for box in view.scene.boxes.values() if box.target
    }
    subjects = sorted({("value" if what == "value" else "op", i) for what, i in targets if what != "block"})
    answers: Json = {
        "verdict": verdict,
        "text": narrator.text(index),
        "frames": {json.dumps(each): narrator.frame(index, input=each) for each in inputs},
        "morphs": {json.dumps(each): narrator.morph(index, input=each) for each in inputs if narrator.trace},
        "details": {f"{what} {target}": narrator.details(index, what, target) for what, target in subjects},
    }
    if narrator.frame(index)["picture"]:
        try:
            answers["picture"] = narrator.picture(index, is_live=False)
        except HloVizError as error:
            answers["noPicture"] = str(error)
    return answers
