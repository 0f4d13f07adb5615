"""Traces of what XLA did: from a folder of its dumps, or by having it compile a JAX function."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import HloVizError
from ..mlir.from_jax import concrete_arguments, lower_to_stablehlo
from ..mlir.hlo.reader import HloReader
from ..mlir.reading.limits import require_size
from ..mlir.xla import CpuProgram
from ..progress import with_progress
from ..rewrite import Trace
from ..rewrite.snapshot import Snapshot
from ..rewrite.whole_module import trace_snapshots
from .xla_dumps import Dump, DumpedModule, modules_at
from .xla_passes import in_xlas_terms, purpose_of


def trace_xla(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Trace:
    """What XLA's passes do to a JAX function as it is compiled for the CPU, a step for each that changed it.

    The arguments are those of `from_jax`. `viz.check` ends by running the real executable.
    """
    code = lower_to_stablehlo(function, args, kwargs, "trace_xla")
    with tempfile.TemporaryDirectory(prefix="hlo_viz_") as folder:
        executable = CpuProgram(code, dump_to=folder)
        # Any later ones are small modules that XLA compiled along the way.
        snapshots = _snapshots(modules_at(Path(folder))[0].dumps, concrete_arguments(args, kwargs))
        return replace(trace_snapshots(snapshots), executable=executable)


def trace_xla_dumps(module: DumpedModule) -> Trace:
    trace = trace_snapshots(_snapshots(module.dumps))
    if any(dump.pipeline for dump in module.dumps):
        return trace
    return replace(trace, notes=("For a step for each pass, dump with --xla_dump_hlo_pass_re=.* as well.",))


def _snapshots(dumps: Sequence[Dump], arguments: tuple[object, ...] = ()) -> Iterator[Snapshot]:
    reader, earlier = HloReader(), None
    for dump in with_progress(dumps, "Reading dump"):
        name, group = dump.pass_name, dump.pipeline.replace("_", " ") or "XLA"
        unnamed = f"passes {dump.moment}" if dump.pipeline or len(dumps) > 2 else "all passes"
        try:
            text = _text(dump.file)
            if text == earlier:
                continue
            module = replace(reader.read(text, str(dump.file)), arguments=arguments)
        except HloVizError as error:
            yield Snapshot(name or unnamed, error, group)
            return
        # The scheduler is no pass, and leaves no dump of its own.
        if dump.follows_one_pass and not name and _is_scheduled(text) and not _is_scheduled(earlier or ""):
            name = "scheduling"
        earlier = text
        actor = f"XLA's {name} pass" if name else "Passes that left no dump of their own"
        purpose = purpose_of(name)
        yield Snapshot(
            name or unnamed, module, group, f"{purpose} Here it" if purpose else actor, in_xlas_terms
        )


def _is_scheduled(text: str) -> bool:
    return "is_scheduled=true" in text[: text.find("\n")]


def _text(file: Path) -> str:
    try:
        require_size(file.stat().st_size, str(file))
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise HloVizError(f"can't read {file}: {error.strerror}") from None
