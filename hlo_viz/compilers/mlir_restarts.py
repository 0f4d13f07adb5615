"""Finds where a log's passes start over on another program whose functions have the same names."""

import re
from collections import Counter
from itertools import pairwise, zip_longest

from ..mlir.reading.naming import without_locations
from .mlir_entries import Entry
from .mlir_outline import Key, Outline

_VALUE = re.compile(r"%[\w$.-]+")
_ALIAS = re.compile(r"[#!][A-Za-z_][\w$-]*(?![\w$.<-])")
_DIALECT = re.compile(r'(?:%[^=]*=)?"?(\w+)\.')
# The lines of each function, by its name.
_Functions = dict[str, list[str]]


def is_restart(first: Entry, entry: Entry) -> bool:
    """Whether a dump is of the same pass, and kind of op, as the `first` of its program."""

    def place(each: Entry) -> object:
        return each.dump.pass_name, each.dump.is_before, each.is_function or each.key[0]

    return not entry.outer_pass and place(entry) == place(first)


def split_at_restarts(entries: list[Entry]) -> list[list[Entry]]:
    counts = Counter(name for entry in entries for name in sorted(entry.functions))
    if not counts:
        return [entries]
    log = _Log(entries, counts.most_common(1)[0][0])
    has_both_sides = len({entry.dump.is_before for entry in entries}) == 2
    joins = log.gaps() if has_both_sides else log.repeats()
    return [entries[start:end] for start, end in pairwise([0, *joins, len(entries)])]


class _Log:
    """The entries of a log, with the ways to find where a program starts.

    `main` is the function that is dumped most. A module that holds it is taken for the whole program.
    """

    def __init__(self, entries: list[Entry], main: str) -> None:
        self.entries, self.main = entries, main

    def gaps(self) -> list[int]:
        """The restarts that don't find what the last pass left, in a log of both sides of each pass."""
        entries, gaps = self.entries, [0]
        for index, entry in enumerate(entries):
            if index and entry.dump.is_before and is_restart(entries[0], entry):
                found = _functions(entry)
                if _differs(found, self.state(found, gaps[-1], index)):
                    gaps.append(index)
            elif _may_start_another_pipeline(entries, index) and self.has_come_back(gaps[-1], index):
                gaps.append(index)
        joins = gaps[1:]
        if not any(is_restart(entries[0], entries[join]) for join in joins):
            return joins
        if len({entry.dump.pass_name for entry in entries}) > 1 and _has_every_pass(entries[: joins[0]]):
            return joins
        # The passes that the log leaves out would explain a gap too, above all one that brings a new dialect.
        return joins if self.starts_afresh(joins, may_be_lowered=True) else []

    def has_come_back(self, start: int, index: int) -> bool:
        """Whether a dump has more of what the passes since `start` took out than of what they made."""
        found = _functions(self.entries[index])
        sides = _functions(self.entries[start]), self.state(found, start, index), found
        began, ended, now = map(_bare_lines, sides)
        return len(now & (began - ended)) > len(now & (ended - began))

    def repeats(self) -> list[int]:
        """The places after which all the passes come again, in a log of one side of each pass."""
        entries = self.entries
        dumps = [index for index, entry in enumerate(entries) if self.main in entry.functions]
        # Whether a dump right before the inliner's was taken for its own depends on the program.
        inlined = {
            a for a, b in pairwise(dumps) if entries[a].is_function and entries[b].dump.pass_name == "inline"
        }
        dumps = [n for n in dumps if n not in inlined or entries[n].dump.pass_name != "canonicalize"]
        passes, count = [entries[index].dump.pass_name for index in dumps], len(dumps)
        period = next(
            n for n in range(1, count + 1) if count % n == 0 and passes == passes[:n] * (count // n)
        )
        # A log may show one pass of many wherever it ran, and two passes may undo each other.
        if period == 1 or (period == 2 and len({entries[index].digest for index in dumps[::2]}) == 1):
            return []
        joins = [0]
        for last, first in zip(dumps[period - 1 :: period], dumps[period::period], strict=False):
            start = next((n for n in range(last + 1, first) if is_restart(entries[0], entries[n])), first)
            found = self.opening(start)
            if _differs(found, self.state(found, joins[-1], start)):
                joins.append(start)
        return joins[1:] if self.starts_afresh(joins[1:], may_be_lowered=False) else []

    def starts_afresh(self, joins: list[int], may_be_lowered: bool) -> bool:
        """Whether the program is more like what the passes began with than like what they left."""
        lines_back = lines_kept = 0
        has_new_dialect = False
        for start, join in pairwise([0, *joins]):
            found = self.opening(join)
            began, ended, now = map(_bare_lines, (self.opening(start), self.state(found, start, join), found))
            if _dialects(now) & (_dialects(began) - _dialects(ended)):
                return True
            has_new_dialect |= bool(_dialects(now) - _dialects(ended))
            lines_back += len(now & (began - ended))
            lines_kept += len(now & (ended - began))
        return lines_back >= lines_kept and not (may_be_lowered and has_new_dialect)

    def opening(self, start: int) -> _Functions:
        """The functions as the first pass had them, in the run that begins at `start`."""
        found: _Functions = {}
        for entry in self.entries[start:]:
            if is_restart(self.entries[0], entry) and not found.keys() & entry.functions:
                found |= _functions(entry)
            elif not entry.is_function:
                break
        return found

    def state(self, wanted: _Functions, start: int, end: int) -> _Functions:
        """The `wanted` functions as last dumped between two places. One that is gone has no lines."""
        state: _Functions = {}
        is_past_the_whole = False
        for entry in reversed(self.entries[start:end]):
            if names := entry.functions & (wanted.keys() - state.keys()):
                is_gone = is_past_the_whole and (entry.is_function or self.main in entry.functions)
                dumped = {} if is_gone else _functions(entry)
                state |= {name: dumped.get(name, []) for name in names}
            is_past_the_whole |= entry.is_module and self.main in entry.functions
        return state


def _may_start_another_pipeline(entries: list[Entry], index: int) -> bool:
    """Whether a pass finds the whole program otherwise than the one before left it."""
    last, entry = entries[max(index - 1, 0)], entries[index]
    is_next = entry.dump.is_before and not last.dump.is_before and not entry.outer_pass
    return (
        is_next
        and entry.is_module
        and last.is_module
        and entry.digest != last.digest
        and entry.functions == last.functions
    )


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


def _dialects(lines: set[str]) -> set[str]:
    return {found[1] for found in map(_DIALECT.match, lines) if found}


def _functions(entry: Entry) -> _Functions:
    functions = (op for op in Outline(entry.dump.read().op).walk() if op.is_function and op.name)
    return {op.name: _lines(op.text()) for op in functions}


def _lines(function: str) -> list[str]:
    """A function's lines, in a form that is the same whether it was dumped alone or in its module."""
    numbers: dict[str, str] = {}
    text = without_locations(function) if "loc(" in function else function
    text = _VALUE.sub(lambda value: numbers.setdefault(value[0], f"%{len(numbers)}"), text)
    return ["".join(line.split()) for line in text.splitlines()]


def _bare_lines(functions: _Functions) -> set[str]:
    return {re.sub(r"%\d+", "%", line) for lines in functions.values() for line in lines}


def _differs(new: _Functions, old: _Functions) -> bool:
    def may_be_same(a: str | None, b: str | None) -> bool:
        return a == b or (a is not None and b is not None and any(map(_ALIAS.search, (a, b))))

    pairs = (pair for name in old for pair in zip_longest(new[name], old[name]))
    return not all(may_be_same(a, b) for a, b in pairs)
