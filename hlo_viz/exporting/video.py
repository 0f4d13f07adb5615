"""A film's frames as a GIF or an MP4."""

import errno
import os
import signal
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from PIL import GifImagePlugin, Image

from ..draw.marks.theme import palette
from ..errors import HloVizError
from .figure import Figure, FigureStyle
from .painter import Box, Painter
from .saving import scratch_folder

Frames = Iterable[tuple[Figure, int]]
_CLEAR = 255
_MP4_RATE = 15
# What PowerPoint and Keynote play. Without the tags, a player would guess at the colours.
_H264 = (
    "-vf setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 "
    "-c:v libx264 -preset ultrafast -coder cabac -crf 18 -threads 1 -movflags +faststart"
)
_RGB_TO_YUV = (0.1826, 0.6142, 0.062, 16, -0.1006, -0.3386, 0.4392, 128, 0.4392, -0.3989, -0.0403, 128)


def gif(frames: Frames, style: FigureStyle) -> bytes:
    """The frames as a GIF. After the first, a frame holds only the part that changed."""
    parts: list[bytes] = []
    for canvas, dirty, milliseconds in _painted(frames, style):
        box = (0, 0, *canvas.size) if style.transparent else dirty or (0, 0, 1, 1)
        part = canvas.crop(box)
        options = {"duration": milliseconds, "disposal": 1, "include_color_table": True}
        image = _flattened(part, style).quantize(64, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
        if style.transparent:
            # A GIF pixel is clear or not, so edges keep their blend with the theme's paper.
            image.putpalette([*(image.getpalette() or []), *[0] * 768][:768])
            image.paste(_CLEAR, mask=part.getchannel("A").point(lambda level: 255 if level < 32 else 0))
            options |= {"transparency": _CLEAR, "disposal": 2}
        if not parts:
            parts += GifImagePlugin.getheader(image, info={"loop": 0})[0]
        parts += GifImagePlugin.getdata(image, box[:2], **options)
    return b"".join([*parts, b";"])


def mp4(frames: Frames, style: FigureStyle) -> bytes:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise HloVizError(
            'MP4 export needs ffmpeg: pip install imageio-ffmpeg, or the "video" extra'
        ) from None
    painted = _painted(frames, style)
    first = next(painted)
    # H.264 takes only even sizes.
    screen = _yuv(
        Image.new("RGB", [side + side % 2 for side in first[0].size], palette(style.theme)["paper"])
    )
    source = f"-v error -f rawvideo -pix_fmt yuv420p -s {screen.width}x{screen.height} -r {_MP4_RATE} -i -"
    with scratch_folder() as folder:
        target = folder / "film.mp4"
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *source.split(), *_H264.split(), str(target)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin
            # If ffmpeg ends early, its log says why.
            with suppress(BrokenPipeError):
                for canvas, dirty, milliseconds in chain([first], painted):
                    if dirty:
                        screen.paste(_yuv(canvas.crop(dirty)), dirty[:2])
                    planes = [screen.getchannel(0), *screen.reduce(2).split()[1:]]
                    repeats = max(round(milliseconds * _MP4_RATE / 1000), 1)
                    ffmpeg.stdin.writelines([plane.tobytes() for plane in planes] * repeats)
            log = ffmpeg.communicate()[1].decode(errors="replace").strip()
        # Some versions of ffmpeg report a full disk and still exit with 0.
        if os.strerror(errno.ENOSPC) in log:
            raise OSError(errno.ENOSPC, log)
        if status := ffmpeg.returncode:
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise HloVizError(f"ffmpeg failed: {log or cause}")
        return target.read_bytes()


def _painted(frames: Frames, style: FigureStyle) -> Iterator[tuple[Image.Image, Box | None, int]]:
    """For each frame, the one canvas that they share, the part of it that changed, and its milliseconds."""
    painter = None
    for figure, milliseconds in frames:
        painter = painter or Painter(figure, style)
        yield painter.canvas, painter.paint(figure), milliseconds


def _yuv(image: Image.Image) -> Image.Image:
    """An image as BT.709, in the channels of RGB. ffmpeg would convert each repeat of a frame again."""
    return image.convert("RGB", _RGB_TO_YUV)


def _flattened(image: Image.Image, style: FigureStyle) -> Image.Image:
    if not style.transparent:
        return image
    paper = Image.new("RGB", image.size, palette(style.theme)["paper"])
    paper.paste(image, mask=image)
    return paper
