"""Takes a step that is the same on all inputs tried, and proves it, or finds the input that was missed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from ...errors import HloVizError
from ...execute.running import running
from ...ir import Op
from ...rewrite import Step
from ..checked_function import CheckedFunction, Inputs
from ..excerpts import Excerpt
from ..pairs import Program
from ..probing import confirm, proposals
from ..search import Suspect
from ..verdicts import Verdict, with_edge, with_proof

if TYPE_CHECKING:
    from .formulas import Question
    from .solver import Answer, Scope

NO_SOLVER = 'nothing is proved without z3: pip install z3-solver, or the "prove" extra'
_GAVE_UP = "not proved: z3 reached its bound"
# In z3's units: for a whole check, and the least for a question, since even an easy one takes 10 ms.
_TOTAL_RESOURCES, _LEAST_RESOURCES = 50_000_000, 250_000
# Trying the solver's counterexamples costs whole runs, so only so many steps get that.
_FOLLOWED = 20


@cache
def has_solver() -> bool:
    return find_spec("z3") is not None


class _Function(NamedTuple):
    """What a proof needs of a checked function, which meanwhile goes on to later steps."""

    name: str
    inputs: Sequence[Inputs]
    limits: dict[str, Any]


class Prover:
    def __init__(self) -> None:
        self._answers: dict[tuple[Question, Scope], Answer] = {}
        self._spent = self._followed = 0

    def work_on(
        self, step: Step, verdict: Verdict, functions: Sequence[CheckedFunction]
    ) -> Callable[[], Verdict] | None:
        """The work that gives the final verdict, if there is any. It may be done on another thread."""
        is_open = verdict.status == "same" and not verdict.proved and not verdict.drift
        if not (is_open and all(each.is_made_up for each in functions) and _may_have_a_formula(step)):
            return None
        if not has_solver():
            return None if verdict.edge else partial(_noted, verdict, NO_SOLVER)
        kept = [
            _Function(
                each.name,
                (each.inputs or [])[:2],
                each.settings.limits | {"max_ops": each.enough_ops, "deadline": math.inf},
            )
            for each in functions
        ]
        return partial(self._settle, step, verdict, kept)

    def _settle(self, step: Step, verdict: Verdict, functions: Sequence[_Function]) -> Verdict:
        with running():
            verdicts = [self._settle_in(function, step, verdict) for function in functions]
        return min(
            verdicts, key=lambda each: (each.status == "same", not each.edge, each.proved), default=verdict
        )

    def _settle_in(self, function: _Function, step: Step, verdict: Verdict) -> Verdict:
        """A pattern's own ops come first. Where they differ, the whole function may still be the same."""
        from .claims import elements_of, question_of

        @cache
        def whole() -> tuple[Program, Program]:
            return Program.named(function.name, step.graph_before), Program.named(
                function.name, step.graph_after
            )

        has_given_up = False
        for sides in (whole,) if _is_whole(step) else (partial(Excerpt.of, step), whole):
            try:
                question = question_of(*(programs := sides()))
            except HloVizError:
                break
            answers = self._search(question, is_refuted=verdict.edge is not None)
            if answers[0].outcome == "none" and not verdict.edge:
                return with_proof(verdict, "by z3")
            has_given_up |= answers[0].outcome == "gave up"
            found = [answer.bits for answer in reversed(answers) if answer.outcome == "found"]
            self._followed += bool(found)
            if not found or self._followed > _FOLLOWED or not function.inputs:
                break
            sources = programs[0].arguments
            suspects = [Suspect(elements_of(bits, sources), False) for bits in found]
            inputs = proposals(suspects, sources, whole()[0].arguments, function.inputs)
            confirmed = confirm(*whole(), inputs, function.limits)
            if confirmed and confirmed.status == "different":
                return confirmed
            if confirmed and confirmed.edge and not verdict.edge:
                verdict = with_edge(replace(verdict, reason=confirmed.reason), confirmed.edge)
        return _noted(verdict, _GAVE_UP) if has_given_up and not verdict.edge else verdict

    def _search(self, question: Question, *, is_refuted: bool) -> list[Answer]:
        """The first answer is for all inputs, unless an edge is known. Later ones look for plainer inputs."""
        if is_refuted:
            return [self._ask(question, "ordinary")]
        first = self._ask(question, "all")
        if first.outcome != "found" or not question.has_floats:
            return [first]
        ordinary = self._ask(question, "ordinary")
        return [first, ordinary if ordinary.outcome == "found" else self._ask(question, "flushed")]

    def _ask(self, question: Question, scope: Scope) -> Answer:
        from .solver import Answer, search

        if question.is_trivial:
            return Answer("none", {}, 0)
        if (question, scope) not in self._answers:
            if self._spent >= _TOTAL_RESOURCES:
                return Answer("gave up", {}, 0)
            answer = self._answers[question, scope] = search(question, scope)
            self._spent += max(answer.resources, _LEAST_RESOURCES)
        return self._answers[question, scope]


def _is_whole(step: Step) -> bool:
    return step.edit.root.name in ("builtin.module", "func.func", "memref.global")


def _may_have_a_formula(step: Step) -> bool:
    """A quick look, which spares most lowerings the solver's import."""
    edit = step.edit
    return _is_whole(step) or (bool(edit.values) and not edit.root.regions and all(map(_is_plain, edit.ops)))


def _is_plain(op: Op) -> bool:
    return op.info.elementwise or op.info.constant or op.short_name.startswith(("broadcast", "splat", "call"))


def _noted(verdict: Verdict, note: str) -> Verdict:
    return replace(verdict, reason="; ".join(filter(None, (verdict.reason, note))))
