"""Einsum to dot_general."""

from typing import Any

import numpy as np

from ...ir import tensor
from ...passes import einsum_to_dot_general
from ...passes.tracing import trace
from .. import answers, programs
from ..feedback import Mistake
from ..trials import inputs_for, ops_named, require_checked, require_same, running
from .registry import exercise


@exercise("Give each dimension a letter. The one that is summed over is in both operands, and not after ->.")
def attention_equation(equation: Any) -> str:
    module = programs.einsum(answers.string("the equation", equation), (2, 3, 5), (2, 4, 5))
    lowered = running(trace(module, einsum_to_dot_general()).result)
    return require_same(lowered, lambda q, k: q @ k.swapaxes(1, 2), inputs_for(module), "queries", "keys")


@exercise("dot_general puts the batch labels first, then the left operand's free ones, then the right one's.")
def no_transpose(labels: Any) -> str:
    if sorted(answers.string("the labels", labels)) != sorted("hqk"):
        raise Mistake(f"Use each of h, q and k once, in place of {labels!r}.")
    lowering = trace(programs.einsum_of_twos(f"qhd,khd->{labels}"), einsum_to_dot_general())
    require_checked(lowering)
    if found := ops_named(lowering.result, "transpose"):
        order = list(found[0].ints("permutation"))
        raise Mistake(f"The lowering of qhd,khd->{labels} ends in a transpose by {order}.")
    return f"qhd,khd->{labels} lowers to a lone dot_general, which gives the same results."


@exercise(
    "Count each label's place in its operand from 0. Then write down the labels that dot_general yields:"
    " permutation[n] is the place, among those, of the result's label n."
)
def dot_general_by_hand(batching: Any, contracting: Any, permutation: Any) -> str:
    type, order = tensor((2, 2, 2), "f32"), answers.whole_numbers("permutation", permutation)
    batched, contracted = _pair("batching", batching), _pair("contracting", contracting)
    numbers = f"batching_dims = {batched}, contracting_dims = {contracted}"
    body = (
        f"%dot = stablehlo.dot_general %a, %b, {numbers} : ({type}, {type}) -> {type}\n"
        f"  %result = stablehlo.transpose %dot, dims = {order} : ({type}) -> {type}"
    )
    module = programs.function_of({"a": type, "b": type}, body, type)
    return require_same(
        running(module), lambda a, b: np.einsum("ibj,jkb->kbi", a, b), inputs_for(module), "a", "b"
    )


def _pair(name: str, answer: Any) -> str:
    if len(dims := answers.whole_numbers(name, answer)) != 2:
        raise Mistake(f"Give {name} as two numbers: a dimension of the left operand, and one of the right.")
    return f"[{dims[0]}] x [{dims[1]}]"
