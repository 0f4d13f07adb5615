"""The ops that define, call and leave a function: MLIR's own, and those of IREE's util dialect."""

from .op_info import define_op

FUNCTIONS = ("func.func", "util.func")
CALLS = ("func.call", "util.call")
RETURNS = ("func.return", "util.return")

define_op("util.func", "util.call", "util.return", "util.initializer", control_flow=True)
define_op("util.func", "util.initializer", regions=[""])
