"""The two programs under test, judged on one input at a time, and the one loop over inputs."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import TypeVar

from ...errors import HloVizError, LimitError
from ...execute.interpreter import RunError, TimeLimitError
from ...ir.phrases import counted
from ..budget import Budget
from ..compare.floats import hides_all
from ..compare.results import USUAL, ResultComparer
from ..outcomes import Agreement, Cause, Mismatch, Obstacle, Outcome, Silence, Why
from .arrays import Input
from .outside import PRINTED
from .program import Observed, OpaqueProgram, Program, ProgramRun

_Found = TypeVar("_Found")


def try_inputs(
    judge: Callable[[Input, Budget], _Found],
    inputs: Iterable[Input],
    budget: Budget,
    note: Callable[[_Found], bool],
) -> bool:
    """Hands each outcome to `note`, until that says that it has enough. False if the budget ran out first."""
    for input in inputs:
        if budget.is_spent:
            return False
        if note(judge(input, budget)):
            break
    return True


class Pair:
    """The programs before and after a step, set to observe the same outputs."""

    def __init__(self, old: Program, new: Program) -> None:
        # Bufferization may write to what was a tensor, so only what both take as a memref is an output.
        buffers = tuple(place for place in old.observed.buffers if place in new.observed.buffers)
        used = sorted({*old.observed.globals, *new.observed.globals})
        globals = tuple(name for name in used if old.symbol(name) and new.symbol(name))
        # A lowering may turn an op into a call, or a call into ops. Nothing can stand in for such a function.
        refused = {name for name in new.declared if not _lacks_body(old, name)}
        refused |= {name for name in old.declared if not _lacks_body(new, name) and new.symbol(name)}
        observed = Observed(buffers, globals, frozenset(refused))
        if old.observed != observed or new.observed != observed:
            old, new = old.with_listeners(), new.with_listeners()
            old.observed = new.observed = observed
        self.old, self.new = old, new

    def judge(self, input: Input, budget: Budget, batches: Sequence[int] = USUAL) -> Outcome:
        """Runs both sides on the input. `batches` are those of the runs that measure rounding noise."""
        try:
            old = self.old.run(input, budget)
        except TimeLimitError:
            raise
        except HloVizError as error:
            error = error.with_traceback(None)
            if isinstance(error, RunError) and error.op.name == "cf.assert" and self._ends_now(input, budget):
                problem = f"it no longer stops at the assertion {error.op.attr('msg')!r}"
                return Mismatch(Cause.EFFECTS, False, ProgramRun(self.old, input, [], []), error=problem)
            return Silence(Why.UNFINISHED if is_inconclusive(error) else Why.FAILS, error)
        try:
            new = self.new.run(input, budget)
        except TimeLimitError:
            raise
        except HloVizError as error:
            if is_inconclusive(error):
                return Obstacle(error.with_traceback(None))
            return ResultComparer(old, budget).with_failure(Cause.FAILURE, str(error))
        if new.places != old.places:
            return ResultComparer(old, budget).with_failure(Cause.EFFECTS, _other_places(old, new))
        outcome = ResultComparer(old, budget).with_run(new, batches)
        # Of real code we ask only whether it gives the same, and a NaN that stays one is an answer.
        is_a_step = not isinstance(self.new, OpaqueProgram)
        if is_a_step and isinstance(outcome, Agreement) and hides_all(input, old.outputs):
            return Silence(Why.ONLY_NAN)
        return outcome

    def _ends_now(self, input: Input, budget: Budget) -> bool:
        """Whether the new side runs to its end."""
        try:
            self.new.run(input, budget)
        except TimeLimitError:
            raise
        except HloVizError:
            return False
        return True


def is_inconclusive(error: HloVizError) -> bool:
    """Whether a failed run says more about the interpreter than about the program."""
    return isinstance(error, LimitError) or not isinstance(error, RunError) or error.cannot_run


def is_difference(outcome: Outcome) -> bool:
    return isinstance(outcome, Mismatch) and not outcome.is_edge


def _lacks_body(program: Program, name: str) -> bool:
    function = program.symbol(name)
    return function is not None and bool(function.regions) and not function.regions[0].blocks


def _other_places(old: ProgramRun, new: ProgramRun) -> str:
    """In words, how the calls or the prints of two runs differ."""
    for number, (was, now) in enumerate(zip_longest(old.calls, new.calls), 1):
        if was != now:
            then, here = (f"of @{name}" if name else "missing" for name in (was, now))
            return f"call {number} was {then}, and is {here}"
    then, here = _printed_count(old), _printed_count(new)
    if then != here:
        return f"it prints {here}, where it printed {then}"
    return f"it has {len(new.places)} outputs, and had {len(old.places)}"


def _printed_count(run: ProgramRun) -> str:
    count = sum(x.size for x, place in zip(run.outputs, run.places, strict=True) if place == PRINTED)
    return counted(count, "value") if count else "nothing"
