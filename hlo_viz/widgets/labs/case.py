"""`viz.CaseLab`."""

from typing import Any

import traitlets

from ...errors import HloVizError
from ...mlir.reading.programs import parse
from ...passes import legalize_control_flow
from ...passes.tracing import trace
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..lab import Lab

_BRANCHES = (
    *("sine %x", "cosine %x", "multiply %x, %x", "negate %x", "sqrt %x", "exponential %x"),
    *("log %x", "tanh %x", "add %x, %x", "cbrt %x", "sign %x", "rsqrt %x"),
)


class CaseLab(Lab):
    """Lowers a `case` of 1 to 12 `branches`, which peel off one by one into nested ifs.

    The slider sets the index. It starts at that of the run, and goes two past each end, where the last branch
    is taken. A click on a bar or a branch moves it too. Paths, counts and results come from a run for each
    index, and are all made with the picture, so the slider works in an exported page.

    Any stepper draws the same for a case. For `lax.switch` the slider is the user's own index, before it is
    clamped. The branches take their other values from a run of the whole program. If no run gets there, or a
    branch can't be run, or needs more than 2,000 ops or 64 KiB of input, only the tests are run. With more
    than 12 branches, those far from the one that peels off share a row.
    """

    branches = traitlets.Int(4).tag(sync=True)
    controls = (LabControl(name="branches", label="Branches", kind="slider", low=1, high=len(_BRANCHES)),)

    def __init__(self, branches: int = 4, **traits: Any) -> None:
        super().__init__(branches=branches, **traits)

    def _build(self) -> TraceServer:
        if not 1 <= self.branches <= len(_BRANCHES):
            raise HloVizError(f"branches goes from 1 to {len(_BRANCHES)}, but is {self.branches}")
        return TraceServer(trace(parse(_program(self.branches)), legalize_control_flow()))


def _program(count: int) -> str:
    regions = ", ".join(
        f"{{\n    %y{k} = stablehlo.{branch} : tensor<f32>\n    stablehlo.return %y{k} : tensor<f32>\n  }}"
        for k, branch in enumerate(_BRANCHES[:count])
    )
    return (
        "func.func @main(%index: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {\n"
        f'  %y = "stablehlo.case"(%index) ({regions}) : (tensor<i32>) -> tensor<f32>\n'
        "  return %y : tensor<f32>\n}\n"
    )
