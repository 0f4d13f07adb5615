"""CuPy's rules for devices, streams and threads, for the stand-in. Work that nothing orders is an error.

The current device and stream belong to a thread. `with stream:` keeps a stack that `use()` does not touch, so
leaving the block forgets a stream chosen with `use()`. Work on two streams is ordered only if one is the null
stream and the other is not `non_blocking`, or if the host waited in between.
"""

import threading
import time
from itertools import count
from typing import NamedTuple

DEVICES = 2


class Race(AssertionError):
    """An access whose result on a GPU would depend on timing."""


class Context(threading.local):
    """One thread's choices."""

    def __init__(self, nulls):
        self.device = 0
        self.current = list(nulls)
        self.entered = [[null] for null in nulls]


class Cuda:
    def __init__(self):
        self.streams, self._pointers = [], count(7)
        self.thread = Context([Stream(self, 0, device) for device in range(DEVICES)])

    def new_stream(self, *, non_blocking=False):
        return Stream(self, next(self._pointers), self.thread.device, non_blocking)

    def current_stream(self):
        return self.thread.current[self.thread.device]

    def set_device(self, device):
        self.thread.device = device


class Stream:
    def __init__(self, cuda, ptr, device_id, non_blocking=False):
        self._cuda, self.ptr, self.device_id, self.is_non_blocking = cuda, ptr, device_id, non_blocking
        # Counts of the work queued, and of the work that the host has waited for.
        self.queued = self.awaited = 0
        cuda.streams.append(self)

    def use(self):
        if self.device_id != self._cuda.thread.device:
            raise RuntimeError("the stream is not on the current device")
        self._cuda.thread.current[self.device_id] = self
        return self

    def __enter__(self):
        self._cuda.thread.entered[self.device_id].append(self.use())
        return self

    def __exit__(self, *error):
        entered = self._cuda.thread.entered[self.device_id]
        entered.pop()
        self._cuda.thread.current[self.device_id] = entered[-1]

    def follows(self, other):
        """Whether new work here waits for the work already there."""
        syncs = 0 in (self.ptr, other.ptr) and not (self.is_non_blocking or other.is_non_blocking)
        return self is other or (syncs and self.device_id == other.device_id)

    def record(self):
        return Event({stream: stream.queued for stream in self._cuda.streams if self.follows(stream)})

    def synchronize(self):
        self.record().synchronize()

    def launch(self, name, reads=(), writes=()):
        """Queue work on some `Allocation`s."""
        self.queued += 1
        for allocation in {*reads, *writes}:
            allocation.access(Access(name, self, self.queued, allocation in writes))


class Access(NamedTuple):
    name: str
    stream: Stream
    number: int
    writes: bool


class Allocation:
    """The memory behind an array and its views, or a plan's workspace."""

    def __init__(self, device):
        self.device, self._pending = device, []

    def access(self, new):
        assert new.stream.device_id == self.device, f"{new.name} uses memory of another device"
        self._pending = [old for old in self._pending if old.number > old.stream.awaited]
        for old in self._pending:
            if (old.writes or new.writes) and not new.stream.follows(old.stream):
                raise Race(
                    f"{new.name} on stream {new.stream.ptr} races with {old.name} on stream {old.stream.ptr}"
                )
        self._pending.append(new)


class Event:
    def __init__(self, queued):
        self._queued, self.time, self.is_complete = queued, time.perf_counter(), False

    def synchronize(self):
        for stream, number in self._queued.items():
            stream.awaited = max(stream.awaited, number)
        self.is_complete = True


def get_elapsed_time(start, end):
    assert end.is_complete, "cudaErrorNotReady"
    return (end.time - start.time) * 1000
