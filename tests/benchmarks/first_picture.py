"""From a program's text to the first step's picture, against `mlir-opt --view-op-graph | dot -Tsvg`.

Ours is `parse`, `trace` and `export` of the first step, in a warm process with empty drawing caches. The
programs are a `lax.switch`, and the gradients of transformers of 1 and 4 layers. The best of 5 to 7 runs
counts, but the slowest peer runs once.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import jax.numpy as jnp
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.graph import graphviz_layout as layout
from hlo_viz.draw.graph import labels, scene, svg
from hlo_viz.draw.graph import scene_building as arrange
from hlo_viz.draw.marks import elements as marks
from hlo_viz.ir.generic import to_generic
from tests.support.transformer import transformer_gradient


def small_switch():
    branches = [jnp.sin, lambda x: jnp.cos(x) * x, lambda x: jnp.exp(-x)]
    return viz.from_jax(lambda i, x: lax.switch(i, branches, x), 0, jnp.ones(4))


def forget_drawings():
    for module in (arrange, labels, layout, marks, scene, svg):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


def fastest(work, rounds):
    times = []
    for _ in range(rounds):
        forget_drawings()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peer(mlir_opt, text):
    """Draws with mlir-opt and dot. The text is in generic form, because this mlir-opt has no StableHLO."""
    command = [mlir_opt, "--allow-unregistered-dialect", "--view-op-graph"]
    graph = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stderr
    assert "<svg" in subprocess.check_output(
        ["dot", "-Tsvg"], input=graph, text=True, stderr=subprocess.DEVNULL
    )


def row(mlir_opt, module, rounds, target):
    text = to_generic(module)
    with tempfile.TemporaryDirectory() as folder:
        ours = fastest(lambda: viz.export(viz.trace(viz.parse(text))[0], Path(folder, "step.svg")), 7)
    theirs = fastest(lambda: peer(mlir_opt, text), rounds)
    return (
        f"Text to the first step's SVG, {sum(1 for _ in module.walk()):,} ops",
        f"{ours * 1e3:.0f} ms",
        f"mlir-opt and dot: {theirs * 1e3:,.0f} ms",
        f"{ours / theirs:.2g}x",
        target,
    )


def measure():
    mlir_opt = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if not (mlir_opt and shutil.which("dot")):
        raise SystemExit("first_picture needs its peer: apt install mlir-22-tools graphviz")
    return [
        row(mlir_opt, small_switch(), 7, "≤ 1x"),
        row(mlir_opt, transformer_gradient(1), 5, "≤ 1x"),
        row(mlir_opt, transformer_gradient(4), 1, "≤ 0.01x"),
    ]
