"""Ops that move elements without changing them. A broadcast that NumPy would do anyway is left to it."""

from collections.abc import Sequence

import numpy as np

from ...ir import Op, Type, Value, hlo
from ..expressions import Expression, Piece, listed, one_or_tuple, tupled
from ..writer import Spelt, Unspelt, Writer, spells
from .subscripts import Subscript


def transposed(w: Writer, code: Expression, order: Sequence[int]) -> Expression:
    order, rank = list(order), len(order)
    if order == sorted(order):
        return code
    if rank == 2:
        return w.code("{0}.T", code)
    if order == [*range(rank - 2), rank - 1, rank - 2]:
        return w.code("{0}.mT", code)
    return w.code("{0}.transpose({1})", code, listed(order))


def spread(w: Writer, code: Expression, axes: Sequence[int], rank: int) -> Expression:
    """An array whose last dimensions go to `axes` of a larger rank, as NumPy broadcasts it."""
    shape = code.shape
    assert shape is not None
    axes = axes[len(axes) - len(shape) :]
    if not axes:
        return code
    sizes = dict(zip(axes, shape, strict=True))
    code = transposed(w, code, np.argsort(axes).tolist())
    places = range(min(axes), rank)
    items = [":" if axis in sizes else "None" for axis in places]
    while items and items[-1] == ":":
        items.pop()
    if items[:3] == [":"] * 3 and len(items) == len(places) and ":" not in items[len(axes) :]:
        items[: len(axes)] = ["..."]
    code = w.code("{0}[{1}]", code, listed(items)) if items else code
    return code._replace(shape=tuple(sizes.get(axis, 1) for axis in places))


@spells(*hlo("broadcast_in_dim"))
def broadcast_in_dim(w: Writer, op: Op) -> Spelt:
    return spread(
        w, w.lazy(op.operands[0]), op.ints("broadcast_dimensions", ()), len(op.result.type.static_dims)
    )


@spells(*hlo("dynamic_broadcast_in_dim"))
def dynamic_broadcast(w: Writer, op: Op) -> Spelt:
    x, sizes = op.operands
    code = spread(w, w.strong(w.lazy(x), x.type), op.ints("broadcast_dimensions", ()), op.result.type.rank)
    return w.code("np.broadcast_to({0}, {1})", code, w.full(sizes))


@spells(*hlo("broadcast"), "vector.broadcast", "vector.splat")
def broadcast(w: Writer, op: Op) -> Spelt:
    if not op.result.type.is_static:
        raise Unspelt
    return w.lazy(op.operands[0])


@spells(*hlo("iota"), "vector.step")
def iota(w: Writer, op: Op) -> Spelt:
    type, axis = op.result.type, op.attr("iota_dimension", 0)
    size = type.static_dims[axis]
    line = w.code("np.arange({0}{1})", size, w.exact(", dtype=", w.dtype(type)))
    return spread(w, line._replace(shape=(size,)), [axis], type.rank)


@spells(*hlo("dynamic_iota"))
def dynamic_iota(w: Writer, op: Op) -> Spelt:
    dtype = w.exact(", ", w.dtype(op.result.type))
    return w.code("np.indices({0}{1})[{2}]", w.full(op.operands[0]), dtype, op.attr("iota_dimension"))


@spells(*hlo("transpose"), "vector.transpose")
def transpose(w: Writer, op: Op) -> Spelt:
    (x,) = op.operands
    return w.lazy(x) if w.lazy(x).shape == () else transposed(w, w.full(x), op.ints("permutation"))


@spells(*hlo("reshape"), "vector.shape_cast")
def reshape(w: Writer, op: Op) -> Spelt:
    return reshaped(w, op.operands[0], op.result.type)


