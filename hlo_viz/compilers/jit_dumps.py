"""Has the worker process compile a program with dumps, in a folder that lasts only while they are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import HloVizError
from ..mlir import machine_code
from ..mlir.compilation import Compilation
from ..mlir.gpu_cards import compile_for_card
from ..mlir.machine_code import Shardings
from ..mlir.tools.scratch import require_room, scratch_folder
from ..mlir.worker import WorkerLost, run_isolated
from ..mlir.xla import XLA_SECONDS
from ..rewrite.snapshot import Snapshot
from .jit_constants import LEFT_OUT, PROTO, ConstantsReader
from .xla import snapshots_of
from .xla_dumps import modules_at
from .xla_launches import with_launches
from .xla_pipelines import XlaDump

# All that XLA_FLAGS could have set otherwise.
_DUMPING = {
    "xla_enable_dumping": True,
    "xla_dump_hlo_as_text": True,
    "xla_dump_hlo_pass_re": ".*",
    "xla_dump_hlo_pipeline_re": ".*",
    "xla_dump_hlo_module_re": ".*",
    "xla_dump_max_hlo_modules": -1,
    "xla_dump_large_constants": False,
    "xla_dump_compress_protos": False,
    "xla_dump_disable_metadata": False,
    "xla_dump_include_timestamp": False,
    "xla_dump_hlo_to_subfolder": False,
    "xla_dump_hlo_snapshots": False,
    "xla_dump_hlo_as_dot": False,
    "xla_dump_hlo_as_html": False,
}
_LAST = "after_optimizations.txt"


class Dumped(NamedTuple):
    snapshots: Iterator[Snapshot]
    notes: tuple[str, ...] = ()
    shardings: Shardings | None = None


@contextmanager
def dumped(compilation: Compilation, has_large_constants: bool, target: str = "cpu") -> Iterator[Dumped]:
    """Compiles, and gives a snapshot for each dump. If XLA fails in a pass, the last is that error."""
    with scratch_folder() as folder:
        reader = ConstantsReader()
        with reader.watching(folder):
            outcome = _compile(compilation, target, folder, has_large_constants)
        failure = outcome if isinstance(outcome, HloVizError) else None
        require_room(folder)
        # Any later ones are small modules that XLA compiled along the way.
        dumps = [dump for module in modules_at(folder)[:1] for dump in module.dumps]
        has_ended = any(dump.file.name.endswith(_LAST) for dump in dumps)
        if failure and not dumps:
            raise failure
        # XLA only logs that it could not write a file, and deleting the protos has made room since.
        if not failure and not (has_ended and _are_whole(dumps, folder)):
            raise HloVizError(
                f"the disk is full, and XLA could not write all its dumps to {folder.parent}. "
                "Free some room, or set TMPDIR to another disk"
            )
        if has_large_constants or not any(LEFT_OUT.encode() in dump.file.read_bytes() for dump in dumps):
            snapshots = with_launches(snapshots_of(dumps, reader), dumps)
            if isinstance(outcome, Shardings):
                yield Dumped(snapshots, (), outcome)
            elif has_ended:
                yield Dumped(snapshots, (f"There is no machine code: {outcome}",))
            else:
                yield Dumped(_ending_in(outcome, snapshots))
            return
    # A pass made a large constant out of small ones.
    with dumped(compilation, True, target) as again:
        yield again


def _are_whole(dumps: Sequence[XlaDump], folder: Path) -> bool:
    """Whether XLA wrote every file to its end. A proto that is still there was cut short."""
    has_proto = any(folder.glob(f"*{PROTO}"))
    return not has_proto and all(dump.file.read_bytes().rstrip().endswith(b"}") for dump in dumps)


def _compile(
    compilation: Compilation, target: str, folder: Path, with_protos: bool
) -> Shardings | HloVizError:
    dumping = {**_DUMPING, "xla_dump_to": str(folder), "xla_dump_hlo_as_proto": with_protos}
    job = machine_code.load if target == "cpu" else partial(compile_for_card, target)
    try:
        return run_isolated(job, compilation, dumping, seconds=XLA_SECONDS, scratch=folder)
    except WorkerLost as error:
        return HloVizError(f"XLA {error}")
    except HloVizError as error:
        return error


def _ending_in(failure: HloVizError, snapshots: Iterator[Snapshot]) -> Iterator[Snapshot]:
    for snapshot in snapshots:
        if isinstance(snapshot.module, HloVizError):  # XLA did not live to finish that dump.
            break
        yield snapshot
    yield Snapshot("a later pass", failure, "XLA")
