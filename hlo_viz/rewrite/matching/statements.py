"""Lines up the ops that act on memory. They have no users to go by, but a pass keeps them in order."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from ...ir import Op

# Past so many pairs, ops are lined up by their numbers alone.
_PAIRS_TO_WEIGH = 40_000
# What it is worth that one more old op is accounted for, where `likeness` gives 1 for the same buffers.
_COVERING = 0.5


def line_up(olds: Sequence[Op], news: Sequence[Op], likeness: Callable[[Op, Op], float]) -> dict[Op, Op]:
    """For each new op an old one, in the same order. Several may have come from one."""
    if len(olds) * len(news) > _PAIRS_TO_WEIGH:
        return {new: olds[number * len(olds) // len(news)] for number, new in enumerate(news)}
    # For each old op, the best score if the latest new op came from it, and where the one before came from.
    rows = [[(likeness(old, news[0]), 0) for old in olds]]
    for new in news[1:]:
        scores = [(score, number) for number, (score, _) in enumerate(rows[-1])]
        earlier = [(score + _COVERING, number) for score, number in accumulate(scores, max)]
        best = [scores[0], *map(max, scores[1:], earlier)]
        rows.append(
            [(score + likeness(old, new), link) for old, (score, link) in zip(olds, best, strict=True)]
        )
    number = max(range(len(olds)), key=lambda n: rows[-1][n][0])
    lined = {}
    for new, row in zip(reversed(news), reversed(rows), strict=True):
        lined[new] = olds[number]
        _, number = row[number]
    return lined
