"""Tracing with full history against xDSL with none, and how it grows with the program.

The program is a chain of einsums, each rewritten once. Time is CPU time, and memory is the peak that
`tracemalloc` sees.
"""

from dataclasses import replace

from xdsl.dialects import builtin, func
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern

import hlo_viz as viz
from tests.benchmarks.costs import LARGE, SMALL, growth, seconds
from tests.support.chains import EQUATION, einsum_chain


def lower(module):
    return viz.trace(module, viz.passes.einsum_to_dot_general())


def lower_and_verify(module):
    """Lowers with each step verified, as a user's own pattern is by default."""
    (pattern,) = viz.passes.einsum_to_dot_general().patterns
    return viz.trace(module, replace(pattern, verify=True))


@irdl_op_definition
class Einsum(IRDLOperation):
    name = "peer.einsum"
    lhs = operand_def()
    rhs = operand_def()
    result = result_def()
    equation = prop_def(builtin.StringAttr)


@irdl_op_definition
class DotGeneral(IRDLOperation):
    name = "peer.dot_general"
    lhs = operand_def()
    rhs = operand_def()
    result = result_def()
    numbers = prop_def(builtin.ArrayAttr)


class EinsumToDot(RewritePattern):
    """The same rewrite in xDSL, without our pattern's checks and explanation."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Einsum, rewriter):
        lhs, rhs, out = op.equation.data.replace("->", ",").split(",")
        shared = [label for label in lhs if label in rhs]
        groups = [c for c in shared if c in out], [c for c in shared if c not in out]
        dims = [[builtin.IntAttr(side.index(c)) for c in group] for group in groups for side in (lhs, rhs)]
        properties = {"numbers": builtin.ArrayAttr(map(builtin.ArrayAttr, dims))}
        dot = DotGeneral(operands=op.operands, result_types=op.result_types, properties=properties)
        rewriter.replace(op, dot)


def peer_chain(length):
    type = builtin.TensorType(builtin.f32, [2, 2])
    function = func.FuncOp("main", ([type, type], [type]))
    block = function.body.block
    value, weights = block.args
    for _ in range(length):
        properties = {"equation": builtin.StringAttr(EQUATION)}
        op = Einsum(operands=[value, weights], result_types=[type], properties=properties)
        block.add_op(op)
        value = op.result
    block.add_op(func.ReturnOp(value))
    return builtin.ModuleOp([function])


def against_xdsl(module, lower, remark, target):
    ours, theirs = [], []
    for _ in range(9):
        taken, trace = seconds(lower, module)
        ours.append(taken)
        peer = peer_chain(SMALL)
        theirs.append(seconds(PatternRewriteWalker(EinsumToDot()).rewrite_module, peer)[0])
        assert len(trace) == SMALL == sum(isinstance(op, DotGeneral) for op in peer.walk())
    a, b = min(ours), min(theirs)
    return (
        f"Trace {SMALL:,} rewrites{remark}",
        f"{a * 1e3:.0f} ms",
        f"xDSL: {b * 1e3:.0f} ms",
        f"{a / b:.2f}x",
        target,
    )


def measure():
    """Rows of (what, ours, peer, ratio, target)."""
    small, large = einsum_chain(SMALL), einsum_chain(LARGE)
    return [
        against_xdsl(small, lower, "", "≤ 1x"),
        against_xdsl(small, lower_and_verify, ", each verified", "none"),
        *growth("Trace", lower, small, large, rounds=5),
    ]
