"""A key to the marks and special wires that some scenes use."""

from collections.abc import Iterable

from ..marks.elements import Mark
from .parts import BoxLine, Edge
from .scene import ADVANCE, Box, Rect, Scene, Wire
from .svg import box_mark, text, wire_mark

HEIGHT = 30
_MARK_MEANINGS = {
    "matched": "matched",
    "erased": "erased",
    "created": "created",
    "idle": "not run",
    "nan": "first NaN",
}
_WIRE_MEANINGS = {
    "capture": "used inside",
    "chain": "chain",
    "order": "memory order",
    "call": "calls",
    "back": "back edge",
}


def legend(scenes: Iterable[Scene]) -> tuple[list[Mark], float]:
    """Draws the key as one row. Returns its marks and its width."""
    scenes = list(scenes)
    used = {mark for scene in scenes for box in scene.boxes.values() for mark in (box.kind, *box.marks)}
    used |= {wire.edge.kind for scene in scenes for wire in scene.wires.values()}
    meanings = _MARK_MEANINGS | _WIRE_MEANINGS | {"tag": "defined elsewhere"}
    if "of-a-pass" in used:
        # A pass matches nothing. The outline is on the ops of the change that is being shown.
        meanings["matched"] = "in this change"
    parts: list[Mark] = []
    x = 10.0
    for name, meaning in meanings.items():
        if name not in used:
            continue
        if name in _WIRE_MEANINGS:
            sample, width = wire_mark(Wire(Edge("key", name, "", None, "", None), ((x, 3), (x, 26)))), 10
        elif name == "tag":
            sample, width = box_mark(Box("key", name, Rect(x - 4, 5, 34, 23), (BoxLine("type", "%x"),))), 36
        else:
            sample, width = box_mark(Box("key", "op", Rect(x, 9, 26, 16), (), marks=(name,))), 33
        parts += sample, text(x + width, 21, "type", meaning)
        x += width + 24 + ADVANCE * 12 * len(meaning)
    return parts, x if parts else 0
