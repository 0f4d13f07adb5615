"""A counter on stderr for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_UPDATES = 0.25
_Item = TypeVar("_Item")
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@contextmanager
def reported_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Each count goes to `listener`, and none to stderr."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def with_progress(items: Sequence[_Item], doing: str) -> Iterator[_Item]:
    due, line = time.monotonic() + _QUIET_SECONDS, ""
    try:
        for number, item in enumerate(items, 1):
            if listener := _listener.get():
                listener(f"{doing} {number:,} of {len(items):,}")
            elif time.monotonic() >= due:
                due, line = (
                    time.monotonic() + _SECONDS_BETWEEN_UPDATES,
                    f"{doing} {number:,} of {len(items):,}",
                )
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
