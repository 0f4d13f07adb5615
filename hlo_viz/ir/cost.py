"""`viz.cost`: how much an op or a program computes and moves. `cost_rules.py` has each op's rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import HloVizError
from .collectives import bytes_sent, kind_of
from .cost_table import cost_table
from .fragment import referenced_symbols
from .graph import Graph
from .module import Module
from .nodes import Op, Region, Value


@dataclass(frozen=True, slots=True)
class Cost:
    """The FLOPs that a run computes and the bytes that it moves. It prints as a table.

    `unknown` has a phrase for each thing that could not be counted. `sent` are the bytes that one device
    sends to others.
    """

    flops: int = 0
    bytes: int = 0
    unknown: tuple[str, ...] = ()
    sent: int = 0
    # What was counted, for the table.
    _subject: tuple[Costs, int] | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return cost_table(self, *(self._subject or (None, 0)))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    @staticmethod
    def total(costs: Iterable[Cost]) -> Cost:
        flops, size, sent, unknown = 0, 0, 0, dict[str, None]()
        for each in costs:
            flops, size, sent = flops + each.flops, size + each.bytes, sent + each.sent
            if each.unknown:
                unknown.update(dict.fromkeys(each.unknown))
        return Cost(flops, size, tuple(unknown), sent)


def cost(subject: Module | Op, module: Module | None = None) -> Cost:
    """The FLOPs and bytes of one run of a program, or of an op with all that it holds and calls.

    A module costs one run of `@main`, or without one, of each function that nothing calls. An op's `module`
    lets its calls be followed, and the bounds of its loops be found.

    The counts are those of XLA's `cost_analysis()`, with its transcendentals among the FLOPs. An op moves its
    operands and results, and:
    - An elementwise op does one FLOP for each element, and none on `index`.
    - A product, an einsum or a convolution does two for each multiplication, and none for padding.
    - An FFT of n points does 8 n log2 n, and `rng` one for each element.
    - A reduction, map, sort, `all_reduce` or `linalg.generic` does its region's FLOPs each time that runs.
    - A slice, gather, update or scatter moves only the part that it reads or writes.
    - A fusion moves only what crosses its border, and a load or a store one element.
    - Of XLA's `start` and `done`, the first moves the operands and the second the results.
    - Constants, tuples and bitcasts are free, and scalars and vectors are taken to be in registers.

    Three things differ from XLA on purpose. It counts a loop's body once. It counts a sort as n log n of all
    elements, with no comparator. And it counts a transpose that only relabels a layout as free.
    """
    if isinstance(subject, Module):
        return Costs(Graph.of(subject)).itemised(subject.op.id)
    if not isinstance(subject, Op) or not isinstance(module, Module | None):
        given = type(module if isinstance(subject, Op) else subject).__name__
        raise HloVizError(f"cost takes a module, or an op and its module, but got a {given}")
    graph = Graph.of(module or Module(subject, 0))
    if subject.id not in graph or graph.header(subject.id).name != subject.name:
        raise HloVizError(f"this {subject.name} is not in the module that was given")
    return Costs(graph).itemised(subject.id)


def bytes_in(value: Value) -> int:
    """The size of a tensor or a buffer. Scalars and vectors stay in registers, and count as nothing."""
    type = value.type
    return type.size * type.dtype.itemsize if type.kind in ("tensor", "memref") else 0


class Costs:
    """The costs of the ops of one graph, each worked out once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._known: dict[int, Cost] = {}
        self._runs: dict[int, Counter[int]] = {}

    def itemised(self, op_id: int) -> Cost:
        """The op's cost, in the form that prints with a table of its parts."""
        return replace(self.of(op_id), _subject=(self, op_id))

    def runs_within(self, op_id: int) -> Counter[int]:
        """How often each op runs in one run of this one, through calls and loops but not branches."""
        if op_id not in self._runs:
            self._runs[op_id] = Counter()  # A function that calls itself adds nothing.
            runs: Counter[int] = Counter()
            parts = self._parts(self.graph.header(op_id))
            for part, times in parts or ():
                runs.update({inner: count * times for inner, count in self.runs_within(part.id).items()})
            self._runs[op_id] = Counter([op_id]) if parts is None else runs
        return self._runs[op_id]

    def _parts(self, op: Op) -> list[tuple[Op, int]] | None:
        """The ops whose costs add up to this one's, and how often each runs. None if it is not such a sum."""
        if op.name == "builtin.module":
            return [(entry, 1) for entry in self._entries(op)]
        if op.name == "func.call" and (callee := self.graph.symbol(op.attr("callee"))):
            return [(callee, 1)]
        if not (op.info.control_flow and op.regions and (op.info.repeats or len(op.regions) == 1)):
            return None
        try:
            counts = op.info.repeats(op, self.graph) if op.info.repeats else None
        except HloVizError:
            return None
        parts = []
        for region, times in zip(op.regions, _for_each_region(op, counts), strict=False):
            for block in region.blocks:
                parts += [(child, times) for child in self.graph.children(block.id)]
        return parts

    def of(self, op_id: int) -> Cost:
        """The cost of one run of the op, with all that it holds and calls."""
        if op_id not in self._known:
            op = self.graph.header(op_id)
            if "sym_name" in op.attributes:
                self._known[op_id] = Cost(unknown=(f"how often @{op.attr('sym_name')} calls itself",))
            try:
                self._known[op_id] = self._count(op)
            except RecursionError:
                self._known[op_id] = Cost(unknown=("calls that are nested too deeply to follow",))
        return self._known[op_id]

    def _count(self, op: Op) -> Cost:
        if op.name == "builtin.module":
            return Cost.total(self.of(entry.id) for entry in self._entries(op))
        if op.name == "func.call" or op.short_name == "composite":
            name = op.attr("callee") or op.attr("decomposition")
            callee = self.graph.symbol(name)
            if callee and any(callee.blocks):
                return self.of(callee.id)
            return Cost(unknown=(f"the body of @{name}",))
        if not op.regions:
            return Cost.total((_own_cost(op), _traffic(op))) if kind_of(op) else _own_cost(op)
        whole = op if op.info.control_flow else self.graph.op(op.id)
        return Cost.total((_own_cost(whole), self._inside(op), _traffic(op)))

    def _entries(self, module: Op) -> list[Op]:
        """The functions that a run starts: `@main`, or without one, all that nothing else calls."""
        ops = [op for block in module.blocks for op in self.graph.children(block.id)]
        if main := [op for op in ops if op.attr("sym_name") == "main" and op.name == "func.func"]:
            return main
        called = {
            name
            for op in ops
            for inner in self.graph.op(op.id).walk()
            for name in referenced_symbols(inner)
            if name != op.attr("sym_name")
        }
        return [op for op in ops if op.attr("sym_name") not in called]

    def _inside(self, op: Op) -> Cost:
        regions = [self._region(op, region) for region in op.regions]
        inside = Cost.total(regions)
        if op.info.repeats:
            try:
                counts = op.info.repeats(op, self.graph)
            except HloVizError:
                return _unsized(op)
            if counts is None:
                note = f"the trip count of {_named(op)}, which is counted as 1"
                inside = Cost.total((Cost(unknown=(note,)), inside))
            else:
                times = zip(regions, _for_each_region(op, counts), strict=False)
                inside = Cost.total(
                    Cost(each.flops * n, each.bytes * n, each.unknown, each.sent * n) for each, n in times
                )
        elif op.info.control_flow and len(regions) > 1:
            sizes = {(each.flops, each.bytes, each.sent) for each in regions}
            unknown = inside.unknown
            if len(sizes) > 1:
                unknown = (f"which branch of {_named(op)} runs, so the costliest is counted", *unknown)
            flops, size, sent = map(max, zip(*sizes, strict=True))
            inside = Cost(flops, size, unknown, sent)
        # What a reducer or a fusion works on stays in registers.
        return inside if op.info.control_flow or not op.info.cost else replace(inside, bytes=0)

    def _region(self, op: Op, region: Region) -> Cost:
        costs = [self.of(child.id) for block in region.blocks for child in self.graph.children(block.id)]
        if len(region.blocks) > 1:
            costs.append(
                Cost(unknown=(f"how often the blocks of {_named(op)} run, so each is counted once",))
            )
        return Cost.total(costs)


