"""What is known about the ops of the affine dialect. A label writes a map out, with the op's operands."""

from collections.abc import Sequence

from .affine_maps import map_of
from .nodes import Op, Value
from .op_info import define_op


def _value_label(op: Op) -> str:
    return ", ".join(map_of(op, "map").written_with(op.operands))


def _access_label(op: Op) -> str:
    buffer, *indices = op.operands[1:] if "store" in op.name else op.operands
    return f"{buffer}[{', '.join(map_of(op, 'map').written_with(indices))}]"


def _loop_label(op: Op) -> list[str]:
    def bound(name: str, operands: Sequence[Value], of_several: str) -> str:
        results = map_of(op, name).written_with(operands)
        return results[0] if len(results) == 1 else f"{of_several}({', '.join(results)})"

    split, count, _ = op.ints("operandSegmentSizes")
    lower, upper = op.operands[:split], op.operands[split : split + count]
    start = f"{op.regions[0].block.arguments[0]} = {bound('lowerBoundMap', lower, 'max')}"
    end = f"to {bound('upperBoundMap', upper, 'min')}"
    if op.attr("step") != 1:
        end += f" step {op.attr('step')}"
    return [f"{start} {end}"] if len(start + end) < 34 else [start, end]


def _parallel_label(op: Op) -> list[str]:
    split = len(map_of(op, "lowerBoundsMap").names)
    lower = map_of(op, "lowerBoundsMap").written_with(op.operands[:split])
    upper = map_of(op, "upperBoundsMap").written_with(op.operands[split:])
    return [f"from ({', '.join(lower)})", f"to ({', '.join(upper)})", f"step {list(op.ints('steps'))}"]


define_op("affine.apply", "affine.min", "affine.max", effects="none", label=_value_label)
define_op("affine.delinearize_index", "affine.linearize_index", effects="none")
define_op("affine.load", "affine.store", "affine.vector_load", "affine.vector_store", label=_access_label)
define_op("affine.for", "affine.if", "affine.parallel", control_flow=True)
define_op("affine.for", "affine.if", "affine.yield", effects="none")
define_op("affine.for", label=_loop_label)
define_op("affine.if", label=lambda op: map_of(op, "condition").written_with(op.operands))
define_op("affine.parallel", label=_parallel_label)
