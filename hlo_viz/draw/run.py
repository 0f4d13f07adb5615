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
from .graph.labels import value_label
from .morph.timeline import Timeline

MAX_OPS = 200_000


@dataclass(frozen=True, eq=False)
class RunInput:
    arrays: tuple[Any, ...]
    entry: str | None
    is_made_up: bool = False

    @property
    def label(self) -> str:
        arrays = ", ".join(value_label(x, 22) for x in self.arrays[:3]) + ", …" * (len(self.arrays) > 3)
        return f"{'made up' if self.is_made_up else 'yours'}: {arrays}" if arrays else "no arguments"

    def record(self, module: Module, max_ops: int = MAX_OPS, **options: Any) -> Recording:
        # A program writes to its memrefs, and the next run must start from the same ones.
        return record(module, *map(own_copy, self.arrays), entry=self.entry, max_ops=max_ops, **options)


@dataclass
class Run:
    """`settings` are a lab's controls. Without `is_live` the picture is for a file, and holds no timings.

    `used` is the input that the picture shows, which the stepper then names and gives to the graphs too.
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
        """The one that the reader chose, or else all, their own first. The last one taken counts as used."""
        for self.used in self.find_inputs():  # noqa: B020
            yield self.used
        self.used = None

    def value(self, value: Value) -> Any:
        """What a value from before or after the step last held, as a NumPy array, or None if not reached."""
        return self._values.get(value.id)

    @cached_property
    def _values(self) -> dict[int, Any]:
        """From the first input that reaches the rewritten op."""
        for input in self.inputs():
            try:
                before = input.record(self.step.before)
                if before.counts[self.step.edit.root.id]:
                    return before.values | input.record(self.step.after).values
            except HloVizError:
                break
        self.used = None
        return {}
