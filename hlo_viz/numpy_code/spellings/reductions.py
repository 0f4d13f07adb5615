"""StableHLO's ops that apply a block to many elements: reduce, the window ops, sort and map."""

from collections.abc import Sequence

import numpy as np

from ...ir import Block, Op, Value, hlo
from ..expressions import Expression, Piece, listed
from ..literals import kind_of
from ..writer import Spelt, Unspelt, Writer, spells
from .combiners import TIDIED, combiner_of, is_neutral, outline, reduced
from .conversions import cast
from .loops import loop_nest, works_on_arrays


@spells(*hlo("reduce"))
def reduce(w: Writer, op: Op) -> Spelt:
    count, axes = len(op.results), op.ints("dimensions")
    arrays, type = op.operands[:count], op.operands[0].type
    may_be_empty = any(not type.dims[axis] for axis in axes)
    if count == 2 and len(axes) == 1 and not may_be_empty and (method := _arg_extreme(w, op)):
        x = w.let(w.full(arrays[0]))
        axis = "" if type.rank == 1 else axes[0]
        places = cast(w, w.code(f"{{0}}.arg{method}({{1}})", x, axis), op.results[1].type, is_exact_only=True)
        for value, code in zip(op.results, (w.code(f"{{0}}.{method}({{1}})", x, axis), places), strict=True):
            if value in w.uses.used or value is op.results[1]:
                w.bind(value, code)
        return None
    return _folded(w, op, [w.full(x) for x in arrays], axes, type.rank, may_be_empty)


def _folded(
    w: Writer, op: Op, arrays: list[Expression], axes: tuple[int, ...], rank: int, may_be_empty: bool
) -> Spelt:
    starts, type = op.operands[len(arrays) :], op.results[0].type
    if combiner := combiner_of(w, op.regions[0].block):
        x = arrays[0] if op.operands[0].type.element == type.element else cast(w, arrays[0], type)
        code = reduced(w, combiner, x, axes, rank, w.lazy(starts[0]), type, may_be_empty=may_be_empty)
        w.bind(op.result, code, {"sum": "s", "max": "m", "min": "m"}.get(combiner.method, ""))
        return None
    combine = w.function(op.regions[0], "combine")
    call = w.code(
        "fold({0}, [{1}], [{2}], {3})", combine, listed(arrays), listed(map(w.full, starts)), str(list(axes))
    )
    w.unpack(op, call)
    return None


def _arg_extreme(w: Writer, op: Op) -> str | None:
    """The method "max" or "min", if this is the reduction that JAX makes of an argmax or an argmin."""
    block = op.regions[0].block
    x, counted, start, first = op.operands
    if not _is_iota(w, counted, op.ints("dimensions")[0]) or w.lazy(first).number != 0:
        return None
    names = dict(zip(block.arguments, "aibj", strict=True))
    found = [outline(w, value, names) for value in block.terminator.operands]
    limits = np.iinfo(x.type.dtype) if x.type.dtype.kind in "iu" else None
    for method, direction, neutral in (
        ("max", "GT", limits.min if limits else -np.inf),
        ("min", "LT", limits.max if limits else np.inf),
    ):
        tests = [f"or({direction}(a, b), NE(a, a))"]
        if limits:  # Integers need no test for NaN.
            tests.append(f"{direction}(a, b)")
        for wins in tests:
            either = ", ".join(sorted((wins, "and(EQ(a, b), LT(i, j))")))
            if (
                found == [f"select({wins}, a, b)", f"select(or({either}), i, j)"]
                and w.lazy(start).number == neutral
            ):
                return method
    return None


def _is_iota(w: Writer, value: Value, axis: int) -> bool:
    op = w.uses.definer(value) or (w.graph.definer(value) if w.graph else None)
    if op and op.short_name == "broadcast_in_dim" and axis in (axes := op.ints("broadcast_dimensions")):
        is_as_long = op.operands[0].type.dims[axes.index(axis)] == value.type.dims[axis]
        return is_as_long and _is_iota(w, op.operands[0], axes.index(axis))
    return bool(op and op.short_name == "iota" and op.attr("iota_dimension") == axis)


