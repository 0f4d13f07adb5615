"""While, if and case to scf."""

from collections.abc import Sequence

import numpy as np

from ..ir import Op, Region, Type, Value, hlo, tensor
from ..ir.phrases import counted
from ..rewrite import Builder, OpenRegion
from .common import Values, cast_all, extract_bool, height, listed, pattern, require_room, types_of

# Region j runs if the index is `first + j`, and the last region for any other index.
CASE_FROM = "hlo_viz.case_from"


@pattern(*hlo("while"), title="While to scf.while", picture="loop")
def while_to_scf(op: Op, b: Builder) -> Values:
    cond, body = op.regions
    tested = types_of(cond.block.arguments)
    carried = types_of(body.block.arguments)

    b.stage("condition")
    initial = cast_all(b, op.operands, tested)
    with b.reopen(cond) as before:
        go_on = extract_bool(b, before.returned[0], named="go_on")
        b.op("scf.condition", [go_on, *cast_all(b, before.arguments, carried)])

    b.stage("body")
    after = yielding(b, body, tested)
    regions = [before, after]
    loop = b.op("scf.while", initial, carried, regions=regions, role="loop")

    narrate_while(op, b, go_on, before, after)
    return cast_all(b, loop, op.result_types)


@pattern(*hlo("if"), title="If to scf.if")
def if_to_scf(op: Op, b: Builder) -> Values:
    types = op.result_types

    b.stage("test")
    holds = extract_bool(b, op.operands[0], named="holds")

    b.stage("branch")
    arms = [yielding(b, branch, types) for branch in op.regions]

    narrate_if(op, b, holds, *arms)
    return b.op("scf.if", [holds], types, regions=arms, named="chosen")


@pattern(*hlo("case"), CASE_FROM, title="Case to nested if", picture="case")
def peel_case(op: Op, b: Builder) -> Values:
    index, k = read_case(op, b)
    (branch, *rest), types = op.regions, op.result_types
    narrate_case(b, index, k, len(rest))
    if not rest:
        return cast_all(b, b.inline(branch), types)

    b.stage("test")
    hit = equals(op, b, index, k)

    b.stage("then")
    then = yielding(b, branch, types)

    b.stage("else")
    arms = [then, remaining_case(op, b, rest, first=k + 1)]
    return b.op("scf.if", [hit], types, regions=arms, named=f"if{k}", role="if")


def equals(op: Op, b: Builder, index: Value, k: int) -> Value:
    """`index == k` as a plain i1. The branches tell which HLO dialect a `case_from` came from."""
    dialect, value = op.regions[0].block.terminator.dialect, np.array(k, np.int32)
    number = b.op(f"{dialect}.constant", [], index.type, value=value, named=f"k{k}", role="number")
    options = {"comparison_direction": "EQ", "named": f"eq{k}", "role": "compare"}
    equal = b.op(f"{dialect}.compare", [index, number], tensor((), "i1"), **options)
    return extract_bool(b, equal, named=f"is{k}", role="test")


def remaining_case(op: Op, b: Builder, branches: Sequence[Region], first: int) -> OpenRegion:
    """The last branch itself, or a smaller case that waits for the next step."""
    if len(branches) == 1:
        return yielding(b, branches[0], op.result_types)
    with b.region() as region:
        rest = b.op(CASE_FROM, op.operands, op.result_types, regions=branches, first=first, role="rest")
        b.op("scf.yield", rest)
    return region


def yielding(b: Builder, region: Region, types: Sequence[Type]) -> OpenRegion:
    """The same region, ending in `scf.yield` where it ended in a return."""
    with b.reopen(region) as reopened:
        b.op("scf.yield", cast_all(b, reopened.returned, types))
    return reopened


def read_case(op: Op, b: Builder) -> tuple[Value, int]:
    """The index, and the number of the first branch. Declines what can't be finished."""
    if op.name == CASE_FROM:
        require_well_formed(op, b)
    count = len(op.regions)
    levels = max(min(j + 1, count - 1) + height(branch) for j, branch in enumerate(op.regions))
    require_room(b, levels, f"{count:,} branches")
    first = op.attr("first") if op.name == CASE_FROM else 0
    return op.operands[0], first


def require_well_formed(op: Op, b: Builder) -> None:
    """Declines a malformed `case_from`, which MLIR's verifier does not know."""
    if [operand.type for operand in op.operands] != [tensor((), "i32")]:
        b.decline(f"{CASE_FROM} takes one operand, a tensor<i32>")
    if not op.regions:
        b.decline(f"{CASE_FROM} needs at least one branch")
    first = op.attr("first")
    if type(first) is not int or not -(2**31) <= first <= 2**31 - len(op.regions):
        b.decline(f"{CASE_FROM} needs `first`, the 32-bit number of its first branch, but has {first!r}")
    for j, region in enumerate(op.regions):
        if len(region.blocks) != 1 or region.block.arguments or not region.block.ops:
            b.decline(f"branch {first + j} must be one block, with no arguments")
        end = region.block.terminator
        if end.name not in hlo("return") or len(end.operands) != len(op.results):
            b.decline(f"branch {first + j} must end in an HLO return of {counted(len(op.results), 'value')}")


def narrate_while(op: Op, b: Builder, go_on: Value, before: OpenRegion, after: OpenRegion) -> None:
    b.caption("condition", "Extract the predicate, and pass the loop's values on with it")
    b.caption("body", "The body yields the values for the next round")
    b.explain(f"The loop starts from {listed(op.operands)}, and both regions move over as they are.")
    b.explain(f"scf.condition takes a plain i1, so {go_on} is extracted from {before.returned[0]}.")
    b.explain(f"It hands {listed(before.arguments)} to the body, which yields {listed(after.returned)}.")


def narrate_if(op: Op, b: Builder, holds: Value, then: OpenRegion, otherwise: OpenRegion) -> None:
    b.caption("test", "Extract the predicate from its tensor")
    b.caption("branch", "Both branches move over, and yield their results")
    b.explain(f"scf.if takes a plain i1, so {holds} is extracted from {op.operands[0]}.")
    b.explain(f"If it is true, the result is {listed(then.returned)}, else {listed(otherwise.returned)}.")


def narrate_case(b: Builder, index: Value, k: int, left: int) -> None:
    if not left:
        b.explain(f"There is one branch, which runs whatever {index} is, so it takes the case's place.")
        return
    b.caption("test", f"Is {index} equal to {k}?")
    b.caption("then", f"If so, branch {k} runs")
    b.explain(f"Branch {k} peels off: it runs if {index} == {k}.")
    if left == 1:
        b.caption("else", f"Any other index takes the last branch, {k + 1}")
        b.explain(f"Branch {k + 1} is the last, so it needs no test: any other index takes it, negative too.")
    else:
        b.caption("else", f"If not, {left} branches are left to try")
        b.explain(f"Branches {k + 1} to {k + left} wait in the else region, as a case_from {k + 1}.")
