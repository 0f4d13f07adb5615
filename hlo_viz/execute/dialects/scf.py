"""Structured control flow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from .handlers import runs
from .indexing import mixed, segments
from .numbers import unsigned


@prepares("scf.if")
def if_(interpreter: Interpreter, op: Op) -> Kernel:
    then, otherwise = (region.block if region.blocks else None for region in op.regions)

    def choose(condition: Any) -> Sequence[Any]:
        block = then if condition else otherwise
        return interpreter.run_block(block) if block else ()

    return as_kernel(op, choose)


@runs("scf.while")
def while_(interpreter: Interpreter, op: Op, *carried: Any) -> Sequence[Any]:
    before, after = op.blocks
    values: Sequence[Any] = carried
    while True:
        goes_on, *values = interpreter.run_block(before, values)
        if not goes_on:
            return values
        values = interpreter.run_block(after, values)


@runs("scf.for")
def for_(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    body, bounds = op.regions[0].block, operands[:3]
    counter_type = body.arguments[0].type.dtype
    values: Sequence[Any] = operands[3:]
    if op.attr("unsignedCmp"):
        counters = (np.uint64(i).astype(counter_type) for i in steps(*map(unsigned, bounds)))
    else:
        counters = (counter_type.type(i) for i in steps(*bounds))
    for counter in counters:
        values = interpreter.run_block(body, (counter, *values))
    return values


@runs("scf.parallel")
def parallel(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    lower, upper, step, totals = segments(op, operands)
    body, ranges = op.regions[0].block, list(map(steps, lower, upper, step))
    for parts in rounds(interpreter, op, ranges, partial(interpreter.run_block, body)):
        reductions = zip(body.terminator.blocks, totals, parts, strict=True)
        totals = tuple(
            interpreter.run_block(combine, (total, part))[0] for combine, total, part in reductions
        )
    return totals


@prepares("scf.forall")
def forall(interpreter: Interpreter, op: Op) -> Kernel:
    """A parallel loop, in which each round sees the shared tensors as they were at the start."""
    body, names = op.regions[0].block, ("staticLowerBound", "staticUpperBound", "staticStep")
    inserting = body.terminator.regions[0].block
    inserts = inserting.ops
    if other := next((each for each in inserts if each.name != "tensor.parallel_insert_slice"), None):
        raise HloVizError(f"the interpreter does not know {other.name}")
    # A round hands over what its inserts need, and they run as `tensor.insert_slice` does.
    handed = replace(body.terminator, operands=tuple(value for each in inserts for value in each.operands))
    body = replace(body, ops=(*body.ops[:-1], handed))
    places = [body.arguments.index(each.operands[1]) - len(op.ints(names[0])) for each in inserts]
    kernels = [
        interpreter.prepare(replace(each, name="tensor.insert_slice", results=(op.results[place],)))
        for each, place in zip(inserts, places, strict=True)
    ]

    def run(*operands: Any) -> Sequence[Any]:
        *dynamic, shared = segments(op, operands)
        bounds = (mixed(op.ints(name), iter(given)) for name, given in zip(names, dynamic, strict=True))
        ranges, results = list(map(steps, *bounds)), list(shared)

        def run_round(counters: Sequence[Any]) -> None:
            given = iter(interpreter.run_block(body, (*counters, *shared)))
            interpreter.entered.add(inserting.id)
            for insert, place, kernel in zip(inserts, places, kernels, strict=True):
                part, _, *where = islice(given, len(insert.operands))
                results[place] = kernel(part, results[place], *where)

        for _ in rounds(interpreter, op, ranges, run_round):
            pass
        return results

    return as_kernel(op, run)


@runs("scf.index_switch")
def index_switch(interpreter: Interpreter, op: Op, index: Any) -> Sequence[Any]:
    default, *regions = op.regions
    return interpreter.run_region(dict(zip(op.ints("cases"), regions, strict=True)).get(int(index), default))


@runs("scf.execute_region", "memref.alloca_scope")
def execute_region(interpreter: Interpreter, op: Op) -> Sequence[Any]:
    return interpreter.run_region(op.regions[0])


def rounds(
    interpreter: Interpreter, op: Op, ranges: Sequence[range], run: Callable[[Sequence[Any]], Any]
) -> Iterable[Any]:
    """What `run(counters)` gives for each round of a parallel loop, in order, however they are run."""
    interpreter.require_room(op, [sum(map(len, ranges))], np.dtype("i8"))
    return interpreter.run_rounds(op, run, product(*(map(np.int64, each) for each in ranges)))


def steps(lower: Any, upper: Any, step: Any) -> range:
    if step <= 0:
        raise HloVizError(f"its step must be positive, but is {step}")
    return range(int(lower), int(upper), int(step))
