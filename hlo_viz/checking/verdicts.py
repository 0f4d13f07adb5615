"""What the checker says of one step. Only `evidence.py` makes a verdict."""

from dataclasses import dataclass, field
from typing import Literal

from ..ir import Op
from .counterexamples import Counterexample

Status = Literal["same", "different", "invalid", "unchecked"]
# MLIR's verifier, the user's arrays, the seeded inputs, a tester's values, and the solver.
Stage = Literal["verify", "given", "seeded", "search", "prove"]


@dataclass(frozen=True, repr=False)
class Verdict:
    """What the checker says of one step: its `status` is "same", "different", "invalid" or "unchecked".

    `summary` is a few words, and `reason` a sentence or two where there is more to say.

    `stage` is the one that decided it. A step that is "different" has a `counterexample`, and `blamed` are
    the old ops of the smallest change that makes the difference. A step that is "same" has an `edge` if it is
    not so at some edge of the floats, and is `proved` if it holds for all inputs. `drift` is the largest
    difference that was put down to rounding, at `drift_place` if there are several outputs. `suspect` holds
    operands on which the step's ops differ by themselves, though no run of the program showed it.
    """

    status: Status
    summary: str
    reason: str = ""
    counterexample: Counterexample | None = None
    edge: Counterexample | None = None
    proved: bool = False
    drift: float = field(default=0.0, compare=False)
    input_count: int = field(default=0, compare=False)
    stage: Stage = field(default="verify", compare=False)
    blamed: tuple[Op, ...] = ()
    suspect: Counterexample | None = field(default=None, compare=False)
    drift_place: str = field(default="", compare=False)

    def __str__(self) -> str:
        heading = f"{self.summary}: {self.reason}" if self.reason else self.summary
        example = self.counterexample or self.edge
        return f"{heading}\n{example}" if example else heading

    def __repr__(self) -> str:
        return f"<Verdict: {self.summary}>"
