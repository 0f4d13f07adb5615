"""What one step may spend. No step inherits anything from another, so its place in a trace changes nothing.

Work is counted in executed ops and their elements, so a slow machine does as much of it. The clock only ever
makes a step unchecked.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from ..execute.interpreter import Interpreter

# Each stage's share of a step's work.
SEEDED_WORK = 400_000
OWN_OPS_WORK, FUNCTION_WORK = 2_500, 20_000
FOLLOWING_WORK = 4_000_000
SHRINKING_WORK = 24_000
BLAMING_WORK = 1_000_000
# So many elements take about as long as one op on a few.
ELEMENTS_PER_WORK = 200


@dataclass
class Budget:
    """The limits of each run, and the work that is `left` for all of them."""

    device: str
    max_ops: int
    max_bytes: int
    deadline: float = math.inf
    left: float = math.inf

    @property
    def is_spent(self) -> bool:
        return self.left <= 0

    @property
    def limits(self) -> dict[str, Any]:
        """The keywords of an interpreter."""
        return {name: getattr(self, name) for name in ("device", "max_ops", "max_bytes", "deadline")}

    def share(self, work: float, max_ops: int | None = None, max_bytes: int | None = None) -> Budget:
        """A stage's part of the budget, in which a run may have tighter limits."""
        return replace(
            self,
            left=work,
            max_ops=min(self.max_ops, max_ops or self.max_ops),
            max_bytes=min(self.max_bytes, max_bytes or self.max_bytes),
        )

    def without_clock(self) -> Budget:
        return replace(self, deadline=math.inf)

    def start(self, interpreter: Interpreter) -> None:
        """Readies the interpreter for one more run."""
        interpreter.restart()
        interpreter.max_ops, interpreter.max_bytes = self.max_ops, self.max_bytes
        interpreter.deadline = self.deadline

    def spend(self, work: float) -> None:
        self.left -= work


def work_of(interpreter: Interpreter) -> int:
    """The work that the interpreter's last run took."""
    return interpreter.executed + interpreter.elements // ELEMENTS_PER_WORK
