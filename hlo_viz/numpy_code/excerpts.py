"""Code as lines that know their ops: all of one op, or both sides of a change with what lies near it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Protocol

from ..ir import Attribute, Block, Graph, Op, Region, Value
from ..ir.known_function_ops import FUNCTIONS, RETURNS
from ..ir.phrases import counted
from .expressions import Variable, joined
from .layout import CodeLayout, CodeLine
from .names import VariableNames
from .statements import Plain, Return
from .uses import is_fusion
from .writer import CodeStyle, Spelt, Writer, spells

_GAP = "hlo_viz.gap"
# A function, or an op with regions, that holds no more ops than this is shown whole.
_SMALL = 40
# Counting what is left out of a longer block would cost more than the excerpt.
_LONGEST_COUNTED = 600
_MOST_USERS = 8


class Changed(Protocol):
    """What the code needs to know of a change. `rewrite.changes.Change` is one."""

    @property
    def erased(self) -> Sequence[Op]: ...
    @property
    def created(self) -> Sequence[Op]: ...
    @property
    def updated(self) -> Sequence[Op]: ...
    @property
    def rewired(self) -> Sequence[Op]: ...
    @property
    def joints(self) -> Sequence[Op]: ...
    @property
    def letters(self) -> Mapping[Value, str]: ...


@spells(_GAP)
def gap(w: Writer, op: Op) -> Spelt:
    """The comment that stands for ops which an excerpt leaves out."""
    count = op.attr("count")
    words = counted(count, "op") if count else "of this long block, only what is near the change"
    w.statements.append(Plain(joined(f"# … {words}"), None))
    return None


def code_lines(graph: Graph, op_id: int, *, most_ops: int = 2000, width: int = 72) -> list[CodeLine]:
    """The code of an op and of what is in it, as far as `most_ops` go."""
    chosen = {op.id for op in islice(_walk(graph, graph.header(op_id)), most_ops)}
    excerpt = _ExcerptWriter(graph, chosen, op_id)
    results = [value for op in excerpt.ops for value in op.results]
    w = Writer(excerpt.ops, CodeStyle(), graph, [*excerpt.escaping, *results])
    w.write(excerpt.ops)
    if results and not is_fusion(excerpt.ops[0]):  # A fusion's results have their lines.
        w.statements.append(Return([w.plain(value) for value in results], None))
    return _lines([w], [excerpt], VariableNames(), width)[0]


def change_code(
    before: Graph, after: Graph, change: Changed, *, context: int = 6, most_ops: int = 400, width: int = 72
) -> tuple[list[CodeLine], list[CodeLine]]:
    """The code of a change's ops and their neighbours, before and after. The rest reads the same in both."""
    graphs = before, after
    changed = {op.id for op in (*change.erased, *change.created, *change.updated)}
    chosen = _chosen(graphs, change, context, most_ops)
    if not changed:
        # Ops only take other operands, so what makes those must be seen, even if it computes nothing.
        pairs = replacements(before, after, change.rewired[:context])
        definers = (graph.definer(value) for pair in pairs for graph, value in zip(graphs, pair, strict=True))
        changed = {op.id for op in definers if op and not op.regions}
        chosen |= changed
    excerpts = [_ExcerptWriter(graph, chosen, graph.root.id) for graph in graphs]
    names = VariableNames()
    successors = {
        new.id: old.id
        for old, new in replacements(before, after, (*change.rewired[:most_ops], *change.updated[:most_ops]))
        if before.block_of(new) is None and after.block_of(old) is None
    }
    names.successors.update(successors.items())
    named = {value.id for excerpt in excerpts for value in (*_crossing(excerpt, changed), *excerpt.escaping)}
    for value, letter in change.letters.items():
        # What a fusion gives was, before, the result of the op at its root.
        for id in (value.id, _fused_value(after, value).id):
            names.fix(Variable(successors.get(id, id)), letter)
            named.add(id)
    linked = [pair for pair in successors.items() if not named.isdisjoint(pair)]
    named.update(id for pair in linked for id in pair)
    writers = []
    for graph, excerpt in zip(graphs, excerpts, strict=True):
        w = Writer(excerpt.ops, CodeStyle(named=named, shown=changed), graph, excerpt.escaping)
        w.write(excerpt.ops)
        writers.append(w)
    old, new = _lines(writers, excerpts, names, width)
    if [line.text for line in old] == [line.text for line in new]:
        return _with_op_names(old, before, after, changed), _with_op_names(new, after, before, changed)
    return old, new


