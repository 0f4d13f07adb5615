"""Ops that write to buffers, or look at where they lie in memory."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, Type
from ..interpreter import Interpreter, Kernel, RunError, prepares
from .handlers import runs
from .indexing import inside, mixed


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


@runs("memref.extract_strided_metadata")
def strided_metadata(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    memory, offset = _memory_under(op, buffer)
    strides = [stride // buffer.itemsize for stride in buffer.strides]
    return [memory[:1].reshape(()) if memory.size else memory, offset, *buffer.shape, *strides]


@runs("memref.reinterpret_cast")
def reinterpret_cast(interpreter: Interpreter, op: Op, buffer: Any, *dynamic: Any) -> Sequence[Any]:
    rest, (memory, _) = iter(dynamic), _memory_under(op, buffer)
    (offset,), sizes, strides = (mixed(op.ints(f"static_{n}"), rest) for n in ("offsets", "sizes", "strides"))
    in_bytes = [stride * buffer.itemsize for stride in strides]
    # NumPy refuses a view that leaves the memory.
    return [np.ndarray(sizes, buffer.dtype, memory.view(np.uint8), offset * buffer.itemsize, in_bytes)]


@runs("memref.view")
def view(interpreter: Interpreter, op: Op, buffer: Any, shift: Any, *sizes: Any) -> Sequence[Any]:
    return [np.ndarray(mixed(op.result.type.dims, iter(sizes)), op.result.type.dtype, buffer, int(shift))]


@runs("memref.extract_aligned_pointer_as_index")
def aligned_pointer(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    return [allocation_of(buffer).ctypes.data]


def allocation_of(buffer: Any) -> Any:
    while isinstance(buffer.base, np.ndarray):
        buffer = buffer.base
    return buffer


def _memory_under(op: Op, buffer: Any) -> tuple[Any, int]:
    """The elements from a memref's base on, and its offset among them."""
    type, whole = op.operands[0].type, allocation_of(buffer)
    if not whole.flags.forc or not (buffer.flags.c_contiguous or type.layout):
        raise RunError(op, "its buffer is not laid out as its type says: use np.array(...)", cannot_run=True)
    place, offset = buffer.ctypes.data - whole.ctypes.data, _static_offset(type)
    # An argument may itself be part of a larger array, of which the program knows nothing.
    start = place % buffer.itemsize if offset is None else place - offset * buffer.itemsize
    memory = whole.ravel("K").view(np.uint8)[start:]
    whole_elements = memory[: memory.size - memory.size % buffer.itemsize]
    return whole_elements.view(buffer.dtype), (place - start) // buffer.itemsize


def _static_offset(type: Type) -> int | None:
    found = re.search(r"offset: (\d+|\?)", type.layout)
    return 0 if not found else None if found[1] == "?" else int(found[1])
