"""Python expressions as trees. A template such as "{0} @ {1}" makes one, with the brackets that it needs."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import Formatter
from typing import NamedTuple

from ..ir import Op
from ..ir.types import Shape

# How tightly each kind of expression binds.
LOOSE, CONDITIONAL, OR, AND, NOT, COMPARISON = range(6)
BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, NUMBER, ATOM = range(6, 16)
_OPERATORS: dict[type, int] = {
    **{ast.Or: OR, ast.And: AND, ast.Not: NOT, ast.BitOr: BIT_OR, ast.BitXor: BIT_XOR, ast.BitAnd: BIT_AND},
    **{ast.LShift: SHIFT, ast.RShift: SHIFT, ast.Add: SUM, ast.Sub: SUM, ast.Pow: POWER},
    **dict.fromkeys((ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod), PRODUCT),
    **dict.fromkeys((ast.USub, ast.UAdd, ast.Invert), UNARY),
}

Number = bool | int | float | complex


@dataclass(eq=False, slots=True)
class Variable:
    """A Python variable that has no name yet.

    Variables with one `key` get one name: `wanted` if the author gave one, else one of `letters`. A pinned
    variable keeps its own line, and is never nested in its user's.
    """

    key: Hashable
    wanted: str | None = None
    letters: str = ""
    is_pinned: bool = False


class Hole(NamedTuple):
    """A sub-expression, which gets brackets if it binds less tightly than `need`."""

    code: Expression
    need: int


class Expression(NamedTuple):
    """A Python expression, as text with holes for other expressions.

    `size` counts its characters but for the names of `variables`. `shape` may be less than that of the value,
    where NumPy broadcasts the rest; None is the value's own. A weak expression may be a Python number, which
    takes the type of the array that it meets. `bounds` are the least and the greatest that an integer can be.
    """

    parts: tuple[str | Hole, ...] = ()
    precedence: int = ATOM
    size: int = 0
    variables: tuple[Variable, ...] = ()
    variable: Variable | None = None
    number: Number | None = None
    shape: Shape | None = None
    is_weak: bool = False
    bounds: tuple[int, int] | None = None
    op: Op | None = None

    @property
    def is_atomic(self) -> bool:
        """Whether it is a name or a number, and so costs nothing to repeat."""
        return self.variable is not None or self.number is not None


Piece = Expression | str | int
# For a value that holds no data, such as a chain or a stream.
NOTHING = Expression(("None",), size=4, shape=(None,))


def reference(variable: Variable, shape: Shape | None = None) -> Expression:
    return Expression(variables=(variable,), variable=variable, shape=shape)


def joined(*pieces: Piece | Hole, precedence: int = LOOSE) -> Expression:
    """The pieces one after another. Strings stand as they are, so they must be our own."""
    parts: list[str | Hole] = []
    variables: list[Variable] = []
    size = 0
    for piece in pieces:
        if isinstance(piece, str | int):
            parts.append(str(piece))
            size += len(str(piece))
            continue
        hole = piece if isinstance(piece, Hole) else Hole(piece, LOOSE)
        parts.append(hole)
        size += hole.code.size
        if hole.code.precedence < hole.need:
            size += len("()")
        variables += hole.code.variables
    return Expression(tuple(parts), precedence, size, tuple(variables))


def listed(pieces: Iterable[Piece], separator: str = ", ") -> Expression:
    separated: list[Piece] = []
    for piece in pieces:
        separated += separator, piece
    return joined(*separated[1:])


def tupled(pieces: Iterable[Piece]) -> Expression:
    items = list(pieces)
    return joined("(", listed(items), ",)" if len(items) == 1 else ")", precedence=ATOM)


def one_or_tuple(pieces: Iterable[Piece]) -> Piece:
    """One piece alone, or several as a tuple, as NumPy takes a shape or axes."""
    items = list(pieces)
    return items[0] if len(items) == 1 else tupled(items)


def filled(template: str, *operands: Piece, **named: Piece) -> Expression:
    """A template with the operands in its holes."""
    pieces, precedence = _read(template)
    parts: list[Piece | Hole] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
            continue
        field, need = piece
        given = operands[field] if isinstance(field, int) else named[field]
        parts.append(Hole(given, need) if isinstance(given, Expression) else given)
    return joined(*parts, precedence=precedence)


def fields_of(template: str) -> list[int | str]:
    return [piece[0] for piece in _read(template)[0] if not isinstance(piece, str)]


@lru_cache(maxsize=2048)
def _read(template: str) -> tuple[tuple[str | tuple[int | str, int], ...], int]:
    """A template's text and holes, and how tightly it binds.

    Python's own parser says what each hole needs.
    """
    chunks = [(text, field) for text, field, _, _ in Formatter().parse(template)]
    source = "".join(text + ("" if field is None else f"_hole{n}") for n, (text, field) in enumerate(chunks))
    # A hole right after an argument is for more arguments, which bring their own comma.
    tree = ast.parse(re.sub(r"(?<=[\d\])])_hole", ", _hole", source.strip()), mode="eval")
    needs = {
        child.id: _need(parent, child)
        for parent in ast.walk(tree)
        for child in ast.iter_child_nodes(parent)
        if isinstance(child, ast.Name)
    }
    pieces: list[str | tuple[int | str, int]] = []
    for n, (text, field) in enumerate(chunks):
        if text:
            pieces.append(text)
        if field is not None:
            pieces.append((int(field) if field.isdigit() else field, needs.get(f"_hole{n}", LOOSE)))
    return tuple(pieces), _precedence(tree.body)


def _precedence(node: ast.AST) -> int:
    match node:
        case ast.BinOp(op=sign) | ast.UnaryOp(op=sign) | ast.BoolOp(op=sign):
            return _OPERATORS[type(sign)]
        case ast.Compare():
            return COMPARISON
        case ast.IfExp():
            return CONDITIONAL
        case ast.Lambda() | ast.Tuple() | ast.Name():
            return LOOSE
    return ATOM


def _need(parent: ast.AST, child: ast.Name) -> int:
    """How tightly a sub-expression must bind to stand at `child` without brackets."""
    own = _precedence(parent)
    match parent:
        case ast.BinOp(op=ast.Pow()):
            return NUMBER
        case ast.BinOp() if own < SUM:
            return PRODUCT  # Few readers know how the bitwise operators rank.
        case ast.BinOp(left=left):
            return own if child is left else own + 1
        case ast.UnaryOp() | ast.BoolOp() | ast.Compare() | ast.IfExp():
            return own + 1
        case ast.Attribute(value=head) | ast.Subscript(value=head) | ast.Call(func=head) if child is head:
            return ATOM
    return LOOSE


def broadcast_shape(codes: Sequence[Expression]) -> Shape | None:
    shapes = [code.shape for code in codes if code.shape is not None]
    if len(shapes) < len(codes):
        return None
    rank = max(map(len, shapes), default=0)
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    return tuple([next((size for size in column if size != 1), 1) for column in columns])
