"""Which outputs of a run are undefined, and which op made them so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...ir import Op
from ...ir.hazards import Hazard
from ..budget import Budget
from ..programs.program import Program, ProgramRun
from .adversary import Adversary
from .edges import differ_in_sign
from .floats import beyond

# Junk may steer a loop. Past so many times the ops of the plain run, it is taken to have done so.
_SLACK, _LEAST_OPS = 4, 1_000


@dataclass
class Undefined:
    """What one run leaves undefined.

    `masks` has the undefined elements by output, and `signs` the zeros that may have either sign.

    If `is_fatal`, the run as a whole is undefined, by `failure` if that is known. `met` are the ops whose
    hazards came about.
    """

    masks: dict[int, Any] = field(default_factory=dict)
    signs: dict[int, Any] = field(default_factory=dict)
    is_fatal: bool = False
    failure: tuple[Op, Hazard] | None = None
    met: dict[int, tuple[Op, Hazard]] = field(default_factory=dict)

    def covers(self, outputs: Sequence[Any]) -> bool:
        """Whether it leaves nothing defined."""
        return bool(outputs) and all(n in self.masks and self.masks[n].all() for n in range(len(outputs)))


def undefined_in(run: ProgramRun, budget: Budget, *, in_lanes: bool = False) -> Undefined:
    if run.undefined is None:
        run.undefined = _find(run, budget, in_lanes=in_lanes) if run.program.has_hazards else Undefined()
    return run.undefined


def culprit(run: ProgramRun, lost: dict[int, Any], budget: Budget) -> tuple[Op, Hazard]:
    """The op that leaves some of the `lost` elements undefined, found by halving those that could."""
    whole = undefined_in(run, budget)
    if whole.failure:
        return whole.failure
    ids = list(whole.met)
    while len(ids) > 1:
        first = ids[: len(ids) // 2]
        found = _find(run, budget, only=first)
        is_enough = found.is_fatal or any((found.masks[n] & lost[n]).any() for n in found.masks.keys() & lost)
        ids = first if is_enough else ids[len(first) :]
    return whole.met[ids[0]]


def _find(
    run: ProgramRun, budget: Budget, only: Collection[int] | None = None, *, in_lanes: bool = False
) -> Undefined:
    """Runs the program twice more, with the largest and then the least junk, and sees what moves."""
    hostile, adversary = _under_an_adversary(run.program, only, in_lanes)
    found = Undefined()
    for is_high in (True, False):
        adversary.restart(is_high=is_high)
        # These runs are not charged, or a verdict would depend on whether the last step had made them.
        outputs = run.again(hostile, budget.share(0, max_ops=_SLACK * run.executed + _LEAST_OPS))
        adversary.finish()
        found.met |= adversary.met
        found.failure = adversary.failure
        if not adversary.met:
            break
        found.is_fatal = outputs is None or adversary.fatal is True
        for number, x in enumerate(run.outputs):
            if outputs is None or found.is_fatal or x.shape != outputs[number].shape:
                _add(found.masks, number, np.ones(x.shape, bool))
                continue
            y = outputs[number]
            _add(found.masks, number, beyond(x, y) | adversary.poison_in(y) | adversary.fatal)
            _add(found.signs, number, differ_in_sign(x, y))
        if found.is_fatal:
            break
    # The adversary lives on with its program, and must not hold this run's arrays.
    adversary.restart(is_high=True)
    return found


def _under_an_adversary(
    program: Program, only: Collection[int] | None, in_lanes: bool
) -> tuple[Program, Adversary]:
    is_usual = only is None and not in_lanes
    if is_usual and program.hostile:
        return program.hostile
    adversary = Adversary(only, in_lanes=in_lanes)
    hostile = program.with_listeners(adversary), adversary
    if is_usual:
        program.hostile = hostile
    return hostile


def _add(masks: dict[int, Any], number: int, mask: Any) -> None:
    if np.any(mask):
        masks[number] = mask | masks.get(number, False)
