import re

from playwright.sync_api import expect

import hlo_viz as viz

FOCUSED = "[[...document.activeElement.classList], document.activeElement.ariaLabel]"


def test_pointing_at_a_tile_and_selecting_an_op_light_each_other(exported):
    stepper = exported(viz.UnrollLab(chain=1, step=3))
    stepper.settle(step=3, mode="picture")
    stepper.scrub(1)
    readout = stepper(".hv-picture text:visible").filter(has_text="offset")
    tile = stepper.button("Tile 3: insert")
    tile.hover()
    expect(readout).to_have_text("tile 3 at [1, 1]: offset [2, 3] = [1, 1] × [2, 3]")
    expect(stepper(".hv-lit").filter(has_text="insert_strided_slice")).to_contain_text("offsets [2, 3]")

    stepper(".op.created:visible").filter(has_text="offsets [0, 3]").click()
    expect(readout).to_contain_text("tile 1")
    assert "hv-dim" in tile.get_attribute("class")

    tile.click()
    stepper.page.mouse.move(0, 0)
    stepper.press("Escape", "Home")
    stepper.settle(step=0)
    expect(readout).to_contain_text("tile 3")


def tiles_reached_by_tab(stepper):
    stepper.root.get_by_label("Present").focus()  # The last control before the picture.
    labels = []
    while True:
        stepper.page.keyboard.press("Tab")
        classes, label = stepper.page.evaluate(FOCUSED)
        if "hv-scrubber" in classes:
            return labels
        if "hv-pointable" in classes:
            labels.append(label)


def test_tab_reaches_each_tile_once_at_both_ends_of_every_step(exported):
    lab = viz.UnrollLab(chain=2)
    stepper = exported(lab)
    for step in range(len(lab.trace)):
        stepper.settle(step=step, mode="picture")
        for time in (0, 1):
            stepper.scrub(time)
            expected = [] if step < 2 and time == 0 else ["0", "1", "2", "3"]
            assert [re.findall(r"\d+", label)[0] for label in tiles_reached_by_tab(stepper)] == expected
        stepper.press("ArrowRight")


def test_the_tile_that_tab_reaches_is_followed_and_enter_keeps_it(exported):
    stepper = exported(viz.UnrollLab(chain=2, step=6))
    stepper.settle(step=6, mode="picture")
    stepper.scrub(0)
    readout = stepper(".hv-picture text:visible").filter(has_text="offset")
    stepper.root.focus()
    for _ in range(40):
        stepper.page.keyboard.press("Tab")
        if stepper(".hv-pointable:focus").filter(has_text="Tile 2").count():
            break
    expect(readout).to_contain_text("tile 2")
    stepper.page.keyboard.press("Enter")
    stepper.root.focus()
    expect(readout).to_contain_text("tile 2")
