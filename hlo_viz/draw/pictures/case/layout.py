"""Where the boxes of a half-lowered case stand: a row for each branch, in else boxes that nest."""

from dataclasses import dataclass

from ...graph.scene import Rect
from ...marks.canvas import text_width
from .peel import Peel

WIDTH, HEIGHT = 294, 300
MAX_ROWS = 12
THEN_WIDTH = 33
_ELSE_WIDTH = 31


@dataclass(frozen=True)
class Places:
    """The boxes of one state, by row. A row with a test has a then box, and an else box below it."""

    cards: list[Rect]
    tests: list[Rect]
    thens: list[Rect]
    elses: list[Rect]
    case: Rect


class CaseLayout:
    """The rows and sizes that both halves share.

    Each of `rows` holds the places of its branches. The tests stand in one column, on the line `spine`.
    """

    def __init__(self, peel: Peel) -> None:
        count, peeled = len(peel.branches), peel.before.tests
        # A long case keeps its ends, and the branches around the one that peels off.
        near = range(count) if count <= MAX_ROWS else range(max(peeled - 2, 0), min(peeled + 4, count))
        starts = sorted({0, min(1, count - 1), *near, count - 1})
        self.rows = [range(*ends) for ends in zip(starts, [*starts[1:], count], strict=True)]
        self.peeled, rows = starts.index(peeled), len(self.rows)
        numbers = [(peel.branches[row[0]].number, peel.branches[row[-1]].number) for row in self.rows]
        self.numbers = [f"{low}…{high}" if high > low else str(low) for low, high in numbers]

        self._pad = min(14 / rows, 4)
        self._indent = min(24 / rows, 5)
        self.title = 22 if rows <= 8 else 15
        pitch = min((HEIGHT - 10 - self.title - rows * self._pad) / rows, 78)
        self._gap = max(0.2 * pitch, 4.5)
        self._row = pitch - self._gap
        self._inset = min(0.08 * self._row, 4)
        self.size = _text_size(rows)
        self._column = _ELSE_WIDTH + self._indent * max(rows - 2, 0) + 3
        self._test = min(text_width(f"== {max(self.numbers[:-1] or '0', key=len)}", self.size) + 27, 112)
        self.spine = self._column + 11

    def places(self, tested: int, has_case: bool, is_lingering: bool = False) -> Places:
        """The boxes when `tested` rows have peeled off. The last may be lingering in the case as well."""
        cards, tests, thens, elses = [], [], [], []
        left, right, y, inset = 0.0, float(WIDTH), 8.0, self._inset
        then_x, pill = self._column + self._test + 13, min(self._row - inset, 28)

        def across(x: float, y: float, height: float, margin: float = 0) -> Rect:
            return Rect(x, y, right - margin - x, height)

        for _ in range(tested):
            tests.append(Rect(self._column, y + (self._row - pill) / 2, self._test, pill))
            thens.append(across(then_x, y, self._row))
            cards.append(across(then_x + THEN_WIDTH, y + inset, self._row - 2 * inset, inset))
            elses.append(across(left, y + self._row + self._gap / 2, 0))
            left, right, y = left + self._indent, right - self._pad, y + self._row + self._gap
        top = y
        if is_lingering:
            cards.pop()
        if has_case:
            y += self.title
        x = self.spine + 22 if has_case or not tested else then_x + THEN_WIDTH
        # While a row lingers there is one more, in the same room.
        waiting = len(self.rows) - len(cards)
        pitch = min(self._row + self._gap / 2, (HEIGHT - y - tested * self._pad) / waiting)
        for _ in range(waiting):
            cards.append(across(x, y, pitch - self._gap / 2 - inset, self._pad + 1))
            y += pitch
        case = across(self._column - 1 if tested else 0, top, y - top)
        elses = [box._replace(height=y + (tested - n) * self._pad - box.y) for n, box in enumerate(elses)]
        return Places(cards, tests, thens, elses, case)


def _text_size(rows: int) -> int:
    if rows <= 6:
        return 15
    return 13 if rows <= 9 else 11
