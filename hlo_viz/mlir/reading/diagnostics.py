"""Turns MLIR's complaint about a text into an error that shows the place and what to do."""

import re
from typing import Any

from ...errors import HloVizError
from ...ir.syntax import shorten
from .hints import hint
from .naming import ParsedText, position_in_source
from .python_slips import start_of_fault

_EXCERPT_WIDTH = 120


def first_message(error: Any) -> str:
    """The first of an MLIRError's diagnostics, on one line."""
    messages = [" ".join(str(each.message).split()) for each in error.error_diagnostics]
    return messages[0] if messages else "MLIR gave no reason"


def position_of(error: Any) -> tuple[int, int] | None:
    """The line and byte column in the parsed text at which an MLIRError points."""
    found = error.error_diagnostics
    return position_in_source(str(found[0].location)) if found else None


def parse_error(source: ParsedText, message: str, position: tuple[int, int] | None) -> HloVizError:
    if position is None:
        return HloVizError(f"{source.filename}: {shorten(message, 600)}")
    number, line, column = _place_of_fault(source, message, position)
    advice = hint(message, source.text, line, column)
    said = pointing_at(source.filename, number, line, column, message)
    return HloVizError(f"{said}\n{advice}" if advice else said)


def _place_of_fault(source: ParsedText, message: str, position: tuple[int, int]) -> tuple[int, str, int]:
    """The number and the text of the line to show, and the column in it."""
    line, column = source.line_at(*position)
    reported = sum(len(earlier) + 1 for earlier in source.lines[: position[0] - 1]) + column
    offset = start_of_fault(message, source.text, reported)
    if offset == reported:
        return position[0], line, column
    number = source.text.count("\n", 0, offset) + 1
    return number, source.lines[number - 1], offset - source.text.rfind("\n", 0, offset) - 1


def pointing_at(filename: str, number: int, line: str, column: int, message: str) -> str:
    """The message, then the line with a caret under `line[column]`. A long line is cut around that."""
    start = max(0, min(column - _EXCERPT_WIDTH // 2, len(line) - _EXCERPT_WIDTH))
    lead = "…" if start else ""
    excerpt = lead + shorten(line[start:].rstrip(), _EXCERPT_WIDTH)
    excerpt = excerpt.replace("\x1b", "␛")
    indent = re.sub(r"[^\t]", " ", lead + line[start:column])
    return f"{filename}:{number}:{column + 1}: {shorten(message, 600)}\n  {excerpt}\n  {indent}^"
