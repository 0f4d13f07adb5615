from playwright.sync_api import expect

import hlo_viz as viz


def test_the_tiles_travel_and_a_label_can_be_followed(exported):
    stepper = exported(viz.EinsumLab(equation="ij,jk->ki"))
    i, k = (stepper(f'.hv-picture g:has(> title:text-matches("^{label}:")):visible') for label in "ik")
    stepper.scrub(1)
    _, dotted, transposed = (tile.bounding_box() for tile in k.all())
    stepper.scrub(0.5)
    moving = k.last.bounding_box()
    assert transposed["x"] < moving["x"] < dotted["x"] and dotted["y"] < moving["y"] < transposed["y"]

    stepper.scrub(1)
    k.first.hover()
    expect(i.and_(stepper(".hv-dim"))).to_have_count(3)
    expect(k.and_(stepper(".hv-dim"))).to_have_count(0)
