import pytest
from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.stepper_page import StepperPage

AFTER = '[data-side="after"]'


def box(stepper, selector, nth=0):
    return stepper(f"{AFTER} {selector} > rect").nth(nth).bounding_box()


def holds(outer, inner):
    return all(
        outer[at] - 2 <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size] + 2
        for at, size in (("x", "width"), ("y", "height"))
    )


def expect_path(stepper, index, branch, comparisons):
    stepper(".hv-case-dial input").fill(str(index))
    expect(stepper(".hv-case-count b")).to_have_text([f"{n} comparison{'s' * (n != 1)}" for n in comparisons])
    expect(stepper(f'.hv-case-taken[data-branch="{branch}"]')).to_have_count(2)
    expect(stepper(f'{AFTER} .hv-case-test:not([data-outcome="skipped"])')).to_have_count(comparisons[1])


def test_branches_peel_off_and_the_index_lights_its_path(notebook):
    book = notebook(["import hlo_viz as viz\nlab = viz.CaseLab(step=1)\nlab"], viewport=(1400, 1200))
    stepper, peeled = StepperPage(book.page), '[data-branch="1"]'
    stepper.scrub(0.25)
    waiting = box(stepper, peeled)
    assert holds(box(stepper, ".hv-case-case"), waiting)
    stepper.scrub(0.41)
    moving = box(stepper, peeled)
    stepper.scrub(1)
    landed = box(stepper, peeled)
    assert waiting["y"] - 10 > moving["y"] > landed["y"] + 10
    outer, inner = box(stepper, ".hv-case-else"), box(stepper, ".hv-case-else", 1)
    assert holds(box(stepper, ".hv-case-then", 1), landed) and holds(outer, landed) and holds(outer, inner)
    assert not holds(inner, landed) and holds(inner, box(stepper, '[data-branch="3"]'))

    expect_path(stepper, -2, branch=3, comparisons=(1, 2))
    expect_path(stepper, 5, branch=3, comparisons=(1, 2))
    expect_path(stepper, 0, branch=0, comparisons=(1, 1))
    expect_path(stepper, 1, branch=1, comparisons=(1, 2))
    expect(stepper(".op.hv-lit").filter(has_text="cosine")).to_have_count(1)
    expect(stepper(".op.hv-lit").filter(has_text="negate")).to_have_count(0)
    end = stepper(f"{AFTER} .hv-case-path").evaluate("path => path.getBoundingClientRect().right")
    assert end == pytest.approx(landed["x"], abs=12)

    stepper("[data-control=branches] input").fill("12")
    expect(stepper(f"{AFTER} .hv-case-card")).to_have_count(12)
    expect(stepper(".hv-case-index b")).to_have_text("1")
    stepper.press("End")
    stepper.settle(step=10)
    expect_path(stepper, 13, branch=11, comparisons=(10, 11))
    stepper.scrub(1)
    stepper(f'{AFTER} [data-branch="4"]').click()
    expect(stepper(".hv-case-index b")).to_have_text("4")
    assert book.errors == []


def test_the_slider_works_in_an_exported_page(browser, tmp_path):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(viz.export(viz.trace(viz.example("case")), tmp_path / "case.html")[0].as_uri())
        stepper = StepperPage(page)
        stepper.press("End", "4")
        stepper.settle(step=2, mode="picture")
        expect_path(stepper, -1, branch=3, comparisons=(2, 3))
