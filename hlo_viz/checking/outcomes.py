"""What trying one input can show."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import HloVizError

if TYPE_CHECKING:
    from .programs.program import ProgramRun


class Cause(Enum):
    """Why two runs differ, the gravest cause first. Each value is what a verdict says of it."""

    VALUE = "the ops compute another value"
    FAILURE = "the program fails after the step"
    EFFECTS = "the program prints or calls other things after the step"
    UNDEFINED = "a result that was defined is undefined after the step"
    OUT_OF_RANGE = "they differ where a value overflows or underflows"
    ROUNDING = "a change the size of a rounding grows here to more than a tenth of the result"
    FREE_ROUNDING = "terms cancel here, so the result hangs on last digits that each compiler may choose"
    SPECIAL_INPUT = "they differ only for an input that is NaN, infinite, subnormal or -0"
    ZERO_SIGN = "they differ only through the sign of a zero"


class Why(Enum):
    """Why an input tells nothing about a step."""

    UNFINISHED = "the program can't be run to its end"
    FAILS = "the program fails before the step"
    UNDEFINED = "the program is undefined on every input that was tried"
    ONLY_NAN = "every input gives only NaN here, which would hide any mistake"


@dataclass(frozen=True, slots=True)
class Agreement:
    """Both sides gave the same outputs on one input.

    `entered` has the ids of the blocks that ran, and `drift` the largest difference due to rounding.
    `drift_place` names its output, if there are several. Only an exact agreement goes towards a proof.
    """

    entered: set[int]
    drift: float = 0.0
    is_exact: bool = True
    drift_place: str = ""


@dataclass(frozen=True, eq=False)
class Mismatch:
    """The two sides gave different outputs on one input.

    `masks` has the elements that differ, by the number of the output. A mask is None if the shapes differ.
    With an `error` there is no `new` run.
    """

    cause: Cause
    is_edge: bool
    old: ProgramRun
    new: ProgramRun | None = None
    masks: dict[int, Any] = field(default_factory=dict)
    error: str = ""
    drift: float = 0.0

    @property
    def kind(self) -> object:
        """What a plainer input, or a part of the step, has to show as well."""
        return self.cause, self.is_edge, bool(self.error)

    @property
    def first(self) -> tuple[int, tuple[int, ...] | None]:
        """The number of the first output that differs, and the index at which it does."""
        number, mask = next(iter(self.masks.items()), (0, None))
        if mask is None:
            return number, None
        return number, tuple(map(int, np.unravel_index(np.argmax(mask), np.shape(mask))))

    @property
    def is_undefined(self) -> bool:
        """Whether the new side leaves that element undefined, or its whole run."""
        undefined = self.new.undefined if self.new else None
        number, index = self.first
        if not undefined or index is None:
            return self.cause is Cause.UNDEFINED
        return number in undefined.masks and bool(undefined.masks[number][index])

    @property
    def first_elements(self) -> tuple[Any, Any]:
        number, index = self.first
        if self.new is None or index is None:
            return None, None
        return self.old.outputs[number][index], self.new.outputs[number][index]


@dataclass(frozen=True)
class Silence:
    """The input tells nothing about the step."""

    why: Why
    error: HloVizError | None = None


@dataclass(frozen=True)
class Obstacle:
    """The old side ran, but we can't run the new one, or not to its end."""

    error: HloVizError


Outcome = Agreement | Mismatch | Silence | Obstacle
