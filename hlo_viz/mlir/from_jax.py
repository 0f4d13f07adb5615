"""From a JAX function to a Module."""

from collections.abc import Callable
from typing import Any

import jax

from ..errors import HloVizError
from ..ir import Module
from .reading import read_text


def from_jax(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Module:
    """The StableHLO that `jax.jit` makes of `function` for arguments of these shapes and types."""
    name = getattr(function, "__name__", type(function).__name__)
    try:
        # Constants made while tracing would otherwise land on the GPU and make JAX reserve its memory.
        with jax.default_device("cpu"):
            jitted = function if hasattr(function, "trace") else jax.jit(function, keep_unused=True)
            lowered = jitted.trace(*args, **kwargs).lower(lowering_platforms=("cpu",))
    except Exception as error:
        raise HloVizError(f"JAX can't trace {name}: {type(error).__name__}: {error}") from error
    return read_text(lowered.as_text(debug_info=True), name)
