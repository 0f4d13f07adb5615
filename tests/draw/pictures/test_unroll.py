import json

import numpy as np
import pytest
from hlo_viz.widgets.narrator import Narrator

import hlo_viz as viz
from hlo_viz.draw.pictures.unroll import MAX_TILES


def sum_of(shape, element="f32", op="arith.addf"):
    type = f"vector<{'x'.join(map(str, shape))}x{element}>"
    return viz.parse(f"""func.func @main(%a: {type}, %b: {type}) -> {type} {{
      %s = {op} %a, %b : {type}
      return %s : {type}
    }}""")


def pictures(module, unroll, *arrays):
    """The first picture of each pattern."""
    narrator = Narrator(viz.trace(module, unroll), arrays)
    made = {step.pattern: narrator.picture(step.index) for step in reversed(narrator.trace)}
    return json.loads(json.dumps(made, allow_nan=False))


def numbers(cells, shape):
    return np.array(cells, float).reshape(shape)


@pytest.mark.parametrize(("shape", "tile"), [((8,), (4,)), ((4, 6), (2, 3)), ((2, 4, 4), (1, 2, 2))])
def test_each_tile_holds_the_numbers_at_its_offset(shape, tile):
    a = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    made = pictures(sum_of(shape), viz.passes.unroll_vectors(tile), a, 2 * a)
    for pattern, side, whole in [
        ("unroll", "forks", a),
        ("unroll", "joins", 3 * a),
        ("fork_to_slices", "forks", a),
        ("join_to_inserts", "joins", 3 * a),
    ]:
        picture, vector = made[pattern], made[pattern][side][0]
        assert (numbers(vector["cells"], shape) == whole).all()
        for n, (each, cells) in enumerate(zip(picture["tiles"], vector["tilesAfter"], strict=True)):
            assert each["coordinates"] == list(np.unravel_index(n, np.floor_divide(shape, tile)))
            assert each["offset"] == each["home"] == list(np.multiply(each["coordinates"], tile))
            window = tuple(slice(at, at + size) for at, size in zip(each["offset"], tile, strict=True))
            assert (numbers(cells, tile) == whole[window]).all()
    assert not numbers(made["join_to_inserts"]["joins"][0]["zeros"], shape).any()


def test_the_bug_shows_in_offsets_numbers_and_coverage():
    a = np.arange(8, dtype=np.float32)
    made = pictures(sum_of([8]), viz.passes.buggy.unroll_vectors(4), a, a)
    for pattern in ("fork_to_slices", "join_to_inserts"):
        assert [(tile["home"], tile["offset"]) for tile in made[pattern]["tiles"]] == [([0], [0]), ([4], [2])]
        assert made[pattern]["coverage"]["overlapping"]["boxes"] == [{"start": [2], "size": [2]}]
        assert made[pattern]["coverage"]["missing"]["boxes"] == [{"start": [6], "size": [2]}]
    (sliced,) = made["fork_to_slices"]["forks"]
    assert (sliced["tilesBefore"][1], sliced["tilesAfter"][1]) == (list("4567"), list("2345"))
    assert made["unroll"]["coverage"]["missing"]["elements"] == 0


def test_a_slice_out_of_bounds_is_drawn_without_numbers():
    picture = pictures(sum_of([6, 4]), viz.passes.buggy.unroll_vectors((2, 4)))["fork_to_slices"]
    assert [tile["offset"] for tile in picture["tiles"]] == [[0, 0], [3, 0], [6, 0]]
    assert picture["coverage"]["tilesOutside"] == 1
    assert picture["forks"][0]["tilesAfter"] == [None] * 3
    assert picture["remarks"] == ["The program can't be run after this step."]


def test_a_tile_leads_to_its_slices_clones_and_insert():
    trace = viz.trace(viz.example("unroll"))
    ops = {op.id: op for op in trace.result.walk()}
    for tile in Narrator(trace).picture(len(trace) - 1)["tiles"]:
        lane = [ops[id] for id in tile["ops"] if id in ops]
        assert sorted(op.short_name for op in lane) == [
            *("absf", "addf", "extract_strided_slice", "extract_strided_slice", "insert_strided_slice")
        ]
        assert {op.ints("offsets") for op in lane if op.dialect == "vector"} == {tile["offset"]}
        assert [len(tile[kind]) for kind in ("slices", "clones", "inserts")] == [2, 2, 1]


