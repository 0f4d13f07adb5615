"""Devices that take turns on one interpreter. Each runs until it needs what another has yet to send.

Each has a thread, only to keep its place in the program: one runs at a time, and in a fixed order.
"""

import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

from ...errors import HloVizError
from ...ir import Op
from ...ir.devices import Mesh
from ..interpreter import Interpreter, RunError

_KEY = "devices"


class _CalledOff(BaseException):
    """Unwinds a device that waits, once another has failed."""


@dataclass(eq=False)
class _Meeting:
    op: Op
    sent: dict[int, Any] = field(default_factory=dict)
    received: dict[int, Any] | None = None


@dataclass(eq=False)
class _MeshDevice:
    number: int
    turn: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))
    waits_for: _Meeting | None = None
    is_done: bool = False
    outcome: Any = None


class Devices:
    """The devices of one run. `current` is the number of the one that runs now."""

    def __init__(self, interpreter: Interpreter, mesh: Mesh) -> None:
        self.mesh, self.current = mesh, 0
        self._interpreter = interpreter
        self._devices = [_MeshDevice(number) for number in range(mesh.size)]
        self._meetings: dict[tuple[Op, tuple[int, ...], int], _Meeting] = {}
        self._visits: Counter[tuple[Op, int]] = Counter()
        self._handed_back = threading.Semaphore(0)
        self._failure: BaseException | None = None

    @staticmethod
    def of(interpreter: Interpreter, op: Op) -> "Devices":
        devices: Devices | None = interpreter.state.get(_KEY)
        if devices is None:
            problem = "it needs other devices, and only the @main of a trace for a mesh runs on several"
            raise RunError(op, problem, cannot_run=True)
        return devices

    @staticmethod
    def current_in(interpreter: Interpreter) -> int:
        return interpreter.state[_KEY].current if _KEY in interpreter.state else 0

    def run(self, work: Callable[[int], Any]) -> list[Any]:
        """What `work(number)` gives on each device."""
        interpreter = self._interpreter
        values, deadline = interpreter.values, interpreter.deadline
        interpreter.state[_KEY] = self
        threads: dict[_MeshDevice, threading.Thread] = {}
        try:
            for device in self._devices:
                thread = threading.Thread(
                    target=copy_context().run, args=(self._live, device, work), daemon=True
                )
                thread.start()
                threads[device] = thread
            self._give_turns()
        finally:
            # After an interrupt, one may still be running. It stops at its next look at the clock.
            self._failure, interpreter.deadline = _CalledOff(), -math.inf
            for device, thread in sorted(threads.items(), key=lambda each: each[0].number != self.current):
                device.turn.release()
                thread.join()
            interpreter.values, interpreter.deadline = values, deadline
            del interpreter.state[_KEY]
        return [device.outcome for device in self._devices]

    def exchange(
        self, op: Op, group: Sequence[int], sent: Any, combine: Callable[[list[Any]], Sequence[Any]]
    ) -> Any:
        """What this device receives. `combine` makes that, for each of the group, from what they all sent."""
        device = self._devices[self.current]
        self._visits[op, device.number] += 1
        key = op, tuple(group), self._visits[op, device.number]
        meeting = self._meetings.setdefault(key, _Meeting(op))
        meeting.sent[device.number] = sent
        if len(meeting.sent) == len(group):
            del self._meetings[key]
            meeting.received = dict(zip(group, combine([meeting.sent[n] for n in group]), strict=True))
        else:
            device.waits_for, values = meeting, self._interpreter.values
            self._handed_back.release()
            self._await_turn(device)
            device.waits_for, self._interpreter.values = None, values
        assert meeting.received is not None
        return meeting.received[device.number]

    def _give_turns(self) -> None:
        while running := [device for device in self._devices if not device.is_done]:
            ready = [each for each in running if not each.waits_for or each.waits_for.received is not None]
            if not ready:
                assert running[0].waits_for
                problem = f"device {running[0].number} waits there for a device that never comes"
                raise RunError(running[0].waits_for.op, problem)
            # Device 0 ends last if it can, so that a recording holds its values.
            self.current = ready[-1].number
            ready[-1].turn.release()
            self._handed_back.acquire()
            if self._failure:
                raise self._failure

    def _live(self, device: _MeshDevice, work: Callable[[int], Any]) -> None:
        try:
            self._await_turn(device)
            device.outcome = work(device.number)
        except BaseException as error:
            self._failure = self._failure or error
        device.is_done = True
        self._handed_back.release()

    def _await_turn(self, device: _MeshDevice) -> None:
        device.turn.acquire()
        if self._failure:
            raise _CalledOff


def require_devices(numbers: Sequence[int], count: int) -> None:
    if len(set(numbers)) < len(numbers) or not all(0 <= number < count for number in numbers):
        raise HloVizError(f"its groups {list(numbers)} do not name each of the {count} devices at most once")
