"""The lessons in real JupyterLab, from top to bottom, with the room that a laptop gives them."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.course.lessons import FOLDER, NOTEBOOKS, cells_of, exercises_of
from tests.course.quotes import QUOTES
from tests.support.jupyterlab import PANEL

expect.set_options(timeout=60_000)

# This is what a screen of 1366x768 leaves beside the file browser, which the tests keep closed.
ROOM = (1116, 768)


class Classroom:
    """One open notebook that holds each lesson in turn, since a new kernel costs more than most lessons."""

    def __init__(self, opened):
        self.opened, self.page = opened, opened.page
        self._lesson = None
        shutil.copytree(FOLDER / "recordings", opened.path.with_name("recordings"))
        self.page.emulate_media(reduced_motion="reduce")

    def take(self, path):
        """Runs all of a lesson, with none of the last one's variables."""
        self._lesson = path
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        self.page.evaluate(f"cells => {PANEL}.model.fromJSON({{...{PANEL}.model.toJSON(), cells}})", cells)
        self.opened.execute("%reset -f")
        self.opened.run_all()

    def cell_with(self, code):
        sources = [cell.source for cell in cells_of(self._lesson) if cell.cell_type == "code"]
        index = next(index for index, source in enumerate(sources) if code in source)
        return self.page.locator(".jp-CodeCell").nth(index)


@pytest.fixture(scope="module")
def classroom(lab):
    opened = lab.open(["pass"], viewport=ROOM)
    yield Classroom(opened)
    opened.close()


def act(widget, action):
    if action.startswith("click "):
        widget.get_by_role("button", name=action.removeprefix("click ")).click()
    else:
        widget.press(action)
    widget.locator('[aria-busy="false"]').first.wait_for()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_run_all_draws_what_the_lesson_quotes_and_leaves_the_exercises_open(classroom, path):
    classroom.take(path)
    page, exercise_count = classroom.page, len(exercises_of(path))
    widget_count = page.evaluate(
        f"""() => {PANEL}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])
            .filter(output => output.data?.["application/vnd.jupyter.widget-view+json"]).length"""
    )
    assert widget_count > 0
    expect(page.locator(".hv")).to_have_count(widget_count)
    for widget in page.locator(".hv").all():
        widget.scroll_into_view_if_needed()
        expect(widget.locator(".op:visible, .hv-listing > :visible").first).to_be_visible()

    for quote in QUOTES[NOTEBOOKS.index(path)]:
        output = classroom.cell_with(quote.code).locator(".jp-Cell-outputArea")
        output.scroll_into_view_if_needed()
        for action in quote.actions:
            act(output.locator(".hv"), action)
        for word in quote.words:
            expect(output).to_contain_text(word, use_inner_text=True)

    expect(page.locator(".hv-feedback[data-status=unsolved]")).to_have_count(exercise_count)
    expect(page.locator("details:not([open]) > summary", has_text="Solution")).to_have_count(exercise_count)
    expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
    assert classroom.opened.errors == []


def test_a_student_steps_unfolds_a_solution_and_solves_the_exercise(classroom):
    classroom.take(NOTEBOOKS[1])
    page = classroom.page
    stepper = classroom.cell_with("trace = ").locator(".hv")
    expect(stepper).to_contain_text("Step 1 of 2")
    act(stepper, "ArrowRight")
    expect(stepper).to_contain_text("Step 2 of 2")

    folded = page.locator("details", has_text="np.maximum")
    expect(folded.locator("pre")).to_be_hidden()
    folded.locator("summary").click()
    solution = folded.locator("pre").inner_text()

    cell = classroom.cell_with('grade("read_ir"')
    cell.locator(".cm-content").fill(solution.replace("b - a", "a - b"))
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".hv-feedback[data-status=wrong]")).to_contain_text("expected")

    cell.locator(".cm-content").fill(solution)
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".hv-feedback")).to_have_attribute("data-status", "solved")
