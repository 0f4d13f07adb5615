"""Whether any input reached what a step changed, and a way into a branch that none did."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...execute.interpreter import Kernel
from ...execute.listening import Listener
from ...ir import CALLS, FUNCTIONS, Graph, Op
from ...rewrite import Step
from .pair import Pair


@dataclass
class Reach:
    """How many of the blocks that a step changed were `entered`. Each other one has a guard.

    A guard is the loop or branch that kept every input out.
    """

    entered: int
    guards: list[Op]

    @property
    def is_unreached(self) -> bool:
        return not self.entered and bool(self.guards)


def reach_of(step: Step, entered: Collection[int], entry: str, pair: Callable[[], Pair]) -> Reach:
    """Which of the blocks that the step changed were `entered`. Functions that nothing calls don't count.

    The pair is slow to build, so it is asked for only if a function did not run.
    """
    reach, seen = Reach(0, []), set[int]()
    for graph, op in _changed(step):
        block = graph.placement(op.id).block
        if block is None or block in seen or op.name in FUNCTIONS:
            continue
        seen.add(block)
        guard = None if block in entered else _guard(graph, op, entered)
        asked = set[int]()
        while guard and _is_a_callee(guard, entered, entry):
            ops = (pair().old if graph is step.graph_before else pair().new).ops
            name = guard.attr("sym_name")
            call = next((each for each in ops if each.name in CALLS and each.attr("callee") == name), None)
            if call is None or call.id in asked:
                break
            asked.add(call.id)
            guard = _guard(graph, call, entered)
        if guard is None:
            reach.entered += 1
        elif not _is_a_callee(guard, entered, entry):
            reach.guards.append(guard)
    return reach


def _is_a_callee(guard: Op, entered: Collection[int], entry: str) -> bool:
    """Whether the guard is a function that never ran, so that what guards its call is the true guard."""
    return (
        guard.name in FUNCTIONS
        and guard.attr("sym_name") != entry
        and guard.regions[0].block.id not in entered
    )


def _changed(step: Step) -> Iterator[tuple[Graph, Op]]:
    before, after = step.graph_before, step.graph_after
    if step.rule:
        yield from ((before, op) for op in step.edit.root.walk())
    else:
        yield from ((before, op) for op in (*step.erased, *step.matched))
        yield from ((after, op) for op in step.created)


def _guard(graph: Graph, op: Op, entered: Collection[int]) -> Op | None:
    """The outermost loop, branch or function that never ran the block which holds `op`.

    The block of any other op, such as a reducer, may run where we can't see it.
    """
    guard = None
    for outer in graph.ancestors(op.id):
        if outer.info.control_flow and graph.placement(op.id).block not in entered:
            guard = outer
        op = outer
    return guard


class _Forcing(Listener):
    def __init__(self, guard: Op, choice: int) -> None:
        self.guard, self.choice = guard, choice

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        def forced(selector: Any) -> Any:
            return kernel(np.full_like(selector, self.choice))

        return forced if op.id == self.guard.id else kernel


def forced_branches(pair: Pair, guard: Op) -> list[Pair]:
    """The pair once for each branch of `guard`, which then takes that branch whatever the input."""
    if len(guard.operands) != 1 or not any(op.id == guard.id for op in pair.new.ops) or _is_loop(guard):
        return []
    choices = (*guard.ints("cases", ()), *range(len(guard.regions)))
    sides = pair.old, pair.new
    return [Pair(*(side.with_listeners(_Forcing(guard, choice)) for side in sides)) for choice in choices]


def _is_loop(op: Op) -> bool:
    return any(block.arguments for block in op.blocks)
