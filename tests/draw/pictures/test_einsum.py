from itertools import groupby
from string import ascii_letters

import pytest

import hlo_viz as viz
from tests.support.pictures import Drawn


def einsum(equation, lhs, rhs, result, **options):
    lhs, rhs, result = (f"tensor<{sizes}f32>" for sizes in (lhs, rhs, result))
    text = f"""func.func @main(%l: {lhs}, %r: {rhs}) -> {result} {{
      %e = "stablehlo.einsum"(%l, %r) {{einsum_config = "{equation}"}} : ({lhs}, {rhs}) -> {result}
      return %e : {result}
    }}"""
    return Drawn(text, **options)


def tiles(drawn, time=1):
    """Each as its y, its x and itself, in reading order."""
    found = [group for group in drawn.tree(time).iter("g") if group.find("title") is not None]
    places = [[float(n) for n in tile.get("transform")[10:].split(")")[0].split()] for tile in found]
    return sorted(((y, x, tile) for (x, y), tile in zip(places, found, strict=True)), key=lambda t: t[:2])


def rows(drawn, time=1):
    by_row = groupby(tiles(drawn, time), key=lambda each: each[0])
    return ["".join(tile.findtext("text") for *_, tile in row) for _, row in by_row]


def titles(drawn):
    return {tile.findtext("title") for *_, tile in tiles(drawn)}


def equation_of(drawn):
    return "".join(word.text for word in drawn.words() if word.baseline < 30)


def test_a_label_keeps_its_role_through_the_dot_and_the_transpose():
    drawn = einsum("bij,bjk->kbi", "2x3x4x", "2x4x5x", "5x2x3x")
    assert (rows(drawn, 0), rows(drawn)) == (["bijbjk"], ["bijbjk", "bikΣ", "kbi"])
    assert "batching dims | [0] × [0] | contracting dims | [2] × [1]" in drawn.text()
    assert "permutation | [2,0,1]" in drawn.text()
    assert titles(drawn) == {
        "b: batch, of size 2",
        "i: free, of size 3",
        "j: contracting, of size 4",
        "k: free, of size 5",
    }
    assert (equation_of(drawn), drawn.picture.notes) == ("bij,bjk→kbi", [])


def test_a_label_that_one_operand_has_alone_is_summed_before_the_dot():
    drawn = einsum("xij,jyk->ik", "7x2x3x", "3x6x?x", "2x?x")
    assert rows(drawn) == ["xijjyk", "ijjkΣΣ", "ikΣ"] and "contracting dims | [1] × [0]" in drawn.text()
    assert {"x: summed, of size 7", "y: summed, of size 6", "k: free, of size ?"} < titles(drawn)


@pytest.mark.parametrize(("equation", "result"), [("ij,ji->", ""), ("ij,ji->ij", "3x3x")])
def test_the_buggy_pass_shows_the_pairs_that_it_really_made(equation, result):
    right, wrong = (
        einsum(equation, "3x3x", "3x3x", result, passes=[passes.einsum_to_dot_general()])
        for passes in (viz.passes, viz.passes.buggy)
    )
    assert "≠" not in right.text() and "pairs" not in right.text()
    assert rows(wrong)[1] == "i≠jj≠i" and "pairs i with j" in wrong.text()
    wrong.assert_legible()


def test_an_implicit_result_is_spelled_out_with_its_ellipsis():
    drawn = einsum("...kj,...ji", "6x7x2x3x", "6x7x3x4x", "6x7x4x2x")
    assert (equation_of(drawn), rows(drawn)[-1]) == ("...kj,...ji→...ik", "…0…1ik")


def test_two_scalars_have_no_tiles():
    drawn = einsum(",->", "", "", "")
    assert not tiles(drawn) and drawn.text().count("scalar") == 3


@pytest.mark.parametrize(
    "equation",
    [
        "abcdef,defghi->ihgcba",
        "bxij,bjyk->kib",
        "abcdefghijklmnop,ponmlkjihgfedcba->acegikmo",
        "abcdefghijkl,lkjihgmnop->pmhga",
        "abcdefghijklmnop,->ponmlkjihgfedcba",
    ],
)
@pytest.mark.parametrize("buggy", [False, True])
def test_a_long_equation_is_drawn_whole(equation, buggy):
    drawn = Drawn(viz.EinsumLab(equation=equation, sizes={}, buggy=buggy))
    assert rows(drawn)[0] == equation.split("->")[0].replace(",", "")
    assert equation_of(drawn) == equation.replace("->", "→")
    drawn.assert_legible()


def test_more_labels_than_fit_are_left_out_with_a_note():
    drawn = einsum(f"{ascii_letters},{ascii_letters}->{ascii_letters[::-1]}", *["1x" * 52] * 3)
    assert drawn.picture.notes[0] == "Drawn: the first 16 of 52 labels."
    drawn.assert_legible()
