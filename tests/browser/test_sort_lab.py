import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.picture_page import PicturePage


def bar(number):
    return f'[data-bar="{number}"] rect'


def order(picture, count):
    return sorted(range(count), key=lambda number: picture.box(bar(number))["cx"])


def test_the_bars_swap_as_the_loops_run(notebook):
    opened = notebook(["import hlo_viz as viz\nlab = viz.SortLab(values=[5, 2, 2, 1])\nlab"])
    picture = PicturePage(opened.page)
    picture('.hv-picture:not([data-position="0"])').wait_for()

    picture.play_to(0)
    first, second, third = (picture.box(bar(number)) for number in range(3))
    picture.play_to(0.65)
    five, two = picture.box(bar(0)), picture.box(bar(1))
    assert first["cx"] < five["cx"] < two["cx"] < second["cx"]
    assert five["cx"] - first["cx"] == pytest.approx(second["cx"] - two["cx"], abs=0.1)
    assert two["top"] < second["top"] and picture.box(bar(2)) == pytest.approx(third, abs=0.1)
    expect(picture(".hv-sort-answer")).to_have_text(["false", "true", "⇄ swap"])
    expect(picture(".hv-lit", has_text="andi")).to_have_count(1)

    picture.play_to(3)
    picture.press(".")
    picture.wait_for_run(4)
    expect(picture(".hv-sort-counter b")).to_have_text(["1", "0"])
    expect(picture(".hv-sort-answer")).to_have_text(["false", "false", "keep"])
    expect(picture(".hv-sort-moral")).to_contain_text("a tie")
    picture.play_to(12)
    assert order(picture, 4) == [3, 1, 2, 0]
    expect(picture(".hv-sort-moral")).to_contain_text("equal keys have kept their order")

    picture.type("values", "1, 3, x")
    expect(picture(".hv-controls .hv-problem")).to_contain_text("'x', which is not a number")
    opened.execute("lab.descending = True")
    picture.type("values", "1, 3,2")
    expect(picture(".hv-sort-bar")).to_have_count(3)
    picture.play_to(6)
    assert order(picture, 3) == [1, 2, 0]
    assert opened.evaluate("lab.values") == [1, 3, 2]
    expect(picture("[data-control=values] input")).to_have_value("1, 3,2")

    picture.press("f")
    opened.page.locator(".hv-presenting").wait_for()
    assert picture.fits()
    assert opened.errors == []


def test_an_exported_run_waits_when_motion_is_reduced_and_steps_with_no_kernel(browser, tmp_path):
    (path,) = viz.export(viz.trace(viz.example("sort")), tmp_path / "sort.html")
    with browser.new_context(offline=True, reduced_motion="reduce") as context:
        page = context.new_page()
        page.goto(path.as_uri())
        picture = PicturePage(page)
        picture.press("4")
        picture.settle(mode="picture", progress=1)
        expect(picture.button("Play the run")).to_have_attribute("aria-pressed", "false")
        picture.press(".", "PageDown", "ArrowRight", ",")
        picture.wait_for_run(2)
        expect(picture(".hv-playhead-input")).to_be_hidden()
