"""Plans the animation of a step as keyframes. A player only has to blend two rows of numbers.

The timeline has a slot per stage of the pattern, then one in which erased ops fold away. A box's row is
(opacity, x, y, width, height, scale, how far its text has changed).
A wire's is (opacity, x, y, x, y, ...).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from .scene import Box, Point, Rect, Scene, Wire
from .storyboard import Comparison
from .svg import box_content, box_markup, painting_order, wire_markup

Row = tuple[float, ...]
_SEED = 0.15  # The scale at which an op starts to grow, and at which it ends folding.
_GHOST = 0.3  # The opacity of an erased op while new ops grow out of it.


@dataclass(frozen=True)
class Track:
    """`was` is the box as it began, where that differs in what it says."""

    item: Box | Wire
    rows: list[Row]
    was: Box | None = None

    @property
    def key(self) -> str:
        return self.item.key if isinstance(self.item, Box) else self.item.edge.key


@dataclass(frozen=True)
class Morph:
    captions: list[str]
    tracks: list[Track]

    def locate(self, progress: float) -> tuple[int, float]:
        """The slot that is playing, and the eased share of it that has passed."""
        position = min(max(progress, 0), 1) * len(self.captions)
        slot = min(int(position), len(self.captions) - 1)
        share = position - slot
        return slot, share * share * (3 - 2 * share)

    def markup(self, progress: float) -> str:
        slot, share = self.locate(progress)
        return "".join(
            _draw(track, blend(track.rows[slot], track.rows[slot + 1], share)) for track in self.tracks
        )


def blend(start: Row, end: Row, share: float) -> Row:
    return tuple(a + (b - a) * share for a, b in zip(start, end, strict=True))


def _draw(track: Track, row: Row) -> str:
    opacity = f' opacity="{row[0]:.3f}"'
    if isinstance(track.item, Wire):
        return wire_markup(replace(track.item, points=tuple(zip(row[1::2], row[2::2], strict=True))), opacity)
    content = box_content(track.item)
    if track.was:
        was = f'<g class="was" opacity="{1 - row[6]:.3f}">{box_content(track.was)}</g>'
        content = f'{was}<g class="now" opacity="{row[6]:.3f}">{content}</g>'
    return box_markup(replace(track.item, rect=Rect(*row[1:5])), content, opacity, row[5])


def _at_rest(box: Box, opacity: float = 1, changed: float = 0) -> Row:
    return (opacity, *box.rect, 1, changed)


def _shrunk(box: Box, into: Point) -> Row:
    _, _, width, height = box.rect
    return (0, into[0] - width * _SEED / 2, into[1] - height * _SEED / 2, width, height, _SEED, 0)


def _heart(box: Box) -> Point:
    """Where things grow from and fold to: the middle of an op, or the title of one with regions."""
    return (box.rect.x + 60, box.rect.y + 16) if box.is_container else box.rect.centre


def plan(comparison: Comparison) -> Morph:
    return _Planner(comparison).morph()


class _Planner:
    def __init__(self, comparison: Comparison) -> None:
        self.step = step = comparison.step
        self.before, self.after = comparison.before.scene, comparison.after.scene
        self.origins = {f"o{new}": f"o{old}" for new, old in step.origins.items()}
        stages = {f"o{op.id}": step.stage_of(op) for op in step.created if f"o{op.id}" in self.after.boxes}
        played = sorted(set(stages.values()))
        self.slots = {key: played.index(stage) for key, stage in stages.items()}
        self.captions = [step.edit.stages[s].caption if step.edit.stages else self._growing() for s in played]
        if step.erased or not self.captions:
            self.captions.append(self._closing())
        self._schedule_the_rest()

    def _growing(self) -> str:
        names = list(dict.fromkeys(op.name for op in self.step.created))
        return f"Create {', '.join(names[:3])}{', …' * (len(names) > 3)}."

    def _closing(self) -> str:
        erased, root = self.step.erased, self.step.edit.root
        if self.step.error or not erased:
            return "Nothing is created or erased."
        if self.step.edit.redirections and any(map(self.step.graph_before.is_used, root.results)):
            values = self.step.edit.values
            taken = ", ".join(map(str, values[:4])) + ", …" * (len(values) > 4)
            return f"Its users now take {taken}, and the old {root.name} is erased."
        return (
            f"The old {root.name} is erased." if root.id == erased[0].id else "The replaced ops are erased."
        )

    def _schedule_the_rest(self) -> None:
        """A new tag comes with its first user, and a new container with the first thing in it."""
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
        wires = {key: self._wire_track(key, boxes) for key in {**self.before.wires, **self.after.wires}}
        order = painting_order(
            (t.item for t in boxes.values() if isinstance(t.item, Box)),
            (t.item for t in wires.values() if isinstance(t.item, Wire)),
        )
        return Morph(
            self.captions, [boxes[i.key] if isinstance(i, Box) else wires[i.edge.key] for i in order]
        )

    def _box_track(self, key: str) -> Track:
        old, new, slots = self.before.boxes.get(key), self.after.boxes.get(key), len(self.captions)
        if old and new:
            was = old if box_content(old) != box_content(new) else None
            return Track(new, [_at_rest(old), *[_at_rest(new, changed=1)] * slots], was)
        if new:
            origin = self.before.boxes.get(self.origins.get(key, ""))
            waiting = _shrunk(new, _heart(origin)) if origin else _at_rest(new, 0)
            return Track(new, [waiting] * (self.slots[key] + 1) + [_at_rest(new)] * (slots - self.slots[key]))
        assert old
        heir = self._heir(old)
        is_op = old.kind in ("op", "holder")
        end = (
            _shrunk(old, _heart(heir))
            if heir
            else _shrunk(old, old.rect.centre)
            if is_op
            else _at_rest(old, 0)
        )
        return Track(old, [_at_rest(old), *[_at_rest(old, _GHOST * is_op)] * (slots - 1), end])

    def _heir(self, box: Box) -> Box | None:
        """The op that an erased one folds into."""
        edit, graph = self.step.edit, self.step.graph_after
        keys = [new for new, old in reversed(self.origins.items()) if old == box.key]
        if box.key == f"o{edit.root.id}" and edit.values:
            definer = graph.definer(edit.values[0])
            keys.insert(0, f"o{definer.id}" if definer else f"v{edit.values[0].id}")
        return next((self.after.boxes[key] for key in keys if key in self.after.boxes), None)

    def _wire_track(self, key: str, boxes: dict[str, Track]) -> Track:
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
            opacity = 0 if is_absent else min(row[0] for row in ends)
            rows.append((opacity, *_attached(wire, scene, ends, length)))
        item = new or old
        assert item
        return Track(item, rows)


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
