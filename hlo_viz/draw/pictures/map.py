"""Each scalar of a map's body beside the whole tensor that stands for it, with the values of both."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import HloVizError
from ...execute import Event
from ...ir import Op, Value
from ...passes.elementwise_map import fixed_scalars
from ...rewrite import Step
from ..labels import value_label

Context = Json = dict
from .statements import statement
from .watching import Watch, first_passage, ids

_MAX_CELLS = 4
_MAX_ROWS = 24


class _Row(NamedTuple):
    """`kind` is "argument", or the stage that made `whole`."""

    kind: str
    scalar: Value
    whole: Value


def make(context: Context, step: Step, options: Json) -> Json:
    root = step.edit.root
    every_row = _rows(step)
    rows = every_row[:_MAX_ROWS]
    notes = [f"The first {len(rows)} of {len(every_row):,} values are drawn."] * (len(every_row) > len(rows))
    try:
        scalars, wholes, shape = _values(context, step, rows)
    except HloVizError as error:
        scalars, wholes, shape = {}, {}, None
        notes.append(f"No values. {error}")
    if shape is None and root.result.type.is_static:
        shape = root.result.type.static_dims
    count = None if shape is None else int(np.prod(shape))
    cells = _MAX_CELLS if count is None else min(count, _MAX_CELLS)
    if count and count > cells:
        notes.append(f"The first {cells} of {count:,} elements are drawn.")
    return {
        "name": root.name,
        "op": root.id,
        "stages": [name for name, ops in step.stages.items() if ops],
        "places": [
            str(list(map(int, np.unravel_index(at, shape))) if shape is not None else f"[{at}]")
            for at in range(cells)
        ],
        "hasMore": count is None or count > cells,
        "rows": [
            {
                "kind": row.kind,
                "scalar": _card(step.graph_before.definer(row.scalar), row.scalar, scalars, row.kind),
                "whole": _card(step.graph_after.definer(row.whole), row.whole, wholes, row.kind),
            }
            for row in rows
        ],
        "notice": " ".join(notes),
    }


def _rows(step: Step) -> list[_Row]:
    root = step.edit.root
    block = root.regions[0].block
    body = {op.id: op for op in block.ops[:-1]}
    stretched = {op.operands[0]: op.result for op in step.roles.get("broadcast", ())}
    lifted = step.roles.get("lifted", ())
    return [
        *(_Row("argument", *pair) for pair in zip(block.arguments, root.operands, strict=True)),
        *(_Row("broadcast", scalar, stretched.get(scalar, scalar)) for scalar in fixed_scalars(root)),
        *(_Row("lift", body[step.origins[op.id]].result, op.result) for op in lifted),
    ]


def _values(
    context: Context, step: Step, rows: list[_Row]
) -> tuple[dict[Value, Any], dict[Value, Any], tuple[int, ...] | None]:
    """The scalars in a run of the map, the tensors in a run of what replaced it, and their shape."""
    root = step.edit.root
    block = root.regions[0].block
    before = first_passage(context, step.before, Watch(block.ops, block.terminator, _MAX_CELLS, whole=root))
    scalars: dict[Value, list[Any]] = {}
    lane: dict[Value, Any] = {}
    for event in before.events:
        lane |= _named(block.ops, [event])
        if event.op_id == block.terminator.id:
            lane |= {argument: event.arguments[argument.id] for argument in block.arguments}
            for value, number in lane.items():
                scalars.setdefault(value, []).append(number)
    # An argument's values are the elements of its operand, and no new op need read that.
    wholes = {row.whole: scalars.get(row.scalar, []) for row in rows if row.kind != "lift"}
    if not step.created:
        return scalars, wholes, None
    after = first_passage(context, step.after, Watch(step.created, step.created[-1]), before.input)
    arrays = _named(step.created, after.events)
    wholes |= {value: list(np.asarray(array).flat[:_MAX_CELLS]) for value, array in arrays.items()}
    result = arrays.get(step.edit.values[0])
    return scalars, wholes, None if result is None else np.shape(result)


def _named(ops: Sequence[Op], events: Sequence[Event]) -> dict[Value, Any]:
    """What the events' ops read and made."""
    by_id = {op.id: op for op in ops}
    return {
        value: array
        for event in events
        if (op := by_id.get(event.op_id))
        for value, array in zip((*op.operands, *op.results), (*event.operands, *event.results), strict=True)
    }


def _card(definer: Op | None, value: Value, values: dict[Value, Any], kind: str) -> Json:
    is_spelled_out = definer is not None and kind != "argument" and len(definer.results) == 1
    return {
        "text": statement(definer) if definer and is_spelled_out else str(value),
        "sizes": "".join(f"{'?' if size is None else size}x" for size in value.type.dims),
        "element": value.type.element,
        "ops": ids([definer]),
        "values": [value_label(number, 10) for number in values.get(value, ())],
    }
