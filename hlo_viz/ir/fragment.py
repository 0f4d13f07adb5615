"""A few ops lifted out as a program of their own, so that work on a step costs only what the step touched."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from .attributes import Attribute
from .graph import Graph
from .module import Module
from .nodes import Block, Op, Region, Value, free_values
from .types import signature_text

FRAGMENT = "hlo_viz.fragment"
_SYMBOL_ATTRIBUTES = ("callee", "decomposition", "called_computations", "value", "name")


def referenced_symbols(op: Op) -> list[str]:
    """The names of the functions or globals that this op itself refers to."""
    names: list[str] = []
    for key in _SYMBOL_ATTRIBUTES:
        attribute = op.attributes.get(key)
        if attribute and attribute.text.startswith(("@", "[@")):
            if isinstance(attribute.value, str):
                names.append(attribute.value)
            else:
                names.extend(attribute.value)
    return names


def fragment(graph: Graph, ops: Sequence[Op], results: Sequence[Value]) -> Module:
    """A module whose first function, named FRAGMENT, runs `ops` and returns `results`.

    Its arguments are the values that they take from outside. The functions that they call are declared.
    """
    ids = _spare_ids(graph)
    body = (*ops, Op(next(ids), "func.return", tuple(results)))
    arguments = tuple(free_values(body))
    attributes = {
        "sym_name": Attribute.of(FRAGMENT),
        "function_type": Attribute(signature_text((v.type for v in arguments), (v.type for v in results))),
    }
    region = Region((Block(next(ids), arguments, body),))
    return function_alone(graph, Op(next(ids), "func.func", attributes=attributes, regions=(region,)), ids)


def function_alone(graph: Graph, function: Op, ids: Iterator[int] | None = None) -> Module:
    """A module of this function, and declarations of those that it calls."""
    ids = ids or _spare_ids(graph)
    functions = [function]
    for name in dict.fromkeys(name for op in function.walk() for name in referenced_symbols(op)):
        if name != function.attr("sym_name") and (callee := graph.symbol(name)) is not None:
            private = {**callee.attributes, "sym_visibility": Attribute.of("private")}
            properties = callee.properties | {"sym_visibility"}
            functions.append(
                replace(callee, attributes=private, properties=properties, regions=(Region(()),))
            )
    root = Op(next(ids), "builtin.module", regions=(Region((Block(next(ids), (), tuple(functions)),)),))
    return Module(root, next(ids), graph.history.module.resources)


def _spare_ids(graph: Graph) -> Iterator[int]:
    return count(graph.history.next_id + 1_000_000)  # Clear of the ids in an edit that is not applied yet.
