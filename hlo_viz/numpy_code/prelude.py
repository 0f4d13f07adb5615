"""What stands above the functions: stand-ins for the types that NumPy lacks, and helpers."""

import inspect
import re
from collections.abc import Iterable
from functools import cache

from . import helpers

HELPERS = {name: each for name, each in vars(helpers).items() if inspect.isfunction(each)}
_SMALL_FLOATS = "e3m4 e4m3 e4m3fn e4m3fnuz e4m3b11fnuz e5m2 e5m2fnuz e8m0fnu"
STAND_INS = {
    **dict.fromkeys(
        ("bfloat16", "float4_e2m1fn", *(f"float8_{n}" for n in _SMALL_FLOATS.split())), "float32"
    ),
    **{f"{sign}int{bits}": f"{sign}int8" for sign in ("", "u") for bits in (2, 4)},
}


def stand_in_line(name: str, held_as: str) -> str:
    difference = "rounds less" if held_as.startswith("float") else "wraps elsewhere"
    return f"{name} = np.{held_as}  # NumPy has no {name}. This stands in for it, and {difference}."


def helper_sources(names: Iterable[str]) -> list[str]:
    """The source of these helpers, and of those that they call."""
    needed, pending = set(), list(names)
    while pending:
        name = pending.pop()
        if name not in needed:
            needed.add(name)
            pending += helpers_in(_source(name))
    return [_source(name) for name in HELPERS if name in needed]


@cache
def helpers_in(text: str) -> tuple[str, ...]:
    return tuple(name for name in re.findall(r"(?<![\w.])(\w+)\(", text) if name in HELPERS)


@cache
def _source(name: str) -> str:
    return inspect.getsource(HELPERS[name]).rstrip()
