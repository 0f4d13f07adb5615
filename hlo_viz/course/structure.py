"""What an answer's program is made of. Right results don't show that it did what the task asks."""

from collections.abc import Iterator

from ..execute.arguments import find_entry
from ..ir import Module, Op
from ..ir.nodes import free_values


def ops_named(module: Module, *short_names: str) -> list[Op]:
    return [op for op in module.walk() if op.short_name in short_names]


def live_ops(module: Module) -> list[Op]:
    """List the ops whose results lead to what the program returns, through regions and calls too."""
    functions, live = [find_entry(module, None)], []
    for function in functions:  # The list grows as calls are found.
        for op in _live_inside(function):
            live.append(op)
            callee = module.functions.get(op.attr("callee")) if op.name == "func.call" else None
            if callee and callee not in functions:
                functions.append(callee)
    return live


def _live_inside(parent: Op) -> Iterator[Op]:
    for block in parent.blocks:
        needed = set(free_values(block.ops[-1:]))  # These are what the terminator reads.
        for op in reversed(block.ops[:-1]):
            if needed.intersection(op.results):
                needed.update(free_values([op]))
                yield op
                yield from _live_inside(op)


def count_work(module: Module) -> int:
    """Count the ops that compute a value, which leaves out functions and terminators."""
    return len([op for op in module.walk() if op.results])
