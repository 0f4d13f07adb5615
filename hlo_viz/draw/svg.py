"""A scene's boxes and wires as marks."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from .arrange import PADDING, TEXT_TOP, port_x
from .labels import source_keys
from .marks import Mark, Value, markup
from .scene import Box, Point, Rect, Scene, Wire, line_size

_SIGNS = {"created": "M-4 0H4M0 -4V4", "erased": "M-3 -3L3 3M3 -3L-3 3"}
_MAX_NUMBERED_PORTS = 16


def text(x: float, y: float, style: str, content: str, anchor: str = "start") -> Mark:
    return Mark("text", {"class": style, "x": x, "y": y, "text-anchor": anchor, "text": content})


def scene_marks(scene: Scene) -> list[Mark]:
    return [
        box_mark(item) if isinstance(item, Box) else wire_mark(item)
        for item in painting_order(scene.boxes.values(), scene.wires.values())
    ]


def scene_markup(scene: Scene) -> str:
    return markup(scene_marks(scene))


def painting_order(boxes: Iterable[Box], wires: Iterable[Wire]) -> list[Box | Wire]:
    """Containers from the outside in, then wires, then the other boxes."""
    ordered = sorted(boxes, key=lambda box: box.depth)
    return [*(b for b in ordered if b.is_container), *wires, *(b for b in ordered if not b.is_container)]


def box_mark(box: Box) -> Mark:
    """Its frame comes first."""
    x, y, width, height = box.rect
    attributes: dict[str, Value] = {"class": " ".join((box.kind, *box.marks)), "data-key": box.key}
    if box.target:
        attributes[f"data-{box.target[0]}"] = box.target[1]
    if lines := source_keys(box.ops):
        attributes["data-lines"] = lines
    radius = 11 if box.kind in ("argument", "tag", "fold") else 6
    frame = Mark("rect", {"class": "frame", "width": width, "height": height, "rx": radius})
    return Mark("g", attributes | {"x": x, "y": y}, [frame, *box_content(box)])


def box_content(box: Box) -> list[Mark]:
    """A container's text is on the left, where it stays put while the container grows."""
    _, _, width, height = box.rect
    x, anchor = (PADDING, "start") if box.is_container else (width / 2, "middle")
    parts, y = [], float(TEXT_TOP if box.kind != "panel" else 1)
    if box.tint:
        size = {"width": width, "height": height, "rx": 6}
        parts.append(Mark("rect", {"class": "tint", **size, "fill-opacity": box.tint}))
    for line in box.lines:
        y += line_size(line)[1]
        parts.append(text(x, y - 4, line.style, "" if line.prefix or line.suffix else line.text, anchor))
        if line.prefix or line.suffix:
            spans = (("prefix", line.prefix), ("", line.text), ("suffix", line.suffix))
            parts[-1].children += (
                Mark("tspan", {"class": style, "text": part}) for style, part in spans if part
            )
    local = Rect(0, 0, width, height)
    for is_input, port in box.numbered:
        count, port_y = (box.inputs, -2.0) if is_input else (box.outputs, height + 9)
        if count <= _MAX_NUMBERED_PORTS:
            place = count - 1 - port if is_input and box.is_mirrored else port
            parts.append(text(port_x(local, place, count) + 5, port_y, "port", str(port)))
    for mark in box.marks:
        if mark in _SIGNS:
            parts += (
                Mark("circle", {"class": "badge", "r": 8}),
                Mark("path", {"class": "sign", "d": _SIGNS[mark]}),
            )
    return parts


def wire_paths(*routes: Sequence[Point]) -> tuple[str, str]:
    """Their lines, and their heads."""
    parts = []
    for points in routes:
        parts.append(f"M{points[0][0]:.1f} {points[0][1]:.1f}")
        for (x0, y0), (x1, y1) in pairwise(points):
            middle = f"{(y0 + y1) / 2:.1f}"
            parts.append(f"C{x0:.1f} {middle} {x1:.1f} {middle} {x1:.1f} {y1:.1f}")
    return "".join(parts), "".join(f"M{x:.1f} {y:.1f}l-4 -7h8z" for *_, (x, y) in routes)


def wire_mark(wire: Wire) -> Mark:
    edge, (line, head) = wire.edge, wire_paths(wire.points)
    classes = " ".join(("wire", edge.kind, *wire.marks))
    return Mark(
        "g",
        {"class": classes, "data-key": edge.key, "data-from": edge.source, "data-to": edge.target},
        [Mark("path", {"class": "line", "d": line}), Mark("path", {"class": "head", "d": head})],
    )
