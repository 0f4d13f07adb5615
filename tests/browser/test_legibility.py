"""Every step of every example and lab, measured in real JupyterLab on a laptop and on a projector."""

import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.stepper_page import StepperPage

SETUP = """import hlo_viz as viz, ipywidgets, jax, jax.numpy as jnp
def example(name): return viz.show(viz.trace(viz.example(name)))
def f(i, x): return jax.lax.switch(i, [jnp.sin, jnp.sort, jnp.exp], x)
def display_alone(widget):
    old, box.children = box.children, [widget]
    for each in old: each.close()
box = ipywidgets.VBox()
box"""
WIDGETS = [
    *(f"example({name!r})" for name in viz.examples()),
    *(f"viz.{name}Lab()" for name in ("Unroll", "Case", "Sort", "Einsum", "Fft")),
    "viz.show(viz.trace(viz.from_jax(f, 0, jnp.ones(4))))",
]
NAMES = """[[op.short_name for op in (step.edit.root, *map(step.graph_after.definer, step.edit.values[:1]))
    if op is step.edit.root or op in step.created] for step in widget.trace]"""


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open([SETUP], viewport=(1366, 768))
    notebook.page.emulate_media(reduced_motion="reduce")
    notebook.page.evaluate("jupyterapp.shell.expandLeft()")
    yield notebook
    notebook.close()


def shown(opened, code):
    old = opened.page.query_selector(".hv")
    opened.execute(f"display_alone(widget := {code})")
    if old:
        old.wait_for_element_state("hidden")
    opened.page.locator(".hv").scroll_into_view_if_needed()
    return StepperPage(opened.page)


def assert_legible(stepper, pixels, names, where):
    words = stepper.words()
    assert [word for word in words if word["pixels"] < pixels - 0.05] == [], where
    in_sight = " ".join(word["text"] for word in words if word["isInSight"] and word["isOfGraph"])
    assert all(name in in_sight for name in names), (where, in_sight)


def assert_each_step_is_legible(stepper, pixels, names):
    for key, mode in (("1", "compare"), ("4", "picture")):
        stepper.press(key, "Home")
        for step, (old, *new) in enumerate(names):
            stepper.settle(step=step, mode=mode)
            assert_legible(stepper, pixels, [old, *new] if mode == "compare" else new, (mode, step))
            stepper.press("ArrowRight")


@pytest.mark.parametrize("code", WIDGETS)
def test_every_step_on_a_laptop_and_when_presenting(opened, code):
    page, stepper = opened.page, shown(opened, code)
    names = opened.evaluate(NAMES)
    assert (
        stepper.root.bounding_box()["height"]
        <= page.locator(".jp-WindowedPanel-outer").bounding_box()["height"]
    )
    assert_each_step_is_legible(stepper, 10, names)
    page.set_viewport_size({"width": 1280, "height": 720})
    stepper.press("f")
    try:
        page.locator(".hv-presenting").wait_for()
        assert_each_step_is_legible(stepper, 14, names)
    finally:
        page.evaluate("document.exitFullscreen()")
        page.set_viewport_size({"width": 1366, "height": 768})


def test_through_the_morph_of_many_tiles(opened):
    stepper = shown(opened, "viz.UnrollLab(shape=(16, 16), tile=(2, 2), chain=1, mode='morph')")
    for time in (0, 0.1, 0.25, 0.4, 0.5, 0.75, 0.9, 1):
        stepper.scrub(time)
        assert_legible(stepper, 10, ["subf"], time)


def test_the_explorer(opened):
    opened.execute("display_alone(viz.explore(viz.from_jax(f, 0, jnp.ones(4))))")
    explorer = StepperPage.__new__(StepperPage)
    explorer.root = opened.page.locator(".hv:has(.hv-explorer)")
    for count, name in enumerate(["if", "if", "for"], 1):
        explorer(".hv-move").first.click()
        explorer(f'.hv-position[data-count="{count}"][aria-busy="false"]:only-child').wait_for()
        assert_legible(explorer, 10, [name], count)


def test_a_box_that_holds_no_sizes_keeps_its_complaint(opened):
    lab = shown(opened, "viz.UnrollLab()")
    shape, tile = (lab(f"[data-control={name}] input") for name in ("shape", "tile"))
    shape.fill("8X6")
    expect(lab(".hv-picture").first).to_contain_text("8×6")
    shape.fill("eight")
    tile.fill("(4, 3)")
    expect(lab(".hv-picture").first).to_contain_text("4×3")
    expect(lab(".hv-controls .hv-problem")).to_contain_text('not "eight"')
    shape.fill("7x6")
    expect(lab(".hv-controls .hv-problem")).to_contain_text("divide")
    shape.fill("8x6")
    lab("[data-control=buggy] input").check()
    expect(lab(".hv-verdict").first).to_contain_text("different")


@pytest.mark.parametrize(
    ("lab", "control", "typed", "shows"),
    [
        ("Sort", "values", "77 12", "77"),
        ("Einsum", "equation", "qr,rs->sq", "q"),
        ("Fft", "lengths", "32", "2×32"),
    ],
)
def test_a_lab_follows_what_is_typed(opened, lab, control, typed, shows):
    stepper = shown(opened, f"viz.{lab}Lab()")
    stepper(f"[data-control={control}] input").fill(typed)
    expect(stepper(".hv-picture text", has_text=shows).first).to_be_attached()


def test_the_picture_and_the_values_show_one_input(opened):
    stepper = shown(opened, "example('sort')")
    stepper.press("4", "v")
    stepper.root.get_by_label("Input", exact=True).select_option("2")
    first = opened.evaluate("widget._server.checks.inputs[2].arrays[0].flat[0].item()")
    expect(stepper(".hv-canvas .chip").first).to_be_attached()
    stepper.wait_until_shared()
    assert opened.evaluate("(widget._shown['input'], widget._shown['values'])") == (2, True)
    expect(stepper(".hv-picture")).to_contain_text(f"{first:.4g}"[:3])
