"""The exercises by name. Students' copies of the lessons hold these names, so they must not change."""

from collections.abc import Callable

# Runs an answer and says what went well, or raises Mistake or Blank.
Judge = Callable[..., str]

EXERCISES: dict[str, tuple[Judge, str]] = {}


def exercise(hint: str) -> Callable[[Judge], Judge]:
    def register(judge: Judge) -> Judge:
        EXERCISES[judge.__name__] = judge, hint
        return judge

    return register
