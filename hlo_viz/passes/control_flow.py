"""While, if and case to scf."""

from collections.abc import Sequence

import numpy as np

from ..ir import Op, Region, Type, Value, tensor
from ..rewrite import Builder, OpenRegion, hlo, pattern
from .common import cast_all, counted, extract_bool, height, listed, require_room

# Region j runs if the index is `first + j`, and the last region for any other index.
CASE_FROM = "hlo_viz.case_from"
PREDICATE = tensor((), "i1")


@pattern(*hlo("while"), title="While to scf.while")
def while_to_scf(op: Op, b: Builder) -> Sequence[Value]:
    cond, body = op.regions
    tested = [value.type for value in cond.block.arguments]
    carried = [value.type for value in body.block.arguments]

    b.stage("condition", "Extract the predicate, and pass the loop's values on with it")
    initial = cast_all(b, op.operands, tested)
    with b.reopen(cond) as before:
        go_on = extract_bool(b, before.returned[0], named="go_on")
        b.op("scf.condition", [go_on, *cast_all(b, before.arguments, carried)])

    b.stage("body", "The body yields the values for the next round")
    after = yielding(b, body, tested)

    b.explain(f"The loop starts from {listed(op.operands)}, and both regions move over as they are.")
    b.explain(f"scf.condition takes a plain i1, so {go_on} is extracted from {before.returned[0]}.")
    b.explain(f"It hands {listed(before.arguments)} to the body, which yields {listed(after.returned)}.")
    results = b.op("scf.while", initial, carried, regions=[before, after], named="loop")
    return cast_all(b, results, op.result_types)


@pattern(*hlo("if"), title="If to scf.if")
def if_to_scf(op: Op, b: Builder) -> Sequence[Value]:
    b.stage("test", "Extract the predicate from its tensor")
    holds = extract_bool(b, op.operands[0], named="holds")

    b.stage("branch", "Both branches move over, and yield their results")
    then, otherwise = (yielding(b, branch, op.result_types) for branch in op.regions)

    b.explain(f"scf.if takes a plain i1, so {holds} is extracted from {op.operands[0]}.")
    b.explain(f"If it is true, the result is {listed(then.returned)}, else {listed(otherwise.returned)}.")
    return b.op("scf.if", [holds], op.result_types, regions=[then, otherwise], named="chosen")


@pattern(*hlo("case"), CASE_FROM, title="Case to nested if")
def peel_case(op: Op, b: Builder) -> Sequence[Value]:
    index, k, dialect = read_case(op, b)
    branch, *rest = op.regions
    if not rest:
        b.explain(f"There is one branch, which runs whatever {index} is, so it takes the case's place.")
        return cast_all(b, b.inline(branch), op.result_types)

    b.stage("test", f"Is {index} equal to {k}?")
    number = b.op(f"{dialect}.constant", [], index.type, value=np.array(k, np.int32), named=f"k{k}")
    equal = b.op(f"{dialect}.compare", [index, number], PREDICATE, comparison_direction="EQ", named=f"eq{k}")
    is_k = extract_bool(b, equal, named=f"is{k}")

    b.stage("then", f"If so, branch {k} runs")
    then = yielding(b, branch, op.result_types)
    b.explain(f"Branch {k} peels off: it runs if {index} == {k}.")

    if len(rest) == 1:
        b.stage("else", f"Any other index takes the last branch, {k + 1}")
        otherwise = yielding(b, rest[0], op.result_types)
        b.explain(f"Branch {k + 1} is the last, so it needs no test: any other index takes it, negative too.")
    else:
        b.stage("else", f"If not, {len(rest)} branches are left to try")
        with b.region() as otherwise:
            b.op(
                "scf.yield",
                b.op(CASE_FROM, [index], op.result_types, regions=rest, first=k + 1, named="rest"),
            )
        b.explain(f"Branches {k + 1} to {k + len(rest)} wait in the else region, as a case_from {k + 1}.")
    return b.op("scf.if", [is_k], op.result_types, regions=[then, otherwise], named=f"if{k}")


def yielding(b: Builder, region: Region, types: Sequence[Type]) -> OpenRegion:
    """The same region, ending in `scf.yield` where it ended in a return."""
    with b.reopen(region) as reopened:
        b.op("scf.yield", cast_all(b, reopened.returned, types))
    return reopened


def read_case(op: Op, b: Builder) -> tuple[Value, int, str]:
    """The index, the number of the first branch, and the HLO dialect. Declines what can't be finished."""
    if op.name == CASE_FROM:
        require_well_formed(op, b)
    count = len(op.regions)
    levels = max(min(j + 1, count - 1) + height(branch) for j, branch in enumerate(op.regions))
    require_room(b, levels, f"{count:,} branches")
    first = op.attr("first") if op.name == CASE_FROM else 0
    return op.operands[0], first, op.regions[0].block.terminator.dialect


def require_well_formed(op: Op, b: Builder) -> None:
    """MLIR's verifier does not know `case_from`, so one that was written by hand may be anything."""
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
