"""When each array of a program is made, and when it is needed for the last time.

The ops are laid out in one order: a call as its body, a loop as one round, and branches one after another.
- A tensor lives from its op to its last use, and a memref from its alloc to its last use or dealloc.
- Arguments and results live to the end, but a donated argument only to its last use.
- An elementwise op or fusion, an update of a slice and a linalg op write over an operand of the same size
  that nothing needs afterwards.
- A result that is an argument, a constant or another result is a copy.
- A fusion holds only its results, and a reshape, bitcast or view shares its operand's array.
- Scalars and vectors are in registers, and count as nothing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from .buffers import Place
from .known_function_ops import CALLS
from .nodes import Block, Op, Value
from .op_kinds import BRANCHES, updated_operand
from .scopes import authors_scopes, scope_names
from .types import Type

_VIEWS = {
    *("bitcast", "cast", "collapse_shape", "expand_shape", "reshape", "unrealized_conversion_cast"),
    *("get_tuple_element", "tuple", "optimization_barrier", "sharding_constraint"),
    *("to_buffer", "to_memref", "to_tensor"),
}
_ALLOCATIONS = ("alloc", "alloca", "clone")
_DONATED = ("tf.aliasing_output", "jax.buffer_donor")
_MOST_MOMENTS, _DEEPEST_CALL = 1_000_000, 60


@dataclass(eq=False, slots=True)
class Array:
    """An array that lives from moment `start` to `end`, both included. An argument's `op` is its function."""

    op: Op
    value: Value
    bytes: int
    start: int
    end: int
    is_argument: bool = False
    # The scopes of the calls that led to it, and those of its op.
    scopes: tuple[str, ...] = ()
    line: str = ""
    place: Place | None = field(default=None, repr=False)
    # The arrays whose memory it can take, if its op is the last to need them.
    heir_of: Sequence[Array] = field(default=(), repr=False)

    def __repr__(self) -> str:
        return f"<Array of {self.bytes:,} bytes: {self.value} : {self.value.type}>"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.type.static_dims

    @property
    def scope(self) -> str:
        return "/".join(self.scopes)


Held = dict[Value, Sequence[Array]]


