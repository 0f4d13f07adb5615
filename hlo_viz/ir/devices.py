"""A mesh of devices, and how a program's arrays are split over it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import HloVizError
from .attributes import Attribute
from .nodes import Op
from .sharding_text import REPLICATED, device_count, read_tiling
from .types import Type, parse_signature

# On the module.
MESH = "hlo_viz.mesh"
# On `main`, once it is the program of one device.
PARTITIONED = "hlo_viz.partitioned"
# On an op, an argument or a result: as XLA spells it, and in the user's words.
SHARDING, SHARDING_WORDS = "mhlo.sharding", "hlo_viz.sharding"
# The name under which a run finds the module itself among its symbols.
MODULE = "<module>"


@dataclass(frozen=True)
class Mesh:
    """A grid of devices, numbered in row-major order. `axes` has the size of each axis by its name."""

    axes: Mapping[str, int]

    @property
    def size(self) -> int:
        return math.prod(self.axes.values())

    def as_attribute(self) -> Attribute:
        """The axes as a list of pairs, since MLIR would sort a dictionary."""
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
        """For each device, its number if only these axes are counted, the slowest first."""
        coordinates = np.unravel_index(np.arange(self.size), tuple(self.axes.values()))
        by_name, places = dict(zip(self.axes, coordinates, strict=True)), np.zeros(self.size, int)
        for name in names:
            places = places * self.axes[name] + by_name[name]
        return list(places.tolist())


@dataclass(frozen=True)
class Sharding:
    """How an array is split: into `counts` parts along its dimensions, with each device's in `places`.

    If the array is replicated, `counts` and each device's place are empty.
    """

    counts: tuple[int, ...]
    places: tuple[tuple[int, ...], ...]

    @staticmethod
    def parse(text: str, devices: int) -> Sharding | None:
        """Reads XLA's text. None unless it gives each of the devices a tile of one array."""
        tiling = read_tiling(text, devices)
        return Sharding(*tiling) if tiling else None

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
        return [np.asarray(whole[tile]) for tile in self.slices(whole.shape)]

    def join(self, shards: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """The whole array from each device's tile. Of the devices that hold one tile, the first gives it."""
        whole = np.empty(self.whole_shape(shards[0].shape), shards[0].dtype)
        for tile, shard in reversed(list(zip(self.slices(whole.shape), shards, strict=True))):
            whole[tile] = shard
        return whole

    def words(self, mesh: Mesh) -> str:
        """The sharding in words, as in "dimension 0 over rows"."""
        phrases = []
        for dimension, count in enumerate(self.counts):
            if count > 1:
                axes = mesh.axes_that_count([place[dimension] for place in self.places])
                how = f"over {' and '.join(axes)}" if axes else f"in {count} parts"
                phrases.append(f"dimension {dimension} {how}")
        return ", ".join(phrases) or "replicated"


@dataclass(frozen=True)
class MeshPlacement:
    """A program's mesh. Once it `is_partitioned`, `main` is one device's, with these shardings."""

    mesh: Mesh
    is_partitioned: bool = False
    arguments: tuple[Sharding, ...] = ()
    results: tuple[Sharding, ...] = ()


def is_for_one_of_many(root: Op, main: Op | None) -> bool:
    """Whether the program is that of one device of a mesh, so that its figures are too."""
    placement = placement_in(root, main)
    return placement is not None and placement.is_partitioned


def placement_in(root: Op, main: Op | None) -> MeshPlacement | None:
    """The placement that a module's op and its `main` note. None for a program on one device."""
    if MESH not in root.attributes:
        return None
    try:
        mesh = Mesh({str(name): int(size) for name, size in root.attr(MESH)})
    except (TypeError, ValueError):
        raise HloVizError(f'{MESH} must list the axes with their sizes, as in [["rows", 4]]') from None
    if main is None or PARTITIONED not in main.attributes:
        return MeshPlacement(mesh)
    return MeshPlacement(mesh, True, _shardings(main, "arg_attrs", mesh), _shardings(main, "res_attrs", mesh))


def whole_signature(function: Op) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    """The types that a caller gives and gets: for the program of one device, those of the whole arrays."""
    inputs, results = parse_signature(function.attributes["function_type"].text)
    if PARTITIONED not in function.attributes:
        return inputs, results
    return _whole_types(inputs, function, "arg_attrs"), _whole_types(results, function, "res_attrs")


def _whole_types(types: tuple[Type, ...], function: Op, attribute: str) -> tuple[Type, ...]:
    def whole(type: Type, text: str) -> Type:
        sharding = Sharding.parse(text, device_count(text))
        return type.with_shape(sharding.whole_shape(type.static_dims)) if sharding else type

    texts = [notes.get(SHARDING, "") for notes in function.attr(attribute, ())]
    return tuple(map(whole, types, texts)) if len(texts) == len(types) else types


def _shardings(main: Op, name: str, mesh: Mesh) -> tuple[Sharding, ...]:
    shardings = []
    for notes in main.attr(name, ()):
        text = notes.get(SHARDING, REPLICATED)
        if not (sharding := Sharding.parse(text, mesh.size)):
            raise HloVizError(f"the sharding {text} of @main does not tile an array over {mesh.size} devices")
        shardings.append(sharding)
    return tuple(shardings)
