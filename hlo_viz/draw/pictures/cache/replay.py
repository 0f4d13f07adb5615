"""Feeds a run's accesses to the model of the cache, and notes how things stand at the end of each beat."""

from collections import Counter
from math import ceil
from typing import NamedTuple

from ....execute.accesses import Access, Accesses
from ....execute.cache import Cache, Line
from .grids import name_of_element

# A short run plays access by access. A long one starts so, and then speeds up.
_ALL_SINGLY, _FIRST_SINGLY, _HURRIED_BEATS = 128, 48, 80

# A buffer's number, and a byte in it.
Element = tuple[int, int]


class Model(NamedTuple):
    """The size of a cache: how many `lines` it has, and how many bytes are in a `line`."""

    lines: int
    line: int


class Moment(NamedTuple):
    """How a run stands at the end of a beat.

    `touched` says of each element of this beat whether it missed. `misses` are by buffer, so far. The fields
    after `last` are about that access, and `dropped` is the line that made room for it.
    """

    made: int
    hits: int
    misses: Counter[int]
    touched: dict[Element, bool]
    held: dict[Line, int]
    last: Access
    has_missed: bool
    was_held: bool
    dropped: Line | None


def beat_ends(total: int) -> list[int]:
    """How many accesses have been made at the end of each beat."""
    if total <= _ALL_SINGLY:
        return list(range(1, total + 1))
    rest = total - _FIRST_SINGLY
    hurried = (_FIRST_SINGLY + ceil(rest * beat / _HURRIED_BEATS) for beat in range(1, _HURRIED_BEATS + 1))
    return [*range(1, _FIRST_SINGLY + 1), *hurried]


class Replay:
    """One run through the cache. The shorter of two runs has fewer `moments` than there are beats."""

    def __init__(self, accesses: Accesses, model: Model, ends: list[int]) -> None:
        self.accesses, self.model = accesses, model
        self.uses = Counter(access.buffer for access in accesses.order)
        self.moments: list[Moment] = []
        cache, misses, hits, start = Cache(*model), Counter[int](), 0, 0
        seen: set[Line] = set()
        self.fetched_again = 0
        for end in ends:
            if not (beat := accesses.order[start:end]):
                break
            touched: dict[Element, bool] = {}
            for access in beat:
                oldest, line = next(iter(cache.held), None), (access.buffer, access.byte // model.line)
                fetched, was_held = cache.touch(access), line in seen
                if fetched:
                    misses[access.buffer] += fetched
                    if was_held:
                        self.fetched_again += 1
                    touched[access[:2]] = True
                    seen.add(line)
                else:
                    hits += 1
                    touched.setdefault(access[:2], False)
            start += len(beat)
            state = start, hits, misses.copy(), touched, dict(cache.held)
            dropped = None if oldest in cache.held else oldest
            self.moments.append(Moment(*state, beat[-1], fetched > 0, was_held, dropped))
        self.misses = misses.total()

    def told(self, beat: int) -> str:
        """Says in words what the last access of a beat did."""
        if beat >= len(self.moments):
            return "done"
        moment = self.moments[beat]
        doing = f"{'store' if moment.last.is_store else 'load'} {self._name(*moment.last[:2])}"
        if not moment.has_missed:
            return f"{doing} hits, as its line is in the cache"
        if moment.was_held:
            return f"{doing} misses, as its line was dropped"
        if moment.dropped:
            buffer, number = moment.dropped
            return f"{doing} misses, and drops the line of {self._name(buffer, number * self.model.line)}"
        return f"{doing} misses, and fetches its whole line"

    def firsts(self) -> set[int]:
        """The beats that hold, alone, the first miss, hit, drop of a line, and fetch of a dropped one."""
        single = [(beat, each) for beat, each in enumerate(self.moments) if each.made == beat + 1]
        kinds = {}
        for beat, each in reversed(single):
            kinds[each.has_missed, each.was_held, bool(each.dropped)] = beat
        return set(kinds.values())

    def _name(self, buffer: int, byte: int) -> str:
        return name_of_element(self.accesses.buffers[buffer], byte)
