"""What is known about the ops of the tosa dialect."""

import math
from dataclasses import replace

from .hazards import hazards_of
from .nodes import Op
from .op_info import define_op

# `mul`, `negate`, `table` and `rescale` are left out: each has operands that are parameters.
_ELEMENTWISE = """
    abs add apply_scale arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clamp
    clz cos equal erf exp floor greater greater_equal identity intdiv log logical_and logical_left_shift
    logical_not logical_or logical_right_shift logical_xor maximum minimum pow reciprocal rsqrt select sigmoid
    sin sub tanh
"""
_MOVES = "concat gather pad reshape reverse scatter slice tile transpose"
_REDUCTIONS = "argmax reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum"
# Each is undefined just where its twin in arith is.
_TWINS = {
    "tosa.intdiv": "arith.divsi",
    "tosa.logical_left_shift": "arith.shli",
    "tosa.logical_right_shift": "arith.shrui",
    "tosa.arithmetic_right_shift": "arith.shrsi",
}


def tosa(short_names: str) -> list[str]:
    return [f"tosa.{name}" for name in short_names.split()]


def _convolution(op: Op) -> int:
    weights = op.operands[1].type.static_dims
    return 2 * op.result.type.size * math.prod(weights[:2] if "depthwise" in op.name else weights[1:])


define_op("tosa.*", effects="none")
define_op(*tosa("custom variable variable_read variable_write while_loop"), effects="unknown")
define_op(*tosa("const const_shape"), constant=True)
define_op(*tosa(_ELEMENTWISE), elementwise=True)
define_op(*_TWINS, hazards=lambda op: hazards_of(replace(op, name=_TWINS[op.name])))
define_op("tosa.cond_if", control_flow=True, regions=["then", "else"], cost=lambda op: (0, 0))
define_op(
    "tosa.while_loop",
    control_flow=True,
    regions=["condition", "body"],
    cost=lambda op: (0, 0),
    repeats=lambda op, graph: None,
)

define_op(*tosa(_ELEMENTWISE), *tosa("mul negate rescale table"), cost=lambda op: op.result.type.size)
define_op(*tosa(_MOVES), cost=lambda op: 0)
define_op(*tosa(_REDUCTIONS), cost=lambda op: op.operands[0].type.size - op.result.type.size)
define_op("tosa.matmul", cost=lambda op: 2 * op.result.type.size * op.operands[0].type.static_dims[-1])
define_op(*tosa("conv2d conv3d depthwise_conv2d"), cost=_convolution)
define_op(
    *tosa("avg_pool2d max_pool2d"), cost=lambda op: op.result.type.size * (math.prod(op.ints("kernel")) - 1)
)
