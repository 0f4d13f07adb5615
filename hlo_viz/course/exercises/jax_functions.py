"""The exercises of lesson 10, whose answers are JAX functions."""

from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Module
from ...mlir.from_jax import from_jax
from ...mlir.xla import CpuProgram
from ...passes.common import listed
from ...passes.tracing import trace
from .. import answers
from ..feedback import Blank, Mistake
from ..grading import exercise
from ..structure import live_ops, ops_named
from ..trials import require_same, running

_KINDS = {"while": "a loop", "case": "a branch", "sort": "a sort", "fft": "an FFT"}
_KINDS_WANTED = 3


@exercise(
    "Carry the pair (x, count) through lax.while_loop. Python's own while can't wait for a traced value."
)
def count_halvings(answer: Any) -> str:
    def halvings(x: float) -> int:
        return 0 if x < 1 else 1 + halvings(x / 2)

    lowering = trace(_traced(answer, np.float32(0)))
    if not any(op.short_name == "while" for op in live_ops(lowering.module)):
        raise Mistake("The count has to come from a loop that JAX can trace, such as lax.while_loop.")
    inputs = [(np.float32(x),) for x in (10, 3, 8, 1, 0.5, 0, -4, 1.5, 1000, 1e6, 1e30)]
    return f"Traced and lowered. {require_same(running(lowering.result), halvings, inputs, 'x')}"


@exercise("Chain them: sort x, take the abs of its jnp.fft.rfft, and pass that through a lax.cond.")
def own_function(answer: Any) -> str:
    inputs = [(x,) for x in np.random.default_rng(0).normal(size=(6, 8)).astype(np.float32)]
    lowering = trace(_traced(answer, *inputs[0]))
    live = {op.short_name for op in live_ops(lowering.module)}
    found = [kind for name, kind in _KINDS.items() if name in live]
    if len(found) < _KINDS_WANTED:
        missing = ", ".join(kind for kind in _KINDS.values() if kind not in found)
        unused = [
            kind for name, kind in _KINDS.items() if name not in live and ops_named(lowering.module, name)
        ]
        note = f" It has {listed(unused)} whose result is never used." if unused else ""
        raise Mistake(
            f"Your function uses {len(found)} of the {_KINDS_WANTED} kinds needed. Missing: {missing}.{note}"
        )
    lowered = running(lowering.result)
    # XLA can't be interrupted, so an endless loop has to meet the interpreter's limit first.
    if any(isinstance(lowered(x), tuple) for (x,) in inputs):
        raise Mistake("Return one array.")
    by_xla = CpuProgram(str(lowering.module), infers_shapes=False)
    try:
        require_same(lowered, lambda x: by_xla(x)[0], inputs, "x")
    except Mistake as mistake:
        advice = "They may round differently: does a last digit decide something, such as an argsort's tie?"
        message = f"The lowered program does not agree with XLA. {mistake.message} {advice}"
        raise Mistake(message, mistake.evidence) from None
    return f"{len(lowering)} steps lower {listed(found)}. The result agrees with XLA on {len(inputs)} inputs."


def _traced(answer: Any, example: Any) -> Module:
    """Get the IR of the student's function. What goes wrong inside that function is reported as its own."""
    call = answers.reporting(answer)
    try:
        return from_jax(call, example)
    except HloVizError as error:
        if isinstance(error.__cause__, Blank | Mistake):
            raise error.__cause__ from None
        raise
