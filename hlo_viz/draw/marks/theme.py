"""The palettes. Blue, green and vermilion follow Okabe and Ito, and a mark goes with each colour."""

import re
from functools import cache
from importlib.resources import files

from ...errors import HloVizError

_LIGHT_AND_DARK = {
    "paper": ("#ffffff", "#15181d"),
    "holder": ("#eef1f5", "#232830"),
    "node": ("#fafbfc", "#2b313b"),
    "ink": ("#161b22", "#f0f3f6"),
    "soft": ("#485261", "#c3cbd6"),
    "line": ("#76818f", "#8a95a4"),
    "faint": ("#c9d0d9", "#454e5b"),
    "matched": ("#005fa8", "#79c0ff"),
    "created": ("#006b4e", "#4fdcab"),
    "created-fill": ("#c6f2df", "#12463a"),
    "erased": ("#a83e00", "#ffa166"),
    "erased-fill": ("#ffdfc8", "#572c12"),
    "edge": ("#7a5800", "#f2cc60"),
    "edge-fill": ("#ffeeb3", "#4a3a08"),
    "chain": ("#80308f", "#eab4f5"),
    "lit": ("#ffec8a", "#4d4208"),
    # For telling like things apart, such as tiles. They suit both themes.
    **{
        f"series{index}": (colour, colour)
        for index, colour in enumerate(
            ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#e0d426", "#3060d0", "#d55e00", "#8c8c8c")
        )
    },
}
THEMES = {
    theme: {name: colours[index] for name, colours in _LIGHT_AND_DARK.items()}
    for index, theme in enumerate(("light", "dark"))
}
# Greys alone, so that dashes, weights and badges tell the marks apart.
THEMES["print"] = {
    **dict.fromkeys(THEMES["light"], "#000000"),
    **dict.fromkeys(("paper", "node", "erased-fill"), "#ffffff"),
    **{"holder": "#f4f4f4", "soft": "#333333", "line": "#555555", "faint": "#b0b0b0"},
    **{"created-fill": "#d4d4d4", "edge-fill": "#e8e8e8", "lit": "#bcbcbc"},
    **{
        f"series{i}": "#" + grey * 3
        for i, grey in enumerate(("c8", "50", "a0", "28", "dc", "64", "b4", "80"))
    },
}
_ONLY_IN_PRINT = ".hv-scene .wire.erased .line { stroke-dasharray: 6 3; }\n"


def palette(theme: str) -> dict[str, str]:
    if not isinstance(theme, str) or theme not in THEMES:
        raise HloVizError(f"theme is 'light', 'dark' or 'print', not {theme!r}")
    return THEMES[theme]


@cache
def _rules() -> str:
    return (files(__package__) / "picture.css").read_text(encoding="utf-8").partition("*/\n")[2]


@cache
def scene_stylesheet(theme: str) -> str:
    """The CSS for a file. It has no `var()`, which resvg and most SVG editors paint black."""
    colours = palette(theme)
    rules = _rules()
    if theme == "print":
        rules += _ONLY_IN_PRINT
    return re.sub(r"var\(--hv-([\w-]+)\)", lambda found: colours[found[1]], rules)


def literal_colours(markup: str, theme: str) -> str:
    """Replaces each `var()` in attributes. A user's text cannot match, since its quotes are escaped."""
    colours = palette(theme)
    return re.sub(r'"var\(--hv-([\w-]+)\)"', lambda found: f'"{colours[found[1]]}"', markup)


def themed_stylesheet() -> str:
    """The CSS for a page, where `data-theme` on the `.hv` element picks the palette."""
    blocks = []
    for theme, colours in THEMES.items():
        variables = " ".join(f"--hv-{name}: {colour};" for name, colour in colours.items())
        blocks.append(f'.hv[data-theme="{theme}"] {{ {variables} }}\n')
    return "".join(blocks) + _rules()
