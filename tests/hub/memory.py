"""Measures the memory of a student on the example's hub, after Run All, and works out that of a class.

The figures are proportional set sizes (PSS): a page that several processes share is split among them.
"""

from argparse import ArgumentParser
from statistics import mean
from typing import NamedTuple

from tests.course.lessons import LESSONS, NOTEBOOKS
from tests.hub.server import running_hub
from tests.hub.student import Student, log_in_together, run_lesson_together
from tests.support.chromium import chromium

USUAL, HEAVIEST = 1, 11
CLASS_SIZE = 30


class Megabytes(NamedTuple):
    server: float
    kernel: float
    worker: float


def megabytes_of(processes):
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def measure(student):
    """The memory of a student who has one kernel."""
    [server] = [each for each in student.hub.process.children() if each.uids().real == student.account.uid]
    [kernel] = [each for each in server.children() if "ipykernel_launcher" in each.cmdline()]
    helpers = [each for each in server.children() if each != kernel]
    return Megabytes(
        megabytes_of([server, *helpers]),
        megabytes_of([kernel]),
        megabytes_of(kernel.children(recursive=True)),
    )


def shut_down_kernels(students):
    for student in students:
        for session in student.sessions():
            assert student.request(f"{student.url}/api/sessions/{session['id']}", "DELETE").ok


def look_at_each_widget(students):
    """A widget has the kernel draw and check its step."""
    for student in students:
        for widget in student.notebook.locator(".hv").all():
            widget.scroll_into_view_if_needed()
            widget.locator('[aria-busy="false"]').first.wait_for()


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=10, help="how many log in (default %(default)s)")
    parser.add_argument(
        "--lessons",
        type=int,
        nargs="+",
        choices=range(1, len(LESSONS) + 1),
        default=[USUAL, HEAVIEST],
        help="by number (default: a usual lesson and the heaviest, %(default)s)",
    )
    flags = parser.parse_args()
    with running_hub(flags.students) as hub, chromium() as browser:
        students = [Student(browser, hub, account) for account in hub.roster.students]
        log_in_together(students)
        print(f"MB for each of {len(students)} students, on average")
        print(f"{'':28}{'server':>8}{'kernel':>8}{'worker':>8}{'total':>8}{f'GB for {CLASS_SIZE}':>12}")
        for number in flags.lessons:
            shut_down_kernels(students)
            run_lesson_together(students, NOTEBOOKS[number].name)
            look_at_each_widget(students)
            parts = [mean(column) for column in zip(*map(measure, students), strict=True)]
            columns = "".join(f"{part:8.0f}" for part in [*parts, sum(parts)])
            print(f"{NOTEBOOKS[number].stem:28}{columns}{sum(parts) * CLASS_SIZE / 1000:12.1f}", flush=True)
        proxies = [each for each in hub.process.children() if each.uids().real == 0]
        print(f"The hub and its proxy hold {megabytes_of([hub.process, *proxies]):.0f} MB.")


if __name__ == "__main__":
    main()
