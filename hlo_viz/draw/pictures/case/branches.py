"""Draws a case as nested then and else boxes, peels one branch off it, and lights each index's path."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from ...graph.scene import Rect
from ...marks.canvas import Group, text_width
from .layout import CaseLayout
from .peel import Path, Peel, State

# The morph has a quarter each for the test, the then, the else and the old case's end.
_OPENING, _TESTING, _CLOSING = (0, 0.15), (0.1, 0.25), (0.5, 0.75)
_THEN, _PEELING, _ELSE, _ERASING = (0.25, 0.32), (0.27, 0.5), (0.5, 0.62), (0.6, 0.8)

# When a box starts to move, when it arrives, and where.
Move = tuple[float, float, Rect]


class Nest:
    """One half of the picture: the state before the step, which becomes that after it if it `moves`."""

    def __init__(self, parent: Group, peel: Peel, layout: CaseLayout, moves: bool) -> None:
        self._peel, self._layout = peel, layout
        self._boxes, self._line, self._parts = (parent.group() for _ in range(3))
        peeled, self._state = layout.peeled, peel.after if moves else peel.before
        tested = peeled + self._state.tests - peel.before.tests
        before = layout.places(peeled, has_case=True)
        after = layout.places(tested, has_case=self._state.case is not None)
        opened = layout.places(tested, has_case=True, is_lingering=True) if tested > peeled else before

        def moving(while_open: Rect, at_the_end: Rect) -> list[Move]:
            return [(*_OPENING, while_open), (*_CLOSING, at_the_end)] if moves else []

        edge = "line" if len(layout.rows) <= 6 else "faint"
        for row in range(tested):
            is_new = row == peeled
            start = (opened if is_new else before).elses[row]
            steps = moving(opened.elses[row], after.elses[row])
            otherwise = _box(self._boxes, start, steps, fill="paper" if row % 2 else "holder", stroke=edge)
            otherwise.text(3, 12, "else", 11, "start", fill="soft")
            then = _box(self._boxes, after.thens[row], fill="created-fill", stroke="created")
            then.text(3.5, after.thens[row].height / 2 + 4, "then", 11, "start", fill="created", bold=True)
            test = self._test(row, after.tests[row])
            if is_new:
                for group, span in ((otherwise, _ELSE), (then, _THEN), (test, _TESTING)):
                    group.at(-1, opacity=0).to(*span, opacity=1)
        if moves and peel.after.case:
            self._case(peel.after, after.case, []).at(-1, opacity=0).to(*_ERASING, opacity=1)
        old = self._case(peel.before, before.case, moving(opened.case, after.case))
        if moves:
            old.to(*_ERASING, opacity=0)

        # The branch that peels off is drawn last, so that it passes over the others.
        for row in sorted(range(len(layout.rows)), key=lambda row: row == peeled):
            steps = moving(opened.cards[row], after.cards[row])
            if row == peeled and moves:
                steps[1] = (*_PEELING, after.cards[row])
            self._card(row, before.cards[row], steps)
            # A branch that has a test is entered by way of its then box.
            if row < tested:
                steps = [*steps[:1], (*_PEELING, after.thens[row])] if row == peeled else []
            self._arrow(row, before.thens[row] if row < peeled else before.cards[row], steps)

    def _when(self, holds: Callable[[Path], bool]) -> Iterator[dict[str, range]]:
        """Yields the stretches of the slider over which something holds."""
        for is_so, stretch in groupby(self._peel.indices, lambda index: holds(self._state.paths[index])):
            if is_so:
                indices = list(stretch)
                yield {"index": range(indices[0], indices[-1] + 1)}

    def _case(self, state: State, start: Rect, moves: Sequence[Move]) -> Group:
        layout, first = self._layout, self._peel.branches[state.tests].number
        name = state.case.short_name if state.case else ""
        pointable = self._boxes.group(ops=[state.case] if state.case else [])
        group = _box(pointable, start, moves, fill="erased-fill", stroke="erased")
        title = f"case {self._peel.operand}" if name == "case" else f"{name} {first}"
        y, size = layout.title / 2 + 0.36 * layout.size, min(layout.size, 14)
        text = group.text(layout.spine + 22 - start.x, y, title, size, "start", 180, bold=True)
        for begin, end, rect in moves:
            text.to(begin, end, x=layout.spine + 22 - rect.x)
        return group

    def _test(self, row: int, rect: Rect) -> Group:
        places, y, size = self._layout.rows[row], rect.height / 2, self._layout.size
        ops = [op for place in places for op in self._peel.tests[place]]
        group = self._parts.group(rect.x, rect.y, ops=ops)
        group.rect(0, 0, rect.width, rect.height, rx=y, fill="paper")
        for when in self._when(lambda path: path.comparisons > places[0]):
            group.rect(
                0, 0, rect.width, rect.height, rx=y, fill="none", stroke="matched", stroke_width=2, when=when
            )
        for when in self._when(lambda path: path.is_matched and path.branch in places):
            group.path(f"M6 {y:.1f}l4 4 6-8", stroke="created", stroke_width=2.4, when=when)
        for when in self._when(lambda path: path.comparisons > places[0] and path.branch not in places):
            group.path(f"M7.5 {y - 3.5:.1f}l7 7m0-7-7 7", stroke="erased", stroke_width=2.4, when=when)
        group.text(20, y + 0.36 * size, f"== {self._layout.numbers[row]}", size, "start", rect.width - 24)
        return group

    def _card(self, row: int, start: Rect, moves: Sequence[Move]) -> None:
        layout, places = self._layout, self._layout.rows[row]
        branches = [self._peel.branches[place] for place in places]
        number, size = layout.numbers[row], layout.size
        label = f"{len(branches)} more" if len(branches) > 1 else branches[0].label
        ops = [op for branch in branches for op in branch.ops]
        card = self._parts.group(
            key={"index": branches[0].number}, ops=ops, title=f"Branch {number}: {label}"
        )
        _box(card, start, moves)
        for when in self._when(lambda path: path.branch in places):
            _box(card.group(when=when), start, moves, fill="lit", stroke="matched", stroke_width=2)
        words = card.group(start.x, start.y + start.height / 2)
        for begin, end, rect in moves:
            words.to(begin, end, x=rect.x, y=rect.y + rect.height / 2)
        room = min(rect.width for rect in (start, *(move[2] for move in moves))) - 8
        words.text(5, 0.36 * size, number, size, "start", room, bold=True)
        if (rest := room - text_width(number, size) - 5) > 20:
            words.text(room + 5 - rest, 0.36 * size, label, size, "start", rest)

    def _arrow(self, row: int, start: Rect, moves: Sequence[Move]) -> None:
        def to(rect: Rect) -> str:
            x, y = rect.x - 2, rect.y + rect.height / 2
            return f"M{self._layout.spine:.1f} 0V{y:.1f}H{x:.1f}m-5-4.5l5 4.5l-5 4.5"

        for when in self._when(lambda path: path.branch in self._layout.rows[row]):
            arrow = self._line.path(
                to(start), stroke="matched", stroke_width=3, stroke_linecap="round", when=when
            )
            for begin, end, rect in moves:
                arrow.to(begin, end, d=to(rect))


def _box(parent: Group, start: Rect, moves: Sequence[Move] = (), **look: Any) -> Group:
    group = parent.group(start.x, start.y)
    frame = group.rect(0, 0, start.width, start.height, rx=4, **look)
    for begin, end, rect in moves:
        group.to(begin, end, x=rect.x, y=rect.y)
        frame.to(begin, end, width=rect.width, height=rect.height)
    return group
