"""A counter for work that turns out to be long: under a notebook's cell, or else on stderr."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeVar

_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_UPDATES = 0.25
_Item = TypeVar("_Item")
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@contextmanager
def reported_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Sends each count inside to `listener`, and none to stderr."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def with_progress(items: Sequence[_Item], doing: str) -> Iterator[_Item]:
    """Yields the items, and after a quiet start shows a count such as "Reading dump 3 of 80"."""
    due, show = time.monotonic() + _QUIET_SECONDS, None
    with ExitStack() as shown:
        for number, item in enumerate(items, 1):
            line = f"{doing} {number:,} of {len(items):,}"
            if listener := _listener.get():
                listener(line)
            elif time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
                if show is None:
                    show = shown.enter_context(_cell_output() if _is_in_kernel() else _terminal_line())
                show(line)
            yield item


def _is_in_kernel() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


@contextmanager
def _cell_output() -> Iterator[Callable[[str], None]]:
    """Shows lines in an output of the cell, as a notebook would keep an emptied stderr as a red bar."""
    from IPython.display import display

    output = display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda line: output.update({"text/plain": line}, raw=True)
    finally:
        output.update({"text/plain": "", "text/html": ""}, raw=True)


@contextmanager
def _terminal_line() -> Iterator[Callable[[str], None]]:
    width = 0

    def show(line: str) -> None:
        nonlocal width
        width = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(f"\r{' ' * width}\r", end="", file=sys.stderr, flush=True)
