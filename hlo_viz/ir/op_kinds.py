"""Kinds of op that several dialects have, by their names without the dialect."""

from .nodes import Op, Value

BRANCHES = ("if", "case", "case_from", "index_switch", "cond_if")


# For the ops that give a changed copy of an operand, which operand that is.
_UPDATED = {
    "dynamic_update_slice": 0,
    **dict.fromkeys(("insert", "insert_slice", "insert_strided_slice", "transfer_write"), 1),
}


def updated_operand(op: Op) -> Value | None:
    place = _UPDATED.get(op.short_name)
    return op.operands[place] if place is not None and op.results and place < len(op.operands) else None
