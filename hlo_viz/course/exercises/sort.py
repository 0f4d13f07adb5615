"""The exercises of lesson 5, on lowering a sort to loops."""

from typing import Any

import numpy as np

from ...ir import Module, tensor
from ...passes import legalize_control_flow
from ...passes.tracing import trace
from .. import answers, programs
from ..feedback import Mistake
from ..grading import exercise
from ..structure import ops_named
from ..trials import inputs_of, require_same, running, times_run

_LENGTH, _SWAPS = 6, 7
_SORT = """%result = "stablehlo.sort"(%values) ({{
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %less = stablehlo.compare LT, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }}) {{dimension = -1 : i64, is_stable = true}} : ({0}) -> {0}"""


@exercise("Multiply: rows, sweeps in a row, pairs in a sweep, and calls of the comparator for a pair.")
def count_comparisons(answer: Any) -> str:
    def counted(rows: int, n: int) -> int:
        lowered = _lowered_sort(rows, n)
        return times_run(lowered, ops_named(lowered, "compare"), np.zeros((rows, n), np.int32))

    inputs = (1, 4), (1, 2), (1, 7), (3, 5), (2, 3), (4, 1)
    return require_same(answers.as_function(answer), counted, inputs, "rows", "n")


@exercise(
    "Each swap mends one pair, neighbours or not, in which the larger number stands before the smaller."
)
def seven_swaps(values: Any) -> str:
    numbers = answers.whole_numbers("the values", values)
    if len(numbers) != _LENGTH:
        raise Mistake(f"Give {_LENGTH} numbers, not {len(numbers)}.")
    if not all(-(2**31) <= number < 2**31 for number in numbers):
        raise Mistake("Take smaller numbers: each has to fit in an i32.")
    lowered = _lowered_sort(_LENGTH)
    first_insert, _ = ops_named(lowered, "insert")  # A swap runs both.
    swaps = times_run(lowered, [first_insert], numbers)
    if swaps != _SWAPS:
        raise Mistake(f"Swaps made by the lowered loops on {numbers}: {swaps}. The goal is {_SWAPS}.")
    return f"The lowered loops sorted {numbers} with {swaps} swaps."


@exercise("The comparator says whether %x goes before %y. Take the abs of each, and compare those.")
def sort_by_size(answer: Any) -> str:
    module = answers.as_program(answer)
    lowered = running(trace(module, legalize_control_flow()).result)
    return require_same(
        lowered,
        lambda x: x[np.argsort(-np.abs(x), stable=True)],
        inputs_of(tensor([_LENGTH], "i32")),
        "%values",
    )


def _lowered_sort(*shape: int) -> Module:
    type = tensor(shape, "i32")
    module = programs.function_of({"values": type}, _SORT.format(type), type)
    return trace(module, legalize_control_flow()).result
