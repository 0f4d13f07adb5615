"""StableHLO's slices, gathers and scatters, none of which ever leaves its array."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...ir import Op, Value, hlo
from ..expressions import Expression, Piece, listed, reference
from ..writer import Spelt, Unspelt, Writer, spells
from .combiners import Combiner, combiner_of
from .shapes import spread
from .subscripts import Index, bind_slice, window


@spells(*hlo("slice"))
def slice_(w: Writer, op: Op) -> Spelt:
    (x,) = op.operands
    sizes = op.result.type.static_dims
    if w.lazy(x).shape == ():
        return w.lazy(x)
    bind_slice(w, op, window(w.full(x), x.type.dims, op.ints("start_indices"), sizes, op.ints("strides")))
    return None


@spells(*hlo("real_dynamic_slice"))
def real_dynamic_slice(w: Writer, op: Op) -> Spelt:
    return w.code("{0}[tuple(map(slice, {1}, {2}, {3}))]", *map(w.full, op.operands))


@spells(*hlo("dynamic_slice"))
def dynamic_slice(w: Writer, op: Op) -> Spelt:
    x, *starts = op.operands
    sizes = op.ints("slice_sizes", ())
    bind_slice(w, op, window(w.full(x), x.type.dims, _clamped(w, x, starts, sizes), sizes))
    return None


@spells(*hlo("dynamic_update_slice"))
def dynamic_update_slice(w: Writer, op: Op) -> Spelt:
    x, part, *starts = op.operands
    sizes, code = part.type.static_dims, w.lazy(part)
    if sizes == x.type.shape:
        return code
    corner = _clamped(w, x, starts, sizes)
    while sizes[:1] == (1,) and len(sizes) > len(code.shape or ()):
        sizes = sizes[1:]
    target = window(w.writable(x, op.result), x.type.dims, corner, sizes)
    w.store(target.array, target.items(w), code)
    return None


def _clamped(w: Writer, x: Value, starts: Sequence[Value], sizes: Sequence[int]) -> list[Index]:
    """The corner of a dynamic slice, moved inside its array."""
    corner: list[Index] = []
    for axis, (start, size, extent) in enumerate(zip(starts, sizes, x.type.dims, strict=True)):
        code = w.lazy(start)
        last: Piece = (
            w.code("{0}.shape[{1}] - {2}", w.lazy(x), axis, size) if extent is None else extent - size
        )
        if isinstance(last, int) and (last == 0 or code.number is not None):
            corner.append(max(0, min(code.bounds[0] if code.bounds else 0, last)))
        elif w.style.is_brief or (
            isinstance(last, int) and code.bounds and 0 <= code.bounds[0] <= code.bounds[1] <= last
        ):
            corner.append(code)
        else:
            corner.append(w.let(w.code("clamp({0}, 0, {1})", code, last), "pqr"))
    return corner


@spells(*hlo("gather"))
def gather(w: Writer, op: Op) -> Spelt:
    x, indices = op.operands
    sizes = op.ints("slice_sizes", ())
    numbers: dict[str, Any] = defaultdict(tuple, op.attr("dimension_numbers"))
    axes, vector_axis, shape = numbers["start_index_map"], numbers["index_vector_dim"] or 0, x.type.dims
    batches = _batches(numbers["operand_batching_dims"], numbers["start_indices_batching_dims"], vector_axis)
    first, rank = min(axes, default=0), op.result.type.rank
    dropped = numbers["collapsed_slice_dims"] + numbers["operand_batching_dims"]
    is_plain = x.type.is_static and op.result.type.is_static and bool(axes)
    picks_elements = axes == tuple(range(first, first + len(axes)))
    takes_the_rest = all(size == (1 if axis in axes else shape[axis]) for axis, size in enumerate(sizes))
    after = len(shape) - first - len(dropped)
    is_in_order = numbers["offset_dims"] == (*range(first), *range(rank - after, rank))

    def clipped() -> list[Expression]:
        pairs = zip(axes, _components(w, indices, vector_axis, len(axes)), strict=True)
        lasts = [size - 1 for size in x.type.static_dims]
        return [at if w.style.is_brief else w.code("np.clip({0}, 0, {1})", at, lasts[n]) for n, at in pairs]

    if (
        is_plain
        and picks_elements
        and takes_the_rest
        and is_in_order
        and dropped in (axes, ())
        and not batches
    ):
        picked = w.code("{0}[{1}]", w.full(x), listed([*[":"] * first, *clipped()]))
        if dropped:
            return picked
        return _with_unit_dims(w, op, picked, range(rank - after, rank - after + len(axes)))
    others = [(axis, axis) for axis in range(len(shape)) if axis not in axes]
    if is_plain and len(axes) == 1 and batches == others and len(dropped) == len(shape) == rank:
        return w.code("np.take_along_axis({0}, {1}, {2})", w.full(x), *clipped(), first)
    options = _options(w, axes=axes, window_axes=numbers["offset_dims"], dropped=dropped, batches=batches)
    vectors = _vectors(w, indices, vector_axis)
    return w.code("gather({0}, {1}{2}{3})", w.full(x), vectors, w.exact(f", {list(sizes)}"), options)


def _with_unit_dims(w: Writer, op: Op, code: Expression, units: range) -> Expression:
    """The picked elements with the indexed dimensions kept, as in XLA's gathers.

    A reshape often drops them.
    """
    shape = op.result.type.static_dims
    kept = [axis for axis in range(len(shape)) if axis not in units]
    code = w.let(code._replace(shape=tuple(shape[axis] for axis in kept), op=op))
    w.notes[op.result, "without unit dims"] = code
    return spread(w, code, kept, len(shape))


@spells(*hlo("scatter"))
def scatter(w: Writer, op: Op) -> Spelt:
    if len(op.results) != 1:
        raise Unspelt
    x, indices, updates = op.operands
    block = op.regions[0].block
    numbers: dict[str, Any] = defaultdict(tuple, op.attr("scatter_dimension_numbers"))
    vector_axis, combiner = numbers["index_vector_dim"] or 0, combiner_of(w, block)
    if _scattered_rows(w, op, numbers, combiner):
        return None
    combine: Piece = w.prefix + combiner.ufunc if combiner else w.function(op.regions[0], "combine")
    options = _options(
        w,
        axes=numbers["scatter_dims_to_operand_dims"],
        window_axes=numbers["update_window_dims"],
        dropped=numbers["inserted_window_dims"] + numbers["input_batching_dims"],
        batches=_batches(
            numbers["input_batching_dims"], numbers["scatter_indices_batching_dims"], vector_axis
        ),
    )
    vectors = _vectors(w, indices, vector_axis)
    return w.code("scatter({0}, {1}, {2}, {3}{4})", combine, w.full(x), vectors, w.full(updates), options)


def _scattered_rows(w: Writer, op: Op, numbers: dict[str, Any], combiner: Combiner | None) -> bool:
    """Writes a scatter into whole rows as NumPy's own indexing. Returns whether it is one."""
    x, indices, updates = op.operands
    block = op.regions[0].block
    rank, inner = updates.type.rank, x.type.dims[1:]
    is_by_row = numbers["scatter_dims_to_operand_dims"] == numbers["inserted_window_dims"] == (0,)
    is_whole = numbers["update_window_dims"] == tuple(range(rank - len(inner), rank))
    is_plain = combiner or block.terminator.operands == block.arguments[1:]
    if not (is_by_row and is_whole and is_plain and x.type.is_static and updates.type.is_static):
        return False
    if updates.type.dims[rank - len(inner) :] != inner or numbers["input_batching_dims"]:
        return False
    count, at = x.type.static_dims[0], w.lazy(indices)
    if rank == len(inner) and type(at.number) is int and 0 <= at.number < count:
        array, row = w.writable(x, op.result), w.lazy(updates)
        w.store(array, at, w.code(combiner.binary, w.code("{0}[{1}]", array, at), row) if combiner else row)
        return True
    (at,) = _components(w, indices, numbers["index_vector_dim"] or 0, 1)
    rows = w.full(updates)
    if not w.style.is_brief:
        at = w.let(at)
        variable = w.variable((op.result.id, "inside"), "inside", is_pinned=True)
        w.define(variable, w.code("({0} >= 0) & ({0} < {1})", at, count))
        at, rows = (w.code("{0}[{1}]", each, reference(variable)) for each in (at, rows))
    array = w.writable(x, op.result)
    if combiner:
        w.line(w.code(f"np.{combiner.ufunc}.at({{0}}, {{1}}, {{2}})", array, at, rows)._replace(op=op))
    else:
        w.store(array, at, rows)
    return True


