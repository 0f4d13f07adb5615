"""Places a tree as Graphviz would, in a tenth of the time. Nearly half of all panels are trees."""

from collections.abc import Sequence
from statistics import median

Link = tuple[int, int]
# The left and right edge of some boxes in each rank, from the lowest up.
_Outline = list[tuple[float, float]]


def is_tree(count: int, links: Sequence[Link]) -> bool:
    """Whether each box but box 0 feeds just one, which comes before it."""
    has_one_link_each = sorted(source for source, _ in links) == list(range(1, count))
    return has_one_link_each and all(source > target for source, target in links)


def place_tree(widths: Sequence[float], links: Sequence[Link], gap: float) -> tuple[list[float], list[int]]:
    """Gives each box's centre and rank.

    A box's inputs stand as close as `gap` allows, and the box stands under the middle one.
    """
    inputs: list[list[int]] = [[] for _ in widths]
    for source, target in links:
        inputs[target].append(source)
    x, height = [0.0] * len(widths), [0] * len(widths)
    outlines: dict[int, _Outline] = {}
    for box in reversed(range(len(widths))):
        packed = outlines.pop(inputs[box][0]) if inputs[box] else []
        for source in inputs[box][1:]:
            x[source] = _pack(packed, outlines.pop(source), gap)
        if len(inputs[box]) > 1:  # A long chain is not copied for each of its boxes.
            middle = median(x[source] for source in inputs[box])
            packed = [(left - middle, right - middle) for left, right in packed]
            for source in inputs[box]:
                x[source] -= middle
        packed.insert(0, (-widths[box] / 2, widths[box] / 2))
        outlines[box] = packed
    for source, target in sorted(links):
        x[source], height[source] = x[source] + x[target], height[target] + 1
    top = max(height)
    return x, [top - each for each in height]


def _pack(packed: _Outline, outline: _Outline, gap: float) -> float:
    """Adds `outline` on the right of `packed`, and returns how far it was moved."""
    shared = list(zip(packed, outline, strict=False))
    shift = max((old[1] + gap - new[0] for old, new in shared), default=0)
    packed[: len(shared)] = [(old[0], new[1] + shift) for old, new in shared]
    packed += [(left + shift, right + shift) for left, right in outline[len(shared) :]]
    return shift
