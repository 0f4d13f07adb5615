import _thread
import os
import signal
import sys
import threading
import time

import pytest

from hlo_viz import HloVizError
from hlo_viz.mlir.worker import WorkerLost, run_isolated


def test_one_process_serves_many_jobs_whatever_they_print_or_raise():
    first = run_isolated(os.getpid)
    run_isolated(print, "noise")
    with pytest.raises(HloVizError, match="invalid literal"):
        run_isolated(int, "x")
    assert run_isolated(os.getpid) == first != os.getpid()


def test_a_crash_is_reported_and_the_next_job_runs():
    with pytest.raises(WorkerLost, match=r"crashed \(exit status 3"):
        run_isolated(os._exit, 3)
    assert run_isolated(abs, -1) == 1


def test_files_beside_the_notebook_are_not_taken_for_modules(tmp_path, monkeypatch):
    for name in ("signal", "random", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    with pytest.raises(WorkerLost):
        run_isolated(os._exit, 0)  # So that the next job starts a process.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    assert run_isolated(eval, "__import__('hlo_viz').__file__") == sys.modules["hlo_viz"].__file__


def test_a_hang_is_stopped():
    with pytest.raises(WorkerLost, match=r"limit of 0\.1 seconds"):
        run_isolated(time.sleep, 60, seconds=0.1)


def test_an_interrupted_job_does_not_answer_the_next():
    # A shell starts a job in the background with interrupts ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run_isolated(os.getpid)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, _thread.interrupt_main).start()
        run_isolated(time.sleep, 30)
    assert run_isolated(abs, -2) == 2
