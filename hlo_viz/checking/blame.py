"""Of all that a step changed in a whole module, finds the ops that made a result differ."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.arguments import argument_types
from ..execute.interpreter import Interpreter
from ..ir import Graph, Op, Value
from ..rewrite import Step
from .checked_function import Settings, symbols_in, with_own_buffers
from .tolerance import is_inexact
from .verdicts import Counterexample

_OPS_TO_NAME = 6
# A gross difference is looked for first, so that harmless rounding before it is not blamed.
_TOLERANCES = (1e-2, 1e-5, 0)


class _Keeper(Interpreter):
    def keeps(self, value: Value) -> bool:
        return True


def blame(step: Step, example: Counterexample, settings: Settings) -> str:
    """In words, with source lines. Empty if the place can't be found."""
    old, new = (_values(graph, example, settings) for graph in (step.graph_before, step.graph_after))
    function = symbols_in(step.graph_after)(example.function)
    kept = [op for op in function.walk() if op.id in step.graph_before] if function else []
    erased = {op.id for op in step.erased}
    for tolerance in _TOLERANCES:
        for op in kept:
            was = step.graph_before.header(op.id)
            for before, after in zip(was.operands, op.operands, strict=False):
                if _differ(old.get(before.id), new.get(after.id), tolerance):
                    return _sentence(step, before, after, erased) or _said(step, "changed", [op])
    return _said(step, "erased", list(step.erased)) if len(erased) <= _OPS_TO_NAME else ""


def _values(graph: Graph, example: Counterexample, settings: Settings) -> dict[int, Any]:
    """What each value of the function last was, as far as the run got."""
    interpreter = _Keeper(symbols_in(graph), **settings.limits)
    if function := interpreter.symbol(example.function):
        with suppress(HloVizError, ValueError):
            interpreter.run_region(
                function.regions[0], with_own_buffers(argument_types(function), example.inputs)
            )
    return interpreter.values


def _differ(a: Any, b: Any, tolerance: float) -> bool:
    if not all(isinstance(x, np.ndarray | np.generic) for x in (a, b)) or a.shape != b.shape:
        return False
    if not is_inexact(a):
        return bool(np.any(a != b))
    return not np.allclose(a.astype(complex), b.astype(complex), tolerance, 0, equal_nan=True)


def _sentence(step: Step, before: Value, after: Value, erased: set[int]) -> str:
    gone = _leading_to(before, step.graph_before, erased)
    made = _leading_to(after, step.graph_after, {op.id for op in step.created})
    if gone:
        return _said(step, "erased", gone) + (f", and made {_listed(made)} instead" if made else "")
    if made:
        return _said(step, "made", made)
    definer = step.graph_after.definer(after)
    return _said(step, "changed", [definer]) if definer and before is after else ""


def _leading_to(value: Value, graph: Graph, among: set[int]) -> list[Op]:
    found: dict[int, Op] = {}
    pending = [value]
    while pending:
        op = graph.definer(pending.pop())
        if op and op.id in among and op.id not in found:
            found[op.id] = op
            pending += op.operands
    return sorted(found.values(), key=lambda op: graph.position(op.id))


def _said(step: Step, verb: str, ops: list[Op]) -> str:
    if not ops:
        return ""
    by_line: defaultdict[str, list[Op]] = defaultdict(list)
    for op in _telling(ops):
        by_line[op.location.rpartition(":")[0]].append(op)
    parts = [_listed(each) + (f" at {line}" if line else "") for line, each in by_line.items()]
    return f"{step.title} {verb} {'; '.join(parts)}"


def _telling(ops: list[Op]) -> list[Op]:
    """Constants and their broadcasts are named only if there is nothing else."""
    return ([op for op in ops if not (op.info.constant or "broadcast" in op.name)] or ops)[-_OPS_TO_NAME:]


def _listed(ops: list[Op]) -> str:
    *others, last = dict.fromkeys(op.short_name for op in _telling(ops))
    return f"{', '.join(others)} and {last}" if others else last
