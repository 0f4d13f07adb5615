"""Functions, fusions, branches and loops, of StableHLO and of scf."""

from typing import NamedTuple

from ...ir import Op, Value, hlo
from ...ir.known_function_ops import CALLS, FUNCTIONS
from ..expressions import NOTHING, Expression, joined, listed
from ..literals import splat_of
from ..names import INPUTS, identifier, name_of
from ..statements import Assign, Function, Let, Plain, While
from ..uses import is_fusion
from ..writer import Spelt, Unspelt, Writer, spells
from .arrays import strided_window
from .loops import Bounds, Carried, loop_nest, write_branches
from .subscripts import mixed, segments


@spells(*FUNCTIONS)
def function(w: Writer, op: Op) -> Spelt:
    variable, region = w.symbol("function", op.attr("sym_name")).variable, op.regions[0]
    assert variable
    if not region.blocks:
        w.needs.lacking[variable.key] = f"@{op.attr('sym_name')}"
        return None
    parameters = [w.variable(value.id, name_of(value), INPUTS) for value in region.block.arguments]
    w.statements.append(Function(variable, parameters, w.body(region, parameters), op))
    return None


@spells("builtin.module")
def module(w: Writer, op: Op) -> Spelt:
    for block in op.blocks:
        w.write(block.ops)
    return None


@spells(*CALLS, *hlo("composite"))
def call(w: Writer, op: Op) -> Spelt:
    callee = w.symbol("function", op.attr("callee") or op.attr("decomposition"))
    arguments = map(w.lazy if w.style.is_brief else w.plain, op.operands)
    has_buffers = any(value.type.kind in ("memref", "other") for value in (*op.operands, *op.results))
    has_globals = w.graph is not None and "memref.global" in w.graph.history.by_name
    is_pure = bool(op.results) and not has_buffers and not has_globals
    w.unpack(op, w.code("{0}({1})", callee, listed(arguments)), is_pure=is_pure)
    return None


@spells("func.constant")
def function_constant(w: Writer, op: Op) -> Spelt:
    return w.symbol("function", op.attr("value"))._replace(shape=(None,))


@spells("func.call_indirect")
def call_indirect(w: Writer, op: Op) -> Spelt:
    w.unpack(
        op, w.code("{0}({1})", w.lazy(op.operands[0]), listed(map(w.plain, op.operands[1:]))), is_pure=False
    )
    return None


@spells("cf.assert")
def assertion(w: Writer, op: Op) -> Spelt:
    w.line("assert ", w.lazy(op.operands[0]), w.exact(", ", ascii(op.attr("msg", ""))))
    return None


@spells("mhlo.fusion")
def fusion(w: Writer, op: Op) -> Spelt:
    """A fusion's ops under a comment. Nothing is nested across its border."""
    if not is_fusion(op):
        raise Unspelt
    is_marked = not w.style.is_brief and op not in w.absorbed
    if is_marked:
        name = op.attr("xla.name")
        w.statements.append(Plain(joined(f"# fusion {identifier(str(name))}" if name else "# a fusion"), op))
    first = len(w.statements)
    yielded = w.inline(op.regions[0].block, [w.lazy(value) for value in op.operands])
    for result, value in zip(op.results, yielded, strict=True):
        code = w.lazy(value)
        if is_marked and code.variable and value not in op.regions[0].block.arguments and _is_local(w, code):
            code.variable.is_pinned = True
            # Its user may have a word that takes it in, as argsort does an iota, but the fusion needs a line.
            for statement in w.statements[first:]:
                if isinstance(statement, Let) and code.variable in statement.variables:
                    statement.is_kept = True
        elif is_marked or (code.variable is None and result.id in w.style.named):
            variable = w.variable_for(result)
            w.define(variable, w.full(value))
            code = w.refer(variable, result.type)
            if w.lazy(value).number is not None and result.type.shape:
                w.owned[w.uses.source(result)] = variable
        w.codes[result] = code
    if is_marked:
        w.statements.append(Plain(joined(), None))
    return None


def _is_local(w: Writer, code: Expression) -> bool:
    """Whether the current fusion has written a line for this variable."""
    for statement in reversed(w.statements):
        if isinstance(statement, Plain) and statement.op is w.op:
            return False
        if not isinstance(statement, Let) or code.variable in statement.variables:
            return True
    return False


@spells(*hlo("if"), "scf.if")
def if_(w: Writer, op: Op) -> Spelt:
    then, otherwise = (region.block if region.blocks else None for region in op.regions)
    write_branches(w, op, [(w.lazy(op.operands[0]), then), (None, otherwise)])
    return None


