"""What must hold of every verdict, on seeded programs that nobody chose."""

import random
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.checking.programs.program import Program
from hlo_viz.checking.proof import Prover, has_solver
from hlo_viz.checking.stages import standing
from hlo_viz.views.checks import Checks
from tests.support import byte_programs
from tests.support.byte_programs import ALL_PAIRS, goes_wrong
from tests.support.wrong_patterns import swap

PARTS = [
    lambda a, b: a - b,
    lambda a, b: a / 3 + b,
    lambda a, b: jnp.maximum(a, b) * 2,
    lambda a, b: (a + 1e7) - 1e7,
    lambda a, b: jnp.floor(a / 7),
    lambda a, b: a - (a - b) * 0,
    lambda a, b: a - b.sum(),
    lambda a, b: jnp.minimum(a, 500.0),
    lambda a, b: lax.cond(a[0] > b[0], lambda: a - 1, lambda: b),
    lambda a, b: lax.fori_loop(0, 3, lambda i, s: s / 2 - b, a),
]


@viz.pattern("stablehlo.divide")
def by_reciprocal(op, b):
    if (divisor := b.constant_value(op.operands[1])) is not None:
        return b.op(
            "stablehlo.multiply", [op.operands[0], b.constant(1 / divisor, op.result.type)], op.result.type
        )


@viz.pattern("stablehlo.subtract")
def as_a_sum(op, b):
    negated = b.op("stablehlo.negate", [op.operands[1]], op.result.type)
    return b.op("stablehlo.add", [op.operands[0], negated], op.result.type)


@viz.pattern("stablehlo.subtract")
def cancel(op, b):
    inner = b.definer(op.operands[0])
    return inner.operands[0] if inner and inner.short_name == "add" else None


@viz.pattern("stablehlo.minimum", "stablehlo.maximum")
def take_the_first(op, b):
    return op.operands[0]


PATTERNS = [by_reciprocal, as_a_sum, cancel, take_the_first, swap("subtract", "add")]


def jax_trace(seed):
    rng = random.Random(seed)
    while True:
        plan = [(rng.choice(PARTS), rng.randrange(count)) for count in range(2, 5)]

        def function(x, y, plan=plan):
            values = [x, y]
            for part, other in plan:
                values.append(part(values[-1], values[other]))
            return values[-1]

        own = [np.float32([rng.choice([7, 21, 0.3, -2.5]) for _ in range(3)]) for _ in range(2)]
        arguments = own if seed % 2 else [jax.ShapeDtypeStruct((3,), "float32")] * 2
        trace = viz.trace(viz.from_jax(function, *arguments), *rng.sample(PATTERNS, 2))
        if len(trace):
            return trace


@viz.pattern("memref.store")
def drop_the_store(op, b):
    return []


@viz.pattern("arith.addi")
def promise_no_overflow(op, b):
    if "nsw" not in op.attributes["overflowFlags"].text:
        flags = {"overflowFlags": viz.Attribute("#arith.overflow<nsw>")}
        return b.op("arith.addi", op.operands, op.result.type, attributes=flags)


@viz.pattern("arith.xori", "arith.andi")
def as_or(op, b):
    return b.op("arith.ori", op.operands, op.result.type)


def memory_trace(seed):
    """A loop that stores generated arithmetic, into a buffer that is read in part."""
    rng = random.Random(seed)
    lines = [byte_programs.Line(rng.choice(["addi", "xori", "andi"]), ("x", "y")) for _ in range(2)]
    lines.append(byte_programs.Line("subi", (rng.choice(["v0", "v1"]), rng.choice(["v0", "one"]))))
    text = f"""func.func @main(%x: i8, %y: i8) -> i8 {{
      %i0 = arith.constant 0 : index
      %i1 = arith.constant 1 : index
      %end = arith.constant {rng.randrange(1, 4)} : index
      %at = arith.constant {rng.randrange(2)} : index
      %m = memref.alloc() : memref<3xi8>
      memref.store %x, %m[%i1] : memref<3xi8>
      scf.for %i = %i0 to %end step %i1 {{
        {byte_programs.body_of(lines)}
        memref.store %v2, %m[%i] : memref<3xi8>
      }}
      %r = memref.load %m[%at] : memref<3xi8>
      memref.dealloc %m : memref<3xi8>
      return %r : i8 }}"""
    return viz.trace(viz.parse(text), rng.choice([as_or, promise_no_overflow]), drop_the_store)


