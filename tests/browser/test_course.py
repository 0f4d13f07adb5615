"""The lessons in real JupyterLab, from top to bottom."""

import pytest
from playwright.sync_api import expect

from tests.course.lessons import LESSONS, NOTEBOOKS, exercises_of
from tests.support.jupyterlab import PANEL
from tests.support.stepper_page import StepperPage


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_run_all_draws_each_widget_and_leaves_the_exercises_open(notebook, path):
    opened = notebook(path)
    page, exercise_count = opened.page, len(exercises_of(path))
    widget_count = page.evaluate(
        f"""() => {PANEL}.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])
            .filter(output => output.data?.["application/vnd.jupyter.widget-view+json"]).length"""
    )
    assert widget_count > 0
    expect(page.locator(".hv")).to_have_count(widget_count)
    for widget in page.locator(".hv").all():
        widget.scroll_into_view_if_needed()
        expect(widget.locator(".op:visible, .hv-listing > :visible").first).to_be_visible()

    expect(page.locator(".hv-feedback[data-status=unsolved]")).to_have_count(exercise_count)
    expect(page.locator("details:not([open]) > summary", has_text="Solution")).to_have_count(exercise_count)
    expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
    assert opened.errors == []


def test_a_student_steps_unfolds_a_solution_and_solves_the_exercise(notebook):
    page = notebook(LESSONS[0]).page
    stepper = StepperPage(page, index=1)
    stepper.press("ArrowRight")
    stepper.settle(step=1)

    folded = page.locator("details", has_text="np.maximum")
    expect(folded.locator("pre")).to_be_hidden()
    folded.locator("summary").click()
    solution = folded.locator("pre").inner_text()

    cell = page.locator(".jp-CodeCell", has_text='grade("read_ir"')
    cell.locator(".cm-content").fill(solution.replace("b - a", "a - b"))
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".hv-feedback[data-status=wrong]")).to_contain_text("expected")

    cell.locator(".cm-content").fill(solution)
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".hv-feedback")).to_have_attribute("data-status", "solved")
