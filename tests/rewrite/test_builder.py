import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.ir import I1, Graph, tensor
from hlo_viz.rewrite.attributes import to_attribute
from hlo_viz.rewrite.builder import NoMatch
from tests.support.expected_ir import assert_lowers, both_dialects

PROGRAM = """func.func @main(%x: tensor<4xf32>, %p: tensor<i1>) -> tensor<4xf32> {
  %two = stablehlo.constant dense<2.0> : tensor<f32>
  %twos = stablehlo.broadcast_in_dim %two, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %ramp = stablehlo.constant dense<[2.0, 2.0, 2.0, 3.0]> : tensor<4xf32>
  %double = stablehlo.multiply %x, %twos : tensor<4xf32>
  %y = "stablehlo.if"(%p) ({
    %minus = stablehlo.negate %double : tensor<4xf32>
    stablehlo.return %minus : tensor<4xf32>
  }, {
    stablehlo.return %ramp : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}"""


def builder_at(name):
    """A builder on the op whose result has this name, the op, and the program's values by name."""
    module = viz.parse(PROGRAM)
    values = {v.name: v for op in module.walk() for v in (*op.operands, *op.results)}
    graph = Graph.of(module)
    op = graph.definer(values[name])
    return viz.Builder(graph, op), op, values


def test_reading_the_neighbourhood():
    b, op, values = builder_at("minus")
    assert b.definer(values["double"]).name == "stablehlo.multiply"
    assert b.definer(values["x"]) is None
    assert b.users(values["double"]) == [op]
    assert (b.parent.name, b.depth) == ("stablehlo.if", 3)


def test_constants_are_seen_through_a_broadcast():
    b, _, values = builder_at("double")
    assert b.constant_value(values["twos"]).tolist() == [2] * 4
    assert b.constant_value(values["x"]) is None
    assert [b.is_constant(values[name], 2) for name in ("two", "twos", "ramp", "x")] == [
        True,
        True,
        False,
        False,
    ]


def test_only_a_decline_is_listed():
    b, _, _ = builder_at("double")
    for refuse, is_listed in ((b.decline, True), (b.skip, False)):
        with pytest.raises(NoMatch) as refusal:
            refuse("why")
        assert (refusal.value.reason, refusal.value.is_listed) == ("why", is_listed)


def test_one_type_gives_a_value_and_a_list_gives_a_tuple():
    b, _, _ = builder_at("double")
    assert b.op("my.op", [], "i1").type == I1
    assert [value.name for value in b.op("my.op", [], [I1, I1], named="pair")] == ["pair#0", "pair#1"]
    assert b.op("my.op", []) == ()


def test_names_stay_unique_and_printable():
    b, _, values = builder_at("double")
    names = [b.op("my.op", [], I1, named=wanted).name for wanted in ["x"] * 20 + ["a <b>", "7", None]]
    assert len({*names, *values}) == len(names) + len(values)
    assert (names[0], names[20]) == ("x_1", "ab")


@pytest.mark.parametrize(
    ("mistake", "hint"),
    [
        (lambda b, op: b.op("my.op", op.operands[0], I1), "operands go in a list"),
        (lambda b, op: b.op("my.op", [op], I1), "use op.result"),
        (lambda b, op: b.op("my.op", [2.0], I1), "b.constant"),
        (lambda b, op: b.op("my.op", [], [4]), "expected a type"),
        (lambda b, op: b.op("my.op", [], op.operands[0]), "expected a type"),
        (lambda b, op: b.op("my.op", [], I1, regions=[op]), "expected a region"),
        (lambda b, op: b.op("my.op", [], I1, size=object()), "can't be an attribute"),
    ],
)
def test_a_mistake_comes_with_a_hint(mistake, hint):
    b, op, _ = builder_at("double")
    with pytest.raises(viz.HloVizError, match=hint):
        mistake(b, op)


@both_dialects
def test_a_constant_takes_the_dialect_that_suits_its_type(dialect):
    @viz.pattern(f"{dialect}.negate")
    def from_zero(op, b):
        b.constant(7, "index")
        return b.op(f"{dialect}.subtract", [b.constant(0, op.result.type), *op.operands], op.result.type)

    def function(body):
        return f"func.func @main(%x: T) -> T {{ {body} \n return %r : T }}".replace("T", "tensor<2xi32>")

    expected = f"""%seven = arith.constant 7 : index
                   %zero = {dialect}.constant dense<0> : T
                   %r = {dialect}.subtract %zero, %x : T"""
    assert_lowers(function(f"%r = {dialect}.negate %x : T"), function(expected), from_zero)


