"""The table of what is known about the ops of the dialects that hlo_viz meets."""

from collections.abc import Callable

from .nodes import Op
from .op_info import define_op, hlo

# How a picture names an attribute, of any op. "" shows only its value. None hides bookkeeping, and what
# the types already say.
ATTRIBUTE_LABELS: dict[str, str | None] = {
    **dict.fromkeys(("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")),
    **dict.fromkeys(("operandSegmentSizes", "fastmath", "overflowFlags", "precision_config")),
    **dict.fromkeys(("compare_type", "strides", "sizes", "__base_coord__", "xla_shape", "source_layout")),
    **dict.fromkeys(("value", "comparison_direction", "einsum_config", "fft_type", "call_target_name"), ""),
    "broadcast_dimensions": "dims",
    "__unroll__": "factors",
    "lhs_contracting_dimensions": "lhs contract",
    "rhs_contracting_dimensions": "rhs contract",
    "lhs_batching_dimensions": "lhs batch",
    "rhs_batching_dimensions": "rhs batch",
}
_HLO_OUTSIDE = """
    all_gather all_reduce all_to_all collective_broadcast collective_permute collective_reduce
    cross-replica-sum infeed outfeed recv reduce_scatter rng send trace xla.rng_get_and_update_state
"""
_HLO_UNKNOWN = "async_done async_start async_update composite custom_call while"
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
    return f"branch {number}" + " (default)" * (index == len(op.regions) - 1)


def _predicate(names: str) -> Callable[[Op], str]:
    return lambda op: names.split()[op.attr("predicate")]


def _listed(op: Op, *names: str) -> list[str]:
    values = {name: op.attr(name) for name in names if name in op.attributes}
    return [
        f"{name} {value if isinstance(value, str | int) else list(op.ints(name))}"
        for name, value in values.items()
    ]


def _slice(op: Op) -> list[str]:
    return _listed(op, "start_indices", "limit_indices", *["strides"] * bool(set(op.ints("strides")) - {1}))


def _fft_plan(op: Op) -> list[str]:
    return _listed(op, "type", "batch", "dims", "in_strides", "out_strides")


define_op("*.return", "*.yield", "*.condition", terminator=True)
define_op("scf.forall.in_parallel", "scf.reduce", terminator=True)
define_op("*.constant", constant=True)
define_op("scf.*", "func.*", *hlo("while", "if", "case"), "hlo_viz.case_from", control_flow=True)
define_op(*ELEMENTWISE, elementwise=True)

define_op(*hlo("*"), "chlo.*", "arith.*", "math.*", "complex.*", "tensor.*", effects="none")
define_op(
    "scf.if", "scf.for", "scf.yield", *(f"vector.{name}" for name in _VECTOR_PURE.split()), effects="none"
)
define_op("__fake_fork__", "__fake_join__", "hlo_viz.case_from", effects="none")
define_op("ub.poison", effects="none", label=lambda op: "")
define_op("bufferization.alloc_tensor", effects="none")
define_op(*hlo(*_HLO_UNKNOWN.split()), effects="unknown")
define_op(*hlo(*_HLO_OUTSIDE.split()), effects="outside")

define_op("func.func", regions=[""])
define_op("*.if", regions=["then", "else"])
define_op("*.while", regions=["condition", "body"])
define_op("*.case", "hlo_viz.case_from", regions=_branch)
define_op("*.sort", regions=["comparator"])
define_op("*.reduce", "*.reduce_window", regions=["reducer"])
define_op("*.scatter", regions=["update"])
define_op("*.select_and_scatter", regions=["select", "scatter"])

define_op("arith.cmpi", label=_predicate("eq ne slt sle sgt sge ult ule ugt uge"))
define_op(
    "arith.cmpf", label=_predicate("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true")
)
define_op("mhlo.fusion", label=lambda op: op.attr("xla.name", ()))
define_op(*hlo("slice"), label=_slice)
define_op("tfrt_gpu.fft.create", label=_fft_plan)
# With the destination on the left, a chain of inserts reads in the order in which it runs.
define_op("vector.insert_strided_slice", mirrored=True)
