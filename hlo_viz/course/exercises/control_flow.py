"""The exercises of lesson 4, on while, if and case."""

from functools import cache
from typing import Any

import numpy as np

from ...ir import Module, tensor
from ...passes import legalize_control_flow
from ...passes.tracing import trace
from .. import answers, programs
from ..feedback import Mistake
from ..grading import exercise
from ..structure import live_ops, ops_named
from ..trials import require_same, running, times_run


@exercise("Follow the nested ifs. Where does an index end up that fails every test, such as -2?")
def case_in_python(program: Module, answer: Any) -> str:
    lowered = trace(answers.as_program(program), legalize_control_flow()).result
    inputs: list[tuple[Any, Any]] = []
    for index in 0, 1, 2, 3, 4, 7, -1, -2, -3, -4, -5, 1002:
        inputs += [(index, 3.0), (np.int32(index), np.float32(-0.5))]
    return require_same(answers.as_function(answer), running(lowered), inputs, "index", "x")


@exercise("Branch k is found by test number k + 1, unless it is the last. How many tests are there in all?")
def count_tests(answer: Any) -> str:
    def counted(branches: int, index: int) -> int:
        lowered = _lowered_case(branches)
        return times_run(lowered, ops_named(lowered, "compare"), index)

    inputs = [(count, index) for count in (4, 2, 7, 1) for index in (*range(count + 2), -1, -3, 100)]
    return require_same(answers.as_function(answer), counted, inputs, "branch_count", "index")


@exercise("The body returns what the loop carries, in order: the count plus one, then the product times %x.")
def power_loop(answer: Any) -> str:
    module = answers.as_program(answer)
    live = {op.short_name for op in live_ops(module)}
    if "while" not in live:
        raise Mistake("The result has to come from a while loop.")
    if live & {"power", "powf", "fpowi", "broadcast_power"}:
        raise Mistake("A power op does the loop's work for it. Multiply in each round instead.")
    lowered = trace(module, legalize_control_flow()).result
    inputs = [(np.float32(x), np.int32(n)) for n in (3, 2, 1, 0, 6, 19) for x in (3, -2, 0.5, 0)]
    return require_same(running(lowered), lambda x, n: x**n, inputs, "%x", "%n")


@cache
def _lowered_case(branches: int) -> Module:
    scalar = tensor((), "i32")
    regions = ", ".join([f"{{ stablehlo.return %index : {scalar} }}"] * branches)
    body = f'%result = "stablehlo.case"(%index) ({regions}) : ({scalar}) -> {scalar}'
    return trace(programs.function_of({"index": scalar}, body, scalar), legalize_control_flow()).result
