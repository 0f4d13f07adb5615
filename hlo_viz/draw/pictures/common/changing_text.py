"""A line of text that changes as a run goes on, in one size that fits all it will say."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from ...marks.canvas import SMALLEST_TEXT, Group, Text, text_width


def fitting(texts: Iterable[str], width: float, size: float) -> float:
    """The largest legible size, up to `size`, at which each of `texts` fits in `width`."""
    widest = max((text_width(text, 1) for text in texts), default=0)
    return max(min(size, width / (widest or 1)), SMALLEST_TEXT)


def changing_text(
    group: Group,
    x: float,
    y: float,
    first: str,
    later: Iterable[tuple[float, str]],
    size: float,
    width: float,
    **options: Any,
) -> Text:
    """Adds a line that says `first`, and then each text of `later` once its time has passed."""
    texts = [(0.0, first), *later]
    size = fitting({text for _, text in texts}, width, size)
    line = group.text(x, y, first, size, width=width, **options)
    for (_, old), (time, new) in pairwise(texts):
        if new != old:
            line.at(time, text=new)
    return line