@spells(*hlo("reduce_window"))
def reduce_window(w: Writer, op: Op) -> Spelt:
    count, rank, sizes = len(op.results), op.operands[0].type.rank, op.ints("window_dimensions", ())
    if running := _running_total(w, op):
        return running
    options = window_options(w, op, spacing="base_dilations", dilation="window_dilations")
    arrays = [
        w.code(
            "windows({0}, {1}{2}{3})", w.full(x), str(list(sizes)), options, w.exact(", fill=", w.lazy(start))
        )
        for x, start in zip(op.operands[:count], op.operands[count:], strict=True)
    ]
    return _folded(w, op, arrays, tuple(range(rank, 2 * rank)), 2 * rank, False)


def _running_total(w: Writer, op: Op) -> Expression | None:
    """A `cumsum` or the like, if the window is as long as its axis and has padding before it."""
    combiner, type = combiner_of(w, op.regions[0].block), op.results[0].type
    sizes, x = op.ints("window_dimensions", ()), op.operands[0]
    wide = [axis for axis, size in enumerate(sizes) if size != 1]
    steps = {
        n for name in ("window_strides", "base_dilations", "window_dilations") for n in op.ints(name, ())
    }
    if (
        not combiner
        or len(wide) != 1
        or steps - {1}
        or x.type != type
        or sizes[wide[0]] != type.dims[wide[0]]
    ):
        return None
    is_padded_before = _padding(op) == [(size - 1, 0) for size in sizes]
    if not is_padded_before or not is_neutral(combiner, w.lazy(op.operands[1]), type):
        return None
    dtype = w.exact(", dtype=", w.dtype(type)) if kind_of(type) in "iu" else ""
    if combiner.method in ("sum", "prod"):
        return w.code(f"{{0}}.cum{combiner.method}({{1}}{{2}})", w.full(x), wide[0], dtype)
    return w.code(f"np.{combiner.ufunc}.accumulate({{0}}, {{1}})", w.full(x), wide[0])


def _padding(op: Op) -> list[tuple[int, ...]]:
    return [tuple(pair) for pair in np.asarray(op.attr("padding", ()), int).tolist()]


def window_options(w: Writer, op: Op, **attributes: str) -> Piece:
    """The keywords of the helpers that slide a window, without those that have their usual values."""
    lists = {
        name: op.ints(attribute, ())
        for name, attribute in {"strides": "window_strides", **attributes}.items()
    }
    options = [f", {name}={list(numbers)}" for name, numbers in lists.items() if set(numbers) - {1}]
    if np.any(_padding(op)):
        options.append(f", padding={_padding(op)}")
    return w.exact(*options)


@spells(*hlo("select_and_scatter"))
def select_and_scatter(w: Writer, op: Op) -> Spelt:
    combiner = combiner_of(w, op.regions[1].block)
    keeps = w.function(op.regions[0], "keeps")
    combine: Piece = w.prefix + combiner.ufunc if combiner else w.function(op.regions[1], "combine")
    x, source, start = op.operands
    arguments = (
        keeps,
        combine,
        w.full(x),
        w.full(source),
        w.lazy(start),
        str(list(op.ints("window_dimensions", ()))),
    )
    return w.code("select_and_scatter({0}{1})", listed(arguments), window_options(w, op))


