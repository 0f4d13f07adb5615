"""A vector as a grid of tiles, for each of the six unrolling patterns."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Graph, Op, Value
from ...passes.tiling import Sizes, Tiling, offsets
from ...passes.unrolling import problem_with
from ...rewrite import Step
from ..labels import value_label

Context = Json = dict
from .unroll_coverage import coverage

MAX_TILES = 128
MAX_RANK = 16
_MAX_NUMBERED_CELLS = 256
_MAX_LANE_OPS = 32
_ENDS = ("slice", "insert", "fork", "join")


@dataclass(frozen=True)
class _Split:
    """A vector and its tiles, with the fork or join between them."""

    op: Op
    whole: Value
    tiles: Sequence[Value]

    @staticmethod
    def of(op: Op, role: str) -> "_Split":
        if problem := problem_with(op):
            raise HloVizError(f"There are no tiles to draw: {problem}.")
        return (
            _Split(op, op.operands[0], op.results) if role == "fork" else _Split(op, op.result, op.operands)
        )


def make(context: Context, step: Step, options: Json) -> Json:
    roles, role_of = step.roles, _roles_in_trace(step)
    forks, joins = ([_Split.of(op, role) for op in roles.get(role, ())] for role in ("fork", "join"))
    first = (*forks, *joins)[0]
    tiling = Tiling(first.whole.type.static_dims, first.tiles[0].type.static_dims)
    if len(tiling.shape) > MAX_RANK:
        raise HloVizError(f"A vector of rank {len(tiling.shape)} is past the {MAX_RANK} that can be drawn.")
    placers = roles.get("slice") or roles.get("insert", ())
    homes = offsets(tiling)
    starts = [op.ints("offsets") for op in placers] or homes
    shown = sorted({*range(min(tiling.count, MAX_TILES - 1)), tiling.count - 1})
    values, no_numbers = _run(context, step, tiling.shape)
    redirections = step.edit.redirections
    replaced = {new: old for old, new in redirections.items()}
    # A slice is a new value, and with a wrong offset it holds other numbers than the fork's tile did.
    renamed = redirections if "slice" in roles else {}

    def vector(split: _Split) -> Json:
        return {
            "names": [
                str(replaced.get(split.whole, split.whole)),
                str(redirections.get(split.whole, split.whole)),
            ],
            "isUsed": step.graph_after.is_used(split.whole),
            "cells": _cells(values, split.whole),
            "zeros": _cells(values, roles["zeros"][0].result) if "zeros" in roles else None,
            "tilesBefore": [_cells(values, split.tiles[n]) for n in shown],
            "tilesAfter": [_cells(values, renamed.get(split.tiles[n], split.tiles[n])) for n in shown],
        }

    coordinates = tiling.coordinates
    tiles = [
        {"index": n, "coordinates": coordinates[n], "home": homes[n], "offset": starts[n]}
        | _lane(step, role_of, [split.tiles[n] for split in (*forks, *joins)])
        for n in shown
    ]
    has_hidden_bug = bool(context.settings.get("buggy") and placers and starts == homes)
    return {
        "pattern": step.pattern,
        "op": step.edit.root.name,
        "shape": tiling.shape,
        "tile": tiling.tile,
        "count": tiling.count,
        "tiles": tiles,
        "forks": [vector(split) for split in forks],
        "joins": [vector(split) for split in joins],
        "coverage": coverage(tiling, starts),
        "remarks": [
            remark
            for remark in (
                has_hidden_bug and "The bug hides: here index × factor equals index × tile size.",
                len(shown) < tiling.count and f"{len(shown)} of {tiling.count:,} tiles are coloured.",
                *(f"{v} serves every tile." for v in step.edit.root.operands if v.type.kind != "vector"),
                no_numbers,
            )
            if remark
        ],
    }


def _run(context: Context, step: Step, shape: Sizes) -> tuple[Mapping[int, Any], str]:
    """The values of a run before the step and of one after it, or why some are missing."""
    if math.prod(shape) > _MAX_NUMBERED_CELLS:
        return {}, "The vector is too large to show its numbers."
    if not context.judge.inputs:
        return {}, "No numbers: the program can't be run."
    before, after = (context.judge.run(module, step.index, 0)[0] for module in (step.before, step.after))
    values = {**(after.values if after else {}), **(before.values if before else {})}
    if not before or not after:
        return values, f"The program can't be run {'after' if before else 'before'} this step."
    return values, "" if before.counts.get(step.edit.root.id) else "No numbers: the run did not come here."


def _cells(values: Mapping[int, Any], value: Value) -> list[str] | None:
    """The elements in row-major order, each short enough for a cell."""
    if value.id not in values:
        return None
    return [_short(number) for number in np.asarray(values[value.id]).ravel().tolist()]


def _short(number: Any) -> str:
    if isinstance(number, bool):
        return "T" if number else "F"
    is_rounded = isinstance(number, float) and abs(number) < 10
    return f"{number:.2g}" if is_rounded else value_label(number, 9)


def _roles_in_trace(step: Step) -> Callable[[Op], str]:
    """An op's role in this step, or else in the step that made it."""
    by_id = cache(
        lambda each: {op.id: role for role, ops in each.roles.items() for op in ops} if each else {}
    )
    return lambda op: by_id(step).get(op.id) or by_id(step.trace.maker(op.id)).get(op.id, "")


def _lane(step: Step, role_of: Callable[[Op], str], tiles: Sequence[Value]) -> Json:
    """The ops that one tile goes through, and those that make and take it just outside the step."""
    before, after = step.graph_before, step.graph_after
    moved = [step.edit.redirections.get(tile, tile) for tile in tiles]
    lane = _ops_on_the_way(after, role_of, moved)
    maker, taker = (
        after.definer(moved[-1]),
        next((op for op in after.users(moved[0]) if role_of(op) != "join"), None),
    )
    taker = taker or next(iter(after.users(moved[0])), None)

    def names(role: str) -> list[str]:
        return [str(op.results[0]) for op in lane if (role_of(op) or "clone") == role]

    return {
        "ops": sorted({op.id for op in (*lane, *_ops_on_the_way(before, role_of, tiles))}),
        "slices": names("slice"),
        "clones": names("clone"),
        "inserts": names("insert"),
        "maker": maker and (role_of(maker) if role_of(maker) in _ENDS else maker.short_name),
        "taker": taker and (role_of(taker) if role_of(taker) in _ENDS else taker.short_name),
    }


def _ops_on_the_way(graph: Graph, role_of: Callable[[Op], str], tiles: Sequence[Value]) -> list[Op]:
    """Spreads up and down through elementwise ops, as far as a slice, an insert, a fork or a join."""
    found: dict[int, Op] = {}
    pending = list(tiles)
    while pending and len(found) < _MAX_LANE_OPS:
        tile = pending.pop(0)
        for op in (graph.definer(tile), *graph.users(tile)):
            if op is None or op.id in found:
                continue
            vectors = [value for value in (*op.operands, *op.results) if value.type.kind == "vector"]
            if role_of(op) in _ENDS:
                found[op.id] = op
            elif op.results and not op.regions and all(v.type.shape == tile.type.shape for v in vectors):
                found[op.id] = op
                pending += vectors
    return sorted(found.values(), key=lambda op: graph.position(op.id))
