"""`hlo-viz reduce`: cuts a wrong step down, and writes its bug report."""

from argparse import Namespace

from ..checking import check
from ..reducing import reduce as reduce_trace
from .arrays import arrays_for
from .inputs import trace_of
from .programs import step_index
from .status import Status


def reduce(flags: Namespace) -> Status:
    trace = trace_of(flags)
    step = None if flags.step is None else step_index(flags.step, trace)
    small = reduce_trace(trace, step, arrays=arrays_for(trace.module, flags), entry=flags.entry)
    print(*small.notes, "", small.module, check(small, strict=step is not None, progress=False), sep="\n")
    if flags.output:
        from ..exporting.files import export

        print(*export(small, flags.output, values=flags.values or None), sep="\n")
    return Status.OK
