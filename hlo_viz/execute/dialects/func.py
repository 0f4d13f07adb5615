"""Calls, and branches between blocks. A branch's kernel gives its choice of successor and the arguments."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...errors import HloVizError
from ...ir import CALLS, Op
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from .handlers import runs
from .indexing import segments


@prepares(*CALLS, "stablehlo.composite", "mhlo.composite")
def call(interpreter: Interpreter, op: Op) -> Kernel:
    name = op.attr("callee") or op.attr("decomposition")
    callee = interpreter.symbol(name)
    if callee is None:
        raise HloVizError(f"the module has no function @{name}")
    return as_kernel(op, lambda *arguments: interpreter.call(callee, arguments))


@prepares("func.constant")
def constant(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda: interpreter.symbol(op.attr("value"))


@runs("func.call_indirect")
def call_indirect(interpreter: Interpreter, op: Op, callee: Op, *arguments: Any) -> Sequence[Any]:
    return interpreter.call(callee, arguments)


@prepares("cf.br")
def branch(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda *arguments: (0, arguments)


@prepares("cf.cond_br")
def conditional_branch(interpreter: Interpreter, op: Op) -> Kernel:
    split = op.ints("operandSegmentSizes")[1]
    return lambda condition, *rest: (0, rest[:split]) if condition else (1, rest[split:])


@prepares("cf.switch")
def switch(interpreter: Interpreter, op: Op) -> Kernel:
    return partial(_switch, op)


def _switch(op: Op, *operands: Any) -> Sequence[Any]:
    (flag,), default, of_cases = segments(op, operands)
    cases = op.ints("case_values", ())
    if int(flag) not in cases:
        return 0, default
    choice = cases.index(int(flag))
    return 1 + choice, segments(op, of_cases, "case_operand_segments")[choice]


@runs("cf.assert")
def assertion(interpreter: Interpreter, op: Op, holds: Any) -> Sequence[Any]:
    if not holds:
        raise HloVizError(f"the assertion failed: {op.attr('msg')}")
    return ()
