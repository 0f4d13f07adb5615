"""The same first minute in each host."""

import string

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)

CELL_KINDS = """() => [...document.querySelectorAll(".jp-Cell, .marimo-cell")]
    .map(cell => [cell.matches(".jp-CodeCell"), cell.querySelector(".cm-content")?.textContent])"""


def widget(page, index):
    found = page.locator(".hv").nth(index)
    found.locator(".hv-counter").click()
    return found


def expect_step(stepper, number):
    expect(stepper.locator(".hv-counter")).to_have_text(f"Step {number} of 3")


@pytest.mark.parametrize(("index", "first"), [(0, 1), (1, 2)], ids=["bare", "shown"])
def test_a_stepper_steps_by_key_and_mouse(page, index, first):
    stepper = widget(page, index)
    expect_step(stepper, first)
    page.keyboard.press("ArrowRight")
    expect_step(stepper, first + 1)
    stepper.get_by_role("button", name="Previous step").click()
    expect_step(stepper, first)
    page.keyboard.press("End")
    expect_step(stepper, 3)
    expect(stepper.locator(".hv-canvas .op").first).to_be_visible()
    expect(stepper.get_by_role("button", name="same on")).to_be_visible()


def test_a_labs_control_traces_again(page):
    lab = widget(page, 2)
    lab.locator("[data-control=branches] input").press("ArrowRight")
    expect(lab.locator(".hv-counter").first).to_have_text("Step 1 of 4")


def test_the_host_shows_the_whole_widget(page):
    stepper = widget(page, 1)
    stepper.evaluate("root => root.scrollIntoView({block: 'center'})")
    expect(stepper).to_be_in_viewport(ratio=0.99)


def test_it_follows_the_dark_theme(page):
    expect(widget(page, 0)).to_have_css("color-scheme", "dark")


def test_no_saved_picture_stands_beside_a_live_widget(page):
    expect(
        page.locator("img[src^='data:image/png'], img[alt='The saved picture']").filter(visible=True)
    ).to_have_count(0)


def test_it_presents(page):
    stepper = widget(page, 0)
    size = stepper.evaluate("root => getComputedStyle(root).fontSize")
    page.keyboard.press("f")
    expect(stepper).not_to_have_css("font-size", size)
    assert stepper.evaluate("root => root.matches(':fullscreen') && root.offsetHeight === innerHeight")
    page.keyboard.press("Home")
    expect_step(stepper, 1)
    page.keyboard.press("f")
    expect(stepper).to_have_css("font-size", size)


def test_it_downloads(page, downloads):
    stepper = widget(page, 1)
    stepper.get_by_label("Download", exact=True).click()
    stepper.get_by_role("button", name="Download this as PNG").click()
    for _ in range(300):
        if any(file.read_bytes()[-8:-4] == b"IEND" for file in downloads.glob("step-?.png")):
            break
        page.wait_for_timeout(100)
    else:
        pytest.fail(f"no whole PNG among {list(downloads.iterdir())}")
    page.keyboard.press("Escape")


def test_a_slow_check_leaves_the_other_widgets_free_and_stops(page):
    slow = widget(page, 3)
    slow.get_by_role("button", name="Check anyway").click()
    other = widget(page, 2)
    other.locator("[data-control=branches] input").press("End")
    expect(other.locator(".hv-counter").first).to_have_text("Step 1 of 11")
    slow.get_by_role("button", name="Stop", exact=True).click()
    expect(slow).to_contain_text("You stopped the check")
    expect(slow.get_by_role("button", name="Check anyway")).to_be_visible()


def test_keys_do_not_reach_the_host(page):
    cells, lab = page.evaluate(CELL_KINDS), widget(page, 2)
    page.evaluate("heard = []; document.addEventListener('keydown', event => heard.push(event.key))")
    for target in (lab, lab.locator("[data-control=branches] input")):
        for key in [*string.ascii_lowercase.replace("f", "d"), "Backspace", "Delete"]:
            target.press(key)
    assert page.evaluate("heard") == []
    assert page.evaluate(CELL_KINDS) == cells
