"""What is laid over a finished scene, so that turning it on moves nothing: a run's values, and colours."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...ir import CALLS, FUNCTIONS, Graph
from ...ir.syntax import shorten
from .labels import Apart, told_apart, value_label
from .parts import BoxLine
from .scene import Box, Rect, Scene, line_size

_CHIP_HEIGHT, _OVERLAP = 19, 3
_WIDTHS = (56, 34, 26, 20, 15, 11, 8, 5)  # In characters, from a whole small matrix down to one number.
_OVERHANG, _NARROW_SCENE = 40, 380  # Chips may widen a narrow scene, by so much on each side.
_MOST_VALUES = 4


@dataclass(frozen=True)
class RunData:
    """A run as plain data, by id: each value's last content, how often each op ran, and the first NaN."""

    values: Mapping[int, object]
    counts: Mapping[int, int]
    first_nan: int | None = None
    why_nan: str = ""


def with_values(scene: Scene, graph: Graph, run: RunData) -> Scene:
    """Hangs a label on each box that has a value, and dims the ops that did not run."""
    boxes, labelled = dict(scene.boxes), []
    blamed = _home(scene, graph, run.first_nan)
    for key, box in scene.boxes.items():
        count = run.counts.get(box.ops[-1].id, 0) if box.ops else 1
        is_idle = (
            box.ops and box.ops[0].name not in FUNCTIONS and not any(run.counts.get(op.id) for op in box.ops)
        )
        if is_idle or key == blamed:
            boxes[key] = box._replace(marks=(*box.marks, "nan" if key == blamed else "idle"))
        is_told = box.kind == "tag" or (box.kind == "op" and box.ops[0].info.constant)
        if is_told or (box.kind == "argument" and len(box.gives) > 1):
            continue
        values = box.gives[:_MOST_VALUES]
        if contents := [run.values[value.id] for value in values if value.id in run.values]:
            labelled.append((box, contents, count))
    apart = told_apart(content for _, contents, _ in labelled for content in contents)
    wishes = [(box, _value_labels(contents, count, apart)) for box, contents, count in labelled]
    return _with_chips(Scene(boxes, scene.wires), wishes)


def costed_boxes(scene: Scene, is_memory: bool) -> list[Box]:
    """Picks the boxes that share out a program's cost. A fusion moves bytes as one, open or not."""

    def is_kernel(box: Box) -> bool:
        is_open_op = box.kind == "holder" and box.key.startswith("o") and bool(box.ops)
        return is_memory and is_open_op and not box.ops[0].info.control_flow

    def is_in_a_kernel(box: Box) -> bool:
        parent = scene.boxes.get(box.parent or "")
        return parent is not None and (is_kernel(parent) or is_in_a_kernel(parent))

    whole = (box for box in scene.boxes.values() if box.ops and (is_kernel(box) or not box.is_container))
    return [box for box in whole if not is_in_a_kernel(box)]


def with_tints(scene: Scene, tints: Mapping[str, tuple[float, str]]) -> Scene:
    """Colours boxes, by key, from 0 for none to 1 for the strongest, and hangs a figure on each."""
    boxes = dict(scene.boxes)
    for key, (share, _) in tints.items():
        boxes[key] = boxes[key]._replace(tint=0.6 * share)
    return _with_chips(
        Scene(boxes, scene.wires), [(boxes[key], [figure]) for key, (_, figure) in tints.items()]
    )


def _home(scene: Scene, graph: Graph, op_id: int | None) -> str | None:
    """Finds the box that shows an op, or else the shut one that holds it or calls its function."""
    if op_id is None or op_id not in graph:
        return None
    deepest_last = sorted(scene.boxes.values(), key=lambda box: box.depth)
    homes = {op.id: box for box in deepest_last for op in box.ops}
    if op_id in homes:
        return homes[op_id].key
    around = list(graph.ancestors(op_id))
    name = around[-2].attr("sym_name") if len(around) > 1 else None
    calls = (
        graph.header(each) for call in CALLS for each in graph.history.by_name.get(call, ()) if each in graph
    )
    for op in (*around, *(call for call in calls if call.attr("callee") == name)):
        if op.id in homes and not homes[op.id].is_container:
            return homes[op.id].key
    return None


def _value_labels(contents: Sequence[object], count: int, apart: Apart) -> Iterator[str]:
    """Yields ever shorter labels. An array loses its spaces before it loses a number."""
    times = f" ×{count:,}" if count > 1 else ""
    for width in _WIDTHS:
        words = ", ".join(value_label(content, max(width // len(contents), 8), apart) for content in contents)
        yield f"= {shorten(words, width)}{times}"
        if ", " in words:
            yield f"={shorten(words, width).replace(', ', ',')}{times}"


def _with_chips(scene: Scene, wishes: Sequence[tuple[Box, Iterable[str]]]) -> Scene:
    """Gives each box the first of its labels that has a place where it covers no box and no other label."""
    boxes = dict(scene.boxes)
    taken = {key: box.solid for key, box in boxes.items()}
    bounds = scene.bounds
    bounds = bounds.grown(min(max(_NARROW_SCENE - bounds.width, 0) / 2, _OVERHANG))
    for box, labels in sorted(wishes, key=lambda wish: wish[0].is_container):
        band = Rect(bounds.x, box.rect.y, bounds.width, box.rect.height + _CHIP_HEIGHT)
        near = [rect for key, rect in taken.items() if key != box.key and rect.meets(band)]
        chips = (
            chip
            for words in labels
            for chip in _chips(box, words, scene.boxes.get(box.parent or "", box).rect)
        )
        for chip in chips:
            is_inside = bounds.x <= chip.rect.x and chip.rect.x + chip.rect.width <= bounds.x + bounds.width
            if is_inside and not any(chip.rect.meets(rect) for rect in near):
                key = chip.key if chip.key not in boxes else f"={chip.key}"
                boxes[key], taken[key] = chip._replace(key=key), chip.rect
                break
    return Scene(boxes, scene.wires)


def _chips(box: Box, words: str, frame: Rect) -> Iterator[Box]:
    """Yields the places for a label: beside the box, where it hides no wire, if its `frame` has room."""
    line = BoxLine("value", words)
    (x, y, width, height), across = box.rect, line_size(line)[0] + 8
    middle, below, beside = x + width / 2, y + height - _OVERLAP, y + height - _CHIP_HEIGHT - 2
    on_the_right = x + width + 2, beside
    corners = [
        (middle - across / 2, below),
        (x + width - across, below),
        (x, below),
        on_the_right,
        (x - across - 2, beside),
        (x + width - 20, below),
        (x + 20 - across, below),
    ]
    if x + width + across + 4 < frame.x + frame.width:
        corners.remove(on_the_right)
        corners.insert(0, on_the_right)
    for corner in corners:
        yield Box(
            f"={box.key}", "chip", Rect(*corner, across, _CHIP_HEIGHT), (line,), None, box.key, box.depth + 1
        )
