"""The widget that steps through a trace."""

from typing import Any, cast, get_args

import numpy as np
import traitlets

from ..errors import HloVizError
from ..exporting.display import Display
from ..rewrite import Trace
from ..views.messages import Mode, Shown
from ..views.server import TraceServer
from .base import BaseWidget
from .downloads import Downloads, menu_formats


class Stepper(BaseWidget):
    """The widget that `viz.show` returns. `step` is an index into `trace`, and stops at either end."""

    step = traitlets.Int(0).tag(sync=True)
    mode = traitlets.Enum(get_args(Mode), "compare").tag(sync=True)
    _opening = traitlets.Dict().tag(sync=True)
    _shown = traitlets.Dict().tag(sync=True)
    _formats = traitlets.Dict(default_value=dict(menu_formats())).tag(sync=True)

    def __init__(self, server: TraceServer, **traits: Any) -> None:
        self._server, self._downloads = server, Downloads(self)
        step = traits.get("step", 0)
        if not isinstance(step, int | np.integer):
            raise HloVizError(f"step is a whole number, not {step!r}")
        super().__init__(_opening=self._opened(self._clamped(int(step)), traits.get("mode")), **traits)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.trace!r}>"

    @property
    def trace(self) -> Trace:
        return self._server.trace

    def _displayed(self) -> Display:
        return Display(self._server, self.step, self.mode, cast(Shown, self._shown))

    def _servers(self) -> list[object]:
        return [self._server, self._downloads]

    def _stop_work(self) -> None:
        self._server.stop_check()
        self._downloads.cancel_download()

    @traitlets.validate("step")
    def _keep_in_range(self, proposal: dict[str, int]) -> int:
        return self._clamped(proposal["value"])

    @traitlets.observe("step")
    def _leave_step(self, change: dict[str, int]) -> None:
        """Forgets what the reader set for the old step alone, as a browser would. There may be none."""
        self._shown = dict(Display(self._server, -1, shown=cast(Shown, self._shown)).shown_at(self.step))

    def _opened(self, step: int, mode: object) -> dict[str, object]:
        """The first picture, drawn for a laptop. The browser asks again if its room is another."""
        room = (430 if mode == "picture" else 1100, 520, mode not in ("morph", "picture"))
        return dict(self._server.opening({"step": step, "room": room}, self._edition))

    def _clamped(self, step: int) -> int:
        index = step + len(self.trace) if step < 0 else step
        return max(min(index, len(self.trace) - 1), 0)

    def _show_trace(self, server: TraceServer, step: int) -> None:
        """Turns to another trace. A download goes on, of the trace that it began with."""
        self._server.stop_check()
        self._server, self._edition = server, self._edition + 1
        with self.hold_sync():
            self.step, self._shown = step, {"choices": self._shown.get("choices", {})}
            self._opening = self._opened(self.step, self.mode)
