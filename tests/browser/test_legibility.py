"""Every step of every example and lab, measured in real JupyterLab on a laptop and on a projector."""

import pytest

import hlo_viz as viz
from tests.support.widget_box import SETUP, shown

WIDGETS = [
    *(f"example({name!r})" for name in viz.examples()),
    *(f"viz.{name}Lab()" for name in ("Unroll", "Case", "Sort", "Einsum", "Fft")),
    "viz.show(viz.trace(viz.from_jax(f, 0, jnp.ones(4))))",
]
NAMES = """[[op.short_name for op in (step.edit.root, *map(step.graph_after.definer, step.edit.values[:1]))
    if op is step.edit.root or op in step.created] for step in widget.trace]"""
CUT_OFF = """root => [...root.querySelectorAll("button, select, input, summary, .hv-legend")].filter(each => {
    const [box, room] = [each, root].map(element => element.getBoundingClientRect());
    return each.checkVisibility() && (box.left < room.left || box.right > room.right);
}).map(each => each.ariaLabel ?? each.textContent)"""


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open([SETUP], viewport=(1366, 768))
    notebook.page.emulate_media(reduced_motion="reduce")
    notebook.page.evaluate("jupyterapp.shell.expandLeft()")
    yield notebook
    notebook.close()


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
    explorer = shown(opened, "viz.explore(viz.from_jax(f, 0, jnp.ones(4)))")
    for count, name in enumerate(["if", "if", "for"], 1):
        explorer(".hv-move").first.click()
        explorer(f'.hv-position[data-count="{count}"][aria-busy="false"]:only-child').wait_for()
        assert_legible(explorer, 10, [name], count)


@pytest.mark.parametrize("code", ["example('case')", "viz.FftLab()", WIDGETS[-1]])
def test_a_narrow_notebook_cuts_off_no_control(opened, code):
    page, stepper = opened.page, shown(opened, code)
    stepper(".hv-menu summary").click()
    try:
        for width in (1100, 1000, 900):
            page.set_viewport_size({"width": width, "height": 768})
            page.wait_for_function(f"document.querySelector('.hv').offsetWidth < {width} - 350")
            assert stepper.root.evaluate(CUT_OFF) == [], width
    finally:
        page.set_viewport_size({"width": 1366, "height": 768})
