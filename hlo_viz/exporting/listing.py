"""A step's text diff as a figure."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ..draw.graph.labels import counted
from ..draw.marks.canvas import Picture, text_width
from ..draw.select.fitting import Size
from ..views.messages import Listing, Token
from .figure import Figure

_FILLS = {"+": "created-fill", "-": "erased-fill"}
_LEADING, _SIZE, _GUTTER = 20, 13, 30


def text_figure(listing: Listing, bounds: Size | None, has_fixed_height: bool) -> Figure:
    """Long lines wrap to the bounds. With a fixed height, it holds the lines about the change."""
    most = max(int((bounds[0] - _GUTTER) / text_width("x", _SIZE)), 20) if bounds else None
    rows: list[tuple[str, list[Token]]] = []
    centre = 0
    for place, line in enumerate(listing["lines"]):
        centre = len(rows) if place == listing["centre"] else centre
        rows += ((line["sign"], part) for part in _wrapped(line["tokens"], most))
    if bounds and has_fixed_height and len(rows) > (fitting := int(bounds[1] / _LEADING)):
        start = max(min(centre - 2, len(rows) - fitting + 2), 0)
        stop = start + fitting - 2
        rows = [*_gap(start, "earlier line"), *rows[start:stop], *_gap(len(rows) - stop, "later line")]
    sheet = Picture()
    width = _GUTTER + max((text_width("".join(part for _, part in row), _SIZE) for _, row in rows), default=0)
    for place, (sign, tokens) in enumerate(rows):
        if fill := _FILLS.get(sign):
            sheet.rect(0, place * _LEADING, width, _LEADING, fill=fill, stroke="none")
        written = sheet.text(6, place * _LEADING + 14, f"{sign} ", _SIZE, "start")
        for colour, part in tokens:
            written.span(part, fill=colour)
    return Figure(width, max(len(rows), 1) * _LEADING, sheet.markup(0))


def _gap(count: int, noun: str) -> list[tuple[str, list[Token]]]:
    return [("…", [("matched", counted(count, noun))])] * (count > 0)


def _wrapped(tokens: Sequence[Token], most: int | None) -> Iterator[list[Token]]:
    rest = [(colour, letter) for colour, part in tokens for letter in part]
    while True:
        end = len(rest)
        if most and end > most:
            end = next((at for at in range(most, most // 2, -1) if rest[at][1] == " "), most)
        runs = groupby(rest[:end], key=lambda each: each[0])
        yield [(colour, "".join(letter for _, letter in run)) for colour, run in runs]
        if not rest[end:]:
            return
        rest = [("ink", " ")] * 4 + rest[end:]
