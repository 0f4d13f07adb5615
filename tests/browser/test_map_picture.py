from playwright.sync_api import expect

from tests.support.picture_page import PicturePage

SHOW = 'viz.show(viz.trace(viz.example("map")), [5, 6, 7, 8], [1, 1, 1, 1], mode="picture")'
CARD = '.hv-map-card:has-text("multiply")'


def test_an_op_leaves_the_region_and_its_type_widens(notebook):
    opened = notebook(["import hlo_viz as viz", SHOW])
    picture = PicturePage(opened.page)
    boxes = []
    for progress, type in [(0, "tensor<f32>"), (0.3, "tensor<f32>"), (1, "tensor<4xf32>")]:
        picture.scrub(progress)
        expect(picture(CARD)).to_contain_text(type)
        boxes.append(picture.box(f"{CARD} > rect"))
    inside, leaving, outside = boxes
    edge = picture.box(".hv-map-region > rect")["right"]
    assert inside["right"] < edge < outside["left"]
    assert inside["left"] < leaving["left"] < edge < leaving["right"]
    assert outside["width"] > 1.3 * inside["width"]

    cells = picture(f"{CARD} .hv-map-cell")
    expect(cells).to_have_text(["16", "25", "36", "49"])
    cells.nth(2).click()
    expect(picture(".hv-map-ghost .hv-map-cell")).to_have_text(["7", "1", "6", "36"])
    expect(picture(".hv-lit")).to_contain_text("multiply")
    picture(".op.created", has_text="subtract").click()
    expect(picture(".hv-picture .hv-chosen")).to_contain_text("subtract")
    assert opened.errors == []
