"""A change in one line, such as `log(exp(x)) → x`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir import Graph, Op, Value
from ..ir.known_function_ops import CALLS, FUNCTIONS
from ..ir.nodes import free_values
from ..ir.syntax import shorten
from .excerpts import Changed, differing_attributes, replacements
from .names import COUNTERS, FIRST_LETTERS, INPUTS, VariableNames, identifier
from .shortening import GAP, weight_of
from .summaries import brief_lines, leaving, name_symbols, write_briefly
from .writer import CodeStyle, Writer

WIDTH = 80
_ARROW = " → "
_NOTHING = "nothing"
# More ops than this would add only to what is left out.
_MOST_OPS = 300
_LONGEST_BRIDGE = 3
_MOST_KINDS = 4
_MOST_SHARED = 20
_SKIPPED = re.compile(rf"(^|; |→ ){GAP}(;| →|$| \w)")


class Formula(NamedTuple):
    """A change in one line. `letters` are the names that it made up for the values that it starts from."""

    text: str
    letters: dict[Value, str]


@dataclass
class _ChangeSide:
    """The ops that one side of a formula writes.

    `bridges` are unchanged ops that tie the `changed` ones to the other side's inputs. `swapped` are the
    values that users take on this side only. The ops in `by_name` are written as calls, with those
    attributes.
    """

    graph: Graph
    changed: list[Op]
    letters: dict[Value, str]
    bridges: dict[int, Op] = field(default_factory=dict)
    swapped: list[Value] = field(default_factory=list)
    by_name: dict[int, Collection[str]] = field(default_factory=dict)

    @property
    def ops(self) -> list[Op]:
        return [*self.changed, *self.bridges.values()]

    @property
    def inputs(self) -> list[Value]:
        defined = {value for op in self.ops for value in op.results}
        return [*free_values(self.ops), *(value for value in self.swapped if value not in defined)]

    def _is_dead(self, op: Op) -> bool:
        return op.info.broadcasts and not any(map(self.graph.is_used, op.results))

    def written(self, shown: Collection[int]) -> Writer:
        computed = [op for op in self.changed if not op.info.constant]
        telling = computed if computed or self.swapped else self.changed
        own = {value for op in telling for value in op.results}
        used = {*self.swapped, *(value for op in self.ops for inner in op.walk() for value in inner.operands)}
        noise = [
            op
            for op in self.ops
            if ((computed or self.swapped) and op.info.constant) or (self.swapped and self._is_dead(op))
        ]
        ops = [op for op in self.ops if not (op in noise and used.isdisjoint(op.results))]
        if self.swapped:
            own -= used
        others = [value for value in leaving(self.graph, ops) if value in own]
        style = CodeStyle(is_brief=True, shown=shown, by_name=self.by_name)
        w = write_briefly(self.graph, ops, [*dict.fromkeys(self.swapped), *others], style)
        for variable in w.variables:
            if variable.letters and variable.letters != COUNTERS and variable not in w.inputs.values():
                variable.wanted = None
        return w


def formula(before: Graph, after: Graph, change: Changed) -> Formula:
    letters: dict[Value, str] = {}
    text = _fused(before, after, change, letters) or _rewritten(before, after, change, letters)
    words = set(re.findall(r"\w+", text))
    return Formula(text, {value: letter for value, letter in letters.items() if letter in words})


def _rewritten(before: Graph, after: Graph, change: Changed, letters: dict[Value, str]) -> str:
    erased, created, updated = _essentials(before, after, change)
    text = _equation(before, after, change, (erased, created, updated), letters)
    is_adapted = updated and not any(_has_moved(before, after, op) for op in updated)
    if GAP in text and is_adapted and (erased or created):
        # An op that only adapts to its new operand would crowd that out.
        text = _equation(before, after, change, (erased, created, ()), letters)
    return text


def _equation(
    before: Graph, after: Graph, change: Changed, ops: Sequence[Sequence[Op]], letters: dict[Value, str]
) -> str:
    """The formula `old → new` of these erased, created and updated ops."""
    erased, created, updated = ops
    new = _ChangeSide(after, _outermost(after, [*created, *updated]), letters)
    inside = [inner for op in new.changed for inner in op.walk() if inner.id in before]
    old = _ChangeSide(before, _outermost(before, [*erased, *updated, *inside[:_MOST_OPS]]), letters)
    old_ids, new_ids = ({op.id for op in side.changed if not op.info.constant} for side in (old, new))
    only_moves = old_ids and old_ids == new_ids and _has_moved(before, after, before.header(min(old_ids)))
    if not only_moves:
        _connect(old, new, change)
        _show_what_is_sliced(old, new)
        _show_dropped_constants(old, new)
    shown = {op.id for op in (*change.erased, *change.created, *change.updated)}
    shown |= {op.id for side in (old, new) for op in side.bridges.values() if op.short_name == "copy"}
    texts = _texts(old, new, shown)
    if texts[0] == texts[1] and not new.changed and old.changed and _have_one_root(old, new):
        return _shared(old, new.graph, change, shown)
    makers = [op for op in new.bridges.values() if len(op.results) > 1 and {*new.swapped} & {*op.results}]
    if old.changed and not new.changed and len(makers) == 1:
        new.swapped = [*makers[0].results]
        return f"{_alone(new, shown)}{_ARROW}one {identifier(makers[0].short_name)}"
    has_regions = [op for op in old.changed if op.regions and op.short_name not in ("func", "fusion")]
    if has_regions and texts[0].split(":")[0] == texts[1].split(":")[0]:
        old.by_name = {op.id: () for op in has_regions if op.id not in after}
        texts = _texts(old, new, shown)
    if "einsum(" in texts[1] and any("einsum" in op.name for op in old.changed):
        new.by_name = {op.id: () for op in new.changed if op.short_name == "dot_general"}
        texts = _texts(old, new, shown)
    if texts[0] == texts[1]:
        texts = _told_apart(old, new, shown)
    return _ARROW.join(texts)


def _essentials(
    before: Graph, after: Graph, change: Changed
) -> tuple[Sequence[Op], Sequence[Op], Sequence[Op]]:
    """The erased, created and updated ops, less a loop that only got another signature."""

    def only_adapts(op: Op) -> bool:
        has_bodies = op.info.control_flow and bool(op.regions)
        return op.is_terminator or (has_bodies and not _has_moved(before, after, op))

    updated = [op for op in change.updated if not only_adapts(op)]
    if change.erased or change.created or updated:
        return change.erased, change.created, updated
    plain = [op for op in change.rewired if not op.regions and not op.is_terminator]
    return (), (), change.updated or plain


def _has_moved(before: Graph, after: Graph, op: Op) -> bool:
    return before.placement(op.id).block != after.placement(op.id).block


def _outermost(graph: Graph, ops: Sequence[Op]) -> list[Op]:
    ids = {op.id for op in ops if op.id in graph}
    outer = [op_id for op_id in ids if not any(each.id in ids for each in graph.ancestors(op_id))]
    # A function that goes or comes with its call says no more than the call does.
    calls = [op_id for op_id in outer if graph.header(op_id).name not in FUNCTIONS]
    has_calls = any(graph.header(op_id).name in CALLS for op_id in calls)
    in_order = sorted(calls if has_calls else outer, key=graph.position)
    return [graph.op(op_id) for op_id in in_order[-_MOST_OPS:]]


def _fused(before: Graph, after: Graph, change: Changed, letters: dict[Value, str]) -> str | None:
    """The formula of a change that only fuses ops, which says once what they compute. None for any other."""
    new = _outermost(after, [*change.created, *change.updated])
    homes = [op if op.name == "mhlo.fusion" else after.parent(op.id) for op in new if not op.info.constant]
    fusions = {op.id: op for op in homes if op and op.name == "mhlo.fusion"}
    if not homes or not all(op and op.id in fusions for op in homes):
        return None
    has_moved = any(_has_moved(before, after, op) for op in change.updated)
    erases_a_fusion = any(op.name == "mhlo.fusion" for op in change.erased)
    is_first = any(id not in before for id in fusions) and not erases_a_fusion
    if not (has_moved or is_first):
        return None
    outcome = "one fusion" if len(fusions) == 1 else f"{len(fusions)} fusions"
    w = write_briefly(after, list(fusions.values()))
    names, room = _names([w], after, letters), WIDTH - len(_ARROW + outcome)
    text = _text(w, names.copy(), room)
    if GAP in text:
        # The fusion's box defines these letters, and breaks its lines at other values.
        names.reserve(FIRST_LETTERS)
        text = _text(w, names, room)
    if skips_statements(text):
        text = kinds_in_words([op for fusion in fusions.values() for op in fusion.regions[0].block.ops], room)
    return text + _ARROW + outcome


def skips_statements(text: str) -> bool:
    """Whether whole statements are left out of a line, so that it may use names which nothing defines."""
    return bool(_SKIPPED.search(text))


def kinds_in_words(ops: Sequence[Op], width: int) -> str:
    """Some ops as in `exponential, 2 × add, etc.`, the most telling kinds first."""
    computing = [op for op in ops if not (op.info.constant or op.info.broadcasts or op.is_terminator)]
    counts = Counter(op.short_name for op in computing or ops)
    weights = {op.short_name: weight_of(op) for op in ops}
    kinds = sorted(counts, key=lambda kind: (-weights[kind], -counts[kind]))
    for most in range(min(len(kinds), _MOST_KINDS), 0, -1):
        words = [kind if counts[kind] == 1 else f"{counts[kind]:,} × {kind}" for kind in kinds[:most]]
        if most < len(kinds):
            words.append("etc.")
        text = ", ".join(words)
        if len(text) <= width or most == 1:
            return shorten(text, width)
    return _NOTHING


def _connect(old: _ChangeSide, new: _ChangeSide, change: Changed) -> None:
    """Adds unchanged ops to the sides until, if they can, both start from the same values."""
    rewired = {op.id for op in change.rewired}
    altered = {value.id for op in change.rewired if _is_plain(op) for value in op.results}
    joints = [op.id for op in change.joints[:_MOST_OPS]]
    for _ in range(2 * _LONGEST_BRIDGE):
        count = len(old.bridges) + len(new.bridges)
        inside = [inner for side in (old, new) for op in side.ops for inner in op.walk()]
        ids, own = {op.id for op in inside}, {value for op in inside for value in op.results}
        users = [op for op in (*change.rewired[:_MOST_OPS], *change.updated[:_MOST_OPS]) if op.id not in ids]
        pairs = replacements(old.graph, new.graph, users)
        if own:
            # One op may take several new operands, each from another change.
            pairs = [pair for pair in pairs if not own.isdisjoint(pair)]
        old.swapped, new.swapped = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        swaps = set(pairs)
        if len(swaps) > 1:
            joints += [op.id for op in users if _is_joint(old.graph, new.graph, op, swaps, rewired)]
        for side in (old, new):
            side.bridges |= {op_id: side.graph.op(op_id) for op_id in joints}
            results = (side.bridges[op_id].result for op_id in joints)
            side.swapped += [value for value in results if not _only_feeds(new.graph, value, joints)]
        _bridge_inputs(old, new, rewired, altered)
        _bridge_inputs(new, old, rewired, altered)
        if count == len(old.bridges) + len(new.bridges):
            break


def _only_feeds(graph: Graph, value: Value, op_ids: Collection[int]) -> bool:
    return graph.is_used(value) and all(user.id in op_ids for user in graph.users(value))


def _is_joint(
    before: Graph, after: Graph, op: Op, swaps: set[tuple[Value, Value]], rewired: set[int]
) -> bool:
    """Whether an op takes several of the new values, which are then equal to the old only through it."""
    if len(op.results) != 1 or op.regions:
        return False
    taken = {new for _, new in swaps.intersection(replacements(before, after, [op]))}
    if not taken:
        return False
    for value in after.header(op.id).operands:
        maker = after.definer(value)
        if maker and maker.id in rewired:
            taken.add(value)
    return len(taken) > 1


def _bridge_inputs(side: _ChangeSide, other: _ChangeSide, rewired: set[int], altered: set[int]) -> None:
    """Adds to a side the few ops that make its inputs from `altered` values, or from the other's inputs."""
    theirs = {value.id for value in other.inputs}
    goals = theirs | {value.id for op in side.changed for value in op.results}
    for value in side.inputs[:_MOST_OPS]:
        maker = side.graph.definer(value)
        # A rewired op gives another value afterwards, so no one name can stand for it.
        if maker and maker.id in rewired and _is_plain(maker):
            path = [side.graph.op(maker.id)]
        else:
            path = _bridge(side.graph, value, altered, _LONGEST_BRIDGE)
        if not path and value.id not in theirs:
            path = _bridge(side.graph, value, goals, _LONGEST_BRIDGE)
        side.bridges |= {op.id: op for op in path}


