"""A dimension as a tile, which travels down a wire from those that it came from."""

from math import dist

from ...marks.canvas import SMALLEST_TEXT, Group, curve, text_width
from .flow import DimensionTile

COLOURS = {"batch": "chain", "contracting": "matched", "free": "created", "summed": "soft"}


def draw_outline(group: Group, role: str, width: float, height: float, colour: str = "") -> None:
    """Draws the shape of a role, so that colour is not alone in telling the roles apart."""
    x, y, colour = width / 2, height / 2, colour or COLOURS[role]
    edge = {
        "stroke": colour,
        "stroke_width": 2.5 if width > 24 else 1.5,
        "fill": colour,
        "fill_opacity": 0.12,
    }
    if role == "summed":
        edge["stroke_dasharray"] = "5 3"
    for look in ({"fill": "paper", "stroke": "none"}, edge):
        if role == "contracting":
            corners = [
                (-x - 1, 0),
                (-0.62 * x, -y),
                (0.62 * x, -y),
                (x + 1, 0),
                (0.62 * x, y),
                (-0.62 * x, y),
            ]
            group.path("M" + "L".join(f"{a:.1f} {b:.1f}" for a, b in corners) + "z", **look)
        else:
            group.rect(-x, -y, width, height, rx={"batch": 0, "free": 0.6 * x, "summed": x}[role], **look)


class Tiles:
    """Draws tiles, which narrow to fit `pitch`. `labels` are the values of the choice "label"."""

    def __init__(self, parent: Group, labels: list[str], pitch: float, height: float) -> None:
        self._wires, self._tiles, self._labels = parent.group(), parent.group(), labels
        self._pitch, self._height = pitch, height
        self._is_roomy = pitch >= height + 17
        self.width = height if self._is_roomy else min(height, 0.86 * pitch)
        self.centres: dict[DimensionTile, tuple[float, float]] = {}
        self.lacks_text = False

    @property
    def headroom(self) -> float:
        """The room above a tile, for a dimension's number that has none beside it."""
        return 0 if self._is_roomy else 10

    def draw(
        self, tile: DimensionTile, x: float, y: float, dim: int | None, span: tuple[float, float]
    ) -> None:
        """Draws a tile that arrives from its sources at the end of `span`. `dim` is None for a sum."""
        (start, end), half = span, self._height / 2
        self.centres[tile] = x, y
        for source in filter(self.centres.__contains__, tile.sources):
            x0, y0 = self.centres[source]
            colour = "erased" if tile.clash else COLOURS[source.role]
            look = {"stroke": colour, "stroke_width": min(3.5, self._pitch / 9), "key": self._key(source)}
            wire = self._wires.path(curve(x0, y0 + half, x, y - half), stroke_dasharray="0 999", **look)
            wire.to(start, end, stroke_dasharray=f"{1.2 * dist((x0, y0 + half), (x, y - half)):.0f} 999")
            moving = self._draw_tile(source, x0, y0, False, opacity=0).at(start, opacity=1)
            # It crosses faster than it falls, which keeps it on the wire.
            lag = 0.17 * (end - start)
            moving.to(start, end, y=y).to(start + lag, end - lag, x=x).at(end - 1e-4, opacity=0)
        arrived = self._draw_tile(tile, x, y, dim is None, opacity=0 if tile.sources else 1)
        if tile.sources:
            arrived.at(end - 1e-4, opacity=1)
        if dim is not None:
            self._draw_number(arrived, str(dim), COLOURS[tile.role])

    def _key(self, tile: DimensionTile) -> dict[str, int]:
        return {"label": self._labels.index(tile.label)}

    def _draw_tile(self, tile: DimensionTile, x: float, y: float, is_sum: bool, opacity: int) -> Group:
        size = "?" if tile.size is None else str(tile.size)
        title = f"{tile.label}: {tile.role}, of size {size}"
        group = self._tiles.group(x, y, opacity=opacity, key=self._key(tile), title=title)
        colour = "erased" if tile.clash else COLOURS[tile.role]
        room = max(self.width - 6, 13.3)
        draw_outline(group, tile.role, self.width, self._height, colour)
        large, small = ("Σ", tile.label) if is_sum else (tile.label, size)
        if tile.clash:
            large, small = f"{tile.label}≠{tile.clash}", "Σ" if is_sum else size
            large = large if text_width(large, SMALLEST_TEXT) <= room else "≠"
        group.text(0, 1, large, min(0.5 * self._height, self.width), width=room, fill=colour, bold=True)
        if text_width(small, SMALLEST_TEXT) <= room:
            group.text(0, 0.37 * self._height + 0.5, small, SMALLEST_TEXT)
        else:
            self.lacks_text = True
        return group

    def _draw_number(self, group: Group, number: str, colour: str) -> None:
        top = -self._height / 2
        if self._is_roomy:
            group.text(-self.width / 2 - 2, top + 9, number, 11, "end", fill=colour, bold=True)
        elif text_width(number, 11) <= self._pitch - 6:
            group.text(-3, top - 3, number, 11, "end", fill=colour, bold=True)
        else:
            self.lacks_text = True
