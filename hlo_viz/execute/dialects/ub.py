"""Undefined values. Any value will do for poison, and as for fresh memory, ours is zero."""

from typing import Any

from ...ir import Op
from ..interpreter import Interpreter
from .handlers import runs
from .indexing import zeros


@runs("ub.poison")
def poison(interpreter: Interpreter, op: Op) -> Any:
    type = op.result.type
    return [zeros(interpreter, op, [size or 0 for size in type.dims])[()] if type.has_dtype else None]
