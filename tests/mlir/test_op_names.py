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
    ],
)
def test_real_names_and_dialects_of_ones_own_are_taken(name):
    assert pattern_for(name).op_names == (name,)
