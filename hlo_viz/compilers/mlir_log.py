"""A trace from a log of MLIR's passes. Dumps of functions and inner modules go back into their module."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from ..errors import HloVizError, LimitError
from ..ir.syntax import shorten
from ..mlir.reading.dumps import read_dump
from ..mlir.tools.tool import Tool
from ..progress import with_progress
from ..rewrite import Trace
from ..rewrite.pass_run import PassRun
from ..rewrite.snapshot import Snapshot
from ..rewrite.whole_module import trace_snapshots
from .mlir_changes import UNDUMPED, DumpGroup, changes_in
from .mlir_dumps import MlirDump
from .mlir_entries import entries_of
from .mlir_outline import EMPTY_MODULE, Key, ModuleSoFar, Outline
from .mlir_programs import choose_program

_STEPS_TO_WAIT = 20
_POSITION = re.compile(r"(, line \d+):(\d+):\d+:")
_DOUBT = (
    "the log does not show what this step started from, so the dump at {} may hold the work of other passes, "
    "or be where a second program starts"
)


def trace_mlir_log(
    dumps: Sequence[MlirDump], tool: Tool | None = None, module: int | str | None = None
) -> Trace:
    """The trace of one of a log's programs. `module` chooses it by a number from 1, or by a function."""
    entries, notes = choose_program(entries_of(dumps), module)
    changes, failure = changes_in(entries)
    if not changes:
        assert failure and isinstance(failure.module, HloVizError)
        raise failure.module
    first, _ = changes[0].dumps[0]
    if dumps[0].follows_a_cut and first is dumps[0]:
        notes.append("The log starts in the middle of a dump, so its earlier passes are lost.")
    elif not first.is_before:
        notes.append(
            f"The log starts after {first.pass_name}; --mlir-print-ir-before-all shows that pass too."
        )
    snapshots = _snapshots(changes, failure, tool, notes)
    trace = trace_snapshots(each._replace(pass_run=_pass_run(each.title, tool)) for each in snapshots)
    return replace(trace, notes=tuple(notes))


def _snapshots(
    changes: Sequence[DumpGroup], failure: Snapshot | None, tool: Tool | None, notes: list[str]
) -> Iterator[Snapshot]:
    """The program after each group of dumps. It adds to `notes` where it skips one that can't be read."""
    program, aliases, trailer = _start(changes)
    last_text = ""
    # A pass on one op may change others too, which only a later dump shows. And some ops print what their
    # own parser refuses. So a step that can't be read waits for the next that can.
    waiting: list[Snapshot] = []
    for change in with_progress(changes, "Reading pass"):
        for dump, place in change.dumps:
            printed = dump.read()
            op = Outline(printed.op)
            program.put(op, place)
            if place is None:
                aliases, trailer = printed.aliases, printed.trailer
        text = aliases + program.root.text() + trailer
        if text == last_text:
            continue
        name, last_text = change.pass_name, text
        try:
            module = read_dump(text, f"the module as of {dump.place}", printed.op.startswith('"'), tool)
        except HloVizError as error:
            waiting.append(Snapshot(name, HloVizError(_POSITION.sub(r"\1, in its line \2:", str(error)))))
            if change is changes[0] or isinstance(error, LimitError) or len(waiting) > _STEPS_TO_WAIT:
                break
            continue
        is_inner = op.name and not change.of_functions and place is not None
        target = dump.target or (f"@{op.name}" if is_inner else "")
        titles = dict.fromkeys([*(each.title for each in waiting), name])
        names = [title for title in titles if title != UNDUMPED] or [UNDUMPED]
        title = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
        doubt = "" if change.has_start or waiting else _DOUBT.format(PurePath(dump.place).name)
        yield Snapshot(title, module, actor=_actor(names, target), doubt=doubt)
        if waiting:
            problem = shorten(str(waiting[0].module).partition("\n")[0], 400)
            notes.append(f'The step "{title}" goes past a dump that can\'t be read: {problem}')
        waiting.clear()
    if waiting:
        yield waiting[0]
    elif failure:
        yield failure


def _pass_run(title: str, tool: Tool | None) -> PassRun | None:
    """How to run a step's pass again, without its options. None for the title of several passes."""
    if " " in title:
        return None
    return PassRun("tool", title, tool.command, tool.seconds) if tool else PassRun("jaxlib", title)


def _actor(names: list[str], target: str) -> str:
    if len(names) > 1:
        return f"MLIR's passes {', '.join(names)}, of whose dumps only the last can be read,"
    actor = "Passes that the log leaves out" if names == [UNDUMPED] else f"MLIR's {names[0]} pass"
    return f"{actor}, on {target}," if target else actor


def _start(changes: Sequence[DumpGroup]) -> tuple[ModuleSoFar, str, str]:
    """The module around the functions that are dumped before any module is, with its aliases and trailer.

    It has the earliest dump of each. What they refer to is taken from the first dump of a module.
    """
    early: dict[Key, Outline] = {}
    root, aliases, trailer = Outline(EMPTY_MODULE), "", ""
    for change in changes:
        ops = [(Outline(printed.op), printed) for printed in (dump.read() for dump, _ in change.dumps)]
        first, printed = ops[0]
        if first.kind == "module":
            root = first
            aliases, trailer = printed.aliases, printed.trailer
            break
        early = {op.key: op for op, _ in ops} | early
    if not early:
        return ModuleSoFar(Outline(EMPTY_MODULE)), "", ""
    later = {member.name: member for member in root.members}
    kept = {op.name or key: op for key, op in early.items()}
    pending = list(kept.values())
    while pending:
        for name in pending.pop().references() & (later.keys() - kept.keys()):
            kept[name] = later[name]
            pending.append(later[name])
    order = {name: number for number, name in enumerate(later)}
    root.members[:] = sorted(kept.values(), key=lambda op: order.get(op.name, len(order)))
    return ModuleSoFar(root), aliases, trailer
