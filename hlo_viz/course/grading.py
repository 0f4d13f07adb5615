"""`grade`."""

import inspect
import re
from typing import Any

from ..errors import HloVizError
from .answers import require_written
from .exercises import EXERCISES
from .feedback import Blank, Feedback, Mistake

# Errors advise options of `trace`, `run`, `parse` and `jax.jit`. A student can change only the answer.
_INSTEAD_OF_OPTION = {
    "max_ops": "make sure that each loop ends, within a few thousand rounds in all",
    "max_steps": "take a smaller program",
    "max_bytes": "take smaller tensors",
    "entry": "give that name to the function that is to be run",
    "chunk": "Keep only one of them:",
    "static_argnums": "A shape or a slice must not depend on the numbers in your function's argument.",
}
# From the start of a clause that names one to the end of its line.
_ADVICE = re.compile(
    rf"(?:^|(?<=[;.:] ))(?:(?![;.:] ).)*?\b({'|'.join(_INSTEAD_OF_OPTION)})(?:=\.\.\.|=N\b|`).*", re.M
)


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
        return Feedback("wrong", mistake.message, _for_a_student(mistake.evidence), hint)
    except HloVizError as error:
        return Feedback("wrong", "It can't be run as it stands.", _for_a_student(str(error)), hint)


def _for_a_student(evidence: str) -> str:
    return _ADVICE.sub(lambda advice: _INSTEAD_OF_OPTION[advice[1]], evidence)