def _fused_value(graph: Graph, value: Value) -> Value:
    """The value inside a fusion that one of its results stands for. Any other value is itself."""
    fusion = graph.definer(value)
    if not fusion or fusion.name != "mhlo.fusion":
        return value
    inner = graph.op(fusion.id).regions[0].block.terminator.operands[fusion.results.index(value)]
    return inner if graph.definer(inner) else value


def replacements(before: Graph, after: Graph, ops: Iterable[Op]) -> list[tuple[Value, Value]]:
    """Each value that an op no longer takes, with the one that it takes in its place."""
    pairs: dict[tuple[int, int], tuple[Value, Value]] = {}
    for op in ops:
        if op.id in before and op.id in after:
            olds, news = before.header(op.id).operands, after.header(op.id).operands
            if len(olds) != len(news):
                continue
            for old, new in zip(olds, news, strict=True):
                if old.id != new.id:
                    pairs[old.id, new.id] = old, new
    return list(pairs.values())


def differing_attributes(op: Op, other: Graph) -> list[str]:
    theirs = other.header(op.id).attributes if op.id in other else op.attributes
    return [name for name, attribute in op.attributes.items() if theirs.get(name) != attribute]


def _with_op_names(
    lines: list[CodeLine], graph: Graph, other: Graph, changed: Collection[int]
) -> list[CodeLine]:
    """The lines with comments that name the changed ops, for where NumPy can't tell two sides apart."""
    noted = []
    for line in lines:
        ops = [graph.header(op_id) for op_id in line.ops if op_id in changed]
        words = [
            f"{op.name} {', '.join(differing_attributes(op, other))}".strip()
            for op in ops
            if not op.is_terminator
        ]
        remark = ascii(", ".join(list(dict.fromkeys(words))[:3]))[1:-1]
        noted.append(replace(line, text=f"{line.text}  # {remark}") if remark else line)
    return noted


def _lines(
    writers: Sequence[Writer], excerpts: Sequence[_ExcerptWriter], names: VariableNames, width: int
) -> list[list[CodeLine]]:
    for w in writers:
        for variable in w.needs.symbols.values():
            names.fix(variable, variable.wanted or "")
    for w in writers:
        names.claim(w.variables)
    return [
        CodeLayout(w.statements, names, width).lines(each.ops)
        for w, each in zip(writers, excerpts, strict=True)
    ]


def _walk(graph: Graph, op: Op) -> Iterator[Op]:
    yield op
    for block in op.blocks:
        for child in graph.children(block.id):
            yield from _walk(graph, child)


def _small_contents(graph: Graph, op: Op, most: int) -> list[int]:
    """The ids of an op and of all in it, or none if they are too many."""
    ids, pending = [], [op]
    while pending:
        op = pending.pop()
        ids.append(op.id)
        for block in op.blocks:
            if len(graph.history.members.get(block.id, ())) > 8 * most:
                return []
            pending += graph.children(block.id)
        if len(ids) + len(pending) > most:
            return []
    return ids


