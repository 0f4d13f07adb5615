"""Turns "auto", "cpu" or "gpu" into a device, and says what is missing when there is no GPU."""

from functools import cache
from typing import Any

import numpy as np

from ...errors import HloVizError
from .cupy_device import CupyDevice
from .device import Device
from .numpy_device import NumpyDevice
from .spec import FftSpec

DEVICES = ("auto", "cpu", "gpu")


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
        raise HloVizError(f'device="gpu" is not available: {found}')
    return found


def why_no_gpu() -> str | None:
    """None if a GPU works."""
    found = find_gpu()
    return found if isinstance(found, str) else None


@cache
def find_gpu() -> CupyDevice | str:
    """The GPU, or what is missing. A broken CuPy can raise anything, and must not break the CPU route."""
    try:
        import cupy
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return (
                "the CuPy package is not installed. In hlo_viz's folder, run "
                'pip install ".[gpu]" for CUDA 12, or pip install ".[gpu-cuda13]" for CUDA 13'
            )
        return f"the CuPy package fails to import ({_brief(error)}). Reinstall it, for one CUDA version only"
    missing = []
    try:
        if cupy.cuda.runtime.getDeviceCount() == 0:
            missing.append("the NVIDIA driver sees no GPU")
    except Exception as error:
        problem = (
            "sees no GPU" if "cudaErrorNoDevice" in str(error) else "is missing, or too old for this CuPy"
        )
        missing.append(f"the NVIDIA driver {problem} ({_brief(error)})")
    try:
        # In this form CuPy first finds the libraries that pip installed; `import cupy.cuda.cufft` does not.
        from cupy import cublas
        from cupy.cuda import cufft
    except Exception as error:
        missing.append(
            f"the CUDA libraries cuFFT and cuBLAS can't be loaded ({_brief(error)}). "
            'Install the CUDA Toolkit, or run pip install "cupy-cuda12x[ctk]" '
            '("cupy-cuda13x[ctk]" for CUDA 13)'
        )
    return "; and ".join(missing) or _try_out(cupy, cufft, cublas)


def _try_out(cupy: Any, cufft: Any, cublas: Any) -> CupyDevice | str:
    """Everything may load and still not work, as on a card that this CUDA no longer supports."""
    device = CupyDevice(cupy, cufft, cublas)
    impulse = np.array([1, 0, 0, 0], np.complex64)
    try:
        source, target = device.upload(impulse), device.upload(impulse, with_contents=False)
        plan = device.plan(FftSpec("CUFFT_C2C", 1, (4,), (4, 1), (4, 1)))
        device.execute(device.stream(), plan, source, target, is_inverse=False)
        device.scale(device.stream(), target.view(np.float32), 8, np.float32(0.5), 1)
        result = device.download(target)
    except Exception as error:
        return f"the GPU failed a 4-point trial FFT ({_brief(error)})"
    return device if np.allclose(result, 0.5) else f"the GPU got a 4-point trial FFT wrong: {result}"


def _brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
