"""Compares the last program of a trace with the machine code that the real compiler made of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.interpreter import Interpreter, Kernel, as_kernel, prepares
from ..ir import Attribute, Block, Graph, Module, Op, Region, Value
from ..rewrite import Trace
from .cancellation import gross_difference
from .checked_function import CheckedFunction, Inputs
from .verdicts import Verdict, unchecked
from .whole_runs import compare_whole

_CAUSE = (
    "no pass made this change, but the code generator, which fuses multiplies with adds, flushes subnormals "
    "to zero, and has its own functions and order of sums"
)


@dataclass(frozen=True)
class _Code(Attribute):
    run: Callable[..., Sequence[Any]]


@prepares("hlo_viz.executable")
def _executable(interpreter: Interpreter, op: Op) -> Kernel:
    code = op.attributes["code"]
    if not isinstance(code, _Code):
        raise HloVizError("the interpreter does not know this op")
    # Copies, because the function may have been told that it can write over its arguments.
    return as_kernel(op, lambda *arguments: code.run(*map(np.array, arguments)))


def compare_with_executable(trace: Trace, checked: CheckedFunction, given: Inputs | None) -> Verdict:
    """`given` are the user's own arrays."""
    assert trace.executable
    for op in trace.result.walk():
        if op.info.effects == "outside" or "callback" in op.attr("call_target_name", ""):
            return unchecked(f"its {op.attr('call_target_name', op.name)} needs more than the program")
    compiled = _as_program(trace.result, checked.name, trace.executable)
    if checked.inputs is None:
        checked.sample(trace.graph)
    verdict = compare_whole(checked, trace.graph, compiled, checked.inputs or ())
    if verdict.status == "same" and given is not None:
        verdict = gross_difference(checked, trace.graph, compiled, given) or verdict
    return replace(verdict, reason=_CAUSE) if verdict.status == "different" else verdict


def _as_program(module: Module, name: str, run: Callable[..., Sequence[Any]]) -> Graph:
    """A program whose entry only calls the machine code, so that it is judged as any step is."""
    function, first = module.functions[name], module.next_id
    block = function.regions[0].block
    results = tuple(Value(first + 2 + n, v.type, v.name) for n, v in enumerate(block.terminator.operands))
    call = Op(first, "hlo_viz.executable", block.arguments, results, {"code": _Code("unit", run)})
    body = Block(block.id, block.arguments, (call, Op(first + 1, "func.return", results)))
    members = replace(module.op.regions[0].block, ops=(replace(function, regions=(Region((body,)),)),))
    return Graph.of(Module(replace(module.op, regions=(Region((members,)),)), first + 2 + len(results)))
