"""Each scalar of a map's body beside the whole tensor that stands for it, with the values of both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....errors import HloVizError
from ....execute import Event
from ....ir import Op, Value
from ....passes.elementwise_map import fixed_scalars
from ....rewrite import Step
from ...graph.labels import told_apart, value_label
from ...run import Run
from ..common.first_run import Watch, first_run
from ..common.statements import statement

MAX_CELLS = 4
_MAX_ROWS = 24
_LONGEST_NUMBER = 18


@dataclass(frozen=True)
class RowSide:
    """A scalar or a whole tensor, as its card shows it. `labels` are those of its first elements."""

    value: Value
    definer: Op | None
    text: str
    labels: list[str]


@dataclass(frozen=True)
class MapRow:
    """A scalar and the tensor that stands for it. `maker` is the new op, if any, that yields `whole`."""

    scalar: RowSide
    whole: RowSide
    maker: Op | None


def read_rows(step: Step, run: Run) -> tuple[list[MapRow], tuple[int, ...] | None, list[str]]:
    """Returns the rows, the map's shape where that is known, and notes for the reader."""
    root, every_pair = step.edit.root, _pairs(step)
    pairs, arguments = every_pair[:_MAX_ROWS], root.regions[0].block.arguments
    notes = []
    if len(pairs) < len(every_pair):
        notes.append(f"Drawn: {len(pairs)} of {len(every_pair):,} values.")
    shape = root.result.type.static_dims if root.result.type.is_static else None
    scalars: dict[Value, list[Any]] = {}
    arrays: dict[Value, Any] = {}
    try:
        block = root.regions[0].block
        before = first_run(run, step.before, Watch(block.ops, block.terminator, MAX_CELLS, whole=root))
        scalars, notes = _scalars(root, before.events), notes + before.notes
        if step.created:
            after = Watch(step.created, step.created[-1]).on(step.after, before.input)
            arrays = _read_and_made(step.created, after.events)
    except HloVizError as error:
        notes.append(f"No values. {error}")
    if (result := arrays.get(step.edit.values[0])) is not None:
        shape = np.shape(result)

    # An argument's values are the elements of its operand, and no new op need read that.
    wholes = {whole: scalars.get(scalar, []) for scalar, whole in pairs if scalar in arguments}
    wholes |= {value: list(np.asarray(array).flat[:MAX_CELLS]) for value, array in arrays.items()}
    apart = told_apart([*scalars.values(), *wholes.values()])

    def side(value: Value, definer: Op | None, numbers: list[Any], is_argument: bool) -> RowSide:
        is_spelled_out = definer and not is_argument and len(definer.results) == 1
        text = statement(definer) if definer and is_spelled_out else str(value)
        return RowSide(value, definer, text, [value_label(n, _LONGEST_NUMBER, apart) for n in numbers])

    rows, created = [], {op.id for op in step.created}
    for scalar, whole in pairs:
        numbers, definer = scalars.get(scalar, []), step.graph_after.definer(whole)
        left = side(scalar, step.graph_before.definer(scalar), numbers, scalar in arguments)
        elements = wholes.get(whole, numbers if whole == scalar else [])
        right = side(whole, definer, elements, scalar in arguments)
        rows.append(MapRow(left, right, definer if definer and definer.id in created else None))
    return rows, shape, notes


def _pairs(step: Step) -> list[tuple[Value, Value]]:
    root = step.edit.root
    block = root.regions[0].block
    body = {op.id: op for op in block.ops[:-1]}
    stretched = {op.operands[0]: op.result for op in step.roles.get("broadcast", ())}
    return [
        *zip(block.arguments, root.operands, strict=True),
        *((scalar, stretched.get(scalar, scalar)) for scalar in fixed_scalars(root)),
        *((body[step.origins[op.id]].result, op.result) for op in step.roles.get("lifted", ())),
    ]


def _scalars(root: Op, events: Sequence[Event]) -> dict[Value, list[Any]]:
    """What each value of the body held, for one element after another."""
    block = root.regions[0].block
    scalars: dict[Value, list[Any]] = {}
    held: dict[Value, Any] = {}
    for event in events:
        held |= _read_and_made(block.ops, [event])
        if event.op_id == block.terminator.id:
            held |= {argument: event.arguments[argument.id] for argument in block.arguments}
            for value, number in held.items():
                scalars.setdefault(value, []).append(number)
    return scalars


def _read_and_made(ops: Sequence[Op], events: Sequence[Event]) -> dict[Value, Any]:
    by_id = {op.id: op for op in ops}
    return {
        value: array
        for event in events
        if (op := by_id.get(event.op_id))
        for value, array in zip((*op.operands, *op.results), (*event.operands, *event.results), strict=True)
    }
