import inspect
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz


def sample(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def floats(*numbers):
    return np.array(numbers, np.float32)


def looping(x):
    return lax.scan(lambda c, row: (lax.cond(row[0] > 0, jnp.tanh, jnp.sin, c + row), c), x[0], x)


PROGRAMS = {
    "control flow": (looping, sample(4, 3)),
    "layouts": (lambda x, y: (x.transpose(2, 0, 1).reshape(4, 6) @ y).T + 1, sample(2, 3, 4), sample(6, 5)),
    "top_k": (lambda x: lax.top_k(x, 3), floats(2, -1, 2, np.inf, 0, -3)),
    "lapack": (lambda x: jnp.linalg.cholesky(x @ x.T + jnp.eye(3)), sample(3, 3)),
}


@pytest.fixture(scope="module")
def softmax():
    return viz.trace_xla(jax.nn.softmax, sample(4, 8))


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_stage_computes_what_jit_does(name):
    function, *args = PROGRAMS[name]
    trace = viz.trace_xla(function, *args)
    for got, want in zip(
        viz.run(trace.result, *args), jax.tree.leaves(jax.jit(function)(*args)), strict=True
    ):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6)
    report = viz.check(trace, *args)
    assert len(trace) > 2 and report.ok and report.executable.status == "same"
    assert not [note for note in viz.cost(trace.result).unknown if "trip count" in note]


def test_ops_move_into_fusions_and_keep_their_ids(softmax):
    (step,) = (step for step in softmax if step.pattern == "fusion")
    fusions = [op for op in step.created if op.name == "mhlo.fusion"]
    assert step.erased == () and fusions[0].attr("xla.name") in step.explanation
    assert step.explanation.startswith("This pass merges ops into kernels")
    for fusion in fusions:
        inside = [op.id for op in fusion.regions[0].block.ops[:-1]]
        assert step.all_origins[fusion.id] == tuple(reversed(inside))
        assert set(inside) <= {op.id for op in step.matched}


def test_fusions_stand_once_under_their_names_and_cost_what_xla_says(softmax):
    compiled = jax.jit(jax.nn.softmax).lower(sample(4, 8)).compile()
    names = sorted(re.findall(r"%([\w.-]+) = \S+ fusion\(", compiled.as_text()))
    for module in softmax.result, viz.parse(compiled.as_text()):
        assert list(module.functions) == ["main"]
        assert sorted(op.result.name for op in module.walk() if op.name == "mhlo.fusion") == names
    analysis, cost = compiled.cost_analysis(), viz.cost(softmax.result)
    assert cost.flops == analysis["flops"] + analysis["transcendentals"]
    assert cost.bytes == analysis["bytes accessed"]


def test_an_op_keeps_its_source_and_its_callers():
    def inner(x):
        with jax.named_scope("tête"):
            return jnp.tanh(x)

    def outer(x):
        return inner(x) * 2

    line = inspect.getsourcelines(inner)[1]
    x = sample(4)
    for module in viz.trace_xla(outer, x).result, viz.parse(jax.jit(outer).lower(x).compile().as_text()):
        (source,) = (op.source for op in module.walk() if op.short_name == "tanh")
        assert (source.file, source.line, source.callers[0].line) == (__file__, line + 2, line + 5)
        assert "tête" in source.scope


def test_a_change_by_the_code_generator_is_laid_on_no_pass():
    args = floats(1e20), floats(-1e20), floats(1e10)
    trace = viz.trace_xla(lambda a, b, x: a * x + b * x, *args)
    report = viz.check(trace, *args)
    # Whether a multiply and an add are fused depends on the processor.
    is_fused = trace.executable(*args)[0][0] != 0
    assert {verdict.status for verdict in report.verdicts} == {"same"}
    assert (report.executable.status, report.ok) == (("different", False) if is_fused else ("same", True))
    assert ("the code generator" in str(report)) == is_fused


def test_an_executable_that_calls_python_is_not_run():
    trace = viz.trace_xla(lambda x: jax.pure_callback(np.sin, x, x) + 1, sample(2))
    assert "callback needs more than the program" in viz.check(trace).executable.reason


def test_a_donated_argument_and_a_random_key_are_left_as_they_were():
    def function(x, key):
        return x.at[0].set(jax.random.key_data(key)[1].astype(x.dtype))

    x, key = floats(1, 2), jax.random.key(7)
    assert viz.check(viz.trace_xla(jax.jit(function, donate_argnums=0), x, key), x, key).ok
    assert x.tolist() == [1, 2]


def test_it_takes_a_function():
    with pytest.raises(viz.HloVizError, match=r"as in viz\.trace_xla\(f, x\)"):
        viz.trace_xla(sample(2))
