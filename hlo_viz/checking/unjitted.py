"""The user's function with no jit, held against the first program, and why the two differ."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Module
from ..rewrite.executable import EagerRun, Executable
from .budget import Budget
from .compare.floats import beyond, unequal
from .compare.narrowing import NarrowedRun, held_as, is_spoilt, is_wider, out_of_range
from .evidence import Evidence, cannot_check
from .outcomes import Cause, Mismatch
from .programs.arrays import Input, is_array
from .programs.pair import Pair, is_difference
from .programs.program import OpaqueProgram, Program, ProgramRun
from .verdicts import Verdict

_CHANGES = (
    "your function gives another result each time it is called, as with random numbers, a clock or a "
    "counter. jit runs your Python only once, and keeps what it gave then: pass what changes as an argument"
)
_COMPILED_ANYWAY = (
    "your function gives the same with jit and without, because XLA compiles each op of JAX's even with no "
    "jit. The first program does the ops just as you wrote them, and the rows below show what XLA changes"
)
_OTHER_RULES = (
    "your function may read a variable that has changed since it was traced, or do something that NumPy "
    "and JAX treat differently, such as `x += 1`, which is in place only in NumPy"
)
KEEP_THE_BITS = "`with jax.enable_x64(True):` keeps 64 bits"
_ROWS_BELOW = "the rows below start from the narrowed arrays"


class Unjitted:
    """A traced function, run with no jit on the user's arrays.

    `own` has those arrays as the program takes them. `given` has them as the user gave them, unless they are
    those of the tracing. Raises HloVizError if the function fails.
    """

    def __init__(self, executable: Executable, own: Input, given: Sequence[Any] | None) -> None:
        self._executable, self._own = executable, own
        self._originals = tuple(map(_original, given or executable.originals, own.arguments))
        self._run = self._call(self._originals) if given else executable.run_eagerly(own.arguments)
        self.results = self._run.results

    def judge(self, program: Program, module: Module, budget: Budget, *, strict: bool) -> Verdict:
        """Compares the results with those of the first program."""
        try:
            run = program.run(self._own, budget)
        except HloVizError as error:
            return cannot_check(error, module, "given")
        # What the program prints is no result of the function.
        meant, effects = run.outputs[: len(self.results)], run.outputs[len(self.results) :]
        if [np.shape(x) for x in self.results] != [x.shape for x in meant]:
            return cannot_check("with no jit the function gives results of other shapes", module, "given")
        function = OpaqueProgram(
            program, lambda *_: [*map(held_as, self.results, meant), *effects], run.places
        )
        outcome = Pair(program, function).judge(self._own, budget)
        if self._narrowing(meant):
            narrowed = NarrowedRun(run, function.run(self._own, budget), self.results, self._originals)
            outcome = narrowed.reconsider(outcome, budget)
        masks = enumerate(map(out_of_range, self.results, meant))
        lost = {number: mask for number, mask in masks if mask.any()}
        if lost and not is_difference(outcome):
            outcome = Mismatch(Cause.VALUE, False, run, run, lost)
        evidence = Evidence(module, "given", sides=("with no jit", "in the first program"))
        if isinstance(outcome, Mismatch):
            if not outcome.is_edge:
                evidence.notes += self._causes(outcome, meant, does_not_fit=bool(lost))
                outcome = replace(outcome, cause=Cause.VALUE)
            outcome = replace(outcome, old=self._as_given(run, effects), new=run)
        if not evidence.add(outcome):
            evidence.notes += self._warnings(meant)
        return evidence.verdict(strict=strict)

    def is_given_by(self, executable: Executable) -> bool:
        """Whether the machine code gives exactly these results, once they are held in its types."""
        try:
            jitted = executable(*self._own.arguments)
        except HloVizError:
            return False
        return len(jitted) == len(self.results) and all(
            got.shape == np.shape(want) and not unequal(got, held_as(want, got)).any()
            for got, want in zip(jitted, self.results, strict=True)
        )

    def _call(self, arrays: Sequence[Any]) -> EagerRun:
        return self._executable.run_eagerly(arrays, anew=True)

    def _as_given(self, run: ProgramRun, effects: Sequence[Any]) -> ProgramRun:
        """The function's side of a counterexample, with nothing narrowed."""
        input = Input(self._originals, is_own=True)
        return replace(run, input=input, outputs=[*map(np.asarray, self.results), *effects])

    def _narrowing(self, meant: Sequence[Any]) -> list[str]:
        """Clauses on what has fewer bits under jit: the arguments, and a result that those don't explain."""
        clauses = [self._run.narrowing] if self._run.narrowing else []
        pairs = zip(self._originals, self._own.arguments, strict=True)
        explained = {given.dtype for given, taken in pairs if given is not taken}
        for wide, narrow in zip(self.results, meant, strict=True):
            if is_array(wide) and is_wider(wide, narrow) and wide.dtype not in explained:
                return [*clauses, f"NumPy computes the result in {wide.dtype}, and jit in {narrow.dtype}"]
        return clauses

    def _causes(self, mismatch: Mismatch, meant: Sequence[Any], *, does_not_fit: bool) -> list[str]:
        """Why the results differ. The guesses are tested by calling the function again."""
        again = self._attempt(self._originals)
        if again and not _are_equal(again.results, self.results):
            return [_CHANGES]
        is_rounding = mismatch.cause is Cause.ROUNDING
        if narrowing := self._narrowing(meant):
            if self._run.narrowing:
                narrowing += [KEEP_THE_BITS, _ROWS_BELOW]
            narrow = self._attempt(self._own.arguments)
            if does_not_fit or not (narrow and _are_close(narrow.results, self.results, meant)):
                return narrowing
            # Python's numbers stay wide, and NumPy widens some results. Then that call rules nothing out.
            if narrow.narrowing or any(map(is_wider, narrow.results, meant)):
                return narrowing if is_rounding else [*narrowing, f"or else {_OTHER_RULES}"]
        if self.is_given_by(self._executable):
            return [_COMPILED_ANYWAY, *self._warnings(meant)]
        return [Cause.ROUNDING.value, *narrowing] if is_rounding else [_OTHER_RULES]

    def _attempt(self, arrays: Sequence[Any]) -> EagerRun | None:
        try:
            return self._call(arrays)
        except HloVizError:
            return None

    def _warnings(self, meant: Sequence[Any]) -> list[str]:
        """What to say if the program does not get the user's numbers, though that makes no difference."""
        pairs = zip(self._originals, self._own.arguments, strict=True)
        if not (self._run.narrowing and any(is_spoilt(a, b) for a, b in pairs if a is not b)):
            return []
        notes = [f"{self._run.narrowing}, and not all of your numbers survive that"]
        if not any(map(is_wider, self.results, meant)):
            notes.append("jax.numpy narrows them too, even with no jit")
        return [*notes, KEEP_THE_BITS]


def _original(given: Any, taken: Any) -> Any:
    """An argument as the user gave it if jit narrows it, and else as the program takes it."""
    if not (is_array(taken) and isinstance(given, np.ndarray | np.generic | int | float | complex)):
        return taken
    array = np.asarray(given)
    is_narrowed = array.dtype.kind == taken.dtype.kind and is_wider(array, taken)
    return array.astype(array.dtype.newbyteorder("=")) if is_narrowed else taken


def _are_equal(first: Sequence[Any], second: Sequence[Any]) -> bool:
    pairs = ((np.asarray(a), np.asarray(b)) for a, b in zip(first, second, strict=False))
    return len(first) == len(second) and all(a.shape == b.shape and not unequal(a, b).any() for a, b in pairs)


def _are_close(first: Sequence[Any], second: Sequence[Any], like: Sequence[Any]) -> bool:
    """Whether two sets of results differ only by rounding, once they are held in the types of `like`."""
    if list(map(np.shape, first)) != list(map(np.shape, second)):
        return False
    pairs = zip(map(held_as, first, like), map(held_as, second, like), strict=True)
    return not any(beyond(a, b).any() for a, b in pairs)
