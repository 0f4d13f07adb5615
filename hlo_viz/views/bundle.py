"""The browser's code, as widgets and exported pages carry it."""

from functools import cache
from importlib.resources import files

from ..draw.marks.theme import themed_stylesheet

_STATIC = files("hlo_viz") / "widgets" / "static"


@cache
def script() -> str:
    return (_STATIC / "index.js").read_text(encoding="utf-8")


@cache
def stylesheet() -> str:
    return themed_stylesheet() + (_STATIC / "style.css").read_text(encoding="utf-8")
