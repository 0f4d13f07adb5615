"""XLA's CPU back end: for the ops that the interpreter has no NumPy function for."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

import jax
import numpy as np
from jax.extend import backend
from jax.extend.mlir import refine_polymorphic_shapes
from jaxlib import xla_client
from numpy.typing import NDArray

from ..errors import HloVizError
from .jax_internals import bind_lapack
from .worker import WorkerLost, WorkerStopped, run_isolated

T = TypeVar("T")
XLA_SECONDS = 3600
_SECONDS_AFTER_A_CRASH = 60


@cache
def cpu_devices(count: int) -> list[Any]:
    """CPU devices of our own.

    Asking JAX for its "cpu" starts every back end, a GPU's too, and fails if JAX_PLATFORMS leaves it out.
    """
    client: Any = xla_client.make_cpu_client(num_devices=count)
    return list(client.devices())


def cpu_device() -> Any:
    return cpu_devices(1)[0]


def is_key(array: Any) -> bool:
    return isinstance(array, jax.Array) and jax.numpy.issubdtype(array.dtype, jax.dtypes.prng_key)


def without_key_type(array: Any) -> Any:
    """The array, or for one of JAX's random keys, the integers that a program takes in its place."""
    return jax.random.key_data(array) if is_key(array) else array


def compile_here(code: str | bytes, devices: list[Any], options: Any) -> Any:
    """XLA's executable, made in this process."""
    if b"lapack_" in (code.encode() if isinstance(code, str) else code):
        bind_lapack()
    with compiling():
        return devices[0].client.compile_and_load(code, devices, options)


@contextmanager
def compiling() -> Iterator[None]:
    """Turns what XLA raises into our error."""
    try:
        yield
    except Exception as error:
        raise HloVizError(f"XLA can't compile it: {str(error).strip()[:300]}") from None


class CpuProgram:
    """`@main` of a StableHLO program, as a function of NumPy arrays.

    With `infers_shapes`, dynamic sizes are first worked out from the arguments' types and the constants.
    """

    def __init__(self, text: str, infers_shapes: bool = False) -> None:
        with compiling():
            code = refine_polymorphic_shapes(text.encode(), True, True) if infers_shapes else text
        self._compiled = compile_here(code, [cpu_device()], backend.get_compile_options(1, 1))

    @property
    def result_bytes(self) -> int:
        return int(self._compiled.get_compiled_memory_stats().output_size_in_bytes)

    def __call__(self, *arrays: Any) -> list[NDArray[Any]]:
        with jax.enable_x64(True):
            results = self._compiled.execute([jax.device_put(np.asarray(x), cpu_device()) for x in arrays])
            return [np.array(result) for result in results]


class CrashGuard:
    """Runs one program's jobs in the worker, where each crash costs a new process.

    A job that loses its worker gets a second one, as the first may have been killed from outside.
    If it loses that too, the program's jobs are refused for a while.
    """

    def __init__(self) -> None:
        self._crash, self._refused_until = "", 0.0

    def run(self, job: Callable[..., T], *arguments: Any, seconds: float = XLA_SECONDS) -> T:
        if time.monotonic() >= self._refused_until:
            for _ in range(2):
                try:
                    return run_isolated(job, *arguments, seconds=seconds)
                except WorkerLost as error:
                    self._crash = f"XLA {error}"
                    if isinstance(error, WorkerStopped):
                        break
            self._refused_until = time.monotonic() + _SECONDS_AFTER_A_CRASH
        raise HloVizError(self._crash)


class IsolatedProgram:
    """A `CpuProgram` in the worker process. XLA aborts on some valid ops, and LAPACK trusts its types."""

    def __init__(self, text: str, infers_shapes: bool) -> None:
        self._source, self._guard = (text, infers_shapes), CrashGuard()

    @cached_property
    def result_bytes(self) -> int:
        return self._guard.run(_result_bytes, self._source)

    def __call__(self, *arrays: Any) -> list[NDArray[Any]]:
        return self._guard.run(_execute, self._source, *arrays)


compile_for_cpu = lru_cache(maxsize=1024)(IsolatedProgram)
_compiled_here = lru_cache(maxsize=1024)(CpuProgram)


def _result_bytes(source: tuple[str, bool]) -> int:
    return _compiled_here(*source).result_bytes


def _execute(source: tuple[str, bool], *arrays: Any) -> list[NDArray[Any]]:
    return _compiled_here(*source)(*arrays)
