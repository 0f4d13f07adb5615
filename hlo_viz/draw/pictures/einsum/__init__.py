"""A band for each op that an einsum becomes, through which its dimensions travel as tiles."""

from itertools import accumulate

from ....rewrite import Step
from ...marks.canvas import HEIGHT, SMALLEST_TEXT, WIDTH, Group, Picture, text_width
from ...run import Run
from ..common.changing_text import fitting
from .flow import Attribute, Flow, Level
from .tiles import COLOURS, Tiles, draw_outline

_MEANINGS = {
    "batch": "in both, and kept",
    "contracting": "in both, summed",
    "free": "in one, and kept",
    "summed": "in one, summed first",
}
_TOP, _CAPTIONS, _GAP, _MAX_TILES = 68, 132, 14, 32
_ROOM = WIDTH - _CAPTIONS - 10


def draw(step: Step, run: Run) -> Picture:
    picture, flow = Picture(), Flow(step)
    levels, operands = flow.levels, [tile.label for tile in flow.levels[0].tiles]
    counts = accumulate(operands.count(label) for label in flow.roles)
    labels = [label for label, count in zip(flow.roles, counts, strict=True) if count <= _MAX_TILES]
    if labels:
        picture.choice("label", range(len(labels)))
    _draw_equation(picture, flow, labels)
    _draw_legend(picture, [role for role in _MEANINGS if role in flow.roles.values()])
    if flow.problems:
        picture.text(WIDTH / 2, HEIGHT - 5, flow.problems[0], 13, width=WIDTH, fill="erased", bold=True)

    bands, trays = picture.group(), picture.group()
    pitch = min(62, *((_ROOM - _gaps(level)) / _places(level, labels) for level in levels))
    tile_height = 34 if len(levels) > 3 else 40
    tiles = Tiles(picture, labels, pitch, tile_height)
    first = tile_height + tiles.headroom + 30
    footer = 36 if flow.problems else 16
    other = (HEIGHT - _TOP - first - footer) / (len(levels) - 1)
    top = float(_TOP)
    for at, level in enumerate(levels):
        is_last = at == len(levels) - 1
        # The result's name stands below the last row of tiles.
        name_height = 15 if is_last else 0
        height = other + name_height if at else first
        start, end = span = run.timeline.span(run.timeline.slot_of(level.ops[0])) if at else (0, 0)
        band = bands.group(1, top, ops=level.ops, opacity=0.25 if at else 1)
        tray = trays.group(opacity=0 if at else 1)
        if at:
            band.to(start, start + 0.2 * (end - start), opacity=1)
            tray.to(start, start + 0.3 * (end - start), opacity=1)
        _draw_band(band, level, height - 4)
        y = top + height - tile_height / 2 - 11 - name_height
        x = _CAPTIONS + (_ROOM + 8 - _gaps(level) - pitch * _places(level, labels)) / 2
        for value, held in level.values:
            shown = [(dim, tile) for dim, tile in enumerate(held) if tile.label in labels]
            width, upper = pitch * max(len(shown), 1), y - tile_height / 2 - 4 - tiles.headroom
            left = x - (3 if tiles.headroom else 7)
            tray.rect(
                left,
                upper,
                x + width + 3 - left,
                y + tile_height / 2 + 4 - upper,
                rx=7,
                fill="paper",
                stroke="faint",
            )
            # Between the first band and the last, a name would stand in the way of the wires.
            if is_last or not at:
                baseline = y + tile_height / 2 + 18 if at else upper - 4
                room = max(width + 10, 34) + (80 if is_last else 0)
                tray.text(x + width / 2, baseline, str(value), 13, width=room)
            if not held:
                tray.text(
                    x + width / 2, y + 4, "scalar" if width > 38 else "[]", 12, width=width + 2, fill="soft"
                )
            for place, (dim, tile) in enumerate(shown):
                tiles.draw(tile, x + (place + 0.5) * pitch, y, dim, span)
            x += width + _GAP
        # Sums stand beside the dimensions that are kept, so that no wire runs under one.
        sums = [tile for tile in level.sums if tile.label in labels]
        for place, tile in enumerate(sorted(sums, key=lambda each: tiles.centres[each.sources[0]])):
            tiles.draw(tile, x + (place + 0.5) * pitch, y, None, span)
        top += height

    picture.notes += flow.problems[1:]
    if len(labels) < len(flow.roles):
        picture.notes.append(f"Drawn: the first {len(labels)} of {len(flow.roles)} labels.")
    if tiles.lacks_text:
        picture.notes.append("Some numbers have no room. Rest the pointer on a tile for its size.")
    return picture


