"""Finds a small part of a list that still has some effect, by halving."""

from collections.abc import Callable


def fewest(items: list[int], suffices: Callable[[list[int]], bool]) -> list[int]:
    """Leaves out ever shorter runs of items, the last ones first, as long as the rest suffices."""
    size = len(items)
    while size > 1 and len(items) > 1:
        size = (min(size, len(items)) + 1) // 2
        for start in reversed(range(0, len(items), size)):
            rest = items[:start] + items[start + size :]
            if rest and suffices(rest):
                items = rest
    return items
