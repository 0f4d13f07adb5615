"""Figures as SVG, PNG and PDF bytes. None of them needs a browser or a system font."""

import io
import math
from collections.abc import Iterable
from dataclasses import replace

import resvg_py
from PIL import Image

from ..errors import HloVizError, LimitError
from ..options import as_typed
from .figure import Figure, FigureStyle
from .fonts import FOLDER, TRUE_TYPE, font_faces
from .saving import scratch_folder

MAX_PIXELS = 100_000_000
_POINTS_IN_A_CSS_PIXEL = 72 / 96


def svg(figure: Figure, style: FigureStyle) -> bytes:
    return figure.svg(style, font_faces(figure.markup)).encode()


def require_paintable(figure: Figure, style: FigureStyle) -> None:
    if (pixels := math.prod(figure.pixels(style))) > MAX_PIXELS:
        problem = f"the image would have {pixels:,.0f} pixels, past the limit of {MAX_PIXELS:,}"
        raise LimitError(f"{problem}: lower {as_typed('scale')}, or export SVG")


def rasterised(document: str) -> bytes:
    fonts = [str(file) for file in TRUE_TYPE] if "<text" in document else []
    return bytes(resvg_py.svg_to_bytes(document, font_files=fonts, skip_system_fonts=True))


def png(figure: Figure, style: FigureStyle) -> bytes:
    """A figure as a PNG. One that has more than a pixel for each CSS pixel, as for print, records its dpi."""
    style = replace(style, scale=style.scale * style.density)
    require_paintable(figure, style)
    content = rasterised(figure.svg(style))
    if style.density == 1:
        return content
    saved = io.BytesIO()
    Image.open(io.BytesIO(content)).save(saved, "PNG", dpi=(96 * style.density, 96 * style.density))
    return saved.getvalue()


def thumbnail(figure: Figure, format: str = "PNG") -> bytes:
    """A small image, for a notebook that is read without a kernel."""
    scale = min(1, math.sqrt(1_200_000 / (figure.width * figure.height)))
    image = Image.open(io.BytesIO(png(figure, FigureStyle(scale=scale)))).convert("RGB")
    saved = io.BytesIO()
    image.quantize(64, Image.Quantize.FASTOCTREE).save(saved, format, lossless=True)
    return saved.getvalue()


def pdf(figures: Iterable[Figure], style: FigureStyle) -> bytes:
    """A page for each figure, as large as it is, with real text."""
    try:
        import typst
    except ImportError:
        raise HloVizError('PDF export needs typst: pip install typst, or the "pdf" extra') from None
    with scratch_folder() as folder:
        pages = []
        for index, figure in enumerate(figures):
            (folder / f"{index}.svg").write_text(figure.svg(style), encoding="utf-8")
            # A figure with a real size keeps it on paper. Any other gets a point for each pixel.
            points = _POINTS_IN_A_CSS_PIXEL if figure.zoom else 1
            width, height = (side * points for side in figure.pixels(style))
            size = f"width: {width:.2f}pt, height: {height:.2f}pt"
            pages.append(f'#page({size}, margin: 0pt, fill: none, image("{index}.svg", width: 100%))')
        (folder / "pages.typ").write_text("\n".join(["#set document(date: none)", *pages]), encoding="utf-8")
        document = typst.compile(
            str(folder / "pages.typ"), font_paths=[str(FOLDER)], ignore_system_fonts=True
        )
    assert isinstance(document, bytes)
    return document
