import pytest
from playwright.sync_api import expect

import hlo_viz as viz


def test_the_bars_swap_as_the_loops_run(exported):
    stepper = exported(viz.SortLab(values=[5, 2, 3, 1]))
    picture = stepper(".hv-picture")

    def box(key):
        return picture.locator(f'g:has(> title:text-is("{key}")) > rect').bounding_box()

    stepper.scrub(1)
    first, second, third = map(box, (5, 2, 3))
    stepper.scrub(1.65)
    five, two = box(5), box(2)
    assert first["x"] < five["x"] < two["x"] < second["x"]
    assert two["y"] < second["y"] and box(3) == pytest.approx(third, abs=0.1)
    expect(picture).to_contain_text("cmp(5, 2)false")
    expect(picture).to_contain_text("⇄ swap")

    stepper.press(".", ".", ".", ",")
    stepper.settle(progress=3)
    expect(picture).to_contain_text("Comparison 2 of 12, 2 swaps")
    stepper.scrub(14)
    assert sorted((5, 2, 3, 1), key=lambda key: box(key)["x"]) == [1, 2, 3, 5]
    expect(stepper.root).to_contain_text("The loops have ended.")
