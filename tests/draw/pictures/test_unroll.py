import json
import re

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.marks.elements import animation
from tests.support.pictures import Drawn


def sum_of(shape, element="f32", op="arith.addf"):
    type = f"vector<{'x'.join(map(str, shape))}x{element}>"
    return viz.parse(f"""func.func @main(%a: {type}, %b: {type}) -> {type} {{
      %s = {op} %a, %b : {type}
      return %s : {type}
    }}""")


def pictures(module, unroll, *arrays):
    """The first picture of each pattern."""
    trace = viz.trace(module, unroll)
    firsts = {step.pattern: step.index for step in reversed(trace)}
    return {pattern: Drawn(trace, *arrays, step=index) for pattern, index in firsts.items()}


def cells(drawn, time=1, tile=0):
    """The numbers in cells, in the order of drawing: each vector's, then each tile's."""
    texts = (text for text in drawn.tree(time, tile=tile).iter("text") if not text.get("fill"))
    return [text.text for text in texts if re.fullmatch(r"[-\d.e+]+|nan|inf|T|F", text.text or "")]


def spelt(*arrays):
    return [str(int(number)) for array in arrays for number in np.ravel(array)]


@pytest.mark.parametrize(("shape", "tile"), [((8,), (4,)), ((4, 6), (2, 3)), ((2, 2, 4), (1, 2, 2))])
def test_each_tile_holds_the_numbers_at_its_offset(shape, tile):
    a = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    made = pictures(sum_of(shape), viz.passes.unroll_vectors(tile), a, 2 * a)
    places = list(np.ndindex(*np.floor_divide(shape, tile)))
    offsets = [np.multiply(place, tile).tolist() for place in places]
    tiles = np.array([a[tuple(map(slice, offset, np.add(offset, tile)))] for offset in offsets])
    assert cells(made["unroll"]) == spelt(a, 2 * a, 3 * a, tiles, 2 * tiles, 3 * tiles)
    assert cells(made["fork_to_slices"]) == spelt(a, tiles)
    assert cells(made["join_to_inserts"]) == spelt(3 * a, 3 * tiles)
    assert cells(made["join_to_inserts"], 0.3) == spelt(0 * a, 3 * tiles)
    for n, (place, offset) in enumerate(zip(places, offsets, strict=True)):
        assert f"tile {n} at {list(place)}: offset {offset} =" in made["unroll"].text(tile=n)


def test_tiles_fly_from_the_vector_to_their_lanes():
    a = np.arange(10, 18, dtype=np.float32)
    drawn = pictures(sum_of([8]), viz.passes.unroll_vectors(4), a, 3 * a)["unroll"]
    home, flying, landed = (max(w.baseline for w in drawn.words(t) if w.text == "17") for t in (0, 0.2, 1))
    assert home + 10 < flying < landed - 10
    assert "fork" in drawn.text(0.1) and "addf |" not in drawn.text(0.1).replace("arith.addf", "")


def test_the_bug_shows_in_offsets_numbers_and_coverage():
    a = np.arange(8, dtype=np.float32)
    made = pictures(sum_of([8]), viz.passes.buggy.unroll_vectors(4), a, a)
    for pattern in ("fork_to_slices", "join_to_inserts"):
        assert "offset [2], should be [1] × [4] = [4]" in made[pattern].text(tile=1)
        assert "2 elements in overlapping tiles. Crossed: 2 elements in no tile" in made[pattern].text()
    assert [cells(made["fork_to_slices"], time)[-4:] for time in (0, 1)] == [list("4567"), list("2345")]
    assert cells(made["join_to_inserts"])[:8] == spelt([0, 2, 4, 6, 8, 10, 0, 0])
    assert "Crossed" not in made["unroll"].text()


def test_a_slice_out_of_bounds_is_drawn_without_numbers():
    drawn = pictures(sum_of([6, 4]), viz.passes.buggy.unroll_vectors((2, 4)))["fork_to_slices"]
    assert all(part in drawn.text() for part in ("[3, 0]", "[6, 0]", "outside", "1 tile out of bounds"))
    assert len(cells(drawn)) == 24
    assert drawn.picture.notes == ["The program can't be run after this step."]


def test_a_tile_leads_to_its_slices_clones_and_insert():
    trace = viz.trace(viz.example("unroll"))
    ops, drawn = {op.id: op for op in trace.result.walk()}, Drawn(trace, step=len(trace) - 1)
    for tile, offset in enumerate([(0, 0), (0, 2), (2, 0), (2, 2)]):
        lane = [ops[id] for id in drawn.picture.lit_at(1, {"tile": tile}) if id in ops]
        assert sorted(op.short_name for op in lane) == [
            *("absf", "addf", "extract_strided_slice", "extract_strided_slice", "insert_strided_slice")
        ]
        assert {op.ints("offsets") for op in lane if op.dialect == "vector"} == {offset}
        assert re.search(r"slice %\w+, %\w+ → clone %\w+, %\w+ → insert %\w+", drawn.text(tile=tile))


@pytest.mark.parametrize(("returned", "is_used"), [("%z, %z", False), ("%y, %z", True)])
def test_a_cancel_tells_whether_the_join_is_still_used(returned, is_used):
    module = viz.parse(f"""func.func @main(%x: vector<4xf32>) -> (vector<4xf32>, vector<4xf32>) {{
      %y = arith.negf %x : vector<4xf32>
      %z = math.absf %y : vector<4xf32>
      return {returned} : vector<4xf32>, vector<4xf32>
    }}""")
    made = pictures(module, viz.passes.unroll_vectors(2), np.float32([1, 2, 3, 4]))
    drawn = made["cancel_fork_of_join"]
    assert ("stays" in drawn.picture.notes[0]) == is_used == ("erase_dead_join" not in made)
    assert [cells(drawn, time) for time in (0, 1)] == [["-1", "-2", "-3", "-4"] * n for n in (3, 2)]
    assert drawn.text().count("negf") == drawn.text().count("absf") == 2