def _show_what_is_sliced(old: _ChangeSide, new: _ChangeSide) -> None:
    """Adds the op that made a sliced array, since `x[1] → 0` holds only for what `x` is made of."""
    if not all(op and op.info.constant for op in map(new.graph.definer, new.inputs)):
        return
    for op in old.changed:
        maker = old.graph.definer(op.operands[0]) if op.short_name == "slice" else None
        if maker and maker.short_name in ("concatenate", "pad") and maker not in old.changed:
            old.bridges[maker.id] = old.graph.op(maker.id)


def _show_dropped_constants(old: _ChangeSide, new: _ChangeSide) -> None:
    """Spells out an input that goes and is made of constants, as the formula may hold for that one alone."""
    if not (new.swapped or new.changed):
        return
    kept = {value.id for value in new.inputs}
    for value in old.inputs[:_MOST_OPS]:
        if value.id not in kept:
            ops = ops_from_constants(old.graph, value) or []
            old.bridges |= {op.id: op for op in ops if not op.info.constant}


def ops_from_constants(graph: Graph, value: Value, depth: int = 4) -> list[Op] | None:
    """The few ops that make a value from constants alone. None if it takes anything else."""
    op = graph.definer(value)
    if not op or not depth or op.regions or len(op.operands) > 3 or not (op.operands or op.info.constant):
        return None
    ops = [op]
    for operand in op.operands:
        earlier = ops_from_constants(graph, operand, depth - 1)
        if earlier is None:
            return None
        ops += earlier
    return ops


