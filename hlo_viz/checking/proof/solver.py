"""Asks z3 for an element on which the two sides of a question differ."""

from functools import lru_cache
from typing import Literal, NamedTuple

import z3

from ...execute.dialects.numbers import width_of
from .encodings import encoder
from .formulas import MAY_BE_POISON, FormulaNode, FormulaSide, Question
from .terms import Term, from_bits, is_nan, kind_of, resized, where_it_holds

# z3's own count of its work, for one search. Unlike seconds, it does not depend on the machine's speed.
# With z3 5.5, `x * 2 = x + x` in f32 takes 340,000, and `x * 1 = x` in f64 takes 1,500,000.
RESOURCES = 5_000_000
_RESOURCES_TO_REFINE = 1_500_000
# By a float's width: so many floats apart, two results differ by more than their rounding.
_FAR = {8: 2, 16: 16, 32: 2**12, 64: 2**24}

# "flushed" avoids subnormals, which XLA's CPU takes for zero. "ordinary" avoids all the floats' edges.
Scope = Literal["all", "flushed", "ordinary"]


class Answer(NamedTuple):
    """What z3 found, and its work. `bits` has the value of each variable in a counterexample, by its node."""

    outcome: Literal["none", "found", "gave up"]
    bits: dict[int, int]
    resources: int


@lru_cache(maxsize=1024)
def search(question: Question, scope: Scope) -> Answer:
    # In a context of its own, the answer can't depend on earlier questions, nor on other threads.
    context = z3.Context()
    variables: dict[int, Term] = {}
    values: list[Term] = []
    poisons: list[Term] = []
    undefined: list[Term] = []

    def any_of(conditions: list[Term]) -> Term:
        return z3.Or(*conditions, z3.BoolVal(False, context))

    for number, node in enumerate(question.nodes):
        value, poison, fails = None, list[Term](), list[Term]()
        if node.name == "constant":
            value = from_bits(z3.BitVecVal(node.detail, width_of(node.type), context), node.type)
        elif node.name != "variable":
            operands, inherited = [values[n] for n in node.operands], [poisons[n] for n in node.operands]
            value, poison, fails = _meaning(node, question, operands, inherited)
        elif kind_of(node.type):
            variables[number] = z3.BitVec(f"v{number}", width_of(node.type), context)
            value = from_bits(variables[number], node.type)
            poison = [z3.Bool(f"poison{number}", context)] if node.detail == MAY_BE_POISON else []
        values.append(value)
        poisons.append(any_of(poison))
        undefined.append(any_of(fails))

    def is_undefined(side: FormulaSide) -> Term:
        return any_of([undefined[n] for n in side.computed])

    differences = [
        z3.And(z3.Not(poisons[old]), z3.Or(poisons[new], _differ(values[old], values[new], scope)))
        for old, new in zip(question.before.results, question.after.results, strict=True)
        if old != new
    ]
    solver = z3.Solver(ctx=context)
    solver.set(rlimit=RESOURCES if scope == "all" else _RESOURCES_TO_REFINE, ctrl_c=False)
    solver.add(z3.Not(is_undefined(question.before)), any_of([*differences, is_undefined(question.after)]))
    for number, x in enumerate(values):
        if z3.is_fp(x) and scope != "all" and question.nodes[number].name != "constant":
            solver.add(z3.Not(z3.fpIsSubnormal(x, context)))
            if scope == "ordinary":
                solver.add(z3.Not(is_nan(x)), z3.Not(z3.fpIsInf(x, context)))
    outcome = solver.check()
    resources = min(solver.statistics().get_key_value("rlimit count"), RESOURCES)
    if outcome != z3.sat:
        return Answer("none" if outcome == z3.unsat else "gave up", {}, resources)
    model = solver.model()
    return Answer("found", {n: model.eval(x, True).as_long() for n, x in variables.items()}, resources)


def _meaning(
    node: FormulaNode, question: Question, operands: list[Term], inherited: list[Term]
) -> tuple[Term, list[Term], list[Term]]:
    """An op's result, the conditions under which it is poison, and those under which the run is undefined."""
    encode = encoder(node.name, dict(node.detail), [question.nodes[n].type for n in node.operands], node.type)
    assert encode
    value, poison, fails = encode(*operands), list(inherited), []
    if node.name.endswith(".select"):
        poison = [inherited[0], z3.If(operands[0] == 1, *inherited[1:])]
    for hazard in node.hazards:
        holds = where_it_holds(hazard, value, operands)
        if hazard.kind == "poison":
            poison.append(holds)
        elif hazard.kind == "fatal":
            fails += [holds, inherited[-1]]
        elif hazard.kind == "either sign":
            flips = z3.And(holds, z3.FreshConst(z3.BoolSort(value.ctx)))
            value = z3.If(flips, z3.fpNeg(value, value.ctx), value)
        else:
            value = z3.If(holds, z3.FreshConst(value.sort()), value)
    return value, poison, fails


def _differ(a: Term, b: Term, scope: Scope) -> Term:
    """The condition that two results differ. For z3, -0 and +0 differ, and all NaNs are one."""
    if scope != "ordinary" or not z3.is_fp(a):
        return a != b
    width = a.ebits() + a.sbits()
    old, new = (resized(z3.fpToIEEEBV(x, x.ctx), width + 1, False) for x in (a, b))
    return z3.And(z3.Not(z3.fpEQ(a, b, a.ctx)), z3.Or(old - new > _FAR[width], new - old > _FAR[width]))
