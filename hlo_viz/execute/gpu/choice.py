"""Turns "auto", "cpu" or "gpu" into a device, and says what is missing when there is no GPU."""

from functools import cache
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...options import advice
from .cupy_device import CupyDevice
from .device import Device
from .numpy_device import NumpyDevice
from .spec import FftSpec

DEVICES = ("auto", "cpu", "gpu")
# What the gpu extras ask for. Only from CuPy 14 on does [ctk] exist, and bring cuFFT and cuBLAS.
_INSTALL = (
    'pip install "cupy-cuda12x[ctk]>=14,<15" for CUDA 12, '
    'or pip install "cupy-cuda13x[ctk]>=14,<15" for CUDA 13'
)


def validate_device(device: str) -> None:
    """Raises for an unknown name, and for "gpu" where none works. Only "gpu" imports CuPy."""
    if not isinstance(device, str) or device not in DEVICES:
        raise HloVizError(f'there is no device {device!r}: use "auto", "cpu" or "gpu"')
    if device == "gpu":
        open_gpu()


def open_device(device: str) -> Device:
    validate_device(device)
    found = None if device == "cpu" else find_gpu()
    return found if isinstance(found, CupyDevice) else NumpyDevice()


def open_gpu() -> CupyDevice:
    found = find_gpu()
    if isinstance(found, str):
        find_gpu.cache_clear()  # What was missing may be installed before the next call.
        raise HloVizError(f"{advice('{}', 'the GPU', device='gpu')} is not available: {found}")
    return found


def why_no_gpu() -> str | None:
    """What is missing, or None if a GPU works."""
    found = find_gpu()
    return found if isinstance(found, str) else None


@cache
def find_gpu() -> CupyDevice | str:
    """The GPU, or what is missing. A broken CuPy can raise anything, and must not break the CPU route."""
    try:
        import cupy
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return f"the CuPy package is not installed. Run {_INSTALL}"
        return f"the CuPy package fails to import ({_brief(error)}). Reinstall it, for one CUDA version only"
    lack = _what_the_driver_lacks(cupy.cuda.runtime)
    try:
        # In this form CuPy first finds the libraries that pip installed; `import cupy.cuda.cufft` does not.
        from cupy import cublas
        from cupy.cuda import cufft
    except Exception as error:
        libraries = f"the CUDA libraries cuFFT and cuBLAS can't be loaded ({_brief(error)}). Run {_INSTALL}"
        return f"{lack}; and {libraries}" if lack else libraries
    if lack:
        return f"CuPy {cupy.__version__} finds cuFFT and cuBLAS; the only problem is that {lack}"
    return _try_out(cupy, cufft, cublas)


def _what_the_driver_lacks(runtime: Any) -> str | None:
    try:
        # With no driver this is 0, where every other call says that the driver is too old.
        if not runtime.driverGetVersion():
            return "the NVIDIA driver is missing"
        return None if runtime.getDeviceCount() else "the NVIDIA driver sees no GPU"
    except Exception as error:
        if "cudaErrorNoDevice" in str(error):
            return "the NVIDIA driver sees no GPU"
        problem = "is too old for this CuPy" if "cudaErrorInsufficientDriver" in str(error) else "fails"
        return f"the NVIDIA driver {problem} ({_brief(error)})"


def _try_out(cupy: Any, cufft: Any, cublas: Any) -> CupyDevice | str:
    """The GPU if it passes a trial FFT, or else what went wrong. CUDA may load and not support the card."""
    device = CupyDevice(cupy, cufft, cublas)
    impulse = np.array([1, 0, 0, 0], np.complex64)
    try:
        source, target = device.upload(impulse), device.upload(impulse, with_contents=False)
        plan = device.plan(FftSpec("CUFFT_C2C", 1, (4,), (4, 1), (4, 1)))
        device.execute(plan, source, target, is_inverse=False)
        device.scale(target.view(np.float32), 8, np.float32(0.5), 1)
        result = device.download(target)
    except Exception as error:
        return f"the GPU failed a 4-point trial FFT ({_brief(error)})"
    return device if np.allclose(result, 0.5) else f"the GPU got a 4-point trial FFT wrong: {result}"


def _brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
