"""Elementwise ops treat each element alone, so one run on long arrays tries thousands of inputs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Op, Value, tensor
from ..ir.nodes import free_values
from .checked_function import Symbols
from .pairs import Program

_MAX_OPS, _MAX_DEPTH = 4_000, 16
# On a value whose elements are all the same, these change nothing but the shape.
_STRETCHES = ("broadcast_in_dim", "broadcast", "splat", "reshape")


@dataclass(frozen=True)
class Lanes:
    """Two programs on arrays of one dimension. They take the `free` values, then the `constants`.

    `places` has the number of the argument for each free value. It has None for the result of an op
    that is not elementwise: such an op is cut out, and its operands are compared instead.
    """

    old: Program
    new: Program
    free: list[Value]
    places: list[int | None]
    constants: list[Any]
    has_cuts: bool

    @property
    def is_whole(self) -> bool:
        """Whether the lanes stand for all that the two programs can do."""
        return not self.has_cuts and all(constant.size == 1 for constant in self.constants)

    @property
    def op_count(self) -> int:
        return sum(len(side.function.regions[0].block.ops) for side in (self.old, self.new))


class _Flattener:
    """Inlines calls, and gives what both programs compute alike the same value."""

    def __init__(self) -> None:
        self.definers: dict[Value, Op] = {}
        self.constants: dict[Value, Any] = {}
        self.uniform: set[Value] = set()
        self.cuts: dict[object, list[Value]] = {}
        self._known: dict[object, tuple[Value, ...]] = {}
        self._ids, self._visits, self._size = count(), Counter[int](), 0

    def values(self, key: object, originals: Sequence[Value]) -> tuple[Value, ...]:
        if key not in self._known:
            made = (Value(next(self._ids), tensor([None], v.type.element), v.name) for v in originals)
            self._known[key] = tuple(made)
        pairs = zip(self._known[key], originals, strict=True)
        self.uniform.update(value for value, original in pairs if original.type.shape == ())
        return self._known[key]

    def program(self, program: Program, arguments: Sequence[Value]) -> tuple[list[Value], dict[object, Any]]:
        self.cuts, self._visits = {}, Counter()
        return self._call(program.function, arguments, program.symbol, 0), self.cuts

    def _call(
        self, function: Op | None, arguments: Sequence[Value], symbol: Symbols, depth: int
    ) -> list[Value]:
        blocks = function.regions[0].blocks if function else ()
        self._size += sum(len(block.ops) for block in blocks)
        if len(blocks) != 1 or depth > _MAX_DEPTH or self._size > _MAX_OPS:
            raise HloVizError("it is not a short function of one block")
        names = {old.id: new for old, new in zip(blocks[0].arguments, arguments, strict=True)}
        for op in blocks[0].ops[:-1]:
            operands = tuple(names[v.id] for v in (free_values([op]) if op.regions else op.operands))
            if op.name == "func.call":
                results: Sequence[Value] = self._call(symbol(op.attr("callee")), operands, symbol, depth + 1)
            else:
                results = self._op(op, operands)
            names.update((old.id, new) for old, new in zip(op.results, results, strict=True))
        return [names[value.id] for value in blocks[0].terminator.operands]

    def _op(self, op: Op, operands: tuple[Value, ...]) -> Sequence[Value]:
        types = [value.type for value in (*op.operands, *op.results)]
        is_plain = op.results and not op.regions and all(t.has_dtype and t.kind != "memref" for t in types)
        if is_plain and op.info.constant and "value" in op.attributes:
            (value,) = self.values((op.result.type, op.attributes["value"]), op.results)
            self.constants[value] = _elements(np.asarray(op.attr("value"), op.result.type.dtype))
            self.uniform.update([value] * (self.constants[value].size == 1))
            return [value]
        if is_plain and op.short_name in _STRETCHES and len(operands) == 1 and operands[0] in self.uniform:
            return operands
        if is_plain and _is_elementwise(op):
            key = op.name, operands, tuple(t.element for t in types), tuple(op.attributes.items())
            results = self.values(key, op.results)
            self.definers.update(dict.fromkeys(results, replace(op, operands=operands, results=results)))
            self.uniform.update(results if self.uniform.issuperset(operands) else ())
            return results
        self._visits[op.id] += 1
        cut = op.id, op.name, self._visits[op.id], len(operands), op.result_types
        self.cuts[cut] = list(operands)
        return self.values(cut, op.results)

    def leading_to(self, outputs: Sequence[Value]) -> tuple[list[Op], list[Value]]:
        """The ops that compute these, in order, and the values that they start from."""
        seen, pending = set(outputs), list(outputs)
        while pending:
            op = self.definers.get(pending.pop())
            fresh = set(op.operands if op else ()) - seen
            seen |= fresh
            pending += fresh
        ordered = sorted(seen, key=lambda value: value.id)
        ops = dict.fromkeys(self.definers[value] for value in ordered if value in self.definers)
        return list(ops), [value for value in ordered if value not in self.definers]


def in_lanes(old: Program, new: Program) -> Lanes | None:
    """None if they differ in an op that is not elementwise, or have nothing elementwise to compare."""
    flat = _Flattener()
    arguments = flat.values("arguments", old.arguments)
    try:
        (old_results, old_cuts), (new_results, new_cuts) = (
            flat.program(side, arguments) for side in (old, new)
        )
    except HloVizError:
        return None
    if old_cuts.keys() != new_cuts.keys() or len(old_results) != len(new_results):
        return None
    pairs = list(zip(old_results, new_results, strict=True))
    pairs += [pair for key in old_cuts for pair in zip(old_cuts[key], new_cuts[key], strict=True)]
    comparable = [(a, b) for a, b in pairs if a.type == b.type and a.type.has_dtype]
    has_cuts = bool(old_cuts) or len(comparable) < len(pairs)
    has_cuts |= any(value.type.kind == "memref" or not value.type.is_static for value in old.arguments)
    outputs = [(a, b) for a, b in comparable if a is not b] or ([] if has_cuts else comparable)
    if not outputs:
        return None
    sides = [(*flat.leading_to(each), each) for each in zip(*outputs, strict=True)]
    starts = list(dict.fromkeys(value for _, values, _ in sides for value in values))
    free, fixed = ([v for v in starts if (v in flat.constants) == wanted] for wanted in (False, True))
    first, second = (Program.of([*free, *fixed], ops, results, old.symbol) for ops, _, results in sides)
    places = [arguments.index(value) if value in arguments else None for value in free]
    return Lanes(first, second, free, places, [flat.constants[value] for value in fixed], has_cuts)


def _is_elementwise(op: Op) -> bool:
    shape = op.results[0].type.shape
    is_aligned = all(value.type.shape in (shape, ()) for value in op.operands)
    # A bitcast between widths changes the rank.
    keeps_rank = not op.short_name.startswith("bitcast") or op.operands[0].type.shape == shape
    return (
        op.info.elementwise and op.info.effects == "none" and bool(op.operands) and is_aligned and keeps_rank
    )


def _elements(constant: Any) -> Any:
    """Flat. Of a constant that repeats one value, only that."""
    if not constant.size:
        raise HloVizError("it has no elements")
    flat = constant.flat[:1] if not any(constant.strides) else constant.ravel()
    return flat[:1] if flat.tobytes() == flat[:1].tobytes() * flat.size else flat
