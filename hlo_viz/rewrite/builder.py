"""What a pattern reads the program with, and writes its replacement with."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import HloVizError
from ..ir import Attribute, Block, Graph, Op, Region, Type, Value, parse_type
from ..ir.nodes import NO_ATTRIBUTES
from ..ir.syntax import shorten
from .attributes import HLO_ENUMS, to_attributes

_NOT_IN_A_NAME = re.compile(r"#.*|_\d+$|[^\w.]", re.A)
# Every op of these dialects has a result, but for those with regions and the few named here.
_VALUE_DIALECTS = ("stablehlo", "mhlo", "chlo", "arith", "math")
_MAY_LACK_RESULTS = ("return", "custom_call", "composite", "optimization_barrier", "trace", "async_done")


class NoMatch(BaseException):
    """Ends a pattern that does not apply. Not an Exception, so a pattern's own `except` lets it pass."""

    def __init__(self, reason: str, is_listed: bool) -> None:
        self.reason, self.is_listed = reason, is_listed


@dataclass
class OpenRegion:
    """A region being built. `returned` is what a reopened region's old terminator returned.

    `owner_id` is set aside for the op that will hold it, which so comes no later than its contents.
    """

    owner_id: int
    block_id: int
    arguments: tuple[Value, ...]
    returned: tuple[Value, ...] = ()
    ops: list[Op] = field(default_factory=list)


