"""The tensor, memref and bufferization dialects. A tensor is changed in place only if nothing can tell."""

import re
from collections.abc import Sequence

from ...ir import Op, Type, Value, parse_type
from ...ir.affine_maps import map_of
from ..expressions import Expression, Piece, listed, one_or_tuple
from ..writer import Spelt, Unspelt, Writer, spells
from .constants import array_code
from .loops import loop_nest
from .shapes import reshaped, transposed, with_padding, with_shape
from .subscripts import Index, Subscript, bind_slice, indices, mixed, segments, window


def sizes_of(w: Writer, value: Value) -> list[Index]:
    return [
        w.code("{0}.shape[{1}]", w.lazy(value), axis) if size is None else size
        for axis, size in enumerate(value.type.dims)
    ]


def element(w: Writer, array: Value, at: Piece) -> Expression:
    code = w.lazy(array)
    if code.shape == () and array.type.kind != "memref":
        return code
    return w.code("{0}[{1}]", w.full(array), at)


@spells("tensor.extract", "memref.load", "vector.extractelement")
def extract(w: Writer, op: Op) -> Spelt:
    return element(w, op.operands[0], indices(w, op.operands[1:]))


@spells("tensor.insert")
def insert(w: Writer, op: Op) -> Spelt:
    part, whole, *at = op.operands
    if not at:
        return w.lazy(part)
    w.store(w.writable(whole, op.result), indices(w, at), w.lazy(part))
    return None


@spells("memref.store")
def store(w: Writer, op: Op) -> Spelt:
    part, buffer, *at = op.operands
    w.store(w.lazy(buffer), indices(w, at), w.lazy(part))
    return None


@spells("memref.copy", "bufferization.materialize_in_destination")
def copy(w: Writer, op: Op) -> Spelt:
    source, target = map(w.lazy, op.operands)
    if op.results:
        return source
    w.store(target, "...", source)
    return None


@spells("tensor.from_elements", "vector.from_elements")
def from_elements(w: Writer, op: Op) -> Spelt:
    type, codes = op.result.type, [w.lazy(value) for value in op.operands]
    if len(codes) == 1:
        return codes[0]
    array = w.code("np.array([{0}]{1})", listed(codes), w.exact(", ", w.dtype(type)))
    return array if type.rank == 1 else with_shape(w, array, type.static_dims)


@spells("tensor.dim", "memref.dim")
def dim(w: Writer, op: Op) -> Spelt:
    return w.code("{0}.shape[{1}]", w.full(op.operands[0]), w.lazy(op.operands[1]))


@spells("tensor.rank", "memref.rank")
def rank(w: Writer, op: Op) -> Spelt:
    return w.code("{0}.ndim", w.full(op.operands[0]))


@spells("tensor.cast", "memref.cast", "memref.assume_alignment", "memref.memory_space_cast")
def cast(w: Writer, op: Op) -> Spelt:
    return w.full(op.operands[0])


@spells("builtin.unrealized_conversion_cast")
def unrealized_cast(w: Writer, op: Op) -> Spelt:
    codes = []
    for value, type in zip(op.operands, op.result_types, strict=True):
        is_alike = value.type.dtype == type.dtype
        codes.append(w.full(value) if is_alike else w.code("{0}.view({1})", w.full(value), w.dtype(type)))
    return codes


@spells("tensor.empty", "memref.alloc", "memref.alloca", "bufferization.alloc_tensor")
def empty(w: Writer, op: Op) -> Spelt:
    type = op.result.type
    groups = segments(op) if op.short_name == "alloc_tensor" else []
    if groups and groups[1]:  # It starts as a copy of that tensor.
        return w.lazy(groups[1][0])
    shape = one_or_tuple(mixed(w, type.dims, iter(op.operands)))
    code = w.code("np.empty({0}{1})", shape, w.exact(", ", w.dtype(type)))
    w.fresh(op.result, code, is_pinned=type.kind == "memref")
    return None