@pytest.mark.parametrize(("returned", "is_used"), [("%z, %z", False), ("%y, %z", True)])
def test_a_cancel_tells_whether_the_join_is_still_used(returned, is_used):
    module = viz.parse(f"""func.func @main(%x: vector<4xf32>) -> (vector<4xf32>, vector<4xf32>) {{
      %y = arith.negf %x : vector<4xf32>
      %z = math.absf %y : vector<4xf32>
      return {returned} : vector<4xf32>, vector<4xf32>
    }}""")
    made = pictures(module, viz.passes.unroll_vectors(2))
    picture = made["cancel_fork_of_join"]
    assert picture["joins"][0]["isUsed"] == is_used == ("erase_dead_join" not in made)
    assert picture["joins"][0]["tilesBefore"] == picture["forks"][0]["tilesBefore"]
    assert {(tile["maker"], tile["taker"]) for tile in picture["tiles"]} == {("negf", "absf")}


def test_a_dead_fork_has_tiles_that_go_nowhere():
    module = viz.parse("""func.func @main(%x: vector<4xi32>) -> vector<4xi32> {
      %t:2 = "__fake_fork__"(%x) {__unroll__ = [2]} : (vector<4xi32>) -> (vector<2xi32>, vector<2xi32>)
      return %x : vector<4xi32>
    }""")
    picture = pictures(module, viz.passes.unroll_vectors(2), np.int32([1, 2, 3, 4]))["erase_dead_fork"]
    assert picture["forks"][0]["tilesBefore"] == [["1", "2"], ["3", "4"]]
    assert [tile["taker"] for tile in picture["tiles"]] == [None, None]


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
    picture = pictures(module, viz.passes.unroll_vectors(2))["unroll"]
    assert [fork["names"] for fork in picture["forks"]] == [["%a", "%a"], ["%b", "%b"]]
    assert picture["joins"][0]["names"] == ["%y", "%y_joined"]
    assert picture["remarks"] == ["%c serves every tile."]


def test_each_result_has_its_join():
    module = viz.parse("""func.func @main(%a: vector<4xi8>) -> (vector<4xi8>, vector<4xi1>) {
      %sum, %carry = arith.addui_extended %a, %a : vector<4xi8>, vector<4xi1>
      return %sum, %carry : vector<4xi8>, vector<4xi1>
    }""")
    picture = pictures(module, viz.passes.unroll_vectors(2), np.int8([1, 2, -1, 4]))["unroll"]
    assert [join["cells"] for join in picture["joins"]] == [["2", "4", "-2", "8"], list("FFTF")]


def test_numbers_that_json_lacks_are_text():
    a = np.float32([np.nan, np.inf, 0.126, 12345])
    picture = pictures(sum_of([4]), viz.passes.unroll_vectors(2), a, a)["unroll"]
    assert picture["forks"][0]["cells"] == ["nan", "inf", "0.13", "1.234e+04"]


def test_a_type_that_numpy_lacks_is_drawn_without_numbers():
    picture = pictures(sum_of([4], "i128", "arith.addi"), viz.passes.unroll_vectors(2))["unroll"]
    assert (len(picture["tiles"]), picture["forks"][0]["cells"]) == (2, None)
    assert len(picture["remarks"]) == 1


def test_a_vast_vector_is_a_summary():
    picture = pictures(sum_of([2**20, 2**20]), viz.passes.unroll_vectors((2**16, 2**15)))["join_to_inserts"]
    assert (picture["count"], len(picture["tiles"]), picture["tiles"][-1]["index"]) == (512, MAX_TILES, 511)
    assert picture["remarks"] == [
        "128 of 512 tiles are coloured.",
        "The vector is too large to show its numbers.",
    ]
    assert len(json.dumps(picture)) < 100_000
