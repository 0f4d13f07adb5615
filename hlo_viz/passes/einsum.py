"""Einsum to dot_general."""

from ..errors import HloVizError
from ..ir import Op, Type, Value, hlo, tensor
from ..rewrite import Builder, Pass
from .common import pattern
from .equation import Contraction, Dims, Pairing, analyze, pair_by_label


@pattern(*hlo("einsum"), title="Einsum to dot_general", picture="einsum")
def einsum_to_dot_general(op: Op, b: Builder, pair: Pairing) -> Value:
    # Each label is batch, contracting, free or summed.
    plan = read_contraction(op, b, pair)
    narrate_einsum(b, plan)
    lhs, rhs = op.operands

    if any(plan.summed_dims):
        b.stage("sum")
        lhs = sum_over(op, b, lhs, plan.summed_dims[0], role="lhs_sum")
        rhs = sum_over(op, b, rhs, plan.summed_dims[1], role="rhs_sum")

    b.stage("dot")
    if not plan.needs_transpose:
        return dot_general(op, b, lhs, rhs, plan, op.result.type)
    natural = op.result.type.with_shape(plan.shape(plan.dot_labels))
    dot = dot_general(op, b, lhs, rhs, plan, natural)

    b.stage("transpose")
    return transpose(op, b, dot, plan.permutation)


def dot_general(op: Op, b: Builder, lhs: Value, rhs: Value, plan: Contraction, type: Type) -> Value:
    numbers = plan.dimension_numbers
    return b.op(f"{op.dialect}.dot_general", [lhs, rhs], type, dot_dimension_numbers=numbers, role="dot")


def transpose(op: Op, b: Builder, dot: Value, order: Dims) -> Value:
    name = f"{op.dialect}.transpose"
    return b.op(name, [dot], op.result.type, permutation=order, named="transposed", role="transpose")


def read_contraction(op: Op, b: Builder, pair: Pairing) -> Contraction:
    equation, (lhs, rhs) = op.attr("einsum_config"), op.operands
    try:
        return analyze(equation, lhs.type.dims, rhs.type.dims, op.result.type.dims, pair)
    except HloVizError as error:
        b.decline(f"in {equation!r}, {error}")


def sum_over(op: Op, b: Builder, operand: Value, dims: Dims, role: str) -> Value:
    """Sums in the result's element type, so that a narrow operand does not overflow."""
    if not dims:
        return operand
    if not (operand.type.has_dtype and op.result.type.has_dtype):
        b.decline(f"{operand} has to be summed first, which is not done for {operand.type.element}")
    element = op.result.type.element
    if operand.type.element != element:
        operand = b.op(f"{op.dialect}.convert", [operand], operand.type.with_element(element), named="wide")
    scalar = tensor((), element)
    zero = b.constant(0, scalar, named="zero")
    with b.region(total=scalar, term=scalar) as body:
        b.op(f"{op.dialect}.return", [b.op(f"{op.dialect}.add", body.arguments, scalar, named="more")])
    rest = tensor((size for dim, size in enumerate(operand.type.dims) if dim not in dims), element)
    name = f"{op.dialect}.reduce"
    return b.op(name, [operand, zero], rest, regions=[body], dimensions=dims, named="sum", role=role)


def narrate_einsum(b: Builder, plan: Contraction) -> None:
    b.caption("sum", "Sum over the labels that only one operand has")
    b.caption("dot", "Multiply, and sum over the contracting labels")
    b.caption("transpose", "Put the dimensions in the order that the equation asks for")
    b.explain(plan.explanation)


def einsum_pass(pair: Pairing = pair_by_label) -> Pass:
    return Pass("einsum_to_dot_general", [einsum_to_dot_general.using(pair=pair)])
