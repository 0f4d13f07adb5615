"""Undefined values. Any value will do for poison, and as for fresh memory, ours is zero."""

from typing import Any

from ...ir import Op
from ..interpreter import Interpreter, RunError
from .handlers import runs
from .indexing import zeros


@runs("ub.poison")
def poison(interpreter: Interpreter, op: Op) -> Any:
    type = op.result.type
    if not type.has_dtype:
        return [None]
    if type.shape is None:
        raise RunError(op, f"{type} has no fixed shape", cannot_run=True)
    return [zeros(interpreter, op, [size or 0 for size in type.dims])[()]]
