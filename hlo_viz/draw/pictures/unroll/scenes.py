"""How each unrolling pattern moves. `slot` turns places in the step's timeline into times."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...marks.canvas import Shape, curve
from .annotations import enlarge, mark_faults, strike
from .sheet import BOX, CENTRE, TALL_BOX, TILES, WHOLE, Span, UnrollSheet, Whole, badge
from .tiles import Vector, kind_of

Slot = Callable[[float, float], Span]
_FAN, _LINK = 24, 9
_HALF = BOX / 2


def unroll(sheet: UnrollSheet, slot: Slot) -> None:
    data, root, reach = sheet.data, sheet.data.step.edit.root, sheet.lane_grid.height / 2
    top, fork_y, in_y, op_y, out_y, join_y, foot = sheet.ys
    sheet.pill(root.name, root, CENTRE, op_y).to(*slot(1, 1.2), opacity=0)
    sheet.elision(op_y, opacity=0).to(*slot(1.2, 1.4), opacity=1)
    for tile, x in sheet.lanes:
        clone = sheet.box(tile, [root.short_name], x=CENTRE, y=op_y, opacity=0)
        clone.to(*slot(1, 1.1), opacity=1).to(*slot(1, 1.35), x=x)

    for nth, vector in enumerate(data.forks):
        middle = sheet.column(nth, len(data.forks))
        whole = sheet.whole(vector.whole, (middle, top))
        _appear(sheet.tint(whole, data.tiles), slot(0, 0.25))
        _appear([sheet.pill("fork", vector.op, middle, fork_y)], slot(0, 0.25))
        sheet.wire(whole.foot, (CENTRE, op_y - _HALF)).to(*slot(0, 0.25), opacity=0)
        sheet.wire(whole.foot, (middle, fork_y), grows=slot(0, 0.25))
        for place, (tile, lane) in enumerate(sheet.lanes):
            x, value = sheet.beside(lane, nth, len(data.forks)), vector.tiles[tile.index]
            turn = slot(*_turn(place, len(sheet.lanes), 0.25, 1))
            sheet.wire((middle, fork_y + _HALF), (x, in_y - reach), tile, turn)
            sheet.wire((x, in_y + reach), ((x + 3 * lane) / 4, op_y - _HALF), tile, slot(1.25, 1.4))
            start = sheet.place_in(whole, tile) or {"x": middle, "y": top}
            forked = sheet.tile(tile, value, vector.whole, opacity=0, **start)
            forked.at(turn[0], opacity=1).to(*turn, x=x, y=in_y, scale=1)
            fed = sheet.tile(tile, value, vector.whole, x=x, y=in_y, opacity=0).at(slot(1.4, 2)[0], opacity=1)
            fed.to(*slot(1.4, 1.7), x=lane, y=op_y, scale=0.1, opacity=0)

    for nth, vector in enumerate(data.joins):
        middle = sheet.column(nth, len(data.joins))
        whole = sheet.whole(vector.whole, (middle, foot))
        _appear([sheet.pill("join", vector.op, middle, join_y)], slot(2, 2.25))
        sheet.wire((CENTRE, op_y + _HALF), whole.top).to(*slot(1, 1.2), opacity=0)
        sheet.wire((middle, join_y), whole.top, grows=slot(2.1, 2.3))
        xs = [sheet.beside(lane, nth, len(data.joins)) for _, lane in sheet.lanes]
        for (tile, lane), x in zip(sheet.lanes, xs, strict=True):
            sheet.wire((lane, op_y + _HALF), (x, out_y - reach), tile, slot(1.65, 2))
            sheet.wire((x, out_y + reach), (middle, join_y - _HALF), tile, slot(2, 2.3))
            made = sheet.tile(
                tile, vector.tiles[tile.index], vector.whole, x=lane, y=op_y, scale=0.1, opacity=0
            )
            made.to(*slot(1.65, 2), x=x, y=out_y, scale=1, opacity=1)
        _gather(sheet, vector, whole, xs, out_y, slot(2.2, 3))
        if len(data.joins) == 1:
            enlarge(sheet, whole, vector.tiles, slot(2.8, 3))


def cancel(sheet: UnrollSheet, slot: Slot) -> None:
    (forked,), (joined,), reach = sheet.data.forks, sheet.data.joins, sheet.lane_grid.height / 2
    makers_y, in_y, join_y, y, fork_y, out_y, takers_y = sheet.ys
    _neighbours(sheet, makers_y, in_y)
    _neighbours(sheet, takers_y, out_y)
    _row(sheet, joined, in_y)
    _row(sheet, forked, out_y)
    whole, meeting = sheet.whole(joined.whole, (CENTRE, y)), slot(0, 0.45)
    sheet.tint(whole, sheet.data.tiles)
    whole.group.to(*meeting, scale=0).to(*slot(0.3, 0.45), opacity=0)
    sheet.pill("join", joined.op, CENTRE, join_y).to(*meeting, y=y - _HALF)
    sheet.pill("fork", forked.op, CENTRE, fork_y).to(*meeting, y=y + _HALF)
    sheet.wire((CENTRE, join_y), (CENTRE, fork_y)).to(*meeting, d=curve(CENTRE, y, CENTRE, y))
    for tile, x in sheet.lanes:
        for port, pill, met in (
            (in_y + reach, join_y - _HALF, y - BOX),
            (out_y - reach, fork_y + _HALF, y + BOX),
        ):
            wire = sheet.wire((x, port), (CENTRE, pill), tile).to(*meeting, d=curve(x, port, CENTRE, met))
            wire.to(*slot(0.55, 1), d=curve(x, port, x, y))
    directions = [(math.cos(n * math.pi / 7), 0.7 * math.sin(n * math.pi / 7)) for n in range(14)]
    rays = "".join(f"M{52 * dx:.1f} {52 * dy:.1f}l{20 * dx:.1f} {20 * dy:.1f}" for dx, dy in directions)
    burst = sheet.ops.group(CENTRE, y, scale=0.7, opacity=0).to(*slot(0.4, 0.8), scale=1.5)
    burst.to(*slot(0.4, 0.48), opacity=1).to(*slot(0.6, 0.8), opacity=0)
    burst.path(rays, stroke="erased", stroke_width=3, stroke_linecap="round")
    strike(sheet, "cancel out", y, slot(0.45, 0.6))


def slices(sheet: UnrollSheet, slot: Slot) -> None:
    data, reach = sheet.data, sheet.lane_grid.height / 2
    (vector,), (top, op_y, tiles_y, takers_y) = data.forks, sheet.ys
    _neighbours(sheet, takers_y, tiles_y)
    whole, going = sheet.whole(vector.whole, (CENTRE, top)), slot(0, 0.25)
    sheet.pill("fork", vector.op, CENTRE, op_y).to(*going, opacity=0)
    sheet.wire(whole.foot, (CENTRE, op_y)).to(*going, opacity=0)
    for old in _row(sheet, vector, tiles_y)[1:]:
        old.to(*going, opacity=0.25).to(*slot(0.9, 1), opacity=0)
    for layer in sheet.tint(whole, data.tiles, at_home=True):
        if data.is_misplaced:
            layer.to(*going, opacity=0)
    mark_faults(sheet, whole, slot(0.25, 0.45))
    if data.is_misplaced:
        _appear(sheet.tint(whole, data.tiles), going)
    # A slice is a new value, and with a wrong offset it holds other numbers than the fork's tile did.
    values = [op.result for op in data.placers]
    for place, (tile, x) in enumerate(sheet.lanes):
        box = sheet.box(tile, ["slice", str(list(tile.offset))], x=CENTRE, y=op_y, opacity=0)
        box.to(*slot(0, 0.3), x=x, opacity=1)
        sheet.wire((CENTRE, op_y + _HALF), (x, tiles_y - reach), tile).to(*going, opacity=0)
        sheet.wire(whole.foot, (x, op_y - TALL_BOX / 2), tile, slot(0, 0.3))
        sheet.wire((x, op_y + TALL_BOX / 2), (x, tiles_y - reach), tile, slot(0.2, 0.4))
        turn = slot(*_turn(place, len(sheet.lanes), 0.3, 1))
        start = sheet.place_in(whole, tile) or {"x": CENTRE, "y": top}
        sliced = sheet.tile(tile, values[tile.index], vector.whole, opacity=0, **start)
        sliced.at(turn[0], opacity=1).to(*turn, x=x, y=tiles_y, scale=1)
    enlarge(sheet, whole, values, slot(0.8, 1))


def inserts(sheet: UnrollSheet, slot: Slot) -> None:
    data, reach = sheet.data, sheet.lane_grid.height / 2
    (vector,), (makers_y, tiles_y, op_y, foot) = data.joins, sheet.ys
    _neighbours(sheet, makers_y, tiles_y)
    _row(sheet, vector, tiles_y)
    whole, going = sheet.whole(vector.whole, (CENTRE, foot), data.step.roles["zeros"][0].result), slot(0.6, 1)
    old = whole.group.group(pointer_events="none")
    sheet.fill(sheet.grid, old, vector.whole)
    for layer in (old, *sheet.tint(whole, data.tiles, at_home=True)):
        layer.to(*slot(0, 0.4), opacity=0)
    _appear([whole.contents], slot(0.3, 0.7))
    sheet.pill("join", vector.op, CENTRE, op_y).to(*going, opacity=0)
    sheet.wire((CENTRE, op_y), whole.top).to(*going, opacity=0)
    for tile, x in sheet.lanes:
        box = sheet.box(tile, ["insert", str(list(tile.offset))], x=CENTRE, y=op_y, opacity=0)
        box.to(*slot(0.9, 1.2), x=x, opacity=1)
        sheet.wire((x, tiles_y + reach), (CENTRE, op_y - _HALF), tile).to(*going, opacity=0)
        sheet.wire((x, tiles_y + reach), (x, op_y - TALL_BOX / 2), tile, slot(1, 1.2))
        sheet.wire((x, op_y + TALL_BOX / 2), whole.top, tile, slot(1.1, 1.4))
    mark_faults(sheet, whole, slot(2, 2.4))
    landings = _gather(sheet, vector, whole, [x for _, x in sheet.lanes], tiles_y, slot(1.15, 2))
    for tile, time in zip(data.tiles, landings, strict=True):
        for index, label in np.ndenumerate(data.labels.get(vector.tiles[tile.index], [])):
            if number := whole.numbers.get(tuple(np.add(tile.offset, index).tolist())):
                number.at(time, text=label)
    if not whole.numbers:
        shades = whole.contents.group()
        sheet.fill(sheet.grid, shades, data.placers[-1].result)
        _appear([shades], slot(1.6, 2))
    enlarge(sheet, whole, vector.tiles, slot(1.8, 2))


def dead_fork(sheet: UnrollSheet, slot: Slot) -> None:
    (vector,), (top, y, tiles_y), reach = sheet.data.forks, sheet.ys, sheet.lane_grid.height / 2
    whole = sheet.whole(vector.whole, (CENTRE, top))
    sheet.pill("fork", vector.op, CENTRE, y)
    for mark in (*sheet.tint(whole, sheet.data.tiles), sheet.wire(whole.foot, (CENTRE, y))):
        mark.to(*slot(0.4, 1), opacity=0)
    sheet.elision(tiles_y).to(*slot(0, 0.5), opacity=0)
    for tile, x in sheet.lanes:
        sheet.wire((CENTRE, y + _HALF), (x, tiles_y - reach), tile).to(*slot(0, 0.5), opacity=0)
        drawn = sheet.tile(tile, vector.tiles[tile.index], vector.whole, x=x, y=tiles_y)
        drawn.to(*slot(0, 0.7), x=CENTRE, y=y, scale=0.1, opacity=0)
        badge(drawn, tile, -sheet.lane_grid.width / 2, -reach)
    strike(sheet, "nothing uses its tiles", y, slot(0.4, 0.8))


def dead_join(sheet: UnrollSheet, slot: Slot) -> None:
    (vector,), (makers_y, tiles_y, y, foot, takers_y) = sheet.data.joins, sheet.ys
    _neighbours(sheet, makers_y, tiles_y)
    _neighbours(sheet, takers_y, tiles_y)
    _row(sheet, vector, tiles_y)
    whole = sheet.whole(vector.whole, (CENTRE, foot))
    sheet.tint(whole, sheet.data.tiles)
    whole.group.to(*slot(0.1, 0.8), y=y, scale=0.1, opacity=0)
    sheet.pill("join", vector.op, CENTRE, y)
    sheet.wire((CENTRE, y), whole.top).to(*slot(0.1, 0.4), opacity=0)
    for tile, x in sheet.lanes:
        wire = sheet.wire((x, tiles_y + sheet.lane_grid.height / 2), (CENTRE, y - _HALF), tile)
        wire.to(*slot(0.5, 1), opacity=0)
    strike(sheet, "nothing uses it", y, slot(0.4, 0.8))


# The roles that a step must have, its scene, and that scene's rows with the gaps between them.
SCENES: list[tuple[set[str], Callable[[UnrollSheet, Slot], None], Sequence[float]]] = [
    ({"clone"}, unroll, (WHOLE, 6, BOX, _FAN, TILES, _LINK, BOX, _LINK, TILES, 20, BOX, 8, WHOLE)),
    ({"slice"}, slices, (WHOLE, _FAN + _LINK, TALL_BOX, 14, TILES, 14, BOX)),
    ({"insert"}, inserts, (BOX, 12, TILES, 16, TALL_BOX, _FAN + _LINK, WHOLE)),
    (
        {"fork", "join"},
        cancel,
        (BOX, _LINK, TILES, _FAN, BOX, _LINK, WHOLE, _LINK, BOX, _FAN, TILES, 11, BOX),
    ),
    ({"fork"}, dead_fork, (WHOLE, _FAN, BOX, 2 * _FAN, TILES)),
    ({"join"}, dead_join, (BOX, _LINK, TILES, _FAN + _LINK, BOX, _FAN, WHOLE, 14, BOX)),
]


def _appear(marks: Sequence[Shape], span: Span) -> None:
    for mark in marks:
        mark.at(-1, opacity=0).to(*span, opacity=1)


def _turn(nth: int, count: int, start: float, end: float) -> Span:
    """The nth of `count` overlapping turns between two times."""
    length = 0.55 * (end - start)
    first = start + nth / max(count - 1, 1) * (end - start - length)
    return first, first + length


def _row(sheet: UnrollSheet, vector: Vector, y: float) -> list[Shape]:
    """Draws a vector's tiles in their lanes. Returns the elision, and then the tiles."""
    tiles = [sheet.tile(tile, vector.tiles[tile.index], vector.whole, x=x, y=y) for tile, x in sheet.lanes]
    return [sheet.elision(y), *tiles]


