"""Small things that several rewrites need."""

from collections.abc import Iterable, Sequence
from functools import partial

from .. import rewrite
from ..ir import I1, MAX_NESTING, Region, Type, Value
from ..ir.phrases import joined_with_and
from ..rewrite import Builder

Values = Sequence[Value]
# MLIR's verifier would triple the time of a trace. The tests and `viz.check` run it on these patterns.
pattern = partial(rewrite.pattern, verify=False)


def types_of(values: Values) -> list[Type]:
    return [value.type for value in values]


def cast(b: Builder, value: Value, type: Type) -> Value:
    """The value in `type`. HLO lets a static size stand for a dynamic one, and other dialects don't."""
    if value.type == type:
        return value
    if not (value.type.kind == type.kind == "tensor" and value.type.element == type.element):
        b.decline(f"{value} is a {value.type} where a {type} is needed, and tensor.cast can't bridge that")
    return b.op("tensor.cast", [value], type, named="cast")


def cast_all(b: Builder, values: Iterable[Value], types: Iterable[Type]) -> list[Value]:
    return [cast(b, value, type) for value, type in zip(values, types, strict=True)]


def extract_bool(b: Builder, predicate: Value, named: str, role: str | None = None) -> Value:
    """HLO's predicate, a `tensor<i1>`, as the plain `i1` that scf takes."""
    return b.op("tensor.extract", [predicate], I1, named=named, role=role)


def height(region: Region) -> int:
    """How many levels of regions lie inside this one."""
    inner = (inner for block in region.blocks for op in block.ops for inner in op.regions)
    return max((1 + height(each) for each in inner), default=0)


def require_room(b: Builder, levels: int, what: str) -> None:
    """Decline a rewrite whose regions would go `levels` below the matched op, if that is too deep."""
    if (depth := b.depth + levels) > MAX_NESTING:
        b.decline(f"{what} would nest regions {depth} deep, past the limit of {MAX_NESTING}")


def listed(items: Sequence[object], most: int = 6) -> str:
    """The items as they stand in a sentence: "a, b and c"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return joined_with_and(words) or "nothing"
