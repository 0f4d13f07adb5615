"""Finds ops anywhere in a trace."""

from ..draw.graph.labels import attribute_lines
from ..ir import Op
from ..ir.fragment import referenced_symbols
from ..rewrite import Trace
from .inspection import headline
from .messages import Found, Hit

HITS_AT_A_TIME = 50


def index(trace: Trace) -> list[Hit]:
    """Every op that ever stands in it, by name, value, function, scope or a constant's value."""
    history, hits = trace.graph.history, []
    for op_id, versions in history.versions.items():
        first, last = versions[0], versions[-1]
        if first.op and first.parent is not None and first.time <= len(trace):
            erased = last.time if last.op is None and last.time <= len(trace) else None
            hits.append(
                Hit(
                    op=op_id, label=headline(first.op), words=_words(first.op), made=first.time, erased=erased
                )
            )
    return hits


def search(hits: list[Hit], query: str, start: int) -> Found:
    """Whole words first. widgets/src/page.ts does the same for an exported page."""
    wanted = query.strip().lower()
    found = sorted(
        (hit for hit in hits if wanted in hit["words"]), key=lambda hit: f" {wanted} " not in hit["words"]
    )
    return {"total": len(found), "start": start, "hits": found[start : start + HITS_AT_A_TIME]}


def _words(op: Op) -> str:
    values = [*op.results, *(value for block in op.blocks for value in block.arguments)]
    symbols = [op.attr("sym_name")] if "sym_name" in op.attributes else referenced_symbols(op)
    words = [op.name, op.short_name, *map(str, values), *(f"@{name}" for name in symbols)]
    words += attribute_lines(op) if op.info.constant else []
    return f" {' '.join(words)} {op.source.scope if op.source else ''} ".lower()
