"""Widgets inside ipywidgets' boxes, in real JupyterLab. The last test ends the shared kernel."""

import pytest
from playwright.sync_api import expect

from tests.support.jupyterlab import KERNEL
from tests.support.stepper_page import StepperPage

CELLS = [
    """import hlo_viz as viz
from ipywidgets import HBox, IntSlider, Stack, Tab, VBox, interact
trace = viz.trace(viz.example("case"))
stack = Stack([viz.show(trace), viz.show(trace, step=1)], selected_index=0)
VBox([IntSlider(), Tab([HBox([viz.CaseLab(2)]), stack], titles=["Lab", "Steps"])])""",
    "_ = interact(lambda step=0: viz.show(trace, step=step))",
    "box = VBox()\nbox",
]
# Holds up the next script that anywidget loads, for longer than it waits.
STALL = """() => {
    const original = URL.createObjectURL;
    URL.createObjectURL = script => {
        URL.createObjectURL = original;
        const pause = "await new Promise(later => setTimeout(later, 2500));";
        return original(new Blob([pause, script], {type: script.type}));
    };
}"""


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open(CELLS)
    yield notebook
    notebook.close()


def cell(opened, index):
    return opened.page.locator(".jp-CodeCell").nth(index)


def test_a_live_box_hides_the_pictures_even_of_widgets_that_it_does_not_draw(opened):
    expect(cell(opened, 0).locator(".hv")).to_have_count(2)
    expect(cell(opened, 0).locator(".hv-snapshot")).to_have_count(3)
    expect(cell(opened, 0).locator(".hv-snapshot:visible")).to_have_count(0)


def test_a_widget_in_an_output_hides_its_picture_and_not_the_output(opened):
    expect(cell(opened, 1).locator(".hv-counter")).to_be_visible()
    expect(cell(opened, 1).locator(".hv-snapshot")).to_have_count(1)
    expect(cell(opened, 1).locator(".hv-snapshot")).to_be_hidden()


def test_a_widget_that_loads_late_still_hears_the_kernel(opened):
    opened.page.evaluate(STALL)
    opened.execute("late = viz.show(trace)\nbox.children = [late]\nlate.step = 1")
    expect(cell(opened, 2).locator(".hv-counter")).to_have_text("Step 2 of 3")
    stepper = StepperPage(opened.page, index=3)
    stepper.press("ArrowRight")
    stepper.settle(step=2)


def test_a_reopened_notebook_has_a_picture_of_each_widget_in_the_box(opened):
    opened.save()
    opened.page.evaluate(f"() => {KERNEL}.restart()")
    opened.reopen()
    error, pictures = cell(opened, 0).get_by_text("model not found"), cell(opened, 0).locator("img:visible")
    expect(error).to_be_attached()
    expect(error).to_be_hidden()
    expect(pictures).to_have_count(3)
    assert pictures.evaluate_all("images => images.every(image => image.naturalWidth > 300)")
