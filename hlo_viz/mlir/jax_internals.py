"""The private names of JAX that it takes to compile as `jax.jit` does."""

from collections.abc import Sequence
from copy import copy
from importlib import import_module
from typing import Any, NamedTuple

import jax
from jax.interpreters import mlir


class JitSettings(NamedTuple):
    """What jit gives XLA beside the program.

    `kept` are the places of the leaves that `main` takes, after one token for each ordered effect.
    After them it takes the `refs` that the function closes over, which are given by their types.
    XLA may choose the sharding of each argument and result that is `free`.
    """

    options: dict[str, Any]
    devices: int
    tokens: int
    kept: list[int]
    refs: list[Any]
    free_arguments: list[bool]
    free_results: list[bool]


def is_jitted(function: Any) -> bool:
    return isinstance(function, jax.stages.Wrapped) and hasattr(function, "_jit_info")


def static_arguments(jitted: Any) -> tuple[Sequence[int], Sequence[str]]:
    """The places and the names of a jitted function's static arguments."""
    return jitted._jit_info.static_argnums, jitted._jit_info.static_argnames


def donated_arguments(jitted: Any) -> Sequence[int]:
    return tuple(jitted._jit_info.donate_argnums)


def lower(traced: Any, platform: str, *, keep_unused: bool) -> Any:
    if keep_unused:
        traced = copy(traced)
        traced._params = {**traced._params, "keep_unused": True}
    # Newer JAX can turn a large constant into one more argument of `main`, which the user could not supply.
    parameters = mlir.LoweringParameters(hoist_constants_as_args=False)
    return traced.lower(lowering_platforms=(platform,), _private_parameters=parameters)


def settings_of(lowered: Any) -> JitSettings:
    facts = lowered._lowering.compile_args
    tokens = len(facts["ordered_effects"])
    arguments = [False] * tokens + list(map(_is_free, facts["in_shardings"]))
    results = [False] * tokens + list(map(_is_free, facts["out_shardings"]))
    options = dict(lowered._lowering._compiler_options_kvs)
    kept = sorted(facts["kept_var_idx"])
    refs = list(facts["global_in_avals"][len(kept) :])
    return JitSettings(options, facts["num_devices"], tokens, kept, refs, arguments, results)


def _is_free(sharding: Any) -> bool:
    if isinstance(sharding, jax.sharding.NamedSharding):
        return any(axes is jax.sharding.PartitionSpec.UNCONSTRAINED for axes in sharding.spec)
    return not isinstance(sharding, jax.sharding.Sharding)


def sharding_over(devices: Sequence[Any], xla_sharding: Any) -> Any:
    """One of XLA's shardings as one of JAX's."""
    return import_module("jax._src.sharding_impls").GSPMDSharding(devices, xla_sharding)


def bind_lapack() -> None:
    """Binds LAPACK's kernels, which are null pointers until JAX emits a call of one itself."""
    import_module("jaxlib.cpu._lapack").initialize()
