"""What is laid over a finished scene, so that turning it on moves nothing: a run's values, and colours."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...ir import Graph, Op
from ...ir.syntax import shorten
from .labels import LINE_WIDTH, Apart, told_apart, value_label
from .parts import Line
from .scene import ADVANCE, Box, Rect, Scene, line_size

_CHIP_HEIGHT = 19
_CHARACTER = ADVANCE * 12


@dataclass(frozen=True)
class RunData:
    """A run as plain data, by id: each value's last content, and how often each op ran."""

    values: Mapping[int, object]
    counts: Mapping[int, int]


def with_values(scene: Scene, graph: Graph, run: RunData) -> Scene:
    """A label hangs under each box that has a value, and the ops that did not run are dimmed."""
    boxes, labelled = dict(scene.boxes), []
    for key, box in scene.boxes.items():
        values, count = [], 1
        if box.target and box.kind == "argument":
            values = [box.target[1]]
        elif box.target and box.kind in ("op", "holder") and box.ops and box.target[1] >= 0:
            op = graph.header(box.target[1])
            values, count = _shown_results(op), run.counts.get(op.id, 0)
            if not count and op.name != "func.func":
                boxes[key] = box._replace(marks=(*box.marks, "idle"))
        if contents := [run.values[value] for value in values if value in run.values]:
            labelled.append((box, contents, count))
    apart = told_apart(content for _, contents, _ in labelled for content in contents)
    boxes |= {f"={box.key}": _label(box, scene, contents, count, apart) for box, contents, count in labelled}
    return Scene(boxes, scene.wires)


def with_tints(scene: Scene, tints: Mapping[str, tuple[float, str]]) -> Scene:
    """Colours boxes, by key, from 0 for none to 1 for the strongest, and hangs a figure under each."""
    boxes = dict(scene.boxes)
    for key, (share, figure) in tints.items():
        boxes[key] = boxes[key]._replace(tint=0.6 * share)
        boxes[f"={key}"] = _chip(boxes[key], figure)
    return Scene(boxes, scene.wires)


def _shown_results(op: Op) -> list[int]:
    return [] if op.info.constant else [value.id for value in op.results[:4]]


def _label(box: Box, scene: Scene, contents: list[object], count: int, apart: Apart) -> Box:
    """As wide as it can be without meeting a neighbour's."""
    x, y, width, height = box.rect
    bottom, half = y + height, LINE_WIDTH * _CHARACTER / 2
    for other in scene.boxes.values():
        left, top, across, down = other.rect
        if other is not box and other.parent == box.parent and top < bottom + 16 and top + down > bottom - 16:
            gap = max(left - x - width, x - left - across, 0)
            half = min(half, (width + gap) / 2 - 5)
    times = f" ×{count:,}" * (count > 1)
    room = max(int(2 * half / _CHARACTER) - 2 - len(times), 4)
    words = ", ".join(value_label(content, max(room // len(contents), 8), apart) for content in contents)
    return _chip(box, f"= {shorten(words, room)}{times}")


def _chip(box: Box, words: str) -> Box:
    line = Line("value", words)
    across = line_size(line)[0] + 8
    rect = Rect(box.rect.centre[0] - across / 2, box.rect.y + box.rect.height - 3, across, _CHIP_HEIGHT)
    return Box(f"={box.key}", "chip", rect, (line,), None, box.key, box.depth + 1)
