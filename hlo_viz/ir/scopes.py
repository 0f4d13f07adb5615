"""JAX's name for an op, as the scopes that a reader would say it is in."""

import re
from functools import lru_cache

# What JAX wraps a scope in, and how a reader would say that.
_TRANSFORMS = {"jit": "{}", "pjit": "{}", "jvp": "{}", "vmap": "{}", "transpose": "{} (backward)"}
_UNNAMED = {"jvp": "forward", "transpose": "backward"}
_WRAPPED = re.compile(r"(\w+)\((.*)\)")
_PLUMBING = re.compile(r"while|body|cond|closed_call|branch_\d+_fun|checkpoint|dynamic_\w+_in_dim|_\w*")
_PLAINLY = {"rematted_computation": "recomputed", "forward (backward)": "backward"}
_SLASH = re.compile(r"/(?![^()]*\))")


@lru_cache(maxsize=4096)
def scope_names(scope: str) -> tuple[str, ...]:
    """The scopes in JAX's name for an op.

    `jit(f)/transpose(jvp(layer))/dense/add` gives `f`, `layer (backward)` and `dense`.
    """
    return tuple(filter(None, map(_unwrapped, _SLASH.split(scope)[:-1])))


@lru_cache(maxsize=4096)
def authors_scopes(scope: str) -> tuple[str, ...]:
    """The scopes without the function that was traced, or the parts of JAX's loops and branches."""
    names = scope_names(scope)[1:] if scope.startswith("jit(") else scope_names(scope)
    names = tuple(_PLAINLY.get(name, name) for name in names if not _PLUMBING.fullmatch(name))
    return names[1:] if names[:2] == ("backward", "recomputed") else names


def _unwrapped(name: str) -> str:
    found = _WRAPPED.fullmatch(name)
    if not found or found[1] not in _TRANSFORMS:
        return name
    inner = "" if found[2] == "jvp()" else _unwrapped(found[2])
    return _TRANSFORMS[found[1]].format(inner) if inner else _UNNAMED.get(found[1], "")
