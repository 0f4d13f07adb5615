"""`viz.load_trace`: tells which compiler wrote a dump."""

import os
from pathlib import Path

from ..errors import HloVizError
from ..mlir.tools.tool import TIMEOUT, ToolName, find_tool
from ..rewrite import Trace
from .mlir_dumps import dumps_at
from .mlir_log import trace_mlir_log
from .xla import trace_xla_dumps
from .xla_dumps import choose_module, modules_at


def load_trace(
    path: str | os.PathLike[str],
    tool: ToolName | None = None,
    *,
    module: int | str | None = None,
    timeout: float = TIMEOUT,
) -> Trace:
    """A trace from a folder of XLA's dumps, a log of MLIR's passes, or its tree of files.

    `module` chooses among the modules of XLA's folder, by number or name.
    `tool` names a program like mlir-opt, which then reads each dump in at most `timeout` seconds.
    """
    if not isinstance(path, str | os.PathLike) or "\n" in str(path):
        raise HloVizError("load_trace takes the path of a file or folder: save a log's text to a file first")
    reader = None if tool is None else find_tool(tool, timeout)
    place = Path(os.path.expanduser(path))
    if not os.path.exists(place):
        raise HloVizError(f"there is no file or folder {path}")
    if modules := modules_at(place):
        return trace_xla_dumps(choose_module(modules, module, path))
    if module is not None:
        raise HloVizError(f"{path} holds no dumps of XLA, so there is no module to choose")
    if dumps := list(dumps_at(place)):
        return trace_mlir_log(dumps, reader)
    raise HloVizError(
        f"{path} holds no dumps. MLIR's tools write them to standard error with --mlir-print-ir-after-all, "
        "and XLA to a folder with --xla_dump_to=FOLDER --xla_dump_hlo_pass_re=.*"
    )
