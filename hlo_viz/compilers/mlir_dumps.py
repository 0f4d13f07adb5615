"""Finds the dumps in what --mlir-print-ir-after-all and its kin wrote: a log, or a tree of files."""

import mmap
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from ..errors import HloVizError
from ..ir.syntax import shorten
from ..mlir.reading.archives import name_of
from ..mlir.reading.limits import require_size
from ..mlir.tools.tool import CRASH, cause_of_crash
from .log_text import as_printed

Log = bytes | mmap.mmap

# A page that shows a log may turn its spaces into no-break spaces.
_HEADER = re.compile(
    rb"// (?:-----//|\*\*\*) IR Dump (Before|After) ([^\r\n]*?) (?://----- //|\*\*\*)[^\r\n]*".replace(
        b" ", rb"(?:[ \t]|\xc2\xa0)+"
    )
)
_WIDEST_MARGIN = 300
_TARGET = re.compile(r" \('[\w.]+' operation(?:: (@.*))?\)$")
# `CSE (cse)`, and from MLIR 23 on `CSEPass: cse{options}`.
_PASS = re.compile(r"(?:: ([\w.-]+)(?:\{.*\})?| \(([\w.-]+)\))$")
_TREE_FILE = re.compile(r"((?:\d+_)+).*\.mlir")
# IREE prints some lists on several lines.
_ALIAS = r"\n*[#!][\w$.-]+ = .*\n(?:(?<=\[\n)(?: .*\n)*\].*\n)?"
_ALIASES = re.compile(rf"((?:{_ALIAS})*)\n*")
_OP_END = re.compile(r"^\}.*(?<!\{)\n", re.M)
_AFTER_OP = re.compile(rf"(?:{_ALIAS})*(?:\n+\{{-#\n(?:.*\n)*?#-\}}\n)?")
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
        """What the log says here of a crash's cause. None if it tells of no crash."""
        return cause_of_crash(self.noise) if CRASH.search(self.noise) else None

    @property
    def error(self) -> str:
        found = _ERROR.search(self.noise)
        return f": {shorten(found[0], 400)}" if found else ""


@dataclass(frozen=True)
class MlirDump:
    """One dump of a log: what its heading says, and how to get its text.

    `target` is the symbol that the pass ran on, where the whole module was printed all the same.
    """

    is_before: bool
    pass_name: str
    has_failed: bool
    target: str
    place: str
    content: Callable[[], bytes]
    margin: str
    # Whether it is the first of a log that begins with the end of another.
    follows_a_cut: bool = False

    def read(self) -> Printed:
        data = self.content()
        require_size(len(data), self.place)
        text = as_printed(data.decode(errors="replace"), self.margin)
        aliases = _ALIASES.match(text)
        assert aliases
        start = aliases.end()
        end = text.find("\n", start) + 1
        if text.endswith("{\n", start, end):
            closer = _OP_END.search(text, start)
            end = closer.end() if closer else start
        trailer = _AFTER_OP.match(text, end)
        assert trailer
        defined = aliases[1].lstrip("\n").replace("\n ", " ").replace("\n]", "]")
        return Printed(defined, text[start:end], trailer[0], text[trailer.end() :])


def dumps_at(path: Path) -> Iterator[MlirDump]:
    """The dumps in a log or a tree of files. There are none if the path is neither."""
    try:
        if path.is_dir():
            for file in _tree_files(path):
                with file.open("rb") as opened:
                    header = _HEADER.search(opened.readline())
                if header:
                    yield _dump(header, name_of(file), partial(_rest_of_file, file, header.end()))
        elif path.is_file() and path.stat().st_size:
            with path.open("rb") as opened:
                log = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
            yield from dumps_in(log, name_of(path))
    except OSError as error:
        raise HloVizError(f"can't read {name_of(Path(error.filename or path))}: {error.strerror}") from None


def dumps_in(log: Log, filename: str) -> Iterator[MlirDump]:
    if b"\0" in log[:4] and log.find("IR Dump".encode("utf-16-le")) >= 0:
        raise HloVizError(f"{filename} is in UTF-16, as PowerShell's > writes: save it as UTF-8")
    line, counted = 1, 0
    headers = _HEADER.finditer(log)
    header = next(headers, None)
    while header:
        following = next(headers, None)
        passed, counted = log[counted : header.start()], header.start()
        line += passed.count(b"\n") or passed.count(b"\r")
        end = following.start() if following else len(log)
        content, margin = partial(_part, log, header.end(), end), _margin(passed)
        dump = _dump(header, f"{filename}, line {line}", content, margin)
        is_first = len(passed) == header.start()
        yield replace(dump, follows_a_cut=_ends_a_dump(passed, margin)) if is_first else dump
        header = following


def has_several(dumps: Iterator[MlirDump]) -> bool:
    return len(list(islice(dumps, 2))) == 2


def _dump(header: re.Match[bytes], place: str, content: Callable[[], bytes], margin: str = "") -> MlirDump:
    title, target = " ".join(header[2].decode(errors="replace").split()), ""
    if found := _TARGET.search(title):
        title, target = title[: found.start()], found[1] or ""
    title, failures = re.subn(r" Failed\b", "", title)
    named = _PASS.search(title)
    name = (named[1] or named[2]) if named else title.removesuffix(" ()")
    return MlirDump(header[1] == b"Before", name, failures > 0, target, place, content, margin)


def _ends_a_dump(text: bytes, margin: str) -> bool:
    last_line = as_printed(text[-2000:].decode(errors="replace"), margin).strip().rpartition("\n")[2]
    return last_line.startswith(("}", "#loc"))


def _margin(before_header: bytes) -> str:
    last_line = re.split(rb"[\r\n]", before_header[-_WIDEST_MARGIN:])[-1]
    return last_line.decode(errors="replace")


def _tree_files(folder: Path) -> list[Path]:
    """A tree's files in the order in which they were dumped.

    A name starts with how many dumps each op around it had had, from the outermost in.
    """
    tops = _tops_of_tree(folder)
    numbered = []
    for file in (file for top in tops for file in top.rglob("*.mlir")):
        if name := _TREE_FILE.fullmatch(file.name):
            # Some versions count an op that has had no dump as -1, unsigned.
            counts = [(int(count) + 1) % 2**32 for count in name[1].split("_")[:-1]]
            numbered.append((counts, file))
    return [file for _, file in sorted(numbered)]


def _tops_of_tree(folder: Path) -> list[Path]:
    """The tree's outermost folders, which are named after their ops. A home folder is not searched far."""
    if folder.resolve().name.startswith("builtin_module_"):
        return [folder]
    for above in ("", "*/", "*/*/"):
        if tops := [each for each in folder.glob(f"{above}builtin_module_*") if each.is_dir()]:
            if len(trees := sorted({str(top.parent) for top in tops})) > 1:
                listed = ", ".join(trees)
                raise HloVizError(f"{name_of(folder)} holds several trees of dumps. Name one: {listed}")
            return tops
    return []


def _part(log: Log, start: int, end: int) -> bytes:
    return log[start:end]


def _rest_of_file(file: Path, start: int) -> bytes:
    return file.read_bytes()[start:]
