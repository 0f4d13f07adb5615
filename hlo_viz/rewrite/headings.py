"""The line that heads a change: its formula, or a sentence where NumPy has no words for what happened."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..ir import Graph, Op, Value
from ..ir.known_function_ops import CALLS, FUNCTIONS
from ..ir.phrases import counted, joined_with_and
from ..ir.syntax import shorten
from ..ir.trip_counts import while_trips
from ..numpy_code import Formula, formula
from ..numpy_code.excerpts import replacements
from ..numpy_code.formulas import WIDTH, kinds_in_words, skips_statements
from ..numpy_code.shortening import GAP
from .effects import is_there_for_its_effects

if TYPE_CHECKING:
    from .changes import Change
    from .steps import Step

_WHILE = "stablehlo.while"
_LAYOUT = {"result_layout", "xla_shape"}
_VARIABLE = re.compile(r"(?<![\w.])[a-z]\w*\b(?!\()")
_WORDS = {*keyword.kwlist, "nan", "inf", *np.sctypeDict}
_STATEMENTS = re.compile(r"\b(for|if|while) (?!True)[^:→]*:(?!\S)|fusion")


def heading(change: Change) -> Formula:
    if said := _note(change):
        return Formula(said, {})
    found = formula(change.graph_before, change.graph_after, change)
    if change.is_a_patterns:
        return found
    for sentence in _SENTENCES:
        if said := sentence(change, found.text):
            return Formula(shorten(said, WIDTH), {})
    if _tells_too_little(found.text):
        return Formula(_in_words(change), {})
    remark = next(filter(None, (each(change) for each in _REMARKS)), "")
    longer = f"{found.text}, {remark}"
    return found._replace(text=longer) if remark and len(longer) <= WIDTH else found


def heading_without_changes(step: Step) -> str:
    """The heading of a step that makes, erases and alters no op."""
    if step.error:
        return ""
    if step.title == "scheduling":
        return "the ops are put in the order in which they will run"
    before, after = ([op.id for op in module.walk()] for module in (step.before, step.after))
    return "no op is made, erased or altered" if before == after else "the same ops stand in another order"


def altered_attributes(change: Change) -> set[str] | None:
    """The names of the attributes that differ. None if anything else does."""
    if change.erased or change.created or not change.updated:
        return None
    names: set[str] = set()
    for op in change.updated:
        old, new = change.graph_before.header(op.id), change.graph_after.header(op.id)
        if (old.result_types, old.operands) != (new.result_types, new.operands) or _has_moved(change, op):
            return None
        both = {*old.attributes, *new.attributes}
        names |= {name for name in both if old.attributes.get(name) != new.attributes.get(name)}
    return names


def only_takes_notes(change: Change) -> bool:
    """Whether all that differs is in hlo_viz's own attributes, such as how a kernel is launched."""
    names = altered_attributes(change)
    return names is not None and all(name.startswith("hlo_viz.") for name in names)


def _tells_too_little(text: str) -> bool:
    """Whether a formula's gaps hide what changed, or what its names stand for."""
    if GAP not in text or _STATEMENTS.search(text):
        return False
    old, _, new = _VARIABLE.sub("", text).partition(" → ")
    return old == new or text.count(GAP) > 2 or skips_statements(text)


def _in_words(change: Change) -> str:
    """A sentence on the kinds of ops that went and came."""
    old, new = _outermost(change.graph_before, change.erased), _outermost(change.graph_after, change.created)
    if not (old and new):
        return shorten(change.summary, WIDTH)
    went, came = (Counter(op.name for op in ops if not op.info.broadcasts) for ops in (old, new))
    if went == came:
        return f"{kinds_in_words(old, WIDTH - 20)} rearranged"
    start = f"{kinds_in_words(old, WIDTH // 2 - 6)} replaced by "
    return start + kinds_in_words(new, WIDTH - len(start))


