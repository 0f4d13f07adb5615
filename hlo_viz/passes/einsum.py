"""Einsum to dot_general."""

from ..errors import HloVizError
from ..ir import Op, Value, tensor
from ..rewrite import Builder, Pass, hlo, pattern
from .equation import Contraction, Dims, Pairing, analyze, pair_by_label


@pattern(*hlo("einsum"), title="Einsum to dot_general")
def einsum_to_dot_general(op: Op, b: Builder, pair: Pairing = pair_by_label) -> Value:
    plan = read_contraction(op, b, pair)  # Each label is batch, contracting, free or summed.
    b.explain(plan.explanation)
    lhs, rhs = op.operands

    if any(plan.summed_dims):
        b.stage("sum", "Sum over the labels that only one operand has")
        lhs = sum_over(op, b, lhs, plan.summed_dims[0])
        rhs = sum_over(op, b, rhs, plan.summed_dims[1])

    b.stage("dot", "Multiply, and sum over the contracting labels")
    wanted = op.result.type
    natural = wanted.with_shape(plan.shape(plan.dot_labels)) if plan.needs_transpose else wanted
    numbers = plan.dimension_numbers
    dot = b.op(f"{op.dialect}.dot_general", [lhs, rhs], natural, dot_dimension_numbers=numbers, named="dot")
    if not plan.needs_transpose:
        return dot

    b.stage("transpose", "Put the dimensions in the order that the equation asks for")
    return b.op(f"{op.dialect}.transpose", [dot], wanted, permutation=plan.permutation, named="transposed")


def read_contraction(op: Op, b: Builder, pair: Pairing) -> Contraction:
    equation, (lhs, rhs) = op.attr("einsum_config"), op.operands
    try:
        return analyze(equation, lhs.type.dims, rhs.type.dims, op.result.type.dims, pair)
    except HloVizError as error:
        b.decline(f"in {equation!r}, {error}")


def sum_over(op: Op, b: Builder, operand: Value, dims: Dims) -> Value:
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
    return b.op(f"{op.dialect}.reduce", [operand, zero], rest, regions=[body], dimensions=dims, named="sum")


def einsum_pass(pair: Pairing = pair_by_label) -> Pass:
    return Pass("einsum_to_dot_general", [einsum_to_dot_general.using(pair=pair)])