@spells("ub.poison")
def poison(w: Writer, op: Op) -> Spelt:
    """A zero, since any value will do for poison."""
    return w.number(op.result.type.dtype.type(0)) if op.result.type.is_static else w.code("None")


@spells("memref.dealloc", "bufferization.dealloc_tensor", "affine.prefetch", "memref.prefetch")
def nothing(w: Writer, op: Op) -> Spelt:
    if op.id in w.style.shown or w.style.is_brief:
        raise Unspelt
    return None


@spells(*(f"bufferization.{name}" for name in ("to_buffer", "to_memref", "to_tensor", "clone")))
def separate_copy(w: Writer, op: Op) -> Spelt:
    """A copy, since a later write to the buffer must not show in the tensor."""
    w.fresh(op.result, w.copied(op.operands[0]), is_pinned=op.result.type.kind == "memref")
    return None


@spells("tensor.splat")
def splat(w: Writer, op: Op) -> Spelt:
    type, code = op.result.type, w.lazy(op.operands[0])
    return code if type.is_static else w.filled_with(code, mixed(w, type.dims, iter(op.operands[1:])), type)


@spells("tensor.generate")
def generate(w: Writer, op: Op) -> Spelt:
    type, block = op.result.type, op.regions[0].block
    sizes = mixed(w, type.dims, iter(op.operands))
    w.fresh(
        op.result,
        w.code("np.empty({0}{1})", one_or_tuple(sizes), w.exact(", ", w.dtype(type))),
        is_pinned=True,
    )
    with loop_nest(w, [(0, size, 1) for size in sizes], block.arguments) as counters:
        (value,) = w.inline(block, counters)
        w.store(w.lazy(op.result), listed(counters) if counters else "()", w.lazy(value))
    return None


@spells("tensor.pad")
def pad(w: Writer, op: Op) -> Spelt:
    rest, block = iter(op.operands[1:]), op.regions[0].block
    low, high = (mixed(w, op.ints(f"static_{side}"), rest) for side in ("low", "high"))
    if w.uses.used.isdisjoint(block.arguments):
        return with_padding(w, w.full(op.operands[0]), low, high, w.lazy(w.inline(block)[0]))
    x = w.let(w.full(op.operands[0]), is_pinned=True)
    w.fresh(op.result, with_padding(w, x, low, high, w.number(0)), is_pinned=True)
    with loop_nest(w, [(0, size, 1) for size in sizes_of(w, op.result)], block.arguments) as counters:
        w.store(w.lazy(op.result), listed(counters), w.lazy(w.inline(block, counters)[0]))
    inside = window(w.lazy(op.result), op.result.type.dims, low, sizes_of(w, op.operands[0]))
    w.store(inside.array, inside.items(w), x)
    return None


def strided_window(
    w: Writer, op: Op, array: Expression, whole: Value, dynamic: Sequence[Value], part: Type
) -> Subscript:
    rest = iter(dynamic)
    starts, sizes, steps = (mixed(w, op.ints(f"static_{n}"), rest) for n in ("offsets", "sizes", "strides"))
    subscript = window(array, whole.type.dims, starts, sizes, steps)
    reduced = subscript if part.rank == len(sizes) else subscript.reduced_to(part.dims)
    if reduced is None:
        raise Unspelt
    return reduced


@spells("tensor.extract_slice", "memref.subview")
def extract_slice(w: Writer, op: Op) -> Spelt:
    whole, *dynamic = op.operands
    type = op.result.type
    subscript = strided_window(w, op, w.full(whole), whole, dynamic, type)
    if type.kind == "memref" and not type.shape and whole.type.shape:
        return w.code("{0}[{1}, ...]", subscript.array, subscript.items(w))  # A view, not the element.
    bind_slice(w, op, subscript)
    return None


