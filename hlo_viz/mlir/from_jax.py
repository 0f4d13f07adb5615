"""From a JAX function to a Module."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
from jax.extend.core import jaxpr_as_fun
from jax.interpreters import mlir

from ..errors import HloVizError
from ..ir import Module
from .context import generic_text
from .reading.lifting import lift
from .reading.limits import require_size
from .reading.naming import Names, Source
from .xla import cpu_device


def from_jax(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Module:
    """The StableHLO that `jax.jit` makes of `function` for arguments of these shapes and types.

    `main` takes every leaf of the arguments, used or not: positional ones, then keywords by name.
    """
    generic = lower_to_stablehlo(function, args, kwargs, "from_jax")
    module, _ = lift(generic, Source("", _name_of(function)))
    return replace(module, arguments=concrete_arguments(args, kwargs))


def lower_to_stablehlo(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], caller: str) -> str:
    """In generic form. `caller` is the public function that an error should name."""
    if not callable(function):
        hint = f"pass the function and its arguments apart, as in viz.{caller}(f, x)"
        raise HloVizError(f"{caller} takes a function, but got a {type(function).__name__}: {hint}")
    name = _name_of(function)
    try:
        # To choose a device itself, JAX would start its back ends, and reserve a GPU's memory.
        with jax.default_device(cpu_device()):
            parsed = _lower(function, name, args, kwargs)
    except Exception as error:
        raise HloVizError(f"JAX can't trace {name}: {type(error).__name__}: {error}") from error
    generic = generic_text(parsed)
    require_size(len(generic), f"the program of {name}")
    return generic


def concrete_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of `main`, or none if some are only shapes."""
    leaves = jax.tree.leaves((args, kwargs))
    is_concrete = not any(isinstance(leaf, jax.ShapeDtypeStruct | jax.core.Tracer) for leaf in leaves)
    return tuple(leaves) if is_concrete else ()


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _lower(function: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    is_jitted = isinstance(function, jax.stages.Wrapped)
    traced = (function if is_jitted else jax.jit(function, keep_unused=True)).trace(*args, **kwargs)
    parsed = _to_stablehlo(traced)
    if is_jitted and _argument_count(parsed) < len(traced.jaxpr.in_avals):
        shapes = [
            jax.ShapeDtypeStruct(a.shape, a.dtype, weak_type=a.weak_type) for a in traced.jaxpr.in_avals
        ]
        again = jax.jit(_replay(traced.jaxpr, name), keep_unused=True)
        return _to_stablehlo(again.trace(*shapes))
    return parsed


def _to_stablehlo(traced: Any) -> Any:
    # Newer JAX turns a large constant into one more argument of `main`, which the user could not supply.
    parameters = mlir.LoweringParameters(hoist_constants_as_args=False)
    return traced.lower(lowering_platforms=("cpu",), _private_parameters=parameters).compiler_ir()


def _argument_count(parsed: Any) -> int:
    return next(len(op.arguments) for op in parsed.body.operations if op.sym_name.value == "main")


def _replay(jaxpr: Any, name: str) -> Callable[..., Any]:
    """The traced function again, free of the user's jit, which drops the arguments that are not used."""

    def replay(*leaves: Any) -> Any:
        return jaxpr_as_fun(jaxpr)(*leaves)

    names = Names()
    given = jaxpr.jaxpr.debug_info.arg_names or [""] * len(jaxpr.in_avals)
    words = [names.unique("_".join(re.findall(r"\w+", each or "")), stem="arg") for each in given]
    parameters = [inspect.Parameter(word, inspect.Parameter.POSITIONAL_ONLY) for word in words]
    replay.__name__ = name
    replay.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return replay
