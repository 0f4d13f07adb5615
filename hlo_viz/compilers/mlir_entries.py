"""What each dump of a log is a dump of, and which pass was running around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ..progress import with_progress
from .mlir_dumps import MlirDump
from .mlir_outline import Key, Outline

# IREE runs passes on functions through this one, which is dumped like any other but does no work.
ADAPTOR = "iree-op-pipeline-adaptor"


@dataclass(eq=False)
class Entry:
    """A dump without its text. `functions` are the names of those that its op is or holds."""

    dump: MlirDump
    key: Key
    is_function: bool
    functions: frozenset[str]
    # Equal for dumps of the same text, and None for one that is cut short.
    digest: int | None
    error: str
    crash: str | None
    # The pass that runs this dump's pass, if the log shows one.
    outer_pass: str = ""

    @property
    def is_module(self) -> bool:
        return self.key[0] == "module"

    @property
    def is_sound(self) -> bool:
        return self.digest is not None and self.crash is None and not self.dump.has_failed


def entries_of(dumps: Sequence[MlirDump]) -> list[Entry]:
    entries = [_entry(dump) for dump in with_progress(dumps, "Finding dump")]
    _note_outer_passes(entries)
    return _without_inliners_parts(_without_idle_adaptors(entries))


def _entry(dump: MlirDump) -> Entry:
    printed = dump.read()
    op = Outline(printed.op)
    functions = frozenset(each.name for each in op.walk() if each.is_function and each.name)
    digest = hash(printed.op) if printed.op else None
    return Entry(dump, op.key, op.is_function, functions, digest, printed.error, printed.crash)


def _note_outer_passes(entries: list[Entry]) -> None:
    """Sets `outer_pass`: a pass runs those that are dumped between its own two dumps."""
    started: dict[tuple[str, Key], int] = {}
    for index, entry in enumerate(entries):
        run = entry.dump.pass_name, entry.key
        if entry.dump.is_before:
            started[run] = index
        elif run in started:
            for inner in entries[started.pop(run) + 1 : index]:
                # Other threads dump other functions meanwhile.
                if not inner.outer_pass and (inner.key == entry.key or not entry.is_function):
                    inner.outer_pass = entry.dump.pass_name


def _without_idle_adaptors(entries: list[Entry]) -> list[Entry]:
    """Drops each adaptor that ran no pass. The next dump, of the pass that ran it, shows as much."""
    kept = entries[:1]
    for previous, entry in pairwise(entries):
        is_idle = entry.dump.pass_name == ADAPTOR and not entry.dump.is_before and previous.is_module
        if not is_idle or previous.dump.is_before or not entry.is_sound or entry is entries[-1]:
            kept.append(entry)
    return kept


def _without_inliners_parts(entries: list[Entry]) -> list[Entry]:
    """Drops the dumps of the tidying that the inliner does after each inlining."""
    kept: list[Entry] = []
    for entry in entries:
        is_inlining = kept and kept[-1].dump.pass_name == "inline" and kept[-1].dump.is_before
        if entry.is_sound and (entry.outer_pass == "inline" or (is_inlining and _may_be_the_inliners(entry))):
            continue
        if entry.dump.pass_name == "inline" and not entry.dump.is_before and not entry.dump.has_failed:
            tidied = list(takewhile(_may_be_the_inliners, reversed(kept)))[::-1]
            kept[len(kept) - len(tidied) :] = _from_an_earlier_pass(tidied)
        kept.append(entry)
    return kept


def _may_be_the_inliners(entry: Entry) -> bool:
    return entry.dump.pass_name == "canonicalize" and (entry.is_function or bool(entry.dump.target))


def _from_an_earlier_pass(tidied: list[Entry]) -> list[Entry]:
    """Which of the dumps right before the inliner's are not its own.

    With no dump before it, the inliner shows where it starts by tidying what is tidy already.
    """
    first: dict[tuple[Key, str], Entry] = {}
    second: dict[tuple[Key, str], Entry] = {}
    for entry in tidied:
        function = entry.key, entry.dump.target
        (second if function in first else first).setdefault(function, entry)
    is_repeated = first.keys() == second.keys() and all(
        entry.dump.target or entry.digest == second[function].digest for function, entry in first.items()
    )
    return list(first.values()) if is_repeated else []
