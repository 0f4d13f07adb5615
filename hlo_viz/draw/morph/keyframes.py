"""Plans a step's morph: where each box and wire is at the end of each stage."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from ...ir import Graph
from ..graph.scene import Box, Point, Rect, Scene, Wire
from ..graph.svg import box_content, painting_order
from ..marks.elements import markup
from ..trace_scenes import ScenePair
from .blending import OPACITY, Morph, MorphTrack, Row, blend
from .stills import cleared
from .timeline import Timeline

_SEED = 0.15  # The scale at which an op starts to grow, and at which it ends folding.
_GHOST = 0.4  # The opacity of an erased op while new ops grow out of it.


def _at_rest(box: Box, opacity: float = 1, changed: float = 0) -> Row:
    return (opacity, *box.rect, 1, changed)


def _shrunk(box: Box, into: Point) -> Row:
    _, _, width, height = box.rect
    return (0, into[0] - width * _SEED / 2, into[1] - height * _SEED / 2, width, height, _SEED, 0)


def _heart(box: Box) -> Point:
    """Where things grow from and fold to: the middle of an op, or the title of one with regions."""
    return (box.rect.x + 60, box.rect.y + 16) if box.is_container else box.rect.centre


def _aside(box: Box, successor: Box, right: float) -> Rect:
    """Where a replaced op waits until its users have left it: beside its successor, or else behind it."""
    x, y, width, _ = successor.rect
    if successor.is_container or x + width + 10 + box.rect.width > right:
        return successor.rect.moved(7, 7)
    return Rect(x + width + 10, y, box.rect.width, box.rect.height)


def _behind(box: Box, heir: Box) -> Row:
    """The row of an emptied op with regions, which has shrunk to wait behind the op that replaces it."""
    _, _, width, height = box.rect
    room = heir.rect.grown(12)
    scale = min(room.width / width, room.height / height, 1)
    return (_GHOST, room.centre[0] - width * scale / 2, room.y, width, height, scale, 0)


def _outwards(scene: Scene, key: str | None) -> Iterator[Box]:
    while key is not None:
        yield scene.boxes[key]
        key = scene.boxes[key].parent


def _home(homes: dict[int, str], graph: Graph, op_id: int) -> str:
    """Gives the key of the box that shows an op, or else of the nearest around it but for a function's."""
    around = [op.id for op in graph.ancestors(op_id)][:-2] if op_id in graph else []
    return next((homes[each] for each in (op_id, *around) if each in homes), "")


def plan(comparison: ScenePair, right: float = math.inf) -> Morph:
    """Plans the morph between two scenes. No op waits beyond `right`, where a page ends."""
    return _Planner(comparison, right).morph()