def reshaped(w: Writer, value: Value, type: Type) -> Expression:
    old, new, code = value.type.static_dims, type.static_dims, w.lazy(value)
    if old == new or code.shape == ():
        return code
    if [size for size in old if size != 1] == [size for size in new if size != 1]:
        if earlier := _before_unit_dims(w, value, type):
            return w.lazy(earlier)
        squeezed: Expression | None = w.notes.get((value, "without unit dims"))
        if squeezed and squeezed.shape == new and value.id not in w.style.named:
            return squeezed
        subscript: Subscript | None = w.notes.get(code.variable)
        if (
            subscript
            and code.variable
            and not code.variable.is_pinned
            and (shorter := subscript.reduced_to(new))
        ):
            return shorter.code(w)
        if 1 not in old:
            return spread(w, code, [axis for axis, size in enumerate(new) if size != 1], len(new))
        if 1 not in new:
            return Subscript.of(w.full(value), old).reduced_to(new).code(w)  # type: ignore[union-attr]
    return with_shape(w, w.full(value), new)


def _before_unit_dims(w: Writer, value: Value, type: Type) -> Value | None:
    """The value of this type from which reshapes and broadcasts made `value`, without repeating anything."""
    for _ in range(3):
        op = w.uses.definers.get(value)
        if not op or not op.info.broadcasts or op.id in w.style.shown or value.id in w.style.named:
            break
        axes, value = list(op.ints("broadcast_dimensions", ())), op.operands[0]
        if axes != sorted(axes) or value.type.size != type.size:
            break
        if value.type == type:
            return value
    return None


def with_shape(w: Writer, code: Expression, sizes: Sequence[Piece]) -> Expression:
    if len(sizes) == 1:
        return w.code("{0}.ravel()", code)
    return w.code("{0}.reshape({1})", code, listed(sizes) if sizes else "()")


@spells(*hlo("dynamic_reshape"), "tensor.reshape", "memref.reshape")
def dynamic_reshape(w: Writer, op: Op) -> Spelt:
    return w.code("{0}.reshape({1})", *map(w.full, op.operands))


@spells("mhlo.bitcast")
def bitcast(w: Writer, op: Op) -> Spelt:
    """The same bytes under another shape and layout: a transpose, a reshape and a transpose."""
    (x,) = op.operands
    type = op.result.type
    if "T(" in op.attr("xla_shape", "") or x.type.dtype.itemsize != type.dtype.itemsize:
        raise Unspelt
    old, new = x.type.static_dims, type.static_dims
    before = op.ints("source_layout", ())[::-1] or tuple(range(len(old)))
    after = op.ints("result_layout", ())[::-1] or tuple(range(len(new)))
    # Where a dimension of size 1 stands in memory makes no difference.
    before, after = _tidied(before, old), _tidied(after, new)
    in_memory, back = [new[axis] for axis in after], np.argsort(after).tolist()
    if list(before) == sorted(before) and back == sorted(back):
        code = reshaped(w, x, type)
    elif w.lazy(x).shape == ():
        code = w.lazy(x)
    elif [old[axis] for axis in before] == in_memory:
        code = transposed(w, w.full(x), [before[axis] for axis in back])
    else:
        code = transposed(w, with_shape(w, transposed(w, w.full(x), before), in_memory), back)
    if x.type.element == type.element:
        return code
    return w.elementwise("{0}.view({dtype})", w.strong(code, x.type), dtype=w.dtype(type))