def _outermost(graph: Graph, ops: Sequence[Op]) -> list[Op]:
    ids = {op.id for op in ops}
    return [op for op in ops if graph.placement(op.id).parent not in ids and not op.info.constant]


def _note(change: Change) -> str | None:
    if not only_takes_notes(change):
        return None
    notes = sorted(name.removeprefix("hlo_viz.") for name in altered_attributes(change) or ())
    if notes == ["launch"]:
        return f"the ops stay, and this step shows how the GPU launches the {_kinds(change.updated)}"
    return f"no value changes, only the note on the {_listed(notes)} of {_kinds(change.updated)}"


def _inlining(change: Change, text: str) -> str | None:
    gone = [op.attr("sym_name") for op in _functions(change.erased)]
    # The calls in a function that goes were not inlined here.
    outer = _outermost(change.graph_before, change.erased)
    called = [op.attr("callee") for op in outer if op.name in CALLS]
    if gone and not (change.created or change.updated or change.rewired):
        if not (GAP in text or text.startswith("def ")):
            return None
        return f"{_the_functions(gone)} no longer called, and so erased"
    is_told = GAP not in text and not text.startswith("def ") and not _has_new_letters(text)
    if is_told or _functions(change.created):
        return None
    is_inlined = called or any(_has_moved(change, op) for op in change.updated)
    return f"{_the_functions(called or gone)} inlined" if is_inlined and (called or gone) else None


def _has_new_letters(text: str) -> bool:
    """Whether a formula's right side starts from a value that its left side does not have."""
    old, _, new = text.partition(" → ")
    letters = set(_VARIABLE.findall(new)) - set(re.findall(r"(\w+) = ", new)) - _WORDS
    return not letters <= set(_VARIABLE.findall(old))


def _copying(change: Change, text: str) -> str | None:
    copies = [op.attr("sym_name") for op in _functions(change.created)]
    calls = [op for op in change.updated if op.name in CALLS]
    if change.erased or not calls or not copies or not all(".clone" in name for name in copies):
        return None
    name = _plain_name(change.graph_before.header(calls[0].id).attr("callee"))
    return f"a call of the function {name} gets a copy of its own"


def _outlining(change: Change, text: str) -> str | None:
    homes = _functions(change.created)
    moved = [op for op in change.updated if _has_moved(change, op)]
    has_a_call = any(op.name in CALLS for op in change.created)
    if GAP not in text or len(homes) != 1 or not moved or not has_a_call or _functions(change.erased):
        return None
    loops = [op for op in moved if op.name == _WHILE]
    subject = "the loop" if loops else _kinds(moved)
    return f"{subject} → a call of the new function {homes[0].attr('sym_name')}"


def _loop_made_or_unmade(change: Change, text: str) -> str | None:
    old, new = ([op for op in ops if op.name == _WHILE] for ops in (change.erased, change.created))
    if GAP not in text or not (old or new):
        return None
    if len(old) + len(new) > 1:
        if not new and any(_has_moved(change, op) for op in change.updated):
            return f"{len(old)} loops are replaced by what they ran"
        return None if old and new else _in_words(change)
    if old:
        trips = while_trips(old[0], change.graph_before)
        stays_a_loop = any(op.info.control_flow for op in change.created)
        if stays_a_loop or not trips or not any(_has_moved(change, op) for op in change.updated):
            return None
        outcome = "is replaced by its body" if trips[-1] == 1 else "is unrolled"
        return f"{_a_loop(old[0], change.graph_before)} {outcome}" if trips[-1] else None
    erased = {op.id for op in change.erased}
    gone = [op for op in change.erased if change.graph_before.placement(op.id).parent not in erased]
    if len(gone) == 1 and not gone[0].info.control_flow:
        return f"{gone[0].short_name} becomes {_a_loop(new[0], change.graph_after)}"
    return None