@spells(*hlo("sort"))
def sort(w: Writer, op: Op) -> Spelt:
    rank, key_type = op.operands[0].type.rank, op.operands[0].type
    axis, direction = op.attr("dimension", -1) % rank, _direction(w, op.regions[0].block)
    if direction is None:
        precedes = w.function(op.regions[0], "precedes")
        w.unpack(op, w.code("sort_by({0}, [{1}], {2})", precedes, listed(map(w.full, op.operands)), axis))
        return None
    keys = w.let(w.full(op.operands[0]))
    along = "" if axis == rank - 1 else f", axis={axis}"
    wanted = [value for value in op.results if value in w.uses.used] or op.results[:1]
    if list(wanted) == [op.results[0]] and direction == "LT":
        stable = w.exact(", stable=True") if kind_of(key_type) == "f" else ""  # For the signs of zeros.
        w.bind(op.results[0], w.code("np.sort({0}{1}{2})", keys, along, stable))
        return None
    ranked = w.code("total_order({0})", keys) if "!" in direction else keys
    if direction.startswith("GT"):
        ranked = w.code("-{0}" if kind_of(key_type) == "f" and "!" not in direction else "~{0}", ranked)
    order = w.let(w.code("np.argsort({0}{1}{2})", ranked, along, w.exact(", stable=True")), "o")
    for value, x in zip(op.results, op.operands, strict=True):
        if value not in wanted:
            continue
        array = keys if value is op.results[0] else w.full(x)
        if _is_iota(w, x, axis):
            w.bind(value, cast(w, order, value.type, is_exact_only=True)._replace(shape=value.type.shape))
        elif rank == 1:
            w.bind(value, w.code("{0}[{1}]", array, order))
        else:
            w.bind(value, w.code("np.take_along_axis({0}, {1}, {2})", array, order, axis))
    return None


def _direction(w: Writer, block: Block) -> str | None:
    """The order "LT" or "GT" if the block compares the first array's elements, with "!" if it is total."""
    a, b = block.arguments[:2]
    if kind_of(a.type) == "c":
        return None
    found = outline(w, block.terminator.operands[0], {a: "a", b: "b"})
    for key, orders in _keys(8 * a.type.dtype.itemsize):
        for compared, direction in orders.items():
            if found == f"{compared}({key.replace('@', 'a')}, {key.replace('@', 'b')})":
                return direction
    return None


def _keys(bits: int) -> Sequence[tuple[str, dict[str, str]]]:
    """What a comparator may compare for an element `@`, and the order that each comparison then gives.

    JAX makes all zeros and all NaNs alike, which gives NumPy's order. XLA writes a total order in integers.
    """

    def as_integer(key: str) -> str:
        return f"select(LT(bitcast({key}), 0), xor({2 ** (bits - 1) - 1}, bitcast({key})), bitcast({key}))"

    return (
        ("@", {"LT": "LT", "GT": "GT", "LT!": "LT!", "GT!": "GT!"}),
        (TIDIED, {"LT!": "LT"}),
        (as_integer(TIDIED), {"LT": "LT"}),
        (as_integer("@"), {"LT": "LT!", "GT": "GT!"}),
    )


@spells("chlo.top_k", "mhlo.topk")
def top_k(w: Writer, op: Op) -> Spelt:
    smallest = "" if op.attr("largest", True) else ", largest=False"
    w.unpack(
        op, w.code("top_k({0}, {1}{2})", w.full(op.operands[0]), op.results[0].type.static_dims[-1], smallest)
    )
    return None


@spells(*hlo("map"))
def map_(w: Writer, op: Op) -> Spelt:
    block, type = op.regions[0].block, op.result.type
    if works_on_arrays(block) and type.is_static:
        return w.lazy(w.inline(block, [w.lazy(x) for x in op.operands])[0])
    if not op.operands:
        raise Unspelt
    arrays = [w.let(w.full(x), is_pinned=not w.full(x).is_atomic) for x in op.operands]
    w.fresh(
        op.result, w.code("np.empty({0}.shape{1})", arrays[0], w.exact(", ", w.dtype(type))), is_pinned=True
    )
    sizes = [
        w.code("{0}.shape[{1}]", arrays[0], axis) if size is None else size
        for axis, size in enumerate(type.dims)
    ]
    with loop_nest(w, [(0, size, 1) for size in sizes]) as counters:
        at = listed(counters) if counters else "()"
        elements = [w.let(w.code("{0}[{1}]", x, at)._replace(shape=())) for x in arrays]
        w.store(w.lazy(op.result), at, w.lazy(w.inline(block, elements)[0]))
    return None
