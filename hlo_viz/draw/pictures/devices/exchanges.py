"""The bottom of the picture: a column for each device, in which the collectives play one after another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from ....ir import Op, Value
from ....ir.collectives import device_groups, kind_of, traffic_in_words
from ....ir.devices import Mesh
from ...marks.canvas import HEIGHT, WIDTH, Group, Picture
from .arrays import colour_of, label, tile
from .moves import ArrayPart, Transfer, is_a_reduction, moves_of, sheet_of
from .views import ExchangeSide, ExchangeView

MOST_DEVICES = 8
_HEADING, _TOP, _GROUP, _MARGIN = 190, 198, 226, 52
# The middles of the operand's row and the result's, and the most that either is high.
_SENT, _RECEIVED, _SLOT = 266, 354, 66
_LEAST_SIDE, _FANNED = 14, 9
_MILLISECONDS = 2600
_MEANINGS = {
    "all_gather": "each device gets the parts of {}, joined",
    "all_reduce": "each device gets the arrays of {}, combined",
    "reduce_scatter": "each device gets one part of the arrays of {}, combined",
    "all_to_all": "each device trades a part with {}",
    "collective_permute": "arrays go from one device to another, and who is sent none gets zeros",
    "collective_broadcast": "one device's array goes to {}",
}


class _PartBox(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def part(self, part: ArrayPart) -> "_PartBox":
        if part.is_across:
            return self._replace(
                x=self.x + part.place * self.width / part.total, width=self.width / part.total
            )
        return self._replace(
            y=self.y + part.place * self.height / part.total, height=self.height / part.total
        )


def _draw_columns(picture: Picture, mesh: Mesh, margin: float) -> float:
    """Draws a column for each device, and returns the width of one."""
    count = min(mesh.size, MOST_DEVICES)
    room = (WIDTH - margin) / count
    for device in range(count):
        x = margin + room * device
        picture.rect(x + 2, _TOP, room - 4, HEIGHT - _TOP - 1, fill="holder", stroke=colour_of(device), rx=5)
        picture.text(x + room / 2, _TOP + 15, f"device {device}", 12, width=room - 6, bold=True)
    return room


def draw_devices_alone(picture: Picture, arrays: Sequence[tuple[str, Value]], mesh: Mesh) -> None:
    room = _draw_columns(picture, mesh, 0)
    picture.text(WIDTH / 2, _HEADING, "No collective: each device has all that it needs.", 13, bold=True)
    width, height = min(room - 12, 110), (HEIGHT - _TOP - 30) / max(len(arrays), 3)
    for device in range(min(mesh.size, MOST_DEVICES)):
        for row, (name, value) in enumerate(arrays):
            part = picture.group(room * (device + 0.5), _TOP + 25 + row * height)
            tile(part, -width / 2, 0, width, height - 5, device)
            part.text(0, height / 2 - 5, name, 12, width=width - 4, bold=True)
            part.text(0, height / 2 + 9, _shape_of(value), 12, width=width - 4)


def draw_exchanges(picture: Picture, collectives: Mapping[Op, ExchangeView], mesh: Mesh) -> None:
    room = _draw_columns(picture, mesh, _MARGIN)
    for number, (op, view) in enumerate(collectives.items()):
        name = kind_of(op).replace("_", "-")
        groups = device_groups(op) if kind_of(op) != "collective_permute" else []
        meaning = _MEANINGS[kind_of(op)].format("all in its group" if len(groups) > 1 else "all")
        then = ", and then keeps its own part" if view.is_cut_after else ""
        start = picture.beat(f"{name}: {meaning}{then}", _MILLISECONDS)
        picture.light(start, [op])
        scene = picture.group(ops=[op], opacity=int(number == 0)).at(start, opacity=1)
        if number < len(collectives) - 1:
            scene.at(start + 1, opacity=0)
        order = f"{number + 1} of {len(collectives)}: " if len(collectives) > 1 else ""
        traffic = "".join(traffic_in_words(op)[:1])
        if kind_of(op) == "collective_permute":
            traffic = traffic.replace("each sends", "a sender sends")
        heading = f"{order}{name} of {view.subject} {traffic}"
        scene.text(WIDTH / 2, _HEADING, heading.strip(), 13, width=WIDTH - 8, bold=True)
        _play(scene, op, view, mesh.size, room, start)
        if len(groups) > 1:
            _name_groups(scene, groups, mesh.size, room)
    picture.poster = 2.0


def _name_groups(scene: Group, groups: Sequence[Sequence[int]], devices: int, room: float) -> None:
    """Writes each device's group in its column, since the columns of a group need not stand together."""
    for device in range(min(devices, MOST_DEVICES)):
        letter = next((n for n, group in enumerate(groups) if device in group), None)
        if letter is not None and letter < len(ascii_uppercase):
            middle = _MARGIN + room * (device + 0.5)
            scene.text(middle, _GROUP, f"group {ascii_uppercase[letter]}", 11, fill="soft")


