"""The exercises of lesson 3, on collapsing an elementwise map."""

from typing import Any

import numpy as np

from ...ir import Module, tensor
from ...passes import collapse_elementwise_map
from ...passes.tracing import trace
from .. import answers
from ..feedback import Mistake
from ..grading import exercise
from ..structure import live_ops, ops_named
from ..trials import inputs_of, require_same, running


@exercise("The body sees one element of each tensor: use %x and %y, and the type tensor<f32>.")
def map_body(answer: Any) -> str:
    module = _collapsed(answers.as_program(answer))
    inputs = inputs_of(tensor([4], "f32"), tensor([4], "f32"))
    tried = require_same(running(module), lambda a, b: np.abs(a - b), inputs, "%a", "%b")
    return f"The map collapses. {tried}"


@exercise("%a stands for %x. %gain is one number, so stretch it to tensor<4xf32> before you multiply.")
def collapse_by_hand(program: Module, answer: Any) -> str:
    module = answers.as_program(answer)
    if ops_named(module, "map"):
        raise Mistake("The program still has a map.")
    return require_same(module, answers.as_program(program))


@exercise("Compute what both branches would, then let select choose: its second operand is for true.")
def unblock_map(program: Module, answer: Any) -> str:
    tried = require_same(_collapsed(answers.as_program(answer)), answers.as_program(program))
    return f"The map collapses. {tried}"


def _collapsed(module: Module) -> Module:
    """Collapse the module's map. It is a `Mistake` if the map does not do all the work, or is declined."""
    live, maps = live_ops(module), ops_named(module, "map")
    if not maps:
        raise Mistake("Keep the map, and let the pass collapse it.")
    if not any(op in live for op in maps):
        raise Mistake("The function does not use the map's result. Return it.")
    inside = {inner for op in maps for inner in op.walk()}
    if outside := [op for op in live if op not in inside and op.short_name not in ("constant", "call")]:
        raise Mistake(f"Do all the work in the map's body: {outside[0].name} stands outside it.")
    lowering = trace(module, collapse_elementwise_map())
    if lowering.declined:
        reason = lowering.declined[0].reason
        raise Mistake(f"The map has to collapse, but the pass declines it: {reason}.")
    return lowering.result
