"""Keeps Python's cycle collector out of work that builds many objects and no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

# The collector is the whole process's, so only the thread that turned it off turns it on again.
_switch = RLock()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turns the collector off inside.

    Each full collection would walk all that was built so far, and all of JAX, and free nothing.
    """
    is_ours = False
    try:
        with _switch:
            is_ours = gc.isenabled()
            if is_ours:
                gc.disable()
        yield
    finally:
        if is_ours:
            with _switch:
                gc.enable()
