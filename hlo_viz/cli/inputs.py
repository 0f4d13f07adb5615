"""From the files on a command line to a program, or to a trace."""

import sys
from argparse import Namespace
from pathlib import Path

from ..compilers.loading import holds_steps, load_trace
from ..compilers.mlir_dumps import dumps_in, has_several
from ..compilers.mlir_log import trace_mlir_log
from ..errors import HloVizError
from ..flags import has_pass_flags, tool_of, tool_options, trace_as_flagged
from ..ir import Module
from ..mlir.reading.limits import MAX_INPUT_BYTES, require_size
from ..mlir.reading.programs import load, read_bytes
from ..rewrite import Trace
from ..rewrite.matching.comparing import compare


def read_input(flags: Namespace) -> Module | Trace:
    """The program, or a trace if the input holds the steps itself: a dump, a log, or several programs."""
    first, *later = flags.files
    piped = b""
    if "-" in flags.files:
        piped = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
        require_size(len(piped), "<stdin>")
    is_log = not later and _holds_steps(first, piped, flags)
    if flags.module is not None and not is_log:
        raise HloVizError(
            "--module would do nothing: it chooses among the programs of a log or a dump folder"
        )
    if not later and not is_log:
        return _program(first, piped, flags)
    if has_pass_flags(flags):
        holder = "the files are compared" if later else f"{first} holds its own steps"
        raise HloVizError(f"{holder}, so no passes apply: drop their flags")
    if later:
        titles = [f"{a} to {b}" for a, b in zip(flags.files, later, strict=False)]
        return compare(*(_program(name, piped, flags) for name in flags.files), titles=titles)
    if first == "-":
        return trace_mlir_log(list(dumps_in(piped, "<stdin>")), tool_of(flags), flags.module)
    return load_trace(first, module=flags.module, **tool_options(flags))


def trace_of(flags: Namespace) -> Trace:
    read = read_input(flags)
    return read if isinstance(read, Trace) else trace_as_flagged(read, flags)


def _holds_steps(name: str, piped: bytes, flags: Namespace) -> bool:
    """Whether a file or folder holds steps. With --chunk, a log is only a file of several programs."""
    if name == "-":
        return flags.chunk is None and has_several(dumps_in(piped, "<stdin>"))
    path = Path(name).expanduser()
    return holds_steps(path) if flags.chunk is None else path.is_dir()


def _program(name: str, piped: bytes, flags: Namespace) -> Module:
    if name == "-":
        return read_bytes(piped, "<stdin>", flags.chunk, tool_of(flags))
    return load(name, chunk=flags.chunk, **tool_options(flags))
