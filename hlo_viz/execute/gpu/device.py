"""What the runtime ops need from a device."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from .spec import FftSpec

# A flat, contiguous array in the device's memory.
Buffer = Any


@dataclass(frozen=True)
class FftHandle:
    """A device's plan for an FFT. `workspace_size` is in bytes, and None where there is no cuFFT to ask."""

    spec: FftSpec
    workspace_size: int | None
    native: Any = None


class Device(Protocol):
    """What runs the FFT ops, in the order asked. Callers have checked the buffers' types and sizes."""

    is_gpu: bool

    @property
    def name(self) -> str: ...

    def upload(self, array: NDArray[Any], *, with_contents: bool = True) -> Buffer: ...

    def download(self, buffer: Buffer) -> NDArray[Any]: ...

    def plan(self, spec: FftSpec) -> FftHandle: ...

    def execute(self, handle: FftHandle, source: Buffer, target: Buffer, is_inverse: bool) -> None:
        """Runs a plan. An inverse is not normalised. On a GPU, complex-to-real may destroy `source`."""

    def scale(self, reals: Buffer, count: int, alpha: Any, stride: int) -> None: ...

    def stopwatch(self) -> Callable[[], float]:
        """Start timing. The function returned waits for the work since then, and gives its seconds."""
