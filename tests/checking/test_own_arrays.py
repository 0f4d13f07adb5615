"""The user's arrays, gross rounding, suspects that stay open, and the ops to blame."""

import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.checking import Checker
from hlo_viz.checking.stages import confirming
from hlo_viz.execute.interpreter import TimeLimitError
from hlo_viz.views.checks import Checks
from tests.support.wrong_patterns import shape_of

X = np.float32([0.3, 1.7, 2.6])


def verdict_on(before, after, *arguments, **options):
    programs = (viz.from_jax(function, *arguments) for function in (before, after))
    return viz.check(viz.compare(*programs), **options).verdicts[0]


def there_and_back(x):
    return (x + 1e8) - 1e8


def test_gross_rounding_is_different_on_the_users_arrays_and_an_edge_on_others():
    own, made_up = (verdict_on(there_and_back, lambda x: x, x) for x in (X, shape_of(X)))
    assert own.summary == "different on your arrays, at result 0, index [0]" and own.stage == "given"
    assert made_up.summary == "same, except where rounding decides"
    assert "more than a tenth" in made_up.reason and made_up.stage == "seeded"
    assert np.abs(made_up.edge.inputs[0]).max() >= 1


@pytest.mark.parametrize(
    ("before", "after", "x"),
    [
        (there_and_back, lambda x: x, np.float32([1e9, 1])),
        (there_and_back, lambda x: x, np.float32([1, 1024, 2048, 4096])),
        (jnp.var, lambda x: (x * x).mean() - x.mean() ** 2, np.float32([10000, 10001, 10002, 10003])),
        (lambda x: (there_and_back(x), x * 1e9), lambda x: (x, x * 1e9), X),
        (lambda x: jnp.floor(x / 47), lambda x: jnp.floor(x * np.float32(1 / 47)), np.float32([47])),
    ],
)
def test_nothing_large_hides_a_gross_rounding(before, after, x):
    assert verdict_on(before, after, x).status == "different"


def test_a_zero_that_holds_only_noise_is_no_gross_rounding():
    def centred(divide):
        return lambda x: (x, divide(x) * 3 - x)

    x = np.random.default_rng(0).standard_normal(64).astype("f")
    verdict = verdict_on(centred(lambda x: x / 3), centred(lambda x: x * np.float32(1 / 3)), x)
    assert verdict.status == "same" and verdict.drift and verdict.drift_place == "result[1]"


def test_made_up_inputs_follow_the_users_unless_they_are_given_to_check():
    trace = viz.compare(viz.from_jax(lambda x: jnp.minimum(x, 50.0), X), viz.from_jax(lambda x: x, X))
    assert viz.check(trace, X).verdicts[0].summary == "same on your arrays"
    verdict = viz.check(trace).verdicts[0]
    assert (
        verdict.status == "different" and not verdict.counterexample.is_own and "found with" in verdict.reason
    )


def test_the_stepper_shows_the_users_counterexample_and_an_export_only_its_element():
    checks = Checks(viz.compare(viz.from_jax(there_and_back, X), viz.from_jax(lambda x: x, X)))
    assert "2.6" in checks.verdict(0)["example"] and not checks.input(0, "counterexample").is_made_up
    private = checks.without_values()
    assert "0.3" in private.verdict(0)["example"] and "2.6" not in str(private.verdict(0))
    assert private.input(0, "counterexample") is None and all(each.is_made_up for each in private.inputs)


@viz.pattern("stablehlo.minimum")
def drop_the_bound(op, b):
    return op.operands[0]


def bounded():
    return viz.trace(viz.from_jax(lambda x: lax.min(x >> 4, 2**26), shape_of(np.int32(0))), drop_the_bound)


def test_a_suspect_that_the_budget_leaves_is_unchecked(monkeypatch):
    assert viz.check(bounded()).verdicts[0].status == "different"
    monkeypatch.setattr(confirming, "FOLLOWING_WORK", 0)
    verdict = viz.check(bounded()).verdicts[0]
    assert verdict.status == "unchecked" and verdict.suspect.condition in verdict.reason


def test_a_suspect_that_the_clock_leaves_is_unchecked_until_there_is_time(monkeypatch):
    def out_of_time(*arguments):
        raise TimeLimitError

    checker = Checker(bounded())
    with monkeypatch.context() as patched:
        patched.setattr(confirming, "confirm", out_of_time)
        verdict = checker.verdict(0, 60)
    assert verdict.status == "unchecked" and "the new ops differ at" in verdict.reason
    assert checker.ran_out_of_time(0) and checker.verdict(0).status == "different"


@pytest.mark.parametrize(
    ("name", "rounding", "status"), [("total", "sum", "same"), ("reduce", "exact", "different")]
)
def test_how_an_op_rounds_is_a_fact_and_not_its_name(name, rounding, status):
    viz.runs(f"sums.{name}")(lambda interpreter, op, x: np.cumsum(x)[-1])
    viz.define_op(f"sums.{name}", rounding=rounding)
    text = f"""func.func @main(%x: tensor<40xf32>) -> tensor<f32> {{
      %r = stablehlo.reverse %x, dims = [0] : tensor<40xf32>
      %y = "sums.{name}"(OPERAND) : (tensor<40xf32>) -> tensor<f32>
      return %y : tensor<f32> }}"""
    trace = viz.compare(*(viz.parse(text.replace("OPERAND", operand)) for operand in ("%x", "%r")))
    assert viz.check(trace).verdicts[0].status == status


