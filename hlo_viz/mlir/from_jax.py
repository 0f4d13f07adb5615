"""From a JAX function to a Module."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..ir import Module, Type
from .jit_call import lower_call
from .large_constants import generic_text_and_blobs
from .reading.lifting import lift
from .reading.limits import require_size
from .reading.naming import ParsedText


def from_jax(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Module:
    """The StableHLO that `jax.jit` makes of `function` for arguments of these shapes and types.

    `main` takes every leaf of the arguments, used or not: positional ones, then keywords by name. An argument
    may be a `jax.ShapeDtypeStruct`. Arrays that the function closes over become constants. JAX narrows 64-bit
    arguments to 32 bits, except under `jax.enable_x64()`.
    """
    call = lower_call(function, args, kwargs, "from_jax", keep_unused=True)
    generic, blobs = generic_text_and_blobs(call.lowered.compiler_ir())
    require_size(len(generic), f"the program of {call.name}")
    module, _ = lift(generic, ParsedText("", call.name), blobs=blobs)
    return call.attached_to(module)


def opened_arguments(given: Sequence[Any], count: int) -> list[Any]:
    """The arguments of a function that takes `count` arrays, with their pytrees opened."""
    has_trees = len(given) != count or any(isinstance(each, dict) for each in given)
    return jax.tree.leaves(given) if has_trees else list(given)


def as_traced_arguments(given: Sequence[Any], types: Sequence[Type]) -> list[Any]:
    """Arguments as `from_jax` takes them: pytrees are opened, and 64-bit arrays are narrowed as jit does."""
    leaves = opened_arguments(given, len(types))
    if len(leaves) != len(types):
        return list(given)
    return [
        x.astype(type.dtype) if _is_narrowed(x, type) else x for x, type in zip(leaves, types, strict=True)
    ]


def _is_narrowed(x: Any, type: Type) -> bool:
    if not isinstance(x, np.ndarray | np.generic) or not type.has_dtype:
        return False
    return bool(x.dtype != type.dtype and jax.dtypes.canonicalize_dtype(x.dtype) == type.dtype)
