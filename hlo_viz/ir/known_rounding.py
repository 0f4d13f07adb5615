"""Which ops round their floats, and in what way.

"arithmetic" rounds once, and its terms may cancel. A "function", such as exp, is approximated. A "conversion"
rounds to another type. A "sum" adds many terms in any order, and "products" multiplies pairs before it does.
"""

from .hazards import fast_math_flags
from .nodes import Op
from .op_info import Rounding, define_op

_DIALECTS = "stablehlo", "mhlo", "chlo", "arith", "math", "complex", "vector", "linalg", "tosa"
_NAMES: dict[Rounding, str] = {
    "arithmetic": """
        add subtract multiply divide addf subf mulf divf sub mul div fma outerproduct batch_norm_inference
        resize
    """,
    "function": """
        exponential exponential_minus_one exp exp2 expm1 logistic sigmoid tanh sinh cosh log log_plus_one
        log1p log2 log10 erf erfc sqrt rsqrt cbrt power pow powf fpowi square reciprocal sine cosine sin cos
        tan atan2 softmax acos acosh asin asinh atan atanh erf_inv lgamma digamma sincos
        bessel_i1e zeta polygamma powi angle
    """,
    "conversion": "convert truncf sitofp uitofp reduce_precision cast",
    "sum": "reduce_sum reduce_product avg_pool2d batch_norm_training batch_norm_grad",
    "products": """
        dot dot_general einsum unary_einsum convolution contract matmul conv2d conv3d depthwise_conv2d fft
        triangular_solve cholesky transpose_conv2d fft2d rfft2d dynamic_conv ragged_dot
    """,
}


def rounding_of(op: Op) -> Rounding:
    fact = op.info.rounding
    return fact(op) if callable(fact) else fact


def rounds_freely(op: Op) -> bool:
    """Whether each compiler may round the op in a way of its own: a sum, or under fast-math flags."""
    is_fast_math = bool(fast_math_flags(op) & {"reassoc", "contract", "arcp", "afn"})
    return is_fast_math or rounding_of(op) in ("sum", "products")


def _of_reduction(op: Op) -> Rounding:
    inner = (each for block in op.blocks for each in block.ops)
    adds = op.attr("kind") in ("add", "mul") or any(rounding_of(each) == "arithmetic" for each in inner)
    return "sum" if adds else "exact"


def _of_custom_call(op: Op) -> Rounding:
    return "products" if op.attr("call_target_name", "").startswith(("lapack", "__cublas")) else "exact"


for _rounding, _names in _NAMES.items():
    define_op(*(f"{dialect}.{name}" for dialect in _DIALECTS for name in _names.split()), rounding=_rounding)
for _name in ("reduce", "reduce_window", "scatter", "select_and_scatter", "all_reduce", "reduce_scatter"):
    define_op(f"stablehlo.{_name}", f"mhlo.{_name}", rounding=_of_reduction)
define_op("xla.all_reduce_start", "xla.reduce_scatter_start", rounding=_of_reduction)
define_op("vector.reduction", "vector.multi_reduction", "vector.scan", rounding=_of_reduction)
define_op("stablehlo.custom_call", "mhlo.custom_call", rounding=_of_custom_call)
define_op("lmhlo.fft", rounding="products")
