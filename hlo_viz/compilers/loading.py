"""`viz.load_trace`: finds out which compiler wrote some dumps, and makes their trace."""

import os
from itertools import islice
from pathlib import Path

from ..errors import HloVizError
from ..mlir.reading.archives import files_in, unpacked
from ..mlir.reading.other_formats import other_format
from ..mlir.tools.tool import TIMEOUT, Tool, ToolName, find_tool
from ..options import in_python
from ..rewrite import Trace
from .mlir_dumps import MlirDump, dumps_at, has_several
from .mlir_log import trace_mlir_log
from .xla import trace_xla_dumps
from .xla_dumps import choose_module, modules_at

_MOST_FILES_SEARCHED = 20


def load_trace(
    path: str | os.PathLike[str],
    tool: ToolName | None = None,
    *,
    module: int | str | None = None,
    timeout: float = TIMEOUT,
) -> Trace:
    """A trace from a folder of XLA's dumps, a log of MLIR's passes, or its tree of files.

    Each may be packed, as for `viz.load`, and a log may be among up to 20 other files. `module` chooses among
    the modules of XLA's folder, or the programs of a log, by number or name. `tool` names a program like
    mlir-opt, which then reads each dump in at most `timeout` seconds. A dump that is damaged or cut short, a
    crash and a failed pass each end the trace with a failed step.

    In a folder of XLA's:
    - The path of one of its files opens that file's module and run. Of several runs, the last opens. Only
      the files' times tell the runs apart, so copy such a folder with `cp -p`, or its trace is one step.
    - Protos are read as text is. HTML and DOT dumps are only pictures, and can't be read.
    - Passes that left no dump share a step such as "passes before fusion". Deleting the dumps that repeat the
      one before changes nothing.

    In a log of MLIR's:
    - Warnings, colour codes, and the timestamps and indents that a CI service adds are skipped.
    - Generic form needs no tool, unless a vector or a memref has a foreign element type.
    - A dump of a function or an inner module goes back into its module, and one pass on many functions is one
      step. With --mlir-print-ir-module-scope, there is a step for each function.
    - A step also holds the work of any passes before it that were not dumped. Where a pass runs inner
      passes, each of those is a step. Its own work between them is a step too, if the log has their "before"
      dumps. `inline` is one step.
    - A dump that can't be read shares a step with the next that can, within 20 passes. That happens in IREE's
      logs, which can't read back a `vm.cond_fail` whose message has quotes.
    - The program that IREE compiles on the side, to evaluate constants, is the log's second program.
    - Each dump may have 256 MB, and the log any size.
    """
    if not isinstance(path, str | os.PathLike) or "\n" in str(path):
        raise HloVizError("load_trace takes the path of a file or folder: save a log's text to a file first")
    reader = None if tool is None else find_tool(tool, timeout)
    place = Path(os.path.expanduser(path))
    if not os.path.exists(place):
        raise HloVizError(f"there is no file or folder {path}")
    with unpacked(place) as (content, name):
        return _trace_at(content, name, module, reader)


def holds_steps(path: Path) -> bool:
    """Whether a path is for `load_trace`: a folder, a log of several dumps, or an archive of either."""
    with unpacked(path) as (content, _):
        return content.is_dir() or has_several(dumps_at(content))


def _trace_at(place: Path, name: str, module: int | str | None, reader: Tool | None) -> Trace:
    if modules := modules_at(place):
        return trace_xla_dumps(choose_module(modules, module, name))
    if dumps := list(dumps_at(place)) or _dumps_of_the_only_log(place, name):
        return trace_mlir_log(dumps, reader, module)
    if place.is_file() and not place.stat().st_size:
        raise HloVizError(
            f"{name} is empty. MLIR's tools write their dumps to standard error: save it with 2>"
        )
    if kind := _other_format(place):
        raise HloVizError(f"{name} is {kind}")
    raise HloVizError(
        f"{name} holds no dumps. MLIR's tools write them to standard error with --mlir-print-ir-after-all, "
        "and XLA to a folder with --xla_dump_to=FOLDER --xla_dump_hlo_pass_re=.*\n"
        + in_python("For a single program, use viz.load.", "For a single program, name its file.")
    )


def _dumps_of_the_only_log(folder: Path, name: str) -> list[MlirDump]:
    """The dumps of the one log in a folder of a few files, such as a bug report."""
    files = list(islice(files_in(folder), _MOST_FILES_SEARCHED + 1))
    logs = [file for file in files if any(dumps_at(file))] if len(files) <= _MOST_FILES_SEARCHED else []
    if len(logs) > 1:
        listed = "".join(f"\n  {log.relative_to(folder)}" for log in logs)
        raise HloVizError(f"{name} holds {len(logs)} logs. Unpack it if it is packed, and name one:{listed}")
    return list(dumps_at(logs[0])) if logs else []


def _other_format(place: Path) -> str | None:
    if not place.is_file():
        return None
    with place.open("rb") as opened:
        return other_format(opened.read(1000))
