"""Finds the modules, and each one's dumps, in a folder that `--xla_dump_to` wrote."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import HloVizError
from ..ir.phrases import counted
from ..ir.syntax import shorten
from ..mlir.reading.archives import name_of
from ..options import advice
from .xla_files import (
    READABLE_FORMATS,
    DumpFile,
    dump_options,
    files_below,
    files_in,
    module_number,
    options_files,
)
from .xla_pipelines import XlaDump, attributed, missing_dumps
from .xla_runs import one_run

_HEADER = re.compile(rb"HloModule ([^\s,]+)")
_MODULES_TO_LIST = 20
# A shorter name leaves room in a file's name for those of any pipeline and its passes.
_LONG_NAME = 60


@dataclass(frozen=True)
class DumpedModule:
    number: int
    name: str
    dumps: list[XlaDump]
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        size = self.dumps[0].file.stat().st_size
        count = counted(len(self.dumps), "dump")
        return f"{self.number}: {shorten(self.name, 80)} ({count}, the first of {size:,} bytes)"


def modules_at(path: Path) -> list[DumpedModule]:
    """The modules of a folder, or the one that a file belongs to. Empty if XLA did not write it."""
    if not path.is_dir() and module_number(path) is None:
        return []
    try:
        files = list(files_below(path)) if path.is_dir() else files_in(path.parent)
        groups = _by_module(files)
        if not path.is_dir():
            groups = {key: group for key, group in groups.items() if key[0] == module_number(path)}
            groups = {key: group for key, group in groups.items() if f".{key[1]}." in path.name} or groups
        noted = cache(options_files)
        modules = []
        for key, group in sorted(groups.items()):
            flags = noted(group[0].path.parent)
            options = flags.get(key) or flags.get((key[0], ""))
            modules.append(_module(key, group, dump_options(options) if options else None, path))
    except OSError as error:
        raise HloVizError(f"can't read {name_of(Path(error.filename or path))}: {error.strerror}") from None
    if files and all(file.format not in READABLE_FORMATS for file in files):
        raise HloVizError(
            f"{name_of(path)}: XLA dumped only pictures, as --xla_dump_hlo_as_{files[0].format} turns text "
            "off. Dump again with --xla_dump_hlo_as_text as well"
        )
    return modules


def choose_module(modules: list[DumpedModule], wanted: int | str | None, path: object) -> DumpedModule:
    chosen = [m for m in modules if wanted is None or str(wanted) in _names(m)]
    if len(chosen) == 1:
        return chosen[0]
    listed = chosen or modules
    largest = sorted(listed, key=lambda module: -module.dumps[0].file.stat().st_size)[:_MODULES_TO_LIST]
    lines = [f"  {module}" for module in listed if module in largest]
    if len(listed) > len(largest):
        lines.append(f"  and {len(listed) - len(largest)} smaller ones")
    named = "" if wanted is None else f" named {wanted!r}"
    problem = f"{path} holds {len(chosen) or 'no'} modules{named}"
    cure = advice(
        "Choose one by its number or name, as in {}, or", "To choose one,", module=largest[0].number
    )
    raise HloVizError("\n".join([f"{problem}. {cure} give the path of one of its files:", *lines]))


def _names(module: DumpedModule) -> tuple[str, ...]:
    number = f"{module.number:04}"
    return str(module.number), number, f"module_{number}", module.name, module.name.removeprefix("jit_")


def _by_module(files: list[DumpFile]) -> dict[tuple[int, str], list[DumpFile]]:
    """The files of each number and name, in the best format that the module was dumped in."""
    groups: defaultdict[tuple[int, str], list[DumpFile]] = defaultdict(list)
    long_names = {file.module: file.name for file in files if len(file.name) > _LONG_NAME}
    for file in files:
        if file.format in READABLE_FORMATS:
            name = file.name or long_names.get(file.module) or _name_inside(file)
            groups[file.module, name].append(file)
    for key, group in groups.items():
        best = min((file.format for file in group), key=READABLE_FORMATS.index)
        groups[key] = [file for file in group if file.format == best]
    return groups


def _name_inside(file: DumpFile) -> str:
    """The module's name for a file whose own name had no room for it."""
    with file.path.open("rb") as opened:
        found = _HEADER.match(opened.read(10_000))
    return found[1].decode(errors="replace") if found else ""


def _module(
    key: tuple[int, str], files: list[DumpFile], options: dict[str, str] | None, given: Path
) -> DumpedModule:
    run, notes = one_run(files, options, given)
    if missing := sum(missing_dumps(run).values()):
        cause = ", as happens with a function whose name is this long" if len(key[1]) > _LONG_NAME else ""
        notes.append(f"The folder lacks {missing} of the module's dumps{cause}.")
    if not notes and all(file.number is None for file in run):
        notes.append(_why_no_pass_was_dumped(options or {}))
    return DumpedModule(*key, list(attributed(run, options)), tuple(notes))


def _why_no_pass_was_dumped(options: dict[str, str]) -> str:
    filters = [name for name in ("xla_dump_hlo_pass_re", "xla_dump_hlo_pipeline_re") if name in options]
    if "xla_dump_hlo_pass_re" not in filters:
        return "For a step for each pass, dump with --xla_dump_hlo_pass_re=.* as well."
    given = " and ".join(f"--{name}={options[name]}" for name in filters)
    return f"The folder has no dump of a single pass. XLA was given {given}."
