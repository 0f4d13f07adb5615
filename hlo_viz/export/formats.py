"""Figures as PNG, GIF and PDF bytes. None of them needs a browser or a system font."""

import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import resvg_py
from PIL import Image

from ..errors import HloVizError, LimitError
from .figure import Figure, Style

MAX_PIXELS = 100_000_000
_FONTS = Path(__file__).parents[1] / "draw" / "fonts"
_CLEAR = 255


def png(figure: Figure, style: Style) -> bytes:
    if (pixels := figure.width * figure.height * style.scale**2) > MAX_PIXELS:
        problem = f"the image would have {pixels:,.0f} pixels, past the limit of {MAX_PIXELS:,}"
        raise LimitError(f"{problem}: lower the scale, or export SVG")
    return bytes(resvg_py.svg_to_bytes(figure.svg(style), font_dirs=[str(_FONTS)], skip_system_fonts=True))


def thumbnail(figure: Figure, format: str = "PNG") -> bytes:
    """A small image, for a notebook that is read without a kernel."""
    scale = min(1, math.sqrt(1_200_000 / (figure.width * figure.height)))
    image = Image.open(io.BytesIO(png(figure, Style(scale=scale)))).convert("RGB")
    saved = io.BytesIO()
    image.quantize(64, Image.Quantize.FASTOCTREE).save(saved, format, lossless=True)
    return saved.getvalue()


def gif(frames: Iterable[tuple[Figure, int]], style: Style) -> bytes:
    def images() -> Iterator[Image.Image]:
        for figure, milliseconds in frames:
            opaque = Image.open(io.BytesIO(png(figure, replace(style, transparent=False)))).convert("RGB")
            image = opaque.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
            if style.transparent:
                # A GIF pixel is clear or not, so edges keep their blend with the theme's paper.
                alpha = Image.open(io.BytesIO(png(figure, style))).getchannel("A")
                image.putpalette([*(image.getpalette() or []), *[0] * 768][:768])
                image.paste(_CLEAR, mask=alpha.point(lambda level: 255 * (level < 32)))
                image.info["transparency"] = _CLEAR
            image.info["duration"] = milliseconds
            yield image

    rest, saved = images(), io.BytesIO()
    next(rest).save(
        saved, "GIF", save_all=True, append_images=rest, loop=0, disposal=2 if style.transparent else 1
    )
    return saved.getvalue()


def pdf(figures: Iterable[Figure], style: Style) -> bytes:
    """A page for each figure, as large as it is, with real text."""
    try:
        import typst
    except ImportError:
        raise HloVizError('PDF export needs typst: pip install typst, or the "pdf" extra') from None
    with TemporaryDirectory() as name:
        folder, pages = Path(name), []
        for index, figure in enumerate(figures):
            (folder / f"{index}.svg").write_text(figure.svg(style), encoding="utf-8")
            size = f"width: {figure.width * style.scale:.1f}pt, height: {figure.height * style.scale:.1f}pt"
            pages.append(f'#page({size}, margin: 0pt, fill: none, image("{index}.svg", width: 100%))')
        (folder / "pages.typ").write_text("\n".join(["#set document(date: none)", *pages]), encoding="utf-8")
        document = typst.compile(
            str(folder / "pages.typ"), font_paths=[str(_FONTS)], ignore_system_fonts=True
        )
    assert isinstance(document, bytes)
    return document
