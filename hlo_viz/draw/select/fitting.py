"""Finds the most detail that a room holds at a legible size. A graph fits by folding, not by shrinking."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeVar

from .folds import Detail

Size = tuple[float, float]
PANE_LABEL = 24  # The height of "Before" and "After".


class Room(NamedTuple):
    """The space for a drawing, in a scene's own units, in which the smallest words are 12 high.

    Two scenes stand in it together if it `is_shared`. A morph's take turns in it.
    """

    width: float
    height: float
    is_shared: bool = True

    def overflow(self, sizes: Sequence[Size]) -> float:
        """How many times too large scenes of these sizes are. Above 1, they would have to shrink."""
        return min(self._side_by_side(sizes), self._stacked(sizes))

    def stacks(self, sizes: Sequence[Size]) -> bool:
        """Whether the scenes stand one above the other. Side by side is preferred, wherever it fits."""
        return self._side_by_side(sizes) > max(self._stacked(sizes), 1)

    def _side_by_side(self, sizes: Sequence[Size]) -> float:
        widths, tallest = [width for width, _ in sizes], max(height for _, height in sizes)
        if not self.is_shared or len(sizes) == 1:
            return max(max(widths) / self.width, tallest / self.height)
        return max(sum(widths) / self.width, (tallest + PANE_LABEL) / self.height)

    def _stacked(self, sizes: Sequence[Size]) -> float:
        total = sum(height + PANE_LABEL for _, height in sizes)
        return max(max(width for width, _ in sizes) / self.width, total / self.height)


class Candidate(Protocol):
    """What `best_fit` needs to know of a draft."""

    def may_fit(self) -> bool:
        """A cheap test, which spares laying out what is far too large."""

    def fits(self) -> bool: ...

    def overflow(self) -> float: ...

    def may_fit_narrowed(self) -> bool:
        """Tells, of one that does not fit, whether shorter lines could help."""


_Candidate = TypeVar("_Candidate", bound=Candidate)


def best_fit(
    details: Sequence[Detail], draft: Callable[[Detail], _Candidate], extras: Sequence[dict[str, object]]
) -> _Candidate:
    """Drafts the first of `details` that fits, with those `extras` that then fit too.

    If none fits, it gives the draft that overflows least.
    """
    tried: dict[Detail, _Candidate] = {}

    def fitting(detail: Detail) -> Detail | None:
        """Gives the widest form of a detail that fits. Any detail may be narrowed once."""
        for each in (replace(detail, narrow=narrow) for narrow in range(max(detail.narrow, 1) + 1)):
            if each not in tried:
                tried[each] = draft(each)
            if tried[each].fits():
                return each
            if not (detail.narrow > 1 or tried[each].may_fit_narrowed()):
                break
        return None

    best = next(filter(None, map(fitting, details)), None)
    if best is None:
        *others, last = tried.values()
        return min([*(each for each in others if each.may_fit()), last], key=lambda each: each.overflow())
    for extra in extras:
        if all(_is_gain(name, value, getattr(best, name)) for name, value in extra.items()):
            best = fitting(replace(best, **extra)) or best  # type: ignore[arg-type]
    return tried[best]


def _is_gain(name: str, new: object, old: object) -> bool:
    if name == "terse":
        return bool(old) and not new
    return isinstance(old, int) and isinstance(new, int) and new > old


def _ladder(*losses: Mapping[str, object]) -> list[Detail]:
    """Lists ever less detail: all of it, and then what is left after each loss in turn."""
    details = [Detail()]
    for loss in losses:
        details.append(replace(details[-1], **loss))  # type: ignore[arg-type]
    return details


# What is given up around a change, in order: noise, context, boxes for code, then the middle of the code.
AROUND_A_CHANGE = _ladder(
    {"noise": False},
    {"context": 6, "surroundings": False},
    {"context": 2},
    {"moved": 1},
    {"context": 0},
    {"bodies": False},
    {"terse": True},
    {"most": 12},
    {"moved": 0},
    {"most": 6},
    {"most": 3},
    {"most": 1},
    *({"lines": lines} for lines in (7, 4, 3, 2)),
    {"narrow": 2},
    *({"depth": depth, "narrow": 0} for depth in (2, 1, 0)),
    {"lines": 1},
    {"most": 0},
    {"remarks": False, "narrow": 2},
)
_MORE_CODE: list[dict[str, object]] = [{"lines": lines} for lines in (14, 9, 6, 4, 3, 2)]
# A later loss may leave room for what an earlier one gave up.
REGAINED_AROUND_A_CHANGE: list[dict[str, object]] = [
    {"remarks": True},
    *_MORE_CODE,
    {"moved": 1},
    {"terse": False},
    {"context": 2},
    {"moved": 2},
    {"context": 4},
]

OF_A_PROGRAM = _ladder(
    {"noise": False},
    {"bodies": False},
    {"terse": True},
    *(
        {"depth": depth, "most": most, "lines": 4}
        for depth, most in ((3, 12), (2, 12), (2, 6), (1, 24), (1, 16))
    ),
    *({"most": most, "lines": 3} for most in (12, 10)),
    *({"most": most, "lines": 2} for most in (8, 7, 6, 5, 4, 3)),
    {"lines": 1, "narrow": 2},
)
REGAINED_OF_A_PROGRAM: list[dict[str, object]] = [*_MORE_CODE, {"terse": False}]
