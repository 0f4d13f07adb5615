"""Dot products, einsum and the FFT."""

import math
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, hlo
from ..interpreter import Interpreter, Kernel, prepares
from . import indexing, numbers

# NumPy's planner takes longer than a small einsum does.
_WORTH_PLANNING = 50_000


@prepares(*hlo("dot_general", "dot"))
def dot_general(interpreter: Interpreter, op: Op) -> Kernel:
    last = op.operands[0].type.rank - 1
    plain = {"lhs_contracting_dimensions": (last,), "rhs_contracting_dimensions": (0,)}
    given = op.attr("dot_dimension_numbers", plain)
    dtype = op.result.type.dtype
    wide = numbers.summing_type(dtype)
    groups = []
    for side, operand in zip(("lhs", "rhs"), op.operands, strict=True):
        batch, summed = (given.get(f"{side}_{role}_dimensions", ()) for role in ("batching", "contracting"))
        free = tuple(axis for axis in range(operand.type.rank) if axis not in batch + summed)
        groups.append((batch, free, summed))
    (lhs_batch, lhs_free, lhs_summed), (rhs_batch, rhs_free, rhs_summed) = groups
    batches, contracted = len(lhs_batch), len(lhs_summed)

    def dot(lhs: Any, rhs: Any) -> Any:
        a = lhs.transpose(lhs_batch + lhs_summed + lhs_free)
        b = rhs.transpose(rhs_batch + rhs_summed + rhs_free)
        shared = batches + contracted
        if a.shape[:shared] != b.shape[:shared]:
            raise HloVizError(f"it pairs the sizes {list(a.shape[:shared])} with {list(b.shape[:shared])}")
        shape = a.shape[:batches] + a.shape[shared:] + b.shape[shared:]
        if shape != op.result.type.shape:
            interpreter.require_room(op, shape, dtype)
        if 0 in a.shape + b.shape:
            return np.zeros(shape, dtype)
        matrices = (*a.shape[:batches], math.prod(a.shape[batches:shared]), -1)
        a, b = a.astype(wide).reshape(matrices), b.astype(wide).reshape(matrices)
        return (a.swapaxes(-1, -2) @ b).reshape(shape).astype(dtype)

    return dot


@prepares(*hlo("einsum", "unary_einsum"))
def einsum(interpreter: Interpreter, op: Op) -> Kernel:
    """An einsum by NumPy's own reading of the equation, so that it owes nothing to the rewrite it judges."""
    equation, type = op.attr("einsum_config"), op.result.type
    dtype, is_static = type.dtype, type.is_static
    wide = numbers.summing_type(dtype)

    def contract(*operands: Any) -> Any:
        work = operands[0].size * operands[-1].size
        if not is_static and work * wide.itemsize > interpreter.max_bytes:
            interpreter.require_room(op, _einsum_shape(equation, operands), dtype)
        result = np.einsum(equation, *[x.astype(wide) for x in operands], optimize=work > _WORTH_PLANNING)
        return indexing.cast(np.asarray(result).astype(dtype), type)

    return contract


def _einsum_shape(equation: str, operands: tuple[Any, ...]) -> list[int]:
    """The sizes of the result's named dimensions, without computing it."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    sizes: dict[str, int] = {}
    for labels, x in zip(inputs.split(","), operands, strict=True):
        head, _, tail = labels.partition("...")
        sizes |= zip(head, x.shape, strict=False)
        sizes |= zip(tail[::-1], x.shape[::-1], strict=False)
    return [size for label, size in sizes.items() if (label in output if arrow else inputs.count(label) == 1)]


@prepares(*hlo("fft"))
def fft(interpreter: Interpreter, op: Op) -> Kernel:
    kind, lengths, dtype = op.attr("fft_type"), op.ints("fft_length"), op.result.type.dtype
    transform, axes = getattr(np.fft, f"{kind.lower()}n"), tuple(range(-len(lengths), 0))
    last = lengths[-1] // 2 + 1 if kind == "RFFT" and lengths[-1] else lengths[-1]

    def transformed(x: Any) -> Any:
        if x.size == 0 or 0 in lengths:
            return np.zeros((*x.shape[:-1], last), dtype)
        return transform(x.astype(numbers.summing_type(x.dtype)), s=lengths, axes=axes).astype(dtype)

    return transformed
