"""Ops that write to buffers, or look at where they lie in memory."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, Type
from ...ir.affine_maps import map_of
from ..interpreter import Interpreter, Kernel, RunError, prepares
from .combining import atomic_kind, combined
from .handlers import runs
from .indexing import element_shape, inside, mixed, own_shape, zeros
from .util import initial_value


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


@runs("memref.atomic_rmw")
def atomic_update(interpreter: Interpreter, op: Op, element: Any, buffer: Any, *indices: Any) -> Any:
    """Updates an element, and gives it as it was before."""
    old = buffer[inside(buffer, indices)]
    buffer[indices] = combined(atomic_kind(op, op.attr("kind"), op.result.type), old, element)
    return old


@runs("memref.generic_atomic_rmw")
def atomic_update_by_block(interpreter: Interpreter, op: Op, buffer: Any, *indices: Any) -> Any:
    old = buffer[inside(buffer, indices)]
    (buffer[indices],) = interpreter.run_region(op.regions[0], [old])
    return old


@runs("memref.realloc")
def realloc(interpreter: Interpreter, op: Op, buffer: Any, *size: Any) -> Sequence[Any]:
    result = zeros(interpreter, op, mixed(op.result.type.dims, iter(size)))
    kept = min(len(buffer), len(result))
    result[:kept] = buffer[:kept]
    return [result]


@runs("memref.distinct_objects")
def distinct_objects(interpreter: Interpreter, op: Op, *buffers: Any) -> Sequence[Any]:
    return buffers


@runs("memref.dealloc")
def dealloc(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    return ()


@runs("memref.get_global")
def get_global(interpreter: Interpreter, op: Op) -> Sequence[Any]:
    name, type = op.attr("name"), op.result.type
    buffers = interpreter.state.setdefault("globals", {})
    if name not in buffers:
        buffer, declaration = zeros(interpreter, op, type.static_dims), interpreter.symbol(name)
        written = declaration.attributes.get("initial_value") if declaration else None
        if not written or written.text != "unit":
            buffer[...] = initial_value(interpreter, op, name)
        buffers[name] = buffer
    return [buffers[name]]


@runs("memref.transpose")
def transpose(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    axes = map_of(op, "permutation").plain
    return [buffer.transpose([*axes, *range(len(axes), buffer.ndim)])]


@prepares("memref.assume_alignment", "memref.memory_space_cast")
def same_buffer(interpreter: Interpreter, op: Op) -> Kernel:
    return lambda buffer: buffer


@runs("memref.extract_strided_metadata")
def strided_metadata(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    memory, offset = _memory_under(op, buffer)
    shape, size = own_shape(buffer, op.operands[0].type), _element_bytes(op, buffer)
    strides = [stride // size for stride in buffer.strides[: len(shape)]]
    return [memory[0, ...] if memory.size else memory, offset, *shape, *strides]


@runs("memref.reinterpret_cast")
def reinterpret_cast(interpreter: Interpreter, op: Op, buffer: Any, *dynamic: Any) -> Sequence[Any]:
    rest, (memory, _) = iter(dynamic), _memory_under(op, buffer)
    (offset,), sizes, strides = (mixed(op.ints(f"static_{n}"), rest) for n in ("offsets", "sizes", "strides"))
    size = _element_bytes(op, buffer)
    in_bytes = [*(stride * size for stride in strides), *memory.strides[1:]]
    return [_view_of(memory, (*sizes, *memory.shape[1:]), buffer.dtype, offset * size, in_bytes)]


@runs("memref.view")
def view(interpreter: Interpreter, op: Op, buffer: Any, shift: Any, *sizes: Any) -> Sequence[Any]:
    type = op.result.type
    if not (type.element_type.has_dtype and buffer.flags.c_contiguous):
        raise RunError(op, f"NumPy can't see this buffer as a {type}", cannot_run=True)
    shape = (*mixed(type.dims, iter(sizes)), *element_shape(type))
    return [_view_of(buffer, shape, type.element_type.dtype, int(shift))]


@runs("memref.extract_aligned_pointer_as_index")
def aligned_pointer(interpreter: Interpreter, op: Op, buffer: Any) -> Sequence[Any]:
    return [allocation_of(buffer).ctypes.data]


def allocation_of(buffer: Any) -> Any:
    while isinstance(buffer.base, np.ndarray):
        buffer = buffer.base
    return buffer


def _view_of(memory: Any, shape: Sequence[int], dtype: Any, start: int, strides: Any = None) -> Any:
    try:
        return np.ndarray(shape, dtype, memory.view(np.uint8), start if all(shape) else 0, strides)
    except (TypeError, ValueError):
        problem = f"a view of shape {list(shape)} from byte {start} on leaves its {memory.nbytes} bytes"
        raise HloVizError(problem) from None


def _element_bytes(op: Op, buffer: Any) -> int:
    return int(buffer.itemsize * math.prod(element_shape(op.operands[0].type)))


def _memory_under(op: Op, buffer: Any) -> tuple[Any, int]:
    """The elements from a memref's base on, and its offset among them."""
    type, whole = op.operands[0].type, allocation_of(buffer)
    if not whole.flags.forc or not (buffer.flags.c_contiguous or type.layout):
        raise RunError(op, "its buffer is not laid out as its type says: use np.array(...)", cannot_run=True)
    if type.layout.startswith("affine_map"):
        raise RunError(op, "a layout that is an affine map is not supported", cannot_run=True)
    place, offset = buffer.ctypes.data - whole.ctypes.data, _static_offset(type)
    size = _element_bytes(op, buffer)
    # An argument may itself be part of a larger array, of which the program knows nothing.
    start = place % size if offset is None else place - offset * size
    if start < 0:
        raise RunError(op, f"its array has no {offset} elements before it, as its type says", cannot_run=True)
    memory = whole.ravel("K").view(np.uint8)[start:]
    elements = memory[: memory.size - memory.size % size].view(buffer.dtype)
    return elements.reshape(-1, *element_shape(type)), (place - start) // size


def _static_offset(type: Type) -> int | None:
    found = re.search(r"offset: (\d+|\?)", type.layout)
    if not found:
        return 0
    return None if found[1] == "?" else int(found[1])
