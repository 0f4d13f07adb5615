"""Tells an op that no input reached from one that ran where the sampler could not see."""

from ..ir import Graph, Op
from .checked_function import CheckedFunction
from .sampling import Frames, blocks_around


def block_of(graph: Graph, op: Op) -> int:
    block = graph.placement(op.id).block
    return -1 if block is None else block


def has_gaps(frames: Frames, graph: Graph, op: Op) -> bool:
    """Whether the op may have run more often than its samples show."""
    return any(frame.has_gaps for block in blocks_around(graph, op) for frame in frames.get(block, ()))


def may_run_unseen(checked: CheckedFunction, frames: Frames, graph: Graph, op: Op) -> bool:
    """Whether a block without samples may run all the same, as the body of a reduce does inside XLA."""
    for outer in graph.ancestors(op.id):
        if block_of(graph, op) in checked.unsampled:
            return True
        if outer.name == "func.func":
            return not frames.get(block_of(graph, op)) and _is_called_unseen(frames, graph, outer)
        if frames.get(block_of(graph, outer)):
            return not outer.info.control_flow
        op = outer
    return False


def _is_called_unseen(frames: Frames, graph: Graph, function: Op) -> bool:
    name = function.attr("sym_name")
    hosts = (op for op in graph.module().walk() if op.regions and frames.get(block_of(graph, op)))
    inside = (inner for op in hosts if not op.info.control_flow for inner in op.walk())
    return any(op.attr("callee") == name for op in inside)
