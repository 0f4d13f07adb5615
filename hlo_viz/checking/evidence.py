"""What the stages found out about one step, and the one place that makes a verdict of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from ..errors import HloVizError
from ..execute.running import own_copy
from ..ir import Module, Op
from ..ir.phrases import counted
from .counterexamples import Counterexample, Tally, condition
from .outcomes import Agreement, Cause, Mismatch, Obstacle, Outcome, Silence, Why
from .verdicts import Stage, Verdict

OWN_ARRAYS = "your arrays"
NO_OUTPUTS = "the function returns nothing, so there is nothing to compare"
_INPUT_OF_STAGE = {
    "given": OWN_ARRAYS,
    "seeded": "a seeded input",
    "search": "a tester's input",
    "prove": "z3's input",
}
_ON_OWN_ARRAYS = {
    Why.FAILS: "the program fails on them before the step",
    Why.UNDEFINED: "the program is undefined on them",
    Why.ONLY_NAN: "they give only NaN",
}
# The counterexample says all that there is to say of these.
_PLAIN_CAUSES = Cause.VALUE, Cause.FAILURE, Cause.EFFECTS, Cause.UNDEFINED


class Proof(Enum):
    """How a step is known to hold for all inputs. Each value is what a verdict says of it."""

    SOLVER = "proved by z3"
    ALL_INPUTS = "proved by trying all inputs"
    NO_INPUTS = "proved: no input bears on the change"
    NO_RESULTS = "proved: the change reaches no result"


class Finding(NamedTuple):
    """A mismatch, and the stage that found it. `undefined` names the op that leaves the output undefined."""

    stage: Stage
    mismatch: Mismatch
    undefined: str = ""


@dataclass
class Evidence:
    """All that is known so far about one step in one function.

    `module` is the first of the trace, which knows the pytree paths of `main`.

    `obstacle` is what could not be run or finished, and so keeps the step from being "same". `agreed` counts
    made-up inputs of the whole function, and `agreed_alone` those of the step's own ops.
    """

    module: Module
    stage: Stage = "verify"
    function: str = "main"
    refusal: str = ""
    obstacle: str = ""
    difference: Finding | None = None
    edge: Finding | None = None
    own_agrees: bool = False
    agreed: int = 0
    agreed_alone: int = 0
    drift: float = 0.0
    drift_place: str = ""
    is_exact: bool = True
    entered: set[int] = field(default_factory=set)
    silence: Silence | None = None
    unreached: str = ""
    suspect: Counterexample | None = None
    is_followed: bool = True
    proved_by: Stage | None = None
    proof: Proof = Proof.SOLVER
    blamed: tuple[Op, ...] = ()
    notes: list[str] = field(default_factory=list)
    sides: tuple[str, str] = ("before", "after")
    own_name: str = OWN_ARRAYS

    @property
    def is_settled(self) -> bool:
        """Whether no later stage could change the verdict."""
        return bool(self.refusal or self.obstacle or self.difference or self.proved_by)

    def add(self, outcome: Outcome) -> bool:
        """Counts the outcome of the user's input or a seeded one. Returns whether it is a difference."""
        if isinstance(outcome, Silence):
            self._add_silence(outcome)
        elif isinstance(outcome, Obstacle):
            self.obstacle = self.obstacle or str(outcome.error)
        elif self.add_mismatch(outcome):
            return True
        elif isinstance(outcome, Mismatch):
            # A difference at an edge of the floats counts as an agreement, though not an exact one.
            self._add_agreement(Agreement(outcome.old.entered, outcome.drift, is_exact=False))
        else:
            self._add_agreement(outcome)
        return False

    def _add_silence(self, silence: Silence) -> None:
        self.silence = self.silence or silence
        if self.stage == "given" and silence.why is Why.UNFINISHED:
            self.obstacle = str(silence.error)
        elif self.stage == "given":
            self.notes.append(f"your arrays tell nothing, since {_ON_OWN_ARRAYS[silence.why]}")

    def _add_agreement(self, agreement: Agreement) -> None:
        if self.stage == "given":
            self.own_agrees = True
        else:
            self.agreed += 1
        if agreement.drift > self.drift:
            self.drift, self.drift_place = agreement.drift, agreement.drift_place
        self.is_exact &= agreement.is_exact
        self.entered |= agreement.entered

    def add_mismatch(self, outcome: Outcome) -> bool:
        """Keeps the first difference, and the gravest edge. Returns whether there is a difference."""
        if isinstance(outcome, Mismatch) and not outcome.is_edge:
            self.difference = Finding(self.stage, outcome)
        elif isinstance(outcome, Mismatch) and (self.edge is None or _outweighs(outcome, self.edge.mismatch)):
            self.edge = Finding(self.stage, outcome)
        return self.difference is not None

    def verdict(self, *, strict: bool = False) -> Verdict:
        if self.refusal:
            return Verdict("invalid", "invalid", self.refusal)
        if finding := self.difference or (self.edge if strict else None):
            return self._different(finding)
        if reason := self._doubt():
            return Verdict("unchecked", "unchecked", reason, stage=self.stage, suspect=self.suspect)
        notes, edge, stage, count = self.notes, None, self.stage, self.agreed + self.agreed_alone
        is_proved = self.proved_by is not None and self.edge is None
        if self.edge:
            edge, stage = self._example(self.edge), self.edge.stage
            # Rounding seldom matters at one point alone.
            is_rounding = self.edge.mismatch.cause is Cause.ROUNDING
            summary = (
                "same, except where rounding decides" if is_rounding else f"same, except at {edge.condition}"
            )
            notes = [self._cause(self.edge), *notes]
        elif self.proved_by:
            summary, stage = f"same, {self.proof.value}", self.proved_by
        elif self.own_agrees and count:
            summary = f"same on {self.own_name} and {counted(count, 'other input')}"
        elif self.own_agrees:
            summary = f"same on {self.own_name}"
        else:
            summary = f"same on {counted(count, 'input')}"
        suspect = None if is_proved else self.suspect
        if suspect:
            notes = [*notes, f"{_suspect_note(suspect)}, but no input was found on which an output shows it"]
        return Verdict(
            "same",
            summary,
            _joined(notes),
            edge=edge,
            proved=is_proved,
            drift=self.drift,
            drift_place=self.path(self.drift_place),
            input_count=count + 1 if self.own_agrees else count,
            stage=stage,
            suspect=suspect,
        )

    def path(self, place: str) -> str:
        """The name of an output.

        A traced function's results go by their pytree paths, if there are several.
        """
        paths = self.module.result_paths if self.function == "main" else ()
        by_place = {f"result {number}": path for number, path in enumerate(paths)}
        return by_place.get(place, place) if len(paths) > 1 else place

    def _doubt(self) -> str:
        """Why a step with no known difference is not "same" either."""
        pending = f"; {_suspect_note(self.suspect)}" if self.suspect else ""
        if self.obstacle:
            return self.obstacle + pending
        if self.proved_by:
            return ""
        # Inputs that reached the step may all have given NaN, or nothing defined.
        is_hidden = self.unreached and self.silence and not self.silence.error
        if is_hidden or not (self.agreed or self.own_agrees):
            return str(self.silence.error or self.silence.why.value) if self.silence else "no input ran"
        if self.unreached:
            return self.unreached + pending
        if self.suspect and not self.is_followed:
            note = _suspect_note(self.suspect)
            return f"{note}, and the program is too long to find out whether an output shows it"
        return ""

    def _different(self, finding: Finding) -> Verdict:
        example = self._example(finding)
        comma = "," if example.is_own else ""
        if finding.mismatch.is_edge:
            where = f" at {example.condition}"
        elif example.error and example.place:
            where = f"{comma} in {example.place}"
        elif example.error:
            where = ": it fails after the step"
        elif example.undefined and example.index is None:
            where = ": it is undefined after the step"
        else:
            where = f"{comma} at {example.where}"
        summary = f"different on {self.own_name}{where}" if example.is_own else f"different{where}"
        found = "" if example.is_own else f"found with {_INPUT_OF_STAGE[finding.stage]}"
        reason = _joined([*self.notes, self._cause(finding), found])
        return Verdict("different", summary, reason, example, stage=finding.stage, blamed=self.blamed)

    def _cause(self, finding: Finding) -> str:
        cause = finding.mismatch.cause
        undefined = f"after the step it depends on {finding.undefined}" if finding.undefined else ""
        return _joined(["" if cause in _PLAIN_CAUSES else cause.value, undefined])

    def _example(self, finding: Finding) -> Counterexample:
        mismatch = finding.mismatch
        old, program = mismatch.old, mismatch.old.program
        # A bare number would not read as a name.
        names = [str(value) if value.name.isdigit() else value.name for value in program.arguments]
        places = list(map(self.path, old.places))
        if program.name == "main" and len(self.module.argument_paths) == len(names):
            names = list(self.module.argument_paths)
        result, index = mismatch.first
        place = places[result] if mismatch.masks else ""
        if mismatch.cause is Cause.EFFECTS:
            place = "what it prints or calls"
        masks = ((number, mask) for number, mask in mismatch.masks.items() if mask is not None)
        at = f"{place}, index {list(index)}" if index else place
        is_undefined = mismatch.is_undefined
        return Counterexample(
            program.name,
            own_copy(old.input.arguments),
            own_copy(tuple(old.outputs)),
            own_copy(tuple(mismatch.new.outputs)) if mismatch.new else (),
            result,
            index,
            place,
            error=mismatch.error,
            # A summary may end up in an exported file, so it holds none of the user's numbers.
            condition=_condition(mismatch, names, at),
            undefined=finding.undefined or ("something undefined" if is_undefined else ""),
            names=tuple(names),
            others=tuple(Tally(places[n], int(np.count_nonzero(mask)), np.size(mask)) for n, mask in masks),
            is_own=old.input.is_own,
            sides=self.sides,
        )


def cannot_check(reason: HloVizError | str, module: Module, stage: Stage = "verify") -> Verdict:
    return Evidence(module, stage, obstacle=str(reason)).verdict()


def _condition(mismatch: Mismatch, names: Sequence[str], place: str) -> str:
    """An edge in a few words, as in "x = inf". On the user's arrays it is only the place."""
    if not mismatch.is_edge:
        return ""
    input = mismatch.old.input
    if input.is_own:
        return place
    return condition(names, input.arguments, is_elementwise=mismatch.old.program.is_elementwise) or place


def _outweighs(edge: Mismatch, known: Mismatch) -> bool:
    """Whether a new edge matters more than the known one.

    The sign of a zero is the least that can differ, but an edge on the user's arrays stays.
    """
    is_slight = known.cause is Cause.ZERO_SIGN and not known.old.input.is_own
    return is_slight and edge.cause is Cause.ROUNDING


def _suspect_note(suspect: Counterexample) -> str:
    results = f": {suspect.before[0]!s} before, {suspect.after[0]!s} after" if suspect.before else ""
    return f"on their own, the new ops differ at {suspect.condition or 'some values'}{results}"


def _joined(notes: Sequence[str]) -> str:
    return "; ".join(filter(None, notes))
