"""The inputs that a careful tester would try, the edges, and what counts as a result."""

import tracemalloc

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.checking import example_store
from hlo_viz.checking.samples import needs
from hlo_viz.cli import main
from tests.benchmarks import mutations
from tests.support.wrong_patterns import shape_of, swap, verdict_of

I, F, FLAG = np.int32(0), np.zeros(4, np.float32), np.False_  # noqa: E741


def verdict_on(before, after, *arguments, given=(), **options):
    modules = [viz.from_jax(function, *map(shape_of, arguments)) for function in (before, after)]
    (verdict,) = viz.check(viz.compare(*modules), *given, **options).verdicts
    if example := verdict.counterexample or verdict.edge:
        for module, results in zip(modules, (example.before, example.after), strict=True):
            assert repr(viz.run(module, *example.inputs)[0]) == repr(results[0])
        assert repr(example.before) != repr(example.after)
    return verdict


def verdict_on_text(template, before, after):
    return viz.check(
        viz.compare(*(viz.parse(template.replace("OPS", ops)) for ops in (before, after)))
    ).verdicts[0]


def slowly(x):
    return lax.fori_loop(0, 1500, lambda i, s: s * 0.5 + 1, x)


def masked(x):
    return jax.nn.softmax(jnp.where(np.arange(4) < 3, x, -1e30))


@pytest.mark.parametrize(
    ("before", "after", "arguments", "smallest"),
    [
        (lambda x: lax.rem(x, 16), lambda x: x, [I], [16]),
        (lambda x, y: x < y, lambda x, y: x <= y, [I, I], [0, 0]),
        (lambda x: jnp.where(x == 123456, 0, x), lambda x: x, [I], [123456]),
        (lambda x: jnp.where(x + 1000 == 123456, 0, x), lambda x: x, [I], [122456]),
        (lambda x: x.astype("int16").astype("int32"), lambda x: x, [I], [32768]),
        (lambda x: jnp.abs(x) >= 0, lambda x: x == x, [I], [-(2**31)]),
        (lambda a, b, c, d: a & d, lambda a, b, c, d: a, [FLAG] * 4, None),
        (lambda x: jnp.minimum(x, 1000.0), lambda x: x, [F], None),
        (lambda x: jnp.minimum(x, 1000.0).sum(), lambda x: x.sum(), [F], None),
        (jnp.round, lambda x: lax.round(x, lax.RoundingMethod.AWAY_FROM_ZERO), [F], None),
        (lambda x: jnp.minimum(x, 500.0) + slowly(x), lambda x: x + slowly(x), [F], None),
        (lambda x: masked(jnp.abs(x)), masked, [F], None),
        (lambda x: x / x, jnp.ones_like, [F], None),
    ],
)
def test_a_rare_mistake_is_found(before, after, arguments, smallest):
    verdict = verdict_on(before, after, *arguments)
    assert verdict.status == "different"
    assert smallest in (None, [x.item() for x in verdict.counterexample.inputs if x.size == 1])


@viz.pattern("stablehlo.minimum")
def drop_the_bound(op, b):
    return op.operands[0] if b.constant_value(op.operands[1]) is not None else op.operands[1]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: lax.min(x, 777),
        lambda x: lax.min(x * 3 - 5, 777) + 1,
        lambda x: lax.fori_loop(0, 2, lambda i, x: lax.min(x, 777), x),
    ],
)
def test_a_pattern_is_tried_on_its_own_operands(function):
    verdict = verdict_of(function, [I], drop_the_bound)
    assert verdict.status == "different" and verdict.counterexample.is_output


def test_operands_that_the_program_never_makes_raise_no_alarm():
    verdict = verdict_of(lambda x: lax.min(x & 255, 777), [I], drop_the_bound)
    assert verdict.proved
    verdict = verdict_of(lambda x: lax.min((x & 255).max(), 777), [F.astype("i4")], drop_the_bound)
    assert verdict.status == "same" and "on their own, the new ops differ at %" in verdict.reason


