"""The structure of a run of ops that nobody named: what repeats in it, and where few values cross."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...ir import Op, Value
from ...ir.nodes import free_values

# Compilers share these between the copies of a layer, or need them in some copies only.
_INCIDENTAL = {"constant", "broadcast_in_dim", "broadcast", "reshape", "transpose", "convert", "copy", "iota"}
_SHORTEST_PERIOD, _SHORTEST_REPEAT = 4, 12
_PERIODS_TRIED = 6

# For each op's id, how many values are made before it and used by it or after it.
Crossings = Mapping[int, int]


class _Stretch(NamedTuple):
    """A part of a sequence in which each token equals the one a `period` later."""

    start: int
    length: int
    period: int

    def merit(self) -> tuple[int, int]:
        """The best stretch has the most tokens in whole copies, and then the shortest period."""
        return self.length // self.period * self.period, -self.period


def crossings(ops: Sequence[Op]) -> Crossings:
    made_at: dict[Value, int] = {}
    last_used: dict[Value, int] = {}
    for place, op in enumerate(ops):
        for value in free_values([op]) if op.regions else op.operands:
            last_used[value] = place
        if not op.info.constant:
            for value in op.results:
                made_at[value] = place
    changes = [0] * (len(ops) + 1)
    for value, place in made_at.items():
        changes[place + 1] += 1
        changes[last_used.get(value, place) + 1] -= 1
    return dict(zip([op.id for op in ops], accumulate(changes), strict=False))


def cut(ops: Sequence[Op], count: int, crossing: Crossings) -> list[Sequence[Op]]:
    """Cuts `ops` into so many runs of about one length, each time where the fewest values cross."""
    length = len(ops) / count

    def best_near(ideal: float) -> int:
        places = range(round(ideal - 0.4 * length), round(ideal + 0.4 * length) + 1)
        inside = (place for place in places if 0 < place < len(ops))
        return min(inside, key=lambda at: (crossing.get(ops[at].id, 0), abs(at - ideal)), default=0)

    cuts = sorted({0, len(ops), *(best_near(number * length) for number in range(1, count))})
    return [ops[start:end] for start, end in pairwise(cuts)]


def repeats(ops: Sequence[Op], crossing: Crossings) -> list[list[int]]:
    """Finds the stretches in which the same ops come again and again, as layers do.

    Each is given by the places in `ops` at which its copies start, and then the place where the last ends.
    """
    places = [place for place, op in enumerate(ops) if op.short_name not in _INCIDENTAL]
    codes: dict[str, int] = {}
    tokens = np.array([codes.setdefault(ops[place].name, len(codes)) for place in places])
    # An incidental op goes with the next op that counts.
    starts = [0, *(place + 1 for place in places)]
    shortest = max(_SHORTEST_REPEAT, len(places) // 16)
    found: list[list[int]] = []
    pending = [(0, len(places))]
    while pending:
        low, high = pending.pop()
        stretch = max(_periodic_stretches(tokens[low:high]), key=_Stretch.merit, default=None)
        if stretch is None or stretch.length < shortest:
            continue
        start, length, period = stretch
        copies, slack = divmod(length, period)
        first = min(
            range(low + start, low + start + slack + 1),
            key=lambda token: crossing.get(ops[starts[token + period]].id, 0),
        )
        found.append([starts[first + copy * period] for copy in range(copies + 1)])
        pending += (low, first), (first + copies * period, high)
    return sorted(found)


def _periodic_stretches(tokens: NDArray[np.int_]) -> Iterator[_Stretch]:
    """Yields each stretch of two periods or more."""
    for period in _likely_periods(tokens):
        is_alike = np.concatenate([[False], tokens[period:] == tokens[:-period], [False]])
        edges = np.flatnonzero(is_alike[1:] != is_alike[:-1]).reshape(-1, 2)
        for start, end in edges[edges[:, 1] - edges[:, 0] >= period].tolist():
            yield _Stretch(start, end - start + period, period)


def _likely_periods(tokens: NDArray[np.int_]) -> set[int]:
    """Gives the commonest distances at which a short or a long phrase comes again."""
    periods: set[int] = set()
    text = tokens.astype(np.uint8).tobytes()
    for length in (4, 24):
        last_seen: dict[bytes, int] = {}
        distances: Counter[int] = Counter()
        for place in range(len(text) - length + 1):
            phrase = text[place : place + length]
            distances[place - last_seen.get(phrase, place)] += 1
            last_seen[phrase] = place
        likely = [distance for distance, _ in distances.most_common() if distance >= _SHORTEST_PERIOD]
        periods.update(likely[:_PERIODS_TRIED])
    return periods
