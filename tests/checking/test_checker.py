import itertools

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz import progress
from hlo_viz.checking import Checker
from hlo_viz.checking.programs import pair
from hlo_viz.execute.interpreter import PREPARERS, Interpreter
from tests.support.one_op import one_op
from tests.support.wrong_patterns import swap, verdict_of
from tests.support.xla import assert_agree

X = np.float32([1, 2, 3])
PLUS_FOR_MINUS = swap("subtract", "add")


def wrong_unrolling():
    return viz.trace(viz.example("unroll_1d"), viz.passes.buggy.unroll_vectors(tile=(4,)))


@pytest.mark.parametrize("name", viz.examples())
def test_every_example_is_the_same(name):
    report = viz.check(viz.trace(viz.example(name)))
    assert report.ok and all(not verdict.reason for verdict in report.verdicts)


def test_a_counterexample_can_be_run_again():
    trace = wrong_unrolling()
    report = viz.check(trace)
    assert [verdict.status for verdict in report.verdicts] == ["same", *["different"] * 3]
    for step, verdict in zip(trace[1:], report.verdicts[1:], strict=True):
        example = verdict.counterexample
        assert example.is_output and (example.function, example.place) == ("main", "result 0")
        assert_agree(viz.run(step.before, *example.inputs), example.before)
        assert_agree(viz.run(step.after, *example.inputs), example.after)
        assert example.index == tuple(np.argwhere(example.before[0] != example.after[0])[0])


def test_a_counterexample_has_small_whole_numbers_where_they_do():
    trace = viz.trace(viz.example("einsum_trace"), viz.passes.buggy.einsum_to_dot_general())
    for seed in range(10):
        assert np.isin(viz.check(trace, seed=seed).verdicts[0].counterexample.inputs, range(1, 10)).all()


