"""Code for a small room. What stays is what tells it apart: products, reductions and functions like exp."""

from __future__ import annotations

import heapq
import textwrap
from collections.abc import Iterator
from itertools import count

from ..ir import Op
from ..ir.op_kinds import updated_operand
from ..ir.syntax import shorten
from .expressions import ATOM, LOOSE, Expression, Hole, joined
from .layout import CodeLayout, UnnamedLine

GAP = "…"
_HEAVIEST = """
    all_gather all_reduce all_to_all batch_matmul cholesky collective_permute contract convolution
    custom_call dot dot_general einsum execute fft matmul reduce_scatter sort top_k topk triangular_solve
"""
_HEAVY = """
    call case cos cosine erf erfc exp exponential exponential_minus_one for gather generic if log
    log_plus_one logistic multi_reduction power reduce reduce_window reduction rsqrt scatter
    select_and_scatter shift_left shift_right_arithmetic shift_right_logical sin sine sqrt tan tanh while
"""
_WEIGHTS = {**dict.fromkeys(_HEAVIEST.split(), 4), **dict.fromkeys(_HEAVY.split(), 3)}
_TELLING = 3
_MOST_TRIES = 12
# In fewer characters than this, a part of a line tells nothing.
_WORTH_CUTTING = 24
_GAP_CODE = joined(GAP, precedence=ATOM)


def weight_of(op: Op | None) -> int:
    """How much an op tells a reader, from 0 for a constant up to 4 for a matrix product."""
    if op is None or op.info.constant:
        return 0
    return _WEIGHTS.get(op.short_name, 3 if op.info.numpy is None and not op.is_terminator else 1)


def fitted(layout: CodeLayout, width: int, height: int) -> tuple[list[str], bool]:
    """The lines that fit in a room, and whether they are the whole code."""
    rows = layout.rows
    if len(rows) > 1 and _only_lists_names(layout, rows[-1]):
        *rows, last, listing = rows
        variables, code = last.defined or ((), last.code)
        listed = {layout.resolved(each).variable for each in listing.returned or ()}
        is_bare = (
            last.depth == 0 and listed <= {*variables} and not any(variable.wanted for variable in variables)
        )
        rows.append(last._replace(code=code) if is_bare else last)
    if len(rows) <= 4 * height + width // 8:
        texts = [layout.line(row).text for row in rows]
        texts = texts if len(texts) <= height else _packed(rows, texts, width, height == 1)
        if len(texts) <= height and all(len(text) <= width for text in texts):
            return texts, True
    if height == 1:
        return [_one_line(layout, rows, width)], False
    kept, texts = sorted(_by_importance(layout, rows)[:height]), []
    for index, place in enumerate(kept):
        row = rows[place]
        start = kept[index - 1] + 1 if index else 0
        head = layout.indent * row.depth + (f"{GAP} " if place > start else "")
        tail = f" {GAP}" if place == kept[-1] < len(rows) - 1 else ""
        texts.append(shorten(head + _cut(layout, row.code, width - len(head + tail)) + tail, width))
    return texts, False


def _only_lists_names(layout: CodeLayout, row: UnnamedLine) -> bool:
    """Whether a last line is one such as `a, b`, which adds nothing to the lines that compute them."""
    return (
        row.depth == 0 and bool(row.returned) and all(layout.resolved(c).variable for c in row.returned or ())
    )


def _packed(rows: list[UnnamedLine], texts: list[str], width: int, is_one_line: bool) -> list[str]:
    """Joins lines where Python would allow it, or on a single line wherever a reader can follow."""
    packed = texts[:1]
    for index in range(1, len(rows)):
        depth, text = rows[index].depth, texts[index].strip()
        opens = packed[-1].endswith(":")
        closes = index + 1 == len(rows) or rows[index + 1].depth < depth
        may_join = closes if opens else depth == rows[index - 1].depth and not text.endswith(":")
        both = _continued(packed[-1], text)
        leaves_a_block = depth < rows[index - 1].depth and not text.startswith(("else", "elif"))
        if (may_join or (is_one_line and not leaves_a_block)) and len(both) <= width:
            packed[-1] = both
        else:
            packed.append(texts[index])
    return packed


def _one_line(layout: CodeLayout, rows: list[UnnamedLine], width: int) -> str:
    """The rows that matter most, as many as fit. The first may be cut."""
    texts: dict[int, str] = {}

    def together() -> str:
        line, last = "", -1
        for place in sorted(texts):
            text = f"{GAP}; {texts[place]}" if place > last + 1 else texts[place]
            line = _continued(line, text) if line else text
            last = place
        return line if last == len(rows) - 1 else _continued(line, GAP)

    for place in _by_importance(layout, rows)[:_MOST_TRIES]:
        texts[place] = GAP
        room = width - len(together()) + len(GAP)
        whole = layout.line(rows[place]).text.strip()
        if len(whole) <= room or len(texts) == 1 or room >= _WORTH_CUTTING:
            texts[place] = whole if len(whole) <= room else _cut(layout, rows[place].code, room)
        else:
            del texts[place]
            break
    (place, *others) = texts or [0]
    if not others and place < len(rows) - 1 and (defined := rows[place].defined):
        # Alone, a line's name would stand for nothing.
        return shorten(f"{GAP} {_cut(layout, defined[1], width - 4).strip(f' {GAP}')} {GAP}", width)
    return shorten(together(), width)


