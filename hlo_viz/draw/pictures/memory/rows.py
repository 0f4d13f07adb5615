"""The rows of the memory picture: the largest arrays, or where they are many, their scopes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from ....ir import Graph
from ....ir.liveness import Array
from ....ir.memory import Memory, folding, shape_of, title_of
from ....ir.phrases import counted
from ....ir.tables import amount, line_of
from ....numpy_code import summarise
from ....numpy_code.shortening import weight_of
from ....rewrite import Step

MOST_ROWS = 8
LABEL_LENGTH = 29
# Arrays have rows of their own if these then hold this share of what the program makes, at both peaks.
_MOST_OF_THE_PEAK = 0.8
# A smaller array is not worth a row.
_LEAST_SHARE = 0.01
_SHORT = {"dot_general": "dot", "exponential": "exp", "convolution": "conv"}
_OTHERS, _ARGUMENTS = "the others", "arguments"


@dataclass
class MemoryRow:
    """One bar of the picture.

    `sides` has its arrays before the step, and after it. A row without a `name` is one array.
    """

    name: str = ""
    sides: tuple[list[Array], list[Array]] = field(default_factory=lambda: ([], []))
    labels: tuple[str, str] = ("", "")

    @property
    def is_background(self) -> bool:
        return self.name in (_OTHERS, _ARGUMENTS)

    def tooltip(self) -> str:
        arrays = self.sides[1] or self.sides[0]
        largest = max(arrays, key=lambda array: array.bytes)
        place = "" if largest.is_argument else line_of(largest.op, largest.line)
        facts = f"{title_of(largest)}: {shape_of(largest)}, {amount(largest.bytes)}", largest.scope, place
        told = "\n".join(filter(None, facts))
        return f"{self.name}: {len(arrays):,} in all. The largest:\n{told}" if self.name else told


def rows_of(step: Step, sides: Sequence[Memory]) -> list[MemoryRow]:
    """Makes the rows: the arguments, then arrays in the order in which they begin, then the rest."""
    rows = _grouped(sides, _identities(step, sides))
    if not all(_share_at_peak(rows, side, n) >= _MOST_OF_THE_PEAK for n, side in enumerate(sides)):
        name = folding([side.live for side in sides], MOST_ROWS - 1)
        is_crowded = len({name(array) for side in sides for array in side.arrays}) > MOST_ROWS
        # Rows for only some layers of a backward pass would read as if the others had none.
        rows = _grouped(
            sides, lambda each: "backward" if is_crowded and "backward" in name(each) else name(each)
        )
    for row in rows:
        before = _label(row, row.sides[0], step.graph_before)
        after = _label(row, row.sides[1], step.graph_after)
        row.labels = before or after, after or before
    return rows


def _identities(step: Step, sides: Sequence[Memory]) -> Callable[[Array], Hashable]:
    """Returns a function that gives an array its key, by which the two sides are paired.

    An array keeps its key if its op lives on, or gives way to one of its kind or of its size.
    """
    keys: dict[Array, Hashable] = {}
    origins, old = step.all_origins, {array.op.id: array for array in sides[0].arrays}

    def forebear(array: Array) -> int:
        op = array.op
        # A fusion gives what its last op did.
        yielded = [inner.id for block in op.blocks for inner in block.ops[-2:-1] if op.short_name == "fusion"]
        found = (old[each] for each in (op.id, *yielded, *origins.get(op.id, ())) if each in old)
        return next(
            (each.op.id for each in found if each.op.name == op.name or each.bytes == array.bytes), op.id
        )

    for side in sides:
        seen: Counter[int] = Counter()
        for array in side.arrays:
            op_id = forebear(array)
            seen[op_id] += 1
            keys[array] = _ARGUMENTS if array.is_argument else (op_id, seen[op_id])
    return keys.__getitem__


def _grouped(sides: Sequence[Memory], key_of: Callable[[Array], Hashable]) -> list[MemoryRow]:
    rows: defaultdict[Hashable, MemoryRow] = defaultdict(MemoryRow)
    shares: Counter[Hashable] = Counter()
    sizes: Counter[Hashable] = Counter()
    for number, side in enumerate(sides):
        for array in side.arrays:
            key = key_of(array)
            rows[key].sides[number].append(array)
            rows[key].name = key if isinstance(key, str) else ""
            sizes[key] = sizes[key] + array.bytes if rows[key].name else max(sizes[key], array.bytes)
            if array.start <= side.moment <= array.end:
                shares[key] += array.bytes
    first = [rows.pop(_ARGUMENTS)] if _ARGUMENTS in rows else []
    least = _LEAST_SHARE * max(side.peak for side in sides)
    ranked = sorted(rows, key=lambda key: (-shares[key] if shares[key] >= least else 0, -sizes[key]))
    room = MOST_ROWS - len(first)
    chosen = [key for key in ranked if max(shares[key], sizes[key]) >= least or len(ranked) == 1]
    if len(chosen) < len(ranked) or len(chosen) > room:
        chosen = chosen[: room - 1]  # The last row is for the others.
    kept, others = [rows.pop(key) for key in chosen], MemoryRow(_OTHERS)
    for row in rows.values():
        for mine, theirs in zip(others.sides, row.sides, strict=True):
            mine += theirs

    def beginning(row: MemoryRow) -> float:
        number = 0 if row.sides[0] else 1
        return row.sides[number][0].start / len(sides[number].moments)

    return [*first, *sorted(kept, key=beginning), *([others] if rows else [])]


def _share_at_peak(rows: Sequence[MemoryRow], side: Memory, number: int) -> float:
    made = {array for array in side.live if not array.is_argument}
    shown = made.intersection(array for row in rows if not row.name for array in row.sides[number])
    total = sum(array.bytes for array in made)
    return sum(array.bytes for array in shown) / total if total > _LEAST_SHARE * side.peak else 1


def _label(row: MemoryRow, arrays: Sequence[Array], graph: Graph) -> str:
    if not arrays:
        return ""
    if row.name == _ARGUMENTS:
        names = ", ".join(array.value.name for array in arrays)
        return f"arguments {names}" if len(names) < LABEL_LENGTH - 10 else f"{len(arrays):,} arguments"
    if row.name == _OTHERS:
        return counted(len(arrays), "other array")
    if row.name:
        if len(row.name) <= LABEL_LENGTH or " = " in row.name:
            return row.name
        # The end of a path tells more than its start.
        return "…" + row.name[1 - LABEL_LENGTH :]
    (array,), op = arrays, arrays[0].op
    shape = "x".join(map(str, array.shape))
    if op.info.control_flow or op.info.broadcasts or array.value.type.kind == "memref":
        return f"{shape} {op.short_name.removesuffix('_in_dim')}".strip()
    turned = [each for each in map(graph.definer, op.operands) if each and each.short_name == "transpose"]
    ops = [op, *(each for each in turned if graph.placement(each.id).block == graph.placement(op.id).block)]
    words = "".join(summarise(graph, ops, width=max(LABEL_LENGTH - len(shape) - 1, 8), height=1).lines)
    if "; " in words and op.short_name == "fusion":
        heavy = sorted(list(op.walk())[1:], key=weight_of, reverse=True)[:2]
        words = "fused " + ", ".join(
            dict.fromkeys(_SHORT.get(each.short_name, each.short_name) for each in heavy)
        )
    return f"{shape} {words or op.short_name}".strip()
