"""A scene as SVG elements. Every piece of a user's text passes through `escape`."""

import html
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from .arrange import PADDING, TEXT_TOP, port_x
from .scene import Box, Point, Rect, Scene, Wire, line_size

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"created": "M-4 0H4M0 -4V4", "erased": "M-3 -3L3 3M3 -3L-3 3"}
_MAX_NUMBERED_PORTS = 16


def escape(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", text))


def number(value: float) -> str:
    return f"{round(value, 1) + 0.0:g}" if abs(value) < 1e5 else str(round(value))


def text(x: float, y: float, style: str, content: str, anchor: str = "start") -> str:
    place = f'x="{number(x)}" y="{number(y)}" text-anchor="{anchor}"'
    return f'<text class="{style}" {place}>{escape(content)}</text>'


def scene_markup(scene: Scene) -> str:
    return "".join(
        box_markup(i) if isinstance(i, Box) else wire_markup(i)
        for i in painting_order(scene.boxes.values(), scene.wires.values())
    )


def painting_order(boxes: Iterable[Box], wires: Iterable[Wire]) -> list[Box | Wire]:
    """Containers from the outside in, then wires, then the other boxes."""
    ordered = sorted(boxes, key=lambda box: box.depth)
    return [*(b for b in ordered if b.is_container), *wires, *(b for b in ordered if not b.is_container)]


def box_markup(box: Box, content: str | None = None, extra: str = "", scale: float = 1) -> str:
    x, y, width, height = map(number, box.rect)
    target = f' data-{box.target[0]}="{box.target[1]}"' if box.target else ""
    radius = 11 if box.kind in ("argument", "tag", "fold") else 6
    transform = f"translate({x} {y})" + (f" scale({scale:.3f})" if scale != 1 else "")
    classes = " ".join((box.kind, *box.marks))
    return (
        f'<g class="{classes}" data-key="{box.key}"{target} transform="{transform}"{extra}>'
        f'<rect class="frame" width="{width}" height="{height}" rx="{radius}"/>'
        f"{box_content(box) if content is None else content}</g>"
    )


def box_content(box: Box) -> str:
    """A container's text is on the left, where it stays put while the container grows."""
    x, anchor = (PADDING, "start") if box.is_container else (box.rect.width / 2, "middle")
    parts, y = [], float(TEXT_TOP if box.kind != "panel" else 1)
    for line in box.lines:
        y += line_size(line)[1]
        prefix = f'<tspan class="prefix">{escape(line.prefix)}</tspan>' if line.prefix else ""
        place = f'x="{number(x)}" y="{number(y - 4)}" text-anchor="{anchor}"'
        parts.append(f'<text class="{line.style}" {place}>{prefix}{escape(line.text)}</text>')
    local = Rect(0, 0, box.rect.width, box.rect.height)
    for count, port_y, is_mirrored in (
        (box.inputs, -2.0, box.is_mirrored),
        (box.outputs, box.rect.height + 9, False),
    ):
        for port in range(count) if 1 < count <= _MAX_NUMBERED_PORTS else ():
            label = str(count - 1 - port if is_mirrored else port)
            parts.append(text(port_x(local, port, count) + 5, port_y, "port", label))
    for mark in box.marks:
        if mark in _SIGNS:
            parts.append(f'<circle class="badge" r="8"/><path class="sign" d="{_SIGNS[mark]}"/>')
    return "".join(parts)


def path_data(points: Sequence[Point]) -> str:
    parts = [f"M{number(points[0][0])} {number(points[0][1])}"]
    for (x0, y0), (x1, y1) in pairwise(points):
        middle = number((y0 + y1) / 2)
        parts.append(f"C{number(x0)} {middle} {number(x1)} {middle} {number(x1)} {number(y1)}")
    return "".join(parts)


def wire_markup(wire: Wire, extra: str = "") -> str:
    x, y = wire.points[-1]
    ends = f'data-from="{wire.edge.source}" data-to="{wire.edge.target}"'
    classes = " ".join(("wire", wire.edge.kind, *wire.marks))
    return (
        f'<g class="{classes}" data-key="{wire.edge.key}" {ends}{extra}>'
        f'<path class="line" d="{path_data(wire.points)}"/>'
        f'<path class="head" d="M{number(x)} {number(y)}l-4 -7h8z"/></g>'
    )
