from playwright.sync_api import expect

from tests.support.picture_page import PicturePage


def test_the_tiles_travel_and_follow_what_is_typed(notebook):
    opened = notebook(['import hlo_viz as viz\nlab = viz.EinsumLab(equation="ij,jk->ki")\nlab'])
    picture = PicturePage(opened.page)
    # Tiles 0 to 3 are the operands', 4 the sum, 5 and 6 the dot's, and 7 and 8 the transpose's.
    dot_i, dot_k, last_k = (picture.box(f'[data-tile="{n}"] .hv-einsum-outline') for n in (5, 6, 7))
    assert dot_i["cx"] < dot_k["cx"] and last_k["cx"] < dot_k["cx"]
    picture.scrub(0.48)
    moving = picture.box('[data-travels-to="7"] .hv-einsum-outline')
    assert last_k["cx"] < moving["cx"] < dot_k["cx"] and dot_k["cy"] < moving["cy"] < last_k["cy"]
    expect(picture('[data-tile="7"]')).to_be_hidden()
    expect(picture(".hv-einsum-dims")).to_have_text(["[] × []", "[1] × [0]", "[1,0]"])

    colours = picture('.hv-einsum-equation [data-label="j"], [data-tile][data-label="j"] .hv-einsum-letter')
    found = "all => all.map(e => getComputedStyle(e)[e instanceof SVGElement ? 'fill' : 'color'])"
    (contracting,) = set(colours.evaluate_all(found))
    assert picture('.hv-einsum-equation [data-label="i"]').evaluate_all(found)[0] != contracting

    picture.type("equation", "ij,ji-")
    expect(picture(".hv-controls .hv-problem")).to_contain_text("'-' at position 6")
    expect(picture(".hv-einsum-equation")).to_have_text("ij,jk→ki")
    picture.type("equation", "ij,ji->")
    expect(picture(".hv-controls .hv-problem")).to_be_hidden()
    opened.execute("lab.sizes, lab.buggy = {'i': 3, 'j': 3}, True")
    expect(picture("[data-control=sizes] input")).to_have_value("i=3 j=3")
    expect(picture(".hv-einsum-tile.hv-einsum-clash .hv-einsum-letter")).to_have_text(["i≠j", "j≠i"])
    expect(picture(".hv-verdict")).to_have_attribute("data-status", "different")
    assert opened.errors == []
