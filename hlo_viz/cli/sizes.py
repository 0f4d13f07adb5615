"""The subcommands that say how much a program computes, and how much memory it holds."""

from argparse import Namespace

from ..errors import HloVizError
from ..flags import has_pass_flags
from ..ir import Module
from ..ir.cost import cost as cost_of
from ..ir.memory import memory as memory_of
from ..rewrite import Trace
from .inputs import read_input, trace_of
from .status import Status


def cost(flags: Namespace) -> Status:
    print(cost_of(_program(flags)))
    return Status.OK


def memory(flags: Namespace) -> Status:
    print(memory_of(_program(flags), flags.entry))
    return Status.OK


def _program(flags: Namespace) -> Module:
    """The program to measure. One that is given alone is taken as it is, unless passes are named."""
    read = trace_of(flags) if has_pass_flags(flags) else read_input(flags)
    if not isinstance(read, Trace):
        if flags.step:
            raise HloVizError("one program has no steps: name the passes to apply, or drop --step")
        return read
    if flags.step is None:
        return read.result
    if not 0 <= flags.step <= len(read):
        raise HloVizError(f"there is no step {flags.step}: give 1 to {len(read)}, or 0 for the first program")
    return read[flags.step - 1].after if flags.step else read.module
