"""The instructions that only pass values on or run a computation, which XLA is not asked to convert."""

from collections.abc import Sequence

from .syntax import Computation, Instruction
from .tuples import Tree, element

STRUCTURAL = {"parameter", "tuple", "get-tuple-element", "fusion", "while", "conditional", "call"}


def fits(each: Instruction, operands: Tree, callees: Sequence[Computation]) -> bool:
    """Whether an instruction is structural, and its tuples nest as those of its operands and callees do.

    XLA's parser leaves that to the verifier, so a text that it reads may fail here.
    """
    match each.opcode:
        case "tuple":
            return _alike(each.shape, operands)
        case "get-tuple-element":
            try:
                return _alike(each.shape, element(operands[0], each.attribute("index")))
            except IndexError:
                return False
        case "fusion" | "call":
            return len(callees) == 1 and _runs(callees[0], operands, each.shape)
        case "while":
            condition, body = callees
            is_carried = _alike((each.shape,), operands)
            return is_carried and _runs(condition, operands, "pred[]") and _runs(body, operands, each.shape)
        case "conditional":
            has_index = len(operands) == len(callees) + 1 and not isinstance(operands[0], tuple)
            branches = zip(callees, operands[1:], strict=False)
            return has_index and all(_runs(branch, (given,), each.shape) for branch, given in branches)
    return False


def _runs(callee: Computation, given: Tree, result: Tree) -> bool:
    parameters = tuple(each.shape for each in callee.parameters)
    return _alike(parameters, given) and _alike(callee.root.shape, result)


def _alike(one: Tree, other: Tree) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_alike, one, other))
    return isinstance(one, tuple) == isinstance(other, tuple)
