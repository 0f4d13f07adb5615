"""Runs a case, or the ifs that it has become, apart from its program, so that it can take any index."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from ....errors import HloVizError
from ....execute import Recording
from ....ir import Attribute, Block, Graph, Module, Op, Region, Value
from ....ir.nodes import free_values
from ....ir.op_info import hlo
from ....ir.types import signature_text
from ...run import Run, RunInput

# Every index is run twice, so a branch with more work than this is entered but not computed.
_MAX_OPS, _MAX_BYTES = 2_000, 2**16
_TRIED_INPUTS = 4


@dataclass(frozen=True)
class Index:
    """The index that the slider sets, as `value`. `ops` make the case's operand from it."""

    value: Value
    ops: tuple[Op, ...]


@dataclass(frozen=True)
class Dispatch:
    """A case, or the ifs that it has become: `ops` choose among the blocks `branches`, and give `results`."""

    graph: Graph
    ops: tuple[Op, ...]
    results: tuple[Value, ...]
    branches: frozenset[int]


def find_index(graph: Graph, operand: Value) -> Index:
    """Finds the user's own index, which `lax.switch` converts, and clamps between two constants."""
    clamp = graph.definer(operand)
    if clamp is None or clamp.name not in hlo("clamp"):
        return Index(operand, ())
    low, value, high = clamp.operands
    bounds = [op for bound in (low, high) if (op := graph.definer(bound)) and op.name in hlo("constant")]
    if len(bounds) < 2 or value in (low, high):
        return Index(operand, ())
    ops = [*{op.id: op for op in bounds}.values(), clamp]
    while (op := graph.definer(value)) and op.name in hlo("convert"):
        if not (op.operands[0].type.has_dtype and op.operands[0].type.dtype.kind in "iu"):
            break
        value, ops = op.operands[0], [op, *ops]
    return Index(value, tuple(ops))


@dataclass(frozen=True)
class Runs:
    """Each side's run for each index.

    `given` is what the branches took, and None if they were not computed. `own_index` is the one that the
    whole program came here with, if it did.
    """

    sides: list[list[Recording]]
    given: Mapping[Value, Any] | None
    own_index: int | None


def run_both(run: Run, sides: Sequence[Dispatch], index: Index, indices: range, numbers: range) -> Runs:
    """Runs each side on each of `indices`. `numbers` are the indices that have a branch."""

    def record(dispatch: Dispatch, given: Mapping[Value, Any]) -> list[Recording]:
        module, entry = _as_function(dispatch, index, given)
        inputs = (RunInput((np.array(n, index.value.type.dtype), *given.values()), entry) for n in indices)
        return [input.record(module, _MAX_OPS) for input in inputs]

    taken = free_values([*index.ops, *sides[0].ops, Op(-1, "", sides[0].results)])
    wanted = [value for value in taken if value is not index.value]
    values, own_index = _whole_run(run, sides[0], index, wanted, numbers)
    given = {value: values[value.id] for value in wanted if value.id in values}
    if len(given) == len(wanted) and sum(getattr(x, "nbytes", 0) for x in given.values()) <= _MAX_BYTES:
        with suppress(HloVizError):  # The path does not depend on what the branches compute.
            return Runs([record(side, given) for side in sides], given, own_index)
    if own_index is None:
        run.used = None
    return Runs([record(_with_empty_branches(side), {}) for side in sides], None, own_index)


def _whole_run(
    run: Run, dispatch: Dispatch, index: Index, wanted: Sequence[Value], numbers: range
) -> tuple[Mapping[int, Any], int | None]:
    """Runs the whole program, and returns its values and the index with which it came here.

    It takes the user's input if that gets here, and else prefers one whose index is a branch's.
    """
    found: list[tuple[RunInput, Mapping[int, Any], int | None]] = []
    for input in islice(run.inputs(), _TRIED_INPUTS):
        try:
            recording = input.record(run.step.before)
        except HloVizError:
            continue
        if any(recording.counts[op.id] for op in dispatch.ops):
            own_index = int(recording.values[index.value.id])
            if not input.is_made_up or own_index in numbers:
                return recording.values, own_index
            found.append((input, recording.values, own_index))
        elif wanted and all(value.id in recording.values for value in wanted):
            found.append((input, recording.values, None))
    run.used, values, own = min(found, key=lambda each: each[2] is None, default=(None, {}, None))
    return values, own


def _as_function(dispatch: Dispatch, index: Index, given: Iterable[Value]) -> tuple[Module, str]:
    """Returns the program with the dispatch as one more function, and that function's name.

    The other functions stay, since a branch may call them.
    """
    module, arguments = dispatch.graph.module(), (index.value, *given)
    name = "_" * max(map(len, module.functions), default=0) + "dispatch"
    signature = signature_text([v.type for v in arguments], [v.type for v in dispatch.results])
    body = Block(-1, arguments, (*index.ops, *dispatch.ops, Op(-2, "func.return", dispatch.results)))
    attributes = {"sym_name": Attribute(f'"{name}"'), "function_type": Attribute(signature)}
    function = Op(-3, "func.func", attributes=attributes, regions=(Region((body,)),))
    members = module.op.regions[0].block
    region = Region((replace(members, ops=(*members.ops, function)),))
    return replace(module, op=replace(module.op, regions=(region,))), name


def _with_empty_branches(dispatch: Dispatch) -> Dispatch:
    def emptied_block(block: Block) -> Block:
        kept = () if block.id in dispatch.branches else map(emptied, block.ops[:-1])
        return replace(block, ops=(*kept, replace(block.terminator, operands=())))

    def emptied(op: Op) -> Op:
        regions = tuple(Region((emptied_block(region.block),)) for region in op.regions)
        return replace(op, results=(), regions=regions) if regions else op

    is_inlined = not any(block.id in dispatch.branches for op in dispatch.ops for block in op.blocks)
    return replace(dispatch, ops=() if is_inlined else tuple(map(emptied, dispatch.ops)), results=())
