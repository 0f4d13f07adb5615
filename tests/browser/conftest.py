import os

import pytest

import hlo_viz as viz
from tests.support.chromium import chromium, find_chromium
from tests.support.jupyterlab import JupyterLab
from tests.support.stepper_page import StepperPage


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


@pytest.fixture
def exported(browser, tmp_path):
    """Exports something as HTML and opens it, with no network and no motion. It must raise no error."""
    context = browser.new_context(
        offline=True, reduced_motion="reduce", viewport={"width": 1366, "height": 768}
    )
    errors = []
    context.on("weberror", lambda error: errors.append(error.error.stack))

    context.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or errors.append(request.url)
    )

    def open_page(subject, **options):
        page = context.new_page()
        page.goto(viz.export(subject, tmp_path / f"{len(context.pages)}.html", **options)[0].as_uri())
        return StepperPage(page)

    yield open_page
    context.close()
    assert errors == []
