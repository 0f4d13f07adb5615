"""The table of what is known about the ops of the dialects that hlo_viz meets."""

from .nodes import Op
from .op_info import define_op, hlo

_HLO_NEEDING_THE_OUTSIDE = """
    all_gather all_reduce all_to_all collective_broadcast collective_permute collective_reduce
    cross-replica-sum infeed outfeed recv reduce_scatter rng send trace xla.rng_get_and_update_state
"""
# These may run any code, or never end.
_HLO_WITH_UNKNOWN_EFFECTS = "async_done async_start async_update composite custom_call while"
_VECTOR_PURE = """
    bitcast broadcast extract extract_strided_slice fma from_elements insert insert_strided_slice
    reduction shape_cast shuffle transpose
"""
_HLO_ELEMENTWISE = """
    abs acos acosh add and asin asinh atan2 atanh bitcast_convert cbrt ceil clamp compare complex convert
    copy cosh cosine count_leading_zeros divide erf exp2 exponential exponential_minus_one floor fma imag
    is_finite log log2 log_plus_one logistic maximum minimum mulhi multiply negate not or popcnt power real
    reduce_precision remainder round_nearest_afz round_nearest_even rsqrt select shift_left
    shift_right_arithmetic shift_right_logical sign sine sinh sqrt stochastic_convert subtract tan tanh
    uniform_dequantize uniform_quantize xor
"""
_CHLO_ELEMENTWISE = """
    acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc is_inf is_neg_inf
    is_pos_inf lgamma mulhi next_after polygamma sinh square tan zeta
"""
ELEMENTWISE = (
    "arith.*",
    "math.*",
    *hlo(*_HLO_ELEMENTWISE.split()),
    *(f"chlo.{name}" for name in _CHLO_ELEMENTWISE.split()),
)


def _branch(op: Op, index: int) -> str:
    first = op.attr("first", 0)
    number = index + (first if isinstance(first, int) else 0)
    is_last = index == len(op.regions) - 1
    return f"branch {number} (default)" if is_last else f"branch {number}"


define_op("*.return", "*.yield", "*.condition", terminator=True)
define_op("scf.forall.in_parallel", "scf.reduce", terminator=True)
define_op("*.constant", constant=True)
define_op("scf.*", "func.*", *hlo("while", "if", "case"), "hlo_viz.case_from", control_flow=True)
define_op(*ELEMENTWISE, elementwise=True)
define_op(*hlo("broadcast", "broadcast_in_dim", "reshape"), broadcasts=True)
define_op("vector.broadcast", "vector.splat", "vector.shape_cast", "tensor.splat", broadcasts=True)

define_op(*hlo("*"), "chlo.*", "arith.*", "math.*", "complex.*", "tensor.*", effects="none")
define_op(
    "scf.if", "scf.for", "scf.yield", *(f"vector.{name}" for name in _VECTOR_PURE.split()), effects="none"
)
define_op("__fake_fork__", "__fake_join__", "hlo_viz.case_from", effects="none")
define_op("ub.poison", effects="none")
define_op("bufferization.alloc_tensor", effects="none")
define_op(*hlo(*_HLO_WITH_UNKNOWN_EFFECTS.split()), effects="unknown")
define_op(*hlo(*_HLO_NEEDING_THE_OUTSIDE.split()), effects="outside")

define_op("func.func", regions=[""])
define_op("*.if", regions=["then", "else"])
define_op("*.while", regions=["condition", "body"])
define_op("*.case", "hlo_viz.case_from", regions=_branch)
define_op("*.sort", regions=["comparator"])
define_op("*.reduce", "*.reduce_window", regions=["reducer"])
define_op("*.scatter", regions=["update"])
define_op("*.select_and_scatter", regions=["select", "scatter"])

# With the destination on the left, a chain of inserts reads in the order in which it runs.
define_op("vector.insert_strided_slice", mirrored=True)
