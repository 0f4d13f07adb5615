"""What is known about the vector dialect's masks, products and scans."""

from .op_info import define_op

_PURE = """
    constant_mask contract create_mask deinterleave extractelement interleave multi_reduction outerproduct
    scan splat step to_elements type_cast yield
"""

define_op(*(f"vector.{name}" for name in _PURE.split()), effects="none")
# The op in its region decides what it does.
define_op("vector.mask", effects="none", control_flow=True, regions=["masked"], cost=lambda op: (0, 0))
