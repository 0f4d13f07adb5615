"""The stepper as one HTML file: its script, and the answer to each question that it can ask."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import cast

from ..draw.marks.theme import palette
from ..progress import with_progress
from ..views import inspection
from ..views.bundle import script, stylesheet
from ..views.messages import Excerpt, Mode, Page, PageStep, Traits
from ..views.server import row
from .display import Display
from .figure import FigureStyle
from .page_steps import LAPTOP, PageSteps
from .privacy import without_folders


def page(display: Display, indices: Sequence[int], style: FigureStyle) -> str:
    content = _content(display, sorted(indices), style)
    if not display.shares_source:
        content = without_folders(content)
    # Once it is packed, no text of the user's can end the element that holds it.
    text = json.dumps(content, separators=(",", ":"), check_circular=False)
    packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    paper = "transparent" if style.transparent else palette(style.theme)["paper"]
    compact = " data-compact" if display.sheet.is_bare else ""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>hlo_viz</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<link rel="icon" href="data:,">\n'
        f"<style>{stylesheet()}\n"
        f"body {{ margin: 0; background: {paper}; --hv-zoom: {style.scale}; }}</style></head>\n"
        f'<body><div data-hlo-viz-page="{packed}"{compact}></div>\n'
        f'<script type="module">{script()}</script></body></html>\n'
    )


def _content(display: Display, indices: list[int], style: FigureStyle) -> Page:
    server = display.server
    first = display.step if display.step in indices else min(indices, default=0)
    answers = PageSteps(display, indices, first)
    steps = {index: answers.of(index) for index in with_progress(indices or [0], "Drawing step")}
    opening = server.opening(answers.viewpoint(first) | {"room": LAPTOP})
    opening["only"] = indices
    opening["rows"] = {"total": len(indices), "start": 0, "rows": [row(server.trace[i]) for i in indices]}
    answers.redact(opening["frame"])
    traits: Traits = {"_view": "stepper", "_opening": opening, "_shown": display.shown_at(first)}
    traits |= {"step": first, "mode": cast(Mode, display.mode)}
    traits["theme"] = "dark" if style.theme == "dark" else "light"
    patterns = {step["pattern"]: index for index, step in steps.items() if step["pattern"]}
    return {
        "traits": traits,
        "inputs": server.inputs(),
        "steps": steps,
        "lines": answers.lines,
        "excerpts": _excerpts(display, steps),
        "hits": server.hits,
        "ends": server.checks.ends(is_patient=True) or [],
        "sources": {pattern: server.source(index) for pattern, index in patterns.items()},
    }


def _excerpts(display: Display, steps: dict[int, PageStep]) -> dict[str, Excerpt | None]:
    """The Python around each line that made one of the page's ops."""
    trace = display.server.trace
    excerpts: dict[str, Excerpt | None] = {}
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
