"""The linalg dialect. An op is whole-array arithmetic where its body and maps allow, and else its loops."""

from collections.abc import Sequence

import numpy as np

from ...ir import Block, Op, Value
from ...ir.affine_maps import AffineMap
from ...ir.known_linalg_ops import indexing_maps, input_count
from ..expressions import Expression, Piece, listed
from ..writer import Spelt, Unspelt, Writer, spells
from .affine import applied
from .arrays import sizes_of
from .combiners import ADD, is_neutral, named_combiner, reduced
from .loops import loop_nest, works_on_arrays
from .products import contraction
from .shapes import spread, transposed, with_padding
from .subscripts import Index, segments, window

_COUNTERS = "linalg.index"


@spells("linalg.*")
def structured(w: Writer, op: Op) -> Spelt:
    if not op.regions or not (maps := indexing_maps(op)):
        raise Unspelt
    count, block = input_count(op), op.regions[0].block
    axes = [[axis for axis in each.plain if axis is not None] for each in maps]
    is_plain = all(len(set(own)) == len(each.results) for own, each in zip(axes, maps, strict=True))
    if is_plain and works_on_arrays(block) and len(op.operands) == count + 1:
        code = _on_arrays(w, op, block, axes, len(maps[0].names))
        if code:
            return _written(w, op, code)
    _as_loops(w, op, block, maps, count)
    return None


def _written(w: Writer, op: Op, code: Expression) -> Spelt:
    """Gives the op's one output its value."""
    output = op.operands[1 if "pack" in op.name else -1]
    if not op.results:
        w.store(w.lazy(output), "...", code)
        return None
    if any(value.type.kind == "memref" for value in op.operands):
        code = w.code("np.array({0})", code)._replace(shape=code.shape)
    if output.type.is_static or code.shape in (None, output.type.shape):
        return code
    return w.code("np.broadcast_to({0}, {1}.shape)", w.strong(code, output.type), w.lazy(output))


def _on_arrays(w: Writer, op: Op, block: Block, axes: list[list[int]], rank: int) -> Expression | None:
    """The op as arithmetic on whole arrays, or None if it needs its loops."""
    *inputs, output = op.operands
    (yielded,) = block.terminator.operands
    kept = axes[-1]
    order = [*kept, *(axis for axis in range(rank) if axis not in kept)]
    if len(kept) == rank:
        w.inline(block, _aligned(w, op, block, axes, order))
        return w.lazy(yielded)
    total, last = block.arguments[-1], w.uses.definer(yielded)
    if not last or last is not block.ops[-2] or total not in last.operands or len(w.uses.users[total]) != 1:
        return None
    if not (combiner := named_combiner(last.short_name, output.type)):
        return None
    (term,) = [value for value in last.operands if value is not total]
    start = w.lazy(output)
    product = w.uses.definer(term)
    is_product = product and product.short_name in ("mulf", "muli", "mul") and len(block.ops) == 3
    if (
        product
        and is_product
        and combiner is ADD
        and set(product.operands) == set(block.arguments[:-1])
        and len(inputs) == 2
    ):
        if not set(kept) <= {*axes[0], *axes[1]}:
            return None
        code = contraction(w, w.full(inputs[0]), axes[0], w.full(inputs[1]), axes[1], kept)
        return code if is_neutral(ADD, start, output.type) else w.code("{0} + {1}", start, code)
    if not all(value.type.is_static for value in op.operands):
        return None
    if axes[0] == list(range(rank)) and kept == sorted(kept):
        order = axes[0]
    sizes = {
        axis: size
        for own, x in zip(axes, op.operands, strict=True)
        for axis, size in zip(own, x.type.static_dims, strict=True)
    }
    if 0 in sizes.values():
        return None
    w.codes.update(zip(block.arguments, _aligned(w, op, block, axes, order), strict=True))
    w.write(block.ops[:-2])
    terms = w.expanded(w.lazy(term), output.type.with_shape(sizes[axis] for axis in order))
    summed = tuple(place for place, axis in enumerate(order) if axis not in kept)
    return reduced(w, combiner, terms, summed, rank, start, output.type)


