"""Says whose work each of XLA's dumps holds, from the names of the pipelines and passes around it."""

import filecmp
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .xla_files import DumpFile

_START = "pipeline-start"
_EVERYTHING = (".*", ".+", ".")


class XlaDump(NamedTuple):
    """A dump, with the pass whose work it holds. `pass_name` is empty if that is not one known pass."""

    file: Path
    pipeline: str = ""
    pass_name: str = ""
    # Where the dump was taken, as in "before fusion".
    moment: str = ""
    # Every pass that changed something since the dump before left a dump.
    follows_one_pass: bool = False


def attributed(files: list[DumpFile], options: dict[str, str] | None) -> Iterator[XlaDump]:
    """Lays each dump of one run on its pass. `options` are the run's flags, if XLA noted them."""
    has_every_pass = _has_every_pass(files, options)
    has_every_pipeline = (options or {}).get("xla_dump_hlo_pipeline_re", ".*") in _EVERYTHING
    missing = missing_dumps(files)
    for index, file in enumerate(files):
        previous = files[max(index - 1, 0)]
        is_complete = (
            has_every_pass
            and (previous.number is not None or file.number is not None)
            and file not in missing
            and (has_every_pipeline or (previous.pipeline == file.pipeline and file.after != _START))
        )
        moment = f"before {file.before}" if file.before else f"after {file.after}"
        if file.number is None:
            yield XlaDump(file.path, "", "", "at the start" if file.is_first else "at the end", is_complete)
        elif file.after != _START:
            is_known = is_complete or file.after == previous.before
            yield XlaDump(file.path, file.pipeline, file.after if is_known else "", moment, is_complete)
        elif (end := _end_of_running_pass(files, index)) and (is_complete or end.after == previous.before):
            yield XlaDump(file.path, end.pipeline, end.after, moment, is_complete)
        else:
            yield XlaDump(file.path, file.pipeline, "", moment, is_complete)


def missing_dumps(files: list[DumpFile]) -> dict[DumpFile, int]:
    """How many of the dumps that XLA numbered are not there, by the dump that follows them.

    Most of XLA's dumps repeat the one before. A folder with no repeat was rid of those, and lacks nothing.
    """
    missing = {
        later: later.number - earlier.number - 1
        for earlier, later in pairwise(files)
        if earlier.number is not None and later.number is not None and later.number > earlier.number + 1
    }
    repeats = (filecmp.cmp(a.path, b.path, shallow=False) for a, b in pairwise(files) if b.number is not None)
    return missing if missing and any(repeats) else {}


def _end_of_running_pass(files: list[DumpFile], index: int) -> DumpFile | None:
    """The dump after the pass that runs the pipeline which starts at `index`, if a pass does.

    Such a pass has done its own work by then, and XLA names it only when it ends.
    """
    outer = {file.pipeline for file in files[:index] if file.after == _START}
    inner = set()
    for file in files[index:]:
        if file.after == _START:
            inner.add(file.pipeline)
        elif file.pipeline in outer and file.pipeline not in inner:
            return None if file.after in inner else file
    return None


def _has_every_pass(files: list[DumpFile], options: dict[str, str] | None) -> bool:
    """Whether XLA was told to dump after every pass.

    With a narrower pattern than `.*`, a dump named after a pass also holds the work of those before it.
    """
    if options and "xla_dump_hlo_pass_re" in options:
        return options["xla_dump_hlo_pass_re"] in _EVERYTHING
    passes = [file.after for file in files if file.after]
    return passes[:1] == [_START] and passes.count(_START) > 2
