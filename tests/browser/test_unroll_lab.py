from playwright.sync_api import expect

import hlo_viz as viz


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