def _loop_altered(change: Change, text: str) -> str | None:
    loops = [op for op in change.updated if not op.is_terminator]
    if len(loops) > 1 and "while(" in text and all(op.name == _WHILE for op in loops):
        graphs = change.graph_before, change.graph_after
        was, now = (sum(len(graph.header(op.id).operands) for op in loops) for graph in graphs)
        if was != now:
            return f"{len(loops)} loops carry {counted(now, 'value')} instead of {was}"
    if change.erased or change.created or [op.name for op in loops] != [_WHILE]:
        return None
    old, new = change.graph_before.header(loops[0].id), change.graph_after.header(loops[0].id)
    if len(old.operands) != len(new.operands):
        return f"the loop carries {counted(len(new.operands), 'value')} instead of {len(old.operands)}"
    if altered_attributes(change) == {"known_trip_count"} and "known_trip_count" in new.attributes:
        return f"the loop is now known to run {counted(new.attr('known_trip_count'), 'round')}"
    return None


def _counter_derived(change: Change, text: str) -> str | None:
    """A sentence for a loop that now hands a value on as it got it, which no formula of one round shows."""
    after = change.graph_after
    for op in change.rewired:
        loop = after.parent(op.id)
        if op.is_terminator and loop and loop.name == _WHILE and change.created:
            for was, now in replacements(change.graph_before, after, [op]):
                maker = change.graph_before.definer(was)
                if now in loop.regions[1].block.arguments and maker and maker.short_name == "add":
                    return "the loop works out one counter from another, instead of counting twice"
    return None


def _layout(change: Change, text: str) -> str | None:
    names = altered_attributes(change)
    if not names or not names <= _LAYOUT:
        return None
    return f"another order in memory for {_kinds(change.updated)}"


def _total_order(change: Change, text: str) -> str | None:
    if GAP not in text:
        return None
    for op in change.updated:
        old, new = change.graph_before.header(op.id), change.graph_after.header(op.id)
        has_bits = any(each.short_name == "bitcast_convert" for each in change.created)
        if has_bits and old.attr("compare_type") == "TOTALORDER" != new.attr("compare_type"):
            return "floats in total order are compared by their bits, as integers"
    return None


def _other_operands(change: Change, text: str) -> str | None:
    """A sentence in place of a formula whose sides differ only in letters, as in `x + y → z + w`."""
    old, _, new = _VARIABLE.sub("", text).partition(" → ")
    before, after = change.graph_before, change.graph_after
    pairs = replacements(before, after, change.rewired)
    if change.erased or change.created or change.updated or not pairs or old != new:
        return None
    if all(_origin(before, was) == _origin(after, now) for was, now in pairs):
        owners = filter(None, (after.parent(op.id) for op in change.rewired))
        return f"the body of {_kinds(owners)} is copied, and computes what it did"
    makers = before.definer(pairs[0][0]), after.definer(pairs[0][1])
    if len(pairs) == 1 and makers[0] and makers[1] and makers[0].name != makers[1].name:
        was, now = makers[0].short_name, makers[1].short_name
        return f"{_kinds(change.rewired)} takes the result of {now} instead of {was}"
    return None


def _place_of_a_copy(change: Change) -> str | None:
    """A remark on where a copy stands, without which one `x → x.copy()` is like another."""
    if change.updated or change.erased or any(op.short_name != "copy" for op in change.created):
        return None
    if change.created:
        return _place(change.graph_after, change.created[-1])
    before = change.graph_before
    dropped = [before.definer(was) for was, _ in replacements(before, change.graph_after, change.rewired)]
    places = {_place(before, op) if op and op.short_name == "copy" else None for op in dropped}
    return places.pop() if len(places) == 1 else None


def _place(graph: Graph, copy: Op) -> str | None:
    users = list(graph.users(copy.result))
    if not users:
        return None
    parent = graph.parent(copy.id)
    is_in_a_loop = parent is not None and parent.name == _WHILE
    if is_in_a_loop and not graph.definer(copy.operands[0]):
        return "at the start of each round"
    if all(op.is_terminator for op in users):
        return "at the end of each round" if is_in_a_loop else "where it is returned"
    if any(op.name == _WHILE for op in users):
        return "on the way into the loop"
    return f"before {_kinds(_last_of_a_fusion(graph, op) for op in users)}"


