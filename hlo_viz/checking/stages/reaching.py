"""Makes sure that some input ran what the step changed."""

from functools import partial

from ...ir import Op
from ...ir.phrases import counted
from ..budget import SEEDED_WORK
from ..outcomes import Agreement, Outcome
from ..programs.arrays import Input
from ..programs.pair import is_difference, try_inputs
from ..programs.reach import forced_branches
from ..trial import Trial

_FORCED_INPUTS = 4


def look_at_reach(trial: Trial) -> None:
    """Marks a step that no input reached as unchecked, unless it agrees where its branch is forced."""
    evidence = trial.evidence
    if not (evidence.agreed or evidence.own_agrees):
        return
    reach = trial.reach()
    if reach.is_unreached and trial.is_local:
        # The shortcut notes only the blocks of the step itself.
        try_inputs(
            trial.pair.judge, _standing(trial), trial.budget.share(SEEDED_WORK), partial(_note_blocks, trial)
        )
        reach = trial.reach()
    # That the user's arrays skip a pattern's op is news. A compiler's passes touch every branch anyway.
    may_force = trial.subject.makes_inputs or not trial.is_local
    if reach.is_unreached and may_force and _agrees_when_forced(trial, reach.guards[0]):
        reach = trial.reach()
        evidence.notes.append("no input takes the branch that it changed, so that branch was forced")
    if reach.is_unreached:
        what = f"this {trial.step.edit.root.name}" if trial.is_local else "what the step changed"
        evidence.unreached = f"no input reached {what}"
    elif reach.guards:
        evidence.notes.append(f"no input entered {counted(len(reach.guards), 'block')} of what it changed")


def _agrees_when_forced(trial: Trial, guard: Op) -> bool:
    outcomes: list[Outcome] = []

    def note(outcome: Outcome) -> bool:
        outcomes.append(outcome)
        return is_difference(outcome)

    for pair in forced_branches(trial.pair, guard):
        try_inputs(pair.judge, _standing(trial)[:_FORCED_INPUTS], trial.budget_for_made_up(SEEDED_WORK), note)
    if not outcomes or any(map(is_difference, outcomes)):
        return False
    for outcome in outcomes:
        _note_blocks(trial, outcome)
    return True


def _standing(trial: Trial) -> list[Input]:
    own = [trial.subject.own] if trial.subject.own else []
    return own + (trial.seeded.inputs if trial.seeded else [])


def _note_blocks(trial: Trial, outcome: Outcome) -> bool:
    if isinstance(outcome, Agreement):
        trial.evidence.entered |= outcome.entered
    return False
