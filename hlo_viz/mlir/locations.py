"""Reads MLIR's text of a debug location: names around a file's place, or around a chain of call sites."""

import re
from functools import lru_cache
from pathlib import Path

from ..ir import SourceLocation
from ..ir.syntax import STRING, unquote

_NAMES = re.compile(rf"loc\((?:fused(?:<.*?>)?\[)?((?:{STRING}\((?!{STRING}:)|{STRING}(?=\)))*)")
_TOKEN = re.compile(rf"(?:({STRING})\()?({STRING}):(\d+):(\d+)|{STRING}|(,)")
_STRING = re.compile(STRING)
_FUNCTION = re.compile(r"[\w.<>]*")
_OUR_FOLDER = Path(__file__).parents[1]


def read_location(text: str, otherwise: SourceLocation | None = None) -> SourceLocation | None:
    """The innermost place that is the user's. Of a fused location, the first part that has one counts."""
    names = _NAMES.match(text)
    start = names.end() if names else 0
    place = _stack(text[start:]) or otherwise
    scopes = _STRING.findall(text, names.start(1), start) if names else []
    return place._replace(scope=unquote(scopes[-1])) if place and scopes else place


@lru_cache(maxsize=1024)
def _stack(text: str) -> SourceLocation | None:
    """Cached, because the ops that one line of Python makes share it."""
    frames: list[SourceLocation] = []
    for found in _TOKEN.finditer(text):
        if found[5] and frames:
            break
        if found[2] and (frame := _frame(*found.group(1, 2, 3, 4))):
            frames.append(frame)
    return frames[0]._replace(callers=tuple(frames[1:])) if frames else None


@lru_cache(maxsize=4096)
def _frame(quoted_name: str | None, quoted_file: str, line: str, column: str) -> SourceLocation | None:
    name, file = unquote(quoted_name or ""), unquote(quoted_file)
    if Path(file).is_relative_to(_OUR_FOLDER):
        return None
    # With no call stack, the name next to the file is the op's scope.
    function, scope = (name, "") if _FUNCTION.fullmatch(name) else ("", name)
    return SourceLocation(file, int(line), int(column), function, scope)
