"""Reducing a fault of XLA's in a training step, against one compile of that step.

The step has seven layers, and also returns `log(exp(norm + 200))`. Both sides are timed by the clock.
"""

import time

import jax
import jax.numpy as jnp

import hlo_viz as viz
from tests.support.transformer import gradient_and_arguments


def planted(layers):
    """A training step that also returns a large norm through `log(exp(x))`."""
    gradient, parameters, x = gradient_and_arguments(layers)

    def step(parameters, x):
        slopes = gradient(parameters, x)
        norm = sum((slope * slope).sum() for slope in jax.tree.leaves(slopes))
        return jax.tree.map(lambda w, slope: w - slope / 100, parameters, slopes), jnp.log(
            jnp.exp(norm + 200)
        )

    return step, parameters, x


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def measure():
    """Rows of (what, ours, peer, ratio, target). By the clock, since XLA works in another process."""
    step, *arguments = planted(7)
    trace = viz.trace_xla(step, *arguments)
    if not any("log" in [op.short_name for op in each.erased] for each in trace):
        return []
    small, ours = timed(lambda: viz.reduce(trace))
    peer = min(timed(jax.jit(planted(7)[0]).lower(*arguments).compile)[1] for _ in range(2))
    before, after = (sum(1 for _ in module.walk()) for module in (trace.module, small.module))
    what = f"Reduce a training step of {before:,} ops to {after}"
    return [(what, f"{ours:.1f} s", f"XLA's compile: {peer:.1f} s", f"{ours / peer:.1f}x", "≤ 30x, ≤ 8 ops")]
