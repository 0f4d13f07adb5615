"""The vector dialect, and the ops that stand in for a vector's tiles in the middle of an unrolling."""

from collections.abc import Sequence
from itertools import product

from ...ir import Op, Type, Value
from ...ir.affine_maps import map_of, read_map
from ..expressions import Expression, Piece, listed, one_or_tuple
from ..literals import is_native
from ..writer import Spelt, Unspelt, Writer, spells
from .combiners import ADD, Combiner, is_neutral, named_combiner, reduced
from .products import contraction, widened
from .shapes import spread, transposed
from .subscripts import Subscript, bind_slice, index_of, mixed, segments, window


@spells("vector.extract_strided_slice")
def extract_strided_slice(w: Writer, op: Op) -> Spelt:
    (x,) = op.operands
    bind_slice(w, op, window(w.full(x), x.type.dims, *map(op.ints, ("offsets", "sizes", "strides"))))
    return None


@spells("vector.insert_strided_slice")
def insert_strided_slice(w: Writer, op: Op) -> Spelt:
    part, whole = op.operands
    array = w.writable(whole, op.result)
    target = window(array, whole.type.dims, op.ints("offsets"), part.type.static_dims, op.ints("strides"))
    w.store(array, target.items(w), w.lazy(part))
    return None


@spells("vector.extract")
def extract(w: Writer, op: Op) -> Spelt:
    whole, at = op.operands[0], mixed(w, op.ints("static_position", ()), iter(op.operands[1:]))
    return w.code("{0}[{1}]", w.full(whole), listed(at)) if at and w.lazy(whole).shape else w.lazy(whole)


@spells("vector.insert")
def insert(w: Writer, op: Op) -> Spelt:
    part, whole, *dynamic = op.operands
    if not (at := mixed(w, op.ints("static_position", ()), iter(dynamic))):
        return w.lazy(part)
    w.store(w.writable(whole, op.result), listed(at), w.lazy(part))
    return None


@spells("vector.shuffle")
def shuffle(w: Writer, op: Op) -> Spelt:
    template = "np.concatenate([{0}, {1}])[{2}]" if op.operands[0].type.shape else "np.stack([{0}, {1}])[{2}]"
    return w.code(template, *map(w.full, op.operands), str(list(op.ints("mask"))))


@spells("vector.interleave")
def interleave(w: Writer, op: Op) -> Spelt:
    return w.code(
        "np.stack([{0}, {1}], -1).reshape({2})", *map(w.full, op.operands), listed(op.result.type.static_dims)
    )


@spells("vector.deinterleave")
def deinterleave(w: Writer, op: Op) -> Spelt:
    x = w.let(w.full(op.operands[0]))
    return w.code("{0}[..., ::2]", x), w.code("{0}[..., 1::2]", x)


@spells("vector.to_elements")
def to_elements(w: Writer, op: Op) -> Spelt:
    x = w.let(w.full(op.operands[0]))
    return [w.code("{0}.flat[{1}]", x, place) for place in range(len(op.results))]


@spells("vector.constant_mask", "vector.create_mask")
def mask(w: Writer, op: Op) -> Spelt:
    shape = op.result.type.static_dims
    ends: Sequence[Piece] = [w.lazy(value) for value in op.operands] or op.ints("mask_dim_sizes", ())
    if not shape:
        return w.code("{0} > 0", ends[0])._replace(is_weak=True)
    code = None
    for axis, (size, end) in enumerate(zip(shape, ends, strict=True)):
        lanes = spread(w, w.code("np.arange({0})", size)._replace(shape=(size,)), [axis], len(shape))
        test = w.code("{0} < {1}", lanes, end)
        code = w.code("{0} & {1}", code, test) if code else test
    return code


def _combiner(op: Op) -> Combiner:
    kind = op.attr("kind", "add")
    combiner = named_combiner("addi" if kind == "add" else kind, op.result.type)
    if combiner is None:
        raise Unspelt
    return combiner


@spells("vector.reduction", "vector.multi_reduction")
def reduction(w: Writer, op: Op) -> Spelt:
    x, *start = op.operands
    axes = op.ints("reduction_dims") if "reduction_dims" in op.attributes else (0,)
    if op.attr("kind") in ("minui", "maxui") and is_native(x.type) and x.type.element != "i1":
        name = op.attr("kind")[:3]
        total = w.code(f"unsigned({{0}}).{name}({{1}})", w.full(x), one_or_tuple(axes))
        if start:
            total = w.code(f"np.{name}imum({{0}}, unsigned({{1}}))", total, w.full(start[0]))
        return w.code("signed({0})", total)
    return reduced(
        w, _combiner(op), w.full(x), axes, x.type.rank, w.lazy(start[0]) if start else None, op.result.type
    )


