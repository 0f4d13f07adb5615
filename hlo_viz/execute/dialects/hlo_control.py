"""StableHLO and MHLO control flow."""

from collections.abc import Sequence
from typing import Any

from ...ir import Op, hlo
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from .handlers import runs
from .in_place import owning


@runs(*hlo("while"))
def while_(interpreter: Interpreter, op: Op, *carried: Any) -> Sequence[Any]:
    condition, body = op.blocks
    values: Sequence[Any]
    with owning(interpreter, op, carried) as values:
        while interpreter.run_block(condition, values)[0]:
            values = interpreter.run_block(body, values)
    return values


@prepares(*hlo("if"))
def if_(interpreter: Interpreter, op: Op) -> Kernel:
    return as_kernel(op, lambda predicate: interpreter.run_region(op.regions[0 if predicate else 1]))


@runs(*hlo("case"))
def case(interpreter: Interpreter, op: Op, index: Any) -> Sequence[Any]:
    return interpreter.run_region(op.regions[int(index) if 0 <= index < len(op.regions) else -1])


@runs("mhlo.fusion")
def fusion(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    return interpreter.run_region(op.regions[0], operands)
