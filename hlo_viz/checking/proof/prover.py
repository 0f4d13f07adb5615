"""Asks the solver for a proof, or for the input that the tester missed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from ...errors import HloVizError
from ...ir import CALLS, Op
from ...rewrite import Step
from ..inputs.suspects import Suspect
from ..programs.program import Program

if TYPE_CHECKING:
    from .formulas import Question
    from .solver import Answer, Scope

NO_SOLVER = 'nothing is proved without z3: pip install z3-solver, or the "prove" extra'
# In z3's units. Past this, a step asks no further question.
_STEP_RESOURCES = 5_000_000


@cache
def has_solver() -> bool:
    return find_spec("z3") is not None


class Attempt(NamedTuple):
    """What one try at a proof came to.

    If `is_refuted`, the solver found inputs, and a larger part of the function may still be the same.
    """

    is_proof: bool = False
    is_refuted: bool = False
    suspects: Sequence[Suspect] = ()


class Prover:
    """Asks one step's questions, within one bound on the solver's work."""

    def __init__(self) -> None:
        self.has_given_up, self._spent = False, 0

    def attempt(
        self, old: Program, new: Program, is_whole: bool, may_be_poison: bool, *, has_edge: bool
    ) -> Attempt:
        """Tries to prove that two programs are the same.

        With `has_edge` there is nothing to prove, and it looks only for an ordinary input that differs.
        """
        from .formulas import elements_of, question_of

        try:
            question = question_of(old, new, is_whole=is_whole, may_be_poison=may_be_poison)
        except HloVizError:
            return Attempt()
        answers = [self._ask(question, "ordinary" if has_edge else "all")]
        if answers[0].outcome != "found":
            self.has_given_up |= answers[0].outcome == "gave up"
            return Attempt(is_proof=answers[0].outcome == "none" and not has_edge)
        if question.has_floats and not has_edge:
            ordinary = self._ask(question, "ordinary")
            answers.insert(0, ordinary if ordinary.outcome == "found" else self._ask(question, "flushed"))
        found = [elements_of(answer.bits, old.arguments) for answer in answers if answer.outcome == "found"]
        return Attempt(is_refuted=True, suspects=[Suspect(values, False) for values in found])

    def _ask(self, question: Question, scope: Scope) -> Answer:
        from . import solver

        if question.is_trivial:
            return solver.Answer("none", {}, 0)
        if self._spent >= _STEP_RESOURCES:
            return solver.Answer("gave up", {}, 0)
        answer = solver.search(question, scope)
        self._spent += answer.resources
        return answer


def may_have_a_formula(step: Step, is_local: bool) -> bool:
    """Whether the step might be proved at all. This quick look spares most lowerings the solver's import."""
    edit = step.edit
    return not is_local or (bool(edit.values) and not edit.root.regions and all(map(_is_plain, edit.ops)))


def _is_plain(op: Op) -> bool:
    return op.info.elementwise or op.info.constant or op.info.broadcasts or op.name in CALLS
