"""One run's use of a device: which one, and which of the program's buffers are on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..interpreter import Interpreter
from .choice import open_device
from .device import Buffer, Device
from .spec import FftSpec, hermitian_part


@dataclass
class _Mirror:
    host: NDArray[Any]
    buffer: Buffer
    is_newer: bool = False


class Session:
    """One run's device and buffers. A memref is a NumPy array, mirrored on the device until `settle`."""

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted
        self.has_computed = False
        # Whether nothing reads the host's arrays before the enclosing streamify ends.
        self.may_defer = False
        # Called between an op's transfers and its work, so that a profile can time the work alone.
        self.on_staged: Callable[[], None] = lambda: None
        self._mirrors: dict[int, _Mirror] = {}

    @cached_property
    def device(self) -> Device:
        return open_device(self.wanted)

    def input(self, spec: FftSpec, memref: NDArray[Any]) -> Buffer:
        """The device's buffer for a plan's input.

        Complex-to-real may destroy its input, so a GPU gets a copy that nothing else reads.
        """
        if spec.is_to_real and self.device.is_gpu:
            self.settle()
            return self.device.upload(hermitian_part(spec, memref))
        return self._mirror(memref, True).buffer

    def output(self, memref: NDArray[Any], *, is_overwritten: bool = False) -> Buffer:
        mirror = self._mirror(memref, not is_overwritten)
        mirror.is_newer = True
        return mirror.buffer

    def computed(self) -> None:
        self.has_computed = True
        if not self.may_defer:
            self.settle()

    def settle(self) -> None:
        """Bring what the device wrote back to the host, and let go of its memory."""
        mirrors, self._mirrors = self._mirrors, {}
        for mirror in mirrors.values():
            if mirror.is_newer:
                contents = self.device.download(mirror.buffer)
                if not np.may_share_memory(contents, mirror.host):
                    mirror.host[...] = contents.reshape(mirror.host.shape)

    def abandon(self) -> None:
        """Forgets the mirrors, which may hold anything after a failure."""
        self._mirrors = {}

    def snapshot(self, memref: NDArray[Any]) -> NDArray[Any]:
        """A host copy of what the memref holds now."""
        mirror = self._mirrors.get(id(memref))
        newest = self.device.download(mirror.buffer) if mirror and mirror.is_newer else memref
        return np.array(newest).reshape(memref.shape)

    def _mirror(self, host: NDArray[Any], with_contents: bool) -> _Mirror:
        if id(host) not in self._mirrors:
            if any(np.may_share_memory(host, other.host) for other in self._mirrors.values()):
                self.settle()  # Two mirrors of the same memory would drift apart.
            self._mirrors[id(host)] = _Mirror(host, self.device.upload(host, with_contents=with_contents))
        return self._mirrors[id(host)]


def session_of(interpreter: Interpreter) -> Session:
    session: Session = interpreter.state.setdefault("gpu", Session(interpreter.device))
    return session


def device_used(interpreter: Interpreter) -> str:
    """The GPU, as "gpu (its name)", if cuFFT or cuBLAS did any of this run's work. Otherwise "cpu"."""
    session = session_of(interpreter)
    return session.device.name if session.has_computed else "cpu"
