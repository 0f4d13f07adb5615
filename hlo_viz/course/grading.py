"""`grade`."""

import inspect
from typing import Any

from ..errors import HloVizError
from ..options import offering
from .answers import require_written
from .exercises import EXERCISES
from .feedback import Blank, Feedback, Mistake


@offering()  # A student can change the answer, and pass no option.
def grade(exercise: str, /, *work: Any, **named_work: Any) -> Feedback:
    """Run an answer to one of the course's exercises, and say how it did. `...` marks a part left blank."""
    if not isinstance(exercise, str) or exercise not in EXERCISES:
        raise HloVizError(f"there is no exercise {exercise!r}: the course has {', '.join(EXERCISES)}")
    judge, hint = EXERCISES[exercise]
    signature = inspect.signature(judge)
    try:
        signature.bind(*work, **named_work)
    except TypeError as error:
        raise HloVizError(
            f"the exercise {exercise} takes {', '.join(signature.parameters)}: {error}"
        ) from None
    try:
        require_written([*work, *named_work.values()])
        return Feedback("solved", judge(*work, **named_work))
    except Blank as blank:
        return Feedback("unsolved", str(blank), hint=hint)
    except Mistake as mistake:
        return Feedback("wrong", mistake.message, mistake.evidence, hint)
    except HloVizError as error:
        return Feedback("wrong", "It can't be run as it stands.", str(error), hint)