class Liveness:
    """Walks a function in the order of a run, and collects its `arrays`.

    `moments` has the op of each moment. With `places`, only what the compiler gave a place is an array.
    """

    def __init__(self, entry: Op, functions: Mapping[str, Op], places: Mapping[Value, Place] | None) -> None:
        self.arrays: list[Array] = []
        self.moments: list[Op] = []
        self.unknown: dict[str, None] = {}
        self.constants: dict[int, int] = {}
        self._functions, self._places = functions, places
        self._calls: list[Op] = [entry]
        self._scopes: tuple[str, ...] = ()
        # For each loop that is open, its first moment and the older arrays that it uses.
        self._loops: list[tuple[int, set[Array]]] = []
        self._run(entry)
        if places is None:
            self._write_over_operands()
        else:
            self._follow_places()

    def _run(self, entry: Op) -> None:
        held: Held = {}
        kept: list[Array] = []
        notes = entry.attr("arg_attrs", ())
        for number, value in enumerate(entry.regions[0].block.arguments):
            for array in self._make(entry, value, held):
                array.is_argument, array.start, array.end, array.scopes = True, 0, 0, ()
                if number >= len(notes) or not any(name in notes[number] for name in _DONATED):
                    kept.append(array)
        results, end = self._body(entry, held), entry.regions[0].blocks[-1].terminator
        taken = set(kept)
        # A returned tensor needs memory of its own, also if it is an argument, a constant or a repeat.
        for value, arrays in zip(end.operands, results, strict=False):
            if value.type.kind == "tensor" and self._places is None and (not arrays or arrays[0] in taken):
                if self.moments[-1:] != [end]:
                    self.moments.append(end)
                arrays = self._make(end, value, held)
            taken.update(arrays)
        kept = list(taken)
        if not self.moments:
            self.moments.append(entry)
        for array in kept:
            array.end = len(self.moments)  # Past the end, so that the last op can't write over it.

    def _body(self, function: Op, held: Held) -> list[Sequence[Array]]:
        if len(function.regions[0].blocks) == 1:
            return self._block(function.regions[0].block, held)
        self.unknown[f"the order in which the blocks of @{function.attr('sym_name')} run"] = None
        first = len(self.arrays)
        yielded = [self._block(block, held) for block in function.blocks]
        for array in self.arrays[first:]:
            array.end = len(self.moments) - 1
        return yielded[-1]

    def _block(self, block: Block, held: Held) -> list[Sequence[Array]]:
        for op in block.ops:
            info = op.info
            if op.is_terminator:
                yielded = [held.get(value, ()) for value in op.operands]
                for arrays in yielded:
                    self._use(arrays)
                return yielded
            if info.constant or op.short_name == "get_global":
                self.constants[op.id] = sum(_bytes_of(value.type) or 0 for value in op.results)
            elif op.name in CALLS or op.short_name == "composite":
                self._call(op, held)
            elif info.control_flow and op.regions:
                if op.short_name in BRANCHES:
                    self._branches(op, held)
                else:
                    self._loop(op, held)
            else:
                self._plain(op, held)
        return []

    def _begin(self, op: Op, held: Held) -> None:
        self.moments.append(op)
        for value in op.operands:
            if value in held:
                self._use(held[value])

    def _use(self, arrays: Sequence[Array]) -> None:
        now = len(self.moments) - 1
        for array in arrays:
            array.end = max(array.end, now)
            for first, older in self._loops:
                if array.start < first or array.is_argument:
                    older.add(array)
                    break

    def _make(self, op: Op, value: Value, held: Held, heir_of: Sequence[Array] = ()) -> Sequence[Array]:
        size, now = _bytes_of(value.type), len(self.moments) - 1
        place = self._places.get(value) if self._places is not None else None
        if size is None:
            self.unknown[f"the size of a {value.type}"] = None
        if not size or (self._places is not None and place is None):
            return ()
        scopes = self._scopes_of(op)
        array = Array(op, value, size, start=now, end=now, scopes=scopes, place=place, heir_of=heir_of)
        self.arrays.append(array)
        held[value] = (array,)
        return held[value]

    def _scopes_of(self, op: Op) -> tuple[str, ...]:
        """The op's scopes from the entry on. XLA gives the whole path, and JAX only that in one function."""
        outermost = self._calls[1] if len(self._calls) > 1 else op
        own, caller = (each.source.scope if each.source else "" for each in (op, outermost))
        is_whole = own.partition("/")[0] == caller.partition("/")[0]
        return authors_scopes(own) if is_whole else self._scopes + authors_scopes(own)

    def _plain(self, op: Op, held: Held) -> None:
        self._begin(op, held)
        if op.regions and op.name != "mhlo.fusion":
            for inner in op.walk():
                for value in inner.operands:
                    self._use(held.get(value, ()))
        if op.short_name == "custom_call" and self._places is None:
            self.unknown[f"what {op.attr('call_target_name', op.name)} needs while it runs"] = None
        for value in op.results:
            if self._is_a_view(op, value):
                held[value] = list(
                    dict.fromkeys(array for each in op.operands for array in held.get(each, ()))
                )
            elif value.type.is_shaped:
                heir_of = [array for each in _overwritable(op, value) for array in held.get(each, ())]
                self._make(op, value, held, heir_of)

    def _is_a_view(self, op: Op, result: Value) -> bool:
        """Whether a result shares the arrays of its op's operands, and has none of its own."""
        if self._places is not None:
            return result not in self._places
        if result.type.kind == "memref":
            return op.short_name not in _ALLOCATIONS
        return op.short_name in _VIEWS

    def _call(self, op: Op, held: Held) -> None:
        name = op.attr("callee") or op.attr("decomposition")
        callee = self._functions.get(name)
        is_too_much = len(self.moments) > _MOST_MOMENTS or len(self._calls) > _DEEPEST_CALL
        if not callee or not callee.regions[0].blocks or is_too_much or self._is_running(name):
            self.unknown[f"what a call of @{name} needs while it runs"] = None
            self._plain(op, held)
            return
        inner: Held = {}
        for argument, value in zip(callee.regions[0].block.arguments, op.operands, strict=False):
            inner[argument] = held.get(value, ())
        outer, self._scopes = self._scopes, self._scopes_of(op) + _own_name(op)
        self._calls.append(op)
        held.update(zip(op.results, self._body(callee, inner), strict=False))
        self._calls.pop()
        self._scopes = outer

    def _is_running(self, name: str) -> bool:
        return any(name in (each.attr("callee"), each.attr("sym_name")) for each in self._calls)

    def _branches(self, op: Op, held: Held) -> None:
        self._begin(op, held)
        yields = [self._block(block, held) for block in op.blocks]
        self.moments.append(op)
        for slot, value in enumerate(op.results):
            if value.type.kind == "memref" or not self._make(op, value, held):
                held[value] = [
                    array for each in yields for arrays in each[slot : slot + 1] for array in arrays
                ]

    def _loop(self, op: Op, held: Held) -> None:
        """Walks one round. What a loop carries is its own array, and what it reads lives until it ends."""
        self._begin(op, held)
        blocks, count = [block for block in op.blocks if block.ops], len(op.results)
        first, starts = len(self.moments) - 1, _last(op.operands, count)
        if not blocks:
            return
        arguments = _last(blocks[-1].arguments, count)
        ends = _last(blocks[-1].terminator.operands, count)
        carried: list[Sequence[Array]] = []
        for slot, result in enumerate(op.results):
            start = held.get(starts[slot], ()) if len(starts) == count else ()
            is_unchanged = len(ends) == len(arguments) == count and ends[slot] is arguments[slot]
            is_shared = is_unchanged or result.type.kind == "memref"
            carried.append(start if is_shared else self._make(op, result, held, start) or start)
        self._loops.append((first, set()))
        yielded: list[Sequence[Array]] = []
        for block in blocks:
            held.update(zip(reversed(block.arguments), reversed(carried), strict=False))
            yielded = self._block(block, held)
        _, older = self._loops.pop()
        self._use(list(older))
        held.update(zip(op.results, yielded if len(yielded) == count else carried, strict=True))
        if len(yielded) != count:
            self._use([array for arrays in carried for array in arrays])

    def _write_over_operands(self) -> None:
        for array in self.arrays:
            for old in array.heir_of:
                if old.end == array.start and old.bytes == array.bytes:
                    old.end -= 1
                    break

    def _follow_places(self) -> None:
        """Ends each array where the compiler puts another in its place."""
        active: dict[int, list[Array]] = {}
        for array in self.arrays:
            assert array.place
            allocation, low = array.place
            others = [old for old in active.get(allocation, ()) if old.end >= array.start]
            for old in others:
                if old.place and old.place.offset < low + array.bytes and low < old.place.offset + old.bytes:
                    old.end = array.start - 1
            active[allocation] = [*others, array]


