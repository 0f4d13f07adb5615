"""The course's exercises, in a module for each lesson, and `grade`, which knows them by name."""

from typing import Any

from ...errors import HloVizError
from ..feedback import Feedback
from ..grading import Exercise, feedback_on
from . import (
    bugs,
    control_flow,
    devices,
    einsum,
    fft,
    jax_functions,
    loops,
    maps,
    patterns,
    reading,
    sort,
    tiles,
    xla,
)

_LESSONS = (
    reading,
    einsum,
    maps,
    control_flow,
    sort,
    tiles,
    fft,
    patterns,
    bugs,
    jax_functions,
    xla,
    loops,
    devices,
)
# Students' copies of the lessons hold these names, so they must not change.
EXERCISES = {
    name: each for lesson in _LESSONS for name, each in vars(lesson).items() if isinstance(each, Exercise)
}


def grade(exercise: str | Exercise, /, *work: Any, **named_work: Any) -> Feedback:
    """Run an answer, and say how it did.

    `exercise` is a function under `@exercise`, or the name of one of the course's. The answer is "unsolved"
    if it is or holds `...`, or if it is a function or a pattern that returns `...` or has a bare
    `raise NotImplementedError`. NumPy's arrays and scalars may stand for lists and numbers.
    """
    found = EXERCISES.get(exercise) if isinstance(exercise, str) else exercise
    if not isinstance(found, Exercise):
        raise HloVizError(
            f"there is no exercise {exercise!r}: the course has {', '.join(EXERCISES)}. "
            "For one of your own, pass the function that stands under @exercise(...), and not its name"
        )
    return feedback_on(found, work, named_work)
