import numpy as np
import pytest
from tests.support.picture_data import picture_of

import hlo_viz as viz

NEGATE = """%y = "{0}.negate"(%x) : (tensor<i32>) -> tensor<i32>
    "{0}.return"(%y) : (tensor<i32>) -> ()"""


def mapping(sizes, body=NEGATE, dialect="stablehlo"):
    whole, dims = f"tensor<{sizes}i32>", ", ".join(map(str, range(sizes.count("x"))))
    return f"""func.func @main(%a: {whole}) -> {whole} {{
      %r = "{dialect}.map"(%a) ({{
      ^bb0(%x: tensor<i32>):
        {body.format(dialect)}
      }}) {{dimensions = array<i64{": " * bool(dims)}{dims}>}} : ({whole}) -> {whole}
      return %r : {whole}
    }}"""


def test_each_scalar_stands_beside_the_tensor_that_replaced_it():
    data = picture_of(viz.example("map_broadcast"), [-2, 1, -4, 3], 0.5)
    assert data["stages"] == ["broadcast", "lift"]
    assert [(row["kind"], row["whole"]["values"]) for row in data["rows"]] == [
        ("argument", ["-2", "1", "-4", "3"]),
        ("broadcast", ["0"] * 4),
        ("broadcast", ["0.5"] * 4),
        ("lift", ["false", "true", "false", "true"]),
        ("lift", ["-1", "0.5", "-2", "1.5"]),
        ("lift", ["-1", "1", "-2", "3"]),
    ]
    for row in data["rows"]:
        assert row["scalar"]["values"] == row["whole"]["values"]
        assert (row["scalar"]["sizes"], row["whole"]["sizes"]) == ("", "4x")
    assert data["rows"][4]["scalar"]["text"] == "%leak = multiply %x, %slope"


@pytest.mark.parametrize("sizes", ["500x3x", "?x3x"])
def test_a_large_map_shows_its_first_elements_and_says_so(sizes):
    data = picture_of(mapping(sizes), np.arange(1500, dtype="i4").reshape(500, 3))
    assert data["places"] == ["[0, 0]", "[0, 1]", "[0, 2]", "[1, 0]"]
    assert (data["rows"][1]["whole"]["values"], data["rows"][1]["whole"]["sizes"]) == (
        ["0", "-1", "-2", "-3"],
        sizes,
    )
    assert data["hasMore"] and "4 of 1,500 elements" in data["notice"]


@pytest.mark.parametrize(("sizes", "array", "values"), [("", 7, ["-7"]), ("0x", [], [])])
def test_a_map_of_one_element_or_none(sizes, array, values):
    data = picture_of(mapping(sizes), array)
    assert (data["rows"][1]["whole"]["values"], len(data["places"])) == (values, len(values))


def test_a_map_in_mhlo():
    text = mapping("2x", dialect="mhlo").replace("array<i64: 0>", "dense<0> : tensor<1xi64>")
    data = picture_of(text, [8, 9])
    assert (data["name"], data["rows"][1]["whole"]["values"]) == ("mhlo.map", ["-8", "-9"])


def test_a_body_that_only_returns_its_argument_has_that_one_row():
    data = picture_of(mapping("2x", "stablehlo.return %x : tensor<i32>"), [8, 9])
    assert [(row["whole"]["text"], row["whole"]["values"]) for row in data["rows"]] == [("%a", ["8", "9"])]


def test_a_map_that_no_run_reaches_is_drawn_without_values():
    data = picture_of(mapping("2x").replace("@main", "@other") + "func.func @main() { return }")
    assert [row["whole"]["values"] for row in data["rows"]] == [[], []]
    assert data["notice"] == "No values. No input reaches this op."
