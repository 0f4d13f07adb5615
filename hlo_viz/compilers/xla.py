"""Traces of what XLA did, from a folder of its dumps."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import HloVizError
from ..mlir.hlo.protos import text_of_proto
from ..mlir.hlo.reader import HloReader
from ..mlir.reading.archives import name_of
from ..mlir.reading.limits import MAX_INPUT_BYTES, require_size
from ..progress import with_progress
from ..rewrite import Trace
from ..rewrite.pass_run import PassRun
from ..rewrite.snapshot import Snapshot
from ..rewrite.whole_module import trace_snapshots
from .xla_buffers import assignment_beside, with_buffers
from .xla_dumps import DumpedModule
from .xla_launches import with_launches
from .xla_passes import in_xlas_terms, purpose_of
from .xla_pipelines import XlaDump


def trace_xla_dumps(module: DumpedModule) -> Trace:
    snapshots = with_launches(snapshots_of(module.dumps, HloReader()), module.dumps)
    return replace(trace_snapshots(snapshots), notes=module.notes)


def snapshots_of(dumps: Sequence[XlaDump], reader: HloReader) -> Iterator[Snapshot]:
    """The program after each dump that differs from the one before, under the name of its pass."""
    earlier = None
    for dump in with_progress(dumps, "Reading dump"):
        name, group = dump.pass_name, dump.pipeline.replace("_", " ") or "XLA"
        unnamed = f"passes {dump.moment}" if dump.pipeline or len(dumps) > 2 else "all passes"
        try:
            text, assignment = _text(dump.file), assignment_beside(dump.file)
            if text == earlier and not assignment:
                continue
            module = with_buffers(reader.read(text, name_of(dump.file)), assignment)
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
            name or unnamed,
            module,
            group,
            f"{purpose} Here it" if purpose else actor,
            in_xlas_terms,
            PassRun("xla"),
        )


def _is_scheduled(text: str) -> bool:
    return "is_scheduled=true" in text[: text.find("\n")]


def _text(file: Path) -> str:
    name = name_of(file)
    try:
        size = file.stat().st_size
        require_size(size, name)
        if not size:
            raise HloVizError(f"{name} is empty, as XLA leaves a dump when the disk is full")
        if file.suffix == ".txt":
            return file.read_text(encoding="utf-8", errors="replace")
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as opened:
            data = opened.read(MAX_INPUT_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise HloVizError(f"can't read {name}: {getattr(error, 'strerror', None) or error}") from None
    require_size(len(data), name)
    return text_of_proto(data, name)
