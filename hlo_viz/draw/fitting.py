"""Fit by folding, never by shrinking: the most detail that a room can hold at a legible size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from .folds import Detail

Size = tuple[float, float]
_Drawing = TypeVar("_Drawing")
PANE_LABEL = 24  # The height of "Before" and "After".


class Room(NamedTuple):
    """In a scene's own units, in which the smallest words are 12 high. A morph's scenes take turns in it."""

    width: float
    height: float
    is_shared: bool = True

    def overflow(self, sizes: Sequence[Size]) -> float:
        """Above 1, the scenes would have to shrink."""
        return min(self._side_by_side(sizes), self._stacked(sizes))

    def stacks(self, sizes: Sequence[Size]) -> bool:
        """Side by side is easier to compare, so it need only fit."""
        return self._side_by_side(sizes) > max(self._stacked(sizes), 1)

    def _side_by_side(self, sizes: Sequence[Size]) -> float:
        widths, tallest = [width for width, _ in sizes], max(height for _, height in sizes)
        if not self.is_shared or len(sizes) == 1:
            return max(max(widths) / self.width, tallest / self.height)
        return max(sum(widths) / self.width, (tallest + PANE_LABEL) / self.height)

    def _stacked(self, sizes: Sequence[Size]) -> float:
        total = sum(height + PANE_LABEL for _, height in sizes)
        return max(max(width for width, _ in sizes) / self.width, total / self.height)


def best_fit(
    details: Sequence[Detail],
    draw: Callable[[Detail], tuple[_Drawing, float] | None],
    extras: Sequence[dict[str, object]],
) -> _Drawing:
    """The first of `details` that fits, with those `extras` that then fit too. Else the least overflowing.

    `draw` gives a drawing and its overflow, or None for a detail that is sure not to fit.
    """
    failures: list[tuple[_Drawing, float]] = []
    for place, detail in enumerate(details):
        if not (outcome := draw(detail)):
            continue
        if outcome[1] > 1:
            failures.append(outcome)
            continue
        best, tried = outcome[0], set(details[: place + 1])
        for richer in _enriched(lambda: detail, extras):  # noqa: B023
            if richer not in tried and (outcome := draw(richer)) and outcome[1] <= 1:
                best, detail = outcome[0], richer
            tried.add(richer)
        return best
    return min(failures, key=lambda failure: failure[1])[0]


def _enriched(current: Callable[[], Detail], extras: Sequence[dict[str, object]]) -> Iterator[Detail]:
    for extra in extras:
        if all(_gain(name, value, getattr(current(), name)) for name, value in extra.items()):
            yield replace(current(), **extra)  # type: ignore[arg-type]


def _gain(name: str, new: object, old: object) -> bool:
    if name == "terse":
        return bool(old) and not new
    return isinstance(old, int) and isinstance(new, int) and new > old


def _ladder(*losses: Mapping[str, object]) -> list[Detail]:
    details = [Detail()]
    for loss in losses:
        details.append(replace(details[-1], **loss))  # type: ignore[arg-type]
    return details


# What is given up around a change, in order: noise, context, what only moved, then the change's own detail.
AROUND_A_CHANGE = _ladder(
    {"constants": False},
    {"context": 6, "surroundings": False},
    {"context": 2},
    {"moved": 1},
    {"context": 0},
    {"terse": True},
    {"most": 12},
    {"moved": 0},
    {"most": 6},
    {"most": 3},
    {"most": 1},
    {"remarks": False},
    *({"depth": depth} for depth in (3, 2, 1, 0)),
)
# A later loss may leave room for what an earlier one gave up.
REGAINED: list[dict[str, object]] = [
    {"remarks": True},
    {"moved": 1},
    {"terse": False},
    {"context": 2},
    {"moved": 2},
    {"context": 4},
]

OF_A_PROGRAM = _ladder(
    {"constants": False},
    {"terse": True},
    *(
        {"depth": depth, "most": most, "terse": terse}
        for depth, most in (
            (3, 12),
            (2, 12),
            (2, 6),
            (1, 24),
            (1, 16),
            (1, 12),
            (1, 10),
            (1, 8),
            (1, 7),
            (1, 6),
            (1, 5),
            (1, 4),
            (1, 3),
        )
        for terse in (False, True)
    ),
)
