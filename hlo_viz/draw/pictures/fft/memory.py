"""The Memory tab: each buffer as the grid that its shape suggests, and as the single line that memory is."""

import math
from typing import Any

import numpy as np

from ....ir import Op, Value
from ....passes.fft_plan import FftPlan
from ...marks.canvas import Group, Picture, text_width
from .cursor import Cursor
from .grid import GHOST_WIDTH, Index, IndexGrid
from .probe import AXIS_COLOURS, TAPE_HEIGHT, Probe
from .running import FftRun
from .signals import Array
from .style import BOTTOM, LEFT, LINE, RIGHT, SMALL, TOP, brief

# Up to here, a browser works an offset out exactly.
MAX_BYTES = 2**46
_MAX_TOLD = 4096
_POSITIVE, _NEGATIVE, _STRONGEST = "series0", "series1", 0.6
_GHOST: dict[str, Any] = {"fill": "none", "stroke_dasharray": "2 2", "stroke_width": 0.7}


def draw_memory(
    picture: Picture,
    sheet: Group,
    plan: FftPlan,
    fft: Op,
    written: dict[str, Any],
    ran: FftRun | None,
    cursor: Cursor,
) -> None:
    unstored = plan.dims[-1] - plan.dims[-1] // 2 - 1 if "R" in plan.kind else 0
    key_height = 2 * LINE if unstored else LINE
    height = (BOTTOM - TOP - key_height) / 2
    strides = {"in_strides": plan.in_strides, "out_strides": plan.out_strides} | written
    sides = ("Input", "in_strides", "IRFFT"), ("Output", "out_strides", "RFFT")
    buffers = []
    for place, (value, (role, name, halved)) in enumerate(zip(fft.operands, sides, strict=True)):
        # As cuFFT sees it, with the leading dimensions as one axis of batches.
        shape = (plan.batch, *value.type.static_dims[-plan.rank :])
        probe = Probe(role, shape, strides[name], value.type.dtype)
        top = TOP + place * height
        missing = unstored if plan.kind == halved else 0
        buffers.append(_BufferDrawing(picture, sheet, top, height, value, probe, missing))
    input, output = buffers
    if ran:
        input.tint(ran.input)
        input.tell_values(ran.input)
        cursor.show(output.tint(ran.output), cursor.filled)
        cursor.show(output.tell_state("not written yet"), 0, cursor.filled)
        cursor.show(output.tell_values(ran.output), cursor.finished)
        if ran.unscaled is not None:
            for mark in (output.tell_values(ran.unscaled), output.tell_state("not scaled yet")):
                cursor.show(mark, cursor.filled, cursor.finished)
    if input.grid.is_cut or output.grid.is_cut:
        picture.notes.append("Type an index to reach the elements that … leaves out.")
    if ran and max(ran.input.size, ran.output.size) > _MAX_TOLD:
        picture.notes.append(f"Only the drawn elements and the first {_MAX_TOLD:,} tell what they hold.")
    _draw_key(sheet.group(LEFT, TOP + 2 * height), plan.dims[-1], unstored, has_values=bool(ran))


