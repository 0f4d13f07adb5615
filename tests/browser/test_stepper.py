"""Two steppers on one page of real JupyterLab."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.stepper_page import StepperPage

CELLS = [
    """import hlo_viz as viz, ipywidgets, jax.numpy as jnp
from jax import lax
def f(i, x): return lax.switch(i, [jnp.sin, jnp.sort, jnp.exp], x)
trace = viz.trace(viz.from_jax(f, 0, jnp.ones(4)))
first = viz.show(trace)
first""",
    """wide = viz.parse(str(viz.example("unroll")).replace("4x4", "4x6"))
second = viz.show(viz.trace(wide, viz.passes.buggy.unroll_vectors(tile=(2, 3))))
slider = ipywidgets.IntSlider(max=6, layout={"width": "200px"})
ipywidgets.link((slider, "value"), (second, "step"))
ipywidgets.HBox([slider, second])""",
]


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open(CELLS)
    yield notebook
    errors = notebook.errors
    notebook.close()
    assert errors == []


@pytest.fixture
def first(opened):
    stepper = StepperPage(opened.page)
    stepper.press("Escape", "Home", "1")
    stepper.settle(step=0, mode="compare")
    return stepper


@pytest.fixture
def second(opened):
    return StepperPage(opened.page, 1)


def test_mouse_and_keys_move_only_their_own_stepper(opened, first, second):
    others = second(".hv-counter").inner_text()
    expect(first(".hv-counter")).to_have_text("Step 1 of 3")
    first.button("Next step").click()
    expect(first(".hv-counter")).to_have_text("Step 2 of 3")
    opened.page.keyboard.press("ArrowRight")
    expect(first(".hv-title")).to_have_text("Sort to loops")
    first('.hv-steps [data-step="1"]').click()
    first.settle(step=1)
    assert opened.evaluate("first.step") == 1
    expect(first(".hv-explanation")).to_contain_text(opened.evaluate("trace[1].explanation"))
    first(".hv-source > summary").click()
    expect(first(".hv-source pre span", has_text="peel_case").first).to_be_visible()
    first(".hv-helpers summary").first.click()
    expect(first(".hv-helpers pre").first).to_be_visible()
    first(".hv-source > summary").click()
    expect(second(".hv-counter")).to_have_text(others)


def test_a_linked_slider_drives_the_stepper_beside_it(opened, second):
    opened.execute("slider.value = 3")
    expect(second(".hv-counter")).to_have_text("Step 4 of 7")
    assert second.root.bounding_box()["width"] > 700


def test_selecting_an_op_lights_it_in_both_graphs_and_the_text(first):
    first(".hv-pane .op", has_text="sine").first.click()
    expect(first(".hv-canvas .hv-selected")).to_have_count(2)
    expect(first(".hv-inspector")).to_contain_text("part of the original program")
    first.press("3")
    expect(first(".hv-lines .hv-selected")).to_contain_text("stablehlo.sine")
    expect(first(".hv-lines .removed").first).to_contain_text("stablehlo.case")


def test_search_jumps_to_an_op_and_on_to_the_step_that_made_it(first):
    first.press("End")
    first.settle(step=2)
    first.root.get_by_label("Find an op").fill("%eq0")
    first.button("%eq0 = stablehlo.compare").click()
    expect(first(".hv-canvas .hv-selected").first).to_contain_text("compare")
    first.button("Go to step 1").click()
    first.settle(step=0)
    expect(first(".hv-canvas .hv-selected.created")).to_contain_text("compare")


def test_folds_open_in_place_and_close(first):
    first.press("End")
    first.settle(step=2)
    inserts = first(".hv-canvas .op", has_text="insert")
    expect(inserts).to_have_count(0)
    first(".group", has_text="swap").click()
    expect(inserts).not_to_have_count(0)
    first.press("0")
    first(".holder", has_text="swap").locator(".hv-fold-button").click()
    expect(inserts).to_have_count(0)


def test_pan_zoom_and_fit(opened, first):
    graph, canvas, mouse = first(".hv-canvas .holder").first, first(".hv-canvas").first, opened.page.mouse
    first.press("0")
    canvas.hover()
    fitted, area = graph.bounding_box(), canvas.bounding_box()
    mouse.down()
    mouse.move(area["x"] + area["width"] / 2 + 60, area["y"] + area["height"] / 2)
    mouse.up()
    assert graph.bounding_box()["x"] == pytest.approx(fitted["x"] + 60, abs=2)
    canvas.dispatch_event("wheel", {"deltaY": -50})
    assert graph.bounding_box()["width"] == pytest.approx(fitted["width"], abs=0.1)
    canvas.dispatch_event("wheel", {"deltaY": -50, "ctrlKey": True})
    assert graph.bounding_box()["width"] > fitted["width"] * 1.2
    first.press("0")
    assert graph.bounding_box()["x"] == pytest.approx(fitted["x"], abs=0.1)


def test_verdicts_arrive_and_a_counterexample_goes_on_the_graph(opened, first, second):
    expect(first(".hv-verdict")).to_contain_text("same on")
    opened.execute("second.step = 0")
    second.button("is the first that goes wrong").click()
    expect(second(".hv-verdict")).to_contain_text("different")
    expect(second(".hv-finding")).to_contain_text("differs at")
    second.button("Show these values").click()
    expect(second(".hv-canvas text.value").first).to_contain_text("=")


def test_the_theme_follows_jupyterlab(opened, first):
    for name in ("Dark", "Light"):
        opened.page.evaluate(
            f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {name}'}})"
        )
        expect(first.root).to_have_attribute("data-theme", name.lower())
        opened.page.locator("#jupyterlab-splash").wait_for(state="detached")


def test_presenting_fills_the_screen_and_takes_a_clicker(opened, first):
    small = first(".hv-title").bounding_box()["height"]
    first.press("f")
    opened.page.locator(".hv-presenting").wait_for()
    opened.page.keyboard.press("PageDown")
    first.settle(step=1)
    assert first(".hv-title").bounding_box()["height"] > small * 1.3
    assert first.root.bounding_box()["width"] == opened.page.evaluate("innerWidth")
    first.press("f")
    opened.page.locator(".hv-presenting").wait_for(state="detached")


def test_downloads_are_the_files_that_export_writes(opened, first):
    def download(name):
        with opened.page.expect_download() as started:
            first.button(name).click()
        return started.value.path().read_bytes()

    first.press("v")
    expect(first(".hv-canvas text.value").first).to_be_visible()
    first(".hv-menu summary").click()
    downloaded = download("Download this as SVG")
    assert downloaded == opened.evaluate("viz.export(first, 'a.svg')[0].read_bytes()")
    assert b'class="chip"' in downloaded and b"same on" in downloaded
    first.root.get_by_label("First step to export").fill("2")
    frames = zipfile.ZipFile(io.BytesIO(download("as SVG frames")))
    assert frames.namelist() == ["trace-02.svg", "trace-03.svg"]
    first(".hv-menu summary").click()
