import itertools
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


@pytest.fixture(scope="package")
def offline_page(browser):
    """One tab for all exported pages, since a new one starts a process."""
    size = {"width": 1366, "height": 768}
    with browser.new_context(offline=True, reduced_motion="reduce", viewport=size) as context:
        yield context.new_page()


@pytest.fixture
def exported(offline_page, tmp_path):
    """Exports something as HTML and opens it, with no network and no motion. It must raise no error."""
    errors, numbers = [], itertools.count()

    def note_error(error):
        errors.append(error.stack)

    def note_request(request):
        if not request.url.startswith(("file:", "data:")):
            errors.append(request.url)

    def open_page(subject, **options):
        (path,) = viz.export(subject, tmp_path / f"{next(numbers)}.html", **options)
        offline_page.mouse.move(0, 0)
        offline_page.goto(path.as_uri())
        return StepperPage(offline_page)

    offline_page.on("pageerror", note_error)
    offline_page.on("request", note_request)
    yield open_page
    offline_page.remove_listener("pageerror", note_error)
    offline_page.remove_listener("request", note_request)
    assert errors == []
