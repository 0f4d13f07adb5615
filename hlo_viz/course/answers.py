"""Reads what a student hands in, which may be blank, of the wrong kind, or code that raises."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Module
from ..ir.syntax import shorten
from ..mlir.reading import read_text
from .feedback import Blank, Mistake

# Dots that stand alone and outside a comment. Those of an einsum equation touch a label.
_BLANK_IN_TEXT = re.compile(r"^(?:(?!//).)*?(?<!\S)\.\.\.(?!\S)", re.M)


def require_written(answer: Any) -> None:
    if answer is ... or (isinstance(answer, str) and _BLANK_IN_TEXT.search(answer)):
        raise Blank
    if isinstance(answer, list | tuple):
        for part in answer:
            require_written(part)


def program(text: Any) -> Module:
    if isinstance(text, Module):
        return text
    try:
        return read_text(string("the program", text), "your program")
    except HloVizError as error:
        raise Mistake("MLIR does not accept the program.", error) from None


def string(name: str, answer: Any) -> str:
    if not isinstance(answer, str):
        raise _wrong_kind(name, "a string", answer)
    return answer


def whole_number(name: str, answer: Any) -> int:
    if not isinstance(answer, int | np.integer):
        raise _wrong_kind(name, "a whole number", answer)
    return int(answer)


def real_number(name: str, answer: Any) -> float:
    if not isinstance(answer, int | float | np.integer | np.floating):
        raise _wrong_kind(name, "a number", answer)
    return float(answer)


def whole_numbers(name: str, answer: Any) -> list[int]:
    numbers = answer.tolist() if isinstance(answer, np.ndarray) else answer
    if not isinstance(numbers, list | tuple | range) or not all(
        isinstance(n, int | np.integer) for n in numbers
    ):
        raise _wrong_kind(name, "a list of whole numbers", answer)
    return [int(number) for number in numbers]


def function(answer: Any) -> Callable[..., Any]:
    """The student's function, made to report its own failures."""
    if not callable(answer):
        raise _wrong_kind("the answer", "a function", answer)

    def call(*arguments: Any) -> Any:
        # A function that writes to its arrays must not change the counterexample.
        copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
        try:
            result = answer(*copies)
        except Exception as error:
            given = ", ".join(map(str, arguments))
            raise Mistake(
                f"Your function raised {type(error).__name__}.", f"{error}\ngiven  {given}"
            ) from None
        require_written(result)
        if result is None:
            raise Mistake("Your function returns nothing. Is a return missing?")
        return result

    return call


def _wrong_kind(name: str, kind: str, answer: Any) -> Mistake:
    return Mistake(f"Give {name} as {kind}, not as {shorten(repr(answer))}.")
