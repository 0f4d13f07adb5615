"""The names that a program's author gave an op: JAX's scopes, and the lines of Python that made it."""

from functools import lru_cache

from ...ir import Op
from ...ir.scopes import scope_names

Place = tuple[str, int]


def scopes_of(op: Op) -> tuple[str, ...]:
    return scope_names(op.source.scope) if op.source else ()


def lines_of(op: Op) -> tuple[Place, ...]:
    """Gives the op's Python call stack, from the outside in."""
    return _stack_lines(op.source.stack) if op.source and op.source.function else ()


@lru_cache(maxsize=4096)
def _stack_lines(stack: tuple[Place, ...]) -> tuple[Place, ...]:
    return tuple(frame[:2] for frame in reversed(stack))
