"""A stepper with controls: each change builds a program and traces it again."""

from collections.abc import Sequence
from typing import Any, ClassVar

import traitlets

from ..errors import HloVizError
from ..views.messages import LabControl
from ..views.server import TraceServer
from .base import Json
from .stepper import Stepper


class Lab(Stepper):
    """A stepper whose `controls` are traits. A subclass says with `_build` what they describe.

    A bad value for the constructor raises. A later one shows its reason, and the last good trace stays.
    """

    controls: ClassVar[tuple[LabControl, ...]] = ()
    _shows_its_input: ClassVar[bool] = True
    _controls = traitlets.List[LabControl]().tag(sync=True)
    _problem = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        controls = self._chosen_controls()
        names = [control["name"] for control in controls]
        server = self._build_from(traits)
        start = {"mode": "picture", "step": self._first_step(server)}
        super().__init__(server, _controls=list(controls), **start | traits)
        self.observe(self._trace_again, names)

    def _build(self) -> TraceServer:
        """The server for the trace that the controls describe."""
        raise NotImplementedError

    def _chosen_controls(self) -> Sequence[LabControl]:
        return self.controls

    def _first_step(self, server: TraceServer) -> int:
        return 0

    def _build_from(self, traits: Json) -> TraceServer:
        try:
            for name in traits.keys() & {control["name"] for control in self.controls}:
                setattr(self, name, traits[name])
        except traitlets.TraitError as error:
            raise HloVizError(str(error)) from None
        return self._build()

    def _trace_again(self, change: Json) -> None:
        try:
            server = self._build()
        except HloVizError as error:
            self._problem = str(error)
            return
        has_the_same_steps = [s.pattern for s in server.trace] == [s.pattern for s in self.trace]
        with self.hold_sync():
            self._problem = ""
            self._show_trace(server, self.step if has_the_same_steps else self._first_step(server))
