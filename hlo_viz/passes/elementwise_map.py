"""Collapse of a map whose body is elementwise."""

from ..ir import Op, Value, hlo
from ..rewrite import Builder
from .common import cast, listed, pattern


@pattern(*hlo("map"), title="Collapse elementwise map", picture="map")
def collapse_elementwise_map(op: Op, b: Builder) -> Value:
    constants, body, returned = read_body(op, b)
    narrate_map(op, b, body)

    # For each scalar of the body, the whole tensor that stands for it.
    whole = operands_by_argument(op, b)

    if fixed := fixed_scalars(op):
        b.stage("broadcast")
        for constant in constants:
            b.keep(constant, role="constant")
        whole |= {scalar: broadcast(op, b, scalar) for scalar in fixed}

    b.stage("lift")
    for inner in body:
        operands = [whole[scalar] for scalar in inner.operands]
        wide = inner.result.type.with_shape(op.result.type.dims)
        (whole[inner.result],) = b.clone(inner, operands, [wide], role="lifted")
    return cast(b, whole[returned], op.result.type)


def read_body(op: Op, b: Builder) -> tuple[list[Op], list[Op], Value]:
    """The body's constants, its other ops, and what it returns."""
    *ops, terminator = op.regions[0].block.ops
    for inner in ops:
        require_elementwise(b, inner)
    constants = [inner for inner in ops if inner.info.constant]
    return constants, [inner for inner in ops if not inner.info.constant], terminator.operands[0]


def require_elementwise(b: Builder, inner: Op) -> None:
    if not (inner.info.elementwise or inner.info.constant):
        b.decline(f"the body holds {inner.name}, which is not elementwise")
    if len(inner.results) != 1:
        b.decline(f"the body holds {inner.name}, which has {len(inner.results)} results, not one")
    for value in (*inner.operands, inner.result):
        if value.type.kind != "tensor" or value.type.shape != ():
            b.decline(f"the body's {inner.name} works on {value}, a {value.type} and not a rank-0 tensor")


def fixed_scalars(op: Op) -> list[Value]:
    """What the body reads that is the same for every element: constants, and values from outside."""
    block = op.regions[0].block
    computed = [result for inner in block.ops if not inner.info.constant for result in inner.results]
    varying = {*block.arguments, *computed}
    used = dict.fromkeys(operand for inner in block.ops for operand in inner.operands)
    return [value for value in used if value not in varying]


def operands_by_argument(op: Op, b: Builder) -> dict[Value, Value]:
    """The operand for each of the body's arguments, cast to the result's shape if that differs."""
    shape = op.result.type.dims
    fitted = (x if x.type.shape == shape else cast(b, x, x.type.with_shape(shape)) for x in op.operands)
    return dict(zip(op.regions[0].block.arguments, fitted, strict=True))


def broadcast(op: Op, b: Builder, scalar: Value) -> Value:
    if not op.result.type.is_static:
        b.decline(f"{scalar} would have to be broadcast to {op.result.type}, whose shape is dynamic")
    if op.result.type.rank == 0:
        return scalar
    wide = scalar.type.with_shape(op.result.type.dims)
    name = f"{op.dialect}.broadcast_in_dim"
    return b.op(name, [scalar], wide, broadcast_dimensions=[], named="stretched", role="broadcast")


def narrate_map(op: Op, b: Builder, lifted: list[Op]) -> None:
    b.caption("broadcast", "Stretch the scalars that are the same for every element")
    b.caption("lift", "Lift the body's ops out, and widen their types")
    if lifted:
        names = listed([inner.short_name for inner in lifted])
        b.explain(f"The body has only elementwise ops ({names}), which work on whole tensors as well.")
    else:
        b.explain(f"The body only returns {op.regions[0].block.terminator.operands[0]}.")
    pairs = zip(op.regions[0].block.arguments, op.operands, strict=True)
    b.explain(f"{listed([f'{whole} stands for {scalar}' for scalar, whole in pairs])}.")
    if (fixed := fixed_scalars(op)) and op.result.type.rank:
        b.explain(f"What is the same for every element is broadcast: {listed(fixed)}.")
