"""The bundled pictures. Each module that a pattern can name has a function `draw(step, run)`."""

import traceback
from collections.abc import Callable
from importlib import import_module

from ...errors import HloVizError
from ...rewrite import Step
from ..marks.canvas import Picture
from ..run import Run

NAMES = ("case", "einsum", "fft", "loop", "map", "sort", "unroll")


def has_picture(step: Step) -> bool:
    return bool(step.rule and step.rule.picture and not step.error)


def draw(run: Run) -> Picture:
    """The picture that the step's pattern names. A mistake in it is an error with its place."""
    step = run.step
    if not (step.rule and step.rule.picture and has_picture(step)):
        raise HloVizError("This step has no picture of its own.")
    named = step.rule.picture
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
