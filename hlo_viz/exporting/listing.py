"""A step's text diff, or its code before and after, as a figure."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..draw.marks.canvas import Picture, text_width
from ..draw.select.fitting import PANE_LABEL, Size
from ..ir.phrases import counted
from ..views.messages import Listing, Token
from .figure import GAP, Figure, side_by_side, stacked

FILLS = {"+": "created-fill", "-": "erased-fill"}
_LEADING, _SIZE, _GUTTER = 20, 13, 30
_LEAST_WIDTH = 30
# What a line's look means, by whether it is of this change and whether it has a sign.
_MEANINGS = {
    (True, True): "Coloured lines are this change's: - goes, + comes.",
    (True, False): "A line with | is part of it, and reads as before.",
    (False, True): "A sign with no colour marks another line that the step alters.",
}


class _ListingRow(NamedTuple):
    sign: str
    fill: str | None
    tokens: list[Token]


def listings_figure(listings: Sequence[tuple[str, Listing]], bounds: Size | None, is_slide: bool) -> Figure:
    """Listings side by side, or one above the other in a column that is too narrow for that."""
    if len(listings) == 1:
        return _listing_figure(listings[0][1], bounds, is_slide, is_code=False)

    def panes(room: Size | None) -> list[tuple[str, Figure]]:
        return [(label, _listing_figure(each, room, is_slide, is_code=True)) for label, each in listings]

    beside = side_by_side(panes(None))
    if not bounds:
        return beside
    width, height = bounds
    if is_slide:
        shared = width if beside.width <= width else (width - GAP) / len(listings)
        return side_by_side(panes((shared, height - PANE_LABEL)))
    return beside if beside.width <= width else stacked(panes(bounds), is_centred=False)


def key_to_signs(listings: Sequence[tuple[str, Listing]]) -> str:
    """What the signs beside some code mean, for those that it has."""
    lines = (line for _, listing in listings for line in listing["lines"])
    present = {(bool(line.get("marked")), line["sign"] in FILLS) for line in lines}
    return " ".join(meaning for look, meaning in _MEANINGS.items() if look in present)


def _listing_figure(listing: Listing, bounds: Size | None, has_fixed_height: bool, is_code: bool) -> Figure:
    """One listing, whose long lines wrap to the bounds. With a fixed height, it holds those about the change.

    In code, the lines of the step's other changes have their sign but no colour, and a line that only moved
    has a bar.
    """
    most = max(int((bounds[0] - _GUTTER) / text_width("x", _SIZE)), 20) if bounds else None
    rows: list[_ListingRow] = []
    centre = 0
    for place, line in enumerate(listing["lines"]):
        if place == listing["centre"]:
            centre = len(rows)
        fill = FILLS.get(line["sign"]) if line.get("marked") or not is_code else None
        has_moved = is_code and line.get("marked") and line["sign"] == " "
        rows += (
            _ListingRow("|" if has_moved else line["sign"], fill, part)
            for part in _wrapped(line["tokens"], most)
        )
    if bounds and has_fixed_height and len(rows) > (fitting := int(bounds[1] / _LEADING)):
        start = max(min(centre - 2, len(rows) - fitting + 2), 0)
        stop = start + fitting - 2
        rows = [*_gap(start, "earlier line"), *rows[start:stop], *_gap(len(rows) - stop, "later line")]
    sheet = Picture()
    texts = ("".join(part for _, part in row.tokens) for row in rows)
    width = _GUTTER + max((text_width(text, _SIZE) for text in texts), default=_LEAST_WIDTH)
    for place, (sign, fill, tokens) in enumerate(rows):
        if fill:
            sheet.rect(0, place * _LEADING, width, _LEADING, fill=fill, stroke="none")
        written = sheet.text(6, place * _LEADING + 14, f"{sign} ", _SIZE, "start")
        for colour, part in tokens:
            written.span(part, fill=colour)
    return Figure(width, max(len(rows), 1) * _LEADING, sheet.markup(0))


def _gap(count: int, noun: str) -> list[_ListingRow]:
    return [_ListingRow("…", None, [("matched", counted(count, noun))])] if count > 0 else []


def _wrapped(tokens: Sequence[Token], most: int | None) -> Iterator[list[Token]]:
    """A line as pieces of at most `most` characters, broken at spaces, with a hanging indent."""
    rest = [(colour, letter) for colour, part in tokens for letter in part]
    indent = next((at for at, (_, letter) in enumerate(rest) if letter != " "), 0)
    hanging = [("ink", " ")] * min(indent + 3, (most or 0) // 3)
    while True:
        end = len(rest)
        if most and end > most:
            end = next((at for at in range(most, most // 2, -1) if rest[at][1] == " "), most)
        runs = groupby(rest[:end], key=lambda each: each[0])
        yield [(colour, "".join(letter for _, letter in run)) for colour, run in runs]
        if not rest[end:]:
            return
        rest = hanging + rest[end:]