@pytest.mark.parametrize(("method", "is_moved"), [("inline", True), ("clone_region", False)])
def test_a_region_is_moved_or_copied(method, is_moved):
    @viz.pattern("stablehlo.if")
    def always_then(op, b):
        return getattr(b, method)(op.regions[0], [])

    (step,) = viz.trace(viz.parse(PROGRAM), always_then)
    minus = step.matched[0].regions[0].block.ops[0]
    assert (minus.id in step.graph_after) == is_moved
    assert list(step.origins.values()) == ([] if is_moved else [minus.id])
    assert viz.run(step.after, np.ones(4, np.float32), np.False_)[0].tolist() == [-2] * 4


def test_an_op_is_in_the_stage_that_opened_its_first_region():
    @viz.pattern("stablehlo.if")
    def to_scf(op, b):
        b.stage("box")
        with b.reopen(op.regions[0]) as then:
            b.stage("contents")
            b.op("scf.yield", then.returned)
        with b.region() as otherwise:
            b.op("scf.yield", b.inline(op.regions[1]))
        bit = b.op("tensor.extract", op.operands, I1)
        return b.op("scf.if", [bit], op.result_types, regions=[then, otherwise])

    (step,) = viz.trace(viz.parse(PROGRAM), to_scf)
    stages = {name: [op.short_name for op in ops] for name, ops in step.stages.items()}
    assert stages == {"box": ["if"], "contents": ["extract", "yield", "yield"]}
    new_yield = step.stages["contents"][1]
    assert step.origins[new_yield.id] == step.matched[0].regions[0].block.terminator.id


def test_region_arguments_take_their_names_and_types():
    b, _, _ = builder_at("double")
    with b.region(i="index", total=tensor([2], "f32")) as body:
        assert [(v.name, str(v.type)) for v in body.arguments] == [("i", "index"), ("total", "tensor<2xf32>")]


@pytest.mark.parametrize(
    ("dialect", "key", "value", "text"),
    [
        ("stablehlo", "permutation", [1, 0], "array<i64: 1, 0>"),
        ("stablehlo", "dimensions", [], "array<i64>"),
        ("mhlo", "permutation", range(2), "dense<[0, 1]> : tensor<2xi64>"),
        ("mhlo", "comparison_direction", "EQ", "#mhlo<comparison_direction EQ>"),
        ("vector", "offsets", (0, 2), "[0, 2]"),
        (
            "stablehlo",
            "dot_dimension_numbers",
            {"lhs_batching_dimensions": [], "lhs_contracting_dimensions": [1, 2]},
            "#stablehlo.dot<lhs_contracting_dimensions = [1, 2]>",
        ),
    ],
)
def test_attributes_are_spelled_for_their_dialect(dialect, key, value, text):
    assert to_attribute(dialect, key, value).text == text


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint8])
@pytest.mark.parametrize(
    ("dialect", "key", "plain"),
    [
        *[(dialect, "permutation", [1, 0]) for dialect in ("stablehlo", "mhlo", "vector")],
        ("stablehlo", "broadcast_dimensions", []),
        ("stablehlo", "padding", [[0, 1], [2, 0]]),
        ("stablehlo", "dimension", 1),
        ("stablehlo", "index", 1),
        ("arith", "predicate", 2),
    ],
)
def test_numpy_works_wherever_lists_and_numbers_do(dialect, key, plain, dtype):
    array = np.array(plain, dtype)
    for given in (array, list(array) if array.ndim else array[()]):
        assert to_attribute(dialect, key, given) == to_attribute(dialect, key, plain)


def test_a_pattern_written_with_numpy_passes_the_verifier():
    @viz.pattern("stablehlo.transpose", benefit=np.int64(2))
    def merge(op, b):
        if inner := b.definer(op.operands[0]):
            both = np.take(inner.ints("permutation"), op.ints("permutation"))
            (x,) = inner.operands
            return b.op(op.name, [x], x.type.with_shape(np.take(x.type.shape, both)), permutation=both)

    module = viz.from_jax(lambda x: x.transpose(1, 2, 0).transpose(0, 2, 1), np.ones((2, 3, 4), "f4"))
    trace = viz.trace(module, merge, max_steps=np.int64(5))
    assert len(trace) == 1 and viz.check(trace).ok
