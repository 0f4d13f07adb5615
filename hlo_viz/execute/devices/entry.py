"""Calls a program's entry with whole arrays, on as many devices as it needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op
from ...ir.collectives import kind_of
from ...ir.devices import MODULE, placement_in
from ..interpreter import Interpreter, RunError
from .manual import BORDERS, ops_run_by
from .turns import Devices


def call_entry(interpreter: Interpreter, function: Op, arguments: Sequence[Any]) -> Sequence[Any]:
    """Calls the function with whole arrays, and returns whole arrays, however the devices split them.

    Before partitioning, each device has the whole arrays, and they differ only inside a `shard_map`.
    """
    root = interpreter.symbol(MODULE) if function.attr("sym_name") == "main" else None
    placement = placement_in(root, function) if root else None
    if not placement or not (placement.is_partitioned or _has_shard_map(interpreter, function)):
        return interpreter.call(function, arguments)
    devices = Devices(interpreter, placement.mesh)
    if not placement.is_partitioned:
        return list(devices.run(lambda _: interpreter.call(function, arguments))[0])
    result_count = len(function.regions[0].blocks[-1].terminator.operands)
    if (len(placement.arguments), len(placement.results)) != (len(arguments), result_count):
        raise RunError(function, "it does not give a sharding for each argument and result", cannot_run=True)
    parts = [
        sharding.split(np.asarray(x)) for sharding, x in zip(placement.arguments, arguments, strict=True)
    ]
    results = devices.run(lambda number: interpreter.call(function, [each[number] for each in parts]))
    return [
        sharding.join([np.asarray(each[place]) for each in results])
        for place, sharding in enumerate(placement.results)
    ]


def _has_shard_map(interpreter: Interpreter, function: Op) -> bool:
    known: dict[Op, bool] = interpreter.state.setdefault("has shard_map", {})
    if function not in known:
        ops = ops_run_by(interpreter, function)
        known[function] = any(kind_of(op) or op.attr("call_target_name") in BORDERS for op in ops)
    return known[function]
