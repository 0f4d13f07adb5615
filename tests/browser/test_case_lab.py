from playwright.sync_api import expect

import hlo_viz as viz


def test_the_index_lights_its_path_and_outlasts_the_step(exported):
    stepper = exported(viz.CaseLab(step=1))
    stepper.settle(step=1, mode="picture")
    stepper.scrub(1)
    slider = stepper.root.get_by_role("slider", name="The index")
    scores = stepper(".hv-picture text:visible").filter(has_text="comparison")
    slider.fill("0")
    expect(scores).to_have_text(["Before: 1 comparison", "After: 1 comparison"])

    stepper(".hv-picture text:visible").filter(has_text="cosine").last.click()
    expect(slider).to_have_value("1")
    stepper.page.mouse.move(0, 0)
    expect(stepper(".op.hv-lit").filter(has_text="cosine")).to_have_count(1)
    expect(stepper(".op.hv-lit").filter(has_text="negate")).to_have_count(0)

    stepper(".hv-picture").get_by_text("-1", exact=True).click()
    stepper.press("End")
    stepper.settle(step=2)
    expect(scores).to_have_text(["Before: 2 comparisons", "After: 3 comparisons"])
