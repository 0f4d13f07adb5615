"""Finds a program's functions and globals by name, at one time of its history."""

from collections.abc import Callable
from dataclasses import replace

from ...ir import Graph, Op
from ...ir.devices import MODULE
from ...ir.fragment import referenced_symbols
from ...ir.known_util_ops import initializer_name

Symbols = Callable[[str], Op | None]


def symbols_in(graph: Graph) -> Symbols:
    """A look-up of the graph's symbols that remembers its answers.

    It does not use `functools.cache`, whose wrapper costs more to make than most steps' look-ups do.
    """
    found: dict[str, Op | None] = {}

    def symbol(name: str) -> Op | None:
        if name not in found:
            found[name] = _symbol(graph, name)
        return found[name]

    return symbol


def _symbol(graph: Graph, name: str) -> Op | None:
    if name == MODULE:
        return replace(graph.root, regions=())
    if (function := graph.symbol(name)) is not None:
        return graph.op(function.id)
    members = graph.children(graph.root.regions[0].block.id)
    initializers = [op for op in members if op.name == "util.initializer"]
    named = {initializer_name(number): op for number, op in enumerate(initializers)}
    member = named.get(name) or next((op for op in members if op.attr("sym_name") == name), None)
    return graph.op(member.id) if member else None


def reachable(symbol: Symbols, *names: str) -> dict[str, Op]:
    """The functions of these names, and all that they refer to."""
    found: dict[str, Op] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in found and (function := symbol(name)):
            found[name] = function
            pending += [callee for op in function.walk() for callee in referenced_symbols(op)]
    return found


def with_callees(symbol: Symbols, outer: Op) -> list[Op]:
    """The op, those inside it, and those of all that it calls."""
    own = list(outer.walk())
    names = dict.fromkeys(name for op in own if op.attributes for name in referenced_symbols(op))
    return own + [op for callee in reachable(symbol, *names).values() for op in callee.walk()]
