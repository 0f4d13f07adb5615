"""Kept ops that are part of a rewrite, because their new operands need not equal the old ones.

In `(x * 2) * 3 → x * (2 * 3)` the outer product gives what it gave, though neither of its operands does.
"""

from ..ir import Graph, Op, Value
from ..ir.known_function_ops import CALLS
from ..numpy_code.formulas import ops_from_constants

_PRODUCTS = ("dot", "dot_general", "convolution")
_REARRANGING = ("reshape", "broadcast_in_dim", "transpose", "bitcast", "copy")


def is_joint(before: Graph, after: Graph, op: Op) -> bool:
    """Whether an op's result is the first value that is sure to be what it was."""
    if len(op.results) != 1 or op.regions or op.id not in before or op.id not in after:
        return False
    olds, news = before.header(op.id).operands, after.header(op.id).operands
    has_another_type = any(was.type != now.type for was, now in zip(olds, news, strict=False))
    return has_another_type or bool(traded_operands(before, after, op))


def traded_operands(before: Graph, after: Graph, op: Op) -> list[int]:
    """The places of an op's new operands, if several of them may make up for each other."""
    if not (op.info.elementwise or op.short_name in _PRODUCTS):
        return []
    pairs = zip(before.header(op.id).operands, after.header(op.id).operands, strict=False)
    places = [place for place, (was, now) in enumerate(pairs) if not _is_sure(before, after, was, now)]
    return places if len(places) > 1 else []


def is_a_repeat(before: Graph, after: Graph, was: Value, now: Value, depth: int = 3) -> bool:
    """Whether ops of the same kinds make both from the same values, as far back as `depth`."""
    old, new = before.definer(was), after.definer(now)
    if was.id == now.id or not depth:
        return True
    if not (old and new and old.name == new.name and old.result_types == new.result_types):
        return False
    if old.info.constant:
        return old.attributes == new.attributes
    return all(
        any(is_a_repeat(before, after, operand, other, depth - 1) for other in new.operands[:8])
        for operand in old.operands[:8]
    )


def _is_sure(before: Graph, after: Graph, was: Value, now: Value) -> bool:
    """Whether a new operand is the old one as shared, inlined, fused, folded or reshaped."""
    if was.id == now.id or (before.definer(now) and is_a_repeat(before, after, was, now)):
        return True
    if was.type == now.type and _source(before, was).id == _source(after, now).id:
        return True
    old, new = before.definer(_source(before, was)), after.definer(_source(after, now))
    if any(
        op and (op.name in CALLS or op.name == "mhlo.fusion" or op.info.control_flow) for op in (old, new)
    ):
        return True
    if not (old and new and new.info.constant):
        return False
    return old.attributes == new.attributes if old.info.constant else bool(ops_from_constants(before, was))


def _source(graph: Graph, value: Value) -> Value:
    """The value whose elements these are."""
    while (op := graph.definer(value)) and op.short_name in _REARRANGING and op.operands:
        value = op.operands[0]
    return value