@spells("vector.outerproduct")
def outer_product(w: Writer, op: Op) -> Spelt:
    a, b, *start = op.operands
    code = w.code("np.outer({0}, {1})" if b.type.shape else "{0} * {1}", w.full(a), w.full(b))
    return w.code(_combiner(op).binary, w.lazy(start[0]), code) if start else code


@spells("vector.contract")
def contract(w: Writer, op: Op) -> Spelt:
    a, b, start = op.operands
    type = op.result.type
    left, right, kept = ([axis or 0 for axis in read_map(text).plain] for text in op.attr("indexing_maps"))
    if _combiner(op) is not ADD:
        raise Unspelt
    code = contraction(w, widened(w, a, type), left, widened(w, b, type), right, kept)
    return code if is_neutral(ADD, w.lazy(start), type) else w.code("{0} + {1}", w.lazy(start), code)


def _block_at(w: Writer, array: Expression, whole: Value, at: Sequence[Value], part: Type) -> Subscript:
    return window(array, whole.type.dims, [index_of(w, value) for value in at], part.static_dims)


@spells("vector.load")
def load(w: Writer, op: Op) -> Spelt:
    buffer, *at = op.operands
    return w.code("{0}.copy()", _block_at(w, w.lazy(buffer), buffer, at, op.result.type).code(w))


@spells("vector.store")
def store(w: Writer, op: Op) -> Spelt:
    x, buffer, *at = op.operands
    w.store(w.lazy(buffer), _block_at(w, w.lazy(buffer), buffer, at, x.type).items(w), w.lazy(x))
    return None


def _plain_order(op: Op, rank: int, masks: Sequence[Value]) -> list[int] | None:
    """If a transfer is a slice of the last dimensions, the order in which the vector has them."""
    axes = map_of(op, "permutation_map").plain
    if masks and axes != sorted(axis for axis in axes if axis is not None):
        raise Unspelt
    first = rank - len(axes)
    if masks or not all(op.attr("in_bounds", [False])) or set(axes) != set(range(first, rank)):
        return None
    return [(axis or 0) - first for axis in axes]


@spells("vector.transfer_read")
def transfer_read(w: Writer, op: Op) -> Spelt:
    (source,), at, (padding,), masks = segments(op)
    shape = op.result.type.static_dims
    if (order := _plain_order(op, source.type.rank, masks)) is None:
        corner, axes = listed(map(w.lazy, at)), str(map_of(op, "permutation_map").plain)
        rest = listed([str(shape), axes, w.lazy(padding), *map(w.full, masks)])
        return w.code("transfer_read({0}, [{1}], {2})", w.full(source), corner, rest)
    part = op.result.type.with_shape(shape[order.index(axis)] for axis in range(len(order)))
    code = transposed(w, _block_at(w, w.full(source), source, at, part).code(w), order)
    return w.code("{0}.copy()", code) if source.type.kind == "memref" else code


@spells("vector.transfer_write")
def transfer_write(w: Writer, op: Op) -> Spelt:
    (x,), (target,), at, masks = segments(op)
    order = _plain_order(op, target.type.rank, masks)
    array = w.writable(target, op.result) if op.results else w.lazy(target)
    if order is None or order != sorted(order):
        rest = listed([w.full(x), str(map_of(op, "permutation_map").plain), *map(w.full, masks)])
        w.line(w.code("transfer_write({0}, [{1}], {2})", array, listed(map(w.lazy, at)), rest))
    else:
        w.store(array, _block_at(w, array, target, at, x.type).items(w), w.lazy(x))
    return None


def _tiles(op: Op, array: Expression, whole: Type, tile: Type) -> list[Subscript]:
    sizes = tile.static_dims
    corners = product(
        *(range(0, count * size, size) for count, size in zip(op.ints("__unroll__", ()), sizes, strict=True))
    )
    return [window(array, whole.dims, corner, sizes) for corner in corners]


@spells("__fake_fork__")
def fork(w: Writer, op: Op) -> Spelt:
    (x,) = op.operands
    return [tile.code(w) for tile in _tiles(op, w.let(w.full(x)), x.type, op.results[0].type)]


@spells("__fake_join__")
def join(w: Writer, op: Op) -> Spelt:
    blocks: list[Expression] = [w.full(value) for value in op.operands]
    for count in op.ints("__unroll__", ())[::-1]:
        blocks = [w.code("[{0}]", listed(blocks[at : at + count])) for at in range(0, len(blocks), count)]
    return w.code("np.block({0})", *blocks)
