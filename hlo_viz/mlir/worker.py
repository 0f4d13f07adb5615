"""A second Python process for native code that can crash or hang. It is started once and reused."""

import atexit
import contextlib
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..errors import HloVizError, writing

T = TypeVar("T")

# An interrupt goes to the whole process group, and it is the parent's to act on.
_BOOT = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], ignore_errors=True)"
_SECONDS_TO_START = 120
_SECONDS_BETWEEN_LOOKS = 0.5


class WorkerLost(HloVizError):
    """The job took its process with it. The message completes a sentence whose subject is the job."""


class WorkerStopped(WorkerLost):
    """The job met its time limit."""


def _import_path() -> list[str]:
    """The worker's `sys.path`. It lacks the current folder, where a user's numpy.py would be imported."""
    folders = [str(folder) for folder in sys.path if folder not in ("", ".")]
    home = str(Path(__file__).parents[2])
    return folders if home in folders else [home, *folders]


class _Worker:
    def __init__(self) -> None:
        self.owner = os.getpid()
        with writing("a temporary file"):
            self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT, *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env={**os.environ, "JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""},
        )
        self.is_ready = False

    def ask(self, job: Callable[..., Any], arguments: tuple[Any, ...], seconds: float) -> tuple[Any, Any]:
        self.log.seek(0)
        self.log.truncate()
        replies: list[tuple[Any, Any]] = []
        request = pickle.dumps((job, arguments, seconds))
        # A thread does the waiting, because Windows can neither time out nor interrupt a pipe.
        thread = threading.Thread(target=self._exchange, args=(request, replies), daemon=True)
        deadline = time.monotonic() + seconds
        thread.start()
        while thread.is_alive():
            thread.join(0.05)
            if thread.is_alive() and time.monotonic() > deadline:
                raise WorkerStopped(f"was stopped at the limit of {seconds:g} seconds")
        if not replies:
            raise WorkerLost(f"crashed ({self._cause_of_death()})")
        return replies[0]

    def _exchange(self, request: bytes, replies: list[tuple[Any, Any]]) -> None:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.process.stdin.write(request)
            self.process.stdin.flush()
            replies.append(pickle.load(self.process.stdout))

    def _cause_of_death(self) -> str:
        status = self.process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        self.log.seek(0)
        said = self.log.read(20_000).decode(errors="replace").splitlines()
        telling = [line for line in said if any(word in line for word in ("ERROR", "Error", "failed"))]
        return f"{cause}: {telling[0].strip()[:300]}" if telling else str(cause)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in (self.process.stdin, self.process.stdout, self.log):
            with contextlib.suppress(OSError):
                assert stream
                stream.close()


_lock = threading.Lock()
_idle: list[_Worker] = []


def run_isolated(
    job: Callable[..., T], *arguments: Any, seconds: float = 60, scratch: Path | None = None
) -> T:
    """Runs `job(*arguments)` in the worker. `job` is a top-level function, and all data must pickle.

    `scratch` is a temporary folder that the job writes to. The worker removes it if this process is killed.
    """
    with _lock:
        worker = _take_worker()
        try:
            if not worker.is_ready:
                worker.ask(os.getpid, (), _SECONDS_TO_START)
                worker.is_ready = True
            if scratch:
                worker.ask(_remove_when_orphaned, (scratch,), _SECONDS_TO_START)
            result, problem = worker.ask(job, arguments, seconds)
        except BaseException as error:
            worker.stop()  # Its late answer would be taken for that of the next job.
            if isinstance(error, WorkerLost) and not worker.is_ready:
                raise HloVizError(f"the process that runs MLIR and XLA could not start: it {error}") from None
            raise
        _idle.append(worker)
    if problem is not None:
        raise HloVizError(problem)
    return result  # type: ignore[no-any-return]


def _take_worker() -> _Worker:
    worker = _idle.pop() if _idle else None
    if worker and worker.owner == os.getpid():
        if worker.process.poll() is None:
            return worker
        worker.stop()
    return _Worker()


@atexit.register
def _stop_idle_worker() -> None:
    while _idle:
        worker = _idle.pop()
        if worker.owner == os.getpid():
            worker.stop()


# In the worker: the folder of the latest job that had one.
_scratch: list[Path] = []


def _remove_when_orphaned(folder: Path) -> None:
    _scratch[:] = [folder]


def _leave_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    _leave()


def _leave() -> None:
    if _scratch and _scratch[0].exists():
        # Only in a new program has the job stopped, which would else make the folder again.
        os.execv(sys.executable, [sys.executable, "-I", "-S", "-c", _REMOVE, str(_scratch[0])])
    os._exit(0)


def serve() -> None:
    """The worker's own loop. It ends when the parent closes the pipe."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Some passes print.
    threading.Thread(target=_leave_with_parent, args=(os.getppid(),), daemon=True).start()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        job, arguments, seconds = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds + 10, exit=True)  # In case the parent is killed meanwhile.
        reply: tuple[Any, str | None]
        try:
            reply = job(*arguments), None
        except Exception as error:
            reply = None, str(error) or type(error).__name__
        faulthandler.cancel_dump_traceback_later()
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(reply, replies)
            replies.flush()
        del arguments, reply  # They may hold a model's weights.
    _leave()
