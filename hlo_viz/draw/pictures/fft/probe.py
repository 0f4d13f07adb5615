"""One element of a buffer, chosen by the reader: its offset as a sum, and as hops along memory."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...marks.canvas import Group, Picture, text_width
from ...marks.elements import Sum
from .grid import Index
from .style import LEFT, RIGHT, SMALL, TABS

AXIS_COLOURS = ("chain", "created", "matched", "erased")
TAPE_HEIGHT = 33
_TAPE_END, _CONTROL_HEIGHT = 385, 22
_MAX_BANDS, _MAX_TICKS = 16, 130


class Probe:
    """The chosen element. All follows from a choice for each axis, so its cell need not be drawn."""

    def __init__(self, role: str, shape: Index, strides: Index, dtype: np.dtype[Any]) -> None:
        self.role, self.shape, self.strides = role, shape, strides
        self.width, self.is_complex, self.size = dtype.itemsize, dtype.kind == "c", shape[0] * strides[0]
        self._names = [f"{role.lower()}_{axis}" for axis in range(len(shape))]
        self._boxes = [text_width(str(size - 1), 13) + 24 for size in shape]
        self._factors = [f" × {stride} +" for stride in strides[:-1]] + [f" × {strides[-1]}"]
        self._bytes = "re at byte {}, im at {}" if self.is_complex else "at byte {}"
        widths = [b + text_width(f"{f} ", SMALL) for b, f in zip(self._boxes, self._factors, strict=True)]
        last = self.size * self.width
        widths.append(text_width(f"= {self.size}, " + self._bytes.format(last, last), SMALL))
        # Where each term starts, and then the sum.
        self._places: list[tuple[float, float]] = []
        x, y = LEFT + text_width("offset ", SMALL), 0
        for width in widths:
            x, y = (x, y) if x + width <= RIGHT else (LEFT, y + _CONTROL_HEIGHT)
            self._places.append((x, y))
            x += width
        if self._places[-1][0] == LEFT:  # A line with no control can be lower.
            y -= 7
            self._places[-1] = LEFT, y
        self.formula_height = y + _CONTROL_HEIGHT

    def at(self, index: Index) -> dict[str, int]:
        return dict(zip(self._names, index, strict=True))

    def offset(self, index: Index) -> int:
        return sum(each * stride for each, stride in zip(index, self.strides, strict=True))

    @property
    def ordinal(self) -> Sum:
        """The chosen element's place in row-major order, whatever strides the rewrite wrote."""
        return 0, {name: math.prod(self.shape[axis + 1 :]) for axis, name in enumerate(self._names)}

    def draw_formula(self, picture: Picture, sheet: Group, top: float, first: Sequence[int]) -> None:
        sheet.text(LEFT, top + 15, "offset", SMALL, "start")
        for axis, name in enumerate(self._names):
            (x, y), box, colour = self._places[axis], self._boxes[axis], AXIS_COLOURS[axis]
            picture.choice(
                name,
                range(self.shape[axis]),
                first[axis],
                control="number",
                label=f"{self.role}: {f'index in dimension {axis}' if axis else 'batch'}",
                place=(x, top + y, box),
                when={"tab": TABS.index("Memory")},
            )
            # The control covers this, but a still export has none.
            term = sheet.group(x, top + y, fill=colour, bold=True)
            term.rect(1, 2, box - 2, _CONTROL_HEIGHT - 4, rx=3, stroke="faint")
            term.text(5, 15, "", 13, "start").follow("text", "{}", (0, {name: 1}))
            term.text(box, 15, self._factors[axis], SMALL, "start")
        x, y = self._places[-1]
        total = sheet.text(x, top + y + 15, "= ", SMALL, "start")
        total.span("", bold=True).follow("text", "{}", self._scaled(0, 1))
        starts = (0, self.width // 2) if self.is_complex else (0,)
        parts = [self._scaled(start, self.width) for start in starts]
        total.span("").follow("text", f", {self._bytes}", *parts)

    def draw_tape(self, tape: Group) -> None:
        amount, top, height = f"{self.size * self.width:,} bytes", TAPE_HEIGHT - 13, 10
        tape.text(LEFT, top - 4, "in memory", SMALL, "start", fill="soft")
        tape.text(LEFT, top + 9, amount, SMALL, "start", fill="soft")
        left = LEFT + text_width(max(amount, "in memory", key=len), SMALL) + 8
        length = _TAPE_END - left
        bands = self.shape[0] if self.shape[0] <= _MAX_BANDS else 1
        unit = length / self.size
        if self.size <= _MAX_TICKS:
            ticks = (f"M{left + unit * offset:.1f} {top}v{height}" for offset in range(self.size))
            tape.path("".join(ticks), stroke="faint", stroke_width=0.7)
        for band in range(bands):
            look = {"fill": AXIS_COLOURS[0], "stroke": AXIS_COLOURS[0], "fill_opacity": 0.15 * (band % 2)}
            tape.rect(left + length * band / bands, top, length / bands, height, **look)
        for axis, (name, size, stride) in enumerate(zip(self._names, self.shape, self.strides, strict=True)):
            start, end = self._scaled(left, unit, axis), self._scaled(left, unit, axis + 1)
            arc = f"M{{}} {top}C{{}} {top - 9} {{}} {top - 9} {{}} {top}"
            hop = tape.path("", stroke=AXIS_COLOURS[axis], stroke_width=1.5, when={name: range(1, size)})
            hop.follow("d", arc, start, start, end, end)
            # A hop is labelled once it is as long as its label.
            least = math.ceil(text_width(f"+{(size - 1) * stride}", SMALL) / (unit * stride))
            label = tape.text(
                0, top - 9, "", SMALL, fill=AXIS_COLOURS[axis], bold=True, when={name: range(least, size)}
            )
            label.follow("x", "{}", (left, start[1] | {name: unit * stride / 2}))
            label.follow("text", "+{}", (0, {name: stride}))
        marker = tape.rect(0, top, max(unit, 2), height, fill="ink", stroke="none")
        marker.follow("x", "{}", self._scaled(left, unit))

    def _scaled(self, constant: float, factor: float, axes: int | None = None) -> Sum:
        """The constant, plus a multiple of the offset that the first `axes` indices make."""
        terms = zip(self._names[:axes], self.strides, strict=False)
        return constant, {name: stride * factor for name, stride in terms}
