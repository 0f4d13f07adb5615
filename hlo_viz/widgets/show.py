"""`viz.show`, and what a bare module, step or trace at the end of a cell does."""

from typing import Any

from ..draw.trace_scenes import Subject, as_trace
from ..rewrite import Step
from ..views.server import TraceServer
from .stepper import Stepper


def show(subject: Subject, *arrays: Any, entry: str | None = None, **traits: Any) -> Stepper:
    """The stepper, an ipywidget. Steps are checked and run on `arrays`, or without them on seeded inputs.

    `subject` is a trace, a step, a module, or one op such as a function. `entry` names the function to run.
    The traits are `step` (from 0, and -1 is the last), `mode` ("compare", "morph", "text", "picture" or
    "code"), `theme` ("auto", "light" or "dark") and `height` (of the graphs, in pixels).

    Graphs are folded until no word is under 10 pixels, or 14 when presenting. What you open or close lasts
    into the next step, unless it would hide that step's change. A click on a closed fusion shows its card,
    and a second one opens it. In code, a value that XLA named gets a capital letter, which its box shows too,
    and a loop counter that nobody named is `%i0` or `%i1`, by its depth. Layouts and shardings show only
    where they are not the default.

    The text holds 600 lines around the change, and a click on its first or last line turns to the next. A
    line that only moved into a region counts as unchanged. If the system asks for reduced motion, a morph
    shows its stages without the movement between them.
    """
    start = {"step": subject.index} if isinstance(subject, Step) else {}
    return Stepper(TraceServer(as_trace(subject), arrays, entry), **start | traits)