class Builder:
    """The `b` of a pattern.

    New ops go where the matched op stands, in the order in which they are made. Nothing changes until the
    pattern returns, so it may decline at any point.
    """

    def __init__(self, graph: Graph, root: Op) -> None:
        self._graph, self._root = graph, root
        self._next_id = graph.history.next_id
        self._ops: list[Op] = []
        self._blocks = [self._ops]
        self._matched: dict[int, Op] = {root.id: root}
        self._origins: dict[int, int] = {}
        self._stages: list[tuple[str, str, int]] = []
        self._captions: dict[str, str] = {}
        self._sentences: list[str] = []
        self._roles: list[tuple[str, int]] = []
        self._names: set[str] = set()

    # Reading

    def definer(self, value: Value) -> Op | None:
        """The op that computes `value`, which now counts as matched. None for a block's argument."""
        header = self._graph.definer(_checked(value))
        if header is None:
            return None
        return self._matched.setdefault(header.id, self._graph.op(header.id))

    def constant_value(self, value: Value) -> NDArray[Any] | None:
        """The array that `value` always holds, if it is a constant or a broadcast of one number."""
        op = self.definer(value)
        if op and op.info.constant and "value" in op.attributes and value.type.has_dtype:
            if op.attributes["value"].is_elided:
                return None
            return np.asarray(op.attr("value"), value.type.dtype)
        if op and op.short_name in ("broadcast_in_dim", "broadcast") and value.type.is_static:
            inner = self.constant_value(op.operands[0])
            if inner is not None and inner.size == 1:
                return np.broadcast_to(inner.reshape(()), value.type.static_dims)
        return None

    def is_constant(self, value: Value, number: complex) -> bool:
        """Whether every element of `value` is known to be `number`."""
        known = self.constant_value(value)
        if known is None:
            return False
        distinct = known[tuple(slice(None) if stride else slice(1) for stride in known.strides)]
        return bool((distinct == number).all())

    def users(self, value: Value) -> list[Op]:
        return [self._graph.op(user.id) for user in self._graph.users(_checked(value))]

    def is_used(self, value: Value) -> bool:
        return self._graph.is_used(_checked(value))

    @property
    def parent(self) -> Op:
        """The op in whose region the matched op stands. Its regions' contents may be out of date."""
        return next(self._graph.ancestors(self._root.id), self._root)

    @property
    def depth(self) -> int:
        """How many regions lie around the matched op."""
        return sum(1 for _ in self._graph.ancestors(self._root.id))

    # Telling

    def decline(self, reason: str) -> NoReturn:
        """Leave the op as it is, and list it in `trace.declined` with this reason."""
        raise NoMatch(str(reason), is_listed=True)

    def skip(self, reason: str) -> NoReturn:
        """Like `decline`, for an op that was never a candidate: it is not listed."""
        raise NoMatch(str(reason), is_listed=False)

    def explain(self, sentence: str) -> None:
        """Add a sentence to the step's explanation."""
        self._sentences.append(str(sentence))

    def stage(self, name: str, caption: str = "") -> None:
        """Start a stage. The ops made from here on appear together in the animation, under this caption.

        An op with regions belongs to the stage in which the first of them was opened.
        """
        self._stages.append((str(name), str(caption or name), self._next_id))

    def caption(self, stage: str, text: str) -> None:
        """Give a stage its caption apart from the code that builds it, before or after."""
        self._captions[str(stage)] = str(text)

    def role(self, name: str, subject: Op | Value) -> None:
        """List an op under `name` in `step.roles`. A value stands for the op that computes it, if any."""
        if isinstance(subject, Op):
            self._roles.append((str(name), subject.id))
        elif op := self._new_definer(_checked(subject)) or self._graph.definer(subject):
            self._roles.append((str(name), op.id))

    # Writing

    @overload
    def op(self, name: str, operands: Iterable[Value], types: Type | str, /, **options: Any) -> Value: ...
    @overload
    def op(
        self, name: str, operands: Iterable[Value], types: Sequence[Type] = (), /, **options: Any
    ) -> tuple[Value, ...]: ...
    def op(
        self,
        name: str,
        operands: Iterable[Value],
        types: Type | str | Sequence[Type] = (),
        /,
        *,
        regions: Iterable[OpenRegion | Region] = (),
        named: str | None = None,
        role: str | None = None,
        origin: Op | None = None,
        attributes: Mapping[str, object] = NO_ATTRIBUTES,
        **more_attributes: object,
    ) -> Value | tuple[Value, ...]:
        """Make an op. One type gives one value back, and a list of types gives a tuple.

        Other keywords are attributes, as Python's or NumPy's numbers, strings, lists and arrays, or as a
        `viz.Attribute` of MLIR's text. `attributes={...}` takes those of any name, such as `role`. A region
        of the matched op may be passed on as it is. `role` lists the op in `step.roles`, and names its
        results unless `named` does. `origin` is the op that this one stands for, if not the matched one.
        """
        if isinstance(operands, Value):
            raise HloVizError(f"operands go in a list: b.op({name!r}, [x], type)")
        listed = types if isinstance(types, Sequence) and not isinstance(types, str) else [types]
        regions = tuple(regions)
        if not listed and not regions:
            _require_no_result(name, more_attributes)
        converted = to_attributes(name, {**attributes, **more_attributes})
        set_aside = [region.owner_id for region in regions if isinstance(region, OpenRegion)]
        id = min(set_aside) if set_aside else self._new_id()
        self._origins[id] = (origin or self._root).id
        op = Op(
            id,
            name,
            tuple(map(_checked, operands)),
            self._new_results(listed, named or role),
            converted,
            tuple(map(_closed, regions)),
            source=(origin or self._root).source,
        )
        self._place(op, role)
        return op.results if listed is types else op.results[0]

    def constant(
        self, value: ArrayLike, type: Type | str, named: str | None = None, *, role: str | None = None
    ) -> Value:
        """A constant of `type`: in the matched op's HLO dialect for a tensor, else `arith.constant`."""
        type = _as_type(type)
        hlo_dialect = "mhlo" if self._root.dialect == "mhlo" else "stablehlo"
        dialect = hlo_dialect if type.kind == "tensor" else "arith"
        held = Attribute.constant(value, type)
        return self.op(f"{dialect}.constant", (), type, value=held, named=named, role=role)

    def clone(
        self,
        op: Op,
        operands: Iterable[Value],
        types: Iterable[Type] | None = None,
        *,
        role: str | None = None,
    ) -> tuple[Value, ...]:
        """A copy of `op`, attributes and all, on other operands and perhaps with other result types."""
        copy = self._copy(op, {}, op.result_types if types is None else list(types))
        self._place(copy.with_operands(tuple(map(_checked, operands))), role)
        return copy.results

    def keep(
        self, op: Op, regions: Iterable[OpenRegion | Region] | None = None, *, role: str | None = None
    ) -> tuple[Value, ...]:
        """Place the matched op, or an op inside it, here as the same op, perhaps with other regions."""
        self._place(op if regions is None else replace(op, regions=tuple(map(_closed, regions))), role)
        return op.results

    def clone_region(
        self, region: Region, arguments: Sequence[Value], *, role: str | None = None
    ) -> tuple[Value, ...]:
        """Copy a region's ops to here, on these arguments. Returns what its terminator returns."""
        values = dict(zip(region.block.arguments, arguments, strict=True))
        for op in region.block.ops[:-1]:
            self._place(self._copy(op, values, op.result_types), role)
        return tuple(values.get(value, value) for value in region.block.terminator.operands)

    def inline(
        self, region: Region, arguments: Sequence[Value] = (), *, role: str | None = None
    ) -> tuple[Value, ...]:
        """Like `clone_region`, but moves the ops themselves out of the matched op."""
        values = dict(zip(region.block.arguments, arguments, strict=True))
        *body, terminator = (op.substitute(values) if values else op for op in region.block.ops)
        for op in body:
            self._place(op, role)
        return terminator.operands

    @contextmanager
    def region(self, **argument_types: Type | str) -> Iterator[OpenRegion]:
        """Open a new region for the ops made inside the `with`. Its arguments have these names and types."""
        arguments = tuple(self._new_results([type], name)[0] for name, type in argument_types.items())
        with self._inside(OpenRegion(self._new_id(), self._new_id(), arguments)) as region:
            yield region

    @contextmanager
    def reopen(self, region: Region) -> Iterator[OpenRegion]:
        """Take over a region of the matched op, less its terminator, and add to its end."""
        block = region.block
        *body, terminator = block.ops
        reopened = OpenRegion(self._new_id(), block.id, block.arguments, terminator.operands, body)
        first_id = self._next_id
        with self._inside(reopened):
            yield reopened
        if reopened.ops and reopened.ops[-1].id >= first_id:
            self._origins[reopened.ops[-1].id] = terminator.id

    @contextmanager
    def _inside(self, region: OpenRegion) -> Iterator[OpenRegion]:
        outside, self._ops = self._ops, region.ops
        self._blocks.append(region.ops)
        try:
            yield region
        finally:
            self._ops = outside

    def _place(self, op: Op, role: str | None) -> None:
        self._ops.append(op)
        if role is not None:
            self._roles.append((str(role), op.id))

    def _new_definer(self, value: Value) -> Op | None:
        newest_first = (op for ops in reversed(self._blocks) for op in reversed(ops))
        return next((op for op in newest_first if value in op.results), None)

    def _new_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def _new_results(self, types: Sequence[Type | str], wanted: str | None) -> tuple[Value, ...]:
        if not types:
            return ()
        name = self._new_name(wanted)
        if len(types) == 1:
            return (Value(self._new_id(), _as_type(types[0]), name),)
        return tuple(Value(self._new_id(), _as_type(type), f"{name}#{i}") for i, type in enumerate(types))

    def _new_name(self, wanted: str | None) -> str:
        name = self._free_name(wanted)
        self._names.add(name)
        return name

    def _free_name(self, wanted: str | None) -> str:
        taken = self._graph.history.names
        name = f"t{self._next_id}"
        if wanted:
            stem = _NOT_IN_A_NAME.sub("", wanted)
            stem = stem if stem[:1].isalpha() else "t"
            for candidate in (stem, *(f"{stem}_{n}" for n in range(1, 10))):
                if candidate not in taken and candidate not in self._names:
                    return candidate
            # The id is a last resort that ends the search after a fixed number of tries.
            name = f"{stem}.{self._next_id}"
        while name in taken:
            name += "_"
        return name

    def _copy(self, op: Op, values: dict[Value, Value], types: Sequence[Type]) -> Op:
        id = self._new_id()
        self._origins[id] = op.id if op.id in self._graph else self._root.id
        operands = tuple(values.get(value, value) for value in op.operands)
        regions = tuple(self._copy_region(region, values) for region in op.regions)
        results = self._new_results(types, op.results[0].name if op.results else None)
        values.update(zip(op.results, results, strict=False))
        return replace(op, id=id, operands=operands, results=results, regions=regions)

    def _copy_region(self, region: Region, values: dict[Value, Value]) -> Region:
        block_ids = {block.id: self._new_id() for block in region.blocks}
        blocks = []
        for block in region.blocks:
            values.update({old: self._new_results([old.type], old.name)[0] for old in block.arguments})
            ops = [self._copy(op, values, op.result_types) for op in block.ops]
            ops = [replace(op, successors=tuple(block_ids[s] for s in op.successors)) for op in ops]
            blocks.append(
                Block(block_ids[block.id], tuple(values[old] for old in block.arguments), tuple(ops))
            )
        return Region(tuple(blocks))


