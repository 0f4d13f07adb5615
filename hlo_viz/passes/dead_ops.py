"""Erases ops that nothing uses and that do nothing else."""

from ..ir import Op
from ..rewrite import Builder, hlo
from .common import Values, listed, pattern

_PURE_DIALECTS = {"stablehlo", "mhlo", "chlo", "arith", "math", "complex", "tensor"}
# These reach outside the program, call code that might, or may never end.
_HLO_WITH_EFFECTS = """
    all_gather all_reduce all_to_all async_done async_start async_update collective_broadcast
    collective_permute collective_reduce composite cross-replica-sum custom_call infeed outfeed recv
    reduce_scatter rng send trace while xla.rng_get_and_update_state
"""
_PURE_VECTOR_OPS = """
    bitcast broadcast extract extract_strided_slice fma from_elements insert insert_strided_slice
    reduction shape_cast shuffle transpose
"""
_IMPURE = set(hlo(*_HLO_WITH_EFFECTS.split()))
_PURE = {"scf.if", "scf.for", "scf.yield", *(f"vector.{name}" for name in _PURE_VECTOR_OPS.split())}


@pattern("*", title="Erase a dead op")
def erase_dead_op(op: Op, b: Builder) -> Values:
    if not op.results or any(b.is_used(result) for result in op.results):
        b.skip("it has no unused result to go by")
    require_pure(op, b)
    narrate_dead_op(op, b)
    return []


def require_pure(op: Op, b: Builder) -> None:
    for inner in op.walk():
        if not is_pure(inner):
            b.decline(f"nothing uses {listed(op.results)}, but {inner.name} may have side effects")


def narrate_dead_op(op: Op, b: Builder) -> None:
    b.explain(f"Nothing uses {listed(op.results)}, and {op.name} has no side effects, so it is erased.")


def is_pure(op: Op) -> bool:
    return op.name in _PURE or (op.dialect in _PURE_DIALECTS and op.name not in _IMPURE)
