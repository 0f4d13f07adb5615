"""The GPU device: cuFFT and cuBLAS, through CuPy.

Every copy and call goes to the calling thread's current device and stream, which orders them. No stream is
ever entered here: leaving `with stream:` makes CuPy forget one that the caller chose with `Stream.use()`.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .device import Buffer, FftHandle
from .spec import FftSpec

MAX_PLANS = 16
MAX_KEPT_WORKSPACE = 2**30


class _PlanCache(threading.local):
    """The plans used last. Each thread has its own, because cuFFT lets no two threads run one plan."""

    def __init__(self) -> None:
        self._handles: OrderedDict[Hashable, FftHandle] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], FftHandle]) -> FftHandle:
        handles = self._handles
        if key not in handles:
            handles[key] = make()
            while len(handles) > MAX_PLANS or (len(handles) > 1 and self._workspace > MAX_KEPT_WORKSPACE):
                handles.popitem(last=False)
        handles.move_to_end(key)
        return handles[key]

    @property
    def _workspace(self) -> int:
        return sum(handle.workspace_size or 0 for handle in self._handles.values())


class CupyDevice:
    is_gpu = True

    def __init__(self, cupy: Any, cufft: Any, cublas: Any) -> None:
        self.cupy, self._cufft, self._cublas = cupy, cufft, cublas
        self._plans = _PlanCache()

    @property
    def name(self) -> str:
        runtime = self.cupy.cuda.runtime
        return f"gpu ({runtime.getDeviceProperties(runtime.getDevice())['name'].decode()})"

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
        key = spec, self.cupy.cuda.runtime.getDevice(), self.cupy.cuda.get_current_stream().ptr
        return self._plans.get(key, lambda: self._make_plan(spec))

    def execute(self, handle: FftHandle, source: Buffer, target: Buffer, is_inverse: bool) -> None:
        spec = handle.spec
        # The real transforms have one direction each, whatever the op says.
        is_inverse = spec.is_to_real or (is_inverse and not spec.is_from_real)
        direction = self._cufft.CUFFT_INVERSE if is_inverse else self._cufft.CUFFT_FORWARD
        handle.native.fft(self.copy(source) if _overlap(source, target) else source, target, direction)

    def scale(self, reals: Buffer, count: int, alpha: Any, stride: int) -> None:
        if stride == 1:
            self._cublas.scal(alpha, reals[:count])
        else:  # CuPy's scal would ignore the stride.
            reals[: count * stride : stride] *= alpha

    def stopwatch(self) -> Callable[[], float]:
        stream = self.cupy.cuda.get_current_stream()
        start = stream.record()

        def stop() -> float:
            end = stream.record()
            end.synchronize()
            return float(self.cupy.cuda.get_elapsed_time(start, end)) / 1000

        return stop

    def copy(self, array: Any) -> Any:
        """A copy of a contiguous array. `array.copy()` may compile a kernel, which needs more of CUDA."""
        copy = self.cupy.empty(array.shape, array.dtype)
        copy.data.copy_from_device_async(array.data, array.nbytes)
        return copy

    def _make_plan(self, spec: FftSpec) -> FftHandle:
        # No public CuPy call takes strides, and of its plan classes only this one is 64-bit. CuPy calls it
        # experimental, so the gpu extras stop short of CuPy 15.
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


def _overlap(a: Buffer, b: Buffer) -> bool:
    return bool(a.data.ptr < b.data.ptr + b.nbytes and b.data.ptr < a.data.ptr + a.nbytes)
