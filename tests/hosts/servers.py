"""The hosts' servers. `open` runs the cells under a dark theme, and returns the page."""

import subprocess
import sys

from tests.support.jupyterlab import THEMES, JupyterLab, Notebook, write_notebook


class Host(JupyterLab):
    def _visit(self, path):
        page = self.browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(60_000)
        page.goto(f"http://127.0.0.1:{self._port}/{path}")
        return page


class Lab(Host):
    ROUTE = "lab/tree"

    def open(self, cells):
        write_notebook(cells, self.root / "smoke.ipynb")
        self._set("apputils-extension/themes", {"theme": THEMES["dark"]})
        page = self._visit(f"{self.ROUTE}/smoke.ipynb?token={self._token}")
        Notebook(page, self.root / "smoke.ipynb", on_close=None).run_all()
        return page


class Notebook7(Lab):
    ROUTE = "notebooks"

    def _command(self):
        command = ["notebook" if part == "jupyterlab" else part for part in super()._command()]
        return [*command, "--JupyterNotebookApp.expose_app_in_browser=True"]


class Voila(Host):
    def open(self, cells):
        write_notebook(cells, self.root / "smoke.ipynb")
        return self._visit(f"voila/render/smoke.ipynb?token={self._token}")

    def _command(self):
        return [
            *(sys.executable, "-m", "voila", self.root, "--no-browser", "--theme=dark"),
            *("--Voila.ip=127.0.0.1", f"--port={self._port}", f"--token={self._token}"),
        ]


class Marimo(Host):
    SETTINGS = '[display]\ntheme = "dark"\n[runtime]\nauto_instantiate = true\n'

    def open(self, cells):
        write_notebook(cells, self.root / "smoke.ipynb")
        convert = [sys.executable, "-m", "marimo", "convert", "smoke.ipynb", "--output=smoke.py"]
        subprocess.run(convert, cwd=self.root, check=True)
        return self._visit(f"?file=smoke.py&access_token={self._token}")

    def _command(self):
        return [
            *(sys.executable, "-m", "marimo", "edit", self.root, "--headless", "--skip-update-check"),
            *("--host=127.0.0.1", f"--port={self._port}", f"--token-password={self._token}"),
        ]

    def _environment(self):
        settings = self._home / "marimo" / "marimo.toml"
        settings.parent.mkdir()
        settings.write_text(self.SETTINGS)
        folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"), str(self._home))
        return super()._environment() | folders
