"""A JupyterHub that serves the course to a class, on one Linux machine. Run it as root.

docs/guides/class.md has the steps, and `make test-hub` runs this very file.
"""

import itertools
import os
import random
import sys

c = get_config()  # noqa: F821

# Students log in with the password of their own Unix account, which has to be in this group.
c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {"students"}

# Only this machine can connect. Passwords must not cross a network without TLS, so to serve others, either
# put a proxy that has TLS in front, or use the three lines below in place of this one.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
# c.JupyterHub.bind_url = "https://:443"
# c.JupyterHub.ssl_cert = "/path/to/fullchain.pem"
# c.JupyterHub.ssl_key = "/path/to/privkey.pem"

# The hub keeps its database and secrets in the folder where it starts. No other account may read those, nor
# any file that a student makes: the students' servers inherit this mask.
os.umask(0o077)

c.ConfigurableHTTPProxy.command = [f"{sys.prefix}/node_modules/.bin/configurable-http-proxy"]

# This script runs as the student, never as root. The copy adds only the files that are missing. If it fails,
# the server still starts, so that the student can make room.
START_SERVER = """
chmod 700 "$HOME" || exit
hlo-viz lab "$HOME/hlo_viz_course" --copy-only
export JUPYTER_RUNTIME_DIR="$HOME/.jupyter/run"
exec jupyterhub-singleuser "$@"
"""
c.JupyterHub.spawner_class = "localprocess"
c.Spawner.cmd = ["/bin/sh", "-c", START_SERVER, "start-server"]
c.Spawner.default_url = "/lab/tree/hlo_viz_course/00_start.ipynb"
c.Spawner.env_keep = ["LANG", "LC_ALL"]
c.Spawner.environment = {"PATH": f"{sys.prefix}/bin:/usr/local/bin:/usr/bin:/bin"}

HOUR = 3600
c.Spawner.args = [
    # Any account could listen to a kernel's outputs on a TCP port. These sockets are files in the student's
    # JUPYTER_RUNTIME_DIR, whose name is short because a socket's path may have only 107 characters.
    "--KernelManager.transport=ipc",
    # An idle kernel ends even if its tab is open. Later, so does a server that has no kernel left.
    f"--MappingKernelManager.cull_idle_timeout={HOUR}",
    "--MappingKernelManager.cull_connected=True",
    f"--ServerApp.shutdown_no_activity_timeout={HOUR}",
    "--LabApp.extension_manager=readonly",
]

# Servers start slowly when a whole class logs in at once.
c.Spawner.start_timeout = 600
c.Spawner.http_timeout = 600

# JupyterHub would pick a port that is free now, and so might give two slow starters the same one.
ports = itertools.cycle(random.sample(range(20_000, 32_000), 12_000))


def assign_port(spawner):
    spawner.port = next(ports)


c.Spawner.pre_spawn_hook = assign_port
