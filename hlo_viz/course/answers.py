"""Reads what a student hands in, which may be blank, of the wrong kind, or code that raises."""

import re
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from types import FrameType
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Module
from ..ir.syntax import shorten
from ..mlir.reading.programs import read_text
from .feedback import Blank, Mistake

# Dots that stand alone and outside a comment. Those of an einsum equation touch a label.
_BLANK_IN_TEXT = re.compile(r"^(?:(?!//).)*?(?<!\S)\.\.\.(?!\S)", re.M)
# JAX advises an option of `jit`, which the student does not call.
_JIT_ADVICE = re.compile(r"^.*static_argnums.*", re.M)
# With these functions of hlo_viz, an answer could look its result up.
_FORBIDDEN = "run", "trace", "check", "cost"
# nbgrader leaves a bare `raise NotImplementedError()` where the answer goes.
UNWRITTEN = "Put your answer in place of the raise, and run the cell again."


def require_written(answer: Any) -> None:
    """Raise `Blank` if the answer is `...`, or still holds one."""
    if answer is ... or (isinstance(answer, str) and _BLANK_IN_TEXT.search(answer)):
        raise Blank
    if isinstance(answer, np.ndarray) and answer.dtype == object:
        require_written(answer.tolist())
    elif isinstance(answer, list | tuple):
        for part in answer:
            require_written(part)


def as_program(text: Any) -> Module:
    """Read an answer in MLIR's text as a module. If it does not parse, the `Mistake` says where."""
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
    number = _unwrapped(answer)
    if not isinstance(number, int):
        raise _wrong_kind(name, "a whole number", answer)
    return int(number)


def real_number(name: str, answer: Any) -> float:
    number, most = _unwrapped(answer), sys.float_info.max
    if not isinstance(number, int | float | Fraction) or not -most <= number <= most:
        raise _wrong_kind(name, "a finite number", answer)
    return float(number)


def whole_numbers(name: str, answer: Any) -> list[int]:
    numbers = _unwrapped(answer)
    is_list = isinstance(numbers, list | tuple | range)
    if not is_list or not all(isinstance(_unwrapped(number), int) for number in numbers):
        raise _wrong_kind(name, "a list of whole numbers", answer)
    return [int(number) for number in numbers]


def reporting(answer: Any) -> Callable[..., Any]:
    """Wrap a student's function, so that an error in it is a `Mistake`, and a result of `...` is `Blank`."""
    if not callable(answer):
        raise _wrong_kind("the answer", "a function", answer)

    @wraps(answer, updated=())  # JAX's errors then point at the student's code.
    def call(*arguments: Any) -> Any:
        # A function that writes to its arrays must not change the counterexample.
        copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
        try:
            result = answer(*copies)
        except NotImplementedError as error:
            if not error.args:
                raise Blank(UNWRITTEN) from None
            raise Mistake("Your function raised NotImplementedError.", error) from None
        except Exception as error:
            given = ", ".join(map(str, arguments))
            said = _JIT_ADVICE.sub(
                "A shape or a slice must not depend on the argument's numbers.", str(error)
            )
            raise Mistake(
                f"Your function raised {type(error).__name__}.", f"{said}\ngiven  {given}"
            ) from None
        require_written(result)
        if result is None:
            raise Mistake("Your function returns nothing. Is a return missing?")
        return result

    return call


def as_function(answer: Any) -> Callable[..., Any]:
    """Wrap an answer that is a Python function, to be run by `require_same`.

    A call of it is a `Mistake` if it raises, returns nothing, or asks `viz.run`, `viz.trace`, `viz.check`
    or `viz.cost` for its result.
    """
    call = reporting(answer)

    def watched(*arguments: Any) -> Any:
        if sys.getprofile():
            return call(*arguments)  # cProfile's hook can't be put back once it is taken out.
        borrowed: list[str] = []

        def watch(frame: FrameType, event: str, _: Any) -> None:
            module, name = str(frame.f_globals.get("__name__")), frame.f_code.co_name
            if event == "call" and module.startswith("hlo_viz.") and name in _FORBIDDEN:
                borrowed.append(name)

        sys.setprofile(watch)
        try:
            result = call(*arguments)
        finally:
            sys.setprofile(None)
        if borrowed:
            raise Mistake(f"Your function calls viz.{borrowed[0]}. Work the result out in Python or NumPy.")
        return result

    return watched


def _unwrapped(answer: Any) -> Any:
    """Turn an array or a scalar of NumPy or JAX into Python's own lists and numbers."""
    if hasattr(answer, "tolist") and not isinstance(answer, type):
        return answer.tolist()
    return answer


def _wrong_kind(name: str, kind: str, answer: Any) -> Mistake:
    return Mistake(f"Give {name} as {kind}, not as {shorten(repr(answer))}.")
