"""The start row of a report: the user's function with no jit, against the first program."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.checking import Checker

RNG = np.random.default_rng(0)
STAMPS = 1e9 + np.array([1.0, 2, 3])
NOISE, TABLE = RNG.normal(100, 3, 1000), RNG.normal(size=(20, 3))
CENTRED = NOISE - NOISE.mean()


def start(function, *arguments):
    return Checker(viz.trace_xla(function, *arguments), arguments).ends().eager


def centre(x):
    return x - x.mean(0)


def naive_variance(x):
    return (x * x).mean() - x.mean() ** 2


LOST = {
    "centring": (centre, STAMPS),
    "centring of microseconds": (centre, STAMPS + 1.7e15),
    "centring of integers": (centre, STAMPS.astype(int)),
    "centring of one column": (centre, np.c_[STAMPS + 1e12, TABLE[0]]),
    "beside a large result": (lambda x: (x.mean(), centre(x)), STAMPS),
    "a comparison": (lambda x: x > x.mean(), STAMPS),
    "Python's floats": (lambda a, b: a + b == 0.3, 0.1, 0.2),
    "variance": (lambda x: x.var(), STAMPS),
    "variance of numbers that fit": (naive_variance, np.array([1e4, 1e4 + 1, 1e4 + 2])),
    "differences": (lambda t: t[1:] - t[:-1], 1.7e9 + 3600 * np.arange(5.0)),
    "a small term": (lambda x: (x + 1) - 1, np.array([1e-10, 2])),
    "cumsum": (lambda x: x.cumsum(), np.array([1e9 + 1, -1e9, 5])),
    "a dot product": (lambda a, b: a @ b, np.array([1e9 + 1, -1e9]), np.ones(2)),
    "a product that underflows": (lambda p: p.prod(), np.full(30, 0.01)),
    "integers that overflow": (lambda x: (x * x).sum(), np.array([10**5, 3])),
}
KEPT = {
    "centring": (centre, NOISE),
    "a sum that is zero": (lambda x: x.sum(), CENTRED),
    "the same in jax.numpy": (jnp.sum, CENTRED),
    "three numbers": (lambda a, b, c: a + b - c, 0.1, 0.2, 0.3),
    "cumsum": (lambda x: x.cumsum(), CENTRED),
    "orthogonal columns": (lambda q: q.T @ q - np.eye(3), np.linalg.qr(TABLE)[0]),
}


@pytest.mark.parametrize("name", LOST)
def test_an_answer_that_32_bits_lose_is_different(name):
    verdict = start(*LOST[name])
    assert verdict.status == "different" and verdict.reason.startswith("jit narrows ")
    assert "enable_x64" in verdict.reason and "or else" not in verdict.reason


@pytest.mark.parametrize("name", KEPT)
def test_last_digits_are_not(name):
    verdict = start(*KEPT[name])
    assert verdict.status == "same" and "narrows" not in verdict.reason


def test_the_advice_on_64_bits_works():
    assert not viz.check(viz.trace_xla(centre, STAMPS)).ok
    with jax.enable_x64(True):
        assert viz.check(viz.trace_xla(centre, STAMPS)).eager.summary == "same on your arrays"


def test_a_cure_that_restores_a_lost_answer_says_so():
    def there_and_back(x):
        return (x + 1) - 1

    x = np.array([1e-10, 2])
    report = viz.check(viz.trace_xla(there_and_back, x))
    is_simplified = jax.jit(there_and_back)(x)[0] != 0
    assert ("not what your function gives with no jit" in report.advice) == is_simplified
    assert str(report).endswith("with jax.enable_x64(True):") == is_simplified


def test_a_debug_print_does_not_stop_the_check():
    def noisy(x):
        jax.debug.print("{}", x)
        return x * 2

    report = viz.check(viz.trace_xla(noisy, np.ones(2)))
    assert {verdict.status for verdict in (report.eager, *report.verdicts)} == {"same"}


def test_the_arrays_are_shown_as_they_were_given():
    trace = viz.trace_xla(lambda x: x + 1, np.array([2**40, 5]))
    assert "2xi64  [1099511627776, 5]" in str(viz.check(trace))
    assert viz.check(trace, np.array([0, 5])).ok
    assert viz.check(trace, np.array([7, 2**41])).eager.counterexample.inputs[0].tolist() == [7, 2**41]


def test_numbers_that_jax_numpy_loses_with_no_jit_too_get_a_warning():
    verdict = start(jnp.var, STAMPS)
    assert verdict.status == "same" and "not all of your numbers survive" in verdict.reason


def test_a_wide_constant_is_named():
    verdict = start(lambda x: (x + STAMPS) - 1e9, np.zeros(3, "f"))
    assert verdict.reason == "NumPy computes the result in float64, and jit in float32"


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_function_that_changes_with_each_call(dtype):
    counter = itertools.count()
    verdict = start(lambda x: x + next(counter), np.ones(2, dtype))
    assert verdict.status == "different" and verdict.reason.startswith("your function gives another result")


def test_narrowing_is_not_blamed_for_a_variable_that_changed():
    rate = [2.0]
    trace = viz.trace_xla(lambda x: x * rate[0], np.ones(2))
    rate[0] = 3.0
    assert viz.check(trace).eager.reason.startswith("your function may read a variable that has changed")


def test_an_op_that_xla_changes_even_with_no_jit():
    x = jnp.float32([46, 47, 94])
    is_changed = jnp.floor(x / 47).tolist() != [0, 1, 2]
    assert ("even with no jit" in start(lambda x: jnp.floor(x / 47), x).reason) == is_changed


def test_an_index_that_only_numpy_refuses_is_not_the_same():
    verdict = start(lambda x, i: x[i], np.ones(3), 5)
    assert verdict.status == "unchecked" and "IndexError: index 5 is out of bounds" in verdict.reason


def test_a_function_that_returns_nothing():
    report = viz.check(viz.trace_xla(lambda x: None, np.ones(3)))
    assert not report.ok and report.summary.startswith("The function returns nothing")
    assert (report.eager.status, report.executable.status) == ("unchecked", "unchecked")


def test_a_step_in_a_program_with_no_outputs():
    module = viz.parse("""func.func @main(%x: tensor<3xf32>) {
      %unused = stablehlo.negate %x : tensor<3xf32>
      return }""")

    @viz.pattern("stablehlo.negate")
    def forget(op, b):
        return op.operands[0]

    (verdict,) = viz.check(viz.trace(module, forget)).verdicts
    assert verdict.status == "unchecked" and "returns nothing" in verdict.reason


def test_a_program_that_no_pass_changes():
    report = viz.check(viz.trace_xla(lambda a, b: a @ b, TABLE[:2], TABLE[:3]))
    assert report.ok and report.summary.startswith("No pass changed the program") == (not report.verdicts)


@pytest.mark.parametrize("wants_a_trace", [viz.check, viz.reduce])
def test_a_function_in_place_of_a_trace(wants_a_trace):
    with pytest.raises(viz.HloVizError, match=r"viz\.trace_xla\(function, \*arrays\)"):
        wants_a_trace(jax.nn.softmax)
