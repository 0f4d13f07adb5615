"""Compares two programs by running a function of each from its arguments."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import HloVizError
from ..execute.interpreter import TimeLimitError
from ..ir import Graph
from .checked_function import ENOUGH_WORK, CheckedFunction, Inputs
from .comparison import USUAL
from .pairs import Pair, Program
from .shrinking import shrink
from .verdicts import Verdict, same, unchecked, with_edge


def compare_whole(checked: CheckedFunction, before: Graph, after: Graph, inputs: Sequence[Inputs]) -> Verdict:
    """Of several edges, the verdict has the first. A made-up counterexample is made small."""
    programs = Program.named(checked.name, before), Program.named(checked.name, after)
    return compare_pair(Pair(*programs, checked.settings.limits, is_made_up=checked.is_made_up), inputs)


def compare_pair(pair: Pair, inputs: Sequence[Inputs], batches: Sequence[int] = USUAL) -> Verdict:
    problem: object = "no input ran"
    agreed: list[Verdict] = []
    work = 0
    for arguments in inputs:
        try:
            old = pair.run_old(arguments)
        except HloVizError as error:
            if isinstance(error, TimeLimitError) and not agreed:
                raise
            problem = error
            continue
        try:
            verdict = pair.judge(arguments, old, batches)
        except TimeLimitError:
            if agreed:
                break
            raise
        except HloVizError as error:
            return unchecked(error)
        if verdict.status == "different":
            return shrink(pair, verdict, batches)
        if verdict.status == "same":
            agreed.append(verdict)
        else:
            problem = verdict.reason
        work += pair.executed
        if agreed and work > ENOUGH_WORK:
            break
    if not agreed:
        return unchecked(problem)
    total = same(len(agreed), drift=max(each.drift for each in agreed))
    first = next((shrink(pair, each, batches) for each in agreed if each.edge), total)
    return with_edge(replace(total, reason=first.reason), first.edge) if first.edge else total
