"""The stages through which a step goes, in order. Each adds to the evidence, until that settles it."""

from ..trial import Trial
from .explaining import explain
from .proving import may_be_proved, prove
from .reaching import look_at_reach
from .searching import search
from .standing import try_given, try_seeded

__all__ = ["conclude", "may_be_proved", "test"]


def test(trial: Trial) -> None:
    for stage in (try_given, try_seeded, search, look_at_reach):
        if not trial.evidence.is_settled:
            stage(trial)


def conclude(trial: Trial, *, strict: bool) -> None:
    """Runs the last two stages.

    They stand apart from the others, since the stepper does not wait for them.
    """
    if may_be_proved(trial):
        prove(trial)
    explain(trial, strict=strict)
