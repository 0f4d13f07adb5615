"""What is known about the globals and hints of IREE's util dialect."""

from .op_info import define_op

HINTS = ("util.optimization_barrier", "util.assume.int")


def initializer_name(number: int) -> str:
    """The name under which a table of symbols holds a `util.initializer`, which has none of its own."""
    return f"<initializer {number}>"


define_op(*HINTS, "util.unfoldable_constant", effects="none")
define_op(*HINTS, "util.unfoldable_constant", "util.global", cost=lambda op: (0, 0))
define_op("util.global.load", "util.global.store", cost=lambda op: (0, 0))
