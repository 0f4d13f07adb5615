"""A matmul over a row of devices, with each matrix split by its rows, by its columns or not at all."""

from functools import lru_cache

from ..errors import HloVizError
from ..mlir.sharded_matmul import matmul_split_as, matrix, spec
from ..rewrite import Trace
from .jit import Xla

AXIS = "devices"
SIZE = 8
SPLITS = {"rows": (AXIS, None), "columns": (None, AXIS), "whole": (None, None)}
FREE = "any"
DEVICE_COUNTS = 2, 4, 8


def trace_matmul(a: str, b: str, result: str, devices: int) -> Trace:
    """XLA's passes on `a @ b`, for square matrices. It chooses the split of a `result` that is FREE."""
    for name, split in ("a", a), ("b", b), ("result", result):
        known = [*SPLITS, FREE] if name == "result" else list(SPLITS)
        if split not in known:
            raise HloVizError(f"{name} is one of {', '.join(map(repr, known))}, not {split!r}")
    if devices not in DEVICE_COUNTS:
        raise HloVizError(f"devices is 2, 4 or 8, so that they divide {SIZE} rows, not {devices!r}")
    return _traced(a, b, result, devices)


@lru_cache(maxsize=32)
def _traced(a: str, b: str, result: str, devices: int) -> Trace:
    xla = Xla(mesh={AXIS: devices})
    operands = [xla.shard(matrix(SIZE, SIZE), spec(SPLITS[split])) for split in (a, b)]
    return xla.trace(matmul_split_as(SPLITS.get(result)), *operands)
