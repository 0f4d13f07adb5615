"""Tracing XLA: against XLA's own compile with dumps, and how reading grows with the ops and the dumps.

The first rows time `trace_xla` and `export` of the first step for the gradient of 12 layers, JAX's tracing
included, in a warm process. CPU time includes the worker's. Growth is that of `load_trace` on the dumps of 3
and of 30 layers, and on the first ones ten times over.
"""

import tempfile
import time
from pathlib import Path

import jax

import hlo_viz as viz
from hlo_viz.mlir.worker import run_isolated
from tests.benchmarks.costs import peak_bytes, seconds
from tests.support.transformer import gradient_and_arguments

DUMPING = {"xla_dump_hlo_pass_re": ".*", "xla_dump_large_constants": True}


def timed(work):
    """The time by the clock, since XLA compiles on every core, and the CPU time with the worker's."""
    cpu, wall = cpu_seconds(), time.perf_counter()
    work()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def cpu_seconds():
    return time.process_time() + run_isolated(time.process_time)


def compiler(layers, folder):
    function, *args = gradient_and_arguments(layers)
    lowered = jax.jit(function).lower(*args)
    return lambda: lowered.compile(compiler_options={"xla_dump_to": str(folder), **DUMPING})


def first_picture(folder):
    def ours(layers):
        function, *args = gradient_and_arguments(layers)
        return timed(lambda: viz.export(viz.trace_xla(function, *args)[0], folder / "step.svg"))

    ours(1)
    rounds = [(*ours(12), *timed(compiler(12, folder / f"peer{n}"))) for n in range(3)]
    wall, cpu, peer_wall, peer_cpu = map(min, zip(*rounds, strict=True))
    for clock, a, b in (("time", wall, peer_wall), ("CPU time", cpu, peer_cpu)):
        what = f"trace_xla of 12 layers to the first SVG, {clock}"
        yield what, f"{a:.1f} s", f"XLA's compile with dumps: {b:.1f} s", f"{a / b:.1f}x", "≤ 5x"


def growth(what, small, large):
    traces = [viz.load_trace(folder) for folder in (small, large)]
    sizes = [f"{sum(1 for _ in trace.module.walk()):,} ops, {len(trace)} steps" for trace in traces]
    del traces
    times = [[seconds(viz.load_trace, folder)[0] for folder in (small, large)] for _ in range(2)]
    costs = {
        "time": ([min(each) for each in zip(*times, strict=True)], "s"),
        "memory": ([peak_bytes(viz.load_trace, folder) / 1e6 for folder in (small, large)], "MB"),
    }
    for cost, ((a, b), unit) in costs.items():
        title = f"XLA dumps, ten times the {what} ({sizes[1]}), {cost}"
        yield title, f"{b:,.1f} {unit}", f"{sizes[0]}: {a:,.1f} {unit}", f"{b / a:.1f}x", "≤ 13x"


def repeated(source, folder, times):
    """The passes of one compile again and again, so that each dump differs as much as a real one does."""
    folder.mkdir()
    dumps = sorted(source.glob("module_*.[0-9][0-9][0-9][0-9].*.txt")) * times
    for number, dump in enumerate(dumps):
        (folder / f"module_0000.jit_loss.{number:04}.{dump.name.split('.', 3)[3]}").hardlink_to(dump)
    return folder


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from first_picture(folder)
        for layers in 3, 30:
            compiler(layers, folder / str(layers))()
        yield from growth("ops", folder / "3", folder / "30")
        yield from growth("dumps", folder / "3", repeated(folder / "3", folder / "long", 10))
