"""The names that a program's author gave an op: JAX's scopes, and the lines of Python that made it."""

import re
from functools import lru_cache

from ...ir import Op

Place = tuple[str, int]

# What JAX wraps a scope in, and how a reader would say that.
_TRANSFORMS = {"jit": "{}", "pjit": "{}", "jvp": "{}", "vmap": "{}", "transpose": "{} (backward)"}
_UNNAMED = {"jvp": "forward", "transpose": "backward"}
_WRAPPED = re.compile(r"(\w+)\((.*)\)")
_SLASH = re.compile(r"/(?![^()]*\))")


def scopes_of(op: Op) -> tuple[str, ...]:
    return scope_names(op.source.scope) if op.source else ()


def lines_of(op: Op) -> tuple[Place, ...]:
    """Gives the op's Python call stack, from the outside in."""
    return _stack_lines(op.source.stack) if op.source and op.source.function else ()


@lru_cache(maxsize=4096)
def scope_names(scope: str) -> tuple[str, ...]:
    """`jit(f)/transpose(jvp(layer))/dense/add` is `f`, `layer (backward)`, `dense`."""
    return tuple(filter(None, map(_unwrapped, _SLASH.split(scope)[:-1])))


def _unwrapped(name: str) -> str:
    found = _WRAPPED.fullmatch(name)
    if not found or found[1] not in _TRANSFORMS:
        return name
    inner = "" if found[2] == "jvp()" else _unwrapped(found[2])
    return _TRANSFORMS[found[1]].format(inner) if inner else _UNNAMED.get(found[1], "")


@lru_cache(maxsize=4096)
def _stack_lines(stack: tuple[Place, ...]) -> tuple[Place, ...]:
    return tuple(frame[:2] for frame in reversed(stack))
