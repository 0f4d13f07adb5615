"""`viz.load_trace`: tells which compiler wrote a dump."""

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

_FILES_OF_A_REPORT = 20


def load_trace(
    path: str | os.PathLike[str],
    tool: ToolName | None = None,
    *,
    module: int | str | None = None,
    timeout: float = TIMEOUT,
) -> Trace:
    """A trace from a folder of XLA's dumps, a log of MLIR's passes, or its tree of files. Each may be packed.

    `module` chooses among the modules of XLA's folder, or the programs of a log, by number or name.
    `tool` names a program like mlir-opt, which then reads each dump in at most `timeout` seconds.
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
    """Whether it is for `load_trace`: a folder, a log of several dumps, or an archive of either."""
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
    """A bug report is a few files, such as a program, a script and their log."""
    files = list(islice(files_in(folder), _FILES_OF_A_REPORT + 1))
    logs = [file for file in files if any(dumps_at(file))] if len(files) <= _FILES_OF_A_REPORT else []
    if len(logs) > 1:
        listed = "".join(f"\n  {log.relative_to(folder)}" for log in logs)
        raise HloVizError(f"{name} holds {len(logs)} logs. Unpack it if it is packed, and name one:{listed}")
    return list(dumps_at(logs[0])) if logs else []


def _other_format(place: Path) -> str | None:
    if not place.is_file():
        return None
    with place.open("rb") as opened:
        return other_format(opened.read(1000))
