"""tosa's control flow."""

from collections.abc import Sequence
from typing import Any

from ...ir import Op
from ..interpreter import Interpreter
from .handlers import runs


@runs("tosa.cond_if")
def if_(interpreter: Interpreter, op: Op, condition: Any, *operands: Any) -> Sequence[Any]:
    region = op.regions[0 if condition.item() else 1]
    return interpreter.run_region(region, operands[: len(region.block.arguments)])


@runs("tosa.while_loop")
def while_(interpreter: Interpreter, op: Op, *carried: Any) -> Sequence[Any]:
    condition, body = op.blocks
    values: Sequence[Any] = carried
    while interpreter.run_block(condition, values)[0].item():
        values = interpreter.run_block(body, values)
    return values
