"""Statements as lines: what is used once is nested in its user, as far as the width allows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..ir import Op
from .expressions import LOOSE, UNARY, Expression, Hole, Piece, Variable, filled, joined, listed, reference
from .names import VariableNames
from .statements import Assign, Function, Let, Plain, Return, Statement, Store, Suite, While

INDENT = "    "
Pairs = list[tuple[Variable, Expression]]
# From this depth on, an `else` that holds only an `if` is an `elif`. Python allows 100 levels.
_DEEP = 10
_AUGMENTED = (" + ", " - ", " * ", " / ")


@dataclass(frozen=True)
class CodeLine:
    """A line of code, and the ids of the `ops` that it stands for.

    A span is (start, end, op id), and the outer ones come first.
    """

    text: str
    ops: tuple[int, ...] = ()
    spans: tuple[tuple[int, int, int], ...] = ()


class UnnamedLine(NamedTuple):
    """A line before its variables have names. `returned` is set for a `return`, and `defined` for a `Let`."""

    depth: int
    code: Expression
    op: Op | None
    returned: Sequence[Expression] | None = None
    defined: tuple[Sequence[Variable], Expression] | None = None


def _is_code(row: UnnamedLine | None) -> bool:
    first = row.code.parts[0] if row and row.code.parts else "#"
    return not (isinstance(first, str) and first.startswith("#"))


def _is_one_choice(rows: list[UnnamedLine]) -> bool:
    """Whether the rows are one `if` with its `elif` and `else`."""
    words = [
        str(row.code.parts[0])[:2] if row.code.parts else "" for row in rows if row.depth == rows[0].depth
    ]
    return words[:1] == ["if"] and set(words[1:]) <= {"el"}


class CodeLayout:
    """Lays statements out as `rows`. Each variable that is `nested` is written in its user's place."""

    def __init__(
        self, statements: list[Statement], names: VariableNames, width: int, *, is_brief: bool = False
    ) -> None:
        self.names, self.width, self.is_brief = names, width, is_brief
        self.indent = " " if is_brief else INDENT
        self.counts: Counter[Variable] = Counter()
        self.nested: dict[Variable, Expression] = {}
        self._sizes: dict[Variable, int] = {}
        self._unused: set[int] = set()
        # The variables that are assigned or stored into, and those that are computed from them.
        self._changing: set[Variable] = set()
        self._count(statements)
        self.rows = self._rows(statements, 0)

    def _count(self, statements: list[Statement]) -> None:
        """Counts each variable's uses, from the end, so that what only unused lines use is unused too."""
        for each in reversed(statements):
            codes: list[Expression] = []
            match each:
                case Let(variables, code):
                    if each.is_pure and not each.is_kept and not any(self.counts[v] for v in variables):
                        self._unused.add(id(each))
                        continue
                    if len(code.variables) == 0 and code.is_weak and self._is_nestable(variables):
                        # A sum of numbers alone is the same everywhere, even inside a loop.
                        self.nested[variables[0]], self._sizes[variables[0]] = code, code.size
                        self._unused.add(id(each))
                    codes = [code]
                case Assign(pairs):
                    codes = [code for _, code in pairs]
                    self._changing.update(target for target, _ in pairs)
                case Store(target, code):
                    codes = [target, code]
                    self._changing.update(target.variables[:1])
                case Return():
                    codes = each.codes
                case Plain(code):
                    codes = [code]
                case Suite(header, body):
                    self._count(body)
                    codes = [header]
                case While(before, test, body):
                    self._count(body)
                    self.counts.update(test.variables)
                    self._count(before)
                case Function(body=body):
                    self._count(body)
            for code in codes:
                for variable in code.variables:
                    self.counts[variable] += 1

    def _is_nestable(self, variables: Sequence[Variable]) -> bool:
        return len(variables) == 1 and self.counts[variables[0]] == 1 and not variables[0].is_pinned

    def _rows(self, statements: list[Statement], depth: int) -> list[UnnamedLine]:
        rows: list[UnnamedLine | None] = []
        # Pure lines since the last that could change a variable or an array, by their place in `rows`.
        movable: dict[Variable, tuple[int, Expression]] = {}

        def nest(code: Expression, besides: int = 0) -> None:
            room = self.width - min(depth, _DEEP) * len(self.indent) - besides - self.size(code)
            ready = [variable for variable in code.variables if variable in movable]
            for variable in sorted(ready, key=lambda each: self.size(movable[each][1])):
                place, inner = movable.pop(variable)
                size = self.size(inner) + (0 if inner.precedence > UNARY or code.variable else 2)
                growth = size - self._name_size(variable)
                if growth <= room or code.variable:
                    room -= growth
                    self.nested[variable], self._sizes[variable] = inner, size
                    rows[place] = None

        def let(variables: Sequence[Variable], code: Expression, op: Op | None, remark: str = "") -> None:
            nest(code, sum(self._name_size(variable) + 2 for variable in variables) + 1)
            if self._is_nestable(variables):
                movable[variables[0]] = len(rows), code
            target: list[Piece] = [listed(map(reference, variables)), " = "] if variables else []
            defined = None if remark else (variables, code)
            rows.append(
                UnnamedLine(
                    depth, joined(*target, code, f"  # {remark}" if remark else ""), op, None, defined
                )
            )

        for each in statements:
            match each:
                case Let(variables, code, op):
                    if not self._changing.isdisjoint(code.variables):
                        self._changing.update(variables)
                    if id(each) not in self._unused:
                        let(variables, code, op, each.remark)
                    if each.is_pure:
                        continue
                case Function(variable, parameters, body, op):
                    inner, signature = self._rows(body, depth + 1), listed(map(reference, parameters))
                    if len(inner) == 1 and len(inner[0].returned or ()) == 1 and not variable.is_pinned:
                        let([variable], joined("lambda ", signature, ": ", *inner[0].returned or ()), op)
                    else:
                        rows += self._suite(
                            joined("def ", reference(variable), "(", signature, ")"), inner, depth, op
                        )
                    continue
                case Assign(pairs, op):
                    for variable, code in pairs:
                        nest(code, self._name_size(variable) + 3)
                    rows += self._assignments(self._without_last_copy(pairs, rows, depth), depth, op)
                case Store(target, code, op):
                    nest(joined(target, " = ", code))
                    rows.append(UnnamedLine(depth, self._stored(target, code), op))
                    if each.is_private:
                        for variable in self._changing.intersection(movable):
                            del movable[variable]
                        continue
                case Return(codes, op):
                    keyword = "return " if codes else "return"
                    is_bare = self.is_brief and depth == 0
                    line = joined("" if is_bare else keyword, listed(codes))
                    nest(line)
                    if len(codes) == 1 and codes[0].variable:
                        nest(codes[0])
                    rows.append(UnnamedLine(depth, line, op, codes))
                case Plain(code, op):
                    nest(code)
                    rows.append(UnnamedLine(depth, code, op))
                case Suite(header, body, op):
                    nest(header, 1)
                    inner = self._rows(body, depth + 1)
                    if header.parts == ("else",) and depth >= _DEEP and _is_one_choice(inner):
                        rows.append(inner[0]._replace(depth=depth, code=joined("el", inner[0].code)))
                        rows += [row._replace(depth=row.depth - 1) for row in inner[1:]]
                    elif inner or header.parts != ("else",):
                        first, *rest = self._suite(header, inner, depth, op)
                        if each.remark:
                            first = first._replace(code=joined(first.code, f"  # {each.remark}"))
                        rows += first, *rest
                case While():
                    rows += self._while(each, depth)
            movable.clear()
        kept = [row for row in rows if row]
        # An empty line ends a fusion, unless the next one's comment or the end of the block does.
        return [
            row
            for row, following in pairwise([*kept, None])
            if row and (row.code.parts or _is_code(following))
        ]

    def _suite(
        self, header: Expression, body: list[UnnamedLine], depth: int, op: Op | None
    ) -> list[UnnamedLine]:
        filler = [] if any(map(_is_code, body)) else [UnnamedLine(depth + 1, joined("pass"), None)]
        return [
            UnnamedLine(depth, header._replace(parts=(*header.parts, ":"), size=header.size + 1), op),
            *body,
            *filler,
        ]

    def _while(self, loop: While, depth: int) -> list[UnnamedLine]:
        *before, _ = self._rows([*loop.before, Plain(joined("while ", loop.test), loop.op)], depth + 1)
        body = self._rows(loop.body, depth + 1)
        if not before:
            return self._suite(joined("while ", loop.test), body, depth, loop.op)
        test = joined("if ", filled("not {0}", loop.test))
        leave = self._suite(test, [UnnamedLine(depth + 2, joined("break"), loop.op)], depth + 1, loop.op)
        return self._suite(joined("while True"), [*before, *leave, *body], depth, loop.op)

    def _without_last_copy(self, pairs: Pairs, rows: list[UnnamedLine | None], depth: int) -> Pairs:
        """Turns `t = f(x)` and then `x = t` into `x = f(x)`, where `t` had to stay on its line."""
        for place in reversed(range(len(rows))):
            last = rows[place]
            if last and last.code.parts:
                break
        else:
            return pairs
        if last.depth != depth or not last.defined or len(last.defined[0]) != 1:
            return pairs
        (variable,), code = last.defined
        target = next((target for target, source in pairs if source.variable is variable), None)
        others = [pair for pair in pairs if pair[0] is not target]
        if not target or self.counts[variable] > 1 or any(target in self._reads(code) for _, code in others):
            return pairs
        rows[place] = UnnamedLine(depth, joined(reference(target), " = ", code), last.op)
        return others

    def _assignments(self, pairs: Pairs, depth: int, op: Op | None) -> list[UnnamedLine]:
        """The assignments, one a line, in an order in which none reads what another has changed.

        Those that form a cycle share one line.
        """
        pending = {target: code for target, code in pairs if self.resolved(code).variable is not target}
        reads = {target: set(self._reads(code)) - {target} for target, code in pending.items()}
        readers = Counter(variable for read in reads.values() for variable in read)
        rows = []
        while ready := [target for target in pending if not readers[target]]:
            for target in ready:
                rows.append(UnnamedLine(depth, joined(reference(target), " = ", pending.pop(target)), op))
                readers.subtract(reads[target])
        if pending:
            rows.append(
                UnnamedLine(
                    depth, joined(listed(map(reference, pending)), " = ", listed(pending.values())), op
                )
            )
        return rows

    def _reads(self, code: Expression) -> Iterator[Variable]:
        for variable in code.variables:
            if variable in self.nested:
                yield from self._reads(self.nested[variable])
            else:
                yield variable

    def _stored(self, target: Expression, code: Expression) -> Expression:
        """A store, which is written with `+=` or the like where its value starts with its target."""
        whole = self.resolved(code)
        match whole.parts:
            case (Hole(left), str(sign), Hole(right)) if sign in _AUGMENTED and self._is_same(left, target):
                read = Expression(op=self.resolved(left).op, parts=(Hole(target, LOOSE),))
                return joined(read, f"{sign[:-1]}= ", right)._replace(op=whole.op)
        return joined(target, " = ", code)

    def _is_same(self, first: Expression, second: Expression) -> bool:
        return list(self._tokens(first)) == list(self._tokens(second))

    def _tokens(self, code: Expression) -> Iterator[object]:
        code = self.resolved(code)
        if code.variable:
            yield code.variable
        for part in code.parts:
            if isinstance(part, str):
                yield part
            else:
                yield from self._tokens(part.code)

    def _name_size(self, variable: Variable) -> int:
        return self._sizes.get(variable) or len(variable.wanted or "x")

    def size(self, code: Expression) -> int:
        return code.size + sum([self._name_size(variable) for variable in code.variables])

    def resolved(self, code: Expression) -> Expression:
        while code.variable in self.nested:
            code = self.nested[code.variable]
        return code

    def line(self, row: UnnamedLine) -> CodeLine:
        pieces = [self.indent * row.depth]
        spans: list[list[int]] = []
        self._write(row.code, LOOSE, pieces, spans, len(pieces[0]))
        ids = [row.op.id] if row.op else []
        ids += [op_id for _, _, op_id in spans]
        text = "".join(pieces).rstrip()
        return CodeLine(text, tuple(dict.fromkeys(ids)), tuple((start, end, op) for start, end, op in spans))

    def _write(
        self, code: Expression, need: int, pieces: list[str], spans: list[list[int]], column: int
    ) -> int:
        """Adds an expression's text to `pieces` and its ops to `spans`.

        Returns the column at which it ends.
        """
        code = self.resolved(code)
        if code.variable:
            pieces.append(self.names.of(code.variable))
            return column + len(pieces[-1])
        if code.precedence < need:
            pieces.append("(")
            column = self._write(code, LOOSE, pieces, spans, column + 1)
            pieces.append(")")
            return column + 1
        if code.op:
            span = [column, column, code.op.id]
            spans.append(span)
        for part in code.parts:
            if isinstance(part, str):
                pieces.append(part)
                column += len(part)
            else:
                column = self._write(part.code, part.need, pieces, spans, column)
        if code.op:
            span[1] = column
        return column

    def lines(self, ops: Sequence[Op] = ()) -> list[CodeLine]:
        """The finished lines.

        Each of `ops` that has no words, such as a broadcast, goes to its user's line.
        """
        lines = [self.line(row) for row in self.rows]
        places = {op_id: place for place, line in reversed(list(enumerate(lines))) for op_id in line.ops}
        silent: dict[int, list[int]] = {}
        wanted_at: dict[int, int] = {}

        def place_all(block: Sequence[Op], home: int | None) -> None:
            for op in reversed(block):
                place = places.get(op.id)
                if place is None:
                    place = next((wanted_at[v.id] for v in op.results if v.id in wanted_at), home)
                    if place is not None:
                        silent.setdefault(place, []).append(op.id)
                if place is not None:
                    wanted_at.update((value.id, place) for value in op.operands)
                for inner in op.blocks:
                    place_all(inner.ops, place)

        place_all(ops, 0 if lines else None)
        for place, ids in silent.items():
            lines[place] = CodeLine(lines[place].text, (*lines[place].ops, *ids), lines[place].spans)
        return lines
