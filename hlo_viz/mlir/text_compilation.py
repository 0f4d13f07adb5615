"""A compilation for one CPU device of a program that is ours, and not JAX's."""

from collections.abc import Mapping
from typing import Any

from jax.extend import backend

from ..ir import Module
from ..ir.generic import to_generic
from .compilation import DUMP_OPTIONS, Compilation


def compilation_of(module: Module, options: Mapping[str, Any]) -> Compilation:
    """The module as a compilation, with `options` as jit's `compiler_options`."""
    own = {name: value for name, value in options.items() if not name.startswith(DUMP_OPTIONS)}
    defaults = backend.get_compile_options(1, 1, None, own, detailed_logging=False)
    return Compilation(to_generic(module).encode(), defaults, own, 1)
