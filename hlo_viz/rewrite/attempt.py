"""Runs one pattern on one op, and turns whatever happens into data. The program is not changed."""

from __future__ import annotations

import inspect
import linecache
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from ..errors import HloVizError, LimitError
from ..ir import Graph, Op, Value
from ..ir.syntax import shorten
from .builder import Builder, NoMatch
from .edit import Edit, Stage
from .pattern import Pattern
from .validation import check_op_names, check_replacement, check_with_verifier


class PatternError(HloVizError):
    """A pattern went wrong. `line` counts from the first line of `pattern.source`, and is 0 if unknown."""

    def __init__(
        self, pattern: Pattern, problem: str, file_line: int | None = None, *, blames_code: bool = True
    ) -> None:
        code = _code(pattern) if blames_code else None
        self.line, place = 0, ""
        if code:
            file_line = file_line or code.co_firstlineno
            self.line = file_line - code.co_firstlineno + 1
            is_cell = "ipykernel" in code.co_filename or "ipython" in code.co_filename
            place = f", line {file_line} of {'its cell' if is_cell else Path(code.co_filename).name}"
            problem += f"\n    {linecache.getline(code.co_filename, file_line).strip()}".rstrip()
        super().__init__(f"The pattern {pattern.name}{place}: {problem}")


def _code(pattern: Pattern) -> CodeType | None:
    return getattr(inspect.unwrap(pattern.function), "__code__", None)


def attempt(pattern: Pattern, graph: Graph, op: Op) -> Edit | NoMatch | PatternError:
    """What the pattern makes of the op: an edit that has passed its checks, a refusal or an error."""
    builder = Builder(graph, op)
    try:
        returned = pattern.call(op, builder)
    except NoMatch as no_match:
        return NoMatch(no_match.reason, no_match.is_listed)  # A fresh one keeps no frames alive.
    except (Exception, SystemExit) as error:
        code = _code(pattern)
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code is code]
        problem = str(error) if isinstance(error, HloVizError) else f"{type(error).__name__}: {error}"
        if "NoneType" in problem and ".attr(" in pattern.source:
            names = ", ".join(op.attributes) or "no attributes"
            problem += f". op.attr gives None for a name that its op lacks, and this {op.name} has {names}"
        is_limit = isinstance(error, LimitError)
        failure = PatternError(pattern, problem, lines[-1] if lines else None, blames_code=not is_limit)
        failure.__cause__ = error
        return failure
    if returned is None and not builder._ops:
        return NoMatch(f"{pattern.name} returned nothing for this op", is_listed=True)
    try:
        edit = _edit(builder, op, returned)
        check_replacement(graph, edit)
        if pattern.verify:
            check_op_names(graph, edit)
            check_with_verifier(graph, edit)
    except HloVizError as error:
        return PatternError(
            pattern, str(error), line_to_blame(pattern, graph, op, getattr(error, "op_id", None))
        )
    return edit


def _edit(builder: Builder, root: Op, returned: object) -> Edit:
    if returned is None and root.results:
        raise HloVizError(
            "it built new ops but returned nothing; return the value that replaces the op's result"
        )
    values = () if returned is None else returned
    if isinstance(values, Value):
        values = (values,)
    if not isinstance(values, tuple | list) or not all(isinstance(value, Value) for value in values):
        hint = ", as in op.result" if isinstance(returned, Op) else ""
        shown = shorten(repr(returned))
        raise HloVizError(f"it returned {shown}; return the values that replace the op's results{hint}")
    ops, captions = tuple(builder._ops), builder._captions
    return Edit(
        root,
        ops,
        tuple(values),
        tuple(builder._matched.values()),
        builder._origins,
        tuple([Stage(name, captions.get(name, given), first) for name, given, first in builder._stages]),
        " ".join(builder._sentences) or _describe(root, ops, values),
        builder._next_id,
        tuple(builder._roles),
    )


def _describe(root: Op, ops: Sequence[Op], values: Sequence[Value]) -> str:
    subject = f"{root.name} ({', '.join(map(str, root.results))})" if root.results else root.name
    if ops:
        made = [f"{op.name}({shorten(', '.join(map(str, op.operands)), 40)})" for op in ops[:6]]
        more = ", …" if len(ops) > len(made) else ""
        return f"{subject} becomes {', then '.join(made)}{more}."
    if values:
        return f"{subject} goes away, and its users take {', '.join(map(str, values))} instead."
    return f"{subject} is erased."


def line_to_blame(pattern: Pattern, graph: Graph, op: Op, culprit: int | None = None) -> int | None:
    """The line that made the op `culprit`, or else the one that returned.

    Found by running the pattern again under a profiler hook, so that correct patterns pay nothing.
    """
    if sys.getprofile():
        return None  # Someone is profiling, and cProfile's hook can't be put back once it is taken out.
    code = _code(pattern)
    builder = Builder(graph, op)
    lines: list[int] = []

    def watch(frame: FrameType, event: str, _: Any) -> None:
        caller = frame.f_back
        if event != "return" or lines:
            return
        if frame.f_code is code:
            lines.append(frame.f_lineno)
        elif caller and caller.f_code is code and culprit in builder._origins:
            lines.append(caller.f_lineno)

    try:
        sys.setprofile(watch)
        pattern.call(op, builder)
    except (Exception, NoMatch):
        return None
    finally:
        sys.setprofile(None)
    return lines[0] if lines else None
