"""Reads MLIR's text of a debug location: names around a file's place, or around a chain of call sites."""

import re
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from ...ir import SourceLocation
from ...ir.syntax import STRING, unquote

_NAMES = re.compile(rf"loc\((?:fused(?:<.*?>)?\[)?((?:{STRING}\((?!{STRING}:)|{STRING}(?=\)))*)")
_TOKEN = re.compile(rf"(?:({STRING})\()?({STRING}):(\d+):(\d+)(?: to [\d:]+)?|{STRING}|(,)")
_STRING = re.compile(STRING)
_FUNCTION = re.compile(r"[\w.<>]*")
_OUR_FOLDER = Path(__file__).parents[2]


@lru_cache(maxsize=1024)
def read_location(text: str, otherwise: SourceLocation | None = None) -> SourceLocation | None:
    """The innermost place that is the user's. Of a fused location, the first part that has one counts."""
    names = _NAMES.match(text)
    start = names.end() if names else 0
    place = _innermost(text, start) or otherwise
    scopes = _STRING.findall(text, names.start(1), start) if names else []
    return SourceLocation(*place[:4], unquote(scopes[-1]), place.callers) if place and scopes else place


def from_the_users_frame(stack: tuple[SourceLocation, ...]) -> SourceLocation:
    """The innermost of some frames that is not a library's, with its callers. Or else the innermost."""
    depth = next((depth for depth, frame in enumerate(stack) if not frame.is_in_library), 0)
    return SourceLocation(*stack[depth][:4], stack[0].scope, stack[depth + 1 :])


def _innermost(text: str, start: int) -> SourceLocation | None:
    for found in _TOKEN.finditer(text, start):
        if found[2] and (frame := _frame(*found.group(1, 2, 3, 4))):
            return from_the_users_frame((frame, *_callers(text[found.end() :])))
    return None


@lru_cache(maxsize=1024)
def _callers(text: str) -> tuple[SourceLocation, ...]:
    """The frames of a chain of call sites. The ops that one call makes share them, hence the cache."""
    tokens = takewhile(lambda found: not found[5], _TOKEN.finditer(text))
    return tuple(filter(None, (_frame(*found.group(1, 2, 3, 4)) for found in tokens if found[2])))


@lru_cache(maxsize=4096)
def _frame(quoted_name: str | None, quoted_file: str, line: str, column: str) -> SourceLocation | None:
    name, file = unquote(quoted_name or ""), unquote(quoted_file)
    # MLIR's parser calls the text that it is given "-". Only the reader knows which file that was.
    if file == "-" or Path(file).is_relative_to(_OUR_FOLDER):
        return None
    # With no call stack, the name next to the file is the op's scope.
    function, scope = (name, "") if _FUNCTION.fullmatch(name) else ("", name)
    return SourceLocation(file, int(line), int(column), function, scope)
