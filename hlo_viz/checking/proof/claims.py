"""The claim that two versions of a function give the same results, as a question for the solver."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...execute.dialects.numbers import reinterpret, width_of
from ...ir import Type, Value, parse_type
from ..pairs import Program
from ..special_values import wrapped
from .formulas import Formula, NoFormula, Question
from .terms import kind_of


def question_of(old: Program, new: Program) -> Question:
    """Its first nodes are the arguments. Raises NoFormula if the solver could not settle it."""
    if any(len(side.function.regions[0].blocks) != 1 for side in (old, new)):
        raise NoFormula("it has branches")
    first, second = (side.function.regions[0].block for side in (old, new))
    results = _types(first.terminator.operands)
    if not results or (_types(old.arguments), results) != (
        _types(new.arguments),
        _types(second.terminator.operands),
    ):
        raise NoFormula("there are no results of the same types")
    formula = Formula()
    arguments = [formula.variable(value) for value in old.arguments]
    before, after = formula.side(first, arguments, old.symbol), formula.side(second, arguments, new.symbol)
    pairs = zip(results, before.results, after.results, strict=True)
    if any(a != b and not (type.is_static and kind_of(type)) for type, a, b in pairs):
        raise NoFormula("a result has no static shape, or no encoding")
    replaced, made = set(before.results) - set(after.computed), set(after.computed) - set(before.computed)
    if formula.unknowns & (replaced | made):
        raise NoFormula("an op that it replaces or makes has no encoding")
    return Question(tuple(formula.nodes), before, after)


def elements_of(bits: dict[int, int], arguments: Sequence[Value]) -> list[tuple[int | None, Any]]:
    """The solver's counterexample: one element for each argument that it knows, with that one's number."""
    return [(n, _element(bits[n], value.type.element_type)) for n, value in enumerate(arguments) if n in bits]


def _element(bits: int, type: Type) -> Any:
    if kind_of(type) != "f":
        return wrapped([bits], type)
    integer = parse_type(f"ui{width_of(type)}")
    return reinterpret(np.array(bits, integer.dtype), integer, type)


def _types(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]
