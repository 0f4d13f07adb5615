"""A stepper with controls: each change builds a program and traces it again."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

import traitlets

from ..errors import HloVizError
from .answering import Json
from .narrator import Narrator
from .stepper import Stepper


@dataclass(frozen=True)
class Control:
    """The input for the synced trait `name`. A "sizes" control is typed as `4x8`, and holds whole numbers."""

    name: str
    label: str
    kind: Literal["slider", "select", "toggle", "text", "sizes"]
    options: Sequence[str] = ()
    low: int = 0
    high: int = 0


class Lab(Stepper):
    """A bad value for the constructor raises. A later one shows its reason, and the last good trace stays."""

    controls: ClassVar[tuple[Control, ...]] = ()
    _controls = traitlets.List[Json]().tag(sync=True)
    _problem = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        controls = self._chosen_controls()
        names = [control.name for control in controls]
        narrator = self._build_from(traits)
        start = {"mode": "picture", "step": self._first_step(narrator)}
        super().__init__(narrator, _controls=[asdict(control) for control in controls], **start | traits)
        self.observe(self._trace_again, names)

    def _build(self) -> Narrator:
        """A narrator for the trace that the controls describe."""
        raise NotImplementedError

    def _chosen_controls(self) -> Sequence[Control]:
        return self.controls

    def _first_step(self, narrator: Narrator) -> int:
        return 0

    def _build_from(self, traits: Json) -> Narrator:
        try:
            for name in traits.keys() & {control.name for control in self.controls}:
                setattr(self, name, traits[name])
        except traitlets.TraitError as error:
            raise HloVizError(str(error)) from None
        return self._build()

    def _trace_again(self, change: Json) -> None:
        try:
            narrator = self._build()
        except HloVizError as error:
            self._problem = str(error)
            return
        has_the_same_steps = [s.pattern for s in narrator.trace] == [s.pattern for s in self.trace]
        with self.hold_sync():
            self._problem = ""
            self._narrate(narrator, self.step if has_the_same_steps else self._first_step(narrator))
