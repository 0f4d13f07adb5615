import threading

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.checking.proof import prover
from hlo_viz.checking.stages import proving
from hlo_viz.views.checks import Checks

pytest.importorskip("z3")

from hlo_viz.checking.proof import solver


def function(body, type="i32"):
    """`body` makes %r of %x and %y. T stands for their type, and ; for a new line."""
    text = f"func.func @main(%x: T, %y: T) -> T {{ {body}; return %r : T }}"
    return viz.parse(text.replace("T", type).replace(";", "\n"))


def verdict_on(before, after, type="i32", *arrays):
    (verdict,) = viz.check(viz.compare(function(before, type), function(after, type)), *arrays).verdicts
    return verdict


def scaled(name, number, flags=""):
    return f"%c = arith.constant {number} : T; %r = arith.{name} %x, %c {flags} : T"


TIMES_8, SHIFT_3 = scaled("muli", 8), scaled("shli", 3)
JUST_X = "%r = arith.maxsi %x, %x : T"


@pytest.mark.parametrize("type", ["i32", "i33", "i128", "index"])
def test_a_right_step_is_proved(type):
    verdict = verdict_on(TIMES_8, SHIFT_3, type)
    assert verdict.proved and verdict.summary == "same, proved by z3"


def test_the_solver_finds_the_one_input_that_no_tester_would():
    hashed = """%k = arith.constant 1103515245 : T; %m = arith.constant 987654321 : T
      %h = arith.muli %x, %k : T; %hit = arith.cmpi eq, %h, %m : T; %r = arith.select %hit, %y, %x : T"""
    example = verdict_on(hashed, JUST_X).counterexample
    assert int(example.inputs[0]) * 1103515245 % 2**32 == 987654321
    assert viz.run(function(hashed), *example.inputs)[0] != example.inputs[0]


def test_only_what_the_old_ops_leave_open_is_excused():
    assert verdict_on(scaled("muli", 8, "overflow<nsw>"), SHIFT_3).proved
    assert not verdict_on(TIMES_8, scaled("shli", 3, "overflow<nsw>")).proved
    unused_division = f"%q = arith.divui %x, %y : T; {SHIFT_3}"
    assert verdict_on(unused_division, TIMES_8).proved
    assert not verdict_on(TIMES_8, unused_division).proved


def test_an_op_without_an_encoding_is_an_unknown():
    def twice(name):
        return f"%e = stablehlo.{name} %x : T; %n = stablehlo.negate %e : T; %r = stablehlo.negate %n : T"

    type = "tensor<3xf32>"
    assert verdict_on(twice("tanh"), "%r = stablehlo.tanh %x : T", type).proved
    odd = "%n = stablehlo.negate %x : T; %t = stablehlo.tanh %n : T; %r = stablehlo.negate %t : T"
    verdict = verdict_on(odd, "%r = stablehlo.tanh %x : T", type)
    assert verdict.status == "same" and not verdict.proved


def test_one_element_does_not_stand_for_a_tensor_that_is_moved():
    flipped = "%f = stablehlo.reverse %x, dims = [0] : T; %r = stablehlo.subtract %f, %x : T"
    assert not verdict_on(flipped, "%r = stablehlo.subtract %x, %x : T", "tensor<2xi32>").proved


@viz.pattern("arith.divsi")
def halve_by_shift(op, b):
    return b.op("arith.shrsi", [op.operands[0], b.constant(1, op.result.type)], op.result.type)


def test_a_pattern_may_be_right_only_for_what_reaches_it():
    halving = "%two = arith.constant 2 : T; %p = arith.shrui %x, %two : T; %r = arith.divsi %p, %two : T"
    assert viz.check(viz.trace(function(halving), halve_by_shift)).verdicts[0].proved


def test_a_counterexample_that_the_interpreter_does_not_confirm_is_no_verdict(monkeypatch):
    monkeypatch.setattr(solver, "search", lambda *question: solver.Answer("found", {0: 5}, 1))
    verdict = verdict_on(TIMES_8, SHIFT_3)
    assert verdict.status == "same" and not verdict.proved


@pytest.mark.parametrize(
    ("module", "bound", "units"), [(solver, "RESOURCES", 1), (prover, "_STEP_RESOURCES", 0)]
)
def test_a_bound_leaves_the_step_tested(monkeypatch, module, bound, units):
    monkeypatch.setattr(module, bound, units)
    monkeypatch.setattr(solver, "search", solver.search.__wrapped__)
    verdict = verdict_on(scaled("divui", 8), scaled("shrui", 3))
    assert (verdict.status, verdict.proved) == ("same", False) and "bound" in verdict.reason


def test_without_z3_a_check_says_that_nothing_was_proved(monkeypatch):
    monkeypatch.setattr(proving, "has_solver", lambda: False)
    verdict = verdict_on(TIMES_8, SHIFT_3)
    assert (verdict.status, verdict.proved) == ("same", False) and "z3-solver" in verdict.reason


def test_the_users_own_arrays_ask_for_no_proof():
    assert not verdict_on(TIMES_8, SHIFT_3, "i32", np.int32(1), np.int32(2)).proved


def test_the_stepper_answers_while_the_solver_works(monkeypatch):
    may_end, search = threading.Event(), solver.search

    def held_up(*question):
        may_end.wait()
        return search(*question)

    monkeypatch.setattr(solver, "search", held_up)
    checks = Checks(viz.compare(function(TIMES_8), function(SHIFT_3)))
    try:
        assert checks.check(0) == {"verdicts": [], "paused": False}
        assert checks.inputs and checks.input(0, "counterexample") is None
    finally:
        may_end.set()
    assert "proved" in checks.verdict(0)["summary"]
