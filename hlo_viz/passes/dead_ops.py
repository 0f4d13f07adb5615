"""Erases ops that nothing uses and that do nothing else."""

from ..ir import Op
from ..rewrite import Builder
from .common import Values, listed, pattern


@pattern("*", title="Erase a dead op")
def erase_dead_op(op: Op, b: Builder) -> Values:
    if not op.results:
        b.skip("it has no result, so it is there for its effect")
    if any(b.is_used(result) for result in op.results):
        b.skip("its result is used")
    require_pure(op, b)
    narrate_dead_op(op, b)
    return []


def require_pure(op: Op, b: Builder) -> None:
    for inner in op.walk():
        if inner.info.effects != "none":
            b.decline(f"nothing uses {listed(op.results)}, but {inner.name} may have side effects")


def narrate_dead_op(op: Op, b: Builder) -> None:
    b.explain(f"Nothing uses {listed(op.results)}, and {op.name} has no side effects, so it is erased.")