def _checked(value: object) -> Value:
    """The value, or an error that says what was probably meant if it is something else."""
    if isinstance(value, Value):
        return value
    if isinstance(value, Op):
        hint = "use op.result"
    elif isinstance(value, tuple) and not value:
        hint = "b.op gives no value unless it gets a result type, as in b.op(name, operands, type)"
    elif isinstance(value, tuple | list) and any(isinstance(item, Value) for item in value):
        hint = "take one of them, as in op.operands[0]"
    elif value is None:
        hint = "a helper of yours may lack its return"
    else:
        hint = "make a number into one with b.constant(number, type)"
    raise HloVizError(f"expected a value, but got {shorten(repr(value), 120)}: {hint}")


def _require_no_result(name: str, keywords: Mapping[str, object]) -> None:
    """Refuses an op that was given no result type, if it surely needs one."""
    dialect, _, short_name = name.partition(".")
    has_result = dialect in _VALUE_DIALECTS and short_name not in _MAY_LACK_RESULTS
    if has_result or keywords.keys() & {"result_type", "result_types"}:
        misnamed = [key for key in keywords if "type" in key and key not in HLO_ENUMS]
        how = f"it goes third, with no {misnamed[0]}= before it" if misnamed else "it goes third"
        raise HloVizError(
            f"the result type is missing: {how}, as in b.op({name!r}, operands, op.result.type)"
        )


def _as_type(type: Type | str) -> Type:
    if not isinstance(type, Type | str):
        raise HloVizError(f"expected a type, such as value.type or 'tensor<4xf32>', but got {type!r}")
    return type if isinstance(type, Type) else parse_type(type)


def _closed(region: OpenRegion | Region) -> Region:
    if isinstance(region, Region):
        return region
    if not isinstance(region, OpenRegion):
        raise HloVizError(f"expected a region, from op.regions or `with b.region() as r`, but got {region!r}")
    return Region((Block(region.block_id, region.arguments, tuple(region.ops)),))
