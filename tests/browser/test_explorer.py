import pytest
from playwright.sync_api import expect

from tests.support.widget_box import SETUP, shown


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open(["from tests.support.explored import *", SETUP])
    yield notebook
    notebook.close()


def settle(page, count, mode="now"):
    position = f'.hv-position:only-child[data-count="{count}"][data-mode={mode}][aria-busy=false]'
    page.wait_for_selector(f".hv-explorer[aria-busy=false] {position}")


def move(page, subject):
    return page.locator(".hv-moves .hv-move", has_text=subject)


def test_a_student_drives_with_mouse_keys_and_python(opened):
    page = shown(opened, "viz.explore(viz.parse(PROGRAM), times_one, times_two, crashes)").page
    settle(page, 0)
    expect(page.locator(".hv-moves .hv-list-heading")).to_have_text("4 rewrites apply")

    move(page, "%b =").hover()
    expect(page.locator(".op.hv-lit")).to_contain_text("%b")
    page.locator(".op.hv-lit").click()
    expect(page.locator(".hv-prospects > .hv-refusal")).to_have_text("times_one%two is not 1")

    page.locator(".hv-prospects .hv-move").click()
    page.wait_for_function(
        """() => [...document.querySelectorAll(".hv-screen[data-progress] .op.created")]
            .some(op => op.getAttribute("opacity") > 0 && op.getAttribute("opacity") < 1)"""
    )
    settle(page, 1)
    expect(page.locator(".hv-explanation")).to_contain_text("arith.muli (%b) becomes arith.addi")
    expect(page.locator(".hv-verdict")).to_have_attribute("data-status", "same")
    expect(page.locator(".hv-canvas .op.created")).to_contain_text("addi")

    move(page, "fails").click()
    settle(page, 2)
    expect(page.locator(".hv-explanation.hv-failed")).to_contain_text("return op.operands[5]")
    expect(page.locator("[data-action=finish]")).to_have_attribute("aria-disabled", "true")
    page.locator("[data-action=undo]").click()
    settle(page, 1)

    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    settle(page, 2)
    assert opened.evaluate("[str(step.matched[0].result) for step in widget.trace]") == ["%b", "%d"]
    page.locator('.hv-steps [data-step="0"]').click()
    settle(page, 2, "compare")
    expect(page.locator(".hv-counter")).to_have_text("Step 1 of 2")
    expect(page.locator(".hv-canvas .op.erased")).to_contain_text("%b")

    page.keyboard.press("u")
    settle(page, 1)
    opened.execute("widget.restart(); widget.apply(1); widget.apply(1); widget.undo()")
    expect(page.locator(".hv-steps [data-step]")).to_contain_text(["%a ="])
    assert opened.errors == []


def test_a_large_program(opened):
    opened.page.emulate_media(reduced_motion="reduce")
    page = shown(opened, "viz.explore(viz.parse(chain(300)), times_one)").page
    settle(page, 0)
    page.get_by_text("More rewrites…").click()
    move(page, "%v77 =").hover()
    expect(page.locator(".op.hv-lit")).to_contain_text("%v77")
    expect(page.locator(".op.hv-lit")).to_be_in_viewport()
    assert page.locator(".hv-canvas .op").count() < 100
    move(page, "%v77 =").click()
    settle(page, 1)

    page.locator("[data-action=finish]").click()
    settle(page, 300)
    expect(page.locator(".hv-remark")).to_have_text("The driver took 299 steps.")
    expect(page.locator(".hv-moves .hv-list-heading")).to_have_text("No rewrite applies")
    page.locator("[data-action=undo]").click()
    settle(page, 1)
    assert opened.evaluate("str(widget.trace[0].matched[0].result)") == "%v77"
    assert opened.errors == []
