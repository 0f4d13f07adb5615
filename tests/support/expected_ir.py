"""Traces MLIR text with every step verified, and compares the outcome with expected IR."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.mlir.printing import verify

both_dialects = pytest.mark.parametrize("dialect", ["stablehlo", "mhlo"])


def normal_form(program):
    """MLIR's own printing, in which value names, spacing and the choice of syntax no longer differ."""
    return str(viz.parse(program) if isinstance(program, str) else program)


def verified_trace(program, *passes):
    """Traces, and verifies each step, which built-in patterns don't do as they run."""
    trace = viz.trace(viz.parse(program) if isinstance(program, str) else program, *passes)
    assert trace.error is None
    assert verify(*(step.after for step in trace)) == [None] * len(trace)
    for step in trace:
        assert step.explanation
        assert all(step.origins[op.id] in step.graph_before for op in step.created)
    return trace


def assert_lowers(given, expected, *passes):
    trace = verified_trace(given, *passes)
    assert normal_form(trace.result) == normal_form(expected)
    return trace


def declined_reason(program, *passes):
    """Why the one candidate in the program was left as it is."""
    trace = verified_trace(program, *passes)
    assert len(trace) == 0
    (declined,) = trace.declined
    return declined.reason


def op_names(module):
    return [op.name for op in module.walk()]


def assert_every_step_gives(trace, arguments, expected):
    assert len(trace) > 0
    for step in trace:
        for got, wanted in zip(viz.run(step.after, *arguments), expected, strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)
