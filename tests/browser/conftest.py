import os

import pytest

from tests.support.chromium import chromium, find_chromium
from tests.support.jupyterlab import JupyterLab


# Playwright keeps an event loop running, which tests outside this folder must not inherit.
@pytest.fixture(scope="package")
def browser():
    if find_chromium() is None:
        reason = "no Chromium on PATH or in HLO_VIZ_CHROMIUM"
        if os.environ.get("HLO_VIZ_REQUIRE_BROWSER") == "1":
            pytest.fail(reason)
        pytest.skip(reason)
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def lab(browser):
    with JupyterLab(browser) as server:
        yield server


@pytest.fixture
def notebook(lab):
    """Opens and runs a list of cells, or a notebook's path, and closes it after the test."""
    opened = []

    def open_notebook(cells, **options):
        opened.append((lab.open_file if isinstance(cells, os.PathLike) else lab.open)(cells, **options))
        return opened[-1]

    yield open_notebook
    for each in opened:
        each.close()
