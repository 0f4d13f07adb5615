"""The laws of a picture. Each reads only the IR, and the boxes, wires and words that a reader would see."""

import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np

from hlo_viz.draw.graph.labels import type_label
from hlo_viz.draw.graph.svg import scene_markup
from hlo_viz.draw.marks.elements import markup
from hlo_viz.draw.morph.keyframes import plan
from hlo_viz.draw.trace_scenes import TraceScenes, as_trace
from hlo_viz.exporting.fonts import COMMON

ADVANCE = 0.602  # Of DejaVu Sans Mono, in ems.
SIZES = {"name": 14, "port": 10}
MANY_OPERANDS = 6


def assert_a_change_is_lawful(pair, change):
    """Holds both of its scenes to every law, and each stage of its morph to that of overprinting."""
    changed = (*change.erased, *change.created, *change.updated)
    _assert_lawful(pair.before.scene, pair.step.graph_before, changed)
    _assert_lawful(pair.after.scene, pair.step.graph_after, changed)
    morph = plan(pair)
    marks, stages = morph.marks(), len(morph.captions)
    for stage in range(1, stages):
        assert overprinted(markup(marks, round(stage / stages, 5))) == [], (pair.step, stage)


def assert_both_ends_are_lawful(trace, rooms):
    """Holds the whole program to every law, as the trace finds it and as it leaves it."""
    for module in trace.module, trace.result:
        whole = as_trace(module)
        scenes = TraceScenes(whole)
        for room in rooms:
            _assert_lawful(scenes.overview(whole.graph, room=room).scene, whole.graph, ())


def _assert_lawful(scene, graph, changed):
    svg = scene_markup(scene)
    faults = {
        "unshown operands": unshown_operands(scene, graph),
        "uncounted": uncounted(scene, graph, changed),
        "shapeless": shapeless(scene),
        "empty panes": empty_panes(scene),
        "overprinted": overprinted(svg),
        "characters that need the whole font": set(svg) - COMMON,
    }
    assert not any(faults.values()), faults


def said(box):
    return " ".join(line.prefix + line.text + line.suffix for line in box.lines)


def unshown_operands(scene, graph):
    """Lists each operand of a drawn op that has no wire at its port, and is not named in the op's box."""
    wired = {(wire.edge.target, wire.edge.input) for wire in scene.wires.values()}
    faults = []
    for box in scene.boxes.values():
        if box.key.startswith("o") and box.ops:
            (op,) = box.ops
            if len(op.operands) > MANY_OPERANDS and f"{len(op.operands)} operands" in said(box):
                continue
            unwired = [value for port, value in enumerate(op.operands) if (box.key, port) not in wired]
            faults += [(op, v, said(box)) for v in unwired if not _is_named(v, said(box), scene, graph, op)]
    return faults


def _is_named(value, words, scene, graph, user):
    value = _outside_a_fusion(value, graph)
    if (number := _number(value, graph)) is not None:
        written = re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?|inf|nan|[Tt]rue|[Ff]alse", words)
        numbers = [float({"true": 1, "false": 0}.get(text.lower(), text)) for text in written]
        # Code leaves out where a sum or a range starts, as NumPy does.
        return bool(user.regions) or np.isclose(numbers, abs(number), rtol=1e-2, equal_nan=True).any()
    names = set(re.findall(r"[\w#.…-]*[\w…]", words)) | set(re.findall(r"\w+", words))
    spellings = {value.name, re.sub(r"\W", "_", value.name), "v" + value.name.replace("#", "_")}
    if names & spellings or any(
        n.partition("#")[0].endswith("…") and value.name.startswith(n.partition("…")[0]) for n in names
    ):
        return True
    # A name that the picture made up is also in the box that gives the value, if there is one.
    made_up = {name for name in names if re.fullmatch(r"[A-Zu-z]\d*|i\d", name)}
    homes = [box for box in scene.boxes.values() if value in box.gives and len(box.gives) <= 2]
    return bool(made_up) and (not homes or any(made_up & set(re.findall(r"\w+", said(box))) for box in homes))


def _outside_a_fusion(value, graph):
    owner = None if graph.definer(value) else graph.block_owner(graph.block_of(value))
    if owner and owner.name == "mhlo.fusion":
        return owner.operands[owner.regions[0].block.arguments.index(value)]
    return value


def _number(value, graph):
    op = graph.definer(value)
    while op and op.short_name == "broadcast_in_dim":
        op = graph.definer(op.operands[0])
    if op and op.info.constant:
        numbers = np.unique(np.asarray(op.attr("value")))
        return float(abs(numbers[0].item())) if len(numbers) == 1 else None
    return None


def uncounted(scene, graph, changed):
    """Lists the changed ops that are in no box. Numbers and terminators are noise."""
    held = set()
    for box in scene.boxes.values():
        inside = [inner for op in box.ops for inner in graph.op(op.id).walk()]
        if not box.is_container:
            held.update(op.id for op in inside)
            count = len(inside) - 1 if box.key.startswith("o") else len(inside)
            words = said(box)
            assert count <= 2 or re.search(rf"{count:,} (ops|{inside[0].short_name[:20]})", words), words
        elif box.key.startswith("o"):
            held.update(op.id for op in box.ops)
    left = [graph.header(op.id) for op in changed if op.id in graph and op.id not in held]
    return [
        op
        for op in left
        if not op.is_terminator and not (op.results and _number(op.results[0], graph) is not None)
    ]


def shapeless(scene):
    """Lists the boxes that don't say the shape of what they give."""
    boxes = [box for box in scene.boxes.values() if box.ops and not (box.is_container and box.key[0] == "g")]
    giving = [(box, [value for op in box.ops for value in op.results]) for box in boxes]
    return [
        said(box)
        for box, values in giving
        if values and box.ops[-1].results and not any(type_label(value.type) in said(box) for value in values)
    ]


def empty_panes(scene):
    """Lists the frames, the scene's own too, with no op in them."""
    parents = {box.parent for box in scene.boxes.values() if box.ops or box.is_container}
    frames = [None, *(key for key, box in scene.boxes.items() if box.is_container)]
    return [key for key in frames if key not in parents]


def overprinted(svg):
    """Lists the pairs of painted lines of SVG text that lie on each other. A port's number is no word."""
    lines = [line for line in _lines(ElementTree.fromstring(f"<g>{svg}</g>"), 0, 0, 1) if len(line[0]) > 2]
    return [
        (a, b)
        for (a, left, right, top, bottom), (b, start, end, high, low) in combinations(lines, 2)
        if min(right, end) - max(left, start) > 1 and min(bottom, low) - max(top, high) > 1
    ]


def _lines(element, x, y, scale):
    if float(element.get("opacity", 1)) == 0:
        return
    if pose := element.get("transform"):
        dx, dy, factor = map(float, re.findall(r"-?[\d.]+", pose))
        x, y, scale = x + scale * dx, y + scale * dy, scale * factor
    if element.tag == "text":
        size = SIZES.get(element.get("class"), 12)
        parts = [(element.text or "", size), *((s.text, 12 if s.get("class") else size) for s in element)]
        width = scale * ADVANCE * sum(len(text) * each for text, each in parts)
        left = (
            x + scale * float(element.get("x")) - (width / 2 if element.get("text-anchor") == "middle" else 0)
        )
        baseline = y + scale * float(element.get("y"))
        yield (
            "".join(element.itertext()),
            left,
            left + width,
            baseline - 0.8 * size * scale,
            baseline + 2 * scale,
        )
    for child in element:
        yield from _lines(child, x, y, scale)
