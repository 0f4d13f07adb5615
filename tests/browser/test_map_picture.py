from playwright.sync_api import expect

import hlo_viz as viz


def test_an_op_leaves_the_region_and_an_element_can_be_chosen(exported):
    stepper = exported(viz.show(viz.trace(viz.example("map")), [5, 6, 7, 8], [1, 1, 1, 1], mode="picture"))
    picture = stepper(".hv-picture")
    card = picture.locator("g:has(> rect):has(> g > text:has-text('multiply'))")
    boxes = []
    for time in (0, 0.3, 1):
        stepper.scrub(time)
        boxes.append(card.locator("> rect").bounding_box())
    inside, leaving, outside = boxes
    assert inside["x"] < leaving["x"] < inside["x"] + inside["width"] < outside["x"]
    assert outside["width"] > 1.3 * inside["width"]

    card.locator("text:visible", has_text="36").click()
    expect(picture.get_by_text("one element at a time: [2]")).to_be_visible()
    expect(picture.locator("text:text-is('36'):visible")).to_have_count(2)
    expect(stepper(".hv-lit")).to_contain_text("multiply")
