"""A cost as a table of the ops, or the scopes, that pay the most of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from .devices import is_for_one_of_many
from .nodes import Op
from .scopes import authors_scopes
from .tables import MOST_ROWS, amount, line_of, op_title, table

if TYPE_CHECKING:
    from .cost import Cost, Costs


class _Share(NamedTuple):
    """What one op costs over all its runs. `weight` is its fraction of the FLOPs plus that of the bytes."""

    op: Op
    runs: int
    flops: int
    bytes: int
    weight: float


def cost_table(whole: Cost, costs: Costs | None, op_id: int) -> str:
    """The text of `whole`, which is the cost of the op `op_id`. With no `costs`, it has only the totals."""
    sent = f" Each device sends {amount(whole.sent)}." if whole.sent else ""
    is_per_device = costs and is_for_one_of_many(costs.graph.root, costs.graph.symbol("main"))
    where = " on each device" if is_per_device else ""
    lines = [f"{amount(whole.flops, 'FLOP')} and {amount(whole.bytes)} moved{where}.{sent}"]
    if costs:
        shares = _shares(whole, costs, op_id)
        if len(shares) > 1:
            lines += _by_op(shares, costs.graph.history.module.python_lines)
        if len(shares) > MOST_ROWS:
            lines += _by_scope(shares)
    if whole.unknown:
        lines.append(f"Not known: {'; '.join(whole.unknown[:3])}{'; …' if whole.unknown[3:] else ''}.")
    return "\n".join(lines)


def _shares(whole: Cost, costs: Costs, op_id: int) -> list[_Share]:
    """The share of each op that costs anything, the largest first."""
    shares = []
    for inner, runs in costs.runs_within(op_id).items():
        own = costs.of(inner)
        if own.flops or own.bytes:
            flops, size = own.flops * runs, own.bytes * runs
            weight = flops / (whole.flops or 1) + size / (whole.bytes or 1)
            shares.append(_Share(costs.graph.header(inner), runs, flops, size, weight))
    return sorted(shares, key=lambda share: -share.weight)


def _by_op(shares: list[_Share], python_lines: Mapping[tuple[str, int], str]) -> list[str]:
    rows = []
    for share in shares[:MOST_ROWS]:
        op = share.op
        code = python_lines.get(op.source[:2], "") if op.source else ""
        rows.append((*_figures([share]), _title(op, share.runs), "/".join(_scopes(op)), line_of(op, code)))
    if rest := shares[MOST_ROWS:]:
        rows.append((*_figures(rest), f"{len(rest):,} more ops", "", ""))
    return table(("FLOPs", "bytes", "op", "scope", "line"), rows, 2)


def _by_scope(shares: list[_Share]) -> list[str]:
    """A blank line and a table of the outermost scopes, or nothing if there is only one."""
    groups: defaultdict[str, list[_Share]] = defaultdict(list)
    for share in shares:
        scopes = _scopes(share.op)
        groups[scopes[0] if scopes else "no scope"].append(share)
    if len(groups) == 1:
        return []
    names = sorted(groups, key=lambda name: -sum(share.weight for share in groups[name]))
    rows = [(*_figures(groups[name]), name) for name in names[:MOST_ROWS]]
    if others := [share for name in names[MOST_ROWS:] for share in groups[name]]:
        rows.append((*_figures(others), f"{len(names) - MOST_ROWS:,} more scopes"))
    return ["", *table(("FLOPs", "bytes", "scope"), rows, 2)]


def _figures(shares: list[_Share]) -> tuple[str, str]:
    return amount(sum(share.flops for share in shares), "FLOP"), amount(sum(share.bytes for share in shares))


def _title(op: Op, count: int) -> str:
    shape = "x".join(map(str, op.results[0].type.shape or ())) if op.results else ""
    return f"{op_title(op)} {shape}".strip() + (f", {count:,} times" if count > 1 else "")


def _scopes(op: Op) -> tuple[str, ...]:
    return authors_scopes(op.source.scope) if op.source else ()
