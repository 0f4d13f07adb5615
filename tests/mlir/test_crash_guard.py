import os

import pytest

from hlo_viz import HloVizError
from hlo_viz.mlir import xla
from hlo_viz.mlir.worker import WorkerLost, run_isolated


def test_a_job_whose_worker_is_killed_gets_another(tmp_path):
    folder = repr(str(tmp_path))
    once = f"import os\nif os.path.exists({folder}): os.rmdir({folder}); os.kill(os.getpid(), 9)"
    first = run_isolated(os.getpid)
    xla.CrashGuard().run(exec, once)
    assert not tmp_path.exists() and run_isolated(os.getpid) != first


def test_a_real_crash_costs_two_processes_and_is_forgotten_in_time(monkeypatch):
    lost, guard = [], xla.CrashGuard()

    def crash(*job, seconds):
        lost.append(job)
        raise WorkerLost("crashed (Aborted)")

    with monkeypatch.context() as patch:
        patch.setattr(xla, "run_isolated", crash)
        for _ in range(20):
            with pytest.raises(HloVizError, match=r"XLA crashed \(Aborted\)"):
                guard.run(abs, -1)
    assert len(lost) == 2
    later = xla.time.monotonic() + 3600
    monkeypatch.setattr(xla.time, "monotonic", lambda: later)
    assert guard.run(abs, -1) == 1
