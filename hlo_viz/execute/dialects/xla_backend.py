"""Ops that XLA's own passes bring in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..interpreter import Interpreter, Kernel, prepares
from .handlers import runs
from .numbers import total_order_key


@prepares("mhlo.bitcast")
def bitcast(interpreter: Interpreter, op: Op) -> Kernel:
    """The same bytes under another shape and layout."""
    source, result = op.operands[0].type, op.result.type
    source_order = _major_first(op, "source_layout", source.rank)
    result_order = _major_first(op, "result_layout", result.rank)
    if "T(" in op.attr("xla_shape", ""):
        raise HloVizError("its layout is tiled, as on a TPU")
    if source.shape == result.shape == () and source.dtype.itemsize == result.dtype.itemsize:
        # A comparator runs on all its elements at once.
        return lambda x: np.asarray(x).view(result.dtype)
    in_memory, back = [result.static_dims[axis] for axis in result_order], np.argsort(result_order)
    return lambda x: (
        np.transpose(x, source_order).ravel().view(result.dtype).reshape(in_memory).transpose(back)
    )


def _major_first(op: Op, name: str, rank: int) -> tuple[int, ...]:
    """A layout's dimensions from the slowest to the fastest. XLA lists them the other way round."""
    return op.ints(name, ())[::-1] or tuple(range(rank))


def top_k(op: Op, x: Any) -> Sequence[Any]:
    """The k largest or least elements and their indices. NaN is the largest, and equals keep their order."""
    keys = np.asarray(x)
    if op.operands[0].type.element.startswith(("f", "bf")):
        keys = total_order_key(keys)
    order = np.argsort(~keys if op.attr("largest", True) else keys, axis=-1, kind="stable")
    indices = order[..., : op.results[0].type.static_dims[-1]]
    return np.take_along_axis(np.asarray(x), indices, -1), indices.astype(op.results[1].type.dtype)


@runs("mhlo.topk")
def top_k_op(interpreter: Interpreter, op: Op, x: Any) -> Sequence[Any]:
    return top_k(op, x)


@runs("xla.copy_start")
def copy_start(interpreter: Interpreter, op: Op, x: Any) -> Sequence[Any]:
    return x, x, np.uint32(0)


@runs("xla.copy_done")
def copy_done(interpreter: Interpreter, op: Op, copy: Any, *source_and_context: Any) -> Any:
    return copy


@runs("xla.async_start")
def async_start(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    """Runs the computation at once, and gives its operands, its outputs and a handle."""
    outputs = interpreter.run_region(op.regions[0], operands)
    if len(op.results) != len(operands) + len(outputs) + 1:
        raise HloVizError("its results are not its operands, its outputs and a handle")
    return *operands, *outputs, np.zeros((), op.results[-1].type.dtype)


@runs("xla.async_done")
def async_done(interpreter: Interpreter, op: Op, *started: Any) -> Sequence[Any]:
    outputs = started[-1 - len(op.results) : -1]
    return outputs[0] if len(outputs) == 1 else outputs
