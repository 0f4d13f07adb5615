"""A region of several blocks, as a loop that picks the next block by its number."""

from __future__ import annotations

from itertools import islice

from ..ir import Block, Op, Region, Value
from .expressions import Expression, Variable, joined, reference
from .statements import Assign, Return, Suite
from .writer import Writer


def write_blocks(w: Writer, region: Region) -> None:
    entry, *others = blocks = _in_order(region)
    numbers = {block.id: number for number, block in enumerate(blocks)}
    chosen = w.variable((entry.id, "block"), "block", is_pinned=True)
    arguments = {block.id: [w.variable_for(value) for value in block.arguments] for block in others}

    def jump(end: Op, successor: int, values: tuple[Value, ...]) -> None:
        pairs: list[tuple[Variable, Expression]] = list(
            zip(arguments[successor], map(w.plain, values), strict=False)
        )
        w.statements.append(Assign([*pairs, (chosen, w.number(numbers[successor]))], end))

    def write(block: Block) -> None:
        given = zip(arguments.get(block.id, ()), block.arguments, strict=False)
        results = w.inline(block, [w.refer(variable, value.type) for variable, value in given])
        end = block.terminator
        if not end.successors:
            w.statements.append(Return([w.full(value) for value in results], end))
        for header, successor, values in _ways_out(w, end):
            if header is None:
                jump(end, successor, values)
                continue
            with w.nested() as body:
                jump(end, successor, values)
            w.statements.append(Suite(header, body, end))

    write(entry)
    with w.nested() as loop:
        for block in others:
            with w.nested() as body:
                write(block)
            test = joined("elif " if loop else "if ", reference(chosen), " == ", numbers[block.id])
            loop.append(Suite(test, body, None))
    if loop:
        w.statements.append(Suite(joined("while True"), loop, None))


def _ways_out(w: Writer, end: Op) -> list[tuple[Expression | None, int, tuple[Value, ...]]]:
    """For each successor, the `if` that leads there and the values that go along."""
    if end.name == "cf.br" or not end.successors:
        return [(None, successor, end.operands) for successor in end.successors]
    rest = iter(end.operands[1:])
    if end.name == "cf.cond_br":
        first = tuple(islice(rest, end.ints("operandSegmentSizes")[1]))
        header = joined("if ", w.lazy(end.operands[0]))
        return [(header, end.successors[0], first), (joined("else"), end.successors[1], tuple(rest))]
    if end.name == "cf.switch":
        flag, default = w.lazy(end.operands[0]), tuple(islice(rest, end.ints("operandSegmentSizes")[1]))
        cases = zip(
            end.ints("case_values", ()), end.successors[1:], end.ints("case_operand_segments"), strict=True
        )
        ways: list[tuple[Expression | None, int, tuple[Value, ...]]] = []
        for case, successor, count in cases:
            header = joined("elif " if ways else "if ", w.code("{0} == {1}", flag, case))
            ways.append((header, successor, tuple(islice(rest, count))))
        return [*ways, (joined("else") if ways else None, end.successors[0], default)]
    call = joined(w.symbol("op", end.name), "()")
    return [(joined("if ", call, " == ", n), successor, ()) for n, successor in enumerate(end.successors)]


def _in_order(region: Region) -> list[Block]:
    """The blocks that can be reached, each after those that every way to it leads through."""
    by_id = {block.id: block for block in region.blocks}
    seen, finished = {region.block.id}, []
    path = [(region.block, iter(region.block.terminator.successors[::-1]))]
    while path:
        block, successors = path[-1]
        following = next((by_id[each] for each in successors if each not in seen), None)
        if following:
            seen.add(following.id)
            path.append((following, iter(following.terminator.successors[::-1])))
        else:
            finished.append(block)
            path.pop()
    return finished[::-1]
