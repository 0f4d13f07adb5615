"""Keeps the samples of a function's standing inputs, and knows when they are out of date."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import HloVizError
from ...execute.interpreter import TimeLimitError
from ...ir import Graph
from ...ir.collector import collector_paused
from ...rewrite import Step
from ..budget import Budget
from ..compare.adversary import Adversary
from ..compare.floats import hides_all, unequal
from ..programs.arrays import Input
from ..programs.program import Program, ProgramRun
from .needs import SampleNeeds
from .sampler import Sampler, Samples

_BYTES_PER_RUN = 32 * 2**20


@dataclass
class Sampled:
    """Samples that describe the program at `time`: two, with junk of either sign, if some value is undefined.

    `time` is None while a step moves them on, so that whatever ends that early leaves them out of date.
    """

    time: int | None
    variants: list[Samples]
    gives_only_nan: bool
    has_stale_callees: bool = False


class SampleStore:
    def __init__(self, steps: Sequence[Step], dynamic_size: int) -> None:
        self._steps, self._dynamic_size = steps, dynamic_size
        self._needs: SampleNeeds | None = None
        self._sampled: dict[Input, Sampled] = {}
        self._sampling: tuple[Program, Program, Sampler, Adversary] | None = None
        self.meets_hazards = False

    def needs(self, step: Step) -> SampleNeeds:
        """The needs of the steps in hand. If this step is not among them, they start anew from it."""
        if self._needs is None or step.index not in self._needs.steps:
            self.clear()
            self._needs = SampleNeeds(self._steps, step.index, self._dynamic_size)
        return self._needs

    def clear(self) -> None:
        self._sampled = {}
        self._end_sampling()

    def _end_sampling(self) -> None:
        if self._sampling:
            self._sampling[1].release()
        self._sampling = None

    def at(
        self, graph: Graph, input: Input, program: Callable[[], Program], budget: Budget, *, in_callee: bool
    ) -> Sampled | None:
        """The samples of an input at the graph's time, or None if a run with junk won't do.

        The program runs only if the samples are out of date.
        """
        sampled = self._sampled.get(input)
        if sampled and sampled.time == graph.time and not (in_callee and sampled.has_stale_callees):
            return sampled
        self._sampled.pop(input, None)
        variants, outputs = [], []
        for is_high in (True, False):
            samples = Samples(is_high, _BYTES_PER_RUN)
            if (run := self._sample(program(), input, budget, samples)) is None:
                return None
            variants.append(samples)
            outputs.append(run.outputs)
            if not self.meets_hazards:
                break
        if len(outputs) > 1 and _have_nothing_in_common(*outputs):
            return None
        sampled = self._sampled[input] = Sampled(graph.time, variants, hides_all(input, outputs[0]))
        return sampled

    def _sample(self, program: Program, input: Input, budget: Budget, samples: Samples) -> ProgramRun | None:
        assert self._needs
        if self._sampling is None or self._sampling[0] is not program:
            self._end_sampling()
            sampler, adversary = Sampler(self._needs), Adversary()
            self._sampling = program, program.with_listeners(adversary, sampler), sampler, adversary
        _, sampling_program, sampler, adversary = self._sampling
        adversary.restart(is_high=samples.is_high)
        sampler.samples, sampler.frame = samples, None
        try:
            with collector_paused():
                run = sampling_program.run(input, budget.share(0))
        except TimeLimitError:
            raise
        except HloVizError:
            return None
        adversary.finish()
        self.meets_hazards |= bool(adversary.met)
        return None if adversary.fatal or adversary.has_spread_poison else run


def _have_nothing_in_common(high: Sequence[Any], low: Sequence[Any]) -> bool:
    """Whether every output is undefined, so that no step can be told from another."""
    return bool(high) and all(
        a.shape != b.shape or unequal(a, b).all() for a, b in zip(high, low, strict=False)
    )
