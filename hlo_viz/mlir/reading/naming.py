"""Recovers the names that the author gave to values, which MLIR's parser forgets."""

import re
from functools import cached_property, lru_cache

from ...ir import SourceLocation
from ...ir.syntax import STRING, end_of_group, unquote
from .locations import read_location

_NAME = r"[\w$.-]+"
_IN_SOURCE = re.compile(r'loc\("-":(\d+):(\d+)\)')
_NAMED = re.compile(rf"loc\(({STRING})\)")
_ARGUMENT = re.compile(rf"%({_NAME})", re.A)
_RESULTS = re.compile(rf"((?:%{_NAME}(?::\d+)?\s*,\s*)*%{_NAME}(?::\d+)?)\s*=\s*$", re.A)
_ONE_RESULT = re.compile(rf"\s*%({_NAME}) = ", re.A)
_LOCATION = re.compile(rf"{STRING}|//[^\n]*|=\s*loc\(|(?<![\w.#%@!])(loc)\(")
_LOOK_BACK = 2000


@lru_cache(maxsize=1)  # An op asks for its names, and then for its place.
def position_in_source(location: str) -> tuple[int, int] | None:
    """The line and byte column of a location that MLIR's parser made."""
    found = _IN_SOURCE.match(location)
    return (int(found[1]), int(found[2])) if found else None


def without_locations(text: str) -> str:
    """`text` with spaces for each op's `loc(...)`, so that MLIR says where in the text the op stands."""
    parts: list[str] = []
    start = 0
    for found in _LOCATION.finditer(text):
        if found[1] and found.start() >= start:
            end = end_of_group(text, found.end() - 1)
            lines = text[found.start() : end].encode().split(b"\n")
            parts += text[start : found.start()], "\n".join(" " * len(line) for line in lines)
            start = end
    return "".join(parts) + text[start:]


class ParsedText:
    """The text that was parsed. MLIR's default locations point into it."""

    def __init__(self, text: str, filename: str) -> None:
        self.text, self.filename = text, filename

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line_at(self, number: int, byte_column: int) -> tuple[str, int]:
        """A line, and the index in it of a column as MLIR counts them: in bytes, from 1."""
        line = self.lines[number - 1] if 0 < number <= len(self.lines) else ""
        column = max(byte_column - 1, 0)
        return line, column if line.isascii() else len(line.encode()[:column].decode(errors="ignore"))

    def argument_name(self, location: str) -> str | None:
        if named := _NAMED.match(location):
            # JAX names the leaves of a pytree as Python would reach them: params['w'][0] is params.w.0.
            name = ".".join(re.findall(r"\w+", unquote(named[1]), re.A))
            return name if name[:1].isalpha() else None
        position = position_in_source(location)
        found = _ARGUMENT.match(*self.line_at(*position)) if position else None
        return found[1] if found else None

    def result_names(self, location: str) -> list[str]:
        position = position_in_source(location)
        if not position:
            return []
        line, column = self.line_at(*position)
        if usual := _ONE_RESULT.fullmatch(line, 0, column):
            return [usual[1]]
        before = line[max(0, column - _LOOK_BACK) : column]
        if not before.strip():
            before = self.line_at(position[0] - 1, 1)[0][-_LOOK_BACK:]  # The line may break after the `=`.
        found = _RESULTS.search(before)
        return _ARGUMENT.findall(found[1]) if found else []

    def locate(self, location: str, own: str | None) -> SourceLocation | None:
        """Where an op came from. `own` is its location in the text, if that was taken out before parsing."""
        position = position_in_source(location)
        if not position:
            return read_location(own or location)
        here = SourceLocation(self.filename, position[0], self.line_at(*position)[1] + 1)
        return read_location(own, here) if own else here


class UniqueNames:
    """Hands out names that are unique in one function, so that moving an op never makes one ambiguous."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        self.suffixes: dict[str, int] = {}

    def unique(self, wanted: str | None, stem: str = "") -> str:
        """Takes a free name: `wanted`, or that with a number. With no wish, `stem` and a number."""
        prefix = f"{wanted}_" if wanted else stem
        name = wanted
        while not name or name in self.taken:
            number = self.suffixes.get(prefix, 1 if wanted else 0)
            self.suffixes[prefix] = number + 1
            name = f"{prefix}{number}"
        self.taken.add(name)
        return name
