"""Memory that was never written or is freed, poison, races, and calls of functions with no body."""

import numpy as np
import pytest

import hlo_viz as viz
from tests.support.tools import TOOL, needs_tool

CELL = "%m = memref.alloc() : memref<2xf32>; %i = arith.constant 0 : index; %j = arith.constant 1 : index"
STORE, LOAD = "memref.store %x, %m[%i] : memref<2xf32>", "%y = memref.load %m[%i] : memref<2xf32>"
FREE = "memref.dealloc %m : memref<2xf32>"
SUM = "; ".join([LOAD.replace("%y", "%v"), "%s = arith.addf %v, %x : f32", STORE.replace("%x", "%s")])
LOOPS = {
    "in order": "%n = arith.constant 3 : index; scf.for %k = %i to %n step %j { BODY }",
    "parallel": "%n = arith.constant 3 : index; scf.parallel (%k) = (%i) to (%n) step (%j) { BODY }",
}


def function(*lines, prelude=""):
    body = "; ".join([CELL, *lines, "return %y : f32"]).replace(";", "\n")
    return viz.parse(f"{prelude}\nfunc.func @main(%x: f32) -> f32 {{\n{body} }}")


def verdict_on(before, after, *arrays):
    return viz.check(viz.compare(before, after), *arrays).verdicts[0]


ZERO, RIGHT = "%z = arith.constant 0.0 : f32", [STORE, LOAD, FREE]
BROKEN = {
    "freed memory (memref.dealloc": (RIGHT, [STORE, FREE, LOAD]),
    "a second free (memref.dealloc": (RIGHT, [*RIGHT, FREE]),
    "a write to freed memory (memref.store": (RIGHT, [*RIGHT, STORE]),
    "never written (%m = memref.alloc": ([ZERO, STORE.replace("%x", "%z"), LOAD], [LOAD]),
    "poison (%y = ub.poison": ([ZERO.replace("%z", "%y")], ["%y = ub.poison : f32"]),
    "rounds (scf.parallel": [[STORE, LOOPS[loop].replace("BODY", SUM), LOAD] for loop in LOOPS],
}


@pytest.mark.parametrize("cause", BROKEN)
@pytest.mark.parametrize("arrays", [(), (2.0,)])
def test_a_step_that_makes_a_result_undefined_names_the_op(cause, arrays):
    before, after = (function(*lines) for lines in BROKEN[cause])
    verdict = verdict_on(before, after, *arrays)
    assert (
        verdict.status == "different"
        and cause in verdict.reason
        and cause in verdict.counterexample.undefined
    )
    assert verdict_on(after, before, *arrays).status != "different"


def test_an_element_that_no_result_depends_on_may_stay_unwritten():
    assert verdict_on(function(STORE.replace("%i", "%j"), *RIGHT), function(*RIGHT)).status == "same"


@pytest.mark.parametrize("start", ["0x7F800000", "0xFF800000"])
def test_a_pattern_that_drops_a_start_which_looks_like_junk(start):
    @viz.pattern("memref.store")
    def drop(op, b):
        return []

    module = function(f"%z = arith.constant {start} : f32", STORE.replace("%x", "%z"), LOAD)
    assert viz.check(viz.trace(module, drop), 1.0).verdicts[0].status == "different"


def test_rounds_that_share_nothing_are_no_race():
    body = "%w = arith.andi %k, %j : index; " + STORE.replace("%i", "%w")
    assert (
        verdict_on(*(function(loop.replace("BODY", body), LOAD) for loop in LOOPS.values())).status == "same"
    )


OUTSIDE = "func.func private @read() -> f32\nfunc.func private @use(f32)"
READ, USE = "%{} = call @read() : () -> f32", "call @use(%{}) : (f32) -> ()"
CALLS = [READ.format("a"), READ.format("b"), USE.format("a"), USE.format("x"), "%y = arith.subf %a, %b : f32"]


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ([*CALLS[:4], "%n = arith.negf %b : f32; %y = arith.addf %a, %n : f32"], "same"),
        ([*CALLS[:4], "%y = arith.subf %b, %a : f32"], "different"),
        ([*CALLS[:2], CALLS[3], CALLS[2], CALLS[4]], "different"),
        ([*CALLS[:3], CALLS[4]], "different"),
    ],
)
def test_an_outside_call_is_an_output_in_order(after, status):
    verdict = verdict_on(function(*CALLS, prelude=OUTSIDE), function(*after, prelude=OUTSIDE))
    assert verdict.status == status and not verdict.proved


def test_an_op_that_became_an_outside_call_is_unchecked():
    after = function("%y = call @tanhf(%x) : (f32) -> f32", prelude="func.func private @tanhf(f32) -> f32")
    verdict = verdict_on(function("%y = math.tanh %x : f32"), after)
    assert verdict.status == "unchecked" and "@tanhf has no body" in verdict.reason


def test_fast_math_flags_allow_a_skipped_rounding():
    def trace(flags):
        narrow = f"%h = arith.truncf %x {flags} : f32 to f16; %y = arith.extf %h {flags} : f16 to f32"
        return viz.compare(
            function(narrow), function("%o = arith.constant 1.0 : f32; %y = arith.mulf %x, %o : f32")
        )

    assert viz.check(trace("fastmath<contract>")).ok and not viz.check(trace("")).ok


