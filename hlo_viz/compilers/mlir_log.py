"""A trace from a log of MLIR's passes.

A pass on functions dumps each function alone, and all passes run on one before any runs on the next.
The dumps go back into their module, and those of one pass make one step.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..errors import HloVizError
from ..ir import Module
from ..mlir.reading.dumps import read_dump
from ..mlir.tools.tool import Tool
from ..progress import with_progress
from ..rewrite import Trace
from ..rewrite.snapshot import Snapshot
from ..rewrite.whole_module import trace_snapshots
from .mlir_dumps import Dump
from .mlir_outline import Outline, Program

_UNDUMPED = "passes without a dump"
_Key = tuple[str, str]


@dataclass(eq=False)
class _Change:
    """The dumps that make one step: those of several functions after one pass, or one of another op."""

    pass_name: str
    of_functions: bool
    dumps: list[Dump] = field(default_factory=list)


def trace_mlir_log(dumps: Sequence[Dump], tool: Tool | None = None) -> Trace:
    changes, failure = _changes(dumps)
    if not changes:
        assert failure and isinstance(failure.module, HloVizError)
        raise failure.module
    trace = trace_snapshots(_snapshots(changes, failure, tool))
    if changes[0].dumps[0].is_before:
        return trace
    late = f"The log starts after {changes[0].pass_name}; --mlir-print-ir-before-all shows that pass too."
    return replace(trace, notes=(*trace.notes, late))


def _changes(dumps: Sequence[Dump]) -> tuple[list[_Change], Snapshot | None]:
    """In the order of the passes, and the failed step that ends the log, if one does."""
    changes: list[_Change] = []
    # The latest change that holds each function, and the pass that was last seen to start on it.
    latest: dict[_Key, _Change] = {}
    started: dict[_Key, str] = {}
    running = on_all = _UNDUMPED
    first_open, error = 0, ""
    for dump in with_progress(dumps, "Finding dump"):
        printed = dump.read()
        if dump.has_failed:
            return changes, _failed(dump.pass_name, f"MLIR's {dump.pass_name} pass failed{error}")
        if not printed.op:
            return changes, _failed(dump.pass_name, f"the dump at {dump.place} is cut short")
        op, error = Outline(printed.op), printed.error
        # A dump before a pass shows what the pass before that did, if that had no dump after it.
        earlier = started.get(op.key, on_all) if op.is_function else running
        name = earlier if dump.is_before else dump.pass_name
        running = dump.pass_name if dump.is_before else _UNDUMPED
        if op.is_function:
            start = changes.index(latest[op.key], first_open) + 1 if op.key in latest else first_open
            change = next((each for each in changes[start:] if each.pass_name == name), None)
            if change is None:
                changes.insert(start, change := _Change(name, True))
            change.dumps.append(dump)
            latest[op.key], started[op.key] = change, running
        else:
            changes.append(_Change(name, False, [dump]))
            latest, started, first_open, on_all = {}, {}, len(changes), running
        if printed.crash is not None:
            when = f"in {dump.pass_name}" if dump.is_before else f"in a pass after {dump.pass_name}"
            title = dump.pass_name if dump.is_before else "crash"
            return changes, _failed(title, f"the log ends with a crash {when}{printed.crash}")
    return changes, _failed("error", f"the log ends with an error{error}") if error else None


def _failed(title: str, problem: str) -> Snapshot:
    return Snapshot(title, HloVizError(problem))


def _snapshots(changes: Sequence[_Change], failure: Snapshot | None, tool: Tool | None) -> Iterator[Snapshot]:
    program, aliases, trailer = _start(changes)
    last_text = ""
    for change in with_progress(changes, "Reading pass"):
        for dump in change.dumps:
            printed = dump.read()
            op = Outline(printed.op)
            if program.is_new_root(op):
                program, aliases, trailer = Program(op), printed.aliases, printed.trailer
            else:
                program.put(op)
        text = aliases + program.root.text() + trailer
        if text == last_text:
            continue
        name, last_text = change.pass_name, text
        module: Module | HloVizError
        try:
            module = read_dump(text, f"the module as of {dump.place}", printed.op.startswith('"'), tool)
        except HloVizError as error:
            module = error
        actor = "Passes that the log leaves out" if name == _UNDUMPED else f"MLIR's {name} pass"
        target = dump.target or (
            f"@{op.name}" if op.name and not change.of_functions and op is not program.root else ""
        )
        yield Snapshot(name, module, actor=f"{actor}, on {target}," if target else actor)
    if failure:
        yield failure


def _start(changes: Sequence[_Change]) -> tuple[Program, str, str]:
    """The module around the functions that are dumped before any module is, with its aliases and trailer.

    It has the earliest dump of each. What they refer to is taken from the first dump of a module.
    """
    early: dict[_Key, Outline] = {}
    root, aliases, trailer = Outline("module {\n}\n"), "", ""
    for change in changes:
        ops = [(Outline(printed.op), printed) for printed in map(Dump.read, change.dumps)]
        if ops[0][0].kind == "module":
            ((root, printed),) = ops
            aliases, trailer = printed.aliases, printed.trailer
            break
        early = {op.key: op for op, _ in ops} | early
    if not early:
        return Program(Outline("module {\n}\n")), "", ""
    later = {member.name: member for member in root.members}
    kept = {op.name or key: op for key, op in early.items()}
    pending = list(kept.values())
    while pending:
        for name in pending.pop().references() & later.keys() - kept.keys():
            kept[name] = later[name]
            pending.append(later[name])
    order = {name: number for number, name in enumerate(later)}
    root.members[:] = sorted(kept.values(), key=lambda op: order.get(op.name, len(order)))
    return Program(root), aliases, trailer