@pytest.mark.parametrize("place", range(4))
def test_the_one_change_that_matters_is_blamed(place):
    def function(is_after):
        def each(n, x):
            scaled = jnp.cumsum(x * np.float32(1 / 3) if is_after else x / 3)
            return scaled if is_after else jnp.log(jnp.exp(scaled))

        return lambda xs: [jnp.sort(each(n, x)) for n, x in enumerate(xs)]

    xs = [X * (300 if n == place else 1) for n in range(4)]
    trace = viz.compare(*(viz.from_jax(function(is_after), xs) for is_after in (False, True)))
    (verdict,) = viz.check(trace).verdicts
    logs = [op.id for op in trace.module.walk() if op.short_name == "log"]
    assert [op.short_name for op in verdict.blamed] == ["exponential", "log"]
    assert verdict.blamed[1].id == logs[place] and verdict.reason.startswith("log(exp(")
    checks = Checks(trace)
    checks.verdict(0)
    assert logs[place] in [op.id for op in trace[0].changes[checks.guilty_change(0)].erased]


def test_blame_survives_sites_that_need_each_other():
    verdict = verdict_on(lambda y: y // 2, lambda y: lax.div(y, 2), np.int32([2, 4]))
    assert verdict.status == "different" and (verdict.counterexample.inputs[0] < 0).any()


def test_an_overflow_is_not_put_down_to_rounding():
    verdict = verdict_on(jax.nn.softmax, lambda y: jnp.exp(y) / jnp.exp(y).sum(), X)
    assert "overflows" in verdict.reason and np.abs(verdict.edge.inputs[0]).max() <= 1000


def test_check_takes_arguments_as_from_jax_does():
    arguments = {"w": np.ones(3), "b": np.zeros(3)}, np.ones(3)
    trace = viz.compare(
        *(viz.from_jax(lambda p, x, k=k: p["w"] * x + k * p["b"], *arguments) for k in (1, 2))
    )
    assert viz.check(trace, *arguments).ok and not viz.check(trace, {"w": X, "b": X}, X).ok


def test_blame_among_changes_that_reorder_ops():
    def function(p, x):
        return jnp.log(jnp.exp(x @ p)) + (x + 1e8) - 1e8, jnp.tanh(x) * 2 / 3

    trace = viz.trace_xla(function, np.eye(4, dtype="f") * 100, np.ones((4, 4), "f"))
    for verdict in viz.check(trace[:1]).verdicts:
        assert verdict.status == "same" or {op.short_name for op in verdict.blamed} == {"exponential", "log"}


def test_a_verdict_says_when_the_users_arrays_tell_nothing():
    verdict = verdict_on(lambda x: jnp.log(x) * 1, jnp.log, -X)
    assert verdict.status == "same" and "they give only NaN" in verdict.reason


def test_a_nan_that_the_user_hands_in_and_gets_back_is_the_same():
    trace = viz.compare(viz.from_jax(lambda x: (x * 1).min(), X), viz.from_jax(jnp.min, X))
    assert viz.check(trace, X * np.float32([1, np.nan, 1])).ok


def test_the_stepper_answers_while_a_pass_is_checked(monkeypatch):
    may_end, confirm = threading.Event(), confirming.confirm

    def held_up(*arguments):
        may_end.wait()
        return confirm(*arguments)

    monkeypatch.setattr(confirming, "confirm", held_up)
    monkeypatch.setattr("hlo_viz.views.checks.UNASKED_SECONDS", 600)
    checks = Checks(viz.compare(bounded().module, bounded().result))
    try:
        assert checks.check(0) == {"verdicts": [], "paused": False}
    finally:
        may_end.set()
    while not (verdicts := checks.check(0)["verdicts"]):
        pass
    assert verdicts[0]["status"] == "different"


@pytest.mark.parametrize(
    ("before", "after", "x", "names"),
    [
        (
            lambda x: (x / x.max() == 1).sum(),
            lambda x: (x * (1 / x.max()) == 1).sum(),
            [3, 41, 7],
            {"divide"},
        ),
        (lambda x: jnp.exp(x) * jnp.exp(-x), lambda x: jnp.exp(x + -x), [95], {"exponential", "multiply"}),
        (lambda x: jnp.floor(x / 47), lambda x: jnp.floor(x * np.float32(1 / 47)), [47], {"divide"}),
    ],
)
def test_blame_holds_the_ops_that_compute_and_not_their_broadcasts(before, after, x, names):
    assert {op.short_name for op in verdict_on(before, after, np.float32(x)).blamed} == names


def test_the_report_says_how_far_rounding_moves_jits_results():
    def function(x):
        return x, (x + 2.0**23) - 2.0**23

    x = jnp.float32([1, 2.75])
    gap = abs(function(x)[1] - jax.jit(function)(x)[1]).max()
    if not gap:
        pytest.skip("this XLA keeps both sums")
    reason = viz.check(viz.trace_xla(function, x), x).executable.reason
    assert f"differ by up to {gap:.2g}, at result[1], index [1]" in reason
