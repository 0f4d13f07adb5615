"""What a GPU is told to do, in order. XLA calls these thunks, and dumps them beside the last program."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..ir import Attribute, Module, Op, Region
from ..rewrite.snapshot import Snapshot
from .xla_pipelines import XlaDump

TITLE = "kernel launches"
# On the module, each launch in words. On an op, its own.
LAUNCHES, LAUNCH = "hlo_viz.launches", "hlo_viz.launch"

_THUNK = re.compile(r"^\s*(\d+): k(\w+)\s+(?:\[[^]]*\] )?(.*)", re.M)
_INSTRUCTION = re.compile(r'profile_annotation: "([^"]*)"\s+thunk_id: (\d+)')
_SIZES = re.compile(r"(?:grid|blocks): ?[\[{]([\d, ]+)[]}].*?threads(?:/block)?: ?[\[{]([\d, ]+)[]}]")
# These hold other thunks, or only wait.
_NO_LAUNCH = re.compile(r"While|Conditional|Sequential|CommandBuffer|DynamicSlice|Async|.*Done$|Wait")
_LIBRARIES = {
    "Fft": "cuFFT",
    "Gemm": "cuBLAS",
    "CublasLtMatmul": "cuBLASLt",
    "TriangularSolve": "cuBLAS",
    "Convolution": "cuDNN",
    "CuDnn": "cuDNN",
    "CubSort": "CUB",
}
_INSIDE = {"while": ", in a loop", "if": ", in a branch", "case": ", in a branch"}
_MOST_TO_LIST = 8


class Launch(NamedTuple):
    """One thing that the GPU is told to run. `how` is a kernel's grid and threads, or the kind of call."""

    instruction: str
    how: str


def with_launches(snapshots: Iterator[Snapshot], dumps: Sequence[XlaDump]) -> Iterator[Snapshot]:
    """The snapshots, and one more that lists the launches, if XLA dumped its thunks."""
    last = None
    for last in snapshots:
        yield last
    if last and isinstance(last.module, Module) and (launches := _launches_beside(dumps[-1].file)):
        places = dict(_places(last.module.op))
        listed = [
            f"{number}. {name or 'unnamed'} ({how}{places.get(name, '')})"
            for number, (name, how) in enumerate(launches, 1)
        ]
        said = "; ".join(listed[:_MOST_TO_LIST])
        if len(listed) > _MOST_TO_LIST:
            said += f"; and {len(listed) - _MOST_TO_LIST:,} more, which their ops' boxes number"
        module = _noted(last.module, launches, listed)
        yield Snapshot(TITLE, module, "XLA", "The GPU is told to run, in this order:", lambda _: said)


def _launches_beside(last: Path) -> list[Launch]:
    found = re.fullmatch(r"(.*)\.sm_[^_]*_gpu_after_optimizations\.txt", last.name)
    if not found:
        return []
    try:
        sequence, metadata = (
            last.with_name(f"{found[1]}.thunk_{part}.txt").read_text("utf-8", "replace")
            for part in ("sequence", "metadata")
        )
    except OSError:
        return []
    names = {int(number): name for name, number in _INSTRUCTION.findall(metadata)}
    return [
        Launch(names.get(int(number), ""), _how(kind, description))
        for number, kind, description in _THUNK.findall(sequence)
        if not _NO_LAUNCH.match(kind)
    ]


def _how(kind: str, description: str) -> str:
    if sizes := _SIZES.search(description):
        grid, threads = (re.sub(r"(x1)+$", "", re.sub(r", ?", "x", each)) for each in sizes.groups())
        return f"grid {grid}, 1 thread" if threads == "1" else f"grid {grid}, {threads} threads"
    if kind in _LIBRARIES:
        return f"a call of {_LIBRARIES[kind]}"
    return re.sub(r"(?<!^)(?=[A-Z])", " ", kind.removesuffix("Start")).lower()


def _name_of(op: Op) -> str:
    """The name of an op's instruction. In a module as it was read, the op's result has it."""
    return str(op.attr("xla.name") or (op.results[0].name.partition("#")[0] if op.results else ""))


def _places(op: Op, place: str = "") -> Iterator[tuple[str, str]]:
    """Each instruction's name, with words such as ", in a loop" if it may not run exactly once."""
    if name := _name_of(op):
        yield name, place
    if op.short_name != "fusion":
        rounds = op.attr("known_trip_count")
        inside = f", in a loop of {rounds:,} rounds" if rounds else _INSIDE.get(op.short_name, "")
        for inner in (inner for block in op.blocks for inner in block.ops):
            yield from _places(inner, place if inside in place else place + inside)


def _noted(module: Module, launches: Sequence[Launch], listed: Sequence[str]) -> Module:
    notes = defaultdict(list)
    for number, each in enumerate(launches, 1):
        notes[each.instruction].append(f"launch {number}: {each.how}")
    root = _with_notes(module.op, notes)
    return replace(module, op=replace(root, attributes={**root.attributes, LAUNCHES: Attribute.of(listed)}))


def _with_notes(op: Op, notes: Mapping[str, Sequence[str]]) -> Op:
    if (name := _name_of(op)) and name in notes:
        return replace(op, attributes={**op.attributes, LAUNCH: Attribute.of("; ".join(notes[name]))})
    if not op.regions or op.name == "mhlo.fusion":
        return op
    regions = tuple(
        Region(
            tuple(replace(b, ops=tuple(_with_notes(inner, notes) for inner in b.ops)) for b in region.blocks)
        )
        for region in op.regions
    )
    return replace(op, regions=regions)
