"""Tells the ops that act, as a store does, from those that compute a value."""

from ..ir import Op


def is_there_for_its_effects(op: Op) -> bool:
    """Whether the op, or one inside it, gives no result and yet does something, as a store or a branch.

    An `alloc` or a `load` has effects too, but may go when nothing uses its result. So may a function.
    """
    return "sym_name" not in op.attributes and any(map(_acts, op.walk()))


def _acts(op: Op) -> bool:
    return bool(op.successors) or (not op.results and not op.is_terminator and op.info.effects != "none")
