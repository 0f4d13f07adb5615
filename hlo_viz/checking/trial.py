"""One step on trial in one function: what all of its stages share."""

from collections.abc import Hashable
from functools import cached_property

from ..ir import FUNCTIONS
from ..rewrite import Step
from .budget import Budget
from .evidence import Evidence
from .inputs.search import Findings
from .inputs.selection import Selection
from .programs.arrays import Input
from .programs.pair import Pair
from .programs.reach import Reach, reach_of
from .subject import Subject
from .traits import ProgramTraits

# A function whose run takes at most this work is run whole wherever its rounding changes.
_SHORT_RUN = 500


class Trial:
    """One step, as it is tried in one function.

    `searches` remembers what a tester's values showed, for later steps that do the same to other values.
    `seeded` is set once there are seeded inputs, and `reaching` has those that entered the step's block.
    """

    def __init__(
        self,
        step: Step,
        subject: Subject,
        traits: ProgramTraits,
        budget: Budget,
        searches: dict[Hashable, Findings],
    ) -> None:
        self.step, self.subject, self.traits = step, subject, traits
        self.budget, self.searches = budget, searches
        self.evidence = Evidence(traits.module, function=subject.name, own_name=subject.own_name)
        around = step.graph_before.ancestors(step.edit.root.id)
        # Whether the step replaces one op inside a function, so that its ops can run alone.
        self.is_local = step.rule is not None and any(op.name in FUNCTIONS for op in around)
        self.seeded: Selection | None = None
        self.reaching: list[Input] = []

    @cached_property
    def pair(self) -> Pair:
        """The whole function before and after the step. It is slow to build, so most steps do without."""
        return Pair(self.subject.program(self.step.graph_before), self.subject.program(self.step.graph_after))

    @property
    def is_short(self) -> bool:
        return self.seeded is not None and self.seeded.work <= _SHORT_RUN

    @property
    def bases(self) -> list[Input]:
        """The seeded inputs that others are modelled on."""
        seeded = self.seeded.inputs if self.seeded else []
        return (self.reaching or seeded)[:2]

    def budget_for_made_up(self, work: float) -> Budget:
        return self.budget.share(work, max_ops=self.seeded.enough_ops if self.seeded else None)

    def reach(self) -> Reach:
        return reach_of(self.step, self.evidence.entered, self.subject.name, lambda: self.pair)

    def detach(self) -> None:
        """Lets the rest go on in another thread, with no clock, while the subject serves the next step."""
        self.__dict__.pop("pair", None)
        self.subject = Subject(self.subject.name, None, False, self.subject.seed, ())
        self.budget = self.budget.without_clock()
