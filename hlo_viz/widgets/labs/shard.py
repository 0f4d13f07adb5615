"""`viz.ShardLab`."""

from typing import Any

import traitlets

from ...compilers.sharded_matmul import DEVICE_COUNTS, FREE, SPLITS, trace_matmul
from ...draw.pictures import devices as picture
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..base import Json
from ..lab import Lab


class _Count(traitlets.TraitType[int, int | str]):
    """A number in Python, and text in the browser's menu."""

    def validate(self, owner: Any, value: Any) -> Any:
        return int(value) if isinstance(value, str) and value.isdecimal() else value


class ShardLab(Lab):
    """Has the real XLA partition `a @ b`, for two 8x8 matrices, over 2, 4 or 8 `devices`.

    `a`, `b` and `result` are split by "rows" or "columns", or are "whole" on each device. For a `result` of
    "any", XLA chooses.

    Any stepper over a mesh draws the same, at the step that partitions the program and at each later one that
    makes a collective. It shows up to four arrays, eight devices and six collectives. An array's last
    dimension runs across, and all others down.
    """

    a = traitlets.Unicode("columns").tag(sync=True)
    b = traitlets.Unicode("rows").tag(sync=True)
    result = traitlets.Unicode(FREE).tag(sync=True)
    devices = _Count(4).tag(sync=True, to_json=lambda count, _: str(count))
    controls = (
        LabControl(name="a", label="a by", kind="select", options=list(SPLITS)),
        LabControl(name="b", label="b by", kind="select", options=list(SPLITS)),
        LabControl(name="result", label="a @ b by", kind="select", options=[FREE, *SPLITS]),
        LabControl(name="devices", label="Devices", kind="select", options=list(map(str, DEVICE_COUNTS))),
    )

    def __init__(
        self, a: str = "columns", b: str = "rows", result: str = FREE, devices: int = 4, **traits: Any
    ) -> None:
        super().__init__(a=a, b=b, result=result, devices=devices, **traits)

    def _build(self) -> TraceServer:
        return TraceServer(trace_matmul(self.a, self.b, self.result, self.devices))

    def _first_step(self, server: TraceServer) -> int:
        return next((step.index for step in server.trace if picture.suits(step)), 0)

    def _trace_again(self, change: Json) -> None:
        """Traces again, and goes back to the partitioning, since another split has other passes."""
        with self.hold_sync():
            super()._trace_again(change)
            if not self._problem:
                self.step = self._first_step(self._server)
