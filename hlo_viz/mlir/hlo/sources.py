"""An instruction's place in the Python source, from its metadata and its module's tables."""

import re

from ...ir import SourceLocation
from ...ir.syntax import STRING
from ..reading.locations import read_location

_FIELD = re.compile(rf"(\w+)=({STRING}|\d+)")
_TABLE = re.compile(r"^(\w+)\n((?:\d+ .*\n)+)", re.M)
_OCTAL = re.compile(r"\\([0-3][0-7]{2}|.)")
_ESCAPES = {"'": "'", "r": r"\0D"}


def fields(text: str) -> dict[str, str]:
    """The `key=value` pairs of a text. Strings stay quoted, with C's escapes turned into MLIR's."""
    return {key: _OCTAL.sub(_escape, value) for key, value in _FIELD.findall(text)}


def _escape(found: re.Match[str]) -> str:
    return f"\\{int(found[1], 8):02X}" if len(found[1]) == 3 else _ESCAPES.get(found[1], found[0])


class Sources:
    """The tables of files, functions and stack frames at the top of an HLO text."""

    def __init__(self, preamble: str) -> None:
        self.preamble = preamble
        self._tables = {
            title: dict(row.partition(" ")[::2] for row in rows.splitlines())
            for title, rows in _TABLE.findall(preamble)
        }
        # The first frame has no parent, which shows whether this XLA prints a parent's number plus one.
        self._no_parent = int(self._row("StackFrames", "1").get("parent_frame_id", 0))
        self._known: dict[str, SourceLocation | None] = {"": None}

    def locate(self, metadata: str) -> SourceLocation | None:
        if metadata not in self._known:
            given = fields(metadata)
            frames = self._frames(int(given.get("stack_frame_id", 0)))
            if not frames and "source_file" in given:
                frames = [
                    f"{given['source_file']}:{given.get('source_line', 0)}:{given.get('source_column', 0)}"
                ]
            stack = f"callsite({' at '.join(frames)})"
            self._known[metadata] = read_location(
                f"loc({given['op_name']}({stack}))" if "op_name" in given else f"loc({stack})"
            )
        return self._known[metadata]

    def _row(self, table: str, number: str) -> dict[str, str]:
        return fields(self._tables.get(table, {}).get(number, ""))

    def _name(self, table: str, number: str | None) -> str:
        return _OCTAL.sub(_escape, self._tables.get(table, {}).get(number or "", '""'))

    def _frames(self, number: int) -> list[str]:
        frames = []
        while frame := self._row("StackFrames", str(number)):
            place = self._row("FileLocations", frame.get("file_location_id", ""))
            function = self._name("FunctionNames", place.get("function_name_id"))
            file = self._name("FileNames", place.get("file_name_id"))
            frames.append(f"{function}({file}:{place.get('line', 0)}:{place.get('column', 0)})")
            number = min(int(frame.get("parent_frame_id", 0)) - self._no_parent, number - 1)
        return frames
