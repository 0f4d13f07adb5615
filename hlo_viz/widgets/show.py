"""`viz.show`, and what a bare module, step or trace at the end of a cell does."""

from typing import Any

from ..draw.trace_scenes import Subject, as_trace
from ..rewrite import Step
from ..views.server import TraceServer
from .stepper import Stepper


def show(subject: Subject, *arrays: Any, entry: str | None = None, **traits: Any) -> Stepper:
    """The stepper, an ipywidget. Steps are checked and run on `arrays`, or without them on seeded inputs.

    Its traits are `step` (from 0), `mode` ("compare", "morph", "text", "picture" or "code"), `theme`
    ("auto", "light" or "dark") and `height` (of the graphs, in pixels).
    """
    start = {"step": subject.index} if isinstance(subject, Step) else {}
    return Stepper(TraceServer(as_trace(subject), arrays, entry), **start | traits)
