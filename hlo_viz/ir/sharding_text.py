"""Reads XLA's spellings of a sharding and of a list of devices."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

REPLICATED = "{replicated}"
# As in `mesh['a'=2,'b'=4]`.
MESH_AXIS = re.compile(r"'([^']*)'=(\d+)")
# A whole axis, or the part of it that has some size and comes after parts of some size.
AXIS_PART = re.compile(r"'([^']*)'(?::\((\d+)\)(\d+))?")

_TILED = re.compile(r"\{devices=\[([\d,]+)\](?:<=)?([][\d,T()]+)( last_tile_dim_replicate)?\}")
# Newer versions name the axes: `{mesh['a'=2,'b'=4], [{'a', 'b':(1)2}, {}]}`.
_MESH = r"\{mesh\[([^]]*)\](?:, device_ids=\((.*?)\))?"
_NAMED = re.compile(_MESH + r", (?:replicated|\[([^]]*)\](?:, replicated=\{[^}]*\})?)\}")

# Into how many parts each dimension is cut, and for each device the place of its part.
Tiling = tuple[tuple[int, ...], tuple[tuple[int, ...], ...]]


def integers_in(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


def devices_in(order: str | None, count: int) -> NDArray[Any]:
    """The numbers of `count` devices, in the order that XLA's text gives.

    `order` is a list such as `0,2,1,3`, or all devices reshaped and transposed, as in `[2,2]T(1,0)`.
    """
    if not order:
        return np.arange(count)
    listed, transposed = map(integers_in, order.partition("T")[::2])
    if not order.startswith("["):
        return np.array(listed)
    return np.arange(math.prod(listed)).reshape(listed).transpose(transposed or range(len(listed))).ravel()


def read_tiling(text: str, devices: int) -> Tiling | None:
    """The tiling that a sharding spells. None unless it gives each device a tile of one array."""
    if found := _TILED.fullmatch(text):
        shape = integers_in(found[1])
        # A last dimension that replicates is none of the array's.
        rank = len(shape) - 1 if found[3] else len(shape)
        coordinates = _coordinates(shape, found[2], devices)
        return _tiling(shape[:rank], coordinates[:rank]) if coordinates else None
    found = _NAMED.fullmatch(text)
    if not (found or text == REPLICATED):
        return None
    if not found or "'" not in (found[3] or ""):
        return (), ((),) * devices
    sizes = {name: int(size) for name, size in MESH_AXIS.findall(found[1])}
    return _by_axes(sizes, found[2], found[3], devices)


def device_count(text: str) -> int:
    """How many devices a sharding names."""
    tiled = _TILED.fullmatch(text)
    return math.prod(integers_in(tiled[1]) if tiled else [int(size) for _, size in MESH_AXIS.findall(text)])


def _by_axes(sizes: dict[str, int], order: str | None, dimensions: str, devices: int) -> Tiling | None:
    along = dict(zip(sizes, _coordinates(list(sizes.values()), order, devices), strict=False))
    counts, places = [], []
    for dimension in re.findall(r"\{([^}]*)\}", dimensions):
        count, place = 1, np.zeros(devices, int)
        for name, before, given in AXIS_PART.findall(dimension):
            if name not in along:
                return None
            size = int(given or sizes[name])
            after = sizes[name] // (int(before or 1) * size)
            count, place = count * size, place * size + along[name] // after % size
        counts.append(count)
        places.append(place)
    return _tiling(counts, places)


def _coordinates(shape: list[int], order: str | None, devices: int) -> list[NDArray[Any]]:
    """For each dimension of a grid of devices, where each device stands. Empty if they don't fill it."""
    numbers = devices_in(order, devices)
    if not math.prod(shape) == numbers.size == devices:
        return []
    return list(np.unravel_index(np.argsort(numbers), shape))


def _tiling(counts: list[int], places: list[NDArray[Any]]) -> Tiling:
    return tuple(counts), tuple(map(tuple, np.transpose(places).tolist()))
