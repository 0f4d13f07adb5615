"""Paints the frames of a film, several times faster than resvg would paint each one whole.

resvg paints each shape once, as a sprite. A frame pastes sprites, and only where it differs from the last.
Groups move by whole pixels, and a group's opacity is given to each of its shapes.
"""

import io
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from PIL import Image, ImageChops

from ..draw.graph.scene import ADVANCE, columns
from ..draw.marks.theme import literal_colours, palette, scene_stylesheet
from .figure import Figure, FigureStyle
from .images import rasterised, require_paintable

Box = tuple[int, int, int, int]
Extent = tuple[float, float, float, float]
_POSE = re.compile(r"translate\((\S+) (\S+)\) scale\((\S+)\)")
_COMMAND = re.compile(r"([A-DF-Za-df-z])([^A-DF-Za-df-z]*)")
_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
# How many points each command of a path takes. The last of them is where it ends.
_POINTS = {"M": 1, "L": 1, "T": 1, "Q": 2, "S": 2, "C": 3}
_LARGEST_CLASS_OF_TEXT = 20
_SMALL_RECT = 56


class _FlatShape(NamedTuple):
    """An element as plain data, inside the opening tags of its groups."""

    groups: tuple[str, ...]
    tag: str
    attributes: tuple[tuple[str, str], ...]
    inside: str
    scale: float


class _PlacedShape(NamedTuple):
    shape: _FlatShape
    x: int
    y: int
    opacity: float
    clip: Box


