from playwright.sync_api import expect

import hlo_viz as viz


def test_a_token_goes_round_the_loop_and_leaves(exported):
    stepper = exported(viz.show(viz.trace(viz.example("while")), 1.5, mode="picture"))
    picture, token = stepper(".hv-picture"), stepper(".hv-picture circle")
    condition, body = (frame.bounding_box() for frame in stepper(".hv-picture > rect").all())
    stepper.scrub(1.48)
    assert condition["y"] + condition["height"] < token.bounding_box()["y"] < body["y"]
    stepper.scrub(2.09)
    assert token.bounding_box()["x"] < body["x"] - 20

    stepper.scrub(2.75)
    expect(stepper(".hv-lit")).to_contain_text("add")
    stepper.press(".")
    expect(picture).to_contain_text("Iteration 2 of 3")
    expect(picture.get_by_text("after 2")).to_be_visible()
    expect(picture.get_by_text("after 3")).to_be_hidden()
    stepper.scrub(5)
    assert token.bounding_box()["x"] > condition["x"] + condition["width"]