class _BufferDrawing:
    def __init__(
        self,
        picture: Picture,
        sheet: Group,
        top: float,
        height: float,
        value: Value,
        probe: Probe,
        unstored: int,
    ) -> None:
        self._sheet, self._probe, bottom = sheet, probe, top + height - 4
        top = self._draw_heading(top, value)
        tape = bottom - probe.formula_height - TAPE_HEIGHT
        self.grid = IndexGrid(
            probe.shape, len(str(probe.size - 1)), probe.is_complex, unstored, tape - top - 1
        )
        self._tints, self._readout = sheet.group(0, top), tape + TAPE_HEIGHT - 4
        self._draw_cells(sheet.group(0, top))
        first = [drawn[min(axis + 1, len(drawn) - 1)] for axis, drawn in enumerate(self.grid.indices)]
        probe.draw_tape(sheet.group(0, tape))
        probe.draw_formula(picture, sheet, tape + TAPE_HEIGHT, first)
        sheet.path(f"M{LEFT} {bottom + 2}H{RIGHT}", stroke="faint")

    def tint(self, array: Array) -> Group:
        """Colours each drawn number by its sign, and by its size among those drawn."""
        grid, array = self.grid, array.reshape(self._probe.shape)
        real_width = grid.cell_width - grid.imaginary_width
        parts = []
        for index, x, y in grid.cells():
            number = complex(array[index])
            parts += [(number.real, x, y, real_width), (number.imag, x + real_width, y, grid.imaginary_width)]
        parts = [part for part in parts if math.isfinite(part[0])]
        peak = max((abs(part[0]) for part in parts), default=0)
        for value, x, y, width in parts:
            if abs(value) > peak / 100:
                fill, opacity = _POSITIVE if value > 0 else _NEGATIVE, _STRONGEST * (abs(value) / peak)
                self._tints.rect(
                    x, y, width, grid.cell_height, fill=fill, fill_opacity=opacity, stroke="none"
                )
        return self._tints

    def tell_values(self, array: Array) -> Group:
        """Says what the probed element holds, if it is a drawn one or among the first."""
        told, array, probe = self._sheet.group(), array.reshape(self._probe.shape), self._probe
        texts = [f"holds {_number_text(number)}" for number in array.flat[:_MAX_TOLD].tolist()]
        told.text(RIGHT, self._readout, "", SMALL, "end").look_up("text", texts, probe.ordinal)
        for index, _, _ in self.grid.cells():
            if np.ravel_multi_index(index, probe.shape) >= _MAX_TOLD:
                text = f"holds {_number_text(array[index])}"
                told.text(RIGHT, self._readout, text, SMALL, "end", when=probe.at(index))
        return told

    def tell_state(self, state: str) -> Group:
        told = self._sheet.group()
        told.text(RIGHT, self._readout - LINE, state, SMALL, "end", fill="erased", bold=True)
        return told

    def _draw_heading(self, top: float, value: Value) -> float:
        """Writes the buffer's name, type and strides. Returns where they end."""
        probe, type = self._probe, f"{'×'.join(map(str, value.type.static_dims))} {value.type.element}"
        lists = [[stride * unit for stride in probe.strides] for unit in (1, probe.width)]
        length = text_width(f"strides {lists[0]} elements = {lists[1]} bytes", SMALL)
        self._sheet.text(LEFT, top + 11, probe.role, 12, "start", bold=True)
        name = f"{value}: {type}"
        self._sheet.text(LEFT + 50, top + 11, name, SMALL, "start", RIGHT - LEFT - 50)
        if 58 + text_width(name, SMALL) + length > RIGHT - LEFT:
            top += LINE
        line = self._sheet.text(RIGHT, top + 11, "strides", SMALL, "end")
        units = [("[", "elements")]
        if length <= RIGHT - LEFT:
            units.append(("= [", "bytes"))
        for (opening, unit), strides in zip(units, lists, strict=False):
            for axis, stride in enumerate(strides):
                line.span(", " if axis else f" {opening}")
                line.span(str(stride), fill=AXIS_COLOURS[axis], bold=True)
            line.span(f"] {unit}")
        return top + LINE

    def _draw_cells(self, sheet: Group) -> None:
        grid, probe = self.grid, self._probe
        width, height = grid.cell_width, grid.cell_height
        real_width, baseline = width - grid.imaginary_width, height / 2 + 4
        last_column, dividers = grid.indices[-1][-1], []
        for index, x, y in grid.cells():
            cell = sheet.group(x, y, key=probe.at(index))
            cell.rect(0, 0, width, height, fill_opacity=0, stroke_width=0.7)
            cell.text(real_width / 2, baseline, str(probe.offset(index)), SMALL)
            if probe.is_complex:
                cell.text(width - grid.imaginary_width / 2, baseline, "im", SMALL, fill="soft")
                dividers.append(f"M{x + real_width:.1f} {y:.1f}v{height:.1f}")
            for ghost in range(grid.ghosts if index[-1] == last_column else 0):
                sheet.rect(x + width + ghost * GHOST_WIDTH, y, GHOST_WIDTH, height, **_GHOST)
            self._name_batch(sheet, index, x, y + baseline)
        for x, y, count in grid.skips():
            sheet.text(x, y + 2, "…", SMALL, fill="soft", title=f"{count:,} more")
        over = sheet.group(pointer_events="none")
        over.path("".join(dividers), stroke_dasharray="1 2", stroke_width=0.7)
        for index, x, y in grid.cells():
            over.rect(x, y, width, height, fill="none", stroke="ink", stroke_width=2, when=probe.at(index))

    def _name_batch(self, sheet: Group, index: Index, x: float, baseline: float) -> None:
        if not any(index[1:]):
            x, y = (x, LINE - 3) if self.grid.down else (LEFT, baseline)
            sheet.text(x, y, f"batch {index[0]}", SMALL, "start", fill=AXIS_COLOURS[0], bold=True)


def _draw_key(key: Group, length: int, unstored: int, has_values: bool) -> None:
    advice = "Point at an element: its number is its offset. im follows each real part."
    key.text(0, 10, advice, SMALL, "start", fill="soft")
    if has_values:
        for x, sign, fill in ((520, "+", _POSITIVE), (536, "−", _NEGATIVE)):
            key.rect(x, 0, 16, 12, fill=fill, fill_opacity=_STRONGEST, stroke="none")
            key.text(x + 8, 10, sign, SMALL)
        key.text(557, 10, "value", SMALL, "start", fill="soft")
    if unstored:
        key.rect(0, LINE, GHOST_WIDTH, 11, **_GHOST)
        reason = (
            f"not stored: ⌊{length}/2⌋ + 1 = {length - unstored} columns are enough, as the rest mirror them"
        )
        key.text(16, LINE + 10, reason, SMALL, "start", RIGHT - LEFT - 16, fill="soft")


def _number_text(number: Any) -> str:
    if not isinstance(number, complex | np.complexfloating):
        return brief(float(number), 4)
    real, imaginary = float(number.real), float(number.imag)
    return f"{brief(real, 4)} {'−' if imaginary < 0 else '+'} {brief(abs(imaginary), 4)}i"
