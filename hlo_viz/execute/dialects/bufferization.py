"""The ops that stand between tensors and buffers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op
from ..interpreter import Interpreter
from .handlers import runs
from .indexing import mixed, of_one_shape, segments, zeros
from .memref import allocation_of


@runs(*(f"bufferization.{name}" for name in ("to_buffer", "to_memref", "to_tensor", "clone")))
def separate_copy(interpreter: Interpreter, op: Op, array: Any) -> Sequence[Any]:
    """A copy, since a later write to the buffer must not show in the tensor."""
    return [np.array(array, order="C")]


@runs("bufferization.alloc_tensor")
def alloc_tensor(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    sizes, copied, _ = segments(op, operands) or (operands, (), ())
    return copied or [zeros(interpreter, op, mixed(op.result.type.dims, iter(sizes)))]


@runs("bufferization.materialize_in_destination")
def materialize(interpreter: Interpreter, op: Op, source: Any, destination: Any) -> Sequence[Any]:
    of_one_shape([source, destination])
    if op.results:
        return [source]
    destination[...] = source
    return ()


@runs("bufferization.dealloc_tensor")
def dealloc_tensor(interpreter: Interpreter, op: Op, tensor: Any) -> None:
    pass


@runs("bufferization.dealloc")
def dealloc(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    """Whether each retained buffer is now owned: it is, if it stands in for one that was."""
    buffers, conditions, retained = segments(op, operands)
    owned = [allocation_of(buffer) for buffer, is_owned in zip(buffers, conditions, strict=True) if is_owned]
    return [any(allocation_of(buffer) is each for each in owned) for buffer in retained]
