"""From a JAX function to a Module."""

from collections.abc import Callable
from typing import Any

from ..ir import Module
from .jit_call import lower_call
from .large_constants import generic_text_and_blobs
from .reading.lifting import lift
from .reading.limits import require_size
from .reading.naming import Source


def from_jax(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Module:
    """The StableHLO that `jax.jit` makes of `function` for arguments of these shapes and types.

    `main` takes every leaf of the arguments, used or not: positional ones, then keywords by name.
    """
    call = lower_call(function, args, kwargs, "from_jax", keep_unused=True)
    generic, blobs = generic_text_and_blobs(call.lowered.compiler_ir())
    require_size(len(generic), f"the program of {call.name}")
    module, _ = lift(generic, Source("", call.name), blobs=blobs)
    return call.attached_to(module)
