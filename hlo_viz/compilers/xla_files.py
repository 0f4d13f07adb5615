"""Reads the names of the files that `--xla_dump_to` wrote."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# XLA leaves the module's name out of a file's name that would be too long.
_START = r"(?:(?P<stamp>\d+)\.)?module_(?P<module>\d+)\.(?:(?P<name>.*?)\.)??(?:cl_\d+\.)?"
_MOMENT = (
    r"(?:(?P<number>\d{4,})\.(?P<pipeline>[^.]+)\.after_(?P<after>.+?)(?:\.before_(?P<before>.+?))?"
    r"|(?P<first>before_optimizations)"
    r"|(?:sm_\d+\.)?(?:[^.]*_)?after_optimizations)"
)
_DUMP = re.compile(rf"{_START}{_MOMENT}\.(?P<format>txt|hlo\.pb|hlo\.pb\.gz|html|dot)")
_OPTIONS = re.compile(rf"{_START}debug_options")
_OPTION = re.compile(r'^(xla_dump_\w+): "(.*)"', re.M)
_ANY_FILE = re.compile(r"(?:\d+\.)?module_(\d+)\..*")
# The formats that hold a whole program, the best first.
READABLE_FORMATS = ("txt", "hlo.pb", "hlo.pb.gz")


class DumpFile(NamedTuple):
    """One of XLA's dumps, with what its name says.

    One that has no `number` holds the program before all passes, if it `is_first`, or else after them.
    """

    path: Path
    stamp: int
    module: int
    name: str
    format: str
    is_first: bool
    number: int | None
    pipeline: str
    after: str
    before: str

    @property
    def order(self) -> tuple[int, int]:
        if self.number is not None:
            return 1, self.number
        return (0, 0) if self.is_first else (2, 0)


def module_number(path: Path) -> int | None:
    """The number of the module for which XLA wrote a file. None for any other file."""
    found = _ANY_FILE.fullmatch(path.name)
    return int(found[1]) if found else None


def files_in(folder: Path) -> list[DumpFile]:
    return [file for file in map(_named, folder.iterdir()) if file]


def files_below(folder: Path, depth: int = 3) -> Iterator[DumpFile]:
    """The dumps in the nearest folders that have any, as --xla_dump_hlo_to_subfolder needs."""
    files = files_in(folder)
    yield from files
    if files or not depth:
        return
    for inner in folder.iterdir():
        with suppress(OSError):
            if inner.is_dir() and not inner.is_symlink() and not inner.name.startswith("."):
                yield from files_below(inner, depth - 1)


def options_files(folder: Path) -> dict[tuple[int, str], Path]:
    """By module number and name, the files in which XLA notes its flags."""
    named = ((_OPTIONS.fullmatch(path.name), path) for path in folder.glob("*.debug_options"))
    return {(int(found["module"]), found["name"] or ""): path for found, path in named if found}


def dump_options(path: Path) -> dict[str, str]:
    return dict(_OPTION.findall(path.read_text(errors="replace")))


def _named(path: Path) -> DumpFile | None:
    found = _DUMP.fullmatch(path.name)
    if not found:
        return None
    part = found.groupdict("")
    return DumpFile(
        path,
        stamp=int(part["stamp"] or 0),
        module=int(part["module"]),
        name=part["name"],
        format=part["format"],
        is_first=bool(part["first"]),
        number=int(part["number"]) if part["number"] else None,
        pipeline=part["pipeline"],
        after=part["after"],
        before=part["before"],
    )
