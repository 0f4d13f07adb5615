"""The GPU device: cuFFT and cuBLAS, through CuPy. It works on CuPy's current device."""

from collections import OrderedDict
from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import HloVizError
from .device import Buffer, FftHandle
from .spec import FftSpec

MAX_PLANS = 16
MAX_KEPT_WORKSPACE = 2**30


class CupyDevice:
    is_gpu = True

    def __init__(self, cupy: Any, cufft: Any, cublas: Any) -> None:
        self.cupy, self._cufft, self._cublas = cupy, cufft, cublas
        self._plans: OrderedDict[tuple[FftSpec, int, int], FftHandle] = OrderedDict()
        self._lock = Lock()

    @property
    def name(self) -> str:
        runtime = self.cupy.cuda.runtime
        return f"gpu ({runtime.getDeviceProperties(runtime.getDevice())['name'].decode()})"

    def stream(self) -> Any:
        """The caller's own, so that our work is ordered with whatever made their arrays."""
        return self.cupy.cuda.get_current_stream()

    def upload(self, array: NDArray[Any], *, with_contents: bool = True) -> Buffer:
        buffer = self.cupy.empty(array.size, array.dtype)
        if with_contents:
            buffer.set(np.ascontiguousarray(array).reshape(-1))
        return buffer

    def download(self, buffer: Buffer) -> NDArray[Any]:
        return np.asarray(buffer.get())

    def plan(self, spec: FftSpec) -> FftHandle:
        if spec.batch == 0:
            return FftHandle(spec, workspace_size=0)
        # A plan owns its workspace, so two streams must not share one.
        key = spec, self.cupy.cuda.runtime.getDevice(), self.stream().ptr
        with self._lock:
            handle = self._plans.get(key)
            if handle is None:
                handle = self._plans[key] = self._make_plan(spec)
                self._forget_old_plans()
            self._plans.move_to_end(key)
        return handle

    def execute(
        self, stream: Any, handle: FftHandle, source: Buffer, target: Buffer, is_inverse: bool
    ) -> None:
        spec = handle.spec
        alignment = spec.complex_dtype.itemsize
        if target.data.ptr % alignment:
            raise HloVizError(
                f"cuFFT needs its output at a multiple of {alignment} bytes: pass a fresh array"
            )
        # The real transforms have one direction each, whatever the op says.
        is_inverse = spec.is_to_real or (is_inverse and not spec.is_from_real)
        with stream:
            # Complex-to-real may destroy its input, even out of place.
            if spec.is_to_real or source.data.ptr % alignment or _overlap(source, target):
                source = self.copy(source)
            handle.native.fft(
                source, target, self._cufft.CUFFT_INVERSE if is_inverse else self._cufft.CUFFT_FORWARD
            )

    def scale(self, stream: Any, reals: Buffer, count: int, alpha: Any, stride: int) -> None:
        with stream:
            if stride == 1:
                self._cublas.scal(alpha, reals[:count])
            else:  # CuPy's scal would ignore the stride.
                reals[: count * stride : stride] *= alpha

    def stopwatch(self) -> Callable[[], float]:
        stream = self.stream()
        start = stream.record()

        def stop() -> float:
            end = stream.record()
            end.synchronize()
            return float(self.cupy.cuda.get_elapsed_time(start, end)) / 1000

        return stop

    def copy(self, array: Any) -> Any:
        """Of a contiguous array. `array.copy()` may compile a kernel, which needs more of CUDA than we do."""
        copy = self.cupy.empty(array.shape, array.dtype)
        copy.data.copy_from_device_async(array.data, array.nbytes, self.stream())
        return copy

    def _make_plan(self, spec: FftSpec) -> FftHandle:
        # No public CuPy call takes strides, and of its plan classes only this one is 64-bit.
        native = self._cufft.XtPlanNd(
            spec.dims,
            *spec.input.for_cufft,
            spec.input.dtype,
            *spec.output.for_cufft,
            spec.output.dtype,
            spec.batch,
            spec.complex_dtype,
            order="C",
            last_axis=-1,
            last_size=None,
        )
        return FftHandle(spec, native.work_area.mem.size, native)

    def _forget_old_plans(self) -> None:
        plans = self._plans
        while len(plans) > MAX_PLANS or (
            len(plans) > 1
            and sum(handle.workspace_size or 0 for handle in plans.values()) > MAX_KEPT_WORKSPACE
        ):
            plans.popitem(last=False)


def _overlap(a: Buffer, b: Buffer) -> bool:
    return bool(a.data.ptr < b.data.ptr + b.nbytes and b.data.ptr < a.data.ptr + a.nbytes)
