import pytest

from tests.course.lessons import LESSONS
from tests.hub.server import running_hub
from tests.hub.student import Student, log_in_together, run_lesson_together
from tests.support.chromium import chromium


def pytest_addoption(parser):
    parser.addoption("--students", type=int, default=10, help="how many log in; at least 2")
    parser.addoption("--picture", help="where to save a screenshot of a student's JupyterLab")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and "hub" in item.funcargs:
        report.sections.append(("The end of the hub's log", item.funcargs["hub"].log()[-6000:]))
    return report


@pytest.fixture(scope="package")
def hub(pytestconfig):
    with running_hub(pytestconfig.getoption("students")) as running:
        yield running


@pytest.fixture(scope="package")
def browser(hub):
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def students(browser, hub):
    """The class, when each has logged in and run all of the first lesson."""
    everyone = [Student(browser, hub, account) for account in hub.roster.students]
    log_in_together(everyone)
    run_lesson_together(everyone, LESSONS[0].name)
    return everyone
