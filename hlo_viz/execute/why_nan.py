"""Says in words how an op made a NaN, with the numbers of an element whose NaN reaches a result."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ir import Op
from ..ir.source import users_place
from .dialects.numbers import is_inexact, working_type
from .first_nan import Maker, NanTracer, Rerun, identity, is_choice
from .infinities import ArrayElement, Execution, InfinityOrigins

# Each run of the search splits the suspects into this many parts, and the first suspect by itself.
_PARTS = 8
_ELSEWHERE = _PARTS + 1
_SIGNS = {
    **dict.fromkeys(("add", "addf"), "+"),
    **dict.fromkeys(("subtract", "sub", "subf"), "-"),
    **dict.fromkeys(("multiply", "mul", "mulf"), "*"),
    **dict.fromkeys(("divide", "div", "divf"), "/"),
}


def why_nan(rerun: Rerun, maker: Maker) -> str:
    search = _search(rerun, maker)
    execution, position = search.execution, search.tracer.first_position
    if execution is None or position is None:
        # An op that writes to a buffer has no result to look at.
        return f"{maker.op.short_name} made a NaN{_place(rerun, maker.op, ())}."
    op = execution.op
    place = _place(rerun, op, execution.around)
    if op.info.constant:
        return f"The NaN is a constant{place}."
    if op.short_name == "select":
        condition = "true" if _operands_at(execution, position)[0].value else "false"
        return f"select chose a NaN constant because its condition was {condition}{place}."
    if is_choice(op):
        return f"{op.short_name} took a branch that gives a NaN constant{place}."
    if op.info.elementwise:
        infinities = [x for x in _operands_at(execution, position) if np.isinf(x.value)]
        given = _formula(execution, position)
    else:
        infinities = search.causes(execution, position, np.isnan)
        given = " and ".join(_number(x.value) for x in infinities)
    from_what = f" from {given}" if given else ""
    sentences = [f"{op.short_name} made a NaN{from_what}{place}."]
    sources = [_source(rerun, search, x) for x in infinities]
    names = [_number(x.value) for x in infinities]
    if len(sources) == 2 and sources[0] == sources[1]:
        sources, names = sources[:1], ["Each infinity"]
    elif len(names) == 2 and names[0] == names[1]:
        names = [f"The first {names[0]}", f"The second {names[1]}"]
    else:
        names = [f"The {name}" for name in names]
    sentences += [f"{name} {source}." for name, source in zip(names, sources, strict=True) if source]
    return " ".join(sentences)


class _NanSearch(InfinityOrigins):
    """Keeps the execution that made the first suspect NaN, and the infinities' history up to there."""

    def __init__(self, op: Op, suspects: range) -> None:
        super().__init__()
        self.tracer = _Splitter(op, suspects)
        self.execution: Execution | None = None

    def see(self, execution: Execution) -> None:
        position, x = self.tracer.first_position, execution.result
        is_due = position is not None and not self.is_closed and execution.op is self.tracer.op
        # Of an op with several results, it is the one that has a NaN there.
        if is_due and is_inexact(x) and position in np.flatnonzero(np.isnan(x)):
            self.execution, self.is_closed = execution, True
        super().see(execution)


class _Splitter(NanTracer):
    """Counts the NaNs of one op as it makes them. Each suspect's origin is the part that it is in."""

    def __init__(self, op: Op, suspects: range) -> None:
        super().__init__()
        self.op, self.suspects = op, suspects
        self.part_size = len(suspects) // _PARTS + 1
        self.first_position: int | None = None
        self.given: list[Any] = []

    def from_outside(self, x: Any) -> Any:
        marked = super().from_outside(x)
        self.given.append(marked)
        return marked

    def origins_of_new(self, op: Op, is_new: Any) -> Any:
        if op is not self.op:
            return _ELSEWHERE
        positions = np.flatnonzero(is_new)
        offsets = np.arange(len(positions)) + self.counts[op] - self.suspects.start
        self.counts[op] += len(positions)
        if (offsets == 0).any():
            self.first_position = int(positions[offsets == 0][0])
        origins = np.full(np.shape(is_new), _ELSEWHERE)
        is_suspect = (offsets >= 0) & (offsets < len(self.suspects))
        origins.flat[positions[is_suspect]] = (offsets[is_suspect] - 1) // self.part_size + 1
        return origins

    def part(self, origin: int) -> range:
        return self.suspects[1 + (origin - 1) * self.part_size :][: self.part_size]


def _search(rerun: Rerun, maker: Maker) -> _NanSearch:
    """Narrows the op's NaNs down to the first that reaches a result."""
    suspects = range(maker.nans)
    while True:
        search = _NanSearch(maker.op, suspects)
        origin = rerun.earliest_origin(search.tracer, search)
        suspects = search.tracer.part(origin) if origin else range(0)
        if not suspects:
            return search


def _source(rerun: Rerun, search: _NanSearch, infinity: ArrayElement) -> str:
    """The rest of a sentence about the infinity, or "" if its trail is lost."""
    path = search.path_to(infinity)
    execution, element = path[-1]
    if execution is None:
        is_given = identity(element.array) in map(identity, search.tracer.given)
        return "comes from an argument" if is_given else ""
    if execution.op.info.constant:
        choice = next((each for each, _ in path[::-1] if each and is_choice(each.op)), None)
        if choice is None:
            return "comes from a constant"
        place = _place(rerun, choice.op, choice.around)
        return f"comes from a constant that {choice.op.short_name} chose{place}"
    op = execution.op
    made_by = _formula(execution, element.position) if op.info.elementwise else op.short_name
    return f"comes from {made_by}{_place(rerun, op, execution.around)}"


def _operands_at(execution: Execution, position: int) -> list[ArrayElement]:
    """The elements from which an elementwise op made this one. Its operands may be broadcast."""
    elements = []
    for x in execution.operands:
        positions = np.broadcast_to(np.arange(np.size(x)).reshape(np.shape(x)), np.shape(execution.result))
        elements.append(ArrayElement(x, int(positions.flat[position])))
    return elements


def _formula(execution: Execution, position: int) -> str:
    name, numbers = execution.op.short_name, [_number(x.value) for x in _operands_at(execution, position)]
    if name in _SIGNS and len(numbers) == 2:
        left, right = numbers
        return f"{left} {_SIGNS[name]} " + (f"({right})" if right.startswith("-") else right)
    return f"{name}({', '.join(numbers)})"


def _number(x: Any) -> str:
    return str(np.asarray(x).astype(working_type(x.dtype))[()]).removesuffix(".0")


def _place(rerun: Rerun, op: Op, around: Sequence[Op]) -> str:
    """Where the op stands, as in ", in the backward pass of norm, at model.py:3:9"."""
    line = users_place(each.source for each in (op, *around))
    if line and line.scope:
        # JAX numbers the copies of a function, and inlines some, but keeps the plain name in the scope.
        function = "".join(re.findall(r"jit\((\w+)\)", line.scope)[-1:])
    else:
        callees = (each.attr("callee") for each in around if "callee" in each.attributes)
        function = next(callees, "" if line else rerun.function.attr("sym_name"))
    if any(each.source and "transpose(" in each.source.scope for each in (op, *around)):
        function = f"the backward pass of {function}" if function else "the backward pass"
    return (f", in {function}" if function else "") + (f", at {line}" if line else "")