def _neighbours(sheet: UnrollSheet, y: float, tiles_y: float) -> None:
    """Draws the ops outside the step that make the tiles, above them, or take them, below."""
    for tile, x in sheet.lanes:
        op = tile.maker if y < tiles_y else tile.taker
        if op:
            sheet.box(tile, [op.short_name if kind_of(op) == "clone" else kind_of(op)], x=x, y=y)
            way = math.copysign(1, tiles_y - y)
            sheet.wire((x, y + way * _HALF), (x, tiles_y - way * sheet.lane_grid.height / 2), tile)


def _gather(
    sheet: UnrollSheet, vector: Vector, whole: Whole, xs: Sequence[float], y: float, span: Span
) -> list[float]:
    """Flies tiles from their lanes into a vector, or just shows them there. Returns when each one lands."""
    # The last one is down before the stage ends, which is the moment that a slide shows.
    landings, span = {}, (span[0], span[1] - 0.002)
    for place, ((tile, _), x) in enumerate(zip(sheet.lanes, xs, strict=True)):
        start, end = _turn(place, len(xs), *span)
        landings[tile.index] = end
        _appear(sheet.tint(whole, [tile]), (end, end))
        if pose := sheet.place_in(whole, tile):
            flying = sheet.tile(tile, vector.tiles[tile.index], vector.whole, x=x, y=y, opacity=0)
            flying.at(start, opacity=1).to(start, end, **pose).at(end, opacity=0)
    start, end = _turn(len(xs) - 2, len(xs), *span)
    _appear(
        sheet.tint(whole, [tile for tile in sheet.data.tiles if tile.index not in landings]), (start, end)
    )
    return [landings.get(tile.index, end) for tile in sheet.data.tiles]
