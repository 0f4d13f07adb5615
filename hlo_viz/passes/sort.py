"""Sort to loops: a bubble sort."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..ir import I1, INDEX, Op, Value
from ..rewrite import Builder, Step, hlo, pattern
from .common import cast_all, extract_bool, height, listed, require_room

Values = Sequence[Value]


@pattern(*hlo("sort"), title="Sort to loops")
def sort_to_loops(op: Op, b: Builder) -> Values:
    comparator, rank = op.regions[0], op.operands[0].type.rank
    axis = op.attr("dimension", -1) % rank
    require_room(b, rank + 1 + max(height(comparator), 1), f"a sort of rank {rank}")
    explain(op, b, axis)

    b.stage("loops", "One loop for each dimension, around a sweep over the neighbours")
    zero, one = b.constant(0, INDEX, named="c0"), b.constant(1, INDEX, named="c1")
    sizes = [size_of(b, op.operands[0], dim) for dim in range(rank)]
    pairs = b.op("arith.subi", [sizes[axis], one], INDEX, named="pairs")
    # The sorted dimension's own loop only counts the sweeps. The innermost loop, j, walks along it.
    names = [*("sweep" if dim == axis else f"i{dim}" for dim in range(rank)), "j"]

    def compare_and_swap(indices: Values, data: Values) -> Values:
        *outer, j = indices
        b.stage("read", "Read the neighbours a and b")
        j_next = b.op("arith.addi", [j, one], INDEX, named="j_next")
        here, there = ([*outer[:axis], at, *outer[axis + 1 :]] for at in (j, j_next))
        lefts, rights = read(b, data, here, "a"), read(b, data, there, "b")

        b.stage("compare", "Ask the comparator both ways round")
        boxed_lefts, boxed_rights = box(b, lefts, "a_tensor"), box(b, rights, "b_tensor")
        a_first = ask(op, b, boxed_lefts, boxed_rights, named="cmp_ab")
        b_first = ask(op, b, boxed_rights, boxed_lefts, named="cmp_ba")

        b.stage("swap", "Swap only if b must come before a, so that equal keys keep their order")
        not_a_first = b.op("arith.xori", [a_first, b.constant(True, I1, named="yes")], I1, named="not_ab")
        swap = b.op("arith.andi", [not_a_first, b_first], I1, named="swap")
        with b.region() as swapped:
            b.op("scf.yield", write(b, lefts, write(b, rights, data, here), there))
        with b.region() as unchanged:
            b.op("scf.yield", data)
        return b.op("scf.if", [swap], [v.type for v in data], regions=[swapped, unchanged], named="ordered")

    loops = [Loop(name, zero, stop, one) for name, stop in zip(names, [*sizes, pairs], strict=True)]
    return cast_all(b, nest(b, loops, op.operands, compare_and_swap), op.result_types)


class Loop(NamedTuple):
    index_name: str
    start: Value
    stop: Value
    step: Value


def nest(
    b: Builder,
    loops: list[Loop],
    data: Values,
    innermost: Callable[[Values, Values], Values],
    outer: Values = (),
) -> Values:
    """`scf.for` inside `scf.for`, each carrying `data`, around `innermost(indices, data)`."""
    if not loops:
        return innermost(outer, data)
    name, start, stop, step = loops[0]
    types = [value.type for value in data]
    carried = {f"data{n}" if len(data) > 1 else "data": type for n, type in enumerate(types)}
    with b.region(**{name: INDEX}, **carried) as body:
        index, *current = body.arguments
        b.op("scf.yield", nest(b, loops[1:], current, innermost, [*outer, index]))
    return b.op(
        "scf.for", [start, stop, step, *data], types, regions=[body], named="swept" if outer else "bubbled"
    )


def size_of(b: Builder, tensor: Value, dim: int) -> Value:
    if (size := tensor.type.dims[dim]) is not None:
        return b.constant(size, INDEX, named=f"n{dim}")
    return b.op("tensor.dim", [tensor, b.constant(dim, INDEX, named=f"dim{dim}")], INDEX, named=f"n{dim}")


def read(b: Builder, data: Values, at: Values, named: str) -> Values:
    return [b.op("tensor.extract", [tensor, *at], tensor.type.element_type, named=named) for tensor in data]


def write(b: Builder, elements: Values, data: Values, at: Values) -> Values:
    pairs = zip(elements, data, strict=True)
    return [b.op("tensor.insert", [element, into, *at], into.type, named="put") for element, into in pairs]


def box(b: Builder, elements: Values, named: str) -> Values:
    """The comparator takes rank-0 tensors."""
    return [b.op("tensor.from_elements", [each], each.type.with_shape(()), named=named) for each in elements]


def ask(op: Op, b: Builder, firsts: Values, seconds: Values, named: str) -> Value:
    """A copy of the comparator, which takes a pair of elements from each operand in turn."""
    arguments = [value for pair in zip(firsts, seconds, strict=True) for value in pair]
    return extract_bool(b, b.clone_region(op.regions[0], arguments)[0], named)


def explain(op: Op, b: Builder, axis: int) -> None:
    size = op.operands[0].type.dims[axis]
    sweeps, pairs = ("n", "n - 1") if size is None else (size, max(size - 1, 0))
    b.explain(f"A bubble sort of {listed(op.operands)} along dimension {axis}.")
    b.explain(f"Sweeps: {sweeps}. Pairs of neighbours compared in each: {pairs}.")
    if others := [dim for dim in range(op.operands[0].type.rank) if dim != axis]:
        b.explain(f"This is done for every index of dimension{'s' * (len(others) > 1)} {listed(others)}.")
    where = " in every operand" if len(op.operands) > 1 else ""
    b.explain(f"A pair is swapped{where} only if not cmp(a, b) and cmp(b, a), which keeps the sort stable.")


class SortValues(NamedTuple):
    """What to watch while a lowered sort runs. `indices` has one per dimension, and then j."""

    indices: tuple[Value, ...]
    data: tuple[Value, ...]
    cmp_ab: Value
    cmp_ba: Value
    swap: Value
    ordered: tuple[Value, ...]


def sort_values(step: Step) -> SortValues:
    """The values that a step of `sort_to_loops` made. `data` and `ordered` are before and after a swap."""
    loops = [op for op in step.stages["loops"] if op.name == "scf.for"]
    made = {op.name: op for op in step.stages["swap"]}
    (swap,), (_, cmp_ba) = made["arith.andi"].results, made["arith.andi"].operands
    indices = tuple(loop.regions[0].block.arguments[0] for loop in loops)
    data = loops[-1].regions[0].block.arguments[1:]
    return SortValues(indices, data, made["arith.xori"].operands[0], cmp_ba, swap, made["scf.if"].results)