def _is_plain(op: Op) -> bool:
    """Whether it is one short expression."""
    return not op.regions or op.short_name == "reduce"


def _bridge(graph: Graph, value: Value, goals: Collection[int], length: int) -> list[Op]:
    """The ops that make `value` from one of `goals`, if they are few."""
    op = graph.definer(value)
    if not op or not length or op.info.control_flow:
        return []
    if any(operand.id in goals for operand in op.operands):
        return [graph.op(op.id)]
    paths = (_bridge(graph, operand, goals, length - 1) for operand in op.operands[:3])
    return next(([*path, graph.op(op.id)] for path in paths if path), [])


def _alone(side: _ChangeSide, shown: Collection[int]) -> str:
    """One side's text, with room left for a few words."""
    w = side.written(shown)
    return _text(w, _names([w], side.graph, side.letters), WIDTH - 20)


def _have_one_root(old: _ChangeSide, new: _ChangeSide) -> bool:
    """Whether each value gave way to one that an op of the same kind had already made."""
    pairs = zip(map(old.graph.definer, old.swapped), map(new.graph.definer, new.swapped), strict=True)
    return bool(old.swapped) and all(gone and kept and gone.name == kept.name for gone, kept in pairs)


def _shared(old: _ChangeSide, after: Graph, change: Changed, shown: Collection[int]) -> str:
    """The heading of equal expressions that became one. It leaves out their parts, which went with them."""
    pairs = replacements(old.graph, after, [*change.rewired, *change.updated])
    own = {value for op in old.changed for value in op.results}
    parts = {value for op in old.changed for value in op.operands}
    wholes = [(was, now) for was, now in pairs if was in own and was not in parts] or pairs
    repeat, kept = max(wholes[:_MOST_SHARED], key=lambda pair: len(_ops_that_make(old, pair[0])))
    count = sum(now is kept for _, now in pairs) + 1
    ops = _ops_that_make(old, repeat)
    text = _alone(_ChangeSide(old.graph, ops, old.letters, swapped=[repeat]), shown)
    if ops_from_constants(old.graph, repeat):
        repeats = "a repeat" if count == 2 else f"{count - 1:,} repeats"
        return shorten(f"{repeats} of the constant {text} {'is' if count == 2 else 'are'} erased", WIDTH)
    whole = f"{text}, {text}{_ARROW}{text}"
    if count == 2 and len(whole) <= WIDTH and ";" not in text:
        return whole
    if skips_statements(text):
        text = kinds_in_words(ops, WIDTH - 20)
    times = "twice" if count == 2 else f"{count:,} times"
    return f"{text}, {times}{_ARROW}once"


