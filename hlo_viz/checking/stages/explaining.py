"""The last stage: a plain counterexample, and the ops to blame."""

from contextlib import suppress

from ...execute.interpreter import TimeLimitError, describe
from ...rewrite.edit import ModuleEdit
from ..blame import blame
from ..budget import BLAMING_WORK, SHRINKING_WORK
from ..compare.undefined import culprit
from ..evidence import Finding
from ..inputs.shrinking import shrink
from ..trial import Trial


def explain(trial: Trial, *, strict: bool) -> None:
    """Makes the counterexample plain, and finds the ops to blame. If time runs out, it stays as it is."""
    evidence = trial.evidence
    if (finding := evidence.difference or evidence.edge) is None:
        return
    with suppress(TimeLimitError):
        budget = trial.budget_for_made_up(SHRINKING_WORK)
        finding = finding._replace(mismatch=shrink(trial.pair, finding.mismatch, budget))
        finding = _with_culprit(trial, finding)
        if evidence.difference or strict:
            found = blame(trial.step, trial.pair, finding.mismatch, trial.budget.share(BLAMING_WORK))
            evidence.blamed, evidence.notes = found.ops, [found.sentence]
    if isinstance(edit := trial.step.edit, ModuleEdit) and edit.doubt:
        evidence.notes.append(edit.doubt)
    if evidence.difference:
        evidence.difference = finding
    else:
        evidence.edge = finding


def _with_culprit(trial: Trial, finding: Finding) -> Finding:
    mismatch = finding.mismatch
    if not mismatch.is_undefined or mismatch.new is None:
        return finding
    op, hazard = culprit(mismatch.new, mismatch.masks, trial.budget)
    return finding._replace(undefined=f"{hazard.words} ({describe(op)})")
