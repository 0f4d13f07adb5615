"""`viz.memory`: the most bytes that a program holds at once, and the arrays that hold them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

from ..errors import HloVizError
from ..options import advice
from .buffers import Place, outline_of
from .collector import collector_paused
from .devices import is_for_one_of_many
from .liveness import Array, Liveness
from .module import Module
from .nodes import Op, Value
from .phrases import type_in_words
from .tables import MOST_ROWS, amount, line_of, op_title, table

_BASES = {
    "liveness": "From liveness: an array lives from its op to its last use. A compiler may fuse and reorder.",
    "XLA": "From XLA's buffer assignment: the arguments, results and temporaries that it reserves.",
}
# A smaller part of the peak is not worth a word.
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Memory:
    """The most bytes that a program holds at once, and the arrays that hold them. It prints as a table.

    `live` are the arrays at the fullest moment, largest first, and `op` runs then. `moments` has the op of
    each moment, and `totals` its bytes. Each of `arrays` lives from moment `start` to moment `end`. With XLA
    as the `basis`, `peak` is what XLA reserves, which may be more than any total.

    `constants` counts the bytes of constants, which are part of the program and not of the peak. `unknown`
    has a phrase for each thing that could not be counted.
    """

    peak: int
    basis: Literal["liveness", "XLA"]
    moment: int
    live: tuple[Array, ...]
    arrays: tuple[Array, ...]
    moments: tuple[Op, ...]
    totals: tuple[int, ...]
    constants: int
    unknown: tuple[str, ...]
    is_per_device: bool = False

    @property
    def op(self) -> Op:
        return self.moments[self.moment]

    def __repr__(self) -> str:
        return f"<Memory: {amount(self.peak)} at the peak, from {self.basis}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        place = f" ({line_of(self.op)})" if self.op.source else ""
        where = f"{op_title(self.op)}{place}, op {self.moment + 1:,} of {len(self.moments):,}"
        rows = [
            (
                amount(each.bytes),
                shape_of(each),
                title_of(each),
                each.scope,
                "" if each.is_argument else line_of(each.op, each.line),
            )
            for each in self.live[:MOST_ROWS]
        ]
        if rest := self.live[MOST_ROWS:]:
            rows.append((amount(sum(each.bytes for each in rest)), f"{len(rest):,} more", "", "", ""))
        lines = [f"Peak{' on each device' if self.is_per_device else ''}: {amount(self.peak)}, at {where}."]
        lines += table(("bytes", "array", "made by", "scope", "line"), rows)
        name = folding([self.live], MOST_ROWS)
        sizes = sizes_by(name, self.live)
        if len(sizes) > 1 and sum(each.bytes for each in rest) > _NOTABLE_SHARE * self.peak:
            counts = Counter(map(name, self.live))
            groups = [
                (amount(size), f"{counts[group]:,}", group) for group, size in sizes.most_common(MOST_ROWS)
            ]
            if others := sizes.most_common()[MOST_ROWS:]:
                size, count = sum(size for _, size in others), sum(counts[group] for group, _ in others)
                groups.append((amount(size), f"{count:,}", f"{len(others):,} more"))
            lines += ["", "Added up:", *table(("bytes", "arrays", "of"), groups, 2)]
        lines.append(_BASES[self.basis])
        if self.basis == "liveness" and any(each.op.info.broadcasts for each in self.live[:2]):
            lines.append(
                "XLA seldom stores a broadcast: for what it reserves, measure viz.trace_xla(...).result."
            )
        if (spare := self.peak - self.totals[self.moment]) > _NOTABLE_SHARE * self.peak:
            lines.append(f"Of that, {amount(spare)} holds no array at this moment.")
        if self.constants > _NOTABLE_SHARE * self.peak:
            lines.append(f"Constants are part of the program, and take {amount(self.constants)} more.")
        unknown = list(self.unknown[:3])
        if len(self.unknown) > 3:
            unknown.append("…")
        unknown.append("what a kernel or the runtime needs for itself")
        return "\n".join([*lines, f"Not known: {'; '.join(unknown)}."])


def memory(module: Module, entry: str | None = None) -> Memory:
    """The peak of a run of `@main`, or of the function named `entry`, from its shapes alone.

    For the last program of an XLA trace it follows XLA's buffer assignment. For any other it follows
    liveness, whose rules `help("hlo_viz.ir.liveness")` lists.
    """
    if not isinstance(module, Module):
        raise HloVizError(
            "memory takes a module, such as trace.result or viz.from_jax(f, *args), "
            f"but got {type_in_words(module)}"
        )
    function = entry_of(module, entry)
    buffers = module.buffers if function is module.functions.get("main") else None
    if not buffers or buffers.outline != outline_of(module.op):
        return measured(module, function)
    arguments, places = function.regions[0].block.arguments, dict[Value, Place]()
    if len(arguments) == len(buffers.arguments):
        places.update(zip(arguments, buffers.arguments.values(), strict=True))
    else:  # jit gives XLA only the arguments that are used.
        places.update(
            (each, buffers.arguments[each.name]) for each in arguments if each.name in buffers.arguments
        )
    for ordinal, op in enumerate(module.walk()):
        for index, value in enumerate(op.results):
            if place := buffers.results.get((ordinal, index)):
                places[value] = place
    return measured(module, function, places, buffers.reserved)


def entry_of(module: Module, name: str | None = None) -> Op:
    """The function of this name. With none, `main`, or else the only public function."""
    defined = {each: op for each, op in module.functions.items() if op.regions[0].blocks}
    public = [each for each, op in defined.items() if op.attr("sym_visibility") != "private"]
    candidates = public or list(defined)
    usual = candidates[0] if len(candidates) == 1 and "main" not in defined else "main"
    chosen = name or usual
    if chosen not in defined:
        names = ", ".join(list(defined)[:10])
        others = (
            f"it has {names}{advice('; choose one with {}', entry=...)}"
            if names
            else "it has none with a body"
        )
        raise HloVizError(f"the module has no function @{chosen}: {others}")
    return defined[chosen]


@collector_paused()
def measured(
    module: Module, function: Op, places: dict[Value, Place] | None = None, reserved: int = 0
) -> Memory:
    """The memory of one function: by liveness, or by a compiler's `places` and what it `reserved`."""
    found = Liveness(function, module.functions, places)
    count = len(found.moments)
    arrays = [array for array in found.arrays if array.start <= array.end]
    changes = [0] * (count + 1)
    for array in arrays:
        array.end = min(array.end, count - 1)
        changes[array.start] += array.bytes
        changes[array.end + 1] -= array.bytes
        if module.python_lines and (source := array.op.source) and not array.is_argument:
            array.line = module.python_lines.get((source.file, source.line), "")
    totals = tuple(accumulate(changes[:count]))
    moment = totals.index(max(totals))
    live = sorted(
        (array for array in arrays if array.start <= moment <= array.end), key=lambda each: -each.bytes
    )
    return Memory(
        peak=totals[moment] if places is None else reserved,
        basis="liveness" if places is None else "XLA",
        moment=moment,
        is_per_device=is_for_one_of_many(module.op, module.functions.get("main")),
        live=tuple(live),
        arrays=tuple(arrays),
        moments=tuple(found.moments),
        totals=totals,
        constants=sum(found.constants.values()),
        unknown=tuple(found.unknown),
    )


