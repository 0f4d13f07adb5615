"""Asks Graphviz where the boxes of one panel go. It sees sizes and numbers, never a user's text."""

import threading
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import pygraphviz

from .tree_layout import Link, is_tree, place_tree

_POINTS_PER_INCH = 72
_GAP = 14  # Between neighbours.
# Graphviz has global state, and a kernel may answer widgets in one thread while it runs a cell in another.
_graphviz_lock = threading.Lock()
Size = tuple[float, float]


@dataclass(frozen=True)
class BlockLayout:
    """Each box's centre and rank. `passes` holds, for each link, its x in every rank that it skips."""

    x: tuple[float, ...]
    rank: tuple[int, ...]
    passes: dict[Link, tuple[float, ...]]


@lru_cache(maxsize=2048)
def lay_out(
    widths: tuple[float, ...], links: tuple[Link, ...], first: tuple[int, ...], last: int | None
) -> BlockLayout:
    """Places boxes of these widths. The boxes `first` go at the top, and `last` at the bottom.

    `links` come in operand order, which Graphviz keeps from left to right.
    """
    if is_tree(len(widths), links):
        x, rank = place_tree(widths, links, _GAP)
        return BlockLayout(tuple(x), tuple(rank), dict.fromkeys(links, ()))
    with _graphviz_lock, closing(pygraphviz.AGraph(string=_dot(widths, links, first, last))) as graph:
        plain: bytes = graph.draw(format="plain", prog="dot")
    return _read(plain.decode(), len(widths), links)


def _dot(widths: tuple[float, ...], links: tuple[Link, ...], first: tuple[int, ...], last: int | None) -> str:
    # Graphviz keeps the order of a box's inputs only, so the boxes that nothing uses feed an unseen one.
    ends = sorted({target for _, target in links} - {source for source, _ in links} - {last})
    # Routes take a third of its time, and only those of links that skip a rank are read.
    splines = "polyline" if (ends and last is not None) or _must_skip_ranks(links) else "none"
    unseen = len(widths)
    lines = [
        f"digraph {{ ordering=in; nodesep={_GAP / _POINTS_PER_INCH}; ranksep=0.4; splines={splines}",
        "nslimit=20; mclimit=0.5; edge [dir=none, headclip=false, tailclip=false]",
        'node [shape=box, fixedsize=true, label="", height=0.5]',
        *(f"{index} [width={width / _POINTS_PER_INCH:.3f}]" for index, width in enumerate(widths)),
        *(f"{source} -> {target}" for source, target in links),
        *(f"{end} -> {unseen} [weight=0]" for end in ends if len(ends) > 1),
        f"{{ rank=min; {'; '.join(map(str, first))} }}" if first else "",
        "" if last is None else f"{{ rank=sink; {last} }}",
    ]
    return "\n".join(lines) + "}"


def _must_skip_ranks(links: tuple[Link, ...]) -> bool:
    """Whether two ways between two boxes, along or against the links, descend by different numbers."""
    steps = defaultdict(list)
    for source, target in links:
        steps[source].append((target, 1))
        steps[target].append((source, -1))
    ranks: dict[int, int] = {}
    for start in steps:
        pending = [(start, 0)]
        while pending:
            box, rank = pending.pop()
            if box not in ranks:
                ranks[box] = rank
                pending += [(other, rank + step) for other, step in steps[box]]
    return any(ranks[target] != ranks[source] + 1 for source, target in links)


def _read(plain: str, count: int, links: tuple[Link, ...]) -> BlockLayout:
    """Reads the layout from Graphviz's "plain" format."""
    centres = [(0.0, 0.0)] * count
    routes: dict[Link, list[str]] = {}
    for kind, *words in map(str.split, plain.replace("\\\n", "").splitlines()):
        if kind == "node" and int(words[0]) < count:
            centres[int(words[0])] = float(words[1]) * _POINTS_PER_INCH, float(words[2])
        elif kind == "edge":
            routes[int(words[0]), int(words[1])] = words[3 : 3 + 2 * int(words[2])]
    levels = sorted({y for _, y in centres}, reverse=True)
    rank = tuple(levels.index(y) for _, y in centres)
    passes: dict[Link, tuple[float, ...]] = dict.fromkeys(links, ())
    for source, target in links:
        if skipped := levels[rank[source] + 1 : rank[target]]:
            numbers = list(map(float, routes.get((source, target), ())))
            route = [(x * _POINTS_PER_INCH, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
            passes[source, target] = tuple(
                _x_at(route or [centres[source], centres[target]], y) for y in skipped
            )
    return BlockLayout(tuple(x for x, _ in centres), rank, passes)


def _x_at(route: list[Size], y: float) -> float:
    for (x0, y0), (x1, y1) in pairwise(route):
        if y0 >= y > y1:
            return x0 + (x1 - x0) * (y0 - y) / (y0 - y1)
    return route[-1][0]
