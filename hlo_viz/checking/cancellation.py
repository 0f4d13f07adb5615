"""Where terms cancel, rounding explains any difference. On the user's own arrays a gross one still counts."""

from typing import Any

import numpy as np

from ..execute.arguments import argument_types
from ..execute.dialects.numbers import summing_type
from ..execute.interpreter import Interpreter
from ..execute.running import own_copy
from ..ir import Graph
from .checked_function import CheckedFunction, Inputs, symbols_in, with_own_buffers
from .tolerance import is_inexact
from .verdicts import Counterexample, Verdict, different

# Of the largest of all results, so that a gradient that is zero but for noise passes among the others.
_GROSS_SHARE = 0.1


def gross_difference(checked: CheckedFunction, old: Graph, new: Graph, given: Inputs) -> Verdict | None:
    """For two programs that were found the same within rounding."""
    before, after = (_results(checked, graph, given) for graph in (old, new))
    pairs = {
        number: (_finite(a), _finite(b))
        for number, (a, b) in enumerate(zip(before, after, strict=False))
        if is_inexact(a) and is_inexact(b) and a.shape == b.shape
    }
    largest = max((float(np.abs(x).max(initial=0)) for pair in pairs.values() for x in pair), default=0)
    for number, (a, b) in pairs.items():
        gaps = np.abs(a - b)
        if gaps.max(initial=0) > _GROSS_SHARE * largest > np.finfo(np.float32).tiny:
            index = tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))
            place = f"result {number}"
            return different(
                Counterexample(checked.name, own_copy(given), before, after, number, index, place)
            )
    return None


def _results(checked: CheckedFunction, graph: Graph, arguments: Inputs) -> tuple[Any, ...]:
    symbol = symbols_in(graph)
    function = symbol(checked.name)
    assert function
    own = with_own_buffers(argument_types(function), arguments)
    return tuple(Interpreter(symbol, **checked.settings.limits).call(function, own))


def _finite(x: Any) -> Any:
    return np.nan_to_num(np.asarray(x).astype(summing_type(x.dtype)), nan=0, posinf=0, neginf=0)