class _Planner:
    def __init__(self, comparison: ScenePair, right: float) -> None:
        self.right = right
        self.step = step = comparison.step
        self.before, self.after = comparison.before.scene, comparison.after.scene
        self.root = f"o{step.edit.root.id}"
        timeline, origins = Timeline(step), step.origins
        self.captions = timeline.captions
        homes = {op.id: key for key, box in self.before.boxes.items() for op in box.ops}
        new = {key: box.ops[-1] for key, box in self.after.boxes.items() if "created" in box.marks}
        self.origins = {
            key: _home(homes, step.graph_before, origins[op.id])
            for key, op in new.items()
            if op.id in origins
        }
        self.new_homes = {op.id: key for key, box in self.after.boxes.items() for op in box.ops}
        self.slots = {key: timeline.slot_of(op) for key, op in new.items() if key not in self.before.boxes}
        self._schedule_the_rest()
        root = self.before.boxes.get(self.root)
        self.heir = self._heir(root) if root and self.root not in self.after.boxes else None
        # Where the rewritten op waits if there is no room beside its heir.
        self.refuge = (_GHOST, *self.heir.rect.moved(7, 7), 1, 1) if self.heir else None

    def _schedule_the_rest(self) -> None:
        """Gives a slot to each new box that has none yet.

        A new tag comes with its first user, and a new container with the first thing in it.
        """
        is_new = self.after.boxes.keys() - self.before.boxes.keys()
        for wire in self.after.wires.values():
            source, target = wire.edge.source, wire.edge.target
            if source in is_new and source not in self.origins and target in self.slots:
                self.slots[source] = min(self.slots.get(source, self.slots[target]), self.slots[target])
        for box in sorted(self.after.boxes.values(), key=lambda box: -box.depth):
            if box.parent in is_new and box.key in self.slots:
                self.slots[box.parent] = min(
                    self.slots.get(box.parent, self.slots[box.key]), self.slots[box.key]
                )
        for box in sorted(self.after.boxes.values(), key=lambda box: box.depth):
            if box.key in is_new:
                self.slots.setdefault(box.key, self.slots.get(box.parent or "", 0))

    def morph(self) -> Morph:
        boxes = {key: self._box_track(key) for key in {**self.before.boxes, **self.after.boxes}}
        boxes = cleared(boxes, self.before, self.after, self.root, self.refuge)
        routes = (self._wire_track(key, boxes) for key in {**self.before.wires, **self.after.wires})
        wires = {track.key: track for route in routes for track in self._recoloured(route)}
        order = painting_order(
            (t.item for t in boxes.values() if isinstance(t.item, Box)),
            (t.item for t in wires.values() if isinstance(t.item, Wire)),
        )
        tracks = [boxes[i.key] if isinstance(i, Box) else wires[i.edge.key] for i in order]
        keys = [track.key for track in tracks]
        if self.heir and keys.index(self.heir.key) < keys.index(self.root):
            tracks.insert(keys.index(self.heir.key), tracks.pop(keys.index(self.root)))
        return Morph(self.captions, tracks)

    def _box_track(self, key: str) -> MorphTrack:
        old, new, frames = self.before.boxes.get(key), self.after.boxes.get(key), len(self.captions) + 1
        if old and new:
            was = old if markup(box_content(old)) != markup(box_content(new)) else None
            carried = [_at_rest(self._carried(old, 0))] * self._adoption(key)
            rows = [_at_rest(old), *carried]
            return MorphTrack(new, rows + [_at_rest(new, changed=1)] * (frames - len(rows)), was)
        if new:
            waiting = [self._unborn(new, frame) for frame in range(self.slots[key] + 1)]
            return MorphTrack(new, waiting + [_at_rest(new)] * (frames - len(waiting)))
        assert old
        return MorphTrack(old, [_at_rest(old), *(self._erased(old, frame) for frame in range(1, frames))])

    def _unborn(self, box: Box, frame: int) -> Row:
        """The row of a new box before its slot: unseen, at the op that it will grow out of."""
        origin = self.before.boxes.get(self.origins.get(box.key, ""))
        # A pass's new op takes in old ones, which need to see where they are going.
        if origin is None or (box.is_container and not self.step.rule):
            return _at_rest(box, 0)
        origin = self._carried(origin, frame) if frame else origin
        if box.is_container and self._successor(origin):
            return (0, *origin.rect, 1, 0)
        return _shrunk(box, _heart(origin))

    def _erased(self, box: Box, frame: int) -> Row:
        """The row of an erased box: it waits as a ghost, and then folds into its heir."""
        heir, successor = self._heir(box), self._successor(box)
        here, is_op = self._carried(box, frame), box.kind in ("op", "group", "holder")
        is_replaced = heir is not None and frame > self.slots.get(heir.key, frame)
        if frame == len(self.captions) or (is_replaced and box.key != self.root):
            return _shrunk(box, _heart(heir or here)) if heir or is_op else _at_rest(here, 0)
        if successor and is_replaced:
            return _at_rest(box._replace(rect=_aside(box, successor, self.right)), _GHOST)
        if successor or (heir and heir.key in self.slots and not box.is_container):
            return _at_rest(here)
        if box.is_container and heir and box.key == self.root:
            return _behind(box, heir)
        return _at_rest(here, _GHOST if is_op and self._has_room(box) else 0)

    def _has_room(self, box: Box) -> bool:
        """Whether an erased box can wait in sight. It can't in an op whose regions have no successor."""
        outer = list(_outwards(self.before, box.parent))
        return all(
            each.key != self.root or self._successor(each) or each.key in self.after.boxes for each in outer
        )

    def _successor(self, box: Box) -> Box | None:
        """The new op that takes the place of the rewritten one, unless that has no place for its regions."""
        heir = self._heir(box) if box.key == self.root and box.key not in self.after.boxes else None
        if not heir or heir.key not in self.slots or (box.is_container and not heir.is_container):
            return None
        return heir

    def _adoption(self, key: str) -> int:
        """The slot in which a kept box goes to its place: that of the new op that takes in its region."""
        parent = self.after.boxes[key].parent
        if parent is None or not any(map(self._successor, _outwards(self.before, key))):
            return 0
        return self.slots[parent] if parent in self.slots else self._adoption(parent)

    def _carried(self, box: Box, frame: int) -> Box:
        """Where an old box is at a frame.

        The rewritten op first slides to its successor's place, and takes along all that it holds.
        """
        for outer in _outwards(self.before, box.key):
            kept = self.after.boxes.get(outer.key)
            has_left = kept and 0 < self._adoption(outer.key) < frame
            goal = kept if has_left else self._successor(outer)
            if goal:
                shift = goal.rect.centre[0] - outer.rect.centre[0], goal.rect.y - outer.rect.y
                return box._replace(rect=box.rect.moved(*shift))
        return box

    def _heir(self, box: Box) -> Box | None:
        """The box that one folds into: its op's successor, or the shut box that its op moves into."""
        edit, graph = self.step.edit, self.step.graph_after
        keys = [new for new, old in reversed(self.origins.items()) if old == box.key]
        if box.key == self.root and edit.values:
            definer = graph.definer(edit.values[0])
            if not keys and len(set(map(graph.definer, edit.values))) > 1:
                # No one op replaces it, so it meets the op that it cancelled against.
                definer = next((op for op in edit.matched if op.id in graph), definer)
            keys.insert(0, f"o{definer.id}" if definer else f"v{edit.values[0].id}")
        if box.ops and not box.is_container:
            keys.append(_home(self.new_homes, graph, box.ops[-1].id))
        return next((self.after.boxes[key] for key in keys if key in self.after.boxes), None)

    def _recoloured(self, track: MorphTrack) -> list[MorphTrack]:
        """Makes a redirected use two wires on one route, so that it turns from old to new as it moves."""
        old = self.before.wires.get(track.key)
        if not old or not old.marks:
            return [track]
        *waiting, last = track.rows
        fading = old._replace(edge=replace(old.edge, key=f"{track.key}.was"))
        return [
            MorphTrack(fading, [*waiting, (0, *last[1:])]),
            MorphTrack(track.item, [*((0, *row[1:]) for row in waiting), last]),
        ]

    def _wire_track(self, key: str, boxes: dict[str, MorphTrack]) -> MorphTrack:
        old, new, slots = self.before.wires.get(key), self.after.wires.get(key), len(self.captions)
        length = max(len(wire.points) for wire in (old, new) if wire)
        rows = []
        for frame in range(slots + 1):
            # A redirected use stays on its old value until that is erased.
            waits = frame == 0 or (frame < slots and bool(new and new.marks))
            wire, scene = (old, self.before) if old and (waits or not new) else (new, self.after)
            assert wire
            ends = [boxes[end].rows[frame] for end in (wire.edge.source, wire.edge.target)]
            is_absent = (frame == 0 and not old) or (frame == slots and not new)
            # A wire into an op that waits behind its heir would seem to lead nowhere, or into the heir.
            is_hidden = wire.edge.target == self.root and ends[1] == self.refuge
            opacity = 0 if is_absent or is_hidden else min(row[OPACITY] for row in ends)
            rows.append((opacity, *_attached(wire, scene, ends, length)))
        item = new or old
        assert item
        return MorphTrack(item, rows)


def _attached(wire: Wire, scene: Scene, ends: list[Row], length: int) -> Row:
    """The wire's route as `length` points, bent so that its ends are on its boxes wherever those are."""
    drifts = []
    for key, (x, y), row in zip(
        (wire.edge.source, wire.edge.target), (wire.points[0], wire.points[-1]), ends, strict=True
    ):
        rest = scene.boxes[key].rect
        _, left, top, width, height, scale, _ = row
        across, down = (x - rest.x) / rest.width, (y - rest.y) / rest.height
        drifts.append((left + across * width * scale - x, top + down * height * scale - y))
    last = len(wire.points) - 1
    flat: list[float] = []
    for index in range(length):
        nearest = round(index * last / (length - 1))
        dx, dy = blend(drifts[0], drifts[1], nearest / last)
        flat += (wire.points[nearest][0] + dx, wire.points[nearest][1] + dy)
    return tuple(flat)
