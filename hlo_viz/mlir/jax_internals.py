"""The parts of `jax.jit` that JAX does not publish. Nothing else here reads its private names."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import jax
from jax._src.interpreters.pxla import get_prop_to_input_output
from jax._src.sharding_impls import GSPMDSharding
from jax.interpreters import mlir


class JitSettings(NamedTuple):
    """What jit gives XLA beside the program.

    `kept` are the places of the leaves that `main` takes, after one token for each ordered effect.
    XLA may choose the sharding of each argument and result that is `free`.
    """

    options: dict[str, Any]
    devices: int
    tokens: int
    kept: list[int]
    free_arguments: list[bool]
    free_results: list[bool]


def is_jitted(function: Any) -> bool:
    return isinstance(function, jax.stages.Wrapped) and hasattr(function, "_jit_info")


def static_arguments(jitted: Any) -> tuple[Sequence[int], Sequence[str]]:
    """Their places and their names."""
    return jitted._jit_info.static_argnums, jitted._jit_info.static_argnames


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
    arguments, results = get_prop_to_input_output(facts["in_shardings"], facts["out_shardings"], tokens)
    options = dict(lowered._lowering._compiler_options_kvs)
    kept = sorted(facts["kept_var_idx"])
    return JitSettings(options, facts["num_devices"], tokens, kept, list(arguments), list(results))


def sharding_over(devices: Sequence[Any], xla_sharding: Any) -> Any:
    """One of XLA's shardings as one of JAX's."""
    return GSPMDSharding(devices, xla_sharding)