def test_a_large_counterexample_is_mostly_zeros():
    x = np.zeros(64, np.int32)
    (found,) = verdict_on(
        lambda x: (x % 1000).sum(), lambda x: jnp.where(x < 0, x % 1000, x).sum(), x
    ).counterexample.inputs
    assert found[found != 0].tolist() == [1000]


@pytest.mark.parametrize(
    ("before", "after", "condition"),
    [
        (lambda x: x - x, jnp.zeros_like, "x = inf"),
        (lambda x: x + 0.0, lambda x: x, "x = -0.0"),
        (lambda x: 1 / (0 - x), lambda x: 1 / -x, "x = 0.0"),
        (lambda x: jnp.log(jnp.exp(x)), lambda x: x, None),
        (lambda x: x * x * 4 > (x - 1) * (x - 1), lambda x: jnp.abs(x) * 2 > jnp.abs(x - 1), None),
    ],
)
def test_an_edge_is_the_same_unless_strict(before, after, condition):
    verdict = verdict_on(before, after, F)
    assert verdict.status == "same" and not verdict.proved and verdict.counterexample is None
    assert verdict.summary == f"same, except at {condition or verdict.edge.condition}"
    assert verdict_on(before, after, F, strict=True).status == "different"


def test_the_users_own_infinity_is_a_difference():
    assert verdict_on(lambda x: x - x, jnp.zeros_like, F, given=[F + np.inf]).status == "different"


def test_the_edge_of_a_pattern_in_the_report():
    @viz.pattern("stablehlo.subtract")
    def minus_itself(op, b):
        return b.constant(0, op.result.type)

    module = viz.parse("""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %gap = stablehlo.subtract %x, %x : tensor<3xf32>
      return %gap : tensor<3xf32> }""")
    report = viz.check(viz.trace(module, minus_itself))
    assert report.ok and report.summary == "1 step: 1 same except in an edge case."
    assert '#b07800">≈ same, except at x = inf' in report._repr_html_()


def test_strict_on_the_command_line(monkeypatch):
    trace = viz.compare(viz.from_jax(lambda x: x + 0.0, shape_of(F)), viz.from_jax(lambda x: x, F))
    monkeypatch.setattr("hlo_viz.cli.programs.trace_of", lambda *flags: trace)
    assert [main(["check", "unread.mlir", *flags]) for flags in ([], ["--strict"])] == [0, 1]


def test_drift_is_the_largest_rounding_difference():
    x = np.float32([5, 7, 10, 1])
    verdict = verdict_on(lambda x: x / 3, lambda x: x * (1 / 3), F, given=[x])
    assert verdict.drift == np.abs(x / 3 - x * np.float32(1 / 3)).max() > 0 and not verdict.proved


def test_a_comparison_that_rounding_tips_over_raises_no_alarm():
    assert verdict_on(lambda x: x / 41 < 1, lambda x: x * (1 / 41) < 1, F).status == "same"


@pytest.mark.parametrize(
    ("before", "after", "arguments"),
    [
        (lambda x, y: x + y - y, lambda x, y: x, [np.zeros(50, np.int8)] * 2),
        (lambda x: x + x, lambda x: x * 2, [np.float16(0)]),
        (lambda a, b: lax.cond(a, lambda: b, lambda: a), lambda a, b: a & b, [FLAG] * 2),
    ],
)
def test_trying_all_inputs_is_a_proof(before, after, arguments):
    assert verdict_on(before, after, *arguments).summary == "same, proved by trying all inputs"
    assert not verdict_on(before, after, *arguments, given=arguments).proved


BYTE = """func.func @main(%x: i8) -> i1 {
  %one = arith.constant 1 : i8
  OPS
  return %r : i1 }"""
NEXT_IS_LARGER = "%n = arith.addi %x, %one {} : i8\n%r = arith.cmpi sgt, %n, %x : i8"
TRUE = "%r = arith.constant true"


