"""Asks the solver about a step that agrees on all inputs tried."""

from collections.abc import Iterator

from ..programs.excerpts import StepExcerpt
from ..programs.program import Program
from ..proof import NO_SOLVER, Prover, has_solver, may_have_a_formula
from ..trial import Trial
from .confirming import confirm


def may_be_proved(trial: Trial) -> bool:
    evidence = trial.evidence
    is_open = not evidence.is_settled and not evidence.drift and trial.seeded is not None
    return is_open and may_have_a_formula(trial.step, trial.is_local)


def prove(trial: Trial) -> None:
    evidence = trial.evidence
    if not has_solver():
        if not evidence.edge:
            evidence.notes.append(NO_SOLVER)
        return
    prover, earlier = Prover(), evidence.stage
    evidence.stage = "prove"
    for old, new, is_whole in _scopes(trial):
        may_be_poison = trial.traits.has_poison(trial.step.graph_after)
        attempt = prover.attempt(old, new, is_whole, may_be_poison, has_edge=evidence.edge is not None)
        if attempt.is_proof:
            evidence.proved_by = "prove"
        elif attempt.suspects:
            confirm(trial, attempt.suspects, old.arguments)
        if evidence.is_settled or not attempt.is_refuted:
            break
    if prover.has_given_up and not evidence.is_settled and not evidence.edge:
        evidence.notes.append("not proved: z3 reached its bound")
    evidence.stage = earlier


def _scopes(trial: Trial) -> Iterator[tuple[Program, Program, bool]]:
    """What the solver is asked about, from the least to the whole function, which is marked True."""
    if trial.is_local:
        alone = StepExcerpt(trial.step)
        yield alone.old, alone.new, False
        with_history = StepExcerpt(trial.step, takes_history=True)
        if len(with_history.known) > len(alone.known):
            yield with_history.old, with_history.new, False
    yield trial.pair.old, trial.pair.new, True
