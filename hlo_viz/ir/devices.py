"""A mesh of devices, and how a program's arrays are split over it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import HloVizError
from .attributes import Attribute
from .module import Module
from .nodes import Op
from .types import Type, parse_signature

# On the module.
MESH = "hlo_viz.mesh"
# On `main`, once it is the program of one device.
PARTITIONED = "hlo_viz.partitioned"
# On an op, an argument or a result: as XLA spells it, and in the user's words.
SHARDING, SHARDING_WORDS = "mhlo.sharding", "hlo_viz.sharding"
REPLICATED = "{replicated}"
# The name under which a run finds the module itself among its symbols.
MODULE = "<module>"

_TILED = re.compile(r"\{devices=\[([\d,]+)\](?:<=\[([\d,]+)\](?:T\(([\d,]+)\))?|([\d,]+))(.*)\}")
# Newer versions name the axes: `{mesh['a'=2,'b'=4], [{'a', 'b':(1)2}, {}]}`.
_NAMED = re.compile(r"\{mesh\[([^]]*)\](?:, device_ids=\((.*?)\))?, \[([^]]*)\](?:, replicated=\{[^}]*\})?\}")
_NAMED_REPLICATED = re.compile(r"\{mesh\[[^]]*\](?:, device_ids=\(.*?\))?, replicated\}")
_AXIS = re.compile(r"'([^']*)'=(\d+)")
# A whole axis, or the part of it that has some size and comes after parts of some size.
_PART = re.compile(r"'([^']*)'(?::\((\d+)\)(\d+))?")


def iota_devices(shape: Sequence[int], order: Sequence[int]) -> NDArray[Any]:
    """What XLA writes as `<=[2,2]T(1,0)`: all devices, reshaped and transposed."""
    return np.arange(math.prod(shape)).reshape(shape).transpose(order or range(len(shape)))


@dataclass(frozen=True)
class Mesh:
    """`axes` are sizes by name. Devices are numbered in row-major order."""

    axes: Mapping[str, int]

    @property
    def size(self) -> int:
        return math.prod(self.axes.values())

    def as_attribute(self) -> Attribute:
        """A list, since MLIR sorts a dictionary."""
        return Attribute.of([list(axis) for axis in self.axes.items()])

    def axes_that_count(self, numbers: Sequence[int]) -> tuple[str, ...] | None:
        """The axes along which a number for each device counts up, the slowest first."""
        for names in self._subsets():
            if math.prod(self.axes[name] for name in names) == max(numbers) + 1:
                for order in permutations(names):
                    if self.places_along(order) == list(numbers):
                        return order
        return None

    def axes_of_groups(self, groups: Sequence[Sequence[int]]) -> tuple[str, ...]:
        """The axes along which the devices within a group differ."""
        places = {name: self.places_along((name,)) for name in self.axes}
        return tuple(
            name for name, at in places.items() if any(len({at[n] for n in group}) > 1 for group in groups)
        )

    def _subsets(self) -> Iterator[tuple[str, ...]]:
        names = [name for name, size in self.axes.items() if size > 1]
        for count in range(len(names) + 1):
            yield from combinations(names, count)

    def places_along(self, names: Sequence[str]) -> list[int]:
        coordinates = np.unravel_index(np.arange(self.size), tuple(self.axes.values()))
        by_name, places = dict(zip(self.axes, coordinates, strict=True)), np.zeros(self.size, int)
        for name in names:
            places = places * self.axes[name] + by_name[name]
        return list(places.tolist())


@dataclass(frozen=True)
class Sharding:
    """An array is cut into `counts` parts along its dimensions. `places` has each device's part.

    Both are empty for each device if the array is replicated.
    """

    counts: tuple[int, ...]
    places: tuple[tuple[int, ...], ...]

    @staticmethod
    def parse(text: str, devices: int) -> Sharding | None:
        """From XLA's text. None unless it gives each of the devices a tile of one array."""
        if text == REPLICATED or _NAMED_REPLICATED.fullmatch(text):
            return Sharding((), ((),) * devices)
        if named := _NAMED.fullmatch(text):
            return _by_axes(*named.groups(), devices)
        found = _TILED.fullmatch(text)
        if not found or found[5].strip() not in ("", "last_tile_dim_replicate"):
            return None
        shape, sizes, order, listed = (
            tuple(map(int, re.findall(r"\d+", x or ""))) for x in found.groups()[:4]
        )
        if math.prod(shape) != devices:
            return None
        numbers = np.array(listed) if listed else iota_devices(sizes, order)
        rank = len(shape) - bool(found[5].strip())
        places = np.transpose(np.unravel_index(np.argsort(numbers, axis=None), shape))[:, :rank]
        return Sharding(shape[:rank], tuple(map(tuple, places.tolist())))

    def tiles(self, rank: int) -> tuple[int, ...]:
        return self.counts or (1,) * rank

    def whole_shape(self, shard: Sequence[int]) -> tuple[int, ...]:
        return tuple(size * count for size, count in zip(shard, self.tiles(len(shard)), strict=True))

    def slices(self, whole: Sequence[int]) -> list[tuple[slice, ...]]:
        """Each device's tile. Where a size does not divide, the last tiles are short."""
        sizes = [-(-size // count) for size, count in zip(whole, self.tiles(len(whole)), strict=True)]
        places = (place or (0,) * len(whole) for place in self.places)
        return [
            tuple(slice(n * size, (n + 1) * size) for n, size in zip(at, sizes, strict=True)) for at in places
        ]

    def split(self, whole: NDArray[Any]) -> list[NDArray[Any]]:
        return [whole[(*tile, ...)] for tile in self.slices(whole.shape)]

    def join(self, shards: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """Of the devices that hold a tile, the first gives it."""
        whole = np.empty(self.whole_shape(shards[0].shape), shards[0].dtype)
        for tile, shard in reversed(list(zip(self.slices(whole.shape), shards, strict=True))):
            whole[tile] = shard
        return whole

    def words(self, mesh: Mesh) -> str:
        """As in "dimension 0 over rows"."""
        phrases = []
        for dimension, count in enumerate(self.counts):
            if count > 1:
                axes = mesh.axes_that_count([place[dimension] for place in self.places])
                how = f"over {' and '.join(axes)}" if axes else f"in {count} parts"
                phrases.append(f"dimension {dimension} {how}")
        return ", ".join(phrases) or "replicated"


def _by_axes(axes: str, order: str | None, dimensions: str, devices: int) -> Sharding | None:
    """`order` lists the devices in the mesh's order, or is an iota such as `[2,2]T(1,0)`."""
    mesh = Mesh({name: int(size) for name, size in _AXIS.findall(axes)})
    listed, transposed = (list(map(int, re.findall(r"\d+", x))) for x in (order or "").partition("T")[::2])
    numbers = (
        iota_devices(listed, transposed) if order and order.startswith("[") else listed or range(devices)
    )
    parts = [_PART.findall(each) for each in re.findall(r"\{([^}]*)\}", dimensions)]
    if not any(parts):
        return Sharding((), ((),) * devices)
    if not mesh.size == np.size(numbers) == devices or any(x[0] not in mesh.axes for p in parts for x in p):
        return None
    coordinates = np.unravel_index(np.argsort(numbers, axis=None), tuple(mesh.axes.values()))
    by_name, counts, places = dict(zip(mesh.axes, coordinates, strict=True)), [], []
    for dimension in parts:
        count, place = 1, np.zeros(devices, int)
        for name, before, given in dimension:
            size = int(given or mesh.axes[name])
            after = mesh.axes[name] // (int(before or 1) * size)
            count, place = count * size, place * size + by_name[name] // after % size
        counts.append(count)
        places.append(place)
    return Sharding(tuple(counts), tuple(map(tuple, np.transpose(places).tolist())))


@dataclass(frozen=True)
class Placement:
    """Once it `is_partitioned`, `main` is one device's program, with these shardings."""

    mesh: Mesh
    is_partitioned: bool = False
    arguments: tuple[Sharding, ...] = ()
    results: tuple[Sharding, ...] = ()


def placement_of(module: Module) -> Placement | None:
    """None for a program on one device."""
    return placement_in(module.op, module.functions.get("main"))


def placement_in(root: Op, main: Op | None) -> Placement | None:
    if MESH not in root.attributes:
        return None
    try:
        mesh = Mesh({str(name): int(size) for name, size in root.attr(MESH)})
    except (TypeError, ValueError):
        raise HloVizError(f'{MESH} must list the axes with their sizes, as in [["rows", 4]]') from None
    if main is None or PARTITIONED not in main.attributes:
        return Placement(mesh)
    return Placement(mesh, True, _shardings(main, "arg_attrs", mesh), _shardings(main, "res_attrs", mesh))


def whole_signature(function: Op) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    """The types that a caller gives and gets: for the program of one device, those of the whole arrays."""
    inputs, results = parse_signature(function.attributes["function_type"].text)
    if PARTITIONED not in function.attributes:
        return inputs, results
    return _whole_types(inputs, function, "arg_attrs"), _whole_types(results, function, "res_attrs")


def _whole_types(types: tuple[Type, ...], function: Op, attribute: str) -> tuple[Type, ...]:
    def whole(type: Type, text: str) -> Type:
        sharding = Sharding.parse(text, _devices_in(text))
        return type.with_shape(sharding.whole_shape(type.static_dims)) if sharding else type

    texts = [notes.get(SHARDING, "") for notes in function.attr(attribute, ())]
    return tuple(map(whole, types, texts)) if len(texts) == len(types) else types


def _devices_in(sharding: str) -> int:
    if named := _NAMED.fullmatch(sharding):
        return math.prod(int(size) for _, size in _AXIS.findall(named[1]))
    tiled = _TILED.fullmatch(sharding)
    return math.prod(map(int, tiled[1].split(","))) if tiled else 1


def _shardings(main: Op, name: str, mesh: Mesh) -> tuple[Sharding, ...]:
    shardings = []
    for notes in main.attr(name, ()):
        text = notes.get(SHARDING, REPLICATED)
        if not (sharding := Sharding.parse(text, mesh.size)):
            raise HloVizError(f"the sharding {text} of @main does not tile an array over {mesh.size} devices")
        shardings.append(sharding)
    return tuple(shardings)
