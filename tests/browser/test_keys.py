"""Who gets each key, in real JupyterLab."""

import json
import string

import pytest
from playwright.sync_api import expect

from tests.support.jupyterlab import PANEL
from tests.support.stepper_page import StepperPage

WIDGETS = [
    "viz.trace(viz.example('case'), viz.passes.legalize_control_flow())",
    *(f"viz.{name}Lab()" for name in ("Unroll", "Case", "Sort", "Einsum", "Fft")),
    "viz.explore(viz.example('case'))",
]
# Every key that JupyterLab binds to an edit of the notebook, and the other letters but for our full screen.
EDITS = [
    *string.ascii_lowercase.replace("f", "d"),
    *(f"Shift+{key}" for key in "ABMZ"),
    *("Control+Backspace", "Control+Shift+M", "Control+Shift+ArrowUp", "Control+Shift+ArrowDown"),
    *("Control+Shift+Minus", "Control+x", "Control+v", "Control+z", "Alt+Enter"),
]
CONTROLS = ":is(button, input, select, summary, a[href], [tabindex]):visible"
CELLS = f"() => {PANEL}.model.toJSON().cells.map(({{id, cell_type, source}}) => [id, cell_type, source])"
# Keys go to one control of each kind, and each is told apart by how it is made.
KINDS = "controls => controls.map(each => [each.tagName, each.type].join())"
FOCUS_KIND = """(widget, kind) => [...widget.querySelectorAll(kind.split(",")[0].toLowerCase())]
    .find(each => [each.tagName, each.type].join() === kind && each.tabIndex >= 0 && each.checkVisibility())
    ?.focus()"""
PRESS_ON_EACH = """controls => {
    for (const control of controls) {
        for (const key of "xrm") {
            control.focus();
            const init = {key, keyCode: key.toUpperCase().charCodeAt(0), bubbles: true, cancelable: true};
            control.dispatchEvent(new KeyboardEvent("keydown", init));
        }
    }
}"""
# R leaves a stepper playing, which would slow all that follows.
PAUSE = """widget => widget.querySelector(".hv-transport [aria-pressed=true]")?.click()"""


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open(["import hlo_viz as viz", *WIDGETS, "'the last cell'"])
    notebook.page.emulate_media(reduced_motion="reduce")
    yield notebook
    notebook.close()


def test_a_scrubber_hands_the_keys_back(opened):
    stepper, keyboard = StepperPage(opened.page), opened.page.keyboard
    for key, state in [("ArrowRight", {"step": 1}), ("1", {"mode": "compare"}), ("Space", {"mode": "morph"})]:
        stepper(".hv-scrubber").click()
        keyboard.press(key)
        stepper.settle(**state)
    keyboard.press("Shift+V")
    expect(stepper.button("Show the values")).to_have_attribute("aria-pressed", "true")


def test_a_labs_slider_keeps_its_arrows_and_passes_on_the_rest(opened):
    lab = StepperPage(opened.page, 2)
    lab("[data-control=branches] input").press("ArrowRight")
    expect(lab(".hv-counter").first).to_have_text("Step 1 of 4")
    opened.page.keyboard.press("3")
    lab.settle(mode="text")
    opened.page.keyboard.press("4")
    lab.settle(mode="picture")


def test_no_key_on_any_control_changes_the_notebook(opened):
    page, pressed = opened.page, set()
    cells = page.evaluate(CELLS)
    for widget in page.locator(".hv").all():
        widget.locator("[aria-busy=false]").first.wait_for()
        for menu in widget.locator(".hv-menu").all():
            menu.evaluate("menu => menu.open = true")
        controls, element = widget.locator(CONTROLS), widget.element_handle()
        controls.evaluate_all(PRESS_ON_EACH)
        for kind in set(controls.evaluate_all(KINDS)) - pressed:
            for key in EDITS:
                element.evaluate(FOCUS_KIND, kind)
                page.keyboard.press(key)
            pressed.add(kind)
        assert page.evaluate(CELLS) == cells
        element.evaluate(PAUSE)
    assert {"INPUT,range", "INPUT,checkbox", "INPUT,text", "SELECT,select-one", "SUMMARY,"} <= pressed

    page.locator(".jp-Cell").last.press("r")
    assert page.evaluate(CELLS)[-1][1] == "raw", "outside a widget, the same key does edit"


@pytest.mark.parametrize("control", [".hv-canvas", "[data-control=shape] input"])
def test_control_s_saves(opened, control):
    opened.page.evaluate(f"mark => {PANEL}.model.setMetadata('mark', mark)", control)
    StepperPage(opened.page, 1)(control).first.click()
    with opened.page.expect_response(
        lambda response: (
            response.request.method == "PUT" and ".ipynb" in response.url and "/contents/" in response.url
        )
    ):
        opened.page.keyboard.press("Control+s")
    assert json.loads(opened.path.read_text())["metadata"]["mark"] == control