def _play(scene: Group, op: Op, view: ExchangeView, devices: int, room: float, start: float) -> None:
    shown = min(devices, MOST_DEVICES)
    sheets = [sheet_of(op, value) for value in (view.has.value, view.gets.value)]
    rows, columns = map(max, zip(*sheets, strict=True))
    widest = room - 12 - _FANNED
    square = min(widest / columns, _SLOT / rows)
    across, down = max(square, min(widest, 3 * _LEAST_SIDE) / columns), max(square, 2 * _LEAST_SIDE / rows)

    def box(device: int, side: int) -> _PartBox:
        height, width = sheets[side][0] * down, sheets[side][1] * across
        middle = _MARGIN + room * (device + 0.5)
        return _PartBox(middle - width / 2, (_SENT, _RECEIVED)[side] - height / 2, width, height)

    for y, word, value in ((_SENT, "has", view.has.value), (_RECEIVED, "gets", view.gets.value)):
        scene.text(_MARGIN / 2, y - 2, word, 12, bold=True)
        scene.text(_MARGIN / 2, y + 12, _shape_of(value), 11, width=_MARGIN - 2, fill="soft")
    for device in range(shown):
        held = box(device, 0)
        tile(scene, *held, device)
        scene.rect(*box(device, 1), fill="none", stroke_dasharray="3 3")
    arrivals: defaultdict[int, list[Transfer]] = defaultdict(list)
    for move in moves_of(op, devices):
        move = move._replace(sent=_turned(move.sent, view.has), received=_turned(move.received, view.gets))
        if move.receiver < shown:
            arrivals[move.receiver].append(move)
        if move.sender < shown and move.sent.total > 1:
            scene.rect(*box(move.sender, 0).part(move.sent), fill="none", stroke=colour_of(move.sender))
    for device in range(shown):
        held, got = box(device, 0), box(device, 1)
        label(scene.group(held.x, held.y), held.width, held.height, str(device))
        if device not in arrivals:
            label(scene.group(got.x, got.y), got.width, got.height, "zeros")
    for receiver, moves in arrivals.items():
        for layer, move in enumerate(moves):
            end = box(receiver, 1).part(move.received)
            if is_a_reduction(op):
                # They land in a fanned stack, since each element is made of them all.
                shift = _FANNED * (0.5 - layer / max(len(moves) - 1, 1))
                end = end._replace(x=end.x + shift, y=end.y - shift)
            # What a device that has no column sends comes in from the right.
            origin = box(min(move.sender, shown), 0).part(move.sent)
            leaves = start + 0.1 + 0.35 * layer / len(moves)
            piece = scene.group(origin.x, origin.y, opacity=0).at(leaves, opacity=1)
            piece.to(leaves, leaves + 0.45, x=end.x, y=end.y)
            tile(piece, 0, 0, end.width, end.height, move.sender)
            if not is_a_reduction(op):
                label(piece, end.width, end.height, str(move.sender))
            elif layer == len(moves) - 1:
                total = piece.group(opacity=0).to(start + 0.88, start + 0.98, opacity=1)
                total.rect(0, 0, end.width, end.height)
                label(total, end.width, end.height, _operation(op))


def _turned(part: ArrayPart, side: ExchangeSide) -> ArrayPart:
    return part if side.is_across is None else part._replace(is_across=side.is_across)


def _shape_of(value: Value) -> str:
    return "x".join(map(str, value.type.static_dims))


def _operation(op: Op) -> str:
    names = [inner.short_name for inner in op.regions[0].block.ops[:-1]] if op.regions else []
    return {"add": "sum", "maximum": "max", "minimum": "min"}.get(names[0], names[0]) if names else ""