def _continued(line: str, text: str) -> str:
    return f"{line} {text}" if line.endswith(":") else f"{line}; {text}"


def _by_importance(layout: CodeLayout, rows: list[UnnamedLine]) -> list[int]:
    """The places of the rows: first those that bring a heavy kind of op that no earlier one has."""
    kinds = [_kinds(layout, row, place) for place, row in enumerate(rows)]
    if rows and rows[-1].returned:
        kinds[-1]["the result"] = 3
    order: list[int] = []
    seen: set[str] = set()
    left = dict.fromkeys(range(len(rows)))

    def news(place: int) -> tuple[int, int, int]:
        weights = kinds[place]
        return sum(4**w for kind, w in weights.items() if kind not in seen), sum(weights.values()), -place

    while left and len(order) < _MOST_TRIES:
        best = max(left, key=news)
        order.append(best)
        seen.update(kinds[best])
        del left[best]
    return [*order, *left]


def _kinds(layout: CodeLayout, row: UnnamedLine, place: int) -> dict[str, int]:
    """The weight of each kind of op in a row. Every `for` and `if` is a kind of its own."""
    if row.code.parts[-1:] == (":",):
        if row.op and not row.op.info.control_flow:  # It is a `def`.
            return {f"header {place}": 2}
        return {f"header {place}": 4 if row.depth else 5}
    kinds = {op.short_name: weight_of(op) for op in (row.op, *_ops(layout, row.code)) if op}
    is_a_store = row.op and not row.defined and (updated_operand(row.op) or "store" in row.op.name)
    is_named_result = row.defined and any(each.wanted and each.is_pinned for each in row.defined[0])
    if is_a_store or is_named_result:
        kinds[f"outcome {place}"] = _TELLING
    return kinds


def _ops(layout: CodeLayout, code: Expression) -> Iterator[Op]:
    pending = [code]
    while pending:
        code = layout.resolved(pending.pop())
        if code.op:
            yield code.op
        pending += [part.code for part in code.parts if isinstance(part, Hole)]


def _cut(layout: CodeLayout, code: Expression, width: int) -> str:
    """One expression, with "…" for its lightest parts. If its heaviest op lies too deep, its outside goes."""
    whole = layout.line(UnnamedLine(0, code, None)).text
    if len(whole) <= width:
        return whole
    weights: dict[int, int] = {}

    def inside(node: Expression) -> list[Expression]:
        return [layout.resolved(part.code) for part in node.parts if isinstance(part, Hole)]

    def weigh(node: Expression) -> int:
        weights[id(node)] = max([weight_of(node.op), *map(weigh, inside(node))])
        return weights[id(node)]

    def pruned(node: Expression, opened: set[int]) -> Expression:
        if node.is_atomic or not node.parts:
            return node
        if (
            id(node) not in opened
            and (node.op or not node.variables)
            and layout.size(node) > (3 if node.op else 12)
        ):
            return _GAP_CODE
        parts = (
            p if isinstance(p, str) else Hole(pruned(layout.resolved(p.code), opened), p.need)
            for p in node.parts
        )
        node = node._replace(parts=tuple(parts))
        is_noise = node.op and node.op.info.broadcasts and any(child is _GAP_CODE for child in inside(node))
        return _GAP_CODE if is_noise else node

    def grown(root: Expression, room: int) -> tuple[str, int]:
        """The text, and the weight of the heaviest op in it."""
        opened: set[int] = set()
        text, heaviest, ticket = "", 0, count()
        queue = [(0, next(ticket), root)]
        while queue:
            node = heapq.heappop(queue)[2]
            longer = layout.line(
                UnnamedLine(0, joined(Hole(pruned(root, opened | {id(node)}), LOOSE)), None)
            ).text
            if len(longer) <= room or node is root:
                opened.add(id(node))
                text, heaviest = longer, max(heaviest, weight_of(node.op))
                for child in inside(node):
                    if not child.is_atomic:
                        heapq.heappush(queue, (-weights[id(child)], next(ticket), child))
        return text, heaviest

    root = layout.resolved(code)
    wanted = weigh(root)
    text, heaviest = grown(root, width)
    start = end = ""
    while heaviest < wanted and wanted >= _TELLING:
        outer, root = root, max(inside(root), key=lambda node: weights[id(node)])
        if layout.size(outer) > layout.size(root):
            start = f"{GAP} "
            if outer.op:
                end = f" {GAP}"
        text, heaviest = grown(root, width - len(start + end))
        text = start + text + end
    if text == GAP and width >= _WORTH_CUTTING:
        return textwrap.shorten(whole, width, placeholder=f" {GAP}")
    return shorten(text, max(width, 1))
