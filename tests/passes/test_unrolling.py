import numpy as np
import pytest

import hlo_viz as viz
from tests.support.expected_ir import (
    assert_every_step_gives,
    assert_lowers,
    declined_reason,
    normal_form,
    op_names,
    verified_trace,
)

FOURS = viz.passes.unroll_vectors(tile=(4,))


def function(body, type="vector<8xf32>"):
    """`body` computes %r from %a and %b. WHOLE stands for their type, and TILE for vector<4xf32>."""
    text = f"func.func @main(%a: WHOLE, %b: WHOLE, %p: i1) -> WHOLE {{\n{body}\nreturn %r : WHOLE }}"
    return text.replace("WHOLE", type).replace("TILE", "vector<4xf32>")


def fork(name):
    return f'%{name}0, %{name}1 = "__fake_fork__"(%{name}) {{__unroll__ = [2]}} : (WHOLE) -> (TILE, TILE)'


def join(name):
    attributes = "{__unroll__ = [2], __base_coord__ = [0]}"
    return f'%{name} = "__fake_join__"(%{name}0, %{name}1) {attributes} : (TILE, TILE) -> WHOLE'


def each_tile(line):
    return "\n".join(line.replace("#", tile) for tile in "01")


SLICES = """
    %a0 = "vector.extract_strided_slice"(%a) {offsets = [0], sizes = [4], strides = [1]} : (WHOLE) -> TILE
    %a1 = "vector.extract_strided_slice"(%a) {offsets = [4], sizes = [4], strides = [1]} : (WHOLE) -> TILE"""
INSERTS = """
    %z = arith.constant dense<0.0> : WHOLE
    %h = "vector.insert_strided_slice"(%r0, %z) {offsets = [0], strides = [1]} : (TILE, WHOLE) -> WHOLE
    %r = "vector.insert_strided_slice"(%r1, %h) {offsets = [4], strides = [1]} : (TILE, WHOLE) -> WHOLE"""


def test_each_step_of_a_chain():
    first, second = "%s = arith.negf %a : WHOLE", "%r = math.absf %s : WHOLE"
    firsts, seconds = each_tile("%s# = arith.negf %a# : TILE"), each_tile("%r# = math.absf %s# : TILE")
    forked_seconds = each_tile("%r# = math.absf %t# : TILE")
    refork = fork("s").replace("%s0, %s1", "%t0, %t1")
    expected = [
        ("unroll", [fork("a"), firsts, join("s"), second]),
        ("unroll", [fork("a"), firsts, join("s"), refork, forked_seconds, join("r")]),
        ("cancel_fork_of_join", [fork("a"), firsts, join("s"), seconds, join("r")]),
        ("erase_dead_join", [fork("a"), firsts, seconds, join("r")]),
        ("fork_to_slices", [SLICES, firsts, seconds, join("r")]),
        ("join_to_inserts", [SLICES, firsts, seconds, INSERTS]),
    ]
    trace = verified_trace(function(f"{first}\n{second}"), FOURS)
    assert [(step.pattern, normal_form(step.after)) for step in trace] == [
        (name, normal_form(function("\n".join(lines)))) for name, lines in expected
    ]
    stages = {name: [op.name for op in ops] for name, ops in trace[0].stages.items()}
    assert stages == {"fork": ["__fake_fork__"], "clone": ["arith.negf"] * 2, "join": ["__fake_join__"]}
    assert [op.name for op in trace[2].matched] == ["__fake_fork__", "__fake_join__"]
    assert "offsets [0] and [4]" in trace[4].explanation and trace.declined == ()


def test_a_dead_fork_is_erased_and_not_sliced():
    constant = "%r = arith.constant dense<1.0> : WHOLE"
    (step,) = assert_lowers(function(f"{fork('a')}\n{constant}"), function(constant), FOURS)
    assert step.pattern == "erase_dead_fork"


def test_attributes_and_operand_types_are_kept_and_a_scalar_is_shared():
    given = """%c = arith.cmpf ogt, %a, %a fastmath<nnan> : WHOLE
               %m = arith.select %c, %a, %b : vector<8xi1>, WHOLE
               %r = arith.select %p, %m, %b : WHOLE"""
    text = str(verified_trace(function(given), FOURS).result)
    assert text.count("arith.cmpf ogt") == text.count("fastmath<nnan> : vector<4xf32>") == 2
    assert text.count("vector<4xi1>, vector<4xf32>") == text.count("arith.select %arg2") == 2


