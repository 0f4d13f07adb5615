"""How a check grows with the program: ten times the ops and the steps."""

import hlo_viz as viz
from tests.benchmarks.costs import LARGE, SMALL, growth
from tests.support.chains import einsum_chain

TYPE = "tensor<2xf32>"


def branch_chain(length):
    """Unlike in the einsum chain, each step moves blocks, and the inputs must enter them all."""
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


def measure():
    """Rows of (what, ours, peer, ratio, target)."""
    rows = []
    for what, chain in (("Check einsums,", einsum_chain), ("Check ifs,", branch_chain)):
        rows += growth(what, check, viz.trace(chain(SMALL)), viz.trace(chain(LARGE)), rounds=3)
    return rows
