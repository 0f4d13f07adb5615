"""Collapse of a map whose body is elementwise."""

from ..ir import Op, Value
from ..rewrite import Builder, hlo, pattern
from .common import cast, listed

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
ELEMENTWISE = {*hlo(*_HLO_ELEMENTWISE.split()), *(f"chlo.{name}" for name in _CHLO_ELEMENTWISE.split())}
CONSTANTS = {*hlo("constant"), "chlo.constant", "arith.constant"}


@pattern(*hlo("map"), title="Collapse elementwise map")
def collapse_elementwise_map(op: Op, b: Builder) -> Value:
    block, shape = op.regions[0].block, op.result.type.dims
    *body, terminator = block.ops
    for inner in body:
        require_elementwise(b, inner)
    lifted = [inner for inner in body if inner.name not in CONSTANTS]
    explain(op, b, lifted)

    # For each scalar of the body, the whole tensor that stands for it.
    whole = dict(zip(block.arguments, (fit(op, b, operand) for operand in op.operands), strict=True))

    if fixed := fixed_scalars(op):
        b.stage("broadcast", "Stretch the scalars that are the same for every element")
        for inner in body:
            if inner.name in CONSTANTS:
                b.keep(inner)
        whole |= {scalar: broadcast(op, b, scalar) for scalar in fixed}

    b.stage("lift", "Lift the body's ops out, and widen their types")
    for inner in lifted:
        operands = [whole[scalar] for scalar in inner.operands]
        (whole[inner.result],) = b.clone(inner, operands, [inner.result.type.with_shape(shape)])
    return cast(b, whole[terminator.operands[0]], op.result.type)


def require_elementwise(b: Builder, inner: Op) -> None:
    is_known = inner.name in ELEMENTWISE or inner.name in CONSTANTS or inner.dialect in ("arith", "math")
    if not is_known:
        b.decline(f"the body holds {inner.name}, which is not elementwise")
    if len(inner.results) != 1:
        b.decline(f"the body holds {inner.name}, which has {len(inner.results)} results, not one")
    for value in (*inner.operands, inner.result):
        if value.type.kind != "tensor" or value.type.shape != ():
            b.decline(f"the body's {inner.name} works on {value}, a {value.type} and not a rank-0 tensor")


def fixed_scalars(op: Op) -> list[Value]:
    """What the body reads that is the same for every element: constants, and values from outside."""
    block = op.regions[0].block
    varying = {*block.arguments, *(v for o in block.ops if o.name not in CONSTANTS for v in o.results)}
    return list(dict.fromkeys(v for inner in block.ops for v in inner.operands if v not in varying))


def fit(op: Op, b: Builder, operand: Value) -> Value:
    """An operand may have a dynamic size where the result has a static one, or the reverse."""
    shape = op.result.type.dims
    return operand if operand.type.shape == shape else cast(b, operand, operand.type.with_shape(shape))


def broadcast(op: Op, b: Builder, scalar: Value) -> Value:
    if not op.result.type.is_static:
        b.decline(f"{scalar} would have to be broadcast to {op.result.type}, whose shape is dynamic")
    if op.result.type.rank == 0:
        return scalar
    wide = scalar.type.with_shape(op.result.type.dims)
    return b.op(f"{op.dialect}.broadcast_in_dim", [scalar], wide, broadcast_dimensions=[], named="stretched")


def explain(op: Op, b: Builder, lifted: list[Op]) -> None:
    if lifted:
        names = listed([inner.short_name for inner in lifted])
        b.explain(f"The body has only elementwise ops ({names}), which work on whole tensors as well.")
    else:
        b.explain(f"The body only returns {op.regions[0].block.terminator.operands[0]}.")
    pairs = zip(op.regions[0].block.arguments, op.operands, strict=True)
    b.explain(f"{listed([f'{whole} stands for {scalar}' for scalar, whole in pairs])}.")
    if (fixed := fixed_scalars(op)) and op.result.type.rank:
        b.explain(f"What is the same for every element is broadcast: {listed(fixed)}.")
