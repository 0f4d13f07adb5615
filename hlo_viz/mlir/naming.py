"""Recovers the names that the author gave to values, which MLIR's parser forgets."""

import re
from pathlib import PureWindowsPath

from ..ir.syntax import STRING, unquote

_NAME = r"[\w$.-]+"
_IN_SOURCE = re.compile(r'loc\("-":(\d+):(\d+)\)')
_IN_FILE = re.compile(rf"({STRING}):(\d+):(\d+)")
_NAMED = re.compile(rf'loc\("([A-Za-z]{_NAME}|[A-Za-z])"\)', re.A)
_ARGUMENT = re.compile(rf"%({_NAME})", re.A)
_RESULTS = re.compile(rf"((?:%{_NAME}(?::\d+)?\s*,\s*)*%{_NAME}(?::\d+)?)\s*=\s*$", re.A)
_LOOK_BACK = 2000


class Source:
    """The text that was parsed. MLIR's default locations point into it."""

    def __init__(self, text: str, filename: str) -> None:
        self.lines = text.split("\n")
        self.filename = filename

    def _around(self, location: str) -> tuple[str, str]:
        found = _IN_SOURCE.match(location)
        if not found or not 0 < int(found[1]) <= len(self.lines):
            return "", ""
        line, column = self.lines[int(found[1]) - 1], int(found[2]) - 1
        return line[max(0, column - _LOOK_BACK) : column], line[column : column + 200]

    def argument_name(self, location: str) -> str | None:
        found = _NAMED.match(location) or _ARGUMENT.match(self._around(location)[1])
        return found[1] if found else None

    def result_names(self, location: str) -> list[str]:
        found = _RESULTS.search(self._around(location)[0])
        return _ARGUMENT.findall(found[1]) if found else []

    def describe(self, location: str) -> str:
        """The innermost `file:line:column` of a location, without the file's folder."""
        found = _IN_FILE.search(location)
        if not found:
            return ""
        file = self.filename if found[1] == '"-"' else unquote(found[1])
        return f"{_base_name(file)}:{found[2]}:{found[3]}"


def _base_name(file: str) -> str:
    # This flavour of path splits at both kinds of slash.
    return PureWindowsPath(file).name if "/" in file or "\\" in file else file


class Names:
    """Hands out names that are unique in one function, so that moving an op never makes one ambiguous."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        self.suffixes: dict[str, int] = {}

    def unique(self, wanted: str | None, stem: str = "") -> str:
        """`wanted` if it is free. With no wish, `stem` and the next free number."""
        prefix = f"{wanted}_" if wanted else stem
        name = wanted
        while not name or name in self.taken:
            number = self.suffixes.get(prefix, 1 if wanted else 0)
            self.suffixes[prefix] = number + 1
            name = f"{prefix}{number}"
        self.taken.add(name)
        return name
