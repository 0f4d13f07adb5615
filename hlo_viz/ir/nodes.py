"""Values, ops, blocks and regions. An id stays the same for as long as its owner lives in a trace."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

from ..errors import AttributeLookupError, HloVizError
from .attributes import Attribute
from .op_info import OpInfo, info_of
from .source import SourceLocation
from .syntax import shorten
from .types import Type

MAX_NESTING = 128
NO_ATTRIBUTES: Mapping[str, Attribute] = MappingProxyType({})


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    """An op's result or a block's argument. `name` is for display, and lacks the `%`."""

    id: int
    type: Type
    name: str

    def __str__(self) -> str:
        return f"%{self.name}"

    def __repr__(self) -> str:
        return f"<Value {self} : {self.type}>"


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    id: int
    arguments: tuple[Value, ...]
    ops: tuple[Op, ...]

    @property
    def terminator(self) -> Op:
        return self.ops[-1]


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    blocks: tuple[Block, ...]

    @property
    def block(self) -> Block:
        """The entry block."""
        return self.blocks[0]


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """One operation, with everything nested in it.

    `properties` names the attributes that MLIR prints in `<{...}>`, and `successors` holds block ids.
    """

    id: int
    name: str
    operands: tuple[Value, ...] = ()
    results: tuple[Value, ...] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=lambda: NO_ATTRIBUTES)
    regions: tuple[Region, ...] = ()
    successors: tuple[int, ...] = ()
    properties: frozenset[str] = frozenset()
    source: SourceLocation | None = None

    def __repr__(self) -> str:
        results = f"{', '.join(map(str, self.results))} = " if self.results else ""
        return f"<Op {self.id}: {results}{self.name}({', '.join(map(str, self.operands))})>"

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0] if "." in self.name else ""

    @property
    def short_name(self) -> str:
        """The name without its dialect."""
        return self.name.partition(".")[2] or self.name

    @property
    def location(self) -> str:
        """The op's `source` as `file:line:column`, without the file's folder. Empty if it has none."""
        return str(self.source or "")

    @property
    def info(self) -> OpInfo:
        return info_of(self.name)

    @property
    def is_terminator(self) -> bool:
        return bool(self.successors) or (self.info.terminator and not self.results)

    @property
    def result(self) -> Value:
        if len(self.results) != 1:
            raise HloVizError(f"{self.name} has {len(self.results)} results, not one: use op.results")
        return self.results[0]

    @property
    def result_types(self) -> tuple[Type, ...]:
        return tuple([result.type for result in self.results])

    @property
    def blocks(self) -> Iterator[Block]:
        if not self.regions:
            return iter(())
        return iter([block for region in self.regions for block in region.blocks])

    def attr(self, name: str, default: Any = None) -> Any:
        """An attribute as a Python value, or `default` if the op lacks it, as with `dict.get`."""
        return self.attributes[name].value if name in self.attributes else default

    def ints(self, name: str, default: Iterable[int] | None = None) -> tuple[int, ...]:
        """An attribute that is a list of integers, in whichever of MLIR's three forms.

        If the op lacks it and there is no `default`, that is an error, since () would pass for a real value.
        """
        numbers = self.attr(name, default)
        if numbers is None:
            raise AttributeLookupError(
                f"this {self.name} has no attribute {name!r}: it has {', '.join(self.attributes) or 'none'}. "
                f"If it may be absent, write ints({name!r}, ())"
            )
        try:
            return tuple([int(number) for number in numbers])
        except (TypeError, ValueError):
            raise AttributeLookupError(
                f"the attribute {name!r} of this {self.name} is no list of integers, but "
                f"{shorten(repr(numbers))}: read it with op.attr({name!r})"
            ) from None

    def walk(self) -> Iterator[Op]:
        """This op and all ops inside it, in program order."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            for region in op.regions[::-1]:
                for block in region.blocks[::-1]:
                    pending += block.ops[::-1]

    def with_operands(self, operands: tuple[Value, ...]) -> Op:
        # Spelled out because the driver calls it on every step, and dataclasses.replace is 3x slower.
        rest = self.results, self.attributes, self.regions, self.successors, self.properties, self.source
        return Op(self.id, self.name, operands, *rest)

    def has_same_head(self, other: Op) -> bool:
        """Whether all is the same but the source and what the regions hold."""
        is_wired_alike = self.operands == other.operands and self.successors == other.successors
        is_alike = self.attributes is other.attributes or self.attributes == other.attributes
        return is_wired_alike and is_alike and self.results == other.results

    def is_same_as(self, other: Op) -> bool:
        """Whether two versions of an op have the same head, and the very same ops in their regions."""
        return self.has_same_head(other) and (self.regions is other.regions or _held(self) == _held(other))

    def substitute(self, values: Mapping[Value, Value]) -> Op:
        """The same op, with its uses of some values, at any depth, turned into others."""
        regions = tuple(
            Region(tuple(replace(b, ops=tuple(op.substitute(values) for op in b.ops)) for b in region.blocks))
            for region in self.regions
        )
        return replace(self, operands=tuple(values.get(v, v) for v in self.operands), regions=regions)


def _held(op: Op) -> object:
    return [[(block.id, block.arguments, block.ops) for block in region.blocks] for region in op.regions]


def free_values(ops: Iterable[Op]) -> list[Value]:
    """What `ops` use, at any depth, without defining it. In order of first use."""
    used: dict[Value, None] = {}
    defined: set[Value] = set()
    pending = list(ops)[::-1]
    while pending:  # Op.walk, spelled out because each check and each fold comes here.
        op = pending.pop()
        for value in op.operands:
            used[value] = None
        defined.update(op.results)
        for region in op.regions[::-1]:
            for block in region.blocks[::-1]:
                defined.update(block.arguments)
                pending += block.ops[::-1]
    return [value for value in used if value not in defined]
