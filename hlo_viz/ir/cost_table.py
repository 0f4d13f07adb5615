"""A cost as a table of the ops, or the scopes, that pay the most of it."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from .devices import is_for_one_of_many
from .nodes import Op
from .scopes import authors_scopes
from .tables import MOST_ROWS, amount, line_of, op_title, table

if TYPE_CHECKING:
    from .cost import Cost, Costs

_Share = tuple[int, int]


def cost_table(whole: Cost, costs: Costs | None, op_id: int) -> str:
    sent = f" Each device sends {amount(whole.sent)}." if whole.sent else ""
    is_per_device = costs and is_for_one_of_many(costs.graph.root, costs.graph.symbol("main"))
    where = " on each device" if is_per_device else ""
    lines = [f"{amount(whole.flops, 'FLOP')} and {amount(whole.bytes)} moved{where}.{sent}"]
    runs: Counter[int] = costs.runs_within(op_id) if costs else Counter()
    shares: dict[Op, _Share] = {}
    for inner, count in runs.items() if costs else ():
        if costs and ((own := costs.of(inner)).flops or own.bytes):
            shares[costs.graph.header(inner)] = own.flops * count, own.bytes * count

    def weight(share: _Share) -> float:
        return share[0] / (whole.flops or 1) + share[1] / (whole.bytes or 1)

    def figures(parts: list[_Share]) -> tuple[str, str]:
        return amount(sum(flops for flops, _ in parts), "FLOP"), amount(sum(size for _, size in parts))

    ops = sorted(shares, key=lambda op: -weight(shares[op]))
    texts = costs.graph.history.module.python_lines if costs else {}
    rows = [
        (
            *figures([shares[op]]),
            _title(op, runs[op.id]),
            "/".join(_scopes(op)),
            line_of(op, texts.get(op.source[:2], "") if op.source else ""),
        )
        for op in ops[:MOST_ROWS]
    ]
    if rest := ops[MOST_ROWS:]:
        rows.append((*figures([shares[op] for op in rest]), f"{len(rest):,} more ops", "", ""))
    if len(ops) > 1:
        lines += table(("FLOPs", "bytes", "op", "scope", "line"), rows, 2)
    groups: defaultdict[str, list[_Share]] = defaultdict(list)
    for op in ops:
        groups["/".join(_scopes(op)[:1]) or "no scope"].append(shares[op])
    if rest and len(groups) > 1:
        names = sorted(groups, key=lambda name: -sum(map(weight, groups[name])))
        scopes = [(*figures(groups[name]), name) for name in names[:MOST_ROWS]]
        if others := [share for name in names[MOST_ROWS:] for share in groups[name]]:
            scopes.append((*figures(others), f"{len(names) - MOST_ROWS:,} more scopes"))
        lines += ["", *table(("FLOPs", "bytes", "scope"), scopes, 2)]
    if whole.unknown:
        lines.append(f"Not known: {'; '.join(whole.unknown[:3])}{'; …' if whole.unknown[3:] else ''}.")
    return "\n".join(lines)


def _title(op: Op, count: int) -> str:
    shape = "x".join(map(str, op.results[0].type.shape or ())) if op.results else ""
    return f"{op_title(op)} {shape}".strip() + (f", {count:,} times" if count > 1 else "")


def _scopes(op: Op) -> tuple[str, ...]:
    return authors_scopes(op.source.scope) if op.source else ()