@spells("tensor.insert_slice")
def insert_slice(w: Writer, op: Op) -> Spelt:
    part, whole, *dynamic = op.operands
    target = strided_window(w, op, w.writable(whole, op.result), whole, dynamic, part.type)
    w.store(target.array, target.items(w), w.lazy(part))
    return None


@spells("tensor.collapse_shape", "memref.collapse_shape", "tensor.expand_shape", "memref.expand_shape")
def regroup(w: Writer, op: Op) -> Spelt:
    x, *dynamic = op.operands
    type = op.result.type
    if type.is_static and x.type.is_static and type.kind == "tensor":
        return reshaped(w, x, type)
    sizes: Sequence[Piece] = mixed(w, op.ints("static_output_shape", ()), iter(dynamic))
    if op.short_name == "collapse_shape":
        old = sizes_of(w, x)
        groups = zip(op.attr("reassociation"), type.dims, strict=True)
        sizes = [
            listed((old[axis] for axis in group), " * ") if size is None else size for group, size in groups
        ]
    return w.code("{0}.reshape({1})", w.full(x), listed(sizes) if sizes else "()")


@spells("memref.transpose")
def transpose(w: Writer, op: Op) -> Spelt:
    return transposed(w, w.lazy(op.operands[0]), [axis or 0 for axis in map_of(op, "permutation").plain])


@spells("memref.reinterpret_cast")
def reinterpret_cast(w: Writer, op: Op) -> Spelt:
    memory, _ = _memory_under(w, op.operands[0])
    rest = iter(op.operands[1:])
    (offset,), sizes, steps = (
        mixed(w, op.ints(f"static_{n}"), rest) for n in ("offsets", "sizes", "strides")
    )
    return w.code("strided({0}, {1}, [{2}], [{3}])", memory, offset, listed(sizes), listed(steps))


@spells("memref.extract_strided_metadata")
def strided_metadata(w: Writer, op: Op) -> Spelt:
    (buffer,) = op.operands
    memory, offset = _memory_under(w, buffer)
    sizes = [w.number(size) if isinstance(size, int) else size for size in sizes_of(w, buffer)]
    steps = [w.code("{0}.strides[{1}] // {0}.itemsize", w.lazy(buffer), axis) for axis in range(len(sizes))]
    codes = w.code("strided({0}, 0, [], [])", memory), offset, *sizes, *steps
    for value, code in zip(op.results, codes, strict=True):
        if value in w.uses.used:
            w.bind(value, code)
    return None


def _memory_under(w: Writer, buffer: Value) -> tuple[Expression, Expression]:
    """A view that starts at the memref's base, and the memref's offset from there."""
    found = re.search(r"offset: (\d+|\?)", buffer.type.layout)
    if not found:
        return w.lazy(buffer), w.number(0)
    both = w.let(w.code("memory_under({0}{1})", w.lazy(buffer), "" if found[1] == "?" else f", {found[1]}"))
    return w.code("{0}[0]", both), w.code("{0}[1]", both)


@spells("memref.view")
def view(w: Writer, op: Op) -> Spelt:
    buffer, shift, *dynamic = op.operands
    type = op.result.type
    shape = one_or_tuple(mixed(w, type.dims, iter(dynamic)))
    return w.code("np.ndarray({0}, {1}, {2}, {3})", shape, w.dtype(type), w.lazy(buffer), w.lazy(shift))


@spells("memref.global")
def global_(w: Writer, op: Op) -> Spelt:
    type, name = parse_type(op.attributes["type"].text), w.symbol("global", op.attr("sym_name"))
    assert name.variable
    if op.attributes["initial_value"].text == "unit":
        code = w.filled_with(w.number(0), type.static_dims, type)
    else:
        code = array_code(w, op, "initial_value", type)
    w.define(name.variable, code)
    return None


@spells("memref.get_global")
def get_global(w: Writer, op: Op) -> Spelt:
    return w.symbol("global", op.attr("name"))._replace(shape=op.result.type.dims)
