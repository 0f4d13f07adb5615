"""What each collective gives the devices of a group. There is one replica, so a device is a partition."""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, hlo
from ...ir.collectives import KINDS, device_groups, kind_of
from ..dialects.hlo_lanes import lanewise
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from .turns import Devices, require_devices

# For each device of a group, in its order, an array for each operand or result.
Arrays = list[Sequence[Any]]
_HAVE_GLOBAL_IDS = "all_gather", "all_reduce", "reduce_scatter"


@prepares(*hlo("partition_id"))
def partition_id(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda: np.uint32(Devices.current_in(interpreter))


@prepares(*hlo(*KINDS), *(f"xla.{kind}{form}" for kind in KINDS for form in ("", "_start")))
def collective(interpreter: Interpreter, op: Op) -> Kernel:
    combine = _combiner(interpreter, op)

    def exchange(*operands: Any) -> Sequence[Any]:
        devices = Devices.of(interpreter, op)
        group = group_of(op, devices.current, devices.mesh.size)
        if group is None:
            return [np.zeros_like(x) for x in operands]
        received = list(devices.exchange(op, group, [np.asarray(x) for x in operands], combine))
        if len(received) == len(op.results):
            return received
        # One that starts gives its operands too, and then room for its own notes.
        spare = op.result_types[len(operands) + len(received) :]
        return [*operands, *received, *(np.zeros(type.static_dims, type.dtype) for type in spare)]

    return as_kernel(op, exchange)


@prepares(*(f"xla.{kind}_done" for kind in KINDS))
def done(interpreter: Interpreter, op: Op) -> Kernel:
    count = len(op.results)
    return as_kernel(op, lambda *started: started if len(started) == count else started[count : 2 * count])


def group_of(op: Op, device: int, count: int) -> list[int] | None:
    """The devices with which this one exchanges, itself among them. None if a broadcast leaves it out."""
    kind, groups = kind_of(op), device_groups(op)
    # Without these attributes, the groups count replicas.
    if "channel_handle" not in op.attributes and "channel_id" not in op.attributes:
        return [device]
    has_global_ids = "use_global_device_ids" in op.attributes and op.attr("use_global_device_ids") != "false"
    if kind == "collective_permute" or not groups or (kind in _HAVE_GLOBAL_IDS and not has_global_ids):
        return list(range(count))
    require_devices([number for group in groups for number in group], count)
    group = next((group for group in groups if device in group), None)
    if group is None and kind != "collective_broadcast":
        raise HloVizError(f"device {device} is in none of its groups")
    return group


def _combiner(interpreter: Interpreter, op: Op) -> Callable[[Arrays], Arrays]:
    match kind_of(op):
        case "all_gather":
            return partial(_gathered, dimension_of(op, "all_gather_dim"))
        case "all_reduce":
            return partial(_reduced, lanewise(interpreter, op), None)
        case "reduce_scatter":
            return partial(_reduced, lanewise(interpreter, op), dimension_of(op, "scatter_dimension"))
        case "all_to_all" if "split_dimension" in op.attributes or "dimensions" in op.attributes:
            return partial(
                _transposed, dimension_of(op, "split_dimension"), dimension_of(op, "concat_dimension")
            )
        case "all_to_all":
            return lambda sent: list(zip(*sent, strict=True))
        case "collective_permute":
            return partial(_permuted, sources_of(op))
    return lambda sent: [sent[0]] * len(sent)


def _gathered(axis: int, sent: Arrays) -> Arrays:
    return [[np.concatenate(parts, axis) for parts in zip(*sent, strict=True)]] * len(sent)


def _reduced(body: Callable[[Sequence[Any]], list[Any]], axis: int | None, sent: Arrays) -> Arrays:
    """The total of what the devices sent. With an `axis`, each keeps only its part of it."""
    totals = [np.asarray(reduce(lambda a, b: body([a, b])[0], parts)) for parts in zip(*sent, strict=True)]
    if axis is None:
        return [totals] * len(sent)
    return list(zip(*(np.split(total, len(sent), axis) for total in totals), strict=True))


def _transposed(split: int, joined: int, sent: Arrays) -> Arrays:
    parts = [[np.split(x, len(sent), split) for x in arrays] for arrays in sent]
    return [
        [np.concatenate([each[receiver] for each in operand], joined) for operand in zip(*parts, strict=True)]
        for receiver in range(len(sent))
    ]


def _permuted(sources: dict[int, int], sent: Arrays) -> Arrays:
    """What each device gets from its source. A device that is sent nothing gets zeros."""
    require_devices(list(sources.values()), len(sent))
    return [sent[sources[n]] if n in sources else list(map(np.zeros_like, sent[n])) for n in range(len(sent))]


def sources_of(op: Op) -> dict[int, int]:
    """The source of each target, also where a device sends to itself."""
    given = op.attr("source_target_pairs")
    if isinstance(given, str):
        numbers = list(map(int, re.findall(r"\d+", given)))
    else:
        numbers = np.ravel(given).tolist()
    return dict(zip(numbers[1::2], numbers[::2], strict=True))


def dimension_of(op: Op, name: str) -> int:
    """The dimension that the attribute names. An op that jaxlib did not convert has HLO's own, as text."""
    return int(op.attr(name) if name in op.attributes else op.attr("dimensions").strip("{}"))