def _last(values: Sequence[Value], count: int) -> Sequence[Value]:
    return values[max(len(values) - count, 0) :]


def _own_name(call: Op) -> tuple[str, ...]:
    """The name of a jitted function that its author named."""
    last = call.source.scope.rpartition("/")[2] if call.source else ""
    return scope_names(f"{last}/") if last.startswith("jit(") and not last.startswith("jit(_") else ()


@lru_cache(maxsize=4096)
def _bytes_of(type: Type) -> int | None:
    """The size of an array, or None if it is unknown. Scalars and vectors stay in registers."""
    if type.kind not in ("tensor", "memref"):
        return 0
    return type.size * type.dtype.itemsize if type.is_static and type.has_dtype else None


def _overwritable(op: Op, result: Value) -> Sequence[Value]:
    """The operands of which the op reads each element before it writes that of the result."""
    if op.info.elementwise:
        return op.operands
    if updated := updated_operand(op):
        return [updated]
    if op.short_name == "scatter":
        return op.operands[:1]
    if op.dialect == "linalg":
        return _last(op.operands, len(op.results))[op.results.index(result) :][:1]
    if op.name != "mhlo.fusion" or len(op.results) != 1:
        return ()
    block = op.regions[0].block
    # The values that reach the result only element by element, found from the end.
    spoilt: set[Value] = set()
    for inner in reversed(block.ops[:-1]):
        is_kept = spoilt.isdisjoint(inner.results) and inner.results
        straight = _overwritable(inner, inner.results[0]) if is_kept else ()
        spoilt.update(value for value in inner.operands if value not in straight)
    return [
        value for value, argument in zip(op.operands, block.arguments, strict=False) if argument not in spoilt
    ]
