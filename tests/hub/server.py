"""A real JupyterHub, which runs the example's configuration with other ports and another group."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.hub.accounts import Roster, throw_away_roster
from tests.support.jupyterlab import CHECKOUT, free_port

CONFIGURATION = CHECKOUT / "examples" / "hub" / "jupyterhub_config.py"
# Ten students at once are slow on two cores.
PATIENCE_SECONDS = 600


@dataclass
class Hub:
    roster: Roster
    port: int
    folder: Path
    process: psutil.Process

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def log(self):
        """What the hub, its proxy and the students' servers have printed."""
        return (self.folder / "hub.log").read_text(errors="replace")


@contextmanager
def running_hub(size):
    """A hub for `size` new accounts, from the environment that the Makefile names in HLO_VIZ_HUB."""
    if "HLO_VIZ_HUB" not in os.environ:
        raise RuntimeError("HLO_VIZ_HUB names no environment: run `make test-hub` or `make hub-memory`")
    with ExitStack() as cleanup:
        # The accounts must go even if this process is told to end, or loses its terminal.
        for ending in signal.SIGTERM, signal.SIGHUP:
            cleanup.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        roster = cleanup.enter_context(throw_away_roster(size))
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="hlo-viz-hub-")))
        port = free_port()
        log = cleanup.enter_context((folder / "hub.log").open("w"))
        process = psutil.Popen(
            _command(roster.group, port),
            cwd=folder,
            env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        cleanup.callback(_stop, process)
        hub = Hub(roster, port, folder, process)
        _wait_until_serving(hub)
        yield hub


def _command(group, port):
    return [
        Path(os.environ["HLO_VIZ_HUB"], "bin", "jupyterhub"),
        f"--config={CONFIGURATION}",
        f"--PAMAuthenticator.allowed_groups={group}",
        f"--JupyterHub.bind_url=http://127.0.0.1:{port}",
        f"--JupyterHub.hub_port={free_port()}",
        f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{free_port()}",
    ]


def _wait_until_serving(hub):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while hub.process.poll() is None and time.monotonic() < deadline:
        if "JupyterHub is now running" in hub.log():
            return
        time.sleep(0.2)
    raise RuntimeError(f"JupyterHub did not start:\n{hub.log()}")


def _stop(hub_process):
    """Ends the hub and all that it started, since an account that has a process can't be removed."""
    if hub_process.poll() is not None:
        return
    processes = [hub_process, *hub_process.children(recursive=True)]
    hub_process.terminate()
    psutil.wait_procs([hub_process], timeout=60)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=30)
