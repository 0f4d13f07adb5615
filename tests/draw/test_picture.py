import re

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.marks.elements import animation
from tests.support.pictures import Drawn

NEGATION = """func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = stablehlo.negate %x : tensor<2xi32>
  return %y : tensor<2xi32> }"""


def pictured(draw, *arrays):
    @viz.pattern("stablehlo.negate", picture=draw)
    def subtract_from_zero(op, b):
        zero = b.constant(0, op.result.type)
        return b.op("stablehlo.subtract", [zero, *op.operands], op.result.type, role="difference")

    return Drawn(NEGATION, *arrays, passes=[subtract_from_zero])


def test_numbers_blend_and_text_jumps():
    picture = viz.Picture()
    picture.group(x=10).to(0, 0.5, x=30).to(0.5, 1, y=np.float32(8)).path("M0 0L4 4").to(0, 1, d="M2 0L4 -4")
    picture.text(0, 0, "old").at(0.5, text="new", fill="created")
    assert "translate(20 0)" in picture.markup(0.25)
    assert "translate(30 4)" in picture.markup(0.75)
    assert 'd="M1 0L4 0"' in picture.markup(0.5)
    assert ">old<" in picture.markup(0.5)
    assert 'fill="var(--hv-created)">new<' in picture.markup(0.51)


def test_choices_show_dim_and_compute():
    picture = viz.Picture()
    picture.choice("tile", range(2), ops=[[7], [8]])
    picture.choice("row", range(10**9), 3, control="number")
    picture.text(0, 0, "none", when={"tile": None})
    picture.text(0, 0, "first", key={"tile": 0})
    picture.text(0, 0, "").follow("text", "offset {}", (1, {"row": 32}))
    assert re.findall(">([^<]+)<", picture.markup(1)) == ["none", "first", "offset 97"]
    chosen = picture.markup(1, {"tile": 1, "row": 10**8})
    assert re.findall(">([^<]+)<", chosen) == ["first", "offset 3200000001"]
    assert '<g opacity="0.2"><text' in chosen
    assert picture.lit_at(1, picture.chosen({"tile": 1, "row": -4})) == [8]


def test_users_text_stays_text():
    picture = viz.Picture()
    picture.text(0, 0, "<b>", title='"><i>').at(0.5, text="<u>")
    for markup in (picture.markup(0), picture.markup(1), animation([picture])["markup"]):
        assert not re.search("<[biu]>", markup)


def test_a_printed_matrix_is_one_line():
    picture = viz.Picture()
    picture.text(0, 0, str(np.eye(2, dtype=int)))
    assert ">[[1 0]  [0 1]]<" in picture.markup(0)


def test_a_tooltip_keeps_its_lines():
    picture = viz.Picture()
    picture.rect(0, 0, 1, 1, title="first <line>\nsecond line")
    assert "<title>first &lt;line&gt;&#10;second line</title>" in picture.markup(0)


def test_a_picture_finds_its_ops_by_role_and_their_values_in_the_run():
    def draw(step, run):
        picture = viz.Picture()
        picture.text(300, 200, str(run.value(step.roles["difference"][0].result)))
        return picture

    drawn = pictured(draw, np.int32([4, -5]))
    assert (drawn.text(), drawn.input) == ("[-4  5]", 0)
    drawn.assert_legible()


def blue(step, run):
    viz.Picture().rect(0, 0, 1, 1, fill="blue")


def undeclared(step, run):
    picture = viz.Picture()
    picture.rect(0, 0, 1, 1, when={"tab": 1})
    return picture


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        ("tiles", "there is no picture 'tiles'"),
        (lambda step, run: None, "must return a viz.Picture"),
        (lambda step, run: step.roles["sum"], r"line \d+ of <lambda>: KeyError"),
        (blue, "'blue' is not a colour"),
        (undeclared, "the choice 'tab'"),
    ],
)
def test_a_mistake_in_a_picture_is_named(draw, message):
    with pytest.raises(viz.HloVizError, match=message):
        pictured(draw)
