"""A real JupyterLab on a free local port, and notebooks open in it."""

import ast
import itertools
import json
import os
import pickle
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nbformat
from playwright.sync_api import TimeoutError as BrowserTimeout

CHECKOUT = Path(__file__).parents[2]
PATIENCE_SECONDS = 180
THEMES = {"light": "JupyterLab Light", "dark": "JupyterLab Dark"}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"({PANEL}?.sessionContext?.session?.kernel)"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def write_notebook(cells, path):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    code_cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=code_cells, metadata={"kernelspec": kernel}), path)


class JupyterLab:
    """A server with its own folders, so that the user's settings and notebooks play no part."""

    def __init__(self, browser):
        self.browser = browser
        self._numbers = itertools.count(1)
        # Loading JupyterLab costs more than most tests, so a closed notebook's window serves the next.
        self._free_windows = {theme: [] for theme in THEMES}

    def __enter__(self):
        self._home = Path(tempfile.mkdtemp(prefix="hlo-viz-lab-"))
        self.root = self._home / "notebooks"
        self.root.mkdir()
        self.log = self._home / "server.log"
        self._port, self._token = free_port(), secrets.token_hex(16)
        for plugin, settings in SETTINGS.items():
            self._set(plugin, settings)
        with self.log.open("w") as log:
            self._server = subprocess.Popen(
                self._command(), env=self._environment(), stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self._wait_until_listening()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._server.terminate()
        try:
            self._server.wait(30)
        except subprocess.TimeoutExpired:
            self._server.kill()
        shutil.rmtree(self._home, ignore_errors=True)

    def open(self, cells, theme="light", viewport=(1400, 1000)):
        """Makes a notebook of these code cells, runs them, and returns when they have finished."""
        path = self._new_folder() / "notebook.ipynb"
        write_notebook(cells, path)
        return self._run(path, theme, viewport)

    def open_file(self, path, theme="light", viewport=(1400, 1000)):
        """Runs a copy of a notebook, with copies of the files that lie beside it."""
        path, folder = Path(path), self._new_folder()
        shutil.copytree(path.parent, folder, dirs_exist_ok=True)
        return self._run(folder / path.name, theme, viewport)

    def _run(self, path, theme, viewport):
        free = self._free_windows[theme]
        page = free.pop() if free else self._new_window(theme, path.parent.name)
        page.set_viewport_size({"width": viewport[0], "height": viewport[1]})
        notebook = Notebook(page, path, on_close=free.append)
        try:
            page.evaluate(
                "async path => void await jupyterapp.commands.execute('docmanager:open', {path})",
                path.relative_to(self.root).as_posix(),
            )
            notebook.run_all()
        except BaseException:
            page.context.close()
            raise
        return notebook

    def _new_window(self, theme, workspace):
        """Opens JupyterLab in a workspace of its own, or it would reopen another window's notebook."""
        self._set("apputils-extension/themes", {"theme": THEMES[theme]})
        page = self.browser.new_context().new_page()
        page.set_default_timeout(60_000)
        page.goto(f"http://127.0.0.1:{self._port}/lab/workspaces/{workspace}?token={self._token}")
        page.wait_for_function(
            "window.jupyterapp?.restored.then(() => true)", timeout=PATIENCE_SECONDS * 1000
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        return page

    def _new_folder(self):
        folder = self.root / f"run{next(self._numbers)}"
        folder.mkdir()
        return folder

    def _set(self, plugin, settings):
        path = self._home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))

    def _command(self):
        return [
            *(sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", f"--port={self._port}"),
            "--ServerApp.port_retries=0",
            f"--ServerApp.root_dir={self.root}",
            f"--IdentityProvider.token={self._token}",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--allow-root",
        ]

    def _environment(self):
        folders = {
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "JUPYTER_RUNTIME_DIR": "runtime",
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
            "IPYTHONDIR": "ipython",
        }
        own = {variable: str(self._home / name) for variable, name in folders.items()}
        return {**os.environ, **own, "PYTHONPATH": str(CHECKOUT)}

    def _wait_until_listening(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return
            time.sleep(0.1)
        raise RuntimeError(f"JupyterLab did not start:\n{self.log.read_text()}")


class Notebook:
    """The only notebook of a browser window, with its own kernel."""

    def __init__(self, page, path, on_close):
        self.page, self.path, self._on_close = page, path, on_close
        self._page_errors = []
        self._note_error = lambda error: self._page_errors.append(error.stack or error.message)
        page.on("pageerror", self._note_error)

    @property
    def errors(self):
        """Uncaught errors of the page, then those that cells show. A magic's error is only printed."""
        cell_errors = self.page.evaluate(
            f"""() => {PANEL}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])
                .filter(output => output.output_type === "error" || /^UsageError: /m.test(output.text))
                .map(output => output.text ?? `${{output.ename}}: ${{output.evalue}}`)"""
        )
        return self._page_errors + cell_errors

    def run_all(self):
        self._wait_for(f"{KERNEL}?.connectionStatus === 'connected' && {KERNEL}.status === 'idle'")
        self.page.evaluate(
            """() => {
                jupyterapp.shell.collapseLeft();
                window.cellsHaveRun = false;
                jupyterapp.commands.execute("notebook:run-all-cells").finally(() => cellsHaveRun = true);
            }"""
        )
        self._wait_for("window.cellsHaveRun", seconds=600)

    def evaluate(self, expression):
        """The value of a Python expression in the kernel. It travels by pickle."""
        reply = self._request("", {"value": f"__import__('pickle').dumps(({expression})).hex()"})
        value = _successful(reply["user_expressions"]["value"])
        return pickle.loads(bytes.fromhex(ast.literal_eval(value["data"]["text/plain"])))

    def execute(self, code, wait=True):
        """Runs statements in the kernel, outside any cell. `wait=False` leaves them running."""
        if wait:
            self._request(code, {})
            return
        self.page.evaluate(
            f"""code => new Promise(started => {{
                window.codeHasRun = false;
                const request = {KERNEL}.requestExecute({{code, stop_on_error: false}});
                request.onIOPub = message => message.header.msg_type === "execute_input" && started();
                request.done.then(() => codeHasRun = true);
            }})""",
            code,
        )

    def interrupt(self):
        """Interrupts until the code stops, since an interrupt in JAX's collector callback is lost."""
        while not self.page.evaluate("window.codeHasRun"):
            self.page.evaluate(f"() => {KERNEL}.interrupt()")
            with suppress(BrowserTimeout):
                self._wait_for("window.codeHasRun", seconds=1.5)

    def save(self):
        self.page.evaluate(f"() => {PANEL}.context.save()")
        return self.path

    def reopen(self):
        """Closes the tab, and opens the file as it was saved."""
        self.page.evaluate(
            f"""async () => {{
                const {{path}} = {PANEL}.context;
                {PANEL}.dispose();
                await new Promise(later => setTimeout(later, 300));
                await jupyterapp.commands.execute("docmanager:open", {{path}});
            }}"""
        )

    def close(self):
        if self.page.is_closed():
            return
        self.page.remove_listener("pageerror", self._note_error)
        self.page.emulate_media(reduced_motion="no-preference")
        self.page.evaluate(
            f"""async () => {{
                if (document.fullscreenElement) await document.exitFullscreen();
                const panel = {PANEL}, {{kernel}} = panel.sessionContext.session ?? {{}};
                // The kernel takes seconds to end, and nothing need wait for that.
                if (kernel) jupyterapp.serviceManager.kernels.shutdown(kernel.id).catch(() => {{}});
                panel.dispose();
            }}"""
        )
        self._on_close(self.page)

    def _request(self, code, expressions):
        self.page.evaluate(
            f"""([code, user_expressions]) => {{
                window.kernelReply = null;
                const request = {{code, user_expressions, store_history: false, stop_on_error: false}};
                {KERNEL}.requestExecute(request).done.then(reply => kernelReply = reply.content);
            }}""",
            [code, expressions],
        )
        return _successful(self._wait_for("window.kernelReply").json_value())

    def _wait_for(self, condition, seconds=PATIENCE_SECONDS):
        return self.page.wait_for_function(f"() => {condition}", polling=25, timeout=seconds * 1000)


def _successful(reply):
    if reply["status"] != "ok":
        raise RuntimeError(
            f"the kernel answered {reply.get('ename', reply['status'])}: {reply.get('evalue')}"
        )
    return reply