def test_an_op_with_two_results_gets_two_joins():
    given = "%low, %high = arith.mului_extended %a, %b : WHOLE \n %r = arith.addi %low, %high : WHOLE"
    trace = verified_trace(function(given, "vector<8xi8>"), FOURS)
    assert len(trace[0].stages["join"]) == 2
    a = np.arange(8, dtype=np.int8) * 15
    low, high = (a.astype(int) ** 2) % 256, (a.astype(int) ** 2) // 256
    assert_every_step_gives(trace, (a, a, np.True_), [(low + high).astype(np.int8)])


@pytest.mark.parametrize("element", ["i1", "i7", "i128", "index", "ui8", "si32", "bf16", "f80", "f8E4M3FN"])
def test_any_element_type(element):
    trace = verified_trace(function("%r = arith.select %p, %a, %b : WHOLE", f"vector<8x{element}>"), FOURS)
    assert op_names(trace.result).count("vector.insert_strided_slice") == 2


@pytest.mark.parametrize(("shape", "tile"), [((6, 4), (2, 4)), ((2, 6), (3,)), ((2, 2, 2, 4), (2, 1, 2))])
def test_a_join_with_another_user_is_also_built(shape, tile):
    given = """%s = arith.subi %a, %b : WHOLE
        %u = "vector.shape_cast"(%s) : (WHOLE) -> WHOLE
        %r = arith.muli %s, %u : WHOLE"""
    a, b = np.random.default_rng(0).integers(-9, 9, (2, *shape), np.int32)
    type = f"vector<{'x'.join(map(str, shape))}xi32>"
    trace = verified_trace(function(given, type), viz.passes.unroll_vectors(tile))
    assert [step.pattern for step in trace].count("join_to_inserts") == 2
    assert_every_step_gives(trace, (a, b, np.True_), [(a - b) ** 2])


def test_a_join_of_other_tiles_is_not_cancelled():
    given = f"""{fork("a")}
        %s = "__fake_join__"(%a1, %a0) {{__unroll__ = [2]}} : (TILE, TILE) -> WHOLE
        %r = arith.negf %s : WHOLE"""
    trace = verified_trace(function(given), viz.passes.unroll_vectors(2))
    assert "cancel_fork_of_join" not in [step.pattern for step in trace]
    assert not [name for name in op_names(trace.result) if "fake" in name]
    a = np.arange(8, dtype=np.float32)
    assert_every_step_gives(trace, (a, a, np.True_), [-np.roll(a, 4)])


@pytest.mark.parametrize("type", ["f32", "tensor<8xf32>", "vector<f32>", "vector<4xf32>", "vector<3xf32>"])
def test_what_is_no_larger_than_the_tile_is_not_a_candidate(type):
    trace = verified_trace(function("%r = arith.negf %a : WHOLE", type), FOURS)
    assert (len(trace), trace.declined) == (0, ())


@pytest.mark.parametrize(
    ("type", "words"),
    [
        (
            "vector<5x4xf32>",
            "the tile 2x2 does not divide the shape 5x4: in dimension 0, 5 is not a multiple",
        ),
        ("vector<8xf32>", "the tile 2x2 has more dimensions than the shape 8; try tile=(2,)"),
        ("vector<4x[4]xf32>", "scalable"),
    ],
)
def test_declines(type, words):
    assert words in declined_reason(function("%r = arith.negf %a : WHOLE", type), viz.passes.unroll_vectors())


def test_too_many_tiles_is_an_error_that_names_the_limit():
    module = viz.parse(function("%r = arith.negf %a : WHOLE", "vector<1000000x1000000xf32>"))
    with pytest.raises(viz.HloVizError, match="limit of 4,096"):
        str(viz.trace(module).result)


@pytest.mark.parametrize(
    ("op", "words"),
    [
        ('"__fake_fork__"() : ()', "not 0 and 1"),
        ('"__fake_fork__"(%p) : (i1)', "%p is a i1, not a vector"),
        ('"__fake_fork__"(%a) {__unroll__ = [0]} : (WHOLE)', "a list of 1 positive integer"),
        ('"__fake_fork__"(%a) {__unroll__ = "2"} : (WHOLE)', "a list of 1 positive integer"),
        ('"__fake_fork__"(%a) {__unroll__ = [3]} : (WHOLE)', "[3] does not divide vector<8xf32>"),
        ('"__fake_join__"(%a, %b) {__unroll__ = [2]} : (WHOLE, WHOLE)', "2 tiles of vector<4xf32>, not 2 of"),
        ('"__fake_join__"() {__unroll__ = [2]} : ()', "not 1 and 0"),
    ],
)
def test_a_malformed_fork_or_join_is_declined(op, words):
    assert words in declined_reason(function(f"%r = {op} -> WHOLE"), FOURS)


def test_a_bad_tile_is_refused_when_the_pass_is_made():
    with pytest.raises(viz.HloVizError, match=r"but is \(0, 2\)"):
        viz.passes.unroll_vectors(tile=(0, 2))
