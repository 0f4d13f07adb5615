from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.support.stepper_page import StepperPage


def box(stepper, selector, nth=0):
    return stepper(selector).nth(nth).bounding_box()


def tile(stepper, role, index, nth=0):
    return box(stepper, f'[data-role="{role}"][data-tile="{index}"] .hv-unroll-edge', nth)


def go(stepper, book, step):
    book.execute(f"lab.step = {step}")
    stepper.settle(step=step)


@pytest.fixture(scope="module")
def book(lab):
    opened = lab.open(["import hlo_viz as viz\nlab = viz.UnrollLab()\nlab"], viewport=(1400, 1200))
    yield opened
    errors = opened.errors
    opened.close()
    assert errors == []


@pytest.fixture
def stepper(book):
    book.page.mouse.move(0, 0)
    return StepperPage(book.page)


def test_tiles_split_at_the_fork_and_come_together_at_the_join(stepper, book):
    go(stepper, book, 0)
    stepper.scrub(0.15)
    home, flying = tile(stepper, "part", 1), tile(stepper, "forked", 1)
    expect(stepper('[data-role="clone"]').first).to_be_hidden()
    stepper.scrub(0.5)
    assert home["y"] + 10 < flying["y"] < tile(stepper, "forked", 1)["y"] - 10
    lanes = [tile(stepper, "computed", index) for index in range(4)]
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(lanes))

    stepper.scrub(0.66)
    flying = tile(stepper, "gathered", 2)
    stepper.scrub(1)
    first, right, below = (tile(stepper, "gathered", index) for index in range(3))
    assert lanes[2]["y"] + 10 < flying["y"] < below["y"] - 10
    assert (right["x"], right["y"]) == pytest.approx((first["x"] + first["width"], first["y"]), abs=3)
    assert (below["x"], below["y"]) == pytest.approx((first["x"], first["y"] + first["height"]), abs=3)


def test_a_fork_meets_a_join_and_the_vector_between_them_goes(stepper, book):
    go(stepper, book, 2)
    gaps = []
    for progress in (0, 0.25, 1):
        stepper.scrub(progress)
        join, fork = box(stepper, '[data-role="join"]'), box(stepper, '[data-role="fork"]')
        gaps.append(fork["y"] - join["y"] - join["height"])
    assert gaps[0] - 20 > gaps[1] > 20 > abs(gaps[2])
    expect(stepper(".hv-unroll-whole")).to_be_hidden()
    assert all(wire.bounding_box()["width"] < 15 for wire in stepper('[data-role="wire"]').all())


def test_pointing_at_a_tile_and_selecting_an_op_light_each_other(stepper, book):
    go(stepper, book, 6)
    stepper.scrub(1)
    stepper('[data-role="gathered"][data-tile="3"]').hover()
    expect(stepper(".hv-unroll-facts span")).to_have_text(
        ["tile 3", "coordinates [1, 1]", "offset [2, 3]", "= [1, 1] × [2, 3]"]
    )
    for name, count in {"extract_strided_slice": 2, "subf": 1, "absf": 1, "insert_strided_slice": 1}.items():
        expect(stepper(".hv-lit").filter(has_text=name)).to_have_count(count)
    expect(stepper(".hv-lit").filter(has_text="offsets [2, 3]")).to_have_count(3)

    stepper(".op.created").filter(has_text="offsets [0, 3]").click()
    expect(stepper(".hv-unroll-facts")).to_contain_text("tile 1")
    expect(stepper('[data-role="insert"]:not(.hv-unroll-dim)')).to_have_attribute("data-tile", "1")
    stepper.press("Escape")


def test_the_controls_bring_out_the_bug(stepper, book):
    go(stepper, book, 0)
    stepper("[data-control=shape] input").fill("8")
    expect(stepper(".hv-controls .hv-problem")).to_contain_text("more dimensions")
    stepper("[data-control=tile] input").fill("4")
    expect(stepper(".hv-unroll-facts")).to_have_text("8 in tiles of 4: 2 tiles")
    stepper("[data-control=buggy] input").check()
    expect(stepper(".hv-unroll-verdict")).to_contain_text("2 elements in overlapping tiles")
    expect(stepper(".hv-verdict")).to_contain_text("different")
    stepper.scrub(1)
    first, second = tile(stepper, "cut", 0), tile(stepper, "cut", 1)
    overlap, missing = box(stepper, ".hv-unroll-overlap rect"), box(stepper, ".hv-unroll-missing rect")
    assert second["x"] == pytest.approx(first["x"] + first["width"] / 2, abs=3)
    assert overlap["x"] == pytest.approx(second["x"], abs=8)
    assert missing["x"] == pytest.approx(second["x"] + second["width"], abs=12)
    book.execute("lab.buggy, lab.shape, lab.tile = False, (4, 6), (2, 3)")
    expect(stepper(".hv-unroll-facts")).to_have_text("4×6 in tiles of 2×3: 4 tiles")
