import io
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageFilter

import hlo_viz as viz
from hlo_viz.exporting import images
from hlo_viz.exporting.display import Display
from hlo_viz.exporting.figure import FigureStyle
from hlo_viz.exporting.film import frames
from hlo_viz.exporting.painter import Painter
from hlo_viz.exporting.steps import StepFigure
from hlo_viz.views.server import TraceServer


def share_that_differs(first, second):
    """Blurred, since a film's shapes are placed to the nearest pixel."""
    a, b = (np.asarray(each.convert("RGB").filter(ImageFilter.BoxBlur(3)), int) for each in (first, second))
    return (abs(a - b).max(axis=2) > 40).mean()


@pytest.mark.parametrize("example", ["case", "unroll", "einsum"])
def test_a_painted_frame_is_the_one_that_resvg_paints(example):
    display = Display(TraceServer(viz.trace(viz.example(example))), mode="picture", has_verdicts=False)
    figures = [figure for figure, _ in frames([StepFigure(display, 0)])]
    painter = Painter(figures[0], FigureStyle())
    for figure in figures[0], figures[14], figures[-1]:
        painter.paint(figure)
    whole = Image.open(io.BytesIO(images.png(figures[-1], FigureStyle())))
    assert share_that_differs(painter.canvas, whole) < 0.002
    assert painter.paint(figures[-1]) is None


@pytest.mark.filterwarnings("ignore:os.fork")  # By `read_frames`.
def test_an_mp4_is_h264_and_shows_what_the_gif_shows(tmp_path):
    step = viz.trace(viz.example("einsum"))[0]
    film, gif = (viz.export(step, tmp_path / name, slides=True, scale=0.5)[0] for name in ("a.mp4", "a.gif"))
    facts, *_, last = imageio_ffmpeg.read_frames(str(film))
    assert facts["codec"] == "h264" and facts["pix_fmt"].startswith("yuv420p")
    assert facts["size"] == (640, 360)
    image, milliseconds = Image.open(gif), 0
    for frame in range(image.n_frames):
        image.seek(frame)
        milliseconds += image.info["duration"]
    assert facts["duration"] == pytest.approx(milliseconds / 1000, rel=0.1)
    assert share_that_differs(Image.frombytes("RGB", (640, 360), last), image) == 0


def test_without_ffmpeg_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(viz.HloVizError, match='"video" extra'):
        viz.export(viz.example("case"), tmp_path / "a.mp4")
