"""A class on the example's hub. The tests follow one sitting, in order."""

import re
import stat
from contextlib import ExitStack
from xml.etree import ElementTree

import psutil
import pytest
from playwright.sync_api import expect

from tests.course.lessons import LESSONS, NOTEBOOKS, cells_of, exercises_of
from tests.hub.student import COURSE, Student

LESSON = LESSONS[0]
# XLA's dumps are kept here, and made under the usual mask, so that only hlo_viz's own care protects them.
OWN_PROGRAM = """import os, unittest.mock, numpy as np, jax.numpy as jnp, hlo_viz as viz
os.umask(0o022)
with unittest.mock.patch("tempfile.TemporaryDirectory._rmtree"):
    mine = viz.trace_xla(lambda x: jnp.tanh(x * 2 + 1), np.ones({size}, "f"))
os.umask(0o077)
mine"""
REFUSED = """import os, socket
def refused(action, *arguments):
    try:
        action(*arguments)
    except PermissionError:
        return True
    return False"""


def size_for(student):
    """The length of the array in a student's own program, which tells their figure from any other."""
    return 7001 + student.hub.roster.students.index(student.account)


def with_neighbours(students):
    return zip(students, [*students[1:], students[0]], strict=True)


def lessons_stepper(student):
    has_steps = student.page.locator(".hv-counter", has_text=re.compile(r"Step \d+ of [2-9]"))
    return student.notebook.locator(".hv", has=has_steps).first


def expect_step(student, number):
    stepper = lessons_stepper(student)
    stepper.scroll_into_view_if_needed()
    expect(stepper.locator(".hv-counter")).to_contain_text(f"Step {number} of")
    stepper.locator(f'.hv-stepper[aria-busy="false"][data-step="{number - 1}"]').wait_for()
    expect(stepper.locator(".hv-verdict").first).to_have_attribute("data-status", re.compile("same|proved"))


def test_each_has_a_copy_of_the_course_in_a_private_home(students):
    for student in students:
        home = student.account.home
        assert stat.S_IMODE(home.stat().st_mode) == 0o700
        assert {path.name for path in NOTEBOOKS} <= {path.name for path in (home / COURSE).iterdir()}
        assert (home / COURSE / NOTEBOOKS[-1].name).read_bytes() == NOTEBOOKS[-1].read_bytes()
        assert {path.lstat().st_uid for path in home.rglob("*")} == {student.account.uid}


def test_each_steps_a_widget_which_moves_for_no_other(students):
    early, late = students[::2], students[1::2]
    for student in early:
        lessons_stepper(student).press("ArrowRight")
    for student in early:
        expect_step(student, 2)
    for student in late:
        # Whatever the kernel had to tell this browser arrives before the answer does.
        assert student.evaluate("1 + 1") == 2
        expect_step(student, 1)
        lessons_stepper(student).press("ArrowRight")
    for student in students:
        expect_step(student, 2)


def test_the_lesson_shows_no_error(students, pytestconfig):
    for student in students:
        expect(student.notebook.locator('[data-mime-type$="jupyter.stderr"]')).to_have_count(0)
    if path := pytestconfig.getoption("picture"):
        lessons_stepper(students[0]).evaluate("stepper => stepper.scrollIntoView({block: 'center'})")
        students[0].page.screenshot(path=path)


def test_each_solves_an_exercise(students):
    exercise, *_ = exercises_of(LESSON).values()
    index = [cell.source for cell in cells_of(LESSON) if cell.cell_type == "code"].index(exercise.blank)
    for student in students:
        expect(student.cells.nth(index).locator(".hv-feedback")).to_have_attribute("data-status", "unsolved")
        student.start_cell(student.cells.nth(index), exercise.solution)
    for student in students:
        expect(student.cells.nth(index).locator(".hv-feedback")).to_have_attribute("data-status", "solved")


@pytest.fixture(scope="module")
def own_steppers(students):
    """Each student's stepper of a program of their own, which XLA has compiled in a worker."""
    for student in students:
        student.start_cell(student.cells.last, OWN_PROGRAM.format(size=size_for(student)))
    steppers = [student.cells.last.locator(".hv") for student in students]
    for stepper in steppers:
        stepper.scroll_into_view_if_needed()
        stepper.locator('.hv-stepper[aria-busy="false"]').wait_for()
    return steppers


def test_each_downloads_a_figure_of_their_own(students, own_steppers):
    for stepper in own_steppers:
        stepper.get_by_label("Download", exact=True).click()
    with ExitStack() as waiting:
        downloads = [waiting.enter_context(student.page.expect_download()) for student in students]
        for stepper in own_steppers:
            stepper.get_by_role("button", name="Download this as SVG").click()
    for student, download in zip(students, downloads, strict=True):
        texts = ElementTree.parse(download.value.path()).iterfind(".//{*}text")
        words = " ".join(piece for text in texts for piece in text.itertext())
        assert set(re.findall(r"(?<!\d)70\d\d(?!\d)", words)) == {str(size_for(student))}


