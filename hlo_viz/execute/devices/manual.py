"""The borders of a `shard_map` before partitioning, where whole arrays become parts and parts whole again."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ...ir.devices import SHARDING, Mesh, Sharding
from ...ir.fragment import referenced_symbols
from ..interpreter import Interpreter, Kernel, RunError, as_kernel
from .turns import Devices

_TO_PARTS = "xla.sdy.GlobalToLocalShape", "SPMDFullToShardShape"
BORDERS = *_TO_PARTS, "xla.sdy.LocalToGlobalShape", "SPMDShardToFullShape"
_SPEC = re.compile(r"<@\w+, \[(.*?)\]")
_DIMENSION = re.compile(r"\{(.*?)\}")
_AXIS = re.compile(r'"(.*?)"')


def border(interpreter: Interpreter, op: Op) -> Kernel:
    is_to_parts = op.attr("call_target_name") in _TO_PARTS
    wholes, parts = (op.operands, op.results) if is_to_parts else (op.results, op.operands)
    shardings: list[Sharding] = []

    def cross(*arrays: Any) -> Sequence[Any]:
        devices = Devices.of(interpreter, op)
        if not shardings:
            given = _stated(interpreter, op, devices.mesh, is_to_parts)
            shapes = ((a.type.static_dims, b.type.static_dims) for a, b in zip(wholes, parts, strict=True))
            shardings.extend(_manual_part(each, *shape) for each, shape in zip(given, shapes, strict=True))
        if is_to_parts:
            return [
                each.split(np.asarray(x))[devices.current] for each, x in zip(shardings, arrays, strict=True)
            ]

        def joined(sent: list[Any]) -> list[Any]:
            results = [each.join([np.asarray(x[n]) for x in sent]) for n, each in enumerate(shardings)]
            return [results] * len(sent)

        return list(devices.exchange(op, range(devices.mesh.size), arrays, joined))

    return as_kernel(op, cross)


def ops_run_by(interpreter: Interpreter, function: Op) -> Iterator[Op]:
    seen, pending = set[str](), [function]
    while pending:
        for op in pending.pop().walk():
            yield op
            names = set(referenced_symbols(op)) - seen
            seen |= names
            pending += filter(None, map(interpreter.symbol, names))


def _stated(interpreter: Interpreter, op: Op, mesh: Mesh, is_to_parts: bool) -> list[Sharding]:
    """The sharding of each whole array: in Shardy's words on the op, or in XLA's on what makes the array."""
    notes = op.attr("mhlo.frontend_attributes", {})
    if specs := notes.get("xla.sdy.in_shardings" if is_to_parts else "xla.sdy.out_shardings"):
        return [_from_spec(spec, mesh) for spec in _SPEC.findall(specs)]
    makers = [op]
    if is_to_parts and (main := interpreter.symbol("main")):
        makers = [each for each in ops_run_by(interpreter, main) if op.operands[0] in each.results]
    sharding = Sharding.parse(makers[0].attr(SHARDING, ""), mesh.size) if makers else None
    if sharding is None:
        raise RunError(op, "its array's sharding is not known, as inside another shard_map", cannot_run=True)
    return [sharding]


def _from_spec(spec: str, mesh: Mesh) -> Sharding:
    dimensions = [_AXIS.findall(dimension) for dimension in _DIMENSION.findall(spec)]
    places = [mesh.places_along(axes) for axes in dimensions]
    counts = tuple(max(each) + 1 for each in places)
    return Sharding(counts, tuple(tuple(each[device] for each in places) for device in range(mesh.size)))


def _manual_part(sharding: Sharding, whole: Sequence[int], part: Sequence[int]) -> Sharding:
    """The sharding along the `shard_map`'s own axes only. The other axes split a part last."""
    counts = tuple(size // each if each else 1 for size, each in zip(whole, part, strict=True))
    tiles = sharding.tiles(len(whole))
    if any(tile % count for tile, count in zip(tiles, counts, strict=True)):
        raise HloVizError("its sharding does not give parts of its shape")
    places = (
        tuple(
            at * count // tile
            for at, count, tile in zip(place or (0,) * len(whole), counts, tiles, strict=True)
        )
        for place in sharding.places
    )
    return Sharding(counts, tuple(places))
