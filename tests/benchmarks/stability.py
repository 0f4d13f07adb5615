"""How still the unchanged ops are in the morphs of all the examples.

Neighbours are unchanged nodes that stand side by side in one block.
"""

from itertools import combinations
from math import dist
from statistics import mean

import hlo_viz as viz
from hlo_viz.draw.trace_scenes import TraceScenes


def unchanged(comparison):
    """Each op and argument that is in both scenes, as it is in each."""
    before, after = comparison.before.scene.boxes, comparison.after.scene.boxes
    return [
        (box, after[key]) for key, box in before.items() if key in after and box.kind in ("op", "argument")
    ]


def are_side_by_side(a, b):
    return (
        a.parent == b.parent
        and abs(a.rect.centre[1] - b.rect.centre[1]) < (a.rect.height + b.rect.height) / 2
    )


def measure():
    moves, widths, swaps = [], [], []
    for name in viz.examples():
        board = TraceScenes(viz.trace(viz.example(name)))
        for index in range(len(board.trace)):
            pairs = unchanged(board.comparison(index))
            moves += [dist(old.rect.centre, new.rect.centre) for old, new in pairs]
            widths += [old.rect.width for old, _ in pairs]
            swaps += [
                (a.rect.centre[0] - b.rect.centre[0]) * (c.rect.centre[0] - d.rect.centre[0]) < 0
                for (a, c), (b, d) in combinations(pairs, 2)
                if are_side_by_side(a, b)
            ]
    move, width = mean(moves), mean(widths)
    return [
        (
            "Mean move of an unchanged node",
            f"{move:.0f} px",
            f"its width: {width:.0f} px",
            f"{move / width:.2f}x",
            "< 1x",
        ),
        (
            "Neighbours that swap sides",
            f"{sum(swaps)}",
            f"pairs: {len(swaps)}",
            f"{mean(swaps):.1%}",
            "< 10%",
        ),
    ]
