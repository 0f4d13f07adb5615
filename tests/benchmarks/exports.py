"""Films against their own playing time, and an exported page at ten times the steps."""

import os
import tempfile
from pathlib import Path

import imageio_ffmpeg
from PIL import Image, ImageSequence

import hlo_viz as viz
from hlo_viz.draw.graph.graphviz_layout import lay_out
from tests.support.chains import einsum_chain

FEW, MANY = 100, 1_000


def seconds_to_export(module, path, **options):
    """CPU time, with ffmpeg's."""
    trace = viz.trace(module)
    lay_out.cache_clear()
    start = sum(os.times()[:4])
    viz.export(trace, path, **options)
    return sum(os.times()[:4]) - start


def playing_seconds(path):
    if path.suffix == ".mp4":
        return imageio_ffmpeg.count_frames_and_secs(str(path))[1]
    return sum(frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(path))) / 1000


def film_row(what, example, path, **options):
    ours = min(seconds_to_export(viz.example(example), path, **options) for _ in range(2))
    playing = playing_seconds(path)
    title = f"{path.suffix[1:].upper()} of {what}"
    return title, f"{ours:.1f} s", f"playing it: {playing:.1f} s", f"{ours / playing:.2f}x", "≤ 0.33x"


def page_row(path):
    seconds_to_export(einsum_chain(3), path)
    few, many = (seconds_to_export(einsum_chain(length), path) for length in (FEW, MANY))
    return (
        f"HTML of {MANY:,} steps",
        f"{many:.1f} s",
        f"{FEW} steps: {few:.1f} s",
        f"{many / few:.1f}x",
        "≤ 13x",
    )


def measure():
    with tempfile.TemporaryDirectory() as folder:
        for name in "film.gif", "film.mp4":
            yield film_row("the case example", "case", Path(folder, name))
            yield film_row("the unrolling's tiles", "unroll", Path(folder, name), mode="picture")
        yield page_row(Path(folder, "page.html"))
