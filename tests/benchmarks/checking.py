"""How a check grows with the ops and the steps, and what checking XLA's dumps costs beside its compile.

The programs that grow are a chain of einsums and a chain of ifs, measured as in tracing.py. The dumps of a
gradient are checked on given arrays, by the clock, and the best of three runs counts.
"""

import tempfile
from pathlib import Path

import jax
import numpy as np

import hlo_viz as viz
from tests.benchmarks.costs import LARGE, SMALL, growth
from tests.benchmarks.xla import compiler, timed
from tests.support.chains import einsum_chain
from tests.support.transformer import gradient_and_arguments

TYPE = "tensor<2xf32>"


def branch_chain(length):
    """A chain of ifs. Each step moves blocks, and the inputs must enter them all."""
    lines = [f"func.func @main(%v0: {TYPE}, %flag: tensor<i1>) -> {TYPE} {{"]
    for n in range(length):
        then = f"%sine = stablehlo.sine %v{n} : {TYPE}\nstablehlo.return %sine : {TYPE}"
        otherwise = f"stablehlo.return %v{n} : {TYPE}"
        lines.append(
            f'%v{n + 1} = "stablehlo.if"(%flag) ({{{then}}}, {{{otherwise}}}) : (tensor<i1>) -> {TYPE}'
        )
    return viz.parse("\n".join([*lines, f"return %v{length} : {TYPE}", "}"]))


def check(trace):
    report = viz.check(trace, progress=False)
    assert report.ok and len(report.verdicts) in (SMALL, LARGE), report
    return report


def dumps_of_a_gradient():
    rng = np.random.default_rng(0)
    shapes = [x.shape for x in jax.tree.leaves(gradient_and_arguments(4)[1:])]
    arrays = [rng.standard_normal(shape, np.float32) / 3 for shape in shapes]
    with tempfile.TemporaryDirectory() as folder:
        peer = min(timed(compiler(4, Path(folder, str(round))))[0] for round in range(3))
        trace = viz.load_trace(Path(folder, "0"))
    assert viz.check(trace, *arrays, progress=False).ok
    ours = min(timed(lambda: viz.check(trace, *arrays, progress=False))[0] for _ in range(3))
    what = f"Check the {len(trace)} steps of a four-layer gradient's dumps, on given arrays"
    return what, f"{ours:.2f} s", f"XLA's compile with dumps: {peer:.2f} s", f"{ours / peer:.1f}x", "≤ 2x"


def measure():
    """Rows of (what, ours, peer, ratio, target)."""
    rows = [dumps_of_a_gradient()]
    for what, chain in (("Check einsums,", einsum_chain), ("Check ifs,", branch_chain)):
        rows += growth(what, check, viz.trace(chain(SMALL)), viz.trace(chain(LARGE)), rounds=3)
    return rows
