"""A trace for four devices and one for the H100, against XLA's own compile with dumps.

The second needs the "xla-gpu" extra. Both peers compile in the worker, which alone has such devices.

Ours is `Xla.trace` and `export` of the first step, for the gradient of 12 layers.
"""

import tempfile
from pathlib import Path

import jax
from jax.sharding import PartitionSpec as P

import hlo_viz as viz
from hlo_viz.mlir import gpu_cards, machine_code
from hlo_viz.mlir.compilation import Compilation
from hlo_viz.mlir.jit_call import lower_call
from hlo_viz.mlir.worker import run_isolated
from tests.benchmarks.xla import DUMPING, timed
from tests.support.transformer import gradient_and_arguments


def function_and_arguments(xla, layers):
    """The gradient to trace. On a mesh, its batch is split, and each device has all the weights."""
    function, weights, x = gradient_and_arguments(layers)
    return (
        (function, xla.shard(weights, P()), xla.shard(x, P("rows"))) if xla.mesh else (function, weights, x)
    )


def ours(xla, layers, folder):
    function, *args = function_and_arguments(xla, layers)
    return timed(lambda: viz.export(xla.trace(function, *args)[0], folder / "step.svg"))


def peer(xla, folder):
    function, *args = function_and_arguments(xla, 12)
    mesh, platform = xla.mesh and xla.abstract_mesh, "cpu" if xla.target == "cpu" else "cuda"
    call = lower_call(jax.jit(function), tuple(args), {}, "", keep_unused=False, mesh=mesh, platform=platform)
    job = (machine_code.load,) if xla.target == "cpu" else (gpu_cards.compile_for_card, xla.target)
    compilation, dumping = Compilation.of(call, {}), {"xla_dump_to": str(folder), **DUMPING}
    return timed(lambda: run_isolated(*job, compilation, dumping, seconds=600))


def rows(xla, what):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours(xla, 1, folder)
        rounds = [(*ours(xla, 12, folder), *peer(xla, folder / f"peer{n}")) for n in range(2)]
    wall, cpu, peer_wall, peer_cpu = map(min, zip(*rounds, strict=True))
    for clock, a, b in (("time", wall, peer_wall), ("CPU time", cpu, peer_cpu)):
        title = f"12 layers for {what} to the first SVG, {clock}"
        yield title, f"{a:.1f} s", f"XLA's compile with dumps: {b:.1f} s", f"{a / b:.1f}x", "≤ 5x"


def measure():
    yield from rows(viz.Xla(mesh={"rows": 4}), "four devices")
    try:
        gpu_cards.require_plugin("h100")
    except viz.HloVizError:
        yield "12 layers for the H100", 'not measured: it needs the "xla-gpu" extra', "", "", "≤ 5x"
    else:
        yield from rows(viz.Xla(target="h100"), "the H100")