@spells(*hlo("case"), "hlo_viz.case_from")
def case(w: Writer, op: Op) -> Spelt:
    index = w.lazy(op.operands[0])
    *others, default = op.blocks
    tests = [w.code("{0} == {1}", index, number + op.attr("first", 0)) for number in range(len(others))]
    made = w.uses.definer(op.operands[0])
    is_a_cond = made and made.short_name == "convert" and made.operands[0].type.element == "i1"
    if made and is_a_cond and len(others) == 1 and w.style.runs and "first" not in op.attributes:
        write_branches(w, op, [(w.lazy(made.operands[0]), default), (None, others[0])])
    else:
        write_branches(w, op, [*zip(tests, others, strict=True), (None, default)])
    return None


@spells("scf.index_switch")
def index_switch(w: Writer, op: Op) -> Spelt:
    default, *others = op.blocks
    tests = [w.code("{0} == {1}", w.lazy(op.operands[0]), number) for number in op.ints("cases")]
    write_branches(w, op, [*zip(tests, others, strict=True), (None, default)])
    return None


@spells("scf.execute_region", "memref.alloca_scope", "tfrt_gpu.streamify")
def execute_region(w: Writer, op: Op) -> Spelt:
    region = op.regions[0]
    if len(region.blocks) == 1:
        yielded = w.inline(region.block, [NOTHING] * len(region.block.arguments))
        return [w.lazy(value) for value in yielded[len(yielded) - len(op.results) :]]
    w.unpack(op, w.code("{0}()", w.function(region, "region")), is_pure=False)
    return None


@spells("scf.for")
def for_(w: Writer, op: Op) -> Spelt:
    start, stop, step = map(w.lazy, op.operands[:3])
    if op.attr("unsignedCmp") and not all(each.bounds and each.bounds[0] >= 0 for each in (start, stop)):
        raise Unspelt
    write_for(w, op, (start, stop, step), op.operands[3:])
    return None


def write_for(w: Writer, op: Op, bounds: Bounds, starts: tuple[Value, ...]) -> None:
    block = op.regions[0].block
    counter, *arguments = block.arguments
    carried = Carried(w, op, list(zip(starts, arguments, block.terminator.operands, strict=True)))
    with loop_nest(w, [bounds], [counter]) as counters:
        carried.enter(arguments)
        carried.advance(block.terminator, w.inline(block, counters))
    carried.enter(op.results)


class _Counting(NamedTuple):
    """A `while` that counts a slot up to a bound. `advance` adds one to the counter."""

    slot: int
    stop: Value
    advance: Op


@spells(*hlo("while"), "scf.while")
def while_(w: Writer, op: Op) -> Spelt:
    before, after = op.blocks
    holds, *forwarded = before.terminator.operands
    if op.dialect == "scf" and tuple(forwarded) != before.arguments:
        _do_while(w, op)
        return None
    rounds = list(zip(op.operands, after.arguments, after.terminator.operands, strict=True))
    if counting := _counting(w, op):
        _write_counted(w, op, rounds, counting)
        return None
    carried = Carried(w, op, rounds)
    with w.nested() as tests:
        w.inline(before, [slot.code for slot in carried.slots])
    if tests and isinstance(last := tests[-1], Let) and last.variables == w.lazy(holds).variables:
        last.variables[0].is_pinned = False  # The test reads best in the `while` itself.
    with w.nested() as body:
        carried.enter(after.arguments)
        carried.advance(after.terminator, w.inline(after))
    w.statements.append(While(tests, w.lazy(holds), body, op))
    carried.enter(op.results)
    return None


def _do_while(w: Writer, op: Op) -> None:
    """Writes a loop whose first region passes on other values than it got."""
    before, after = op.blocks
    variables = [w.variable_for(value) for value in before.arguments]
    for variable, start in zip(variables, op.operands, strict=True):
        w.define(variable, w.plain(start))
    with w.nested() as tests:
        given = [
            w.refer(variable, value.type) for variable, value in zip(variables, before.arguments, strict=True)
        ]
        holds, *forwarded = w.inline(before, given)
    with w.nested() as body:
        yielded = w.inline(after, [w.lazy(value) for value in forwarded])
        body.append(Assign(list(zip(variables, map(w.plain, yielded), strict=True)), after.terminator))
    w.statements.append(While(tests, w.lazy(holds), body, op))
    w.codes.update(zip(op.results, map(w.lazy, forwarded), strict=True))


