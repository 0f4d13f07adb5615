"""Tells apart the programs of one log, as `--split-input-file` or a second run with `2>>` writes them.

No line marks where one ends. The next shows by its other functions, or by the passes starting over on a
program that does not go on from the last.
"""

from pathlib import PurePath

from ..errors import HloVizError
from ..ir.syntax import shorten
from ..options import advice
from .mlir_entries import Entry
from .mlir_restarts import is_restart, split_at_restarts

_PROGRAMS_TO_LIST = 10


def choose_program(entries: list[Entry], wanted: int | str | None) -> tuple[list[Entry], list[str]]:
    """The first program, or that of this number or function, and a note if there are more."""
    programs = [run for part in _by_functions(entries) for run in split_at_restarts(part)]
    functions = [dict.fromkeys(name for each in run for name in sorted(each.functions)) for run in programs]
    titles = [shorten(", ".join(f"@{name}" for name in names), 60) for names in functions]
    starts = [run[0].dump.place.rpartition(", ")[2] for run in programs]
    lines = [
        f"{n}: {title}, from {PurePath(at).name}"
        for n, (title, at) in enumerate(zip(titles, starts, strict=True), 1)
    ]
    listed = "; ".join(lines[:_PROGRAMS_TO_LIST]) + ("; ..." if len(lines) > _PROGRAMS_TO_LIST else "")
    name = "1" if wanted is None else str(wanted).removeprefix("@")
    chosen = next((n for n, names in enumerate(functions, 1) if name == str(n) or name in names), None)
    if chosen is None:
        raise HloVizError(f"the log holds no program {wanted!r}, but only these: {listed}")
    if len(programs) == 1:
        return programs[0], []
    note = f"The log holds {len(programs)} programs ({listed}), and this is number {chosen}."
    cure = advice(" Choose another as in {}.", module=chosen % len(programs) + 1)
    return programs[chosen - 1], [note + cure]


def _by_functions(entries: list[Entry]) -> list[list[Entry]]:
    """Splits a log where its functions change. A program that a pass compiles on the side goes last."""
    programs: list[list[Entry]] = [[]]
    asides: list[list[Entry]] = []
    known: set[str] = set()
    has_module, index = False, 0
    while index < len(entries):
        entry = entries[index]
        if (has_module or entry.is_module) and _is_foreign(entries, index, known):
            first = programs[-1][0]
            back = next((n for n in range(index, len(entries)) if known & entries[n].functions), None)
            if (
                back
                and not is_restart(first, entries[back])
                and any(e.is_module for e in entries[index:back])
            ):
                asides.append(entries[index:back])
                index = back
                continue
            if is_restart(first, entry) or (entry.dump.is_before and entry.is_module):
                programs.append([])
                known, has_module = set(), False
        programs[-1].append(entry)
        known |= entry.functions
        has_module |= entry.is_module
        index += 1
    return programs + asides


def _is_foreign(entries: list[Entry], index: int, known: set[str]) -> bool:
    """Whether a dump has none of the `known` functions, and the next module with some has none of its."""
    entry = entries[index]
    if not known or not entry.functions or known & entry.functions or _ends_a_pass(entries[index - 1], entry):
        return False
    holder = next((each for each in entries[index:] if each.is_module and known & each.functions), None)
    return holder is None or not holder.functions & entry.functions


def _ends_a_pass(previous: Entry, entry: Entry) -> bool:
    is_same_run = (previous.dump.pass_name, previous.key[0]) == (entry.dump.pass_name, entry.key[0])
    return is_same_run and previous.dump.is_before and not entry.dump.is_before
