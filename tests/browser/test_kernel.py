"""A kernel that is busy, slow or gone, in real JupyterLab. The last test on the shared kernel ends it."""

import pytest
from playwright.sync_api import expect

from tests.support.jupyterlab import KERNEL
from tests.support.stepper_page import StepperPage

CELLS = [
    """import threading, time, jax, hlo_viz as viz
from hlo_viz.views import checks
trace = viz.trace(viz.example("case"))
trace""",
    "viz.explore(viz.example('case'))",
]


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open([*CELLS, "import ipywidgets\nbox = ipywidgets.VBox()\nbox"])
    notebook.page.locator(".hv-move").first.wait_for()
    yield notebook
    notebook.close()


def test_while_a_cell_runs_a_stepper_says_why_it_waits_or_goes_on_in_a_subshell(opened):
    stepper = StepperPage(opened.page)
    has_subshell = opened.evaluate("any('subshell' in thread.name for thread in threading.enumerate())")
    opened.execute("while True: time.sleep(0.05)", wait=False)
    try:
        stepper.press("3")
        if has_subshell:
            stepper.settle(mode="text")
        else:
            expect(stepper(".hv-kernel")).to_contain_text("If a cell is running")
            expect(stepper(".hv-kernel")).to_be_visible()
    finally:
        opened.interrupt()  # The other tests need the kernel.
    stepper.settle(mode="text")
    expect(stepper(".hv-kernel")).to_be_hidden()


def test_a_long_download_counts_its_frames_and_can_be_cancelled(opened):
    stepper = StepperPage(opened.page)
    threads = opened.evaluate("threading.active_count()")
    stepper(".hv-menu summary").click()
    stepper.button("Download the steps as GIF").click()
    expect(stepper(".hv-sheet")).to_contain_text("Painting frame")
    stepper.button("Cancel the download").click()
    expect(stepper(".hv-sheet")).to_contain_text("Cancelled")
    assert opened.evaluate("threading.active_count()") == threads

    stepper.root.get_by_label("First step to export").fill("3")
    stepper.root.get_by_label("Last step to export").fill("1")
    stepper.button("Download the steps as PDF").click()
    expect(stepper(".hv-sheet")).to_contain_text("The first step, 3, comes after the last, 1.")
    opened.page.keyboard.press("Escape")
    expect(stepper(".hv-sheet")).to_be_hidden()
    stepper(".hv-menu summary").click()
    stepper(".hv-title").click()
    expect(stepper(".hv-sheet")).to_be_hidden()


def test_a_double_click_makes_one_move(opened):
    explorer = opened.page.locator(".hv").nth(1)
    explorer.locator(".hv-move").first.click()
    expect(explorer.locator(".hv-counter").first).to_have_text("Step 1 of 1")
    explorer.locator(".hv-move").first.dispatch_event("click", {"detail": 2})
    explorer.press("u")
    expect(explorer.locator(".hv-counter").first).to_have_text("No steps yet")


def test_a_patient_check_leaves_the_kernel_free_and_stops(opened):
    opened.execute(
        "checks.UNASKED_SECONDS = 0\n"
        "long = lambda x: jax.lax.fori_loop(0, 10**5, lambda i, x: jax.numpy.sin(x), x)\n"
        "box.children = [viz.show(viz.trace(viz.from_jax(long, jax.numpy.ones(100_000))))]"
    )
    threads, stepper = opened.evaluate("threading.active_count()"), StepperPage(opened.page, 2)
    stepper.button("Check anyway").click()
    stepper.press("3")
    stepper.settle(mode="text")
    stepper.button("Stop").click()
    expect(stepper(".hv-finding")).to_contain_text("You stopped the check")
    assert opened.evaluate("threading.active_count()") == threads
    opened.execute("box.close()")


def test_after_a_restart_a_widget_says_so_and_a_reopened_notebook_has_its_picture(opened):
    page = opened.page
    pictures = page.locator(".hv-snapshot img")
    expect(pictures).to_have_count(2)
    expect(pictures.first).to_be_hidden()
    opened.save()
    page.evaluate(f"() => {KERNEL}.restart()")
    for widget in page.locator(".hv").all()[:2]:
        expect(widget.locator(".hv-kernel")).to_contain_text("Run the cell again")

    opened.reopen()
    expect(page.get_by_text("model not found").first).to_be_attached()
    for cell in page.locator(".jp-Cell").all()[:2]:
        expect(cell.get_by_text("Run the cell to step")).to_be_visible()
        expect(cell.get_by_text("model not found")).to_be_hidden()
    assert pictures.evaluate_all("images => images.every(image => image.naturalWidth > 300)")


def test_a_counter_shows_under_its_cell_and_then_leaves_nothing(notebook):
    counting = """import pathlib, time
from hlo_viz import progress
progress._QUIET_SECONDS = 0
for _ in progress.with_progress([1, 2], "Counting"):
    while pathlib.Path("wait").exists():
        time.sleep(0.05)"""
    opened = notebook([counting])
    wait, outputs = opened.path.with_name("wait"), opened.page.locator(".jp-OutputArea-output")
    wait.touch()
    opened.page.evaluate("() => void jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(outputs).to_have_text("Counting 1 of 2")
    wait.unlink()
    expect(outputs).to_have_text("")
    expect(outputs).to_be_hidden()