def _counting(w: Writer, op: Op) -> _Counting | None:
    """How a `while` counts, if it does.

    JAX's `scan` and `fori_loop` are such loops, and read best as `for`.
    """
    before, after = op.blocks
    source = w.uses.source
    test = w.uses.definer(before.terminator.operands[0])
    if not test or test.attr("comparison_direction") != "LT" or test.operands[0].type.dtype.kind not in "iu":
        return None
    counter, stop = map(source, test.operands)
    if counter not in before.arguments:
        return None
    slot = before.arguments.index(counter)
    advance = w.uses.definer(after.terminator.operands[slot])
    if not advance or advance.short_name != "add" or source(advance.operands[0]) is not after.arguments[slot]:
        return None
    if stop in before.arguments:
        place = before.arguments.index(stop)
        if source(after.terminator.operands[place]) is not after.arguments[place]:
            return None
        stop = op.operands[place]
    elif (
        any(stop in inner.results for outer in before.ops for inner in outer.walk())
        and _constant(w, stop) is None
    ):
        return None
    is_plain = all(_only_tests(inner, test) for outer in before.ops for inner in outer.walk())
    is_shown = not {test.id, advance.id}.isdisjoint(w.style.shown)
    if _constant(w, advance.operands[1]) != 1 or not is_plain or is_shown:
        return None
    return _Counting(slot, stop, advance)


def _only_tests(op: Op, test: Op) -> bool:
    return op is test or op.is_terminator or op.info.constant or op.name in ("mhlo.fusion", "mhlo.copy")


def _constant(w: Writer, value: Value) -> int | None:
    op = w.uses.definer(value)
    element = splat_of(op) if op else w.lazy(w.uses.source(value)).number
    return None if element is None else int(element.real)


def _write_counted(w: Writer, op: Op, rounds: list[tuple[Value, Value, Value]], counting: _Counting) -> None:
    slot, body = counting.slot, op.regions[1].block
    start, number = w.lazy(op.operands[slot]), _constant(w, counting.stop)
    stop = w.lazy(counting.stop) if number is None else w.number(number)

    def others(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return values[:slot] + values[slot + 1 :]

    carried = Carried(w, op, rounds[:slot] + rounds[slot + 1 :])
    # The fusion that only advances the counter has no lines left.
    w.absorbed.update(each for each in body.ops if is_fusion(each) and _only_advances(each, counting.advance))
    with loop_nest(w, [(start, stop, 1)], [body.arguments[slot]]) as (counter,):
        carried.enter(others(body.arguments))
        w.codes[body.arguments[slot]] = counter
        carried.advance(body.terminator, others(w.inline(body)))
    carried.enter(others(op.results))
    result = op.results[slot]
    if result in w.uses.used:
        if isinstance(start.number, int) and number is not None:
            w.bind(result, w.number(max(start.number, number)))
        else:
            w.bind(result, w.code("max({0}, {1})", start, stop)._replace(shape=(), is_weak=True))


def _only_advances(fusion: Op, advance: Op) -> bool:
    return all(_only_tests(inner, advance) for inner in fusion.walk()) and advance in fusion.walk()


@spells("scf.parallel")
def parallel(w: Writer, op: Op) -> Spelt:
    *ranges, starts = segments(op)
    block = op.regions[0].block
    totals = [w.variable_for(value, "s") for value in op.results]
    for variable, start, result in zip(totals, starts, op.results, strict=True):
        w.define(variable, w.plain(start))
        w.codes[result] = w.refer(variable, result.type)
    bounds = [(w.lazy(start), w.lazy(stop), w.lazy(step)) for start, stop, step in zip(*ranges, strict=True)]
    with loop_nest(w, bounds, block.arguments) as counters:
        parts = w.inline(block, counters)
        for variable, result, part, combine in zip(
            totals, op.results, parts, block.terminator.blocks, strict=True
        ):
            (total,) = w.inline(combine, [w.lazy(result), w.lazy(part)])
            w.statements.append(Assign([(variable, w.plain(total))], block.terminator))
    return None


@spells("scf.forall")
def forall(w: Writer, op: Op) -> Spelt:
    """Loops in which each round sees the shared tensors as they were at the start."""
    *dynamic, shared = segments(op)
    names, block = ("staticLowerBound", "staticUpperBound", "staticStep"), op.regions[0].block
    ranges = [mixed(w, op.ints(name), iter(given)) for name, given in zip(names, dynamic, strict=True)]
    count = len(ranges[0])
    for result, start in zip(op.results, shared, strict=True):
        w.fresh(result, w.copied(start), is_pinned=True)
    outputs = dict(zip(block.arguments[count:], op.results, strict=True))
    with loop_nest(w, list(zip(*ranges, strict=True)), block.arguments[:count]) as counters:
        w.inline(block, [*counters, *map(w.lazy, shared)])
        for insert in block.terminator.regions[0].block.ops:
            part, target, *where = insert.operands
            window = strided_window(w, insert, w.lazy(outputs[target]), target, where, part.type)
            w.store(window.array, window.items(w), w.lazy(part))
    return None