def _for_each_region(op: Op, counts: int | Sequence[int] | None) -> Sequence[int]:
    """How often each region runs, from what the op's `repeats` gave. An unknown count is 1."""
    if isinstance(counts, Sequence):
        return counts
    return [1 if counts is None else counts] * len(op.regions)


def _own_cost(op: Op) -> Cost:
    """The op's cost without what its regions do."""
    if op.is_terminator or op.info.constant:
        return Cost()
    try:
        counted = op.info.cost(op) if op.info.cost else None
        if counted is None:
            target = op.attr("call_target_name")
            return Cost(unknown=(f"the cost of {op.name}" + (f" to {target}" if target else ""),))
        if isinstance(counted, tuple):
            flops, size = counted
            return Cost(int(flops), int(size))
        return Cost(int(counted), sum(map(bytes_in, (*op.operands, *op.results))))
    except HloVizError:
        return _unsized(op)
    except Exception as error:
        raise HloVizError(f"the cost rule of {_named(op)} failed: {type(error).__name__}: {error}") from error


def _traffic(op: Op) -> Cost:
    try:
        sent = bytes_sent(op)
    except HloVizError:
        return _unsized(op)
    if sent is None:
        return Cost(unknown=(f"between how many devices {_named(op)} sends",))
    return Cost(sent=sent)


def _unsized(op: Op) -> Cost:
    return Cost(unknown=(f"the size of what {op.name} works on",))


def _named(op: Op) -> str:
    name = f"@{op.attr('sym_name')}" if "sym_name" in op.attributes else op.name
    return f"{name} at {op.location}" if op.location else name
