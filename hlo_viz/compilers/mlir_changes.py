"""Groups the dumps of one program into steps.

A pass on functions dumps each function alone, and all passes run on one before any runs on the next.
The dumps of one pass make one step.
"""

from dataclasses import dataclass, field

from ..errors import HloVizError
from ..rewrite.snapshot import Snapshot
from .mlir_dumps import MlirDump
from .mlir_entries import ADAPTOR, Entry
from .mlir_outline import EMPTY_MODULE, Key, ModuleSoFar, Outline

UNDUMPED = "passes without a dump"


@dataclass(eq=False)
class DumpGroup:
    """The dumps that make one step: those of several functions after one pass, or one of another op.

    With each is its place among the ops of its name, or None for the whole module.
    """

    pass_name: str
    of_functions: bool
    dumps: list[tuple[MlirDump, int | None]] = field(default_factory=list)
    # Whether the log shows what the pass started from.
    has_start: bool = True


def changes_in(entries: list[Entry]) -> tuple[list[DumpGroup], Snapshot | None]:
    """The groups of dumps in the order of the passes, and the failed step that ends the log, if any."""
    changes: list[DumpGroup] = []
    program = ModuleSoFar(Outline(EMPTY_MODULE))
    # The latest change that holds each function, and the pass that was last seen to start on it.
    latest: dict[tuple[Key, int | None], DumpGroup] = {}
    started: dict[tuple[Key, int | None], str] = {}
    begun: set[tuple[str, Key]] = set()
    running = on_all = ""
    first_open, error = 0, ""
    for entry in entries:
        dump = entry.dump
        if dump.has_failed:
            return changes, _failed(dump.pass_name, f"MLIR's {dump.pass_name} pass failed{error}")
        if entry.digest is None:
            return changes, _failed(dump.pass_name, f"the dump at {dump.place} is cut short")
        op, error = Outline(dump.read().op), entry.error
        place = program.place_for(op)
        program.put(op, place)
        function = entry.key, place
        # A dump before a pass shows the work of a pass that has not ended: the one before it, or one around.
        unended = started.get(function, on_all) if entry.is_function else running
        name = (unended or entry.outer_pass or UNDUMPED) if dump.is_before else dump.pass_name
        if name == ADAPTOR:
            name = UNDUMPED
        has_start = name != UNDUMPED and (dump.is_before or (name, entry.key) in begun)
        if dump.is_before:
            begun.add((dump.pass_name, entry.key))
        running = dump.pass_name if dump.is_before else ""
        if entry.is_function:
            start = changes.index(latest[function], first_open) + 1 if function in latest else first_open
            change = next((each for each in changes[start:] if each.pass_name == name), None)
            if change is None:
                change = DumpGroup(name, of_functions=True)
                changes.insert(start, change)
            change.dumps.append((dump, place))
            change.has_start &= has_start
            latest[function], started[function] = change, running
        else:
            changes.append(DumpGroup(name, False, [(dump, place)], has_start))
            latest, started, first_open, on_all = {}, {}, len(changes), running
        if entry.crash is not None:
            when = f"in {dump.pass_name}" if dump.is_before else f"in a pass after {dump.pass_name}"
            title = dump.pass_name if dump.is_before else "crash"
            return changes, _failed(title, f"the log ends with a crash {when}{entry.crash}")
    if error:
        return changes, _failed("error", f"the log ends with an error{error}")
    return changes, None


def _failed(title: str, problem: str) -> Snapshot:
    return Snapshot(title, HloVizError(problem))