@pytest.mark.parametrize(
    ("type", "result", "before", "after"),
    [
        (
            "i32",
            "i32",
            "%r = arith.constant 0 : i32",
            "%m = arith.constant -1 : i32; %r = arith.remsi %x, %m : i32",
        ),
        (
            "f32",
            "f32",
            """%m = arith.maximumf %x, %y : f32; %p = arith.cmpf uno, %x, %x : f32
            %q = arith.cmpf uno, %y, %y : f32
            %s = arith.select %q, %x, %m : f32; %r = arith.select %p, %y, %s : f32""",
            "%r = arith.maxnumf %x, %y : f32",
        ),
        (
            "tensor<f32>",
            "tensor<i32>",
            """%p = stablehlo.compare EQ, %x, %x : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %z = stablehlo.constant dense<0.0> : tensor<f32>
            %s = stablehlo.select %p, %x, %z : tensor<i1>, tensor<f32>
            %r = stablehlo.convert %s : (tensor<f32>) -> tensor<i32>""",
            "%r = stablehlo.convert %x : (tensor<f32>) -> tensor<i32>",
        ),
    ],
)
def test_what_holds_only_by_one_implementations_choice_is_not_proved(type, result, before, after):
    text = f"func.func @main(%x: {type}, %y: {type}) -> {result} {{ BODY; return %r : {result} }}"
    verdict = verdict_on(
        *(viz.parse(text.replace("BODY", ops).replace(";", "\n")) for ops in (before, after))
    )
    assert not verdict.proved and (verdict.counterexample or verdict.edge)


@needs_tool
def test_an_affine_map_that_overflows_is_no_alarm():
    text = "func.func @main(%x: index) -> index {{ {}\nreturn %r : index }}"
    before = "%r = affine.apply affine_map<(d0) -> (d0 * 4 + 1)>(%x)"
    after = """%c = arith.constant 4 : index\n%o = arith.constant 1 : index
      %m = arith.muli %x, %c overflow<nsw> : index\n%r = arith.addi %m, %o : index"""
    assert verdict_on(*(viz.parse(text.format(ops), tool=TOOL) for ops in (before, after))).status == "same"


def test_made_up_indices_stay_in_bounds():
    text = """func.func @main(%t: tensor<2x2x2x2xf32>, %a: index, %b: index, %c: index, %d: index) -> f32 {{
      %r = tensor.extract %t[%a, %b, {}] : tensor<2x2x2x2xf32>
      return %r : f32 }}"""
    assert verdict_on(*(viz.parse(text.format(last)) for last in ("%c, %d", "%d, %c"))).status == "different"


GLOBAL = 'memref.global "private" KIND @g : memref<f32> = dense<1.0>'
BUMP = [
    "%g = memref.get_global @g : memref<f32>; %v = memref.load %g[] : memref<f32>",
    "%y = arith.addf %v, %x : f32",
]
KEEP = "memref.store %y, %g[] : memref<f32>"


def test_a_global_is_an_output_and_a_constant_one_may_not_be_written():
    mutable, constant = GLOBAL.replace("KIND", ""), GLOBAL.replace("KIND", "constant")
    before = function(*BUMP, KEEP, prelude=mutable)
    assert verdict_on(before, function(*BUMP, prelude=mutable)).summary == "different at the global @g"
    assert "a write to a constant" in verdict_on(before, function(*BUMP, KEEP, prelude=constant)).reason


@pytest.mark.parametrize(
    ("ending", "result", "cause"),
    [
        ("return %m : memref<f32>", "memref<f32>", "stack memory whose scope has ended"),
        (
            "memref.dealloc %m : memref<f32>\nreturn %x : f32",
            "f32",
            "a free of memory that was never allocated",
        ),
    ],
)
def test_a_buffer_that_may_not_move_to_the_stack(ending, result, cause):
    text = f"""func.func @main(%x: f32) -> {result} {{
      %m = memref.ALLOC() : memref<f32>
      memref.store %x, %m[] : memref<f32>
      {ending} }}"""
    verdict = verdict_on(*(viz.parse(text.replace("ALLOC", name)) for name in ("alloc", "alloca")))
    assert verdict.status == "different" and cause in verdict.reason


def test_a_dropped_assertion():
    text = """func.func @main(%x: i32) -> i32 {{
      %least = arith.constant 0 : i32
      %holds = arith.cmpi sge, %x, %least : i32
      {}
      return %x : i32 }}"""
    verdict = verdict_on(viz.parse(text.format('cf.assert %holds, "negative"')), viz.parse(text.format("")))
    assert (
        "no longer stops at the assertion 'negative'" in str(verdict) and verdict.counterexample.inputs[0] < 0
    )


def test_a_round_that_changes_only_the_sign_of_a_zero_is_no_race():
    text = """func.func @main(%m: memref<2xf32>) {
      %i = arith.constant 0 : index; %j = arith.constant 1 : index; %n = arith.constant 2 : index
      LOOP {
        %v = memref.load %m[%k] : memref<2xf32>; %s = arith.mulf %v, %v : f32
        memref.store %s, %m[%k] : memref<2xf32> }
      return }""".replace(";", "\n")
    loops = "scf.for %k = %i to %n step %j", "scf.parallel (%k) = (%i) to (%n) step (%j)"
    verdict = verdict_on(*(viz.parse(text.replace("LOOP", loop)) for loop in loops), np.float32([-0.0, -0.0]))
    assert verdict.summary == "same on your arrays"


def test_the_inserts_of_a_forall_count_as_reached():
    text = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %r = scf.forall (%k) in (2) shared_outs(%out = %x) -> tensor<2xf32> {
        %one = arith.constant dense<1.0> : tensor<1xf32>
        scf.forall.in_parallel {
          "tensor.parallel_insert_slice"(%one, %out, %k) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>,
            static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 1>,
            static_strides = array<i64: STRIDE>}> : (tensor<1xf32>, tensor<2xf32>, index) -> () } }
      return %r : tensor<2xf32> }"""
    verdict = verdict_on(*(viz.parse(text.replace("STRIDE", stride)) for stride in "12"))
    assert verdict.status == "same" and "no input" not in verdict.reason
