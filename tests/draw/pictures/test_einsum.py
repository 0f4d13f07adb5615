import pytest
from tests.support.picture_data import picture_of

import hlo_viz as viz


def einsum(equation, lhs, rhs, result, **options):
    lhs, rhs, result = (f"tensor<{sizes}f32>" for sizes in (lhs, rhs, result))
    text = f"""func.func @main(%l: {lhs}, %r: {rhs}) -> {result} {{
      %e = "stablehlo.einsum"(%l, %r) {{einsum_config = "{equation}"}} : ({lhs}, {rhs}) -> {result}
      return %e : {result}
    }}"""
    return picture_of(text, **options)


def labels(data, numbers):
    return "".join(data["tiles"][number]["label"] for number in numbers)


def flow(data):
    """For each op, the labels of its values and those that it sums over."""
    return [
        (level["name"], [labels(data, v["tiles"]) for v in level["values"]], labels(data, level["sums"]))
        for level in data["levels"]
    ]


def numbers(level):
    return [[[each["dim"] for each in dims] for dims in entry["lists"]] for entry in level["attributes"]]


def test_a_label_keeps_its_role_through_the_dot_and_the_transpose():
    data = einsum("bij,bjk->kbi", "2x3x4x", "2x4x5x", "5x2x3x")
    assert flow(data) == [
        ("einsum", ["bij", "bjk"], ""),
        ("dot_general", ["bik"], "j"),
        ("transpose", ["kbi"], ""),
    ]
    assert numbers(data["levels"][1]) == [[[0], [0]], [[2], [1]]]
    assert numbers(data["levels"][2]) == [[[2, 0, 1]]]
    roles = {("b", "batch"), ("i", "free"), ("j", "contracting"), ("k", "free")}
    assert {(each["label"], each["role"]) for each in data["tiles"]} == roles
    assert {(each["label"], each["role"]) for term in data["terms"] for each in term} == roles
    assert data["problems"] == []


def test_a_label_that_one_operand_has_alone_is_summed_before_the_dot():
    data = einsum("xij,jyk->ik", "7x2x3x", "3x6x?x", "2x?x")
    assert flow(data)[1:] == [("reduce", ["ij", "jk"], "xy"), ("dot_general", ["ik"], "j")]
    assert numbers(data["levels"][2])[1] == [[1], [0]]
    assert {tile["label"]: tile["size"] for tile in data["tiles"]} == {
        "x": 7,
        "i": 2,
        "j": 3,
        "y": 6,
        "k": None,
    }
    assert {tile["role"] for tile in data["tiles"] if tile["label"] in "xy"} == {"summed"}


@pytest.mark.parametrize(("equation", "result"), [("ij,ji->", ""), ("ij,ji->ij", "3x3x")])
def test_the_buggy_pass_shows_the_pairs_that_it_really_made(equation, result):
    right, wrong = (
        einsum(equation, "3x3x", "3x3x", result, passes=[passes.einsum_to_dot_general()])
        for passes in (viz.passes, viz.passes.buggy)
    )
    pairs = [[labels(d, t["sources"]) for t in d["tiles"] if len(t["sources"]) == 2] for d in (right, wrong)]
    assert pairs == [["ii", "jj"], ["ij", "ji"]]
    assert right["problems"] == [] and "pairs i with j" in wrong["problems"][0]


def test_an_implicit_result_is_spelled_out_with_its_ellipsis():
    data = einsum("...kj,...ji", "6x7x2x3x", "6x7x3x4x", "6x7x4x2x")
    assert [each["label"] for each in data["terms"][2]] == ["...", "i", "k"]
    assert flow(data)[-1] == ("transpose", ["…0…1ik"], "")


def test_two_scalars_have_no_tiles():
    assert flow(einsum(",->", "", "", "")) == [("einsum", ["", ""], ""), ("dot_general", [""], "")]