class Painter:
    """Paints one frame after another on its `canvas`."""

    def __init__(self, first: Figure, style: FigureStyle) -> None:
        require_paintable(first, style)
        width, height = (max(round(side), 1) for side in first.pixels(style))
        self._theme, self._scale = style.theme, width / first.width
        self._stylesheet = scene_stylesheet(style.theme)
        self._paper = palette(style.theme)["paper"] + ("00" if style.transparent else "ff")
        self.canvas = Image.new("RGBA" if style.transparent else "RGB", (width, height), self._paper)
        self._last: list[_PlacedShape] | None = None
        self._sprite = lru_cache(maxsize=8192)(self._draw)

    def paint(self, figure: Figure) -> Box | None:
        """Paints a frame, and returns the part of `canvas` that has changed."""
        whole = (0, 0, *self.canvas.size)
        root = ElementTree.fromstring(f"<g>{literal_colours(figure.markup, self._theme)}</g>")
        placed = list(_flattened(root, (), 0, 0, self._scale, 1, whole))
        dirty = whole if self._last is None else self._union(set(placed) ^ set(self._last))
        self._last = placed
        if not dirty:
            return None
        self.canvas.paste(self._paper, dirty)
        for each in placed:
            sprite, box = self._located(each)
            if part := _overlap(box, each.clip, dirty):
                cut = sprite.crop((part[0] - box[0], part[1] - box[1], part[2] - box[0], part[3] - box[1]))
                self._paste(cut, each.opacity, part[:2])
        return dirty

    def _paste(self, sprite: Image.Image, opacity: float, corner: tuple[int, int]) -> None:
        if opacity < 1:
            faded = ImageChops.multiply(
                sprite.getchannel("A"), Image.new("L", sprite.size, round(255 * opacity))
            )
            sprite.putalpha(faded)
        if self.canvas.mode == "RGB":
            self.canvas.paste(sprite, corner, sprite)
        else:
            self.canvas.alpha_composite(sprite, corner)

    def _union(self, changed: set[_PlacedShape]) -> Box | None:
        boxes = [box for each in changed if (box := _overlap(self._located(each)[1], each.clip))]
        if not boxes:
            return None
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)

    def _located(self, placed: _PlacedShape) -> tuple[Image.Image, Box]:
        sprite, left, top = self._sprite(placed.shape)
        left, top = left + placed.x, top + placed.y
        return sprite, (left, top, left + sprite.width, top + sprite.height)

    def _draw(self, shape: _FlatShape) -> tuple[Image.Image, int, int]:
        """A shape's sprite, with its offset from the origin of its group."""
        if stretched := self._stretched(shape):
            return stretched
        (width, height), extent = self.canvas.size, _extent(shape)
        left, top, right, bottom = -width, -height, width, height
        if extent:
            left, top = (max(math.floor(each * shape.scale), -2 * max(width, height)) for each in extent[:2])
            right, bottom = (
                min(math.ceil(each * shape.scale), 2 * max(width, height)) for each in extent[2:]
            )
        body = f"{_opening(shape.tag, shape.attributes)}{shape.inside}</{shape.tag}>"
        document = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{max(right - left, 1)}" '
            f'height="{max(bottom - top, 1)}" xml:space="preserve"><style>{self._rules(shape)}</style>'
            f'<g transform="translate({-left} {-top}) scale({shape.scale})">'
            f"{''.join(shape.groups)}{body}{'</g>' * len(shape.groups)}</g></svg>"
        )
        image = Image.open(io.BytesIO(rasterised(document))).convert("RGBA")
        inked = image.getbbox() or (0, 0, 1, 1)
        return image.crop(inked), left + inked[0], top + inked[1]

    def _rules(self, shape: _FlatShape) -> str:
        """The rules of the stylesheet that may apply to a shape. resvg is slow to read them all."""
        classes = re.findall(r'class="([^"]*)"', "".join([*shape.groups, shape.inside]))
        present = frozenset(" ".join([*classes, dict(shape.attributes).get("class", "")]).split())
        return _rules_for(present, self._stylesheet)

    def _stretched(self, shape: _FlatShape) -> tuple[Image.Image, int, int] | None:
        """The sprite of a large rectangle, as a small one with its middle repeated.

        One with dashes has none.
        """
        values = dict(shape.attributes)
        if shape.tag != "rect" or not _extent(shape) or float(values.get("rx", 0)) > 12:
            return None
        sides = [float(values[name]) * shape.scale for name in ("height", "width")]
        small = _SMALL_RECT * max(shape.scale, 1)
        extras = [int(side - small) if 2 * small < side < 2 * max(self.canvas.size) else 0 for side in sides]
        if not any(extras):
            return None
        for name, side, extra in zip(("height", "width"), sides, extras, strict=True):
            values[name] = f"{(side - extra) / shape.scale:.1f}"
        sprite, left, top = self._sprite(shape._replace(attributes=tuple(values.items())))
        pixels = np.asarray(sprite)
        for axis, extra in enumerate(extras):
            length = pixels.shape[axis]
            middle = pixels.take(range(length // 3, 2 * length // 3), axis)
            if extra and (length < small / 2 or np.ptp(middle, axis).max() > 8):
                return None
            repeats = np.ones(length, int)
            repeats[length // 2] += extra
            pixels = pixels.repeat(repeats, axis)
        return Image.fromarray(pixels), left, top


def _flattened(
    parent: Element, groups: tuple[str, ...], x: float, y: float, scale: float, opacity: float, clip: Box
) -> Iterator[_PlacedShape]:
    """The shapes under an element, in the order of painting, each placed on the canvas."""
    for element in parent:
        values = element.attrib
        own = opacity * float(values.pop("opacity", 1))
        pose = _POSE.fullmatch(values.get("transform", "translate(0 0) scale(1)"))
        if element.tag == "svg":
            right, bottom = x + scale * float(values["width"]), y + scale * float(values["height"])
            if inner := _overlap(clip, (round(x), round(y), round(right), round(bottom))):
                yield from _flattened(element, groups, x, y, scale, own, inner)
        elif element.tag == "g" and pose:
            dx, dy, factor = map(float, pose.groups())
            look = tuple(each for each in values.items() if not each[0].startswith(("transform", "data-")))
            within = (*groups, _opening("g", look)) if look else groups
            yield from _flattened(element, within, x + scale * dx, y + scale * dy, scale * factor, own, clip)
        elif element.tag != "title" and scale > 0.01 and own > 0.01:
            spans = (ElementTree.tostring(child, "unicode") for child in element if child.tag != "title")
            inside = escape(element.text or "") + "".join(spans)
            shape = _FlatShape(groups, element.tag, tuple(values.items()), inside, round(scale, 3))
            yield _PlacedShape(shape, round(x), round(y), round(own, 2), clip)


def _extent(shape: _FlatShape) -> Extent | None:
    """A box that is sure to hold a shape, or None where that is not known."""
    values = dict(shape.attributes)
    if "transform" in values:
        return None

    def number(name: str, default: float = 0) -> float:
        return float(values.get(name, default))

    x, y = number("x"), number("y")
    edge = number("stroke-width") + (1 if shape.tag == "text" else 3)
    if shape.tag == "rect":
        xs, ys = [x, x + number("width")], [y, y + number("height")]
    elif shape.tag == "circle":
        xs, ys = ([number(name) - number("r"), number(name) + number("r")] for name in ("cx", "cy"))
    elif shape.tag == "text":
        size = number("font-size", _LARGEST_CLASS_OF_TEXT if values.get("class") == "title" else 14)
        others = re.findall(r'font-size[=:][" ]?([\d.]+)', values.get("style", "") + shape.inside)
        size = max([size, *map(float, others)])
        width = ADVANCE * size * columns(re.sub("<[^>]*>", "", shape.inside))
        x -= width * {"middle": 0.5, "end": 1}.get(values.get("text-anchor", ""), 0)
        xs, ys = [x, x + width], [y - size, y + size / 2]
    elif shape.tag == "path" and (points := _path_points(values.get("d", ""))):
        xs, ys = [x for x, _ in points], [y for _, y in points]
    else:
        return None
    return min(xs) - edge, min(ys) - edge, max(xs) + edge, max(ys) + edge


def _path_points(path: str) -> list[tuple[float, float]] | None:
    """A path's points and control points, among which it stays. None if it has an arc."""
    points = []
    x, y = start = 0.0, 0.0
    for command, arguments in _COMMAND.findall(path):
        numbers, kind = [float(each) for each in _NUMBER.findall(arguments)], command.upper()
        if kind == "Z":
            x, y = start
        elif kind in "HV":
            for each in numbers:
                if kind == "H":
                    x = x + each if command.islower() else each
                else:
                    y = y + each if command.islower() else each
                points.append((x, y))
        elif kind in _POINTS:
            for count, (a, b) in enumerate(zip(numbers[::2], numbers[1::2], strict=False), 1):
                points.append((a + x, b + y) if command.islower() else (a, b))
                if count % _POINTS[kind] == 0:
                    x, y = points[-1]
                if kind == "M" and count == 1:
                    start = x, y
        else:
            return None
    return points


@lru_cache(maxsize=256)
def _rules_for(classes: frozenset[str], stylesheet: str) -> str:
    def may_apply(rule: str) -> bool:
        selectors = rule.partition("{")[0].split(",")
        return any(classes.issuperset(re.findall(r"\.([\w-]+)", selector)) for selector in selectors)

    return "".join(filter(may_apply, stylesheet.splitlines()))


@lru_cache(maxsize=1024)
def _opening(tag: str, attributes: tuple[tuple[str, str], ...]) -> str:
    return f"<{tag} {' '.join(f'{name}={quoteattr(value)}' for name, value in attributes)}>"


def _overlap(*boxes: Box) -> Box | None:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    box = max(lefts), max(tops), min(rights), min(bottoms)
    return box if box[0] < box[2] and box[1] < box[3] else None