def _aligned(w: Writer, op: Op, block: Block, axes: list[list[int]], order: list[int]) -> list[Expression]:
    """The operands that the body reads, turned so that their dimensions are the loops', in `order`."""
    codes = []
    for value, own, argument in zip(op.operands, axes, block.arguments, strict=False):
        code = w.lazy(value)
        if argument in w.uses.used:
            code = w.let(spread(w, code, [order.index(axis) for axis in own], len(order)))
        codes.append(code)
    return codes


def _as_loops(w: Writer, op: Op, block: Block, maps: Sequence[AffineMap], count: int) -> None:
    arrays = [
        w.let(w.full(x)) if x.type.shape or x.type.kind == "memref" else w.lazy(x)
        for x in op.operands[:count]
    ]
    if op.results:
        for result, output in zip(op.results, op.operands[count:], strict=True):
            w.fresh(result, w.copied(output), is_pinned=True)
    arrays += map(w.lazy, op.results or op.operands[count:])
    sizes: dict[int | None, Index] = {}
    for each, value in zip(maps, op.operands, strict=True):
        sizes = dict(zip(each.plain, sizes_of(w, value), strict=True)) | sizes
    with loop_nest(w, [(0, sizes[axis], 1) for axis in range(len(maps[0].names))]) as counters:
        outer, w.notes[_COUNTERS] = w.notes.get(_COUNTERS), counters
        places: list[Piece] = [listed(applied(w, each, counters)) if each.results else "()" for each in maps]
        elements = []
        for n, (x, at) in enumerate(zip(arrays, places, strict=True)):
            is_scalar = n < count and x.shape == () and op.operands[n].type.kind != "memref"
            elements.append(x if is_scalar else w.let(w.code("{0}[{1}]", x, at)._replace(shape=())))
        for array, at, value in zip(arrays[count:], places[count:], w.inline(block, elements), strict=True):
            w.store(array, at, w.lazy(value))
        w.notes[_COUNTERS] = outer


@spells("linalg.index")
def index(w: Writer, op: Op) -> Spelt:
    counter: Expression = w.notes[_COUNTERS][op.attr("dim")]
    return counter


@spells("linalg.softmax")
def softmax(w: Writer, op: Op) -> Spelt:
    x, axis = w.let(w.full(op.operands[0])), int(op.attr("dimension"))
    powers = w.let(w.code("np.exp({0} - {0}.max({1}, keepdims=True))", x, axis), "e")
    return _written(w, op, w.code("{0} / {0}.sum({1}, keepdims=True)", powers, axis))


def _tiling(op: Op, packed: Value) -> tuple[list[int], list[int]]:
    """The order of a packed array's axes with each tile next to its count, and the sizes of these pairs."""
    shape, tiled = packed.type.static_dims, op.ints("inner_dims_pos")
    rank = len(shape) - len(tiled)
    outer = np.argsort(op.ints("outer_dims_perm", ()) or range(rank)).tolist()
    order, spans = [], []
    for axis in range(rank):
        pair = [outer[axis], rank + tiled.index(axis)] if axis in tiled else [outer[axis]]
        order += pair
        spans.append(int(np.prod([shape[n] for n in pair])))
    return order, spans


@spells("linalg.pack", "tensor.pack")
def pack(w: Writer, op: Op) -> Spelt:
    (source,), (output,), padding, _ = segments(op)
    order, spans = _tiling(op, output)
    x = w.full(source)
    lacking = [span - size for span, size in zip(spans, source.type.static_dims, strict=True)]
    if any(lacking):
        x = with_padding(w, x, [0] * len(lacking), lacking, w.lazy(padding[0]))
    tiles = w.code("{0}.reshape({1})", x, listed(output.type.static_dims[axis] for axis in order))
    return _written(w, op, transposed(w, tiles, np.argsort(order).tolist()))


@spells("linalg.unpack", "tensor.unpack")
def unpack(w: Writer, op: Op) -> Spelt:
    source, output = op.operands[:2]
    order, spans = _tiling(op, source)
    whole = w.code("{0}.reshape({1})", transposed(w, w.full(source), order), listed(spans))
    return _written(w, op, window(whole, tuple(spans), [0] * len(spans), output.type.static_dims).code(w))