def _adapted_user(change: Change) -> str | None:
    """A remark on the gather or scatter for which alone a formula such as `x → x[:, None]` holds."""
    if change.erased or not change.created or len(change.updated) != 1:
        return None
    (op,) = change.updated
    is_indexing = op.short_name in ("gather", "scatter") and not _has_moved(change, op)
    return f"as an operand of {op.short_name}" if is_indexing else None


def _unused(change: Change) -> str | None:
    if change.erased or change.updated or change.rewired or not change.created:
        return None
    last = change.graph_after.op(change.created[-1].id)
    is_idle = last.results and not is_there_for_its_effects(last)
    return "which no op uses" if is_idle and not any(map(change.graph_after.is_used, last.results)) else None


def _carried_constant(change: Change) -> str | None:
    before, after = change.graph_before, change.graph_after
    if change.erased or change.updated:
        return None
    for was, now in replacements(before, after, change.rewired):
        block, maker = before.block_of(was), after.definer(now)
        loop = before.block_owner(block) if block is not None and not before.definer(was) else None
        if loop and loop.name == _WHILE and maker and maker.info.constant:
            return "with a constant for a value that the loop carried"
    return None


_SENTENCES: Sequence[Callable[[Change, str], str | None]] = (
    _inlining,
    _copying,
    _outlining,
    _loop_made_or_unmade,
    _loop_altered,
    _counter_derived,
    _layout,
    _total_order,
    _other_operands,
)
_REMARKS = _place_of_a_copy, _adapted_user, _unused, _carried_constant


def _has_moved(change: Change, op: Op) -> bool:
    return change.graph_before.placement(op.id).block != change.graph_after.placement(op.id).block


def _functions(ops: Iterable[Op]) -> list[Op]:
    return [op for op in ops if op.name in FUNCTIONS]


def _plain_name(symbol: str) -> str:
    """A function as in `where()`, without the numbers that JAX and XLA give it."""
    return re.sub(r"(_\d+)?(\.\d+|\.clone)+$", "", symbol).lstrip("_") + "()"


def _the_functions(symbols: Iterable[str]) -> str:
    """The subject and verb of a sentence, as in `the function var() is`."""
    names = list(dict.fromkeys(map(_plain_name, symbols)))
    if len(names) == 1:
        return f"the function {names[0]} is"
    return f"the functions {_listed(names)} are"


def _origin(graph: Graph, value: Value) -> object:
    """Which result of which op a value is, or which argument of which region."""
    if maker := graph.definer(value):
        return maker.id, maker.results.index(value)
    block_id = graph.block_of(value)
    owner = None if block_id is None else graph.block_owner(block_id)
    if owner:
        for place, block in enumerate(owner.blocks):
            if value in block.arguments:
                return owner.id, place, block.arguments.index(value)
    return value.id


def _last_of_a_fusion(graph: Graph, op: Op) -> Op:
    if op.name != "mhlo.fusion":
        return op
    return graph.definer(graph.op(op.id).regions[0].block.terminator.operands[0]) or op


def _a_loop(loop: Op, graph: Graph) -> str:
    trips = while_trips(loop, graph)
    return "a loop" if trips is None else f"a loop of {counted(trips[-1], 'round')}"


def _kinds(ops: Iterable[Op]) -> str:
    return _listed(op.short_name for op in ops)


def _listed(words: Iterable[str], most: int = 3) -> str:
    """The words as in `a, b and c`, each once, with a count for those that would make it too long."""
    kept = list(dict.fromkeys(words))
    total = len(kept)
    while len(kept) > most or (len(kept) > 1 and len(", ".join(kept)) > WIDTH - 30):
        kept.pop()
    if len(kept) < total:
        kept.append(f"{total - len(kept)} more")
    return joined_with_and(kept)
