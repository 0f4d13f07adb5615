"""Bringing a JAX function."""

from typing import Any

import numpy as np

from ...mlir.from_jax import from_jax
from ...passes.tracing import trace
from .. import answers
from ..feedback import Mistake
from ..trials import require_checked, require_same, running
from .registry import exercise

_KINDS = {"while_to_scf": "a loop", "peel_case": "a branch", "sort_to_loops": "a sort", "lower_fft": "an FFT"}
_KINDS_WANTED = 3


@exercise(
    "Carry the pair (x, count) through lax.while_loop. Python's own while can't wait for a traced value."
)
def count_halvings(answer: Any) -> str:
    def halvings(x: float) -> int:
        return 0 if x < 1 else 1 + halvings(x / 2)

    answers.function(answer)(np.float32(0))
    lowering = trace(from_jax(answer, np.float32(0)))
    inputs = [(np.float32(x),) for x in (10, 3, 8, 1, 0.5, 0, -4, 1000, 1e6)]
    return f"Traced and lowered. {require_same(running(lowering.result), halvings, inputs, 'x')}"


@exercise("Chain them: sort x, take the abs of its jnp.fft.rfft, and pass that through a lax.cond.")
def own_function(answer: Any) -> str:
    rng, direct = np.random.default_rng(0), answers.function(answer)
    inputs = [(rng.normal(size=8).astype(np.float32),) for _ in range(6)]
    if not hasattr(direct(*inputs[0]), "shape"):
        raise Mistake("Return one array.")
    lowering = trace(from_jax(answer, *inputs[0]))
    found = [kind for pattern, kind in _KINDS.items() if any(step.pattern == pattern for step in lowering)]
    if len(found) < _KINDS_WANTED:
        missing = ", ".join(kind for kind in _KINDS.values() if kind not in found)
        raise Mistake(
            f"The passes found {len(found)} of the {_KINDS_WANTED} kinds needed. Missing: {missing}."
        )
    require_checked(lowering)
    require_same(running(lowering.result), direct, inputs, "x")
    return (
        f"{len(lowering)} steps lower {', '.join(found)}. The result agrees with JAX on {len(inputs)} inputs."
    )
