"""A mesh that exists only in name, so that a process with one device can trace for many."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec

from ..errors import HloVizError
from ..ir.devices import Mesh
from ..ir.syntax import STRING, shorten, unquote

MAX_DEVICES = 64
_AXIS = re.compile(rf"({STRING})=(\d+)")


@dataclass(frozen=True, eq=False)
class Sharded:
    """An argument of `Xla.trace`, with how it is split over the mesh."""

    array: Any
    shape: Any

    def __repr__(self) -> str:
        return f"<{self.shape.dtype}{list(self.shape.shape)}, sharded by {self.shape.sharding.spec}>"


def abstract_mesh(axes: object) -> Any:
    sizes = list(axes.values()) if isinstance(axes, Mapping) else []
    are_counts = all(isinstance(n, int | np.integer) and not isinstance(n, bool) and n > 0 for n in sizes)
    if not (
        isinstance(axes, Mapping) and sizes and are_counts and all(isinstance(x, str) and x for x in axes)
    ):
        wanted = 'each axis\'s number of devices by its name, such as {"rows": 4}'
        raise HloVizError(f"mesh must be a dict of {wanted}, but is {shorten(repr(axes))}")
    if (count := math.prod(map(int, sizes))) > MAX_DEVICES:
        raise HloVizError(f"the mesh has {count:,} devices, which is past the limit of {MAX_DEVICES}")
    return AbstractMesh(tuple(map(int, sizes)), tuple(axes), (AxisType.Auto,) * len(sizes))


def shard(arrays: Any, specs: Any, mesh: Any) -> Any:
    """Wraps each array with its spec. `specs` is a PartitionSpec, or a pytree of them that fits `arrays`."""

    def below(spec: Any, subtree: Any) -> Any:
        if not isinstance(spec, PartitionSpec):
            example = f'jax.sharding.PartitionSpec("{mesh.axis_names[0]}")'
            raise HloVizError(f"shard takes a spec such as {example}, but got {shorten(repr(spec))}")
        return jax.tree.map(lambda array: _sharded(array, spec, mesh), subtree)

    if isinstance(specs, tuple | list) and not isinstance(arrays, tuple | list):
        return below(specs, arrays)
    try:
        return jax.tree.map(below, specs, arrays, is_leaf=lambda x: x is None or isinstance(x, PartitionSpec))
    except ValueError as error:
        raise HloVizError(
            f"the specs are not the same pytree as the arrays: {shorten(str(error), 200)}"
        ) from None


def _sharded(array: Any, spec: Any, mesh: Any) -> Sharded:
    array = array.array if isinstance(array, Sharded) else array
    try:
        type = jax.typeof(array)
    except TypeError:
        raise HloVizError(f"shard takes arrays, but got a {array.__class__.__name__}") from None
    if len(spec) > type.ndim:
        raise HloVizError(f"{spec} splits {len(spec)} dimensions, but the array has the shape {type.shape}")
    used: list[str] = []
    for dimension, (size, entry) in enumerate(zip(type.shape, spec, strict=False)):
        if entry is None:
            continue
        axes = entry if isinstance(entry, tuple) else (entry,)
        for axis in axes:
            if axis not in mesh.shape:
                raise HloVizError(f"the mesh has no axis {axis!r}: its axes are {', '.join(mesh.axis_names)}")
            if axis in used:
                raise HloVizError(
                    f"{spec} uses the axis {axis!r} twice, and an axis splits only one dimension"
                )
            used.append(axis)
        count = math.prod(mesh.shape[axis] for axis in axes)
        if size % count:
            raise HloVizError(
                f"dimension {dimension} of an array of shape {type.shape} can't be split over "
                f"{' and '.join(axes)}: {count} devices do not divide {size}"
            )
    sharding = NamedSharding(mesh, spec)
    return Sharded(
        array, jax.ShapeDtypeStruct(type.shape, type.dtype, sharding=sharding, weak_type=type.weak_type)
    )


def require_mesh(arguments: Any, mesh: Any) -> None:
    """Refuses arguments that were sharded over another mesh, which JAX would take without a word."""
    for leaf in jax.tree.leaves(arguments):
        if isinstance(leaf, Sharded) and (other := leaf.shape.sharding.mesh) != mesh:
            raise HloVizError(
                f"an argument was sharded over the mesh {dict(other.shape)}, but this Xla has "
                f"{dict(mesh.shape)}: shard it again"
            )


def arrays_and_shapes(arguments: Any) -> tuple[Any, Any]:
    """The arguments as the function takes them, and as JAX traces them."""
    if not any(isinstance(leaf, Sharded) for leaf in jax.tree.leaves(arguments)):
        return arguments, arguments
    arrays = jax.tree.map(lambda x: x.array if isinstance(x, Sharded) else x, arguments)
    return arrays, jax.tree.map(lambda x: x.shape if isinstance(x, Sharded) else x, arguments)


def mesh_of(parsed: Any, devices: int) -> Mesh:
    """The mesh that a live module names. HLO keeps only the devices' numbers."""
    ops = (op for op in parsed.body.operations if op.operation.name == "sdy.mesh")
    for text in (str(op.attributes["mesh"]) for op in ops):
        mesh = Mesh({unquote(name): int(size) for name, size in _AXIS.findall(text)})
        if mesh.size == devices and "device_ids" not in text:
            return mesh
    return Mesh({"devices": devices})
