"""Where the elements of a buffer, or of its corner, are drawn."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from ....execute.accesses import Buffer

MAX_SIDE = 16
_LARGEST_CELL = 22


class BufferGrid:
    """A buffer's elements as cells.

    The last axis runs across, and the one before it down. A buffer of one axis wraps into rows.
    """

    def __init__(self, buffer: Buffer, room: float) -> None:
        self.buffer = buffer
        # By its first byte, each drawn element's row and column.
        self.cells: dict[int, tuple[int, int]] = {}
        if len(buffer.shape) == 1:
            for index in range(min(buffer.shape[0], MAX_SIDE**2)):
                self.cells[buffer.start + index * buffer.strides[0]] = divmod(index, MAX_SIDE)
            self.is_cut = buffer.shape[0] > MAX_SIDE**2
        else:
            sizes, (down, across) = (1, 1, *buffer.shape)[-2:], (0, 0, *buffer.strides)[-2:]
            for row, column in product(*(range(min(size, MAX_SIDE)) for size in sizes)):
                self.cells[buffer.start + row * down + column * across] = row, column
            self.is_cut = max(sizes) > MAX_SIDE or any(size > 1 for size in buffer.shape[:-2])
        self.rows, self.columns = (1 + max(each) for each in zip(*self.cells.values(), strict=True))
        self.pitch = min(room / max(self.rows, self.columns), _LARGEST_CELL)

    def corner(self, byte: int) -> tuple[float, float]:
        row, column = self.cells[byte]
        return round(column * self.pitch, 1), round(row * self.pitch, 1)

    def centre(self, byte: int) -> tuple[float, float]:
        row, column = self.cells[byte]
        return round((column + 0.5) * self.pitch, 1), round((row + 0.5) * self.pitch, 1)

    def path_through(self, elements: Iterable[int]) -> str:
        points = ("{} {}".format(*self.centre(byte)) for byte in elements)
        return "M" + "L".join(points)

    def rules(self) -> str:
        """A path with a square for each cell."""
        side = f"{self.pitch:.1f}"
        return "".join(
            "M{} {}".format(*self.corner(byte)) + f"h{side}v{side}h-{side}z" for byte in self.cells
        )

    def outlines(self, line: int) -> dict[int, str]:
        """By a line's number, a path around its cells, with a box for each row that it reaches."""
        columns: dict[tuple[int, int], list[int]] = defaultdict(list)
        for byte, (row, column) in self.cells.items():
            columns[byte // line, row].append(column)
        paths: dict[int, str] = defaultdict(str)
        for (number, row), held in columns.items():
            is_one_run = held[-1] - held[0] + 1 == len(held)
            runs = [(held[0], len(held))] if is_one_run else [(column, 1) for column in held]
            for first, count in runs:
                x, y, width = first * self.pitch, row * self.pitch, count * self.pitch
                paths[number] += f"M{x:.1f} {y:.1f}h{width:.1f}v{self.pitch:.1f}h-{width:.1f}z"
        return dict(paths)


def name_of_element(buffer: Buffer, byte: int) -> str:
    """Names the element at a byte, as in `%a[3,0]`. A byte within an element goes by that element."""
    rest, index = max(byte - buffer.start, 0), [0] * len(buffer.shape)
    for axis in sorted(range(len(index)), key=lambda axis: -buffer.strides[axis]):
        if buffer.shape[axis] > 1 and buffer.strides[axis] > 0:
            index[axis] = min(rest // buffer.strides[axis], buffer.shape[axis] - 1)
            rest -= index[axis] * buffer.strides[axis]
    return f"{buffer.value}[{','.join(map(str, index))}]"
