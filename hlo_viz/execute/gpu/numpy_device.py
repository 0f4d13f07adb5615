"""The CPU device: NumPy, held to cuFFT's contract, so that a wrong lowering gives a wrong answer here too."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .device import Buffer, FftHandle
from .spec import FftSpec


class NumpyDevice:
    is_gpu = False
    name = "cpu"

    def upload(self, array: NDArray[Any], *, with_contents: bool = True) -> Buffer:
        return np.ascontiguousarray(array).reshape(-1)

    def download(self, buffer: Buffer) -> NDArray[Any]:
        return np.asarray(buffer)

    def plan(self, spec: FftSpec) -> FftHandle:
        return FftHandle(spec, workspace_size=None)

    def execute(self, handle: FftHandle, source: Buffer, target: Buffer, is_inverse: bool) -> None:
        spec = handle.spec
        signal, axes = spec.input.view(source), range(1, len(spec.dims) + 1)
        # norm="forward" moves the 1/n to the forward transform, which leaves the inverse as cuFFT's is.
        result: NDArray[Any]
        if spec.is_from_real:
            result = np.fft.rfftn(signal, spec.dims, axes)
        elif spec.is_to_real:
            result = np.fft.irfftn(signal, spec.dims, axes, norm="forward")
        elif is_inverse:
            result = np.fft.ifftn(signal, spec.dims, axes, norm="forward")
        else:
            result = np.fft.fftn(signal, spec.dims, axes)
        spec.output.view(target)[...] = result

    def scale(self, reals: Buffer, count: int, alpha: Any, stride: int) -> None:
        reals[: count * stride : stride] *= alpha

    def stopwatch(self) -> Callable[[], float]:
        start = perf_counter()
        return lambda: perf_counter() - start
