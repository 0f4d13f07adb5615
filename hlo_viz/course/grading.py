"""What an exercise is, and how its verdict on an answer becomes feedback."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import HloVizError
from ..options import offering
from .answers import require_written
from .feedback import Blank, BrokenExercise, Feedback, Mistake


@dataclass(frozen=True)
class Exercise:
    """A function that judges an answer, with the hint that a student gets until it is solved."""

    judge: Callable[..., str]
    hint: str


def exercise(hint: str = "") -> Callable[[Callable[..., str]], Exercise]:
    """Make a function an exercise, for `grade`.

    The function takes the answer, in as many arguments as it likes. It raises `Mistake` if the answer is
    wrong, and else returns a sentence that says what went well. An `HloVizError` counts as a wrong answer
    too, so parse your own programs outside it. `hint` is folded away under feedback that is not "solved".
    """
    if not isinstance(hint, str):
        raise HloVizError('@exercise takes a hint, as in @exercise("Count the ops.") or @exercise()')
    return lambda judge: Exercise(judge, hint)


@offering()  # No error may advise an option, since a student can change only the answer.
def feedback_on(exercise: Exercise, work: Sequence[Any], named_work: Mapping[str, Any]) -> Feedback:
    """Judge an answer. A fault of the exercise, or of the call, is raised and not held against it."""
    name, signature = exercise.judge.__name__, inspect.signature(exercise.judge)
    try:
        signature.bind(*work, **named_work)
    except TypeError as error:
        raise HloVizError(f"the exercise {name} takes {', '.join(signature.parameters)}: {error}") from None
    try:
        require_written([*work, *named_work.values()])
        praise = exercise.judge(*work, **named_work)
    except Blank as blank:
        return Feedback("unsolved", str(blank), hint=exercise.hint)
    except Mistake as mistake:
        return Feedback("wrong", mistake.message, mistake.evidence, exercise.hint)
    except BrokenExercise as error:
        raise HloVizError(f"the exercise {name} is at fault, and not the answer: {error}") from None
    except HloVizError as error:
        return Feedback("wrong", "It can't be run as it stands.", str(error), exercise.hint)
    # Else `return answer == 42` would pass every answer.
    if not isinstance(praise, str):
        raise HloVizError(
            f"the exercise {name} returned {praise!r}: return a sentence for a right answer, "
            "and raise Mistake for a wrong one"
        )
    return Feedback("solved", praise)
