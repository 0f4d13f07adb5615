"""How soon the cache lab answers a control, and what counting misses adds to a run.

A control's time is the CPU time from its change to the new picture's data, as the median of three runs.
"""

from statistics import median

import numpy as np

import hlo_viz as viz
from hlo_viz.gallery.loop_nests import loop_nest
from hlo_viz.widgets.labs import cache
from tests.benchmarks.costs import seconds


def answer_ms(lab, name, value):
    """The time from a control's change to the new picture's data, with no run kept from before."""

    def change(_):
        setattr(lab, name, value)
        lab._server.picture(lab.step)

    cache._accesses.cache_clear()
    return seconds(change, None)[0] * 1e3


def measure():
    peer = median(answer_ms(viz.UnrollLab(), "tile", (2, 2)) for _ in range(3))
    for what, changes in {
        "the slowest slider or order": {"size": 9, "order": "jik", "tile": 3, "lines": 12, "per_line": 2},
        "the change to matmul": {"kernel": "matmul"},
    }.items():
        ours = max(median(answer_ms(viz.CacheLab(), *change) for _ in range(3)) for change in changes.items())
        row = f"{ours:.0f} ms", f"UnrollLab's tile: {peer:.0f} ms", f"{ours / peer:.1f}x", "≤ 300 ms"
        yield f"CacheLab answers {what}, CPU time", *row
    module, arrays = loop_nest("matmul", 20), np.zeros((3, 20, 20), "f")
    rounds = [
        (seconds(viz.cache_misses, module)[0], seconds(lambda m: viz.run(m, *arrays), module)[0])
        for _ in range(3)
    ]
    ours, plain = map(min, zip(*rounds, strict=True))
    yield (
        "cache_misses of 32,000 accesses",
        f"{ours:.2f} s",
        f"viz.run: {plain:.2f} s",
        f"{ours / plain:.1f}x",
        "none",
    )
