import re
import xml.etree.ElementTree as xml

import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from hlo_viz.draw.keyframes import plan
from hlo_viz.draw.trace_scenes import TraceScenes
from tests.support.stepper_page import StepperPage

PARTS = """scene => [...scene.children].map(part => [
    part.getAttribute("opacity"), part.getAttribute("transform"),
    ...["width", "height", "d"].map(name => part.firstChild.getAttribute(name))])"""
WATCH = """stepper => {
    window.seen = [];
    new MutationObserver(() => seen.push([+stepper.dataset.step, +stepper.dataset.progress]))
        .observe(stepper, {attributeFilter: ["data-progress"]});
}"""


@pytest.fixture(scope="module")
def opened(lab):
    cells = [f"viz.show(viz.trace(viz.example('{name}')), mode='morph')" for name in ("unroll", "case")]
    notebook = lab.open(["import hlo_viz as viz", *cells])
    yield notebook
    notebook.close()


@pytest.fixture
def stepper(opened):
    page = StepperPage(opened.page)
    page.press("Home")
    page.settle(step=0)
    page.scrub(1)
    return page


def numbers(part):
    opacity, transform, *rest = part
    unscaled = " 1" if transform and "scale" not in transform else ""
    return [
        float(n)
        for n in re.findall(
            r"-?[\d.]+(?:e-?\d+)?", f"{opacity} {transform}{unscaled} {rest}".replace("None", "")
        )
    ]


def assert_same_as_python(stepper, example, index, progress):
    markup = plan(TraceScenes(viz.trace(viz.example(example))).comparison(index)).markup(progress)
    expected = [
        [part.get("opacity"), part.get("transform"), *map(part[0].get, ("width", "height", "d"))]
        for part in xml.fromstring(f"<g>{markup}</g>")
    ]
    actual = stepper(".hv-canvas .hv-scene").first.evaluate(PARTS)
    for ours, theirs in zip(actual, expected, strict=True):
        assert numbers(ours) == pytest.approx(numbers(theirs), abs=0.07)


@pytest.mark.parametrize(("place", "example"), [(0, "unroll"), (1, "case")])
def test_the_browser_and_the_exports_draw_the_same_frames(opened, place, example):
    stepper = StepperPage(opened.page, place)
    for progress in (0, 0.13, 0.4, 0.62, 0.9, 0.3):
        stepper.scrub(progress)
        assert_same_as_python(stepper, example, 0, progress)


def test_halfway_through_its_stage_a_clone_is_half_grown(stepper):
    clone = stepper(".hv-canvas .op.created", has_text="addf").first
    grown = clone.locator(".frame").bounding_box()
    stepper.scrub(0.375)
    expect(stepper(".hv-caption")).to_contain_text("2/4  Clone")
    assert 0.4 < clone.locator(".frame").bounding_box()["width"] / grown["width"] < 0.7
    expect(stepper(".hv-canvas .op.created", has_text="join")).to_be_hidden()


def test_rapid_keys_end_on_the_right_picture(stepper):
    stepper.press(
        *["ArrowRight"] * 9, *["ArrowLeft"] * 5, "ArrowRight", "End", "Home", "PageDown", "PageDown"
    )
    stepper.settle(step=2, progress=1)
    assert_same_as_python(stepper, "unroll", 2, 1)


def test_playing_runs_through_the_steps_and_back(opened, stepper):
    stepper.root.get_by_label("Speed").select_option("4")
    for button, end in (("Play (Space)", (6, 1)), ("Play backwards", (0, 0))):
        stepper(".hv-stepper").evaluate(WATCH)
        stepper.button(button).click()
        stepper.settle(step=end[0], progress=end[1])
        expect(stepper.button(button)).to_have_attribute("aria-pressed", "false")
        seen = opened.page.evaluate("seen")
        assert seen == sorted(seen, reverse=end == (0, 0))
        assert {step for step, progress in seen if 0 < progress < 1} == set(range(7))


def test_reduced_motion_shows_no_frames_in_between(opened, stepper):
    opened.page.emulate_media(reduced_motion="reduce")
    stepper(".hv-stepper").evaluate(WATCH)
    stepper.press("ArrowRight")
    stepper.settle(step=1, progress=1)
    assert {progress for _, progress in opened.page.evaluate("seen")} == {1}
    opened.page.emulate_media(reduced_motion="no-preference")


def test_what_was_too_small_to_draw_is_in_place_after_zooming_in(stepper):
    stepper.press(*"-" * 8)
    stepper.scrub(0.6)
    expect(stepper(".hv-canvas :is(text, .head):visible")).to_have_count(0)

    stepper.press("0")
    expect(stepper(".hv-canvas .hv-outline:visible")).to_have_count(0)
    ends = stepper(".hv-canvas .wire:visible").evaluate_all(
        "wires => wires.map(wire => [...wire.children].map(part => part.getAttribute('d')))"
    )
    assert ends
    for line, head in ends:
        assert head.startswith("M{} {}l".format(*line.split()[-2:]))
