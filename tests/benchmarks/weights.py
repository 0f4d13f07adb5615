"""Weights that a function closes over: against the same weights as an argument, and at 100 MB.

The function is four layers of `tanh(x @ w.T)`. Memory is the sum of the peaks of the process and its worker,
and disk is the largest size of the temporary folder.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import jax.numpy as jnp
import numpy as np

import hlo_viz as viz
from hlo_viz.mlir.worker import run_isolated
from tests.benchmarks.xla import timed

LAYERS = 4


def model(weights, x):
    for w in weights:
        x = jnp.tanh(x @ w.T)
    return x.sum()


def weights_and_input(megabytes):
    width, random = round((megabytes * 1e6 / 4 / LAYERS) ** 0.5), np.random.default_rng(0)
    weights = [random.standard_normal((width, width), np.float32) / width**0.5 for _ in range(LAYERS)]
    return weights, random.standard_normal((8, width), np.float32)


def against_an_argument(make):
    weights, x = weights_and_input(5)
    # A new function each time, as JAX remembers the ones that it has traced.
    rounds = [
        (
            timed(lambda: make(partial(model, weights), x))[1],
            timed(lambda: make(partial(model), weights, x))[1],
        )
        for _ in range(4)
    ]
    closed, given = map(min, zip(*rounds[1:], strict=True))
    what = f"{make.__name__.replace('trace', 'trace_xla')} of 5 MB of closed-over weights, CPU time"
    return what, f"{closed:.2f} s", f"As an argument: {given:.2f} s", f"{closed / given:.1f}x", "≤ 10x"


def bytes_below(folder):
    total = 0
    for file in Path(folder).glob("*/*"):
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


def peak_memory():
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def trace_100_megabytes():
    weights, x = weights_and_input(100)
    traces = []
    _, seconds = timed(lambda: traces.append(viz.trace_xla(partial(model, weights), x)))
    memory = peak_memory() + run_isolated(peak_memory)
    np.testing.assert_allclose(viz.run(traces[0].result, x)[0], model(weights, x), rtol=1e-3)
    print(json.dumps([seconds, memory]))


def at_100_megabytes():
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", f"import {__name__} as this; this.trace_100_megabytes()"]
        process, disk = (
            subprocess.Popen(command, env={**os.environ, "TMPDIR": folder}, stdout=subprocess.PIPE),
            0,
        )
        with process:
            while process.poll() is None:
                disk = max(disk, bytes_below(folder))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.02)
            seconds, memory = json.load(process.stdout)
    what = f"trace_xla of 100 MB of closed-over weights ({seconds:.0f} CPU-seconds)"
    yield f"{what}, memory", f"{memory / 1e9:.2f} GB", "", "", "≤ 2 GB"
    yield f"{what}, disk", f"{disk / 1e9:.2f} GB", "", "", "≤ 1 GB"


def measure():
    yield against_an_argument(viz.trace_xla)
    yield against_an_argument(viz.from_jax)
    yield from at_100_megabytes()
