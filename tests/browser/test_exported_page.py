import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.stepper_page import StepperPage


@pytest.fixture
def offline(browser, tmp_path):
    context = browser.new_context(offline=True)
    page, mishaps = context.new_page(), []
    page.on("pageerror", mishaps.append)
    page.on("request", lambda request: request.url.startswith("file:") or mishaps.append(request.url))

    def open_export(subject, **options):
        page.goto(viz.export(subject, tmp_path / "page.html", **options)[0].as_uri())
        return StepperPage(page)

    yield open_export
    context.close()
    assert mishaps == []


def test_it_takes_the_arrow_keys_on_load_and_has_the_whole_stepper(offline):
    stepper = offline(viz.trace(viz.example("case")), theme="dark")
    stepper.page.keyboard.press("ArrowRight")
    expect(stepper(".hv-counter")).to_have_text("Step 2 of 3")
    expect(stepper(".hv-verdict")).to_contain_text("same on")
    expect(stepper.root).to_have_attribute("data-theme", "dark")
    stepper(".op.created", has_text="compare").click()
    expect(stepper(".hv-inspector")).to_contain_text("Made in step 2")
    stepper.press("v")
    expect(stepper(".hv-canvas text.value").first).to_be_attached()
    stepper.scrub(0.5)
    expect(stepper(".hv-caption")).to_contain_text("/4")
    stepper.press("3")
    expect(stepper(".hv-lines .added").first).to_be_visible()


def test_a_range_of_steps_stops_at_its_ends(offline):
    stepper = offline(viz.trace(viz.example("unroll")), steps=range(2, 4))
    stepper.press("ArrowLeft")
    expect(stepper(".hv-counter")).to_have_text("Step 3 of 7")
    stepper.press("End", "ArrowRight")
    expect(stepper(".hv-counter")).to_have_text("Step 4 of 7")


@pytest.mark.parametrize("example", ["einsum", "map", "case", "while", "sort", "unroll", "fft"])
def test_each_picture_draws(offline, example):
    stepper = offline(viz.trace(viz.example(example)))
    stepper.press("End", "4")
    stepper.settle(mode="picture")
    expect(stepper(".hv-picture")).not_to_be_empty()
    expect(stepper(".hv-notes > .hv-problem")).to_be_empty()


def test_users_text_stays_text(offline):
    markup = "</script><img src=x onerror=alert(1)>"
    stepper = offline(viz.parse(f'func.func @"{markup}"() {{ return }}'))
    stepper(".holder text").click()
    stepper.press("3")
    expect(stepper(".hv-lines")).to_contain_text(markup)
    expect(stepper(".hv-inspector")).to_contain_text(markup)
    expect(stepper("img")).to_have_count(0)
