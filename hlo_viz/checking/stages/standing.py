"""The first stages: the user's arrays, and then the seeded inputs, which every step gets."""

from collections.abc import Callable, Sequence
from functools import partial

from ...errors import HloVizError
from ...execute.interpreter import TimeLimitError
from ..budget import SEEDED_WORK, Budget
from ..evidence import Proof
from ..outcomes import Agreement, Outcome, Silence, Why
from ..programs.arrays import Input
from ..programs.pair import is_inconclusive, try_inputs
from ..samples.shortcut import Shortcut
from ..trial import Trial
from ..verdicts import Stage


def try_given(trial: Trial) -> None:
    if own := trial.subject.own:
        _try(trial, "given", lambda: [own])


def try_seeded(trial: Trial) -> None:
    def inputs() -> list[Input]:
        trial.seeded = trial.subject.seeded(trial.step.graph_before, trial.budget)
        return trial.seeded.inputs

    if not trial.subject.makes_inputs:
        return
    _try(trial, "seeded", inputs)
    evidence = trial.evidence
    has_one_input = (
        trial.seeded and not trial.seeded.inputs[0].arguments and not trial.traits.has_outside_calls
    )
    if has_one_input and evidence.agreed and evidence.is_exact and not evidence.is_settled:
        evidence.proved_by, evidence.proof = "seeded", Proof.NO_INPUTS


def _try(trial: Trial, stage: Stage, find_inputs: Callable[[], Sequence[Input]]) -> None:
    subject, graph = trial.subject, trial.step.graph_before
    trial.evidence.stage = stage
    outcomes: list[Outcome] = []

    def note(outcome: Outcome) -> bool:
        outcomes.append(outcome)
        return trial.evidence.add(outcome)

    try:
        if error := subject.obstacle(stage, graph):
            raise error.with_traceback(None)
        inputs, shortcut = find_inputs(), _shortcut(trial)
        try_inputs(partial(_judge, trial, shortcut), inputs, trial.budget.share(SEEDED_WORK), note)
        if shortcut:
            shortcut.release()
    except TimeLimitError:
        raise
    except HloVizError as error:
        note(Silence(Why.UNFINISHED if is_inconclusive(error) else Why.FAILS, error))
    unfinished = [each for each in outcomes if isinstance(each, Silence) and each.why is Why.UNFINISHED]
    if len(unfinished) == len(outcomes):
        subject.remember_obstacle(stage, graph, unfinished[0].error)


def _shortcut(trial: Trial) -> Shortcut | None:
    if not trial.is_local or trial.traits.has_globals:
        return None
    step, subject = trial.step, trial.subject
    program = partial(subject.program, step.graph_before)
    shortcut = Shortcut(step, subject.samples, program, subject.name, trial.budget)
    return shortcut if shortcut.is_possible else None


def _judge(trial: Trial, shortcut: Shortcut | None, input: Input, budget: Budget) -> Outcome:
    allows_drift = not input.is_own and bool(input.arguments) and not trial.is_short
    quick = shortcut.judge(input, budget, allows_drift=allows_drift) if shortcut else None
    outcome = quick or trial.pair.judge(input, budget)
    block = shortcut.block if shortcut else trial.step.graph_before.placement(trial.step.edit.root.id).block
    if not input.is_own and isinstance(outcome, Agreement) and block in outcome.entered:
        trial.reaching.append(input)
    return outcome
