"""The top of the picture: the program's whole arrays, which fork into the devices' tiles."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ....ir import Op, Value
from ....ir.devices import Mesh, MeshPlacement, Sharding
from ...marks.canvas import SMALLEST_TEXT, WIDTH, Group, Picture, text_width

_MOST_ARRAYS = 4
_TOP, _HEIGHT, _GAP, _CHIP = 24, 104, 4, 15
_LEAST_SIDE, _MOST_LINES = 48, 3


def colour_of(device: int) -> str:
    return f"series{device % 8}"


def tile(group: Group, x: float, y: float, width: float, height: float, device: int) -> None:
    """Draws a tile in a device's colour, on paper, so that tiles which overlap keep their colours."""
    group.rect(x, y, width, height, fill="paper", stroke="none")
    group.rect(x, y, width, height, fill=colour_of(device), fill_opacity=0.5, stroke=colour_of(device))


def draw_arrays(picture: Picture, main: Op, placement: MeshPlacement) -> list[tuple[str, Value]]:
    """Draws some arguments and results. Returns the name of each, with a device's part of it."""
    block = main.regions[0].block
    given = list(zip(block.arguments, placement.arguments, strict=False))
    made = list(zip(block.terminator.operands, placement.results, strict=False))
    results = _most_telling(made, max(1, _MOST_ARRAYS - len(given)))
    arguments = _most_telling(given, _MOST_ARRAYS - len(results))
    named = [(given[n][0].name, *given[n]) for n in arguments]
    named += [(f"result {n}" if len(made) > 1 else "result", *made[n]) for n in results]
    room = WIDTH / max(len(named), 1)
    for column, (name, value, sharding) in enumerate(named):
        _draw_array(picture.group(room * (column + 0.5)), name, value, sharding, placement.mesh, room - 12)
    if len(named) < len(given) + len(made):
        picture.notes.append(f"{len(named)} of {len(given) + len(made):,} arguments and results are drawn.")
    return [(name, value) for name, value, _ in named]


def _most_telling(arrays: Sequence[tuple[Value, Sharding]], count: int) -> list[int]:
    """Picks the places of `count` arrays: one of each sharding first, and a split one before a whole one."""
    first: dict[Sharding, int] = {}
    for place, (_, sharding) in enumerate(arrays):
        first.setdefault(sharding, place)
    ranked = sorted(range(len(arrays)), key=lambda n: (first[arrays[n][1]] != n, not arrays[n][1].counts))
    return sorted(ranked[:count])


def _draw_array(group: Group, name: str, value: Value, sharding: Sharding, mesh: Mesh, room: float) -> None:
    shape = sharding.whole_shape(value.type.static_dims)
    counts = sharding.tiles(len(shape))
    title = f"{name}: {'x'.join(map(str, shape)) or 'a number'}"
    group.text(0, 14, title, 14, width=room, bold=True)
    # All dimensions but the last run down the page.
    columns, rows = (counts[-1], math.prod(counts[:-1])) if counts else (1, 1)
    across, down = (shape[-1], math.prod(shape[:-1])) if shape else (1, 1)
    gap = _GAP if max(rows, columns) <= 4 else 1
    widest, highest = min(room, 170) - gap * (columns - 1), _HEIGHT - gap * (rows - 1)
    scale = min(widest / max(across, 1), highest / max(down, 1))
    width = max(across * scale, min(widest, max(_LEAST_SIDE, _CHIP * columns))) / columns
    height = max(down * scale, min(highest, max(_LEAST_SIDE / 2, _CHIP * rows))) / rows
    holders = defaultdict(list)
    for device, place in enumerate(sharding.places):
        row = int(np.ravel_multi_index(place[:-1], counts[:-1])) if len(place) > 1 else 0
        holders[row, place[-1] if place else 0].append(device)
    for (row, column), devices in holders.items():
        x, y = (column - columns / 2) * width, _TOP + _HEIGHT / 2 + (row - rows / 2) * height
        noun = "devices" if len(devices) > 1 else "device"
        part = group.group(x, y, title=f"{noun} {', '.join(map(str, devices))}")
        part.to(0.2, 0.8, x=x + gap * (column - (columns - 1) / 2), y=y + gap * (row - (rows - 1) / 2))
        _draw_tile(part, width, height, devices)
    y = _TOP + _HEIGHT + 15
    phrases = sharding.words(mesh).split(", ")
    lines = [line for phrase in phrases for line in textwrap.wrap(phrase, int(room / text_width("x", 12)))]
    if len(lines) > _MOST_LINES:
        lines = [phrase.replace("dimension", "dim") for phrase in phrases[:_MOST_LINES]]
    for line in lines:
        group.text(0, y, line, 12, width=room, fill="soft")
        y += 14


def _draw_tile(group: Group, width: float, height: float, devices: Sequence[int]) -> None:
    """Draws one tile of an array. A tile that several devices hold is plain, with a chip for each."""
    if len(devices) == 1:
        tile(group, 0, 0, width, height, devices[0])
        label(group, width, height, str(devices[0]))
        return
    group.rect(0, 0, width, height, fill="holder")
    across = max(min(len(devices), 4, int(width // (_CHIP + 2))), 1)
    down = math.ceil(len(devices) / across)
    side = min(_CHIP + 2, width / across, height / down)
    for number, device in enumerate(devices):
        x = width / 2 + (number % across - across / 2) * side
        y = height / 2 + (number // across - down / 2) * side
        chip = group.group(x + side / 16, y + side / 16)
        tile(chip, 0, 0, side * 7 / 8, side * 7 / 8, device)
        label(chip, side * 7 / 8, side * 7 / 8, str(device))


def label(group: Group, width: float, height: float, text: str) -> None:
    """Writes a text in the middle of a tile, if it fits."""
    size = 12 if height >= 15 else SMALLEST_TEXT
    if text_width(text, size) <= width and size <= height:
        group.text(width / 2, height / 2 + 0.35 * size, text, size)
