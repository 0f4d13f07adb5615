"""What a step that peels a case has to show: its branches and tests, and the path of each index."""

from dataclasses import dataclass

import numpy as np

from ....execute import Recording
from ....ir import Graph, Op
from ....passes.control_flow import CASE_FROM
from ....rewrite import Step
from ...graph.labels import first_few, value_label
from ...run import Run
from .runs import Dispatch, find_index, run_both

_PAST_THE_ENDS = 2
_MAX_NAMED_OPS = 3
_MAX_LIT_OPS = 64


@dataclass(frozen=True)
class Branch:
    number: int
    label: str
    ops: list[int]


@dataclass(frozen=True)
class Path:
    """The way that one index takes.

    `operand` is what the case got, and `branch` a place among the branches.
    """

    operand: int
    branch: int
    comparisons: int
    is_matched: bool
    result: str


@dataclass(frozen=True)
class State:
    """Before or after the step: how many tests stand, the case that is left, and each index's path."""

    tests: int
    case: Op | None
    paths: dict[int, Path]


class Peel:
    """What is known of one step of the peeling.

    `tests` holds the ops of each test so far. `given` and `own_index` are those of `Runs`.
    """

    def __init__(self, step: Step, run: Run) -> None:
        peels = _peels_up_to(step)
        case, root = peels[0].edit.root, step.edit.root
        first = case.attr("first") if case.name == CASE_FROM else 0
        blocks = [region.block.id for region in case.regions]
        roles = [peel.roles for peel in peels if "if" in peel.roles]
        self.tests = [[each[role][0].id for role in ("number", "compare", "test", "if")] for each in roles]
        self.branches = [_branch(step, first + j, block) for j, block in enumerate(blocks)]
        self.operand, self.index = root.operands[0], find_index(step.graph_before, root.operands[0])
        limits = np.iinfo(self.index.value.type.dtype)
        high = min(first + len(blocks) + _PAST_THE_ENDS, limits.max + 1)
        self.indices = range(min(max(first - _PAST_THE_ENDS, limits.min), high - 1), high)
        numbers = range(first, first + len(blocks))
        runs = run_both(run, _sides(step, peels[0], blocks), self.index, self.indices, numbers)
        self.given, self.own_index = runs.given, runs.own_index

        def path(index: int, recording: Recording) -> Path:
            made = [each["test"][0] for each in roles if recording.counts[each["compare"][0].id]]
            # An only branch is inlined, so its block is gone.
            taken = next((j for j, block in enumerate(blocks) if recording.block_counts[block]), 0)
            operand = int(recording.values[self.operand.id]) if self.index.ops else index
            is_matched = any(recording.values[test.result.id] for test in made)
            results = first_few([value_label(x, 24) for x in recording.results[:3]], 2)
            return Path(operand, taken, len(made), is_matched, results)

        old, new = (
            {n: path(n, each) for n, each in zip(self.indices, side, strict=True)} for side in runs.sides
        )
        self.before = State(len(peels) - 1, root, old)
        self.after = State(len(roles), step.roles.get("rest", [None])[0], new)

    def ops_on_the_path(self, index: int) -> list[int]:
        ops = [op.id for op in self.index.ops[-1:]]
        for state in (self.before, self.after):
            path = state.paths[index]
            ops += [op for test in self.tests[: path.comparisons] for op in test]
            if state.case and not path.is_matched:
                ops.append(state.case.id)
            ops += self.branches[path.branch].ops
        return list(dict.fromkeys(ops))


def _peels_up_to(step: Step) -> list[Step]:
    """The steps that have peeled this case so far, as far back as their tests still stand."""
    peels = [step]
    while maker := step.trace.maker(peels[0].edit.root.id):
        is_a_peel = any(op.id == peels[0].edit.root.id for op in maker.roles.get("rest", ()))
        if not is_a_peel or any(op.id not in step.graph_before for op in maker.edit.ops):
            break
        peels.insert(0, maker)
    return peels


def _sides(step: Step, first_peel: Step, blocks: list[int]) -> tuple[Dispatch, Dispatch]:
    """All that stands where the case stood, before the step and after it."""

    def lowered(graph: Graph) -> Dispatch:
        ops = tuple(graph.op(op.id) for op in first_peel.edit.ops)
        return Dispatch(graph, ops, first_peel.edit.values, frozenset(blocks))

    if step is not first_peel:
        return lowered(step.graph_before), lowered(step.graph_after)
    case = step.graph_before.op(step.edit.root.id)
    return Dispatch(step.graph_before, (case,), case.results, frozenset(blocks)), lowered(step.graph_after)


def _branch(step: Step, number: int, block: int) -> Branch:
    *body, end = step.graph_before.children(block)
    names = [
        f"@{str(op.attr('callee')).lstrip('@')}" if op.name == "func.call" else op.short_name for op in body
    ]
    names = [name for name in names if name not in ("constant", "broadcast_in_dim")] or names
    label = first_few(names, _MAX_NAMED_OPS)
    ops = [*body[:_MAX_LIT_OPS], end, *step.graph_after.children(block)[-1:]]
    label = label or ", ".join(map(str, end.operands[:_MAX_NAMED_OPS])) or "nothing"
    return Branch(number, label, sorted({op.id for op in ops}))
