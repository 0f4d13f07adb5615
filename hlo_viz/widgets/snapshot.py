"""The picture that a saved notebook keeps of a widget.

It is an output of its own, because JupyterLab shows an error for a widget whose kernel has gone, and never
another type of the same output. A live widget hides it, in `widgets/src/index.ts`.
"""

import base64
import html
import io

from PIL import Image

from ..exporting.figure import Figure
from ..exporting.images import thumbnail

# JupyterLab's "model not found" is bare text, in the output before the picture.
_HIDE_THE_ERROR = (
    ".jp-OutputArea-child:has(+ * > * > .hv-snapshot) > .jupyter-widgets.jp-OutputArea-output:not(:has(*))"
    " { display: none }"
)
# A box may stop drawing a widget, which then can't hide its own picture.
_HIDE_AFTER_A_LIVE_BOX = (
    ".jp-OutputArea-child:has(> * > .widget-container) ~ .jp-OutputArea-child:has(> * > .hv-boxed)"
    " { display: none }"
)


def snapshot(figure: Figure, css_class: str, title: str = "", is_boxed: bool = False) -> dict[str, str]:
    """The mime bundle of a saved picture. The live widget finds it by `css_class`."""
    picture = thumbnail(figure)
    png = base64.b64encode(picture).decode()
    webp = base64.b64encode(_as_webp(picture)).decode()
    classes, style = f"hv-snapshot {css_class}", _HIDE_THE_ERROR
    if is_boxed:
        classes += " hv-boxed"
        style += _HIDE_AFTER_A_LIVE_BOX
    heading = f"<b>{html.escape(title)}.</b> " if title else ""
    return {
        "text/html": (
            f'<div class="{classes}"><style>{style}</style>'
            f"<p>{heading}<i>This is a saved picture. Run the cell to step through it.</i></p>"
            f'<img src="data:image/webp;base64,{webp}" alt="The saved picture" style="max-width: 100%"></div>'
        ),
        "image/png": png,
    }


def _as_webp(png: bytes) -> bytes:
    """The same pixels in fewer bytes, since a notebook stores the picture twice."""
    saved = io.BytesIO()
    Image.open(io.BytesIO(png)).save(saved, "WEBP", lossless=True)
    return saved.getvalue()