def _places(level: Level, labels: list[str]) -> int:
    """How many tiles wide a level's row is. A scalar takes the room of one."""
    values = (max(sum(tile.label in labels for tile in tiles), 1) for _, tiles in level.values)
    return sum(values) + sum(tile.label in labels for tile in level.sums)


def _gaps(level: Level) -> float:
    runs = len(level.values) + 1 if level.sums else len(level.values)
    return _GAP * (runs - 1)


def _draw_equation(picture: Picture, flow: Flow, labels: list[str]) -> None:
    lhs, rhs, result = flow.terms
    tokens, most = [*lhs, ",", *rhs, "→", *result], int(WIDTH / text_width("i", SMALLEST_TEXT)) - 7
    tokens = tokens if len(tokens) <= most else [*tokens[:most], "…"]
    size = fitting(["".join(tokens)], WIDTH - 8, 28)
    x = (WIDTH - text_width("".join(tokens), size)) / 2
    for token in tokens:
        key = {"label": labels.index(token)} if token in labels else None
        colour = COLOURS.get(flow.roles.get(token, ""), "ink")
        picture.text(x, 24, token, size, "start", fill=colour, bold=True, key=key)
        x += text_width(token, size)


def _draw_legend(picture: Picture, roles: list[str]) -> None:
    widths = [text_width(_MEANINGS[role], SMALLEST_TEXT) + 33 for role in roles]
    x = (WIDTH - sum(widths) + 8) / 2
    for role, width in zip(roles, widths, strict=True):
        draw_outline(picture.group(x + 10, 49), role, 18, 18)
        picture.text(x + 24, 47, role, 12, "start", fill=COLOURS[role], bold=True)
        picture.text(x + 24, 60, _MEANINGS[role], SMALLEST_TEXT, "start", fill="soft")
        x += width


def _draw_band(band: Group, level: Level, height: float) -> None:
    band.rect(0, 0, WIDTH - 2, height, rx=8, fill="holder", stroke="none")
    band.text(8, 18, level.name, 15, "start", bold=True)
    y = 21.0
    for at, attribute in enumerate(level.attributes):
        band.text(8, y + 11, attribute[0], SMALLEST_TEXT, "start", fill="soft")
        room = (height - y - 2) / (len(level.attributes) - at) - 12
        y = _draw_dims(band, attribute, y + 12, room) + 2


def _draw_dims(band: Group, attribute: Attribute, y: float, height: float) -> float:
    """Writes dimensions as in `[0,2] × [1,0]`, wrapped and then cut to fit. Returns where they end."""
    tokens: list[tuple[str, str]] = []
    for side, dims in enumerate(attribute[1]):
        tokens.append((" × [" if side else "[", "ink"))
        numbers = [token for dim, role in dims for token in ((",", "ink"), (str(dim), COLOURS[role]))]
        tokens += [*numbers[1:], ("]", "ink")]
    whole, width = "".join(text for text, _ in tokens), _CAPTIONS - 12
    size = fitting([whole], width, min(16, height))
    x, bottom = 0.0, y + height
    y += size
    line = band.text(8, y, "", size, "start", title=whole)
    for text, colour in tokens:
        if x + text_width(text, size) > width + 0.1:
            if y + size > bottom:
                line.span("…")
                break
            x, y = 0, y + size
            line = band.text(8, y, "", size, "start", title=whole)
        line.span(text, fill=colour, bold=colour != "ink")
        x += text_width(text, size)
    return y + 1
