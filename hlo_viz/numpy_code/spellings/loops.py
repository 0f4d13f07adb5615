"""The parts that all loops and branches are made of: counters, carried values and results."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ...ir import Block, Op, Value
from ..expressions import Expression, Piece, Variable, joined, listed, reference
from ..names import name_of
from ..statements import Assign, Statement, Suite
from ..writer import Writer
from .subscripts import Index

Bounds = tuple[Index, Index, Index]
_ON_ARRAYS = ("arith", "math", "complex", "stablehlo", "mhlo", "chlo")


def works_on_arrays(block: Block) -> bool:
    """Whether a block of ops on single elements can be given whole arrays."""
    return all(
        op.dialect in _ON_ARRAYS
        and (op.info.elementwise or op.info.constant or op.dialect == "complex")
        and all(value.type.shape == () for value in (*op.operands, *op.results))
        for op in block.ops[:-1]
    )


@contextmanager
def loop_nest(
    w: Writer, bounds: Sequence[Bounds], values: Sequence[Value] = ()
) -> Iterator[list[Expression]]:
    """Puts what is written meanwhile inside a `for` for each of `bounds`, and yields the counters."""
    with ExitStack() as stack:
        yield [
            stack.enter_context(_loop(w, each, values[n] if values else None))
            for n, each in enumerate(bounds)
        ]


@contextmanager
def _loop(w: Writer, bounds: Bounds, value: Value | None) -> Iterator[Expression]:
    start, _, step = (
        each.number if isinstance(each, Expression) and each.number is not None else each for each in bounds
    )
    arguments: Sequence[Piece] = bounds
    if step == 1:
        arguments = bounds[1:2] if start == 0 else bounds[:2]
    first, last = (each.bounds if isinstance(each, Expression) else (each, each) for each in bounds[:2])
    reach = (first[0], last[1] - 1) if first and last and isinstance(step, int) and step > 0 else None
    counter, op = reference(w.counter(value), ()), w.op
    with w.nested(loops=1) as body:
        yield counter._replace(is_weak=True, bounds=reach)
    is_parallel = op and op.short_name in ("parallel", "forall")
    word = "parallel for " if is_parallel and w.style.is_brief else "for "
    remark = "parallel" if is_parallel and not w.style.is_brief else ""
    w.statements.append(Suite(joined(word, counter, " in range(", listed(arguments), ")"), body, op, remark))


class Slot(NamedTuple):
    """A value that a loop carries. One that never changes has no variable."""

    code: Expression
    variable: Variable | None = None
    is_in_place: bool = False


class Carried:
    """A loop's variables. For each, `rounds` has its start, its block argument and what is yielded."""

    def __init__(self, w: Writer, op: Op, rounds: Sequence[tuple[Value, Value, Value]]) -> None:
        self.w, self.op = w, op
        self.slots = [self._slot(*each) for each in rounds]

    def _slot(self, start: Value, argument: Value, yielded: Value) -> Slot:
        w, source = self.w, self.w.uses.source(start)
        if w.uses.source(yielded) is argument:
            return Slot(w.lazy(start))
        is_in_place = w.uses.is_updated(yielded)
        variable = w.owned.get(source) if is_in_place else w.carried.get(source)
        if variable and w.lazy(start).variable is variable and w.uses.is_last_use(self.op, start):
            variable.is_pinned = True
        else:
            variable = w.variable(argument.id, name_of(argument), is_pinned=True)
            code = w.copied(start) if is_in_place else w.plain(start)
            w.define(variable, code)
        return Slot(w.refer(variable, argument.type), variable, is_in_place)

    def enter(self, values: Sequence[Value]) -> None:
        """Makes the variables stand for a block's arguments, or for the loop's results."""
        for slot, value in zip(self.slots, values, strict=True):
            self.w.codes[value] = slot.code
            if slot.variable:
                self.w.carried[value] = slot.variable
                if slot.is_in_place:
                    self.w.owned[value] = slot.variable

    def advance(self, end: Op, values: Sequence[Value]) -> None:
        """Ends a round, by giving the variables the values that it yields."""
        w, pairs = self.w, []
        for slot, value in zip(self.slots, values, strict=True):
            if slot.variable:
                is_shared = slot.is_in_place and not w.may_change(end, value)
                pairs.append((slot.variable, w.copied(value) if is_shared else w.plain(value)))
        w.statements.append(Assign(pairs, end))


def write_branches(w: Writer, op: Op, branches: Sequence[tuple[Expression | None, Block | None]]) -> None:
    """Writes an `if`, `elif` and `else`. Each branch has its test, but for the last."""
    if len(branches) == 1 and (only := branches[0][1]):
        for result, value in zip(op.results, w.inline(only), strict=True):
            w.bind(result, w.lazy(value))
        return
    variables = [w.notes.get((result, "goes to")) or w.variable_for(result, "rq") for result in op.results]
    for end in (block.terminator for _, block in branches if block and block.ops):
        for value, variable in zip(end.operands, variables, strict=True):
            # A branch inside this one can give its result straight to our variable.
            if (
                w.uses.users[value] == [end]
                and w.uses.is_beside(value, end)
                and value.id not in w.style.named
            ):
                w.notes[value, "goes to"] = variable
    bodies: list[list[Statement]] = []
    ends: list[Op] = []
    for _, block in branches:
        with w.nested() as body:
            if block and block.ops:
                w.inline(block)
                ends.append(block.terminator)
        bodies.append(body)
    pairs: list[list[tuple[Variable, Expression]]] = [[] for _ in branches]
    for slot, result in enumerate(op.results):
        yielded = [end.operands[slot] for end in ends]
        codes = [w.plain(value) for value in yielded]
        variable = codes[0].variable
        if variable is None or any(code.variable is not variable for code in codes):
            variable = variables[slot]
            for each, code in zip(pairs, codes, strict=True):
                each.append((variable, code))
        w.codes[result] = w.refer(variable, result.type)
        if all(w.may_change(end, value) for end, value in zip(ends, yielded, strict=True)):
            w.owned[result] = variable
    for place, ((test, block), body) in enumerate(zip(branches, bodies, strict=True)):
        header = joined("else") if test is None else joined("elif " if place else "if ", test)
        if block and pairs[place]:
            body.append(Assign(pairs[place], block.terminator))
        w.statements.append(Suite(header, body, op))
