"""Follows a suspect to the outputs.

A find on the step's own operands, or on a part of the function, counts only once a run of the whole function
shows it: the program may never produce those values.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...ir import Value
from ..budget import FOLLOWING_WORK
from ..compare.results import THOROUGH
from ..counterexamples import Counterexample, condition
from ..inputs.suspects import Suspect, proposals
from ..outcomes import Obstacle, Outcome, Silence, Why
from ..programs.pair import try_inputs
from ..trial import Trial


def follow(
    trial: Trial, suspects: Sequence[Suspect], sources: Sequence[Value], *, is_told: bool = True
) -> None:
    """Tries to confirm the suspects. With `is_told`, the verdict mentions one even if no run confirms it."""
    evidence, earlier = trial.evidence, trial.evidence.suspect
    # It stands as unfollowed meanwhile, in case the clock ends the step.
    evidence.suspect = earlier or _described(suspects[0], sources, trial.subject.name)
    is_followed = confirm(trial, suspects, sources)
    evidence.is_followed &= is_followed
    if is_followed and (suspects[0].is_edge or not is_told):
        evidence.suspect = earlier


def confirm(trial: Trial, suspects: Sequence[Suspect], sources: Sequence[Value]) -> bool:
    """Runs the whole function on inputs that may bring the suspects about. Returns whether that finished."""
    evidence, budget = trial.evidence, trial.budget_for_made_up(FOLLOWING_WORK)

    def try_all(chosen: Sequence[Suspect]) -> bool:
        finished: list[bool] = []

        def note(outcome: Outcome) -> bool:
            is_cut = isinstance(outcome, Silence) and outcome.why is Why.UNFINISHED
            finished.append(not is_cut and not isinstance(outcome, Obstacle))
            is_different = evidence.add_mismatch(outcome)
            return is_different or (chosen[0].is_edge and evidence.edge is not None)

        inputs = proposals(chosen, sources, trial.pair.old.arguments, trial.bases)
        has_ended = try_inputs(partial(trial.pair.judge, batches=THOROUGH), inputs, budget, note)
        return has_ended and any(finished)

    differences = [suspect for suspect in suspects if not suspect.is_edge]
    edges = [suspect for suspect in suspects if suspect.is_edge]
    is_finished = try_all(differences) if differences else True
    if edges and not (evidence.difference or evidence.edge):
        is_finished &= try_all(edges)
    return is_finished


def _described(suspect: Suspect, sources: Sequence[Value], function: str) -> Counterexample:
    names = tuple("a value inside" if n is None else str(sources[n]) for n, _ in suspect.values)
    values = tuple(x for _, x in suspect.values)
    before, after = (() if x is None else (np.asarray(x),) for x in (suspect.before, suspect.after))
    return Counterexample(
        function,
        values,
        before,
        after,
        index=() if before else None,
        place="the rewritten ops",
        is_output=False,
        condition=condition(names, values, is_elementwise=True),
        names=names,
    )