def _tidied(order: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    """An order of axes, sorted if only dimensions of size 1 are out of place."""
    wide = [axis for axis in order if shape[axis] != 1]
    return tuple(sorted(order)) if wide == sorted(wide) else order


@spells(*hlo("reverse"))
def reverse(w: Writer, op: Op) -> Spelt:
    axes, code = op.ints("dimensions"), w.full(op.operands[0])
    items = ["::-1" if axis in axes else ":" for axis in range(max(axes, default=-1) + 1)]
    return w.code("{0}[{1}]", code, listed(items)) if items else code


@spells(*hlo("concatenate"), "tensor.concat")
def concatenate(w: Writer, op: Op) -> Spelt:
    axis = op.attr("dimension", op.attr("dim"))
    if rolled := _rolled(w, op, axis):
        return rolled
    return w.code("np.concatenate([{0}]{1})", listed(map(w.full, op.operands)), f", {axis:d}" if axis else "")


def _rolled(w: Writer, op: Op, axis: int) -> Expression | None:
    """An `np.roll`, if the op joins the end of an array to its start."""
    parts = [part for part in map(w.uses.definers.get, op.operands) if part and part.short_name == "slice"]
    if len(parts) != 2 or len(op.operands) != 2 or any(part.id in w.style.shown for part in parts):
        return None
    end, start = parts
    x = end.operands[0]
    is_whole = x is start.operands[0] and x.type == op.result.type and "strides" in end.attributes
    if not is_whole or {*end.ints("strides", ()), *start.ints("strides", ())} != {1}:
        return None
    size, cut = x.type.static_dims[axis], end.ints("start_indices")[axis]
    if (start.ints("start_indices")[axis], start.ints("limit_indices")[axis]) != (0, cut):
        return None
    return w.code("np.roll({0}, {1}, {2})", w.full(x), size - cut if size - cut <= cut else -cut, axis)


@spells(*hlo("pad"))
def pad(w: Writer, op: Op) -> Spelt:
    x, fill = w.full(op.operands[0]), w.lazy(op.operands[1])
    low, high, between = map(op.ints, ("edge_padding_low", "edge_padding_high", "interior_padding"))
    if any(between) or min((*low, *high), default=-1) < 0:
        return w.code(
            "padded({0}, {1}, {2}, {3}, {4})", x, fill, *(str(list(n)) for n in (low, high, between))
        )
    return with_padding(w, x, low, high, fill)


def with_padding(
    w: Writer, x: Expression, low: Sequence[Piece], high: Sequence[Piece], fill: Expression
) -> Expression:
    amounts = one_or_tuple(map(tupled, zip(low, high, strict=True)))
    if fill.parts == ("0",):
        return w.code("np.pad({0}, {1})", x, amounts)
    return w.code("np.pad({0}, {1}, constant_values={2})", x, amounts, fill)


@spells(*hlo("dynamic_pad"))
def dynamic_pad(w: Writer, op: Op) -> Spelt:
    return w.code("padded({0})", listed(map(w.full, op.operands)))


@spells(*hlo("get_dimension_size"))
def dimension_size(w: Writer, op: Op) -> Spelt:
    return w.code("{0}.shape[{1}]", w.full(op.operands[0]), int(op.attr("dimension")))._replace(is_weak=True)


@spells("shape.shape_of")
def shape_of(w: Writer, op: Op) -> Spelt:
    return w.code("np.array({0}.shape, int)", w.full(op.operands[0]))


@spells(*hlo("tuple"))
def tuple_(w: Writer, op: Op) -> Spelt:
    return tupled(map(w.full, op.operands))


@spells(*hlo("get_tuple_element"))
def tuple_element(w: Writer, op: Op) -> Spelt:
    return w.code("{0}[{1}]", w.lazy(op.operands[0]), int(op.attr("index")))


@spells("mhlo.copy")
def copy(w: Writer, op: Op) -> Spelt:
    (x,) = op.operands
    if op.id not in w.style.shown or not x.type.has_dtype:
        return w.lazy(x)
    return w.code("np.copy({0})" if w.lazy(x).is_weak else "{0}.copy()", w.full(x))


@spells(*hlo("optimization_barrier"), "sdy.sharding_constraint", "sdy.reshard")
def unchanged(w: Writer, op: Op) -> Spelt:
    return [w.lazy(value) for value in op.operands]


@spells(*hlo("after_all", "create_token"))
def token(w: Writer, op: Op) -> Spelt:
    return w.code("None")
