"""`viz.FftLab`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets

from ...draw.pictures.fft.running import MAX_ELEMENTS
from ...draw.pictures.fft.signals import SIGNALS, operand_for
from ...errors import HloVizError
from ...execute.gpu.choice import DEVICES, validate_device
from ...ir import Module
from ...mlir.reading.programs import parse
from ...passes import lower_fft_to_gpu
from ...passes.fft_plan import KINDS, half_spectrum
from ...passes.fft_refusals import plan_of
from ...passes.tracing import trace
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..base import Json
from ..lab import Lab

_REALS = {"single": "f32", "double": "f64", "half": "f16"}
_FORMS = ("tensors", "buffers", "dynamic shape", "column-major")
_OF_THE_PROGRAM = ("type", "batch", "lengths", "precision", "form")
_MAX_SIZES = 8
_SIGNAL = LabControl(name="signal", label="Signal", kind="select", options=list(SIGNALS))
_DEVICE = LabControl(name="device", label="Device", kind="select", options=list(DEVICES))


class FftLab(Lab):
    """Lowers an FFT to GPU runtime calls and runs them, again whenever a trait changes.

    `type` is "FFT", "IFFT", "RFFT" or "IRFFT". `batch` lists the leading dimensions, and `lengths` the one to
    three that are transformed. `precision` is "single", "double" or "half", and `form` is "tensors",
    "buffers", "dynamic shape" or "column-major". The pass declines half precision, the last two forms and a
    fourth length, and the lab shows its reason.

    `signal` is "tones", "impulse", "square", "chirp" or "noise". An inverse is given the signal's spectrum,
    so that the signal comes back out. `device` is "auto", "cpu" or "gpu".

    With a `module`, its own FFTs are shown, and only `signal` and `device` can be set. `signal="program"`
    runs each FFT on what first reaches it from `arrays`, in the function `entry`. Without arrays it takes
    those given to `from_jax`, or made-up ones.

    The steps before "Call cuFFT" have no calls yet, so they run on the CPU, as does an exported page, which
    holds no times. An SVG, PNG, PDF or GIF shows the lab's own run. On a GPU, the time of a size's first run
    includes making its plan. Up to 2**24 points are run. A larger FFT is only laid out, and past 2**46 bytes
    only its plan is shown.
    """

    type = traitlets.Enum(KINDS, "RFFT").tag(sync=True)
    batch = traitlets.List[Any](default_value=[2]).tag(sync=True)
    lengths = traitlets.List[Any](default_value=[4, 8]).tag(sync=True)
    precision = traitlets.Enum(tuple(_REALS), "single").tag(sync=True)
    form = traitlets.Enum(_FORMS, "tensors").tag(sync=True)
    signal = traitlets.Enum((*SIGNALS, "program"), "tones").tag(sync=True)
    device = traitlets.Enum(DEVICES, "auto").tag(sync=True)

    controls = (
        LabControl(name="type", label="Type", kind="select", options=list(KINDS)),
        LabControl(name="batch", label="Batch", kind="sizes"),
        LabControl(name="lengths", label="Lengths", kind="sizes"),
        LabControl(name="precision", label="Precision", kind="select", options=list(_REALS)),
        LabControl(name="form", label="Form", kind="select", options=list(_FORMS)),
        _SIGNAL,
        _DEVICE,
    )

    def __init__(
        self, module: Module | None = None, *arrays: Any, entry: str | None = None, **traits: Any
    ) -> None:
        if module is None and (arrays or entry is not None):
            raise HloVizError("arrays and entry are for a module of your own: FftLab(module, *arrays)")
        self._given = None if module is None else trace(module, lower_fft_to_gpu())
        self._arrays, self._entry = arrays, entry
        if module is not None and not (self._given or any(op.short_name == "fft" for op in module.walk())):
            raise HloVizError("the module has no FFT: expected a stablehlo.fft, mhlo.fft or lmhlo.fft")
        if module is not None:
            traits.setdefault("signal", "program")
        super().__init__(**traits)

    @traitlets.validate(*_OF_THE_PROGRAM)
    def _leave_to_the_module(self, proposal: Json) -> Any:
        if self._given is not None:
            name = proposal["trait"].name
            raise HloVizError(f"{name} comes from your module: only signal and device can be chosen")
        return proposal["value"]

    def _chosen_controls(self) -> Sequence[LabControl]:
        if self._given is None:
            return self.controls
        return _SIGNAL | {"options": ["program", *SIGNALS]}, _DEVICE

    def _first_step(self, server: TraceServer) -> int:
        return next((step.index for step in server.trace if step.pattern == "lower_fft"), 0)

    def _build(self) -> TraceServer:
        validate_device(self.device)
        settings = {"signal": self.signal, "device": self.device}
        if self._given is not None:
            return TraceServer(self._given, self._arrays, self._entry, settings)
        if self.signal == "program":
            raise HloVizError('signal="program" needs a module of your own: FftLab(module)')
        batch, lengths = _checked_sizes(self.batch, self.lengths)
        module = parse(_program(self.type, batch, lengths, _REALS[self.precision], self.form))
        lowering = trace(module, lower_fft_to_gpu())
        if not lowering:
            return TraceServer(lowering)
        fft = lowering[0].edit.root
        plan = plan_of(fft)
        operand = operand_for(plan, self.signal)
        output = [] if fft.results else [np.zeros(plan.output.static_dims, plan.output.dtype)]
        return TraceServer(lowering, [operand, *output], settings=settings | {"operand": operand})


def _checked_sizes(batch: list[Any], lengths: list[Any]) -> tuple[list[int], list[int]]:
    for name, sizes in (("batch", batch), ("lengths", lengths)):
        if len(sizes) > _MAX_SIZES or not all(type(size) is int and size >= 0 for size in sizes):
            raise HloVizError(f"{name} takes up to {_MAX_SIZES} whole numbers from 0 up, not {sizes}")
    if not lengths:
        raise HloVizError("lengths needs a size for each dimension to transform, as in 16 or 4x8")
    if (count := math.prod(size or 1 for size in (*batch, *lengths))) > MAX_ELEMENTS:
        raise HloVizError(
            f"batch {batch} and lengths {lengths} make {count:,} points; the lab runs up to {MAX_ELEMENTS:,}"
        )
    return batch, lengths


def _program(kind: str, batch: list[int], lengths: list[int], real: str, form: str) -> str:
    full, half, complex = [*batch, *lengths], [*batch, *half_spectrum(lengths)], f"complex<{real}>"
    if kind in ("RFFT", "IRFFT"):
        signal, spectrum = (full, real), (half, complex)
    else:
        signal = spectrum = full, complex
    sides = (spectrum, signal) if kind.startswith("I") else (signal, spectrum)
    input, output = (_shape_and_element(*side, form) for side in sides)
    # StableHLO's verifier would refuse the last two before the pass could say why it declines them.
    if form in ("buffers", "column-major") or real == "f16" or len(lengths) > 3:
        length = f"dense<{lengths}> : tensor<{len(lengths)}xi64>"
        return f"""func.func @main(%input: memref<{input}>, %output: memref<{output}>) {{
          "lmhlo.fft"(%input, %output) {{fft_length = {length}, fft_type = #mhlo<fft_type {kind}>}}
              : (memref<{input}>, memref<{output}>) -> ()
          return
        }}"""
    return f"""func.func @main(%x: tensor<{input}>) -> tensor<{output}> {{
      %y = stablehlo.fft %x, type = {kind}, length = {lengths} : (tensor<{input}>) -> tensor<{output}>
      return %y : tensor<{output}>
    }}"""


def _shape_and_element(shape: list[int], element: str, form: str) -> str:
    first = "?" if form == "dynamic shape" else shape[0]
    text = "x".join(map(str, (first, *shape[1:], element)))
    if form != "column-major":
        return text
    return f"{text}, strided<{[math.prod(shape[:axis]) or 1 for axis in range(len(shape))]}>"
