"""The subcommands that work on a program."""

import difflib
import sys
import textwrap
from argparse import Namespace
from dataclasses import replace
from importlib.resources import files

from .. import gallery
from ..checking import check as check_trace
from ..errors import HloVizError
from ..execute.gpu.choice import why_no_gpu
from ..flags import has_pass_flags
from ..ir import Module
from ..rewrite import Step, Trace
from .arrays import arrays_for
from .inputs import read_input, trace_of
from .status import Status


def steps(flags: Namespace) -> Status:
    trace = trace_of(flags)
    for step in trace:
        print(f"Step {step.index + 1} of {len(trace)}: {step.title} ({step.pass_name})")
        if step.error is None:
            print(textwrap.indent(step.explanation, "  "))
            print(
                f"  Ops: {len(step.matched)} matched, {len(step.created)} created, {len(step.erased)} erased."
            )
            if flags.diff:
                for line in _diff(step):
                    print(f"  {line}")
            print()
    if trace.error:
        raise trace.error
    if not trace:
        print(f"No steps: nothing is rewritten by {', '.join(trace.pass_names) or 'its passes'}.")
    for line in [*_declined(trace), *trace.notes]:
        print(line)
    return Status.OK


def lower(flags: Namespace) -> Status:
    trace = trace_of(flags)
    print(str(trace.result).rstrip("\n"))
    for line in _declined(trace):
        print(line, file=sys.stderr)
    return Status.OK


def check(flags: Namespace) -> Status:
    if flags.device == "gpu" and (reason := why_no_gpu()):
        raise HloVizError(f"--device gpu is not available: {reason}")
    trace = trace_of(flags)
    options = {name: getattr(flags, name) for name in ("entry", "seed", "device", "max_ops", "max_bytes")}
    given = {name: value for name, value in options.items() if value is not None}
    arrays = arrays_for(trace.module, flags)
    report = check_trace(trace, *arrays, strict=flags.strict, progress=sys.stderr.isatty(), **given)
    print(report)
    for line in _declined(trace):
        print(line)
    finished = (verdict for step, verdict in zip(trace, report.verdicts, strict=True) if step.error is None)
    if any(verdict.status in ("different", "invalid") for verdict in finished):
        return Status.MISCOMPILE
    if trace.error:
        raise trace.error
    return Status.OK if report.ok else Status.UNCHECKED


def export(flags: Namespace) -> Status:
    from ..exporting.files import export as export_subject

    subject, chosen = _subject(flags)
    names = "mode", "theme", "scale", "transparent", "width", "bare", "slides", "source", "values"
    options = {name: getattr(flags, name) for name in names}
    change = None if flags.change is None else _change_index(flags.change, subject)
    for path in export_subject(subject, flags.output, steps=chosen, change=change, **options):
        print(path)
    if isinstance(subject, Trace) and subject.error:
        raise subject.error
    return Status.OK


def example(flags: Namespace) -> Status:
    if flags.name is None:
        print("\n".join(gallery.examples()))
    else:
        gallery.example(flags.name)  # Refuses an unknown name.
        # The file has comments and telling names, which a printed module loses.
        print((files(gallery) / f"{flags.name}.mlir").read_text(encoding="utf-8"), end="")
    return Status.OK


def _declined(trace: Trace) -> list[str]:
    return [
        f"Declined {declined.op.name} ({declined.pattern}): {declined.reason}" for declined in trace.declined
    ]


def _diff(step: Step) -> list[str]:
    before, after = str(step.before).splitlines(), str(step.after).splitlines()
    return list(difflib.unified_diff(before, after, "before", "after", n=1, lineterm=""))


def _subject(flags: Namespace) -> tuple[Module | Step | Trace, range | None]:
    """What `hlo-viz export` is to draw, and which of its steps."""
    if flags.program == "before":
        if has_pass_flags(flags):
            raise HloVizError("--program before applies no passes: drop their flags, or use --program after")
        read = read_input(flags)
        return _with_arrays(read.module if isinstance(read, Trace) else read, flags), None
    trace = trace_of(flags)
    if flags.program == "after":
        return _with_arrays(trace.result, flags), None
    trace = replace(trace, module=_with_arrays(trace.module, flags))
    if flags.step is not None:
        return trace[step_index(flags.step, trace)], None
    if flags.steps is not None:
        first, last = (step_index(number, trace) for number in flags.steps)
        return trace, range(first, last + 1)
    return trace, None


def _with_arrays(module: Module, flags: Namespace) -> Module:
    return replace(module, arguments=arrays_for(module, flags))


def _change_index(number: int, subject: Module | Step | Trace) -> int:
    if not isinstance(subject, Step):
        raise HloVizError("--change chooses within one step, so give --step too")
    count = max(len(subject.changes), 1)
    if not 1 <= number <= count:
        raise HloVizError(f"there is no change {number}: the changes of this step are 1 to {count}")
    return number - 1


def step_index(number: int, trace: Trace) -> int:
    """The index of a step, whose number counts from 1 as it does on screen."""
    if not 1 <= number <= len(trace):
        choices = f"the steps are 1 to {len(trace)}" if trace else "no rewrite applies to this program"
        raise HloVizError(f"there is no step {number}: {choices}")
    return number - 1
