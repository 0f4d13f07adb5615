"""Picks a function's seeded inputs: the first few that run, and then those that enter a new block."""

from collections.abc import Iterator

from ...errors import HloVizError, LimitError
from ...execute.interpreter import TimeLimitError
from ..budget import ELEMENTS_PER_WORK, SEEDED_WORK, Budget
from ..programs.arrays import Input, arrays_in, bytes_in, fingerprint
from ..programs.pair import is_inconclusive, try_inputs
from ..programs.program import Program, ProgramRun
from .seeds import Seeds

_USUAL_INPUTS = 8
# A made-up input may well make a loop endless. It gets a floor of executed ops, and so many for each op.
_LEAST_OPS, _OPS_PER_OP = 20_000, 50
_MAX_ENDLESS, _MAX_INCONCLUSIVE = 12, 32
# Past this work, only a block that no input has entered is worth more tries.
_USUAL_WORK = SEEDED_WORK // 5
# The inputs together, unless the first alone is larger.
_INPUT_BYTES = 128 * 2**20


class Selection:
    """A function's seeded `inputs`, which all ran to their end. Raises HloVizError if none does.

    The longest run took `executed` ops and `work`.
    """

    def __init__(self, program: Program, seed: int, budget: Budget) -> None:
        self.inputs: list[Input] = []
        self.executed = self.work = 0
        self._program, self._seeds = program, Seeds(program.types, program.ops, seed, budget.max_bytes)
        self._unreached = {block.id for op in program.ops if op.info.control_flow for block in op.blocks}
        self._failures: list[tuple[Input, HloVizError]] = []
        self._spent = 0
        self._try_seeds(
            budget.share(SEEDED_WORK // 2, max_ops=max(_LEAST_OPS, _OPS_PER_OP * len(program.ops)))
        )
        if not self.inputs:
            # A loop may be long whatever the input. One try with the full limit tells how long.
            limited = (input for input, error in self._failures if isinstance(error, LimitError))
            self._note(program.run(next(limited, self._failures[0][0]), budget.share(0)))
            self._failures = []
            self._try_seeds(budget.share(SEEDED_WORK // 2 - 2 * self.work, max_ops=self.enough_ops))
        del self._program, self._failures

    @property
    def enough_ops(self) -> int:
        """The limit for any other made-up input."""
        return max(_LEAST_OPS, 4 * self.executed)

    def _try_seeds(self, budget: Budget) -> None:
        try_inputs(self._attempt, self._candidates(), budget, self._note)

    def _candidates(self) -> Iterator[Input]:
        tried = {fingerprint(input.arguments) for input in self.inputs}
        for number in range(self._seeds.variety):
            arguments = self._seeds.candidate(number)
            if (mark := fingerprint(arguments)) not in tried:
                tried.add(mark)
                yield Input(arguments, is_standing=True)

    def _attempt(self, input: Input, budget: Budget) -> ProgramRun | None:
        left = budget.left
        budget.spend(sum(x.size for x in arrays_in(input.arguments)) // ELEMENTS_PER_WORK)
        try:
            return self._program.run(input, budget)
        except TimeLimitError:
            raise
        except HloVizError as error:
            self._failures.append((input, error.with_traceback(None)))
            return None
        finally:
            self._spent += int(left - budget.left)

    def _note(self, run: ProgramRun | None) -> bool:
        """Keeps the run's input if it is of use, and returns whether there are enough."""
        if run is None:
            errors = [error for _, error in self._failures]
            is_hopeless = not self.inputs and sum(map(is_inconclusive, errors)) >= _MAX_INCONCLUSIVE
            return is_hopeless or sum(isinstance(error, LimitError) for error in errors) >= _MAX_ENDLESS
        if len(self.inputs) < _USUAL_INPUTS or not self._unreached.isdisjoint(run.entered):
            self.inputs.append(run.input)
            self._unreached -= run.entered
            self.executed, self.work = max(self.executed, run.executed), max(self.work, run.work)
        is_full = (len(self.inputs) + 1) * bytes_in(run.input.arguments) > _INPUT_BYTES
        wants_more, seeks_a_block = len(self.inputs) < _USUAL_INPUTS, bool(self._unreached)
        if self._spent < _USUAL_WORK:
            return is_full or not (wants_more or seeks_a_block)
        return is_full or not (wants_more and seeks_a_block)
