from pathlib import Path

import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.stepper_page import StepperPage

REVEAL = Path(__file__).parents[2] / "widgets/node_modules/reveal.js/dist"
DECK = """<!doctype html><link rel="stylesheet" href="{reveal}/reveal.css">
<div class="reveal"><div class="slides"><section>One</section>
<section><iframe src="{page}#step=2" width="900" height="500"></iframe></section>
<section>Three</section><section>Four</section></div></div>
<script src="{reveal}/reveal.js"></script><script>Reveal.initialize({{transition: "none"}})</script>"""


def test_the_address_picks_the_step_and_the_mode(exported):
    page = exported(viz.trace(viz.example("case")), steps=[0, 1]).page
    address = page.url
    page.goto(f"{address}#step=2&mode=picture")
    page.reload()
    stepper = StepperPage(page)
    stepper.settle(step=1, mode="picture")
    expect(stepper.root.get_by_label("Find an op")).to_be_visible()
    page.goto(f"{address}#step=3&mode=text&compact")
    stepper.settle(step=1, mode="text")
    expect(stepper.root.get_by_label("Find an op")).to_be_hidden()


def test_a_page_keeps_the_hint_that_a_still_leaves_out(exported):
    stepper = exported(viz.trace(viz.example("unroll")), steps=[0], mode="picture", bare=True)
    expect(stepper(".hv-picture")).to_contain_text("Point at a tile")
    expect(stepper(".hv-key")).to_be_hidden()


@pytest.mark.skipif(not REVEAL.exists(), reason="no reveal.js: run npm install in widgets")
def test_in_reveal_js_it_takes_the_clicker_on_a_click_and_hands_it_back(exported, tmp_path):
    page = exported(viz.trace(viz.example("case"))).page
    (deck := tmp_path / "deck.html").write_text(DECK.format(reveal=REVEAL.as_uri(), page=page.url))
    page.goto(deck.as_uri())
    frame, slide = page.frame_locator("iframe"), page.locator("section.present")
    counter = frame.locator(".hv-counter")
    expect(counter).to_have_text("Step 2 of 3")
    page.keyboard.press("PageDown")
    expect(counter).to_be_visible()
    expect(frame.get_by_label("Find an op")).to_be_hidden()
    page.keyboard.press("PageDown")
    expect(slide).to_have_text("Three")
    page.keyboard.press("PageUp")

    counter.click()
    page.keyboard.press("PageDown")
    expect(counter).to_have_text("Step 3 of 3")
    expect(slide.locator("iframe")).to_be_visible()
    page.keyboard.press("PageDown")
    expect(slide).to_have_text("Three")
    page.wait_for_function("document.activeElement === document.body")
    page.keyboard.press("PageDown")
    expect(slide).to_have_text("Four")