def _ops_that_make(side: _ChangeSide, value: Value) -> list[Op]:
    """The changed ops that lead to a value."""
    needed, ops = {value}, []
    for op in reversed(side.changed):
        if not needed.isdisjoint(op.results):
            ops.append(op)
            needed.update(op.operands)
    return ops[::-1]


def _told_apart(old: _ChangeSide, new: _ChangeSide, shown: Collection[int]) -> list[str]:
    """The sides where NumPy has one word for both: by the ops' names and attributes, dialects or types."""
    homes = [_home(side) for side in (old, new)]
    if homes[0] != homes[1] and {op.id for op in old.changed} & {op.id for op in new.changed}:
        return _with_notes(_texts(old, new, shown)[0], homes)
    for side, other in ((old, new), (new, old)):
        ops = [op for op in side.ops if op.name not in FUNCTIONS and not op.info.constant]
        # By name, the slices that one op became would all read alike.
        are_its_parts = len(ops) > 1 and len({op.name for op in ops}) == 1 and len(other.ops) == 1
        if not are_its_parts:
            side.by_name = {op.id: differing_attributes(op, other.graph) for op in ops}
    texts = _texts(old, new, shown)
    if texts[0] != texts[1]:
        return texts
    facts = []
    if old.changed and new.changed:
        for op in old.changed[-1], new.changed[-1]:
            types = op.attributes.get("function_type") or ", ".join(map(str, op.result_types))
            facts.append((f"in {op.dialect}", f"as {types}"))
    pairs = [*zip(*facts, strict=True), homes]
    return _with_notes(texts[0], next((pair for pair in pairs if pair[0] != pair[1]), ("", "again")))


