"""Finds the modules, and each one's dumps, in a folder that `--xla_dump_to` wrote."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import HloVizError
from ..options import advice

_MODULE = re.compile(r"(?:\d+\.)?module_(\d+)\.([^.]*)\.(.*)")
_PASS = re.compile(r"(?:.*\.)?(\d{4,})\.([^.]+)\.after_(.+?)(?:\.before_(.+))?\.txt")
_FIRST = re.compile(r"(?:.*\.)?before_optimizations\.txt")
_LAST = re.compile(r"(?:.*[._])?after_optimizations\.txt")
_PASS_FILTER = re.compile(r'^xla_dump_hlo_pass_re: "(.*)"', re.M)
_START = "pipeline-start"
_MODULES_TO_LIST = 20


class Dump(NamedTuple):
    """`pass_name` is empty if what changed since the dump before can't be laid on one pass."""

    file: Path
    pipeline: str = ""
    pass_name: str = ""
    # Where the dump was taken, as in "before fusion".
    moment: str = ""
    # Every pass that changed something left a dump.
    follows_one_pass: bool = False


@dataclass(frozen=True)
class DumpedModule:
    number: int
    name: str
    dumps: list[Dump]

    def __str__(self) -> str:
        size = self.dumps[0].file.stat().st_size
        count = f"{len(self.dumps)} dump{'s' * (len(self.dumps) > 1)}"
        return f"{self.number}: {self.name} ({count}, the first of {size:,} bytes)"


def modules_at(path: Path) -> list[DumpedModule]:
    """Those of a folder, or the one that a file belongs to. Nothing, if XLA did not write it."""
    own = None if path.is_dir() else _MODULE.fullmatch(path.name)
    if not own and not path.is_dir():
        return []
    groups: defaultdict[tuple[int, str], dict[str, Path]] = defaultdict(dict)
    try:
        for file in (path.parent if own else path).iterdir():
            found = _MODULE.fullmatch(file.name)
            if found and (not own or found.group(1, 2) == own.group(1, 2)):
                groups[int(found[1]), found[2]][found[3]] = file
        modules = [DumpedModule(*key, list(_dumps(files))) for key, files in sorted(groups.items())]
    except OSError as error:
        raise HloVizError(f"can't read {error.filename or path}: {error.strerror}") from None
    return [module for module in modules if module.dumps]


def choose_module(modules: list[DumpedModule], wanted: int | str | None, path: object) -> DumpedModule:
    chosen = [m for m in modules if wanted is None or str(wanted) in _names(m)]
    if len(chosen) == 1:
        return chosen[0]
    listed = chosen or modules
    largest = sorted(listed, key=lambda module: -module.dumps[0].file.stat().st_size)[:_MODULES_TO_LIST]
    lines = [f"  {module}" for module in listed if module in largest]
    lines += [f"  and {len(listed) - len(largest)} smaller ones"] * (len(listed) > len(largest))
    named = "" if wanted is None else f" named {wanted!r}"
    problem = f"{path} holds {len(chosen) or 'no'} modules{named}"
    cure = advice(
        "Choose one by its number or name, as in {}, or", "To choose one,", module=largest[0].number
    )
    raise HloVizError("\n".join([f"{problem}. {cure} give the path of one of its files:", *lines]))


def _names(module: DumpedModule) -> tuple[str, ...]:
    number = f"{module.number:04}"
    return str(module.number), number, f"module_{number}", module.name, module.name.removeprefix("jit_")


def _dumps(files: dict[str, Path]) -> Iterator[Dump]:
    found = [(match, file) for name, file in files.items() if (match := _PASS.fullmatch(name))]
    found.sort(key=lambda each: int(each[0][1]))
    has_every_pass = _has_every_pass(files, [match[3] for match, _ in found])
    yield from [Dump(file, moment="at the start") for name, file in files.items() if _FIRST.fullmatch(name)][
        :1
    ]
    upcoming = None
    for match, file in found:
        _, pipeline, after, before = match.groups()
        is_known = after != _START and (has_every_pass or after == upcoming)
        moment = f"before {before}" if before else f"after {after}"
        yield Dump(file, pipeline, after if is_known else "", moment, has_every_pass)
        upcoming = before
    yield from [
        Dump(file, "", "", "at the end", has_every_pass)
        for name, file in files.items()
        if _LAST.fullmatch(name)
    ][:1]


def _has_every_pass(files: dict[str, Path], passes: list[str]) -> bool:
    """With a narrower pattern than `.*`, a dump named after a pass also holds the work of those before it."""
    for name, file in files.items():
        if name.endswith("debug_options") and (
            noted := _PASS_FILTER.search(file.read_text(errors="replace"))
        ):
            return noted[1] in (".*", ".+", ".")
    return passes[:1] == [_START] and passes.count(_START) > 2
