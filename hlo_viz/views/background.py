"""Long work on a thread of its own, so that the kernel goes on answering, and the user can stop it."""

import ctypes
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Generic, TypeVar

from ..progress import reported_to

POLL_SECONDS = 0.1  # How long a question from the browser may wait for a task.
_Result = TypeVar("_Result")


class Task(Generic[_Result]):
    """Work that starts on a thread at once. `progress` is the last thing that it reported."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self.progress = ""
        self._outcome: Future[_Result] = Future()
        self._thread = Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def ends_within(self, seconds: float | None) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def result(self) -> _Result:
        """What the work returned. It raises what the work raised."""
        return self._outcome.result(timeout=0)

    def stop(self) -> None:
        """Interrupts the work as Ctrl+C would, again if need be: JAX's collector callback swallows some."""
        while not self._outcome.done() and self._thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
            )
            self._thread.join(0.5)

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            with reported_to(lambda line: setattr(self, "progress", line)):
                self._outcome.set_result(work())
        except BaseException as error:
            if not self._outcome.done():
                self._outcome.set_exception(error)
