import re
import xml.etree.ElementTree as xml
from functools import cache

import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from hlo_viz.draw.marks.elements import markup
from hlo_viz.draw.morph.keyframes import plan
from hlo_viz.views.server import TraceServer
from tests.support.stepper_page import StepperPage

# Each element that is drawn, with its text and attributes.
PARTS = """root => [...root.querySelectorAll("*")]
    .filter(part => !part.closest("[style*='display: none'], title"))
    .map(part => [part.tagName, part.children.length ? "" : part.textContent,
        ..."opacity transform x y width height d fill".split(" ").map(name => part.getAttribute(name))])"""
WATCH = """stepper => {
    window.seen = [];
    new MutationObserver(() => seen.push([+stepper.dataset.step, +stepper.dataset.progress]))
        .observe(stepper, {attributeFilter: ["data-progress"]});
}"""


@pytest.fixture(scope="module")
def opened(lab):
    cells = [
        f"{name} = viz.show(viz.trace(viz.example('{name}')), mode='morph')\n{name}"
        for name in ("unroll", "case")
    ]
    notebook = lab.open(["import hlo_viz as viz", *cells])
    yield notebook
    notebook.close()


@pytest.fixture
def stepper(opened):
    page = StepperPage(opened.page)
    page.root.get_by_label("Speed").select_option("1")
    page.press("Home")
    page.settle(step=0)
    page.scrub(1)
    return page


def assert_same_parts(actual, markup):
    names = ("opacity", "transform", "x", "y", "width", "height", "d", "fill")
    parts = [part for part in xml.fromstring(f"<g>{markup}</g>").iter() if part.tag != "title"][1:]
    expected = [[part.tag, "" if len(part) else part.text or "", *map(part.get, names)] for part in parts]
    for ours, theirs in zip(actual, expected, strict=True):
        pieces = [re.split(r"(-?\d+(?:\.\d+)?(?:e-?\d+)?)", str(each)) for each in (ours, theirs)]
        assert pieces[0][::2] == pieces[1][::2]
        assert list(map(float, pieces[0][1::2])) == pytest.approx(list(map(float, pieces[1][1::2])), abs=0.01)


@cache
def marks_of(name, index, room):
    server = TraceServer(viz.trace(viz.example(name)))
    return plan(server.comparison({"step": index, "room": room})).marks()


def assert_same_as_python(stepper, opened, name, index, time):
    marks = marks_of(name, index, tuple(opened.evaluate(f"{name}._shown['room']")))
    assert_same_parts(stepper(".hv-canvas .hv-scene").first.evaluate(PARTS), markup(marks, time))


@pytest.mark.parametrize(("place", "example"), [(0, "unroll"), (1, "case")])
def test_the_browser_and_the_exports_draw_the_same_frames(opened, place, example):
    stepper = StepperPage(opened.page, place)
    stepper.wait_until_shared()
    for progress in (0, 0.13, 0.4, 0.62, 0.9, 0.3):
        stepper.scrub(progress)
        assert_same_as_python(stepper, opened, example, 0, progress)


@pytest.mark.parametrize("example", ["unroll", "case", "sort", "while", "einsum", "map"])
def test_the_browser_and_the_exports_draw_the_same_pictures(exported, example):
    widget = viz.show(viz.trace(viz.example(example)), mode="picture")
    stepper, (picture, _) = exported(widget, steps=[0]), widget._server.drawing(0, None, False)
    in_the_run = (1.6, 2) if picture.beats else ()
    for time in (0, 0.3, 0.85, *in_the_run, 0.55):
        stepper.scrub(time)
        assert_same_parts(stepper(".hv-picture-canvas > g").first.evaluate(PARTS), picture.markup(time))


def test_halfway_through_its_stage_a_clone_is_half_grown(stepper):
    clone = stepper(".hv-canvas .op.created", has_text="addf").first
    grown = clone.locator(".frame").bounding_box()
    stepper.scrub(0.375)
    expect(stepper(".hv-caption")).to_contain_text("2/4  Clone")
    assert 0.4 < clone.locator(".frame").bounding_box()["width"] / grown["width"] < 0.7
    expect(stepper(".hv-canvas .op.created", has_text="join")).to_be_hidden()


def test_rapid_keys_end_on_the_right_picture(opened, stepper):
    stepper.root.get_by_label("Speed").select_option("4")
    stepper.press(
        *["ArrowRight"] * 9, *["ArrowLeft"] * 5, "ArrowRight", "End", "Home", "PageDown", "PageDown"
    )
    stepper.settle(step=2, progress=1)
    assert_same_as_python(stepper, opened, "unroll", 2, 1)


def test_a_redraw_does_not_stop_the_morph(stepper):
    stepper.press("ArrowRight")
    stepper.settle(step=1)
    stepper.press("u", "u")
    stepper.root.get_by_label("Speed").select_option("4")
    stepper.settle(step=1, progress=1)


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
    stepper.scrub(0.5)
    expect(stepper(".hv-canvas .hv-outline:visible")).to_have_count(0)
    ends = stepper(".hv-canvas .wire:visible").evaluate_all(
        "wires => wires.map(wire => [...wire.children].map(part => part.getAttribute('d')))"
    )
    assert ends
    for line, head in ends:
        tips = [float(number) for tip in re.findall(r"M(\S+) (\S+?)l", head) for number in tip]
        stops = [float(number) for route in line.split("M")[1:] for number in route.split()[-2:]]
        assert tips and tips == pytest.approx(stops, abs=0.01)
