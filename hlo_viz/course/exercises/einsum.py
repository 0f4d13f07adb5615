"""The exercises of lesson 2, on lowering einsum to dot_general."""

from functools import partial
from typing import Any

import numpy as np

from ...ir import tensor
from ...passes import einsum_to_dot_general
from ...passes.tracing import trace
from .. import answers, programs
from ..feedback import Mistake
from ..grading import exercise
from ..structure import ops_named
from ..trials import inputs_for, require_checked, require_same, running

_LHS, _RHS, _RESULT = "ibj", "jkb", "kbi"
# The sizes differ, so that no dimension can stand in for another.
_SIZES_AND_ELEMENTS = ((2, 3, 4, 5), "f32"), ((5, 2, 3, 4), "i32")
_RIGHT = "It gives the right result on all inputs tried, of two shapes and two types."


@exercise("Give each dimension a letter. The one that is summed over is in both operands, and not after ->.")
def attention_equation(equation: Any) -> str:
    for (batch, queries, keys, depth), element in _SIZES_AND_ELEMENTS:
        shapes = (batch, queries, depth), (batch, keys, depth)
        module = programs.einsum(answers.string("the equation", equation), *shapes, element)
        lowered = running(trace(module, einsum_to_dot_general()).result)
        require_same(lowered, lambda q, k: q @ k.swapaxes(1, 2), inputs_for(module), "queries", "keys")
    return _RIGHT


@exercise("dot_general puts the batch labels first, then the left operand's free ones, then the right one's.")
def no_transpose(labels: Any) -> str:
    if sorted(answers.string("the labels", labels)) != sorted("hqk"):
        raise Mistake(f"Use each of h, q and k once, in place of {labels!r}.")
    lowering = trace(programs.einsum(f"qhd,khd->{labels}", (2, 3, 5), (4, 3, 5)), einsum_to_dot_general())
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
    batched, contracted = _pair("batching", batching), _pair("contracting", contracting)
    if batched == contracted:
        raise Mistake("batching and contracting name the same dimensions. A label has only one role.")
    order = answers.whole_numbers("permutation", permutation)
    if sorted(order) != [0, 1, 2]:
        raise Mistake(f"A permutation of three dimensions holds each of 0, 1 and 2 once, unlike {order}.")
    numbers = "batching_dims = [{}] x [{}], contracting_dims = [{}] x [{}]".format(*batched, *contracted)
    yielded = f"{_LHS[batched[0]]}ik"  # dot_general yields the batch label, and then the free ones.
    transposed = [yielded[n] for n in order]
    for sizes, element in _SIZES_AND_ELEMENTS:
        size_of = dict(zip("ibjk", sizes, strict=True))
        a, b, dot, result = (
            tensor([size_of[label] for label in labels], element)
            for labels in (_LHS, _RHS, yielded, transposed)
        )
        body = (
            f"%dot = stablehlo.dot_general %a, %b, {numbers} : ({a}, {b}) -> {dot}\n"
            f"  %result = stablehlo.transpose %dot, dims = {order} : ({dot}) -> {result}"
        )
        module = programs.function_of({"a": a, "b": b}, body, result)
        reference = partial(np.einsum, f"{_LHS},{_RHS}->{_RESULT}")
        require_same(running(module), reference, inputs_for(module), "a", "b")
    return _RIGHT


def _pair(name: str, answer: Any) -> list[int]:
    """Read a dimension of the left operand and one of the right, which must have the same label."""
    dims = answers.whole_numbers(name, answer)
    if len(dims) != 2 or not {*dims} <= {0, 1, 2}:
        raise Mistake(
            f"Give {name} as two numbers from 0 to 2: a dimension of the left operand, and one of the right."
        )
    left, right = _LHS[dims[0]], _RHS[dims[1]]
    if left != right:
        raise Mistake(f"{name} pairs {left} of {_LHS} with {right} of {_RHS}. A pair must have one label.")
    return dims
