"""Sort to loops: a bubble sort."""

from collections.abc import Callable

from ..ir import I1, INDEX, Op, Value, hlo
from ..rewrite import Builder
from .common import Values, cast_all, extract_bool, height, listed, pattern, require_room, types_of


@pattern(*hlo("sort"), title="Sort to loops", picture="sort")
def sort_to_loops(op: Op, b: Builder) -> Values:
    axis, types = read_axis(op, b), types_of(op.operands)
    narrate_sort(op, b, axis)

    def compare_and_swap(data: Values, here: Values, there: Values) -> Values:
        lefts, rights = read(b, data, here, "a"), read(b, data, there, "b")

        b.stage("compare")
        a_first, b_first = ask_both_ways(op, b, lefts, rights)

        b.stage("swap")
        swap = and_not(b, b_first, a_first)
        with b.region() as swapped:
            moved = write(b, lefts, write(b, rights, data, here), there)
            b.op("scf.yield", moved, role="write")
        with b.region() as unchanged:
            b.op("scf.yield", data, role="keep")
        arms = [swapped, unchanged]
        return b.op("scf.if", [swap], types, regions=arms, role="ordered")

    return for_each_pair(op, b, axis, compare_and_swap)


def read_axis(op: Op, b: Builder) -> int:
    rank = op.operands[0].type.rank
    require_room(b, rank + 1 + max(height(op.regions[0]), 1), f"a sort of rank {rank}")
    return int(op.attr("dimension", -1)) % rank


def for_each_pair(op: Op, b: Builder, axis: int, visit: Callable[[Values, Values, Values], Values]) -> Values:
    """One `scf.for` in another, each carrying the data, around `visit(data, here, there)`."""
    b.stage("loops")
    zero, one = b.constant(0, INDEX, named="c0"), b.constant(1, INDEX, named="c1")
    stops = [size_of(b, op.operands[0], dim) for dim in range(op.operands[0].type.rank)]
    # The sorted dimension's own loop only counts the sweeps. The innermost loop, j, walks along it.
    names = [*("sweep" if dim == axis else f"i{dim}" for dim in range(len(stops))), "j"]
    stops.append(b.op("arith.subi", [stops[axis], one], INDEX, named="pairs"))

    def nest(indices: Values, data: Values) -> Values:
        depth, types = len(indices), types_of(data)
        if depth == len(stops):
            b.stage("read")
            *outer, j = indices
            j_next = b.op("arith.addi", [j, one], INDEX, named="j_next", role="read")
            return visit(data, *([*outer[:axis], at, *outer[axis + 1 :]] for at in (j, j_next)))
        carried = {f"data{n}" if len(data) > 1 else "data": type for n, type in enumerate(types)}
        with b.region(**{names[depth]: INDEX}, **carried) as body:
            index, *current = body.arguments
            b.op("scf.yield", nest([*indices, index], current))
        operands, named = [zero, stops[depth], one, *data], "swept" if depth else "bubbled"
        return b.op("scf.for", operands, types, regions=[body], named=named, role="loop")

    return cast_all(b, nest([], op.operands), op.result_types)


def size_of(b: Builder, tensor: Value, dim: int) -> Value:
    if (size := tensor.type.dims[dim]) is not None:
        return b.constant(size, INDEX, named=f"n{dim}")
    return b.op("tensor.dim", [tensor, b.constant(dim, INDEX, named=f"dim{dim}")], INDEX, named=f"n{dim}")


def read(b: Builder, data: Values, at: Values, named: str) -> Values:
    return [b.op("tensor.extract", [x, *at], x.type.element_type, named=named, role="read") for x in data]


def write(b: Builder, elements: Values, data: Values, at: Values) -> Values:
    pairs = zip(elements, data, strict=True)
    return [b.op("tensor.insert", [x, into, *at], into.type, named="put", role="write") for x, into in pairs]


def ask_both_ways(op: Op, b: Builder, lefts: Values, rights: Values) -> tuple[Value, Value]:
    """cmp(a, b) and cmp(b, a). The comparator takes rank-0 tensors."""
    lefts, rights = (
        [b.op("tensor.from_elements", [x], x.type.with_shape(()), named=named) for x in elements]
        for elements, named in ((lefts, "a_tensor"), (rights, "b_tensor"))
    )
    return ask(op, b, lefts, rights, "ab"), ask(op, b, rights, lefts, "ba")


def ask(op: Op, b: Builder, firsts: Values, seconds: Values, order: str) -> Value:
    """A copy of the comparator, which takes a pair of elements from each operand in turn."""
    arguments = [value for pair in zip(firsts, seconds, strict=True) for value in pair]
    (answer,) = b.clone_region(op.regions[0], arguments, role=f"comparator_{order}")
    return extract_bool(b, answer, named=f"cmp_{order}", role=f"cmp_{order}")


def and_not(b: Builder, b_first: Value, a_first: Value) -> Value:
    not_a_first = b.op("arith.xori", [a_first, b.constant(True, I1, named="yes")], I1, role="not_ab")
    return b.op("arith.andi", [not_a_first, b_first], I1, role="swap")


def narrate_sort(op: Op, b: Builder, axis: int) -> None:
    b.caption("loops", "One loop for each dimension, around a sweep over the neighbours")
    b.caption("read", "Read the neighbours a and b")
    b.caption("compare", "Ask the comparator both ways round")
    b.caption("swap", "Swap only if b must come before a, so that equal keys keep their order")
    size = op.operands[0].type.dims[axis]
    sweeps, pairs = ("n", "n - 1") if size is None else (size, max(size - 1, 0))
    b.explain(f"A bubble sort of {listed(op.operands)} along dimension {axis}.")
    b.explain(f"Sweeps: {sweeps}. Pairs of neighbours compared in each: {pairs}.")
    if others := [dim for dim in range(op.operands[0].type.rank) if dim != axis]:
        noun = "dimensions" if len(others) > 1 else "dimension"
        b.explain(f"This is done for every index of {noun} {listed(others)}.")
    where = " in every operand" if len(op.operands) > 1 else ""
    b.explain(f"A pair is swapped{where} only if not cmp(a, b) and cmp(b, a), which keeps the sort stable.")