def _batches(of_array: Sequence[int], of_indices: Sequence[int], vector_axis: int) -> list[tuple[int, int]]:
    """Pairs of batch axes, of the array and of the indices once their `vector_axis` is taken out."""
    return [(axis, of - 1 if of > vector_axis else of) for axis, of in zip(of_array, of_indices, strict=True)]


def _options(w: Writer, **lists: Sequence[object]) -> Piece:
    return w.exact(*(f", {name}={list(items)}" for name, items in lists.items() if items or name == "axes"))


def _vectors(w: Writer, indices: Value, axis: int) -> Expression:
    """The indices, with each one's components along the last axis."""
    code, rank = w.full(indices), indices.type.rank
    if axis == rank - 1 or w.style.is_brief:
        return code
    return w.code("{0}[..., None]", code) if axis == rank else w.code("np.moveaxis({0}, {1}, -1)", code, axis)


def _components(w: Writer, indices: Value, axis: int, count: int) -> list[Expression]:
    """The indices as one array for each of their `count` components, which lie along `axis`."""
    if axis == indices.type.rank:
        return [w.full(indices)]
    made = w.uses.definer(indices)
    widenings = ["broadcast_in_dim", "reshape"]
    if indices.type.rank <= 2:
        widenings.append("bitcast")
    is_widened = made and made.short_name in widenings and made.id not in w.style.shown
    if made and is_widened and axis == indices.type.rank - 1 and count == 1:
        is_in_order = made.ints("broadcast_dimensions", ()) in ((), tuple(range(axis)))
        if (
            is_in_order
            and made.operands[0].type == indices.type.with_shape(indices.type.dims[:-1])
            and indices is made.result
        ):
            return [w.full(made.operands[0])]
    whole = w.let(w.full(indices))
    before = ["..."] if axis == indices.type.rank - 1 and axis > 1 else [":"] * axis
    return [w.code("{0}[{1}]", whole, listed([*before, place])) for place in range(count)]
