"""FFT programs, with an operand and NumPy's answer for it."""

from typing import NamedTuple

import numpy as np

import hlo_viz as viz
from hlo_viz.ir.types import element_name, memref, tensor
from hlo_viz.passes.fft import lower_fft_to_gpu

KINDS = ("FFT", "IFFT", "RFFT", "IRFFT")
# Batch shape and lengths: every rank, odd sizes, and length 1 in each position.
SHAPES = [
    ((), (8,)),
    ((2, 3), (7,)),
    ((2,), (3, 6)),
    ((3,), (4, 5)),
    ((2,), (2, 3, 4)),
    ((), (3, 2, 5)),
    ((3,), (1,)),
    ((2,), (1, 4)),
    ((2,), (4, 1)),
    ((), (3, 1, 2)),
]


def lower(program):
    module = viz.parse(program) if isinstance(program, str) else program
    return viz.trace(module, lower_fft_to_gpu()).result


def tensor_program(kind, length, operand, result):
    return f"""
        func.func @main(%x: {operand}) -> {result} {{
          %y = stablehlo.fft %x, type = {kind}, length = {list(length)} : ({operand}) -> {result}
          return %y : {result}
        }}"""


def buffer_program(kind, length, input, output):
    return f"""
        func.func @main(%in: {input}, %out: {output}) {{
          "lmhlo.fft"(%in, %out) {{fft_length = dense<{list(length) or ""}> : tensor<{len(length)}xi64>,
              fft_type = #mhlo<fft_type {kind}>}} : ({input}, {output}) -> ()
          return
        }}"""


class Case(NamedTuple):
    kind: str
    length: tuple
    x: np.ndarray
    want: np.ndarray

    def _types(self, make):
        return [make(array.shape, element_name(array.dtype)) for array in (self.x, self.want)]

    @property
    def on_tensors(self):
        return tensor_program(self.kind, self.length, *self._types(tensor))

    @property
    def on_buffers(self):
        return buffer_program(self.kind, self.length, *self._types(memref))

    def check(self, got):
        assert (got.shape, got.dtype) == (self.want.shape, self.want.dtype)
        tolerance = 100 * np.finfo(got.dtype).eps * np.abs(self.want).max(initial=0)
        np.testing.assert_allclose(got, self.want, rtol=0, atol=tolerance)


def case(kind, batch, length, double=False, hermitian=True):
    real, complex_ = (np.float64, np.complex128) if double else (np.float32, np.complex64)
    random, axes = np.random.default_rng(0), range(-len(length), 0)
    signal = random.normal(size=(*batch, *length))
    x = np.fft.rfftn(signal, length, axes) if kind == "IRFFT" else signal
    if kind in ("FFT", "IFFT") or (kind == "IRFFT" and not hermitian):
        x = x + 1j * random.normal(size=x.shape)
    x = x.astype(real if kind == "RFFT" else complex_)
    exact = getattr(np.fft, f"{kind.lower()}n")(x.astype(np.result_type(x, np.float64)), length, axes)
    return Case(kind, length, x, exact.astype(real if kind == "IRFFT" else complex_))
