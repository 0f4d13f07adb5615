"""A strict stand-in for the few CuPy calls that the GPU device makes. It computes on the CPU.

It is as unforgiving as the real thing may be: new memory is garbage, a complex-to-real transform
destroys its input and gives NaN for one that is not Hermitian, and arrays don't mix with NumPy's.
A plan serves one thread, and `fake_cuda` watches the streams.
"""

import sys
import threading
from contextlib import contextmanager
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

from hlo_viz.execute.gpu.choice import find_gpu
from tests.support.fake_cuda import DEVICES, Allocation, Cuda, Race, get_elapsed_time

NAME = "fake CuPy, not a GPU"
FORWARD, INVERSE = -1, 1


class Pointer:
    def __init__(self, cupy, memory, allocation):
        self.cupy, self.memory, self.allocation, self.ptr = cupy, memory, allocation, memory.ctypes.data

    def copy_from_device_async(self, src, size, stream=None):
        assert isinstance(src, Pointer) and size == src.memory.nbytes == self.memory.nbytes
        self.cupy.launch("copy", reads=[src], writes=[self], stream=stream)
        self.memory[...] = src.memory


class Array:
    __array_ufunc__ = None

    def __init__(self, cupy, memory, allocation):
        self.cupy, self.memory, self.allocation = cupy, memory, allocation
        self.shape, self.dtype, self.flags = memory.shape, memory.dtype, memory.flags
        self.size, self.nbytes, self.data = memory.size, memory.nbytes, Pointer(cupy, memory, allocation)
        self.device = SimpleNamespace(id=allocation.device)

    def __array__(self, *args, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __getitem__(self, index):
        return Array(self.cupy, self.memory[index], self.allocation)

    def __setitem__(self, index, value):
        self.cupy.launch("assign", reads=[value], writes=[self])
        self.memory[index] = value.memory

    def __imul__(self, number):
        self.cupy.launch("multiply", writes=[self])
        self.memory *= number
        return self

    def reshape(self, *shape):
        return Array(self.cupy, self.memory.reshape(*shape), self.allocation)

    def view(self, dtype):
        return Array(self.cupy, self.memory.view(dtype), self.allocation)

    def set(self, arr):
        """Copies from the host, and does not wait."""
        assert type(arr) is np.ndarray and (arr.shape, arr.dtype) == (self.shape, self.dtype)
        self.cupy.launch("upload", writes=[self])
        self.memory[...] = arr

    def get(self):
        """Copies to the host, and waits for the current stream alone."""
        self.cupy.launch("download", reads=[self])
        self.cupy.cuda.get_current_stream().synchronize()
        return self.memory.copy()


def offsets(batch, sizes, embed, stride, dist):
    """The addressing of cuFFT's advanced data layout."""
    first, *indices = np.indices((batch, *sizes))
    within = 0
    for index, stored in zip(indices, embed, strict=True):
        within = within * stored + index
    return first * dist + within * stride


class Plan:
    def __init__(self, cupy, shape, inembed, istride, idist, idtype, onembed, ostride, odist, odtype, batch,
                 edtype, *, order, last_axis, last_size):  # fmt: skip
        assert all(type(n) is int and n > 0 for n in (*shape, *inembed, *onembed, istride, ostride, batch))
        assert 1 <= len(shape) <= 3 and edtype == np.result_type(idtype, odtype) and edtype.kind == "c"
        half = (*shape[:-1], shape[-1] // 2 + 1)
        self.reads = offsets(batch, half if odtype.kind == "f" else shape, inembed, istride, idist)
        self.writes = offsets(batch, half if idtype.kind == "f" else shape, onembed, ostride, odist)
        assert np.unique(self.writes).size == self.writes.size, "the output overlaps itself"
        self.cupy, self.shape, self.types, self.alignment = cupy, shape, (idtype, odtype), edtype.itemsize
        self.work_area = SimpleNamespace(mem=SimpleNamespace(size=cupy.workspace_size))
        self.allocation, self.thread = Allocation(cupy.cuda.runtime.getDevice()), None
        cupy.log.append("plan")
        cupy.plans.append((shape, inembed, istride, idist, onembed, ostride, odist, batch))

    def fft(self, a, out, direction):
        assert (a.dtype, out.dtype) == self.types and a.flags.c_contiguous and out.flags.c_contiguous
        assert a.data.ptr % self.alignment == out.data.ptr % self.alignment == 0
        self.thread = self.thread or threading.current_thread()
        if self.thread is not threading.current_thread():
            raise Race("two threads run one plan")
        self.cupy.launch("fft", reads=[a], writes=[out, self, *([a] if out.dtype.kind == "f" else [])])
        x, axes = a.memory.reshape(-1)[self.reads], range(1, len(self.shape) + 1)
        if a.dtype.kind == "f":
            assert direction == FORWARD
            y = np.fft.rfftn(x, self.shape, axes)
        elif out.dtype.kind == "f":
            assert direction == INVERSE
            y = np.fft.irfftn(x, self.shape, axes)
            is_hermitian = np.allclose(np.fft.rfftn(y, self.shape, axes), x, atol=1e-3)
            y = y * np.prod(self.shape) if is_hermitian else np.nan
            a.memory[...] = np.nan
        elif direction == INVERSE:
            y = np.fft.ifftn(x, self.shape, axes) * np.prod(self.shape)
        else:
            y = np.fft.fftn(x, self.shape, axes)
        out.memory.reshape(-1)[self.writes] = y


class FakeCupy(ModuleType):
    """A stand-in for CuPy.

    `log` lists plans, copies and work, `plans` each plan's layout, and `streams` where anything ran.
    """

    __version__ = "14.fake"
    ndarray = Array

    def __init__(self):
        super().__init__("cupy")
        self.log, self.plans, self.streams, self.workspace_size = [], [], [], 1024
        self.cublas = SimpleNamespace(scal=self._scal)
        self.cuda, state = ModuleType("cupy.cuda"), Cuda()
        self.cuda.get_current_stream = state.current_stream
        self.cuda.get_elapsed_time = get_elapsed_time
        self.cuda.Stream = state.new_stream
        self.cuda.runtime = SimpleNamespace(
            driverGetVersion=lambda: 12090,
            getDeviceCount=lambda: DEVICES,
            getDevice=lambda: state.thread.device,
            setDevice=state.set_device,
            getDeviceProperties=lambda device: {"name": NAME.encode()},
        )
        self.cuda.cufft = SimpleNamespace(
            XtPlanNd=lambda *args, **options: Plan(self, *args, **options),
            CUFFT_FORWARD=FORWARD,
            CUFFT_INVERSE=INVERSE,
        )

    def empty(self, shape, dtype):
        return Array(self, np.full(shape, np.nan, dtype), Allocation(self.cuda.runtime.getDevice()))

    def asarray(self, array):
        result = Array(self, np.array(array), Allocation(self.cuda.runtime.getDevice()))
        self.cuda.get_current_stream().launch("asarray", writes=[result.allocation])
        return result

    def launch(self, name, reads=(), writes=(), stream=None):
        stream = stream or self.cuda.get_current_stream()
        self.log.append(name)
        self.streams.append(stream.ptr)
        stream.launch(name, [each.allocation for each in reads], [each.allocation for each in writes])

    def _scal(self, a, x):
        assert x.memory.ndim == 1 and x.flags.c_contiguous and x.dtype.char in "fdFD"
        self.launch("scal", writes=[x])
        x.memory *= np.array(a, x.dtype)


@contextmanager
def imported_as_cupy(module):
    """`import cupy` gives `module` inside the `with`, or fails as if it were not installed for None."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", module)
        patch.setitem(sys.modules, "cupy.cuda", getattr(module, "cuda", None))
        patch.delitem(sys.modules, "cupy.cuda.cufft", raising=False)
        find_gpu.cache_clear()
        try:
            yield module
        finally:
            find_gpu.cache_clear()


@pytest.fixture
def cupy():
    """The fake, already past the trial FFT."""
    with imported_as_cupy(FakeCupy()) as fake:
        assert not isinstance(find_gpu(), str), find_gpu()
        for record in (fake.log, fake.plans, fake.streams):
            record.clear()
        yield fake
