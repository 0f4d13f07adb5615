"""A vector as a grid of coloured tiles, for each of the six unrolling patterns."""

import math
import textwrap

from ....ir.phrases import counted
from ....rewrite import Step
from ...marks.canvas import HEIGHT, WIDTH, Picture
from ...run import Run
from .scenes import SCENES
from .sheet import CENTRE, UnrollSheet, times
from .tiles import MAX_RANK, Tile, Unrolling, kind_of

__all__ = ["MAX_RANK", "draw"]

_READOUT = 32
_LINE = 15


def draw(step: Step, run: Run) -> Picture:
    picture, data, slots = Picture(), Unrolling(step, run), len(run.timeline.captions)
    scene, plan = next((scene, plan) for roles, scene, plan in SCENES if roles <= step.roles.keys())
    faults = textwrap.wrap(_faults(data), 80)
    bottom = HEIGHT - _READOUT - _LINE * len(faults)
    sheet = UnrollSheet(picture, data, plan, bottom - 3)
    scene(sheet, lambda start, end: (start / slots, end / slots))
    for row, line in enumerate(faults):
        picture.text(CENTRE, bottom + _LINE * row + 11, line, 12, fill="erased", bold=True)

    # A click reveals a tile's last op, so the forks and joins that all tiles share come first.
    lit = [
        sorted((*tile.old_lane, *tile.lane), key=lambda op: kind_of(op) not in ("fork", "join"))
        for tile in data.tiles
    ]
    picture.choice("tile", range(len(data.tiles)), ops=[dict.fromkeys(op.id for op in ops) for ops in lit])
    tiling = data.tiling
    summary = f"{times(tiling.shape)} in tiles of {times(tiling.tile)}: {counted(tiling.count, 'tile')}"
    hint = "Point at a tile to follow it. Click to keep following it."
    _readout(picture, None, summary, hint)
    for tile in data.tiles:
        _describe(picture, data, tile)
    picture.notes += [note for note in _notes(data, sheet, run) if note]
    return picture


def _describe(picture: Picture, data: Unrolling, tile: Tile) -> None:
    rule, is_wrong = f"{list(tile.coordinates)} × {list(data.tiling.tile)}", tile.offset != tile.home
    facts = f"tile {tile.index} at {list(tile.coordinates)}: offset {list(tile.offset)}"
    if is_wrong:
        facts += f", should be {rule} = {list(tile.home)}"
    else:
        facts += f" = {rule}"
    names = {
        kind: ", ".join(str(op.results[0]) for op in tile.lane if kind_of(op) == kind)
        for kind in ("slice", "clone", "insert")
    }
    ops = " → ".join(f"{kind} {values}" for kind, values in names.items() if values)
    _readout(picture, tile.choice, facts, ops, "erased" if is_wrong else "ink")


def _readout(picture: Picture, choice: int | None, first: str, second: str, colour: str = "ink") -> None:
    group = picture.group(CENTRE, HEIGHT, when={"tile": choice})
    group.text(0, -18 if second else -9, first, 13, width=WIDTH - 4, fill=colour, bold=True)
    below = group.text(0, -4, second, 11, width=WIDTH - 4, fill="soft")
    if choice is None:
        below.attributes["data-hint"] = ""  # Stills and films leave it out.


def _faults(data: Unrolling) -> str:
    overlapping, missing, outside = data.coverage
    said = [
        (overlapping.total, "Hatched: {} in overlapping tiles.", "element"),
        (missing.total, "Crossed: {} in no tile.", "element"),
        (len(outside), "{} out of bounds.", "tile"),
    ]
    return " ".join(sentence.format(counted(count, noun)) for count, sentence, noun in said if count)


def _notes(data: Unrolling, sheet: UnrollSheet, run: Run) -> list[str]:
    step, notes = data.step, []
    if run.settings.get("buggy") and data.placers and not data.is_misplaced:
        notes.append("The bug hides: with this shape and tile, the buggy pass gets the right answer.")
    if data.forks and data.joins and "clone" not in step.roles:
        is_used = step.graph_after.is_used(data.joins[0].whole)
        fate = "stays, for its other users" if is_used else "is now dead, and goes in a step of its own"
        notes.append(f"The join {fate}.")
    if (shown := len(sheet.grid.slabs)) < (slabs := math.prod(data.tiling.shape[:-2])):
        notes.append(f"The first {shown} of {slabs:,} slabs are drawn.")
    if len(data.tiles) < data.tiling.count:
        notes.append(f"{len(data.tiles)} of {data.tiling.count:,} tiles are coloured.")
    if data.arrays and not (sheet.grid.is_numbered and sheet.lane_grid.is_numbered):
        notes.append("Where numbers don't fit, a stronger shade is a larger one.")
    notes += [f"{v} serves every tile." for v in step.edit.root.operands if v.type.kind != "vector"]
    return [*notes, data.why_no_numbers]
