"""Tells apart the programs of one log, as `--split-input-file` or a second run with `2>>` writes them.

No line marks where one ends. The next shows by its other functions, or by the passes starting over on a
program that does not go on from the last.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from ..errors import HloVizError
from ..ir.syntax import shorten
from ..mlir.reading.naming import without_locations
from ..options import advice
from .mlir_entries import Entry
from .mlir_outline import Key, Outline

_VALUE = re.compile(r"%[\w$.-]+")
_ALIAS = re.compile(r"[#!][A-Za-z_][\w$-]*(?![\w$.<-])")
_DIALECT = re.compile(r'(?:%[^=]*=)?"?(\w+)\.')
_PROGRAMS_TO_LIST = 10
_Functions = dict[str, list[str]]


def choose_program(entries: list[Entry], wanted: int | str | None) -> tuple[list[Entry], list[str]]:
    """The first program, or that of this number or function, and a note if there are more."""
    programs = [run for part in _by_functions(entries) for run in _by_restarts(part)]
    functions = [dict.fromkeys(name for each in run for name in sorted(each.functions)) for run in programs]
    titles = [shorten(", ".join(f"@{name}" for name in names), 60) for names in functions]
    lines = [f"{number}: {title}" for number, title in enumerate(titles, 1)]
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
    """A pass may also compile a program of its own on the side, as IREE does to evaluate constants."""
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
                and not _is_restart(first, entries[back])
                and any(e.is_module for e in entries[index:back])
            ):
                asides.append(entries[index:back])
                index = back
                continue
            if _is_restart(first, entry) or (entry.dump.is_before and entry.is_module):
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


def _is_restart(first: Entry, entry: Entry) -> bool:
    def place(each: Entry) -> object:
        return each.dump.pass_name, each.dump.is_before, each.dump.target, each.is_function or each.key[0]

    return not entry.outer_pass and place(entry) == place(first)


def _by_restarts(entries: list[Entry]) -> list[list[Entry]]:
    starts = list(_rounds(entries))
    if len(starts) == 1:
        return [entries]
    has_both_sides = len({entry.dump.is_before for entry in entries}) == 2
    joins = _gaps(entries, starts) if has_both_sides else _repeats(entries, starts)
    return [entries[start:end] for start, end in pairwise([0, *joins, len(entries)])]


def _rounds(entries: list[Entry]) -> Iterator[int]:
    """Where the log's first pass starts on a function that it has had before."""
    yield 0
    had: set[str] = set()
    for index, entry in enumerate(entries):
        if _is_restart(entries[0], entry):
            if had & entry.functions:
                yield index
                had.clear()
            had |= entry.functions


def _gaps(entries: list[Entry], starts: list[int]) -> list[int]:
    """The restarts at which the program is not as the last pass left it."""
    if not entries[0].dump.is_before:
        return []
    gaps = [start for start in starts[1:] if _differs(*_seam(entries, start))]
    passes = {entry.dump.pass_name for entry in entries}
    if len(passes) > 1 and _has_every_pass(entries[: gaps[0]] if gaps else []):
        return gaps
    # The passes that the log leaves out would explain a gap too, above all one that brings a new dialect.
    seams = (_seam(entries, gap) for gap in gaps)
    is_lowered = any(_dialects(_bare_lines(new)) - _dialects(_bare_lines(old)) for new, old in seams)
    return gaps if _starts_afresh(entries, gaps, is_lowered) else []


def _repeats(entries: list[Entry], starts: list[int]) -> list[int]:
    """In a log of one side of each pass: the restarts after which all of its passes come again."""
    bounds = pairwise([*starts, len(entries)])
    rounds = [list(dict.fromkeys(entry.dump.pass_name for entry in entries[a:b])) for a, b in bounds]
    count = len(rounds)
    period = next(n for n in range(1, count + 1) if count % n == 0 and rounds == rounds[:n] * (count // n))
    passes = sum(map(len, rounds[:period]))
    repeats = starts[period::period]
    # A log may show one pass of many wherever it ran, and two passes may undo each other.
    if passes == 1 or (passes == 2 and all(entries[n].digest == entries[0].digest for n in repeats)):
        return []
    changed = [start for start in repeats if _differs(*_seam(entries, start))]
    return changed if _starts_afresh(entries, changed) else []


def _has_every_pass(entries: list[Entry]) -> bool:
    """Whether each pass found a function or module as the pass before left it."""
    left: dict[Key, Entry] = {}
    for entry in entries:
        last = left.get(entry.key)
        is_next = last and not last.dump.is_before and entry.dump.is_before and not entry.outer_pass
        if is_next and last and last.functions == entry.functions and last.digest != entry.digest:
            return False
        if not entry.is_function or any(not each.is_function for each in left.values()):
            left = {}
        left[entry.key] = entry
    return True


def _starts_afresh(entries: list[Entry], restarts: list[int], is_lowered: bool = False) -> bool:
    """Whether the program is more like what the passes began with than like what they would go on from."""
    lines_back = lines_kept = 0
    for start, restart in pairwise([0, *restarts]):
        began = _bare_lines(_opening(entries, start))
        now, ended = map(_bare_lines, _seam(entries, restart))
        if _dialects(now) & (_dialects(began) - _dialects(ended)):
            return True
        lines_back += len(now & (began - ended))
        lines_kept += len(now & (ended - began))
    return not is_lowered and lines_back >= lines_kept


def _dialects(lines: set[str]) -> set[str]:
    return {found[1] for found in map(_DIALECT.match, lines) if found}


def _seam(entries: list[Entry], restart: int) -> tuple[_Functions, _Functions]:
    """The functions that the passes start over on, and the same as the dumps before have them."""
    new = _opening(entries, restart)
    old: _Functions = {}
    for entry in reversed(entries[:restart]):
        if entry.functions & (new.keys() - old.keys()):
            old = {name: lines for name, lines in _functions(entry).items() if name in new} | old
    return new, old


def _opening(entries: list[Entry], start: int) -> _Functions:
    """The functions as the first pass of a round had them."""
    found: _Functions = {}
    for entry in entries[start:]:
        if _is_restart(entries[0], entry) and not found.keys() & entry.functions:
            found |= _functions(entry)
        elif not entry.is_function:
            break
    return found


def _functions(entry: Entry) -> _Functions:
    functions = (op for op in Outline(entry.dump.read().op).walk() if op.is_function and op.name)
    return {op.name: _lines(op.text()) for op in functions}


def _lines(function: str) -> list[str]:
    """Alike for a function that was dumped alone and one in its module, but for aliases."""
    numbers: dict[str, str] = {}
    text = without_locations(function) if "loc(" in function else function
    text = _VALUE.sub(lambda value: numbers.setdefault(value[0], f"%{len(numbers)}"), text)
    return ["".join(line.split()) for line in text.splitlines()]


def _bare_lines(functions: _Functions) -> set[str]:
    return {re.sub(r"%\d+", "%", line) for lines in functions.values() for line in lines}


def _differs(new: _Functions, old: _Functions) -> bool:
    def may_be_same(a: str | None, b: str | None) -> bool:
        return a == b or (a is not None and b is not None and any(map(_ALIAS.search, (a, b))))

    pairs = (pair for key in new for pair in zip_longest(new[key], old.get(key, [])))
    return not all(may_be_same(a, b) for a, b in pairs)
