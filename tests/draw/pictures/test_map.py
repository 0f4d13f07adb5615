import numpy as np
import pytest

import hlo_viz as viz
from tests.support.pictures import Drawn

NEGATE = """%y = "{0}.negate"(%x) : (tensor<i32>) -> tensor<i32>
    "{0}.return"(%y) : (tensor<i32>) -> ()"""


def mapping(sizes, body=NEGATE, dialect="stablehlo"):
    whole, dims = f"tensor<{sizes}i32>", ", ".join(map(str, range(sizes.count("x"))))
    dimensions = f"array<i64: {dims}>" if dims else "array<i64>"
    return f"""func.func @main(%a: {whole}) -> {whole} {{
      %r = "{dialect}.map"(%a) ({{
      ^bb0(%x: tensor<i32>):
        {body.format(dialect)}
      }}) {{dimensions = {dimensions}}} : ({whole}) -> {whole}
      return %r : {whole}
    }}"""


def cards(drawn, time=1, **choices):
    """The words of each card, top down: those in the region, and those outside."""
    inside, outside = [], []
    for card in drawn.tree(time, **choices).findall("g/g/g"):
        if card.find("rect") is not None:
            texts = card.iter("text")
            title, *cells, type = (
                "".join(part.text or "" for part in (text, *text.findall("tspan"))) for text in texts
            )
            side = inside if card.get("transform").startswith("translate(8 ") else outside
            side.append((title, [cell for cell in reversed(cells) if cell != "…"], type))
    return inside, outside


def test_each_scalar_stands_beside_the_tensor_that_replaced_it():
    drawn = Drawn(viz.example("map_broadcast"), [-2, 1, -4, 3], 0.5)
    inside, outside = cards(drawn)
    assert [values for _, values, _ in outside] == [
        ["-2", "1", "-4", "3"],
        ["0"] * 4,
        ["0.5"] * 4,
        ["false", "true", "false", "true"],
        ["-1", "0.5", "-2", "1.5"],
        ["-1", "1", "-2", "3"],
    ]
    assert inside[4] == ("%leak = multiply %x, %slope", ["-1"], "tensor<f32>")
    assert outside[4][2] == "tensor<4xf32>"
    for element in range(4):
        scalars = [values for _, values, _ in cards(drawn, element=element)[0]]
        assert scalars == [[values[element]] for _, values, _ in outside]
    drawn.assert_legible()


def test_the_broadcasts_leave_before_the_lifted_ops():
    drawn = Drawn(viz.example("map_broadcast"), [-2, 1, -4, 3], 0.5)
    assert [len(cards(drawn, time)[1]) for time in (0, 0.333, 0.667)] == [0, 3, 6]


@pytest.mark.parametrize("sizes", ["500x3x", "?x3x"])
def test_a_large_map_shows_its_first_elements_and_says_so(sizes):
    drawn = Drawn(mapping(sizes), np.arange(1500, dtype="i4").reshape(500, 3))
    assert "at a time: [1, 0]" in drawn.text(element=3)
    assert cards(drawn)[1][1][1:] == (["0", "-1", "-2", "-3"], f"tensor<{sizes}i32>")
    assert drawn.picture.notes == ["Drawn: the first 4 of 1,500 elements."]
    drawn.assert_legible()


@pytest.mark.parametrize(("sizes", "array", "values"), [("", 7, ["-7"]), ("0x", [], [])])
def test_a_map_of_one_element_or_none(sizes, array, values):
    assert cards(Drawn(mapping(sizes), array))[1][1][1] == values


def test_long_numbers_get_wider_cells_and_stay_apart():
    drawn = Drawn(mapping("4x").replace("i32", "f64"), [1.000000001, 1.000000002, 3, 4])
    assert cards(drawn)[1][1][1] == ["-1.000000001", "-1.000000002"]
    drawn.assert_legible()


def test_a_long_body_is_drawn_in_tabs():
    chain = "\n".join(f"%v{n + 1} = stablehlo.negate %v{n} : tensor<i32>" for n in range(30))
    text = mapping("2x", f"{chain}\nstablehlo.return %v30 : tensor<i32>").replace("%x:", "%v0:")
    drawn = Drawn(text, [8, 9])
    assert drawn.picture.notes == ["Drawn: 24 of 31 values."]
    assert cards(drawn, page=2)[0][-1][:2] == ("%v23 = negate %v22", ["-8"])
    drawn.assert_legible(page=2)


def test_a_map_in_mhlo():
    text = mapping("2x", dialect="mhlo").replace("array<i64: 0>", "dense<0> : tensor<1xi64>")
    drawn = Drawn(text, [8, 9])
    assert "mhlo.map" in drawn.text() and cards(drawn)[1][1][1] == ["-8", "-9"]


def test_a_body_that_only_returns_its_argument_has_that_one_row():
    drawn = Drawn(mapping("2x", "stablehlo.return %x : tensor<i32>"), [8, 9])
    assert cards(drawn)[1] == [("%a", ["8", "9"], "tensor<2xi32>")]


def test_a_map_that_no_run_reaches_is_drawn_without_values():
    drawn = Drawn(mapping("2x").replace("@main", "@other") + "func.func @main() { return }")
    assert [values for _, values, _ in cards(drawn)[1]] == [[], []]
    assert (drawn.picture.notes, drawn.input) == (["No values. This input does not reach this op."], None)
