"""An array whose layout a step changes: each element's offset, and the start of memory, before and after."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...ir import Graph, Op, Value
from ...rewrite import Step
from ..marks.canvas import HEIGHT, Group, Picture, text_width
from ..run import Run
from .fft.grid import Index, IndexGrid
from .fft.probe import AXIS_COLOURS
from .fft.style import LEFT, LINE, RIGHT, SMALL

_HALF = (HEIGHT - LINE) / 2
_TAPE_HEIGHT, _SLOT_HEIGHT = 44, 20
_TINTS, _TINT = 7, 0.35


class ArrayInMemory(NamedTuple):
    """An array, and its axes from the slowest in memory to the fastest."""

    value: Value
    op: Op | None
    order: tuple[int, ...]

    @property
    def shape(self) -> Index:
        return self.value.type.static_dims

    @property
    def strides(self) -> list[int]:
        faster = (self.order[self.order.index(axis) + 1 :] for axis in range(len(self.order)))
        return [math.prod(self.shape[axis] for axis in axes) for axes in faster]

    @property
    def long_axes(self) -> list[int]:
        """The order without the axes of size 1, whose place makes no difference to memory."""
        return [axis for axis in self.order if self.shape[axis] > 1]


def suits(step: Step) -> bool:
    return next(_moves(step), None) is not None


def draw(step: Step, run: Run) -> Picture:
    picture, moves = Picture(), list(_moves(step))
    before, after = max(moves, key=lambda move: move[0].value.type.size)
    halves = [
        picture.group(0, top, ops=[each.op] if each.op else []) for top, each in ((0, before), (_HALF, after))
    ]
    digits, height = len(str(before.value.type.size - 1)), _HALF - 2 * LINE - _TAPE_HEIGHT - 6
    grid = IndexGrid(before.shape, digits, is_complex=False, unstored=0, height=height)
    drawn = {index: number for number, (index, _, _) in enumerate(grid.cells())}
    # Colours follow an axis that is faster in one order than in the other, so the two tapes look different.
    tinted = next(
        min(a, b) for a, b in zip(before.long_axes[::-1], after.long_axes[::-1], strict=True) if a != b
    )
    is_copied = after.op is not None and before.value in after.op.operands
    titles = ("Source", "Copy") if is_copied else ("Before", "After")
    if is_copied:
        picture.notes.append(
            f"{before.value} stays as it lies. The new copy holds its values in another order."
        )
    picture.choice("element", range(len(drawn)))
    for half, title, placed in zip(halves, titles, (before, after), strict=True):
        _draw_heading(half, title, placed)
        _draw_cells(half.group(0, 2 * LINE + 2), grid, placed, drawn, tinted)
        _draw_tape(half.group(0, _HALF - _TAPE_HEIGHT - 2), placed, drawn, tinted)
        half.path(f"M{LEFT} {_HALF - 3}H{RIGHT}", stroke="faint")
    told = "row" if tinted == len(before.shape) - 2 else f"index on axis {tinted}"
    key = f"A cell's number is its offset, and its colour tells its {told}."
    picture.text(LEFT, HEIGHT - 3, key, SMALL, "start", RIGHT - LEFT, fill="soft")
    if len(moves) > 1:
        picture.notes.append(f"Drawn: the largest of the {len(moves):,} arrays whose layout changes.")
    if any(each.op and "T(" in each.op.attr("xla_shape", "") for each in (before, after)):
        picture.notes.append("This array is also stored in tiles, which the offsets leave out.")
    return picture


def _moves(step: Step) -> Iterator[tuple[ArrayInMemory, ArrayInMemory]]:
    """Yields the arrays whose layout changes, and the new copies whose layout is not their operand's."""
    old, new = step.graph_before, step.graph_after
    pairs = [
        (op.operands[0], op.result, new) for op in step.created if op.short_name == "copy" and op.results
    ]
    for op in (*step.created, *_kept(step)):
        earlier = op.id if op.id in old else step.edit.origins.get(op.id)
        if earlier is not None and earlier in old and old.header(earlier).name == op.name:
            pairs += [(a, b, old) for a, b in zip(old.header(earlier).results, op.results, strict=False)]
    for first, second, graph in pairs:
        type = first.type
        if type == second.type and type.kind == "tensor" and type.is_static and type.rank > 1 and type.size:
            before, after = _placed(first, graph), _placed(second, new)
            if before and after and before.long_axes != after.long_axes:
                yield before, after


def _kept(step: Step) -> list[Op]:
    return [step.graph_after.header(op.id) for op in step.matched if op.id in step.graph_after]


