"""Finds ops anywhere in a trace."""

import re
from functools import lru_cache

from ..draw.graph.labels import attribute_lines, type_label
from ..ir import Graph, Op
from ..ir.fragment import referenced_symbols
from ..ir.scopes import scope_names
from ..numpy_code import summarise
from ..rewrite import Trace
from .inspection import headline, python_place
from .messages import Found, Hit

HITS_AT_A_TIME = 50
_CALLED = re.compile(r"(\w+)\(")


def index(trace: Trace) -> list[Hit]:
    """A hit for every op that ever stands in a trace, with its name, values, shape, scope and line."""
    history = trace.graph.history
    hits: list[Hit] = []
    for op_id, versions in history.versions.items():
        first, last = versions[0], versions[-1]
        if not first.op or first.parent is None or first.time > len(trace):
            continue
        # A compiler may rename an op that it keeps.
        op, time = next(
            (each.op, each.time) for each in reversed(versions) if each.op and each.time <= len(trace)
        )
        note = _note(op)
        words = dict.fromkeys(_words(first.op))
        if op is not first.op:
            words |= dict.fromkeys(_words(op))
        words[note] = None
        if op.regions and op.results and not op.info.control_flow:
            words |= dict.fromkeys(_numpy_words(Graph(history, time), op))
        hits.append(
            {
                "op": op_id,
                "label": headline(op),
                "note": note,
                "words": f" {' '.join(words)} ".lower(),
                "made": first.time,
                "erased": last.time if last.op is None and last.time <= len(trace) else None,
            }
        )
    return hits


def search(hits: list[Hit], query: str, start: int) -> Found:
    """The hits that hold every word, whole words first. widgets/src/search.ts does the same for a page."""
    wanted = query.lower().split()
    found = [hit for hit in hits if all(word in hit["words"] for word in wanted)]
    found.sort(key=lambda hit: not all(f" {word} " in hit["words"] for word in wanted))
    return {"total": len(found), "start": start, "hits": found[start : start + HITS_AT_A_TIME]}


def _note(op: Op) -> str:
    """What tells an op from others of its name."""
    parts = [type_label(value.type) for value in op.results[:1]]
    if op.source:
        parts += _scope_path(op.source.scope), python_place(op)
    return " · ".join(filter(None, parts))


@lru_cache(maxsize=4096)
def _scope_path(scope: str) -> str:
    """`jit(f)/transpose(jvp(layer))/dense/add` is `f/layer/dense (backward)`."""
    names = scope_names(scope)
    plain = [name.removesuffix(" (backward)") for name in names]
    return "/".join(plain) + ("" if plain == list(names) else " (backward)")


def _numpy_words(graph: Graph, op: Op) -> list[str]:
    """The functions in the code of a reduction or a fusion, which is what a reader sees and looks for."""
    return _CALLED.findall(" ".join(summarise(graph, [op], width=100, height=40).lines))


def _words(op: Op) -> list[str]:
    values = [*op.results, *(value for block in op.blocks for value in block.arguments)]
    symbols = [op.attr("sym_name")] if "sym_name" in op.attributes else referenced_symbols(op)
    words = [op.name, op.short_name, *map(str, values), *(f"@{name}" for name in symbols)]
    if op.info.constant:
        words += attribute_lines(op)
    if op.source:
        words.append(op.source.scope)
    return [*words, op.attr("xla.name", "")]
