"""Runs a case, or the ifs that it has become, apart from its program, so that it can take any index."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...execute import Recording, record
from ...execute.running import own_copy
from ...ir import Attribute, Block, Graph, Module, Op, Region, Value
from ...ir.nodes import free_values
from ...ir.types import signature_text
from ...rewrite import Step
from ..labels import value_label

# Every index is run twice, so a branch with more work than this is entered but not computed.
_MAX_OPS, _MAX_BYTES = 2_000, 2**16
_TRIED_INPUTS = 4


@dataclass(frozen=True)
class Choice:
    """`ops` choose by `index` among the blocks `branches`, and give `results`."""

    graph: Graph
    ops: tuple[Op, ...]
    results: tuple[Value, ...]
    index: Value
    branches: frozenset[int]

    @property
    def others(self) -> list[Value]:
        """What the branches take from around them, but for the index."""
        return [v for v in free_values([*self.ops, Op(-1, "", self.results)]) if v is not self.index]


@dataclass(frozen=True)
class Outcome:
    """`result` is None if the branch was not computed."""

    recording: Recording
    result: str | None


def run_both(
    judge: object, step: Step, before: Choice, after: Choice, indices: Sequence[int]
) -> tuple[list[tuple[Outcome, Outcome]], Mapping[Value, Any]]:
    """The outcomes for each index, and the values that the branches were given."""
    given = _values_in_a_run(judge, step, before.others)
    if given is not None:
        try:
            old, new = (_run(choice, given, indices) for choice in (before, after))
            return list(zip(old, new, strict=True)), given
        except HloVizError:
            pass  # The path does not depend on what the branches compute.
    old, new = (_run(_with_empty_branches(choice), {}, indices) for choice in (before, after))
    return list(zip(old, new, strict=True)), {}


def _values_in_a_run(judge: object, step: Step, wanted: Sequence[Value]) -> dict[Value, Any] | None:
    if not wanted:
        return {}
    for which in range(min(len(judge.inputs), _TRIED_INPUTS)):
        run, _ = judge.run(step.before, step.index, which)
        if run and all(value.id in run.values for value in wanted):
            found = {value: run.values[value.id] for value in wanted}
            return found if sum(getattr(x, "nbytes", 0) for x in found.values()) <= _MAX_BYTES else None
    return None


def _run(choice: Choice, given: Mapping[Value, Any], indices: Iterable[int]) -> list[Outcome]:
    module, entry = _as_function(choice, (choice.index, *given))
    outcomes = []
    for index in indices:
        arrays = map(own_copy, given.values())
        recording = record(module, np.array(index, np.int32), *arrays, entry=entry, max_ops=_MAX_OPS)
        result = ", ".join(value_label(x, 24) for x in recording.results[:2])
        outcomes.append(Outcome(recording, result + ", …" * (len(recording.results) > 2) or None))
    return outcomes


def _as_function(choice: Choice, arguments: tuple[Value, ...]) -> tuple[Module, str]:
    """The program with one more function, since a branch may call the others."""
    module = choice.graph.module()
    name = "_" * max(map(len, module.functions), default=0) + "choice"
    signature = signature_text([v.type for v in arguments], [v.type for v in choice.results])
    body = Block(-1, arguments, (*choice.ops, Op(-2, "func.return", choice.results)))
    attributes = {"sym_name": Attribute(f'"{name}"'), "function_type": Attribute(signature)}
    function = Op(-3, "func.func", attributes=attributes, regions=(Region((body,)),))
    members = module.op.regions[0].block
    region = Region((replace(members, ops=(*members.ops, function)),))
    return replace(module, op=replace(module.op, regions=(region,))), name


def _with_empty_branches(choice: Choice) -> Choice:
    def emptied_block(block: Block) -> Block:
        kept = () if block.id in choice.branches else map(emptied, block.ops[:-1])
        return replace(block, ops=(*kept, replace(block.terminator, operands=())))

    def emptied(op: Op) -> Op:
        regions = tuple(Region((emptied_block(region.block),)) for region in op.regions)
        return replace(op, results=(), regions=regions) if regions else op

    is_inlined = not any(block.id in choice.branches for op in choice.ops for block in op.blocks)
    return replace(choice, ops=() if is_inlined else tuple(map(emptied, choice.ops)), results=())
