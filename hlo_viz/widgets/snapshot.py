"""The picture that a saved notebook keeps of a widget.

It is an output of its own, because JupyterLab shows an error for a widget whose kernel has gone, and never
another type of the same output. A live widget hides it.
"""

import base64

from ..exporting.figure import Figure
from ..exporting.images import thumbnail

# Hides JupyterLab's "model not found", which is bare text, from the output before this one.
_STYLE = (
    ".jp-OutputArea-child:has(+ * .hv-snapshot) > .jupyter-widgets.jp-OutputArea-output:not(:has(*))"
    " { display: none }"
)


def snapshot(figure: Figure, name: str) -> dict[str, str]:
    """A mime bundle. `name` is the class by which the widget finds it."""
    png, webp = (base64.b64encode(thumbnail(figure, format)).decode() for format in ("PNG", "WEBP"))
    return {
        "text/html": (
            f'<div class="hv-snapshot {name}"><style>{_STYLE}</style>'
            "<p><i>This is a saved picture. Run the cell to step through it.</i></p>"
            f'<img src="data:image/webp;base64,{webp}" alt="The saved picture" style="max-width: 100%"></div>'
        ),
        "image/png": png,
    }
