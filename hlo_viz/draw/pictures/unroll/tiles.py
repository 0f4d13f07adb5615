"""What an unrolling step has to show: its vectors, their tiles, and their numbers in a run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....errors import HloVizError
from ....ir import Graph, Op, Value
from ....passes.tiling import Sizes, Tiling, offsets
from ....passes.unrolling import FORK, JOIN, problem_with
from ....rewrite import Step
from ...run import Run
from .coverage import coverage

MAX_TILES = 128
MAX_RANK = 16
_MAX_ELEMENTS = 1024
_MAX_LANE_OPS = 32
# Ops of other steps have no role in this one.
_ENDS = {
    "vector.extract_strided_slice": "slice",
    "vector.insert_strided_slice": "insert",
    FORK: "fork",
    JOIN: "join",
}


@dataclass(frozen=True)
class Vector:
    """A vector and its tiles, with the fork or join between them."""

    op: Op
    whole: Value
    tiles: Sequence[Value]


@dataclass(frozen=True)
class Tile:
    """One tile of the vectors. `home` is where it belongs, and `offset` where the step puts it.

    `choice` counts the tiles shown. `lane` holds the ops that it goes through after the step, and `maker` and
    `taker` are its neighbours.
    """

    index: int
    choice: int
    coordinates: Sizes
    home: Sizes
    offset: Sizes
    lane: list[Op]
    old_lane: list[Op]
    maker: Op | None
    taker: Op | None


class Unrolling:
    def __init__(self, step: Step, run: Run) -> None:
        self.step, roles = step, step.roles
        self.forks, self.joins = ([_vector(op) for op in roles.get(role, ())] for role in ("fork", "join"))
        if not (vectors := [*self.forks, *self.joins]):
            raise HloVizError("There are no tiles to draw: the pattern gave no op the role fork or join.")
        self.tiling = tiling = Tiling(vectors[0].whole.type.static_dims, vectors[0].tiles[0].type.static_dims)
        if (rank := len(tiling.shape)) > MAX_RANK:
            raise HloVizError(f"A vector of rank {rank} is past the {MAX_RANK} that can be drawn.")
        self.placers = roles.get("slice") or roles.get("insert", ())
        coordinates, homes, moved = tiling.coordinates, offsets(tiling), step.edit.redirections
        starts = [op.ints("offsets", ()) for op in self.placers] or homes
        self.coverage, self.is_misplaced = coverage(tiling, starts), starts != homes
        self.tiles, after = [], step.graph_after
        for choice, n in enumerate(sorted({*range(min(tiling.count, MAX_TILES - 1)), tiling.count - 1})):
            old = [vector.tiles[n] for vector in vectors]
            new = [moved.get(tile, tile) for tile in old]
            lanes = _ops_on_the_way(after, new), _ops_on_the_way(step.graph_before, old)
            taker = min(after.users(new[0]), key=lambda op: op.name == JOIN, default=None)
            places = coordinates[n], homes[n], starts[n]
            self.tiles.append(Tile(n, choice, *places, *lanes, after.definer(new[-1]), taker))

        values, self.why_no_numbers = _record(step, run, tiling.shape)
        shown = [value for vector in vectors for value in (vector.whole, *vector.tiles[:MAX_TILES])]
        shown += [vector.tiles[-1] for vector in vectors]
        shown += [moved[value] for value in shown if value in moved]
        shown += [op.result for op in roles.get("zeros", ())]
        self.arrays = {value: np.asarray(values[value.id]) for value in shown if value.id in values}
        digits = max(map(_digits, self.arrays.values()), default=2)
        self.labels = {value: _labels(array, digits) for value, array in self.arrays.items()}
        self.characters = max((len(text) for each in self.labels.values() for text in each.flat), default=0)


def kind_of(op: Op) -> str:
    return _ENDS.get(op.name, "clone")


def _vector(op: Op) -> Vector:
    if problem := problem_with(op):
        raise HloVizError(f"There are no tiles to draw: {problem}.")
    return Vector(op, op.operands[0], op.results) if op.name == FORK else Vector(op, op.result, op.operands)


def _record(step: Step, run: Run, shape: Sizes) -> tuple[dict[int, Any], str]:
    """The values of a run before the step and of one after it, or why some are missing."""
    if math.prod(shape) > _MAX_ELEMENTS:
        return {}, "The vector is too large to show its numbers."
    why = "the program can't be run"
    for input in run.inputs():
        try:
            before = input.record(step.before)
        except HloVizError:
            run.used = None
            return {}, "No numbers: the program can't be run before this step."
        if before.counts[step.edit.root.id]:
            try:
                return input.record(step.after).values | before.values, ""
            except HloVizError:
                return before.values, "The program can't be run after this step."
        why = "the run did not come here"
    return {}, f"No numbers: {why}."


def _digits(array: Any) -> int:
    """The fewest digits that tell an array's elements apart."""
    different = len(set(map(repr, array.ravel().tolist())))
    return next((n for n in range(2, 17) if len(set(_labels(array, n).flat)) == different), 17)


def _labels(array: Any, digits: int) -> Any:
    def label(number: Any) -> str:
        if isinstance(number, bool):
            return "T" if number else "F"
        if isinstance(number, int):
            return str(number)
        return f"{number:.0f}" if 10 ** (digits - 1) <= abs(number) < 1e6 else f"{number:.{digits}g}"

    return np.reshape([label(number) for number in array.ravel().tolist()], array.shape)


def _ops_on_the_way(graph: Graph, tiles: Sequence[Value]) -> list[Op]:
    """The ops that these tiles go through, up and down as far as a slice, an insert, a fork or a join."""
    found: dict[int, Op] = {}
    pending = list(tiles)
    while pending and len(found) < _MAX_LANE_OPS:
        tile = pending.pop(0)
        for op in (graph.definer(tile), *graph.users(tile)):
            if op is None or op.id in found:
                continue
            if op.dialect in ("arith", "math"):
                found[op.id] = op
                pending += [value for value in (*op.operands, *op.results) if value.type.kind == "vector"]
            elif op.name in _ENDS:
                found[op.id] = op
    return sorted(found.values(), key=lambda op: graph.position(op.id))
