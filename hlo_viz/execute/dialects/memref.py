"""Ops that write to buffers, and the casts between buffers and tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..interpreter import Interpreter, Kernel, prepares
from .handlers import runs
from .indexing import inside


@runs("memref.store")
def store(interpreter: Interpreter, op: Op, element: Any, buffer: Any, *indices: Any) -> Sequence[Any]:
    buffer[inside(buffer, indices)] = element
    return ()


@runs("memref.copy")
def copy(interpreter: Interpreter, op: Op, source: Any, target: Any) -> Sequence[Any]:
    if source.shape != target.shape:
        raise HloVizError(f"it copies the shape {list(source.shape)} to {list(target.shape)}")
    target[...] = source
    return ()


@runs("memref.dealloc")
def dealloc(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    return ()


@runs("memref.get_global")
def get_global(interpreter: Interpreter, op: Op) -> Sequence[Any]:
    name, type = op.attr("name"), op.result.type
    buffers = interpreter.state.setdefault("globals", {})
    if name not in buffers:
        declaration = interpreter.symbol(name)
        if declaration is None or "initial_value" not in declaration.attributes:
            raise HloVizError(f"the contents of @{name} are not in the module")
        buffers[name] = np.zeros(type.static_dims, type.dtype)
        if declaration.attr("initial_value") is not True:
            buffers[name][...] = declaration.attr("initial_value")
    return [buffers[name]]


@runs("memref.transpose")
def transpose(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    from_map = op.attributes["permutation"].text.partition("->")[2].strip(" ()>")
    return [buffer.transpose([int(name.strip(" d")) for name in from_map.split(",")])]


@prepares("memref.assume_alignment", "memref.memory_space_cast")
def same_buffer(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda buffer: buffer


@prepares(*(f"bufferization.{name}" for name in ("to_buffer", "to_memref", "to_tensor", "clone")))
def separate_copy(interpreter: Interpreter, op: Op) -> Kernel:
    """A later write to the buffer must not show in the tensor."""
    return lambda array: np.array(array, order="C")
