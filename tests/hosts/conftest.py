import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.hosts.servers import Lab, Marimo, Notebook7, Voila
from tests.support.chromium import chromium

CELLS = [
    "import jax\nimport hlo_viz as viz",
    "trace = viz.trace(viz.example('case'))\ntrace",
    "viz.show(trace, step=1)",
    "viz.CaseLab(4)",
    "slow = lambda x: jax.lax.fori_loop(0, 10**5, lambda i, x: jax.numpy.sin(x), x)\n"
    "viz.trace(viz.from_jax(slow, jax.numpy.ones(100_000)))",
]


@contextmanager
def firefox(downloads):
    """The system's own, over WebDriver BiDi, which tells Playwright of no download from a link."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("no Firefox on PATH")
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    with (
        sync_playwright() as playwright,
        playwright.firefox.launch(
            channel="moz-firefox", executable_path=executable, firefox_user_prefs=settings
        ) as browser,
    ):
        yield browser


SERVERS = {"notebook": Notebook7, "voila": Voila, "marimo": Marimo, "firefox": Lab, "jupyterlab": Lab}


@pytest.fixture(scope="module", params=SERVERS)
def host(request):
    return request.param


@pytest.fixture(scope="module")
def downloads(host, tmp_path_factory):
    return tmp_path_factory.mktemp(host)


@pytest.fixture(scope="module")
def page(host, downloads):
    """A bare trace, `viz.show`, a lab and a slow program, in that order."""
    with firefox(downloads) if host == "firefox" else chromium() as browser, SERVERS[host](browser) as server:
        opened = server.open(CELLS)
        opened.on("download", lambda download: download.save_as(downloads / download.suggested_filename))
        opened.locator(".hv").nth(3).locator(".hv-counter").wait_for(timeout=180_000)
        yield opened
