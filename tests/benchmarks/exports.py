"""Films against their own playing time, and pages against XLA's compile and at ten times the steps.

Time is CPU time, with ffmpeg's, and the better of two runs counts for a film. The pages are of a chain of
einsums, of a chain of `lax.cond`, and of `trace_xla` of a transformer's gradient. They include checking every
step.
"""

import os
import tempfile
from pathlib import Path

import imageio_ffmpeg
import jax
import jax.numpy as jnp
from PIL import Image, ImageSequence

import hlo_viz as viz
from hlo_viz.draw.graph.graphviz_layout import lay_out
from tests.support.chains import einsum_chain
from tests.support.transformer import gradient_and_arguments


def cpu_seconds(work):
    """The CPU time so far, with that of ffmpeg and other children that have ended."""
    lay_out.cache_clear()
    start = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - start


def seconds_to_export(module, path, **options):
    trace = viz.trace(module)
    return cpu_seconds(lambda: viz.export(trace, path, **options))


def cond_chain(length):
    def chain(x):
        for _ in range(length):
            x = jax.lax.cond(x[0] > 0, jnp.sin, jnp.cos, x)
        return x

    return viz.from_jax(chain, jnp.ones(4))


def playing_seconds(path):
    if path.suffix == ".mp4":
        return imageio_ffmpeg.count_frames_and_secs(str(path))[1]
    return sum(frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(path))) / 1000


def film_row(what, example, path, **options):
    ours = min(seconds_to_export(viz.example(example), path, **options) for _ in range(2))
    playing = playing_seconds(path)
    title = f"{path.suffix[1:].upper()} of {what}"
    return title, f"{ours:.1f} s", f"playing it: {playing:.1f} s", f"{ours / playing:.2f}x", "≤ 0.33x"


def growth_row(what, chain, length, path):
    seconds_to_export(chain(3), path)
    few = min(seconds_to_export(chain(length), path) for _ in range(2))
    many = seconds_to_export(chain(10 * length), path)
    title, peer = f"HTML of {10 * length:,} {what}", f"{length} {what}: {few:.1f} s"
    return title, f"{many:.1f} s", peer, f"{many / few:.1f}x", "≤ 13x"


def gradient_rows(path):
    def compile_seconds():
        function, *args = gradient_and_arguments(4)
        return cpu_seconds(jax.jit(function).lower(*args).compile)

    peer = min(compile_seconds() for _ in range(3))
    trace = viz.trace_xla(*gradient_and_arguments(4))
    ours = cpu_seconds(lambda: viz.export(trace, path))
    title = f"HTML of XLA's {sum(len(step.changes) for step in trace)} changes to a four-layer gradient"
    yield title, f"{ours:.1f} s", f"XLA's compile: {peer:.2f} s", f"{ours / peer:.0f}x", "≤ 25x"
    yield "The size of that page", f"{path.stat().st_size / 1e6:.1f} MB", "", "", "≤ 5 MB"


def measure():
    with tempfile.TemporaryDirectory() as folder:
        for name in "film.gif", "film.mp4":
            yield film_row("the case example", "case", Path(folder, name))
            yield film_row("the unrolling's tiles", "unroll", Path(folder, name), mode="picture")
        page = Path(folder, "page.html")
        yield growth_row("einsums", einsum_chain, 100, page)
        yield growth_row("conds", cond_chain, 30, page)
        yield from gradient_rows(page)