def _home(side: _ChangeSide) -> str:
    parent = side.graph.parent(side.changed[-1].id) if side.changed else None
    return f"in {parent.attr('sym_name') or parent.short_name}" if parent else ""


def _with_notes(text: str, notes: Sequence[str]) -> list[str]:
    notes = [shorten(ascii(note)[1:-1], 24) for note in notes]
    return [f"{shorten(text, WIDTH // 2 - len(note) - 3)} {note}".strip() for note in notes]


def _texts(old: _ChangeSide, new: _ChangeSide, shown: Collection[int]) -> list[str]:
    writers = [side.written(shown) for side in (old, new)]
    names, room = _names(writers, old.graph, old.letters), WIDTH - len(_ARROW)
    texts = [_text(w, names.copy(), room) for w in writers]
    if sum(map(len, texts)) <= room:
        return texts
    widths = [max(room // 2, room - len(other)) for other in texts[::-1]]
    return [_text(w, names.copy(), width) for w, width in zip(writers, widths, strict=True)]


def _names(writers: Sequence[Writer], graph: Graph, letters: dict[Value, str]) -> VariableNames:
    """Names for both sides, which it also puts in `letters`.

    The graphs use those letters too, so none may be the name of another value of the program.
    """
    letters.clear()
    names = VariableNames()
    for w in writers:
        name_symbols(w, names)
        names.claim(w.inputs.values())
    wanted = {variable.wanted for w in writers for variable in w.variables}
    names.reserve(letter for letter in INPUTS if letter in graph.history.names)
    names.reserve(letter for letter in FIRST_LETTERS - wanted if letter in graph.history.names)
    for w in writers:
        letters |= {value: names.of(variable) for value, variable in w.inputs.items() if not variable.wanted}
    return names


def _text(w: Writer, names: VariableNames, width: int) -> str:
    return "".join(brief_lines(w.statements, names, width, 1)[0]) or _NOTHING