def test_the_seed_decides_the_inputs():
    texts = [str(viz.check(wrong_unrolling(), seed=seed)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_the_users_arrays_are_the_only_input():
    zeros = np.zeros(3, np.float32)
    assert verdict_of(jnp.subtract, [X, X], PLUS_FOR_MINUS, given=[X, zeros]).summary == "same on your arrays"
    example = verdict_of(jnp.subtract, [X, X], PLUS_FOR_MINUS, given=[X, X]).counterexample
    assert_agree([*example.inputs, *example.before, *example.after], [X, X, zeros, 2 * X])


def test_the_users_buffers_are_not_written_to():
    trace = viz.trace(viz.example("fft_buffers"))
    arrays = [
        np.ones(v.type.dims, v.type.dtype) for v in trace.module.functions["main"].regions[0].block.arguments
    ]
    assert viz.check(trace, *arrays).ok and all((x == 1).all() for x in arrays)


@pytest.mark.parametrize(
    "condition",
    [
        lambda i, j, x: i == 4711,
        lambda i, j, x: (i == 7) & (j == 9),
        lambda i, j, x: x.sum() > 1000,
        lambda i, j, x: (x < 0).all(),
    ],
    ids=["magic number", "two numbers", "large", "negative"],
)
def test_seeded_inputs_reach_a_rare_branch(condition):
    def function(i, j, x):
        return lax.cond(condition(i, j, x), lambda: x - 1, lambda: x)

    assert verdict_of(function, [0, 0, X], PLUS_FOR_MINUS).status == "different"


def test_seeded_inputs_reach_each_of_many_branches():
    branches = [lambda x, k=k: x + k for k in range(30)]
    report = viz.check(viz.trace(viz.from_jax(lambda i, x: lax.switch(i, branches, x), 0, X)))
    assert report.ok and not any(verdict.reason for verdict in report.verdicts)


def test_dynamic_sizes_are_filled():
    types = ["tensor<?x?xf32>", "tensor<?x7xf32>"]
    program = one_op("stablehlo.einsum", types, types[1:], '{einsum_config = "ij,jk->ik"}')
    judge = Checker(viz.trace(viz.parse(program)))
    assert judge.verdict(0).input_count > 8
    assert len({a.shape for a, _ in judge.seeded_inputs()}) > 3


@pytest.mark.parametrize("late", [3, 50, 900])
def test_a_mistake_in_one_round_of_a_long_loop(late):
    def function(x):
        return lax.fori_loop(0, 1000, lambda i, x: x - (i == late), x)

    assert verdict_of(function, [X], PLUS_FOR_MINUS, given=[X]).status == "different"


def test_a_mistake_in_one_lane_of_a_reduction():
    x = np.zeros(1000, np.int32)
    x[777] = 1

    def function(x):
        return lax.reduce(x[None], np.int32(0), lambda a, b: (a - b) * 2, [0])

    assert verdict_of(function, [x], PLUS_FOR_MINUS, given=[x]).counterexample.index == (777,)


def test_a_mistake_in_a_block_that_xla_runs():
    assert verdict_of(jnp.cumsum, [X], swap("add", "multiply")).status == "different"


def test_a_function_that_nothing_calls_is_run_by_itself():
    unused = one_op("stablehlo.subtract", [X, X], [X]).replace("@main", "@spare")
    report = viz.check(viz.trace(viz.parse(f"{unused}\nfunc.func @main() {{ return }}"), PLUS_FOR_MINUS))
    assert report.verdicts[0].counterexample.function == "spare"


def test_a_wrong_value_that_no_output_shows():
    verdict = verdict_of(lambda x: ((x - 1) * 0).sum(), [X.astype("i4")], PLUS_FOR_MINUS)
    assert verdict.status == "same" and "no input was found on which an output shows it" in verdict.reason
    assert not verdict.suspect.is_output and verdict.suspect.before != verdict.suspect.after


def test_a_step_after_which_the_program_fails():
    @viz.pattern("arith.remui")
    def drop_the_remainder(op, b):
        return op.operands[0]

    program = """func.func @main(%x: tensor<2xf32>, %i: index) -> f32 {
      %two = arith.constant 2 : index
      %at = arith.remui %i, %two : index
      %r = tensor.extract %x[%at] : tensor<2xf32>
      return %r : f32 }"""
    (verdict,) = viz.check(viz.trace(viz.parse(program), drop_the_remainder)).verdicts
    assert verdict.summary == "different: it fails after the step"
    assert "is outside the shape [2]" in str(verdict.counterexample)


def test_invalid_steps():
    report = viz.check(viz.trace(viz.example("unroll_1d"), viz.passes.buggy.unroll_vectors(tile=(2,))))
    assert [verdict.status for verdict in report.verdicts] == ["same", *["invalid"] * 3]
    assert "verifier refuses" in report.verdicts[1].reason

    @viz.pattern("stablehlo.sine")
    def raises(op, b):
        return 1 / 0

    verdict = verdict_of(jnp.sin, [X], raises)
    assert verdict.status == "invalid" and "ZeroDivisionError" in verdict.reason


def test_whole_module_passes():
    module = viz.from_jax(lambda x: jnp.sort(x + 0) + jnp.sin(x) * jnp.sin(x), X)
    assert viz.check(viz.trace(module, viz.passes.mlir("inline,canonicalize,cse"))).ok


class TestUnchecked:
    def test_a_branch_that_no_input_takes(self):
        verdict = verdict_of(lambda x: lax.cond(x @ x < -1, lambda: x - 1, lambda: x), [X], PLUS_FOR_MINUS)
        assert str(verdict).startswith("unchecked: no input reached this stablehlo.subtract; on their own")

    def test_a_branch_that_the_users_arrays_skip(self):
        report = viz.check(viz.trace(viz.example("case")), 1, 2.0)
        assert [verdict.status for verdict in report.verdicts] == ["same", "same", "unchecked"]
        assert report.verdicts[0].reason == "no input entered 3 blocks of what it changed"

    def test_a_branch_that_no_input_takes_is_forced(self):
        before, after = (
            viz.from_jax(lambda x, f=f: lax.cond(x @ x < -1, lambda: f(x), lambda: x), X)
            for f in (lambda x: x + x, lambda x: x * 2)
        )
        (verdict,) = viz.check(viz.compare(before, after)).verdicts
        assert verdict.status == "same" and "that branch was forced" in verdict.reason

    def test_a_mistake_in_a_branch_that_the_users_arrays_skip(self):
        before, after = (
            viz.from_jax(lambda x, op=op: lax.cond(x[0] > 5, lambda: op(x, x), lambda: x), X)
            for op in (lax.sub, lax.add)
        )
        for trace in (viz.trace(before, PLUS_FOR_MINUS), viz.compare(before, after)):
            assert str(viz.check(trace, X).verdicts[0]).startswith("unchecked: no input reached")

    def test_an_op_that_cannot_run(self):
        program = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
          %y = "my.op"(%x) : (tensor<f32>) -> tensor<f32>
          %z = stablehlo.subtract %y, %x : tensor<f32>
          return %z : tensor<f32> }"""
        (verdict,) = viz.check(viz.trace(viz.parse(program), PLUS_FOR_MINUS)).verdicts
        assert verdict.status == "unchecked" and "can't run %y = my.op" in verdict.reason

    def test_an_endless_loop(self):
        def function(x):
            return lax.while_loop(lambda x: x == x, lambda x: x - 1, x)

        verdict = verdict_of(function, [0], PLUS_FOR_MINUS, max_ops=1000)
        assert verdict.status == "unchecked" and "limit of 1,000 executed ops" in verdict.reason

    def test_a_lowering_that_is_too_slow_to_run(self):
        verdict = verdict_of(jnp.sort, [np.arange(100)], max_ops=5000)
        assert verdict.status == "unchecked" and "max_ops=" in verdict.reason

    def test_a_huge_argument(self):
        huge = "tensor<1000000x1000000xf32>"
        trace = viz.trace(viz.parse(one_op("stablehlo.subtract", [huge, huge], [huge])), PLUS_FOR_MINUS)
        (verdict,) = viz.check(trace).verdicts
        assert verdict.status == "unchecked" and "limit of 2,147,483,648" in verdict.reason

    @pytest.mark.parametrize("place", ["new op", "comparison"])
    def test_memory_that_runs_out(self, place, monkeypatch):
        def fail(*arguments, **options):
            raise MemoryError

        if place == "new op":
            monkeypatch.setitem(PREPARERS, "stablehlo.add", lambda interpreter, op: fail)
        else:
            monkeypatch.setattr(pair, "ResultComparer", fail)
        verdict = verdict_of(jnp.subtract, [X, X], PLUS_FOR_MINUS)
        assert verdict.status == "unchecked" and "limit of this machine's memory" in verdict.reason

    def test_a_new_op_that_xla_cannot_compile(self):
        @viz.pattern("stablehlo.sine")
        def to_a_missing_kernel(op, b):
            target = {"call_target_name": "lapack_missing"}
            return b.op("stablehlo.custom_call", op.operands, op.result.type, attributes=target)

        verdict = verdict_of(jnp.sin, [X], to_a_missing_kernel)
        assert verdict.status == "unchecked" and "XLA can't compile it" in verdict.reason

    def test_only_nan(self):
        verdict = verdict_of(lambda x: jnp.log(-1 + -abs(x)) - x, [X], PLUS_FOR_MINUS)
        assert verdict.status == "unchecked" and "only NaN" in verdict.reason

    def test_more_time_brings_a_verdict(self):
        judge = Checker(viz.trace(viz.example("while")), time_limit=0)
        assert judge.verdict(0).status == "unchecked" and "time limit of 0 s" in judge.verdict(0).reason
        assert judge.ran_out_of_time(0)
        assert judge.verdict(0, time_limit=60).status == "same" and not judge.ran_out_of_time(0)

    def test_a_hurried_verdict_after_a_patient_one_is_not_final(self):
        judge = Checker(viz.trace(viz.example("case")))
        statuses = [judge.verdict(*asked).status for asked in [(0, None), (2, 0), (2, None)]]
        assert statuses == ["same", "unchecked", "same"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::5])
def test_verdicts_in_any_order(order):
    wanted, judge = viz.check(wrong_unrolling()).verdicts, Checker(wrong_unrolling())
    assert [str(judge.verdict(i)) for i in order] == [str(wanted[i]) for i in order]


def test_a_later_endless_program_does_not_spoil_an_earlier_verdict():
    def function(i):
        return lax.while_loop(lambda i: i > 0, lambda i: i + -1, i - 1000)

    trace = viz.trace(viz.from_jax(function, 0), PLUS_FOR_MINUS, viz.passes.legalize_control_flow())
    judge = Checker(trace, [3], max_ops=1000)
    assert [judge.verdict(1).status, judge.verdict(0).status] == ["unchecked", "unchecked"]
    judge = Checker(
        viz.trace(trace.module, viz.passes.legalize_control_flow(), PLUS_FOR_MINUS), [3], max_ops=1000
    )
    assert [judge.verdict(1).status, judge.verdict(0).status] == ["unchecked", "same"]


@pytest.mark.parametrize("make", [wrong_unrolling, lambda: viz.trace(viz.example("case"))])
def test_an_interrupt_anywhere_leaves_the_checker_usable(make, monkeypatch):
    trace, run_block = make(), Interpreter.run_block
    wanted = [str(verdict) for verdict in viz.check(trace).verdicts]
    for moment in (3 * round**2 + round for round in itertools.count()):
        calls = itertools.count()

        def interrupted(*arguments, calls=calls, moment=moment):
            if next(calls) == moment:
                raise KeyboardInterrupt
            return run_block(*arguments)

        monkeypatch.setattr(Interpreter, "run_block", interrupted)
        judge = Checker(trace)
        try:
            for index in range(len(trace)):
                judge.verdict(index)
        except KeyboardInterrupt:
            assert [str(judge.verdict(index)) for index in range(len(trace))] == wanted
        else:
            assert moment > 30
            break


@viz.pattern("stablehlo.add")
def doubled(op, b):
    return b.op("stablehlo.multiply", [op.operands[0], b.constant(2, op.result.type)], op.result.type)


def test_work_grows_in_proportion_to_the_steps(monkeypatch):
    executed, run_block = [], Interpreter.run_block

    def counted(interpreter, block, *arguments):
        executed.append(len(block.ops))
        return run_block(interpreter, block, *arguments)

    monkeypatch.setattr(Interpreter, "run_block", counted)

    def work(length):
        def chain(x):
            for _ in range(length):
                x = x + x
            return x

        executed.clear()
        assert viz.check(viz.trace(viz.from_jax(chain, 3), doubled)).ok
        return sum(executed)

    assert work(400) < 13 * work(40)


def test_a_long_check_shows_progress(monkeypatch, capsys):
    trace = viz.trace(viz.example("case"))
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    viz.check(trace, progress=False)
    assert capsys.readouterr().err == ""
    viz.check(trace)
    assert "Checking step 1 of 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ([1], {}, "takes 2 arguments"),
        ([], {"entry": "other"}, "no function @other"),
        ([], {"seed": "x"}, "seed must be an integer"),
        ([], {"device": "tpu"}, "tpu"),
        ([], {"max_ops": None}, "max_ops must be a number"),
    ],
)
def test_wrong_arguments(arrays, options, message):
    with pytest.raises(viz.HloVizError, match=message):
        viz.check(viz.trace(viz.example("case")), *arrays, **options)


def test_a_module_is_not_a_trace():
    with pytest.raises(viz.HloVizError, match=r"make one with viz\.trace"):
        viz.check(viz.example("case"))
