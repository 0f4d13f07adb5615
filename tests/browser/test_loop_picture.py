from playwright.sync_api import expect

from tests.support.picture_page import PicturePage

CONDITION, BODY, TOKEN = "[data-region=condition] > rect", "[data-region=body] > rect", ".hv-loop-token"


def test_a_token_goes_round_the_loop_and_leaves(notebook):
    opened = notebook(['import hlo_viz as viz\nviz.show(viz.trace(viz.example("while")), mode="picture")'])
    picture = PicturePage(opened.page)
    picture.play_to(0.48)
    condition, body = picture.box(CONDITION), picture.box(BODY)
    assert condition["bottom"] < picture.box(TOKEN)["cy"] < body["top"]
    expect(picture(".hv-loop-value")).to_have_text(["true", "true", "", ""])

    picture.play_to(1.09)
    token = picture.box(TOKEN)
    assert token["right"] < body["left"] and condition["cy"] < token["cy"] < body["cy"]

    picture.play_to(1.75)
    expect(picture(".hv-lit")).to_contain_text("%doubled")
    picture.press(".")
    picture.wait_for_run(2)
    expect(picture(".hv-loop-headline")).to_have_text("Iteration 2 of 3")
    start = float(picture(".hv-playhead-input option:checked").text_content())
    expect(picture(".hv-loop-newest text")).to_have_text(["after 2", "2", f"{4 * start:g}"])

    picture.play_to(4)
    assert picture.box(TOKEN)["left"] > condition["right"]
    expect(picture(".hv-loop-value")).to_have_text(["false", "false", "", ""])

    (other,) = picture(".hv-playhead-input select").select_option(index=1)
    text = picture(f'.hv-playhead-input option[value="{other}"]').text_content()
    expect(picture('[data-state="0"] text').last).to_have_text(text)
    assert opened.errors == []
