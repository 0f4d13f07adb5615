"""The bundled pictures. Each is a module with a function `draw(step, run)`, which a pattern can name.

A step whose pattern names none, or that has no pattern, gets the first of `FOUND` whose `suits(step)` holds.
"""

import pkgutil
import traceback
from collections.abc import Callable
from importlib import import_module
from weakref import WeakKeyDictionary

from ...errors import HloVizError
from ...ir import History
from ...rewrite import Step
from ..marks.canvas import Picture
from ..run import Run

NAMES = sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "common")
# The most particular first. `suits` is asked once for each step that is shown, so it must be quick.
FOUND: tuple[str, ...] = ("cache", "devices", "layout", "memory")
_found: WeakKeyDictionary[History, dict[int, str | None]] = WeakKeyDictionary()


def has_picture(step: Step) -> bool:
    return _picture_of(step) is not None


def _picture_of(step: Step) -> str | Callable[..., object] | None:
    if step.error:
        return None
    if step.rule and step.rule.picture:
        return step.rule.picture
    known, time = _found.setdefault(step.graph_after.history, {}), step.graph_after.time
    if time not in known:
        known[time] = next((name for name in FOUND if import_module(f".{name}", __name__).suits(step)), None)
    return known[time]


def draw(run: Run) -> Picture:
    """Draws the step's picture. A mistake in it becomes an error that names its place."""
    step = run.step
    if (named := _picture_of(step)) is None:
        raise HloVizError("This step has no picture of its own.")
    if isinstance(named, str) and named not in NAMES:
        raise HloVizError(f"there is no picture {named!r}: give a function, or one of {', '.join(NAMES)}")
    function: Callable[..., object] = (
        import_module(f".{named}", __name__).draw if isinstance(named, str) else named
    )
    try:
        picture = function(step, run)
    except HloVizError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[1:2]
        line = "".join(f", line {frame.lineno} of {frame.name}" for frame in place)
        raise HloVizError(f"The picture of {step.pattern} failed{line}: {error!r}") from error
    if not isinstance(picture, Picture):
        raise HloVizError(f"the picture of {step.pattern} must return a viz.Picture, not {picture!r:.40}")
    picture.require_declared_choices()
    return picture
