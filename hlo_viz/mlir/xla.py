"""XLA's CPU back end: for the ops that the interpreter has no NumPy function for, and to be traced."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from importlib import import_module
from typing import Any, TypeVar

import jax
import numpy as np
from jax.extend import backend
from jax.extend.mlir import refine_polymorphic_shapes
from jaxlib import xla_client
from numpy.typing import NDArray

from ..errors import HloVizError
from .worker import WorkerLost, run_isolated

T = TypeVar("T")
_SECONDS = 3600


@cache
def cpu_device() -> Any:
    """A CPU device of our own.

    Asking JAX for its "cpu" starts every back end, a GPU's too, and fails if JAX_PLATFORMS leaves it out.
    """
    client: Any = xla_client.make_cpu_client(num_devices=1)
    return client.devices()[0]


def without_key_type(array: Any) -> Any:
    """A program takes one of JAX's random keys as the integers that it holds."""
    is_key = isinstance(array, jax.Array) and jax.numpy.issubdtype(array.dtype, jax.dtypes.prng_key)
    return jax.random.key_data(array) if is_key else array


class CpuProgram:
    """`@main` of a StableHLO program, as a function of NumPy arrays.

    With `infers_shapes`, dynamic sizes are first worked out from the arguments' types and the constants.
    With `dump_to`, XLA writes the program to that folder after each pass.
    """

    def __init__(self, text: str, infers_shapes: bool = False, dump_to: str | None = None) -> None:
        if '"lapack_' in text:
            # JAX binds these kernels only when it emits a call itself, and an unbound one is a null pointer.
            import_module("jaxlib.cpu._lapack").initialize()
        self._device = cpu_device()
        client = self._device.client
        options = backend.get_compile_options(1, 1)
        if dump_to:
            dumping = {"xla_dump_to": dump_to, "xla_dump_hlo_pass_re": ".*", "xla_dump_large_constants": True}
            options.env_option_overrides = [*dumping.items(), ("xla_dump_hlo_as_text", True)]
        try:
            code = refine_polymorphic_shapes(text.encode(), True, True) if infers_shapes else text
            self._compiled = client.compile_and_load(code, [self._device], options)
        except Exception as error:
            raise HloVizError(f"XLA can't compile it: {str(error).strip()[:300]}") from None

    @property
    def result_bytes(self) -> int:
        return int(self._compiled.get_compiled_memory_stats().output_size_in_bytes)

    def __call__(self, *arrays: Any) -> list[NDArray[Any]]:
        with jax.enable_x64(True):
            results = self._compiled.execute([jax.device_put(np.asarray(x), self._device) for x in arrays])
            return [np.array(result) for result in results]


class IsolatedProgram:
    """A `CpuProgram` in the worker process. XLA aborts on some valid ops, and LAPACK trusts its types."""

    def __init__(self, text: str, infers_shapes: bool) -> None:
        self._source, self._crash = (text, infers_shapes), ""

    @cached_property
    def result_bytes(self) -> int:
        return self._ask(_result_bytes)

    def __call__(self, *arrays: Any) -> list[NDArray[Any]]:
        return self._ask(_execute, *arrays)

    def _ask(self, job: Callable[..., T], *arrays: Any) -> T:
        if not self._crash:  # Each crash costs a new process, so there is only one.
            try:
                return run_isolated(job, self._source, *arrays, seconds=_SECONDS)
            except WorkerLost as error:
                self._crash = f"XLA {error}"
        raise HloVizError(self._crash)


compile_for_cpu = lru_cache(maxsize=1024)(IsolatedProgram)
_compiled_here = lru_cache(maxsize=1024)(CpuProgram)


def _result_bytes(source: tuple[str, bool]) -> int:
    return _compiled_here(*source).result_bytes


def _execute(source: tuple[str, bool], *arrays: Any) -> list[NDArray[Any]]:
    return _compiled_here(*source)(*arrays)