def test_what_the_first_program_leaves_undefined_does_not_count():
    assert verdict_on_text(BYTE, NEXT_IS_LARGER.format("overflow<nsw>"), TRUE).status == "same"
    assert verdict_on_text(BYTE, NEXT_IS_LARGER.format(""), TRUE).counterexample.inputs == (127,)
    assert not verdict_on_text(BYTE, NEXT_IS_LARGER.format(""), NEXT_IS_LARGER.format("overflow<nsw>")).proved
    assert verdict_on(lambda x: lax.div(x, x), jnp.ones_like, I).status == "same"


def test_a_division_by_zero_that_is_not_used_excuses_nothing():
    def guarded(value):
        return lambda x, y: jnp.where(y == 0, value, lax.div(x, y))

    assert verdict_on(guarded(0), guarded(1), I, I).status == "different"


PRINTER = """func.func @main(%x: i32) {
  %pair = vector.broadcast %x : i32 to vector<2xi32>
  %twice = arith.addi %x, %x : i32
  OPS
  return }"""


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ("vector.print %x : i32\nvector.print %x : i32", "same"),
        ("vector.print %x : i32\nvector.print %twice : i32", "different"),
        ("vector.print %x : i32", "different"),
        ('vector.print str "x"', "different"),
        ("", "different"),
    ],
)
def test_what_is_printed_is_a_result(after, status):
    assert verdict_on_text(PRINTER, "vector.print %pair : vector<2xi32>", after).status == status


def test_a_pattern_that_drops_a_print():
    @viz.pattern("vector.print")
    def drop(op, b):
        return []

    report = viz.check(viz.trace(viz.parse(PRINTER.replace("OPS", "vector.print %x : i32")), drop))
    assert "it prints nothing, where it printed 1 value" in str(report)


def test_an_ordered_print_takes_a_token():
    def function(x):
        jax.debug.print("{}", x - 1, ordered=True)
        return x

    assert verdict_of(function, [F], swap("subtract", "add")).summary.startswith(
        "different at what it prints"
    )


@pytest.mark.parametrize("element", ["i3", "i33", "i128"])
def test_integers_of_any_width(element):
    text = "func.func @main(%x: T, %y: T) -> T { %r = OPS : T\nreturn %r : T }".replace("T", element)
    assert verdict_on_text(text, "arith.addi %x, %y", "arith.addi %y, %x").status == "same"
    assert verdict_on_text(text, "arith.maxsi %x, %y", "arith.maxui %x, %y").status == "different"


def test_a_rank_that_numpy_lacks():
    type = f"tensor<{'1x' * 70}f32>"
    text = f"func.func @main(%x: {type}) -> {type} {{ %r = OPS %x : {type}\nreturn %r : {type} }}"
    verdict = verdict_on_text(text, "stablehlo.abs", "stablehlo.negate")
    assert verdict.status == "unchecked" and "rank 70" in verdict.reason


@pytest.mark.parametrize("patterns", [[], [swap("add", "subtract")]], ids=["right", "wrong"])
def test_memory_does_not_grow_with_the_steps(patterns, monkeypatch):
    # The arrays have to outweigh the plans of finished runs, which the collector frees when it likes.
    size = 2**17
    monkeypatch.setattr(needs, "_BYTES_PER_INPUT", 32 * size)
    monkeypatch.setattr(example_store, "_WHOLE_BYTES", 32 * size)
    monkeypatch.setattr(example_store, "_ALL_BYTES", 32 * size)

    def peak(length):
        def chain(p, x):
            for _ in range(length):
                x = lax.cond(p, jnp.negative, lambda x: x, x + 1)
            return x

        trace = viz.trace(viz.from_jax(chain, True, np.ones(size, np.int32)), *patterns)
        tracemalloc.start()
        report = viz.check(trace, progress=False)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert {verdict.status for verdict in report.verdicts} == {"different" if patterns else "same"}
        return most

    assert peak(18) < 1.5 * peak(6)


def test_random_mutants_are_caught():
    outcomes = [outcome for _, outcome, _ in mutations.outcomes(12)]
    assert "missed" not in outcomes and outcomes.count("caught") >= 10