def shape_of(array: Array) -> str:
    return f"{'x'.join(map(str, array.shape))} {array.value.type.element}".strip()


def title_of(array: Array) -> str:
    return f"argument {array.value.name}" if array.is_argument else op_title(array.op)


def sizes_by(name: Callable[[Array], str], arrays: Sequence[Array]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for array in arrays:
        sizes[name(array)] += array.bytes
    return sizes


def folding(peaks: Sequence[Sequence[Array]], most: int) -> Callable[[Array], str]:
    """The way to name groups that best splits the arrays at some peaks into `most`.

    Scopes are tried from the outside in, also with numbered ones as one, and then lines, ops and shapes.
    """

    def by_scope(depth: int, has_numbers: bool) -> Callable[[Array], str]:
        def name(array: Array) -> str:
            path = "/".join(array.scopes[:depth])
            path = unnamed if path in ("", "forward") else path
            return path if has_numbers else re.sub(r"\d+", "*", path)

        return name

    def by_line(array: Array) -> str:
        return array.line or line_of(array.op) or "no line"

    def by_shape(array: Array) -> str:
        return f"{array.op.short_name} {shape_of(array)}"

    made = [array for arrays in peaks for array in arrays if not array.is_argument]
    total = sum(array.bytes for array in made) or 1
    outermost = {array.scopes[0] for array in made if array.scopes}
    unnamed = "forward" if outermost and outermost <= {"forward", "backward", "recomputed"} else "no scope"

    def faults(name: Callable[[Array], str]) -> float:
        """The share of the largest group, or of all that are left over, or at least a half."""
        sizes = [size for _, size in sizes_by(name, made).most_common()] or [0]
        return max(0.5, sizes[0] / total, 2 * sum(sizes[most - 1 :]) / total)

    depths = range(1, min(max((len(array.scopes) for array in made), default=0), 6) + 1)
    scoped = [by_scope(depth, has_numbers) for depth in depths for has_numbers in (True, False)]
    best = min(scoped, key=faults, default=by_line)
    if faults(best) > 0.9:
        best = min((by_line, by_shape), key=faults)
    return lambda array: "arguments" if array.is_argument else best(array)
