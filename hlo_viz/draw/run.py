"""What a picture may know of a run of its program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..errors import HloVizError
from ..execute import Recording, record
from ..execute.running import own_copy
from ..ir import Module, Value
from ..rewrite import Step
from .graph.labels import first_few, value_label
from .morph.timeline import Timeline

MAX_OPS = 200_000


@dataclass(frozen=True, eq=False)
class RunInput:
    """The arguments for one run of a program, which the user gave or the checker made up."""

    arrays: tuple[Any, ...]
    entry: str | None
    is_made_up: bool = False

    @property
    def label(self) -> str:
        if not self.arrays:
            return "no arguments"
        arrays = first_few([value_label(array, 22) for array in self.arrays[:4]], 3)
        return f"{'made up' if self.is_made_up else 'yours'}: {arrays}"

    def record(self, module: Module, max_ops: int = MAX_OPS, **options: Any) -> Recording:
        # A program writes to its memrefs, and the next run must start from the same ones.
        return record(module, *map(own_copy, self.arrays), entry=self.entry, max_ops=max_ops, **options)


@dataclass
class Run:
    """What a picture's function gets beside its step: the inputs, their values, and the timeline.

    `settings` are a lab's controls. Without `is_live` the picture is for a file, and holds no timings. `used`
    is the input that the picture shows, which the stepper then names and gives to the graphs too.
    """

    step: Step
    find_inputs: Callable[[], Sequence[RunInput]]
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_live: bool = True
    used: RunInput | None = None

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.step)

    def inputs(self) -> Iterator[RunInput]:
        """Yields the input that the reader chose, or else all of them, the user's own first.

        The last one that the caller takes counts as `used`.
        """
        for input in self.find_inputs():
            self.used = input
            yield input
        self.used = None

    def value(self, value: Value) -> Any:
        """What a value from before or after the step last held, as a NumPy array, or None if not reached."""
        return self._values.get(value.id)

    @cached_property
    def _values(self) -> dict[int, Any]:
        """The values of both sides, by id, on the first input that reaches the rewritten op."""
        for input in self.inputs():
            try:
                before = input.record(self.step.before)
                if before.counts[self.step.edit.root.id]:
                    return before.values | input.record(self.step.after).values
            except HloVizError:
                break
        self.used = None
        return {}
