import pytest

import hlo_viz as viz


def pattern_for(name):
    return viz.pattern(name)(lambda op, b: None)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("multiply", "needs its dialect"),
        ("stablehlo.mul", "did you mean 'stablehlo.multiply'"),
        ("stablehlo.tranpose", "did you mean 'stablehlo.transpose'"),
        ("stablehlo.ad", "did you mean 'stablehlo.add'"),
        ("stablehlo.exp", "did you mean 'stablehlo.exponential'"),
        ("stablehlo.matmul", "did you mean 'stablehlo.dot_general'"),
        ("hlo.multiply", "did you mean 'stablehlo.multiply'"),
        ("stable_hlo.mul", "did you mean 'stablehlo.multiply'"),
        ("addf", "as in 'arith.addf'"),
        ("StableHLO.add", "did you mean 'stablehlo.add'"),
        ("stabelhlo.*", "no dialect 'stabelhlo'"),
        *[(f"{dialect}.zzz", "no op") for dialect in ("mhlo", "chlo", "builtin", "func", "scf", "arith")],
        *[(f"{dialect}.zzz", "no op") for dialect in ("math", "memref", "vector")],
    ],
)
def test_a_pattern_that_could_never_match_is_refused(name, said):
    with pytest.raises(viz.HloVizError, match=f"never match.*{said}"):
        pattern_for(name)


@pytest.mark.parametrize(
    "name",
    [
        *("stablehlo.add", "mhlo.map", "chlo.tan", "builtin.module", "func.call", "scf.for", "arith.addi"),
        *("math.exp", "memref.load", "vector.fma", "tensor.extract", "lmhlo.fft", "linalg.generic"),
        *("arith.*", "*", "my.op", "__fake_fork__"),
        *("tfr.call", "tfr.*", "x86vector.*", "thlo.sort", "cf.br", "vhlo.add_v1", "tf.Add", "np.multiply"),
    ],
)
def test_real_names_and_dialects_of_ones_own_are_taken(name):
    assert pattern_for(name).op_names == (name,)


@pytest.mark.parametrize("name", ["np.multiply", "jnp.multiply", "jax.lax.mul", "mhlo.multiply"])
def test_a_trace_tells_of_a_pattern_that_met_no_op(name):
    trace = viz.trace(viz.from_jax(lambda x: x * x, 1.0), pattern_for(name))
    assert trace.notes == (f"The pattern <lambda> met no {name}: did you mean 'stablehlo.multiply'?",)
    assert trace.notes[0] in repr(trace)


def test_a_named_pass_tells_only_of_a_likely_typo():
    module = viz.from_jax(lambda x: x * x, 1.0)
    absent, typo = pattern_for("stablehlo.sort"), pattern_for("np.multiply")
    assert viz.trace(module).notes == viz.trace(module, pattern_for("stablehlo.multiply")).notes == ()
    assert "met no stablehlo.sort in this program" in viz.trace(module, absent).notes[0]
    assert viz.trace(module, viz.Pass("mine", [absent, typo])).notes == viz.trace(module, typo).notes
