"""Affine maps and sets, read from their text. They work on integers and on arrays of them alike."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..errors import HloVizError
from .nodes import Op
from .syntax import shorten, split_items

# Takes the values of the dimensions, and then those of the symbols.
Expression = Callable[[Sequence[Any]], Any]

_PARTS = re.compile(r"affine_(?:map|set)<\((.*?)\)(?:\[(.*?)\])? (?:->|:) \((.*)\)>", re.S)
_NAME = re.compile(r"\b[ds]\d+\b")
# These operators of Python's bind as MLIR's do, so its parser can read an expression.
_AS_PYTHON = {"floordiv": "//", "ceildiv": "/", "mod": "%"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Div: lambda a, b: -(-a // b),
    ast.Mod: operator.mod,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}


@dataclass(frozen=True)
class AffineMap:
    """An affine map or set, which can be called on the values of its `names`.

    `results` is the text of each of `expressions`. For a set, those are its constraints.
    """

    names: tuple[str, ...]
    results: tuple[str, ...]
    expressions: tuple[Expression, ...]

    def __call__(self, values: Sequence[Any]) -> list[Any]:
        return [expression(values) for expression in self.expressions]

    @property
    def plain(self) -> list[int | None]:
        """For each result, which dimension it is, or None if it is more than that."""
        return [self.names.index(result) if result in self.names else None for result in self.results]

    def written_with(self, arguments: Sequence[object]) -> list[str]:
        """The results, with `arguments` in place of d0, d1, ..."""
        named = dict(zip(self.names, map(str, arguments), strict=False))
        return [_NAME.sub(lambda name: named.get(name[0], name[0]), result) for result in self.results]


@lru_cache(maxsize=1024)
def read_map(text: str) -> AffineMap:
    parts = _PARTS.fullmatch(text)
    if not parts:
        raise HloVizError(f"{shorten(text)} is not an affine map")
    names = tuple(_NAME.findall(f"{parts[1]} {parts[2] or ''}"))
    results = tuple(split_items(parts[3]))
    in_python = (re.sub("floordiv|ceildiv|mod", lambda word: _AS_PYTHON[word[0]], each) for each in results)
    trees = (ast.parse(expression, mode="eval").body for expression in in_python)
    return AffineMap(names, results, tuple(_compile(tree, names) for tree in trees))


def map_of(op: Op, name: str) -> AffineMap:
    return read_map(op.attributes[name].text)


def projection(rank: int, kept: Sequence[int]) -> AffineMap:
    """The map from `rank` dimensions to some of them."""
    inputs, results = (", ".join(f"d{axis}" for axis in axes) for axes in (range(rank), kept))
    return read_map(f"affine_map<({inputs}) -> ({results})>")


def _compile(node: ast.expr, names: tuple[str, ...]) -> Expression:
    match node:
        case ast.Constant(value=number):
            return lambda values: number
        case ast.Name(id=name):
            return operator.itemgetter(names.index(name))
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            negated = _compile(inner, names)
            return lambda values: -negated(values)
        case ast.BinOp(left=a, op=sign, right=b) | ast.Compare(left=a, ops=[sign], comparators=[b]):
            function, left, right = _OPERATORS[type(sign)], _compile(a, names), _compile(b, names)
            return lambda values: function(left(values), right(values))
    raise HloVizError(f"{ast.unparse(node)} is not an affine expression")