def test_a_dead_fork_has_tiles_that_go_nowhere():
    module = viz.parse("""func.func @main(%x: vector<4xi32>) -> vector<4xi32> {
      %t:2 = "__fake_fork__"(%x) {__unroll__ = [2]} : (vector<4xi32>) -> (vector<2xi32>, vector<2xi32>)
      return %x : vector<4xi32>
    }""")
    drawn = pictures(module, viz.passes.unroll_vectors(2), np.int32([1, 2, 3, 4]))["erase_dead_fork"]
    assert [cells(drawn, time) for time in (0, 1)] == [list("12341234"), list("1234")]
    assert "nothing uses its tiles" in drawn.text()
    drawn.assert_legible(0)


def test_a_fork_that_makes_no_sense_gives_its_reason():
    module = viz.parse("""func.func @main(%x: vector<4xi32>) {
      %t = "__fake_fork__"(%x) {__unroll__ = [3]} : (vector<4xi32>) -> vector<2xi32>
      return
    }""")
    with pytest.raises(viz.HloVizError, match="does not divide"):
        pictures(module, viz.passes.unroll_vectors(2))


def test_a_scalar_operand_is_not_forked():
    module = viz.parse("""func.func @main(%c: i1, %a: vector<4xf32>, %b: vector<4xf32>) -> vector<4xf32> {
      %y = arith.select %c, %a, %b : vector<4xf32>
      return %y : vector<4xf32>
    }""")
    drawn = pictures(module, viz.passes.unroll_vectors(2))["unroll"]
    names = [re.findall(r"%\w+", drawn.text(time)) for time in (0, 1)]
    assert names == [["%a", "%b", "%y"], ["%a", "%b", "%y_joined"]]
    assert drawn.picture.notes == ["%c serves every tile."]


def test_each_result_has_its_join():
    module = viz.parse("""func.func @main(%a: vector<4xi8>) -> (vector<4xi8>, vector<4xi1>) {
      %sum, %carry = arith.addui_extended %a, %a : vector<4xi8>, vector<4xi1>
      return %sum, %carry : vector<4xi8>, vector<4xi1>
    }""")
    drawn = pictures(module, viz.passes.unroll_vectors(2), np.int8([1, 2, -1, 4]))["unroll"]
    assert cells(drawn, 0)[-8:] == ["2", "4", "-2", "8", *"FFTF"]
    drawn.assert_legible()


@pytest.mark.parametrize("texts", [["nan", "inf", "0.13", "12345"], ["100.25", "100.21", "100.24", "1"]])
def test_numbers_are_told_apart(texts):
    a = np.float32(texts)
    assert cells(pictures(sum_of([4]), viz.passes.unroll_vectors(2), a, a)["fork_to_slices"])[:4] == texts


def test_a_type_that_numpy_lacks_is_drawn_without_numbers():
    drawn = pictures(sum_of([4], "f80", "arith.addf"), viz.passes.unroll_vectors(2))["unroll"]
    assert (cells(drawn), len(drawn.picture.notes), drawn.input) == ([], 1, None)


def test_a_tile_too_large_for_its_lane_is_listed_when_followed():
    a = np.arange(256, dtype=np.float32).reshape(16, 16) % 50
    drawn = Drawn(sum_of([16, 16]), a, 0 * a, passes=[viz.passes.unroll_vectors((8, 8))])
    assert all(" ".join(f"{n:2.0f}" for n in row) in drawn.text(tile=3) for row in a[8:, 8:])


def test_a_vast_vector_is_a_summary():
    trace = viz.trace(sum_of([2**20, 2**20]), viz.passes.unroll_vectors((2**16, 2**15)))
    drawn = Drawn(trace, step=len(trace) - 1)
    assert "tile 511 at [15, 31]" in drawn.text(tile=127)
    assert drawn.picture.notes == [
        "128 of 512 tiles are coloured.",
        "The vector is too large to show its numbers.",
    ]
    assert len(json.dumps(animation([drawn.picture]))) < 200_000
    drawn.assert_legible()


@pytest.mark.parametrize(
    ("shape", "tile", "buggy"),
    [
        ((4, 6), (2, 3), False),
        ((4, 6), (2, 3), True),
        ((6, 4), (2, 4), True),
        ((8, 8), (2, 2), False),
        ((16, 16), (8, 8), False),
        ((64,), (1,), False),
        ((64, 1), (32, 1), False),
        ((2, 4, 4), (1, 2, 2), True),
        ((2, 3, 4, 4), (2, 1, 2, 4), False),
        ((2,) * 10, (1, 1, *(2,) * 8), False),
    ],
)
def test_every_step_is_legible(shape, tile, buggy):
    lab = viz.UnrollLab(shape, tile, buggy=buggy)
    for index in {step.pattern: step.index for step in reversed(lab.trace)}.values():
        drawn = Drawn(lab.trace, step=index)
        drawn.assert_legible(0)
        drawn.assert_legible(1)
        drawn.assert_legible(1, tile=1)


def test_three_operands_with_long_names_are_legible():
    name, type = "%a_rather_long_name_for_a_vector", "vector<4x6xf32>"
    text = f"""func.func @main({name}: {type}) -> {type} {{
      {name}_too = math.fma {name}, {name}, {name} : {type}
      return {name}_too : {type} }}"""
    for drawn in pictures(viz.parse(text), viz.passes.unroll_vectors((2, 3))).values():
        drawn.assert_legible()
