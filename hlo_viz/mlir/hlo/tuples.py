"""HLO's nested tuples. A tree is a value or a shape, or a Python tuple of trees."""

from collections.abc import Iterator
from typing import Any

from ...ir import Value
from .syntax import Shape

Tree = Any


def element(tree: Tree, path: str) -> Tree:
    """The part of a tree at `path`, which is an index, or several with `#` between them."""
    for index in path.split("#"):
        if not isinstance(tree, tuple):
            raise IndexError(index)
        tree = tree[int(index)]
    return tree


def look_up(known: dict[str, Tree], name: str) -> Tree:
    if name in known:
        return known[name]
    whole, _, path = name.partition("#")
    return element(known[whole], path)


def leaves(tree: Tree) -> tuple[Any, ...]:
    if not isinstance(tree, tuple):
        return (tree,)
    found: list[Any] = []
    for branch in tree:
        if type(branch) is tuple:
            found += leaves(branch)
        else:
            found.append(branch)
    return tuple(found)


def as_tree(shape: Shape, values: Iterator[Value]) -> Tree:
    return next(values) if isinstance(shape, str) else tuple([as_tree(each, values) for each in shape])