def _chosen(graphs: Sequence[Graph], change: Changed, context: int, most_ops: int) -> set[int]:
    """The ids of the ops that both sides show: the change, the nearest along its wires, and small wholes."""
    half = most_ops // 2
    seeds = [*change.erased[:half], *change.updated[:half], *change.created[:half], *change.rewired[:context]]
    chosen = dict.fromkeys(op.id for op in seeds)
    near: dict[int, None] = {}
    for graph in graphs:
        for op in (graph.header(op_id) for op_id in chosen if op_id in graph):
            if len(near) < context and not (op.info.constant or op.info.broadcasts):
                users = (user for value in op.results for user in islice(graph.users(value), _MOST_USERS))
                for each in (*map(graph.definer, op.operands), *users):
                    if each and each.id not in chosen and _is_context(graph, each):
                        near[each.id] = None
    ids, tried = {*chosen, *islice(near, context)}, set()
    for graph in graphs:
        for op_id in [op_id for op_id in sorted(ids) if op_id in graph]:
            for whole in (graph.header(op_id), *graph.ancestors(op_id)):
                if (graph.time, whole.id) in tried or whole.name == "builtin.module":
                    break
                tried.add((graph.time, whole.id))
                if whole.regions and (len(ids) < most_ops or whole.id == op_id):
                    most = half if whole.id in chosen and len(ids) < most_ops else _SMALL
                    ids.update(_small_contents(graph, whole, most))
    return ids


def _is_context(graph: Graph, op: Op) -> bool:
    """Whether a neighbour is worth its lines. A loop or a fusion would crowd the change out."""
    if op.info.control_flow or op.name == "mhlo.fusion":
        return bool(_small_contents(graph, op, _SMALL // 4))
    return not op.info.constant


def _crossing(excerpt: _ExcerptWriter, changed: Collection[int]) -> Iterator[Value]:
    """The values that pass between a changed op and an unchanged one."""
    ops = [inner for op in excerpt.ops for inner in op.walk()]
    definers = {value: op for op in ops for value in op.results}
    for op in ops:
        if op.is_terminator and op.name not in RETURNS:
            continue
        for value in op.operands:
            if value in definers and (definers[value].id in changed) != (op.id in changed):
                yield value


class _ExcerptWriter:
    """The chosen ops under `top`, inside the ops that hold them, with gaps for the others."""

    def __init__(self, graph: Graph, chosen: Iterable[int], top: int) -> None:
        self.graph = graph
        self.kept: defaultdict[int | None, set[int]] = defaultdict(set)
        self.ids = {top}
        for op_id in chosen:
            while op_id not in self.ids and op_id in graph:
                self.ids.add(op_id)
                placement = graph.placement(op_id)
                self.kept[placement.block].add(op_id)
                op_id = top if placement.parent is None else placement.parent
        self.ops = [self._op(graph.header(top))]
        self.escaping = [
            value
            for op in self.ops[0].walk()
            for value in op.results
            if any(user.id not in self.ids for user in islice(graph.users(value), len(self.ids) + 1))
        ]

    def _op(self, op: Op) -> Op:
        if not op.regions:
            return op
        return replace(op, regions=tuple(Region(tuple(map(self._block, each.blocks))) for each in op.regions))

    def _block(self, block: Block) -> Block:
        graph, kept = self.graph, self.kept[block.id]
        is_counted = len(graph.history.members.get(block.id, ())) <= max(_LONGEST_COUNTED, 4 * len(kept))
        if is_counted:
            children = graph.children(block.id)
        else:
            ends = [
                op.id
                for op in block.ops[-1:]
                if op.id in graph and op.is_terminator and op.name not in RETURNS
            ]
            children = [graph.header(op_id) for op_id in sorted({*kept, *ends}, key=graph.position)]
        ops = [] if is_counted else [_gap(0)]
        skipped = 0
        for child in children:
            if child.id in kept or child.is_terminator:
                if skipped:
                    ops.append(_gap(skipped))
                ops.append(self._op(child))
                self.ids.add(child.id)
                skipped = 0
            elif not (child.info.constant or child.name in FUNCTIONS):
                skipped += 1
        if skipped:
            ops.append(_gap(skipped))
        return Block(block.id, block.arguments, tuple(ops))


def _gap(count: int) -> Op:
    return Op(-1, _GAP, attributes={"count": Attribute.of(count)})