def _placed(value: Value, graph: Graph) -> ArrayInMemory | None:
    """How a value lies in memory, or None if that is not known.

    Only an op with one result and no body says so. A fusion's layout is that of its last op.
    """
    op = maker = graph.definer(value)
    if op and op.name == "mhlo.fusion":
        maker = graph.definer(graph.op(op.id).regions[0].block.terminator.operands[op.results.index(value)])
    if maker is None:
        block = graph.block_of(value)
        owner = None if block is None else graph.block_owner(block)
        if op or not owner or owner.attr("sym_name") != "main":
            return None
    elif len(maker.results) > 1 or maker.info.control_flow or maker.short_name == "call":
        return None
    # XLA lists a layout's axes from the fastest to the slowest.
    order = maker.ints("result_layout", ())[::-1] if maker else ()
    return ArrayInMemory(value, op, order or tuple(range(value.type.rank)))


def _draw_heading(sheet: Group, title: str, placed: ArrayInMemory) -> None:
    sheet.text(LEFT, 12, title, 14, "start", bold=True)
    layout = ",".join(map(str, placed.order[::-1]))
    name = (
        f"{'x'.join(map(str, placed.shape))} {placed.value.type.element}, layout {{{layout}}}: {placed.value}"
    )
    sheet.text(LEFT + 62, 12, name, 12, "start", RIGHT - LEFT - 62)
    line = sheet.text(LEFT, 12 + LINE, "strides", SMALL, "start")
    for axis, stride in enumerate(placed.strides):
        line.span(", " if axis else " [")
        line.span(str(stride), fill=AXIS_COLOURS[axis % len(AXIS_COLOURS)], bold=True)
    fastest = placed.long_axes[-1]
    named = {len(placed.shape) - 1: ", a row", len(placed.shape) - 2: ", a column"}.get(fastest, "")
    line.span(f"]: neighbours lie along axis {fastest}{named}")


def _draw_cells(
    sheet: Group, grid: IndexGrid, placed: ArrayInMemory, drawn: dict[Index, int], tinted: int
) -> None:
    strides = placed.strides
    for index, x, y in grid.cells():
        cell = sheet.group(x, y, key={"element": drawn[index]}, title=str(list(index)))
        cell.rect(
            0,
            0,
            grid.cell_width,
            grid.cell_height,
            fill=_tint(index, tinted),
            fill_opacity=_TINT,
            stroke_width=0.7,
        )
        offset = sum(each * stride for each, stride in zip(index, strides, strict=True))
        cell.text(grid.cell_width / 2, grid.cell_height / 2 + 4, str(offset), SMALL)
        if not any(index[1:]):
            look: dict[str, Any] = {"fill": AXIS_COLOURS[0], "bold": True}
            if grid.down:
                sheet.text(x, LINE - 3, f"[{index[0]}, …]", SMALL, "start", **look)
            else:
                sheet.text(LEFT, y + grid.cell_height / 2 + 4, f"row {index[0]}", SMALL, "start", **look)
    for x, y, count in grid.skips():
        sheet.text(x, y + 2, "…", SMALL, fill="soft", title=f"{count:,} more")


def _draw_tape(tape: Group, placed: ArrayInMemory, drawn: dict[Index, int], tinted: int) -> None:
    """Draws the first offsets, each with the index that it holds."""
    size = placed.value.type.size
    indices = [_index_at(offset, placed) for offset in range(min(size, 32))]
    labels = [",".join(map(str, index)) for index in indices]
    pitch = text_width(max(labels, key=len), SMALL) + 8
    count = min(len(indices), int((RIGHT - LEFT - 12) / pitch))
    tape.text(LEFT, 11, "in memory, from offset 0 on:", SMALL, "start", fill="soft")
    for offset, index in enumerate(indices[:count]):
        key = {"element": drawn[index]} if index in drawn else None
        slot = tape.group(LEFT + offset * pitch, 16, key=key)
        slot.rect(0, 0, pitch, _SLOT_HEIGHT, fill=_tint(index, tinted), fill_opacity=_TINT)
        slot.text(pitch / 2, 14, labels[offset], SMALL)
    if count < size:
        tape.text(LEFT + count * pitch + 3, 30, "…", SMALL, "start", fill="soft")


def _index_at(offset: int, placed: ArrayInMemory) -> Index:
    return tuple(offset // stride % size for stride, size in zip(placed.strides, placed.shape, strict=True))


def _tint(index: Index, axis: int) -> str:
    return f"series{index[axis] % _TINTS}"