@pytest.fixture(scope="module")
def processes(students, own_steppers):
    """Each student's server, kernel and worker."""
    found = {}
    for student in students:
        kernel = psutil.Process(student.evaluate("os.getpid()"))
        [worker] = kernel.children()
        found[student] = kernel.parent(), kernel, worker
    return found


def test_each_has_a_server_a_kernel_and_a_worker_of_their_own(processes):
    for student, (server, kernel, worker) in processes.items():
        assert "hlo_viz" in " ".join(worker.cmdline())
        for process in server, kernel, worker:
            assert set(process.uids()) == {student.account.uid}


def test_anothers_server_and_kernel_are_refused(students):
    for student, other in with_neighbours(students):
        [session, *_] = other.sessions()
        kernel = f"api/kernels/{session['kernel']['id']}"
        for path in kernel, f"api/contents/{COURSE}/{LESSON.name}", f"files/{COURSE}/{LESSON.name}":
            assert other.request(f"{other.url}/{path}").status == 200
            assert student.request(f"{other.url}/{path}").status in (403, 404)
        assert student.request(f"{other.url}/{kernel}/interrupt", "POST").status == 403
        assert student.request(f"{student.url}/{kernel}").status == 404
        with student.page.context.new_page() as tab:
            assert tab.goto(f"{other.url}/lab").status in (403, 404)


def test_a_kernel_can_read_no_file_of_another_nor_of_the_hub(students, own_steppers, hub):
    for student, other in with_neighbours(students):
        temporary = other.account.temporary_files()
        dumps = [path for folder in temporary for path in folder.rglob("*") if path.is_file()]
        assert dumps
        home, secret = other.account.home, hub.folder / "jupyterhub_cookie_secret"
        paths = [str(path) for path in (home, home / COURSE / LESSON.name, secret, *temporary, dumps[0])]
        readable = f"[path for path in {paths} if not refused(os.open, path, os.O_RDONLY)]"
        assert student.evaluate(readable, after=REFUSED) == []


def test_a_kernel_can_reach_no_process_of_another(students, processes):
    for student, other in with_neighbours(students):
        pids = [process.pid for process in processes[other]]
        inside = [f"/proc/{pid}/{part}" for pid in pids for part in ("environ", "mem", "fd")]
        kernel = processes[other][1]
        sockets = sorted({each.laddr for each in kernel.net_connections("unix") if each.laddr})
        assert len(sockets) == 5, "each of a kernel's five channels is a file, and none a TCP port"
        tries = (
            f"[refused(os.kill, pid, 0) for pid in {pids}]"
            f" + [refused(os.open, path, os.O_RDONLY) for path in {inside}]"
            f" + [refused(socket.socket(socket.AF_UNIX).connect, path) for path in {sockets}]"
        )
        assert set(student.evaluate(tries, after=REFUSED)) == {True}


def test_nothing_listens_beyond_loopback(hub, students):
    everything = [hub.process, *hub.process.children(recursive=True)]
    connections = [each for process in everything for each in process.net_connections()]
    assert {each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_each_server_culls_idle_kernels(hub, students):
    assert hub.log().count("Culling kernels with idle durations > 3600 seconds") == len(students)
    assert hub.log().count("Culling kernels even with connected clients") == len(students)


def test_a_wrong_password_and_an_account_outside_the_class_are_refused(browser, hub):
    first, second, *_ = hub.roster.students
    for account, password in (first, second.password), (hub.roster.outsider, hub.roster.outsider.password):
        visitor = Student(browser, hub, account)
        visitor.fill_in_login(password)
        visitor.submit_login()
        expect(visitor.page.get_by_text("Invalid username or password")).to_be_visible()
        visitor.page.context.close()


def test_a_later_login_keeps_a_students_work(students):
    student = students[0]
    course = student.account.home / COURSE
    with student.page.expect_response(
        lambda reply: reply.request.method == "PUT" and LESSON.name in reply.url
    ):
        student.page.keyboard.press("Control+s")
    assert student.request(f"{student.url}/api/contents/{COURSE}/{NOTEBOOKS[-1].name}", "DELETE").ok
    student.page.on("dialog", lambda dialog: dialog.accept())
    student.page.goto(f"{student.hub.url}/hub/home")
    student.page.get_by_role("button", name="Stop My Server").click()
    expect(student.page.locator("#start")).to_have_text("Start My Server")
    work = (course / LESSON.name).read_text()
    assert str(size_for(student)) in work and not (course / NOTEBOOKS[-1].name).exists()

    student.page.locator("#start").click()
    student.wait_for_notebook(NOTEBOOKS[0].name)
    assert (course / LESSON.name).read_text() == work
    assert (course / NOTEBOOKS[-1].name).exists()
