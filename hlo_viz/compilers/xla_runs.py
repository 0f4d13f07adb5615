"""Keeps apart the runs that dumped into one folder.

XLA numbers modules and files from the start in each process, and clears nothing. So a later run writes
over the files whose names it shares, and leaves the others among its own.
"""

from collections import defaultdict
from pathlib import Path

from .xla_files import DumpFile

# No process starts and compiles in less, and a copy of a folder seldom pauses for so long.
_SECONDS_BETWEEN_RUNS = 0.1
_CURE = "Empty the folder before each run."


def one_run(
    files: list[DumpFile], options: dict[str, str] | None, given: Path
) -> tuple[list[DumpFile], list[str]]:
    """The dumps of one module that one run wrote, in order, and notes on the choice.

    It is the run that the `given` file belongs to, or else the last. `options` are the last run's flags.
    """
    runs: defaultdict[tuple[int, Path], list[DumpFile]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file.order):
        runs[file.stamp, file.path.parent].append(file)
    if len(runs) > 1:
        for run in runs.values():
            if any(file.path == given for file in run):
                return run, []
        last = max(runs.values(), key=lambda run: (run[0].stamp, _time(run[0])))
        choice = "To open another, give the path of one of its files."
        return last, [f"The folder holds {len(runs)} runs of this module, and this is the last. {choice}"]
    (run,) = runs.values()
    return _without_leftovers(run, options)


def _without_leftovers(
    files: list[DumpFile], options: dict[str, str] | None
) -> tuple[list[DumpFile], list[str]]:
    ends = [file for file in files if file.number is None]
    is_from_last_run = f"The folder was dumped into by several runs, and this is the last. {_CURE}"
    if fresh := _written_last(files):
        return fresh, [is_from_last_run]
    if ends and ends != files and options is not None and "xla_dump_hlo_pass_re" not in options:
        return ends, [is_from_last_run]
    if _has_repeats(files):
        problem = "The folder was dumped into by several runs, and its files' times don't tell them apart"
        return ends or files[:1], [f"{problem}, so the passes' own dumps are left out. {_CURE}"]
    return files, []


def _written_last(files: list[DumpFile]) -> list[DumpFile] | None:
    """The last run's files, if the times show an earlier run. A copy has times that tell of no run."""
    start = _time(files[0])
    fresh = [file for file in files if _time(file) >= start]
    stale = [file for file in files if _time(file) < start - _SECONDS_BETWEEN_RUNS]
    if not stale or len(fresh) + len(stale) < len(files) or _has_repeats(fresh):
        return None
    times = list(map(_time, fresh))
    numbers = [file.number for file in fresh if file.number is not None]
    return fresh if numbers[:1] == [0] and times == sorted(times) else None


def _has_repeats(files: list[DumpFile]) -> bool:
    return len({file.order for file in files}) < len(files)


def _time(file: DumpFile) -> float:
    return file.path.stat().st_mtime
