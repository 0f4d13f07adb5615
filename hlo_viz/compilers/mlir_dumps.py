"""Finds the dumps in what --mlir-print-ir-after-all and its kin wrote: a log, or a tree of files."""

import mmap
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from ..errors import HloVizError
from ..ir.syntax import shorten
from ..mlir.reading.limits import require_size
from ..mlir.tools.tool import CRASH, cause_of_crash

Log = bytes | mmap.mmap

_HEADER = re.compile(
    rb"// (?:-----//|\*\*\*) IR Dump (Before|After) ([^\n]*?) (?://----- //|\*\*\*)[^\n]*\n?"
)
_TARGET = re.compile(r" \('[\w.]+' operation(?:: (@.*))?\)$")
# `CSE (cse)`, and from MLIR 23 on `CSEPass: cse{options}`.
_PASS = re.compile(r"(?:: ([\w.-]+)(?:\{.*\})?| \(([\w.-]+)\))$")
_TREE_FILE = re.compile(r"((?:\d+_)+).*\.mlir")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]|\r")
_ALIASES = re.compile(r"\n*((?:[#!][\w$.-]+ = .*\n)*)")
_OP_END = re.compile(r"^\}.*(?<!\{)\n", re.M)
_AFTER_OP = re.compile(r"(?:[#!][\w$.-]+ = .*\n)*(?:\n\{-#\n(?:.*\n)*?#-\}\n)?")
_ERROR = re.compile(r"^.*\berror: .*", re.M)


@dataclass(frozen=True)
class Printed:
    """An op's text, the aliases before it, and the aliases and resources after it. The rest is `noise`."""

    aliases: str
    op: str
    trailer: str
    noise: str

    @property
    def crash(self) -> str | None:
        """Where the log tells of a crash: what it says of the cause."""
        return cause_of_crash(self.noise) if CRASH.search(self.noise) else None

    @property
    def error(self) -> str:
        found = _ERROR.search(self.noise)
        return f": {shorten(found[0], 400)}" if found else ""


@dataclass(frozen=True)
class Dump:
    """`target` is the symbol that the pass ran on, where the whole module was printed all the same."""

    is_before: bool
    pass_name: str
    has_failed: bool
    target: str
    place: str
    content: Callable[[], bytes]

    def read(self) -> Printed:
        data = self.content()
        require_size(len(data), self.place)
        text = data.decode(errors="replace")
        text = _COLOUR.sub("", text) if "\x1b" in text or "\r" in text else text
        text += "\n"
        aliases = _ALIASES.match(text)
        assert aliases
        start = aliases.end()
        end = text.find("\n", start) + 1
        if text.endswith("{\n", start, end):
            end = closer.end() if (closer := _OP_END.search(text, start)) else start
        trailer = _AFTER_OP.match(text, end)
        assert trailer
        return Printed(aliases[1], text[start:end], trailer[0], text[trailer.end() :])


def dumps_at(path: Path) -> Iterator[Dump]:
    """Nothing, if the file or folder is no such log."""
    try:
        if path.is_dir():
            for file in _tree_files(path):
                with file.open("rb") as opened:
                    header = _HEADER.search(opened.readline())
                if header:
                    yield _dump(header, str(file), partial(_rest_of_file, file, header.end()))
        elif path.is_file() and path.stat().st_size:
            with path.open("rb") as opened:
                log = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
            yield from dumps_in(log, str(path))
    except OSError as error:
        raise HloVizError(f"can't read {error.filename or path}: {error.strerror}") from None


def dumps_in(log: Log, filename: str) -> Iterator[Dump]:
    line, counted = 1, 0
    headers = _HEADER.finditer(log)
    header = next(headers, None)
    while header:
        following = next(headers, None)
        line, counted = line + log[counted : header.start()].count(b"\n"), header.start()
        end = following.start() if following else len(log)
        yield _dump(header, f"{filename}, line {line}", partial(_part, log, header.end(), end))
        header = following


def has_several(dumps: Iterator[Dump]) -> bool:
    return len(list(islice(dumps, 2))) == 2


def _dump(header: re.Match[bytes], place: str, content: Callable[[], bytes]) -> Dump:
    title, target = header[2].decode(errors="replace"), ""
    if found := _TARGET.search(title):
        title, target = title[: found.start()], found[1] or ""
    title, failures = re.subn(r" Failed\b", "", title)
    named = _PASS.search(title)
    name = named[1] or named[2] if named else title.removesuffix(" ()")
    return Dump(header[1] == b"Before", name, failures > 0, target, place, content)


def _tree_files(folder: Path) -> list[Path]:
    """A name starts with how many dumps each op around it had had, from the outermost in."""
    # The tree's own folders are named after their ops. Others, as a home folder has, are not searched.
    tops = [each for each in folder.iterdir() if each.is_dir() and each.name.startswith("builtin_module_")]
    tops = [folder] if folder.resolve().name.startswith("builtin_module_") else tops
    named = ((_TREE_FILE.fullmatch(file.name), file) for top in tops for file in top.rglob("*.mlir"))
    # Some versions count an op that has had no dump as -1, unsigned.
    counted = [
        ([(int(n) + 1) % 2**32 for n in name[1].split("_")[:-1]], file) for name, file in named if name
    ]
    return [file for _, file in sorted(counted)]


def _part(log: Log, start: int, end: int) -> bytes:
    return log[start:end]


def _rest_of_file(file: Path, start: int) -> bytes:
    return file.read_bytes()[start:]