def as_comparison(step):
    return viz.compare(replace(step.before, arguments=step.trace.module.arguments), step.after)


TRACES = [*((jax_trace, seed) for seed in range(10)), *((memory_trace, seed) for seed in range(5))]


@pytest.mark.parametrize(("make", "seed"), TRACES)
def test_a_step_has_one_verdict(make, seed, monkeypatch):
    trace = make(seed)
    verdicts, stepper = viz.check(trace).verdicts, Checks(trace)
    for step, verdict in list(zip(trace, verdicts, strict=True))[::-1][:3]:
        assert stepper.verdict(step.index)["summary"] == verdict.summary
        assert str(viz.check(step).verdicts[0]) == str(verdict)
        assert viz.check(as_comparison(step)).verdicts[0].status == verdict.status, verdict
        if (example := verdict.counterexample) and not example.undefined:
            before, after = (
                viz.run(side, *example.inputs)[example.result] for side in (step.before, step.after)
            )
            assert repr(before) == repr(example.before[0]) != repr(example.after[0]) == repr(after)
    monkeypatch.setattr(standing, "_shortcut", lambda trial: None)
    assert [each.status for each in viz.check(trace).verdicts] == [each.status for each in verdicts]


@pytest.mark.parametrize("seed", [1, 3])
def test_pages_and_figures_carry_that_verdict(seed, tmp_path):
    trace = jax_trace(seed)
    summary = viz.check(trace[0]).verdicts[0].summary
    for subject, options in ((trace[0], {"mode": "compare"}), (viz.show(trace), {})):
        (path,) = viz.export(subject, tmp_path / "step.svg", **options)
        assert summary in path.read_text().replace("&#39;", "'")
    assert Checks(trace).without_values().verdict(0)["summary"] == summary


@pytest.mark.parametrize("seed", range(6))
def test_same_is_never_said_where_the_users_arrays_differ(seed):
    trace = jax_trace(2 * seed + 101)
    for step, verdict in zip(trace, viz.check(trace).verdicts, strict=True):
        (before,), (after,) = (viz.run(side, *trace.module.arguments) for side in (step.before, step.after))
        if (abs(before - after) > 0.1 * np.maximum(abs(before), abs(after)).max()).any():
            assert (verdict.status, verdict.stage) == ("different", "given")


def byte_steps(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        before = byte_programs.random_lines(rng, rng.randrange(1, 4))
        after = byte_programs.mutant(rng, before)
        if not byte_programs.meaning(before, *ALL_PAIRS)[2].all():
            yield before, after, viz.compare(*(viz.parse(byte_programs.text_of(s)) for s in (before, after)))


@pytest.mark.parametrize("seed", range(4))
def test_tester_and_prover_agree_with_all_inputs_at_8_bits(seed):
    for before, after, trace in byte_steps(seed, 10):
        is_wrong, (verdict,) = goes_wrong(before, after, *ALL_PAIRS).any(), viz.check(trace).verdicts
        assert (verdict.status == "different") == is_wrong, (before, after, verdict)
        if is_wrong:
            assert goes_wrong(before, after, *(x.astype(int) for x in verdict.counterexample.inputs))
        if has_solver():
            sides = (Program.named("main", graph) for graph in (trace[0].graph_before, trace[0].graph_after))
            assert Prover().attempt(*sides, True, True, has_edge=False).is_proof != is_wrong, (before, after)
