"""A scene's boxes and wires as marks."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..marks.elements import Mark, Value, element, markup
from .labels import source_keys
from .scene import PADDING, TEXT_TOP, Box, Point, Rect, Scene, Wire, line_size
from .scene_building import port_x

_SIGNS = {"created": "M-4 0H4M0 -4V4", "erased": "M-3 -3L3 3M3 -3L-3 3"}
_MAX_NUMBERED_PORTS = 16
_MAX_LISTED_OPS = 128


def text(x: float, y: float, style: str, content: str, anchor: str = "start") -> Mark:
    return Mark("text", {"class": style, "x": x, "y": y, "text-anchor": anchor, "text": content})


def scene_markup(scene: Scene) -> str:
    return "".join(
        element("g", _box_attributes(item), _inside(_look(item)))
        if isinstance(item, Box)
        else markup([wire_mark(item)])
        for item in painting_order(scene.boxes.values(), scene.wires.values())
    )


def _look(box: Box) -> Box:
    """A box without its place and identity. Most boxes look the same before and after a step."""
    return box._replace(
        key="", rect=Rect(0, 0, *box.rect[2:]), target=None, parent=None, depth=0, ops=(), gives=()
    )


@lru_cache(maxsize=1024)
def _inside(look: Box) -> str:
    return markup([_frame(look), *box_content(look)])


def painting_order(boxes: Iterable[Box], wires: Iterable[Wire]) -> list[Box | Wire]:
    """Sorts for painting: containers from the outside in, then wires, then the other boxes."""
    ordered = sorted(boxes, key=lambda box: box.depth)
    return [*(b for b in ordered if b.is_container), *wires, *(b for b in ordered if not b.is_container)]


def box_mark(box: Box) -> Mark:
    """A box as a group, whose first child is its frame."""
    return Mark("g", _box_attributes(box), [_frame(box), *box_content(box)])


def _box_attributes(box: Box) -> dict[str, Value]:
    attributes: dict[str, Value] = {"class": " ".join((box.kind, *box.marks)), "data-key": box.key}
    if box.target:
        attributes[f"data-{box.target[0]}"] = box.target[1]
    if box.kind == "group" and not box.is_container and len(box.ops) <= _MAX_LISTED_OPS:
        attributes["data-ops"] = " ".join(str(op.id) for op in box.ops)  # A picture lights it by any of them.
    if box.ops and (lines := source_keys(box.ops)):
        attributes["data-lines"] = lines
    return attributes | {"x": box.rect.x, "y": box.rect.y}


def _frame(box: Box) -> Mark:
    radius = 11 if box.kind in ("argument", "tag", "fold") else 6
    return Mark("rect", {"class": "frame", "width": box.rect.width, "height": box.rect.height, "rx": radius})


def box_content(box: Box) -> list[Mark]:
    """The marks inside a box's frame.

    A container's text is on the left, where it stays put while the container grows. So is code.
    """
    _, _, width, height = box.rect
    is_left = box.is_container or any(line.style in ("code", "landmarks") for line in box.lines)
    x, anchor = (PADDING, "start") if is_left else (width / 2, "middle")
    parts, y = [], float(TEXT_TOP if box.kind != "panel" else 1)
    if len(box.lines) == 1 and not box.is_container:
        y = (height - line_size(box.lines[0])[1]) / 2
    if box.tint:
        size = {"width": width, "height": height, "rx": 6}
        parts.append(Mark("rect", {"class": "tint", **size, "fill-opacity": box.tint}))
    for line in box.lines:
        y += line_size(line)[1]
        if line.prefix or line.suffix:
            parts.append(text(x, y - 4, line.style, "", anchor))
            for style, part in (("prefix", line.prefix), ("", line.text), ("suffix", line.suffix)):
                if part:
                    parts[-1].children.append(Mark("tspan", {"class": style, "text": part}))
        else:
            # SVG drops the spaces that indent a line of code.
            words = line.text.lstrip(" ")
            indent = line_size(line)[0] - line_size(line._replace(text=words))[0]
            parts.append(text(x + indent, y - 4, line.style, words, anchor))
    for is_input, port in box.numbered:
        count, port_y = (box.inputs, -2.0) if is_input else (box.outputs, height + 9)
        if count <= _MAX_NUMBERED_PORTS:
            place = count - 1 - port if is_input and box.is_mirrored else port
            parts.append(text(port_x(Rect(0, 0, width, height), place, count) + 5, port_y, "port", str(port)))
    for mark in box.marks:
        if mark in _SIGNS:
            parts += (
                Mark("circle", {"class": "badge", "r": 8}),
                Mark("path", {"class": "sign", "d": _SIGNS[mark]}),
            )
    return parts


def wire_paths(*routes: Sequence[Point]) -> tuple[str, str]:
    """One SVG path for the lines of these wires, and one for their heads."""
    lines, heads = [], []
    for route in routes:
        x, y = route[0]
        lines.append(f"M{x:.1f} {y:.1f}")
        for next_x, next_y in route[1:]:
            middle = f"{(y + next_y) / 2:.1f}"
            lines.append(f"C{x:.1f} {middle} {next_x:.1f} {middle} {next_x:.1f} {next_y:.1f}")
            x, y = next_x, next_y
        heads.append(f"M{x:.1f} {y:.1f}l-4 -7h8z")
    return "".join(lines), "".join(heads)


def wire_mark(wire: Wire) -> Mark:
    edge, (line, head) = wire.edge, wire_paths(wire.points)
    classes = " ".join(("wire", edge.kind, *wire.marks))
    return Mark(
        "g",
        {"class": classes, "data-key": edge.key, "data-from": edge.source, "data-to": edge.target},
        [Mark("path", {"class": "line", "d": line}), Mark("path", {"class": "head", "d": head})],
    )
