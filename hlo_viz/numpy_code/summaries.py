"""A few short lines that say what some ops compute, for a box in a picture."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from ..ir import Graph, Op, Value
from ..ir.known_function_ops import FUNCTIONS
from .expressions import NOTHING, Expression, Variable, reference
from .layout import CodeLayout
from .names import INPUTS, LOCALS, VariableNames, identifier, name_of
from .shortening import fitted
from .statements import Return, Statement
from .writer import CodeStyle, Writer

BRIEF = CodeStyle(is_brief=True)
_NO_NAMES: Mapping[Value, str] = MappingProxyType({})
# A single line is nested beyond its width, and then loses its lightest parts.
_MOST_NESTED = 160


@dataclass(frozen=True)
class Summary:
    """A few lines of code.

    `inputs` has the name in `lines` of each value from outside. `is_whole` is False if code was left out.
    """

    lines: tuple[str, ...]
    inputs: dict[Value, str]
    is_whole: bool
    _statements: list[Statement] = field(repr=False, compare=False)
    _names: VariableNames = field(repr=False, compare=False)

    def fitted(self, width: int, height: int) -> Summary:
        """The same code in another room."""
        return _summary(self._statements, self._names, self.inputs, width, height)


def summarise(
    graph: Graph,
    ops: Sequence[Op],
    *,
    names: Mapping[Value, str] = _NO_NAMES,
    width: int = 48,
    height: int = 3,
) -> Summary:
    """What ops of one block compute, in at most `height` lines. `names` are for inputs and results."""
    if len(ops) == 1 and ops[0].name in FUNCTIONS and ops[0].regions[0].blocks:
        return summarise_region(graph, ops[0], names=names, width=width, height=height)
    return _finished(write_briefly(graph, ops, names=names), names, width, height)


def summarise_region(
    graph: Graph,
    op: Op,
    index: int = 0,
    *,
    names: Mapping[Value, str] = _NO_NAMES,
    width: int = 48,
    height: int = 3,
) -> Summary:
    """What a region yields, from its arguments and the values that it captures."""
    op = graph.op(op.id)
    if op.name == "mhlo.fusion":
        return summarise(graph, [op], names=names, width=width, height=height)
    region, w = op.regions[index], Writer([op], BRIEF, graph)
    letters = INPUTS if op.info.control_flow else LOCALS
    if region.blocks:
        for value in region.block.arguments:
            w.inputs[value] = w.variable(value.id, name_of(value), letters)
        w.op = op
        w.statements = w.body(region, list(w.inputs.values()))
    return _finished(w, names, width, height)


def write_briefly(
    graph: Graph,
    ops: Sequence[Op],
    results: Sequence[Value] | None = None,
    style: CodeStyle = BRIEF,
    *,
    names: Mapping[Value, str] = _NO_NAMES,
) -> Writer:
    """Writes ops as brief code, whose last statement gives `results`, or else what other ops use."""
    ordered = sorted({op.id for op in ops}, key=graph.position)
    whole = [graph.op(op_id) for op_id in ordered]
    ends = [op for op in whole if op.is_terminator and op.info.numpy is None]
    whole = [op for op in whole if op not in ends]
    if results is None:
        results = [*leaving(graph, whole)] or [value for end in ends for value in end.operands]
    w = Writer(whole, style, graph, results)
    w.write(whole)
    results = [value for value in results if w.lazy(value) is not NOTHING]
    if results:
        w.statements.append(Return([_result(w, value, names.get(value)) for value in results], None))
    return w


def _result(w: Writer, value: Value, name: str | None) -> Expression:
    code = w.full(value) if value.type.has_dtype else w.lazy(value)
    if name is None:
        return code
    variable = code.variable
    if not variable or variable in w.inputs.values() or variable in w.given:
        variable = Variable((value.id, "result"))
        w.define(variable, code)
    variable.wanted, variable.is_pinned = identifier(name), True
    w.given.append(variable)
    return reference(variable)


def leaving(graph: Graph, ops: Sequence[Op]) -> list[Value]:
    """The results that other ops use, or that nothing does. A constant that is only shared is noise."""
    inside = {inner.id for op in ops for inner in op.walk()}
    used = {value for op in ops for inner in op.walk() for value in inner.operands}
    values: list[Value] = []
    for op in ops:
        is_noise = op.info.constant or op.short_name == "broadcast_in_dim"
        wanted = [
            value
            for value in op.results
            if not (is_noise and value in used) and any(user.id not in inside for user in graph.users(value))
        ]
        if wanted:
            values += wanted
        elif used.isdisjoint(op.results):
            values += op.results
    return values


def _finished(w: Writer, given: Mapping[Value, str], width: int, height: int) -> Summary:
    names = VariableNames()
    for value, variable in w.inputs.items():
        if value in given:
            variable.wanted = identifier(given[value])
    names.claim(variable for value, variable in w.inputs.items() if value in given)
    names.claim([*w.given, *w.inputs.values(), *w.variables])
    name_symbols(w, names)
    inputs = {value: names.of(variable) for value, variable in w.inputs.items()}
    return _summary(w.statements, names, inputs, width, height)


def name_symbols(w: Writer, names: VariableNames) -> None:
    """Names the functions as they want. Brief code does not run, so one may have even a helper's name."""
    for variable in w.needs.symbols.values():
        names.fix(variable, variable.wanted or "")


def _summary(
    statements: list[Statement], names: VariableNames, inputs: dict[Value, str], width: int, height: int
) -> Summary:
    lines, is_whole = brief_lines(statements, names.copy(), width, height)
    return Summary(tuple(lines), inputs, is_whole, statements, names)


def brief_lines(
    statements: list[Statement], names: VariableNames, width: int, height: int
) -> tuple[list[str], bool]:
    width, height = max(width, 1), max(height, 1)
    nesting = max(width, _MOST_NESTED) if height == 1 else width
    return fitted(CodeLayout(statements, names, min(nesting, 400), is_brief=True), width, height)
