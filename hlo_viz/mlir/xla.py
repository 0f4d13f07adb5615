"""XLA's CPU back end, for the ops that the interpreter has no NumPy function for."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any

import jax
import numpy as np
from jax.extend import backend
from numpy.typing import NDArray

from ..errors import HloVizError


@lru_cache(maxsize=1024)
def compile_for_cpu(text: str) -> Callable[..., list[NDArray[Any]]]:
    """`@main` of a StableHLO program, as a function of NumPy arrays."""
    if '"lapack_' in text:
        # JAX binds these kernels only when it emits a call itself, and an unbound one is a null pointer.
        import_module("jaxlib.cpu._lapack").initialize()
    client: Any = backend.get_backend("cpu")
    device = client.devices()[0]
    try:
        program = client.compile_and_load(text, [device], backend.get_compile_options(1, 1))
    except Exception as error:
        raise HloVizError(f"XLA can't compile it: {str(error).strip()[:300]}") from None

    def execute(*arrays: Any) -> list[NDArray[Any]]:
        with jax.enable_x64(True):
            results = program.execute([jax.device_put(np.asarray(array), device) for array in arrays])
            return [np.array(result) for result in results]

    return execute
