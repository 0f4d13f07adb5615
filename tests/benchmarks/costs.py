"""The time and memory that some work takes, and how they grow with its size."""

import gc
import time
import tracemalloc

SMALL, LARGE = 1_000, 10_000


def seconds(work, given):
    """CPU time, up to and including the collection of young objects that the work left due."""
    gc.collect()
    start = time.process_time()
    result = work(given)
    gc.collect(0)
    return time.process_time() - start, result


def peak_bytes(work, given):
    gc.collect()
    tracemalloc.start()
    try:
        work(given)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth(what, work, small, large, rounds):
    """The rows for time and for memory, in which the peer of the large run is the small one."""
    times = [(seconds(work, small)[0], seconds(work, large)[0]) for _ in range(rounds)]
    costs = {
        "time": ([min(each) * 1e3 for each in zip(*times, strict=True)], "ms"),
        "memory": ([peak_bytes(work, given) / 1e6 for given in (small, large)], "MB"),
    }
    return [
        (
            f"{what} {LARGE:,} steps, {cost}",
            f"{b:,.1f} {unit}",
            f"{SMALL:,} steps: {a:,.1f} {unit}",
            f"{b / a:.1f}x",
            "≤ 13x",
        )
        for cost, ((a, b), unit) in costs.items()
    ]
