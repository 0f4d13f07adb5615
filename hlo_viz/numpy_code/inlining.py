"""Puts the bodies of JAX's and XLA's small private functions where they are called."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from ..ir import Block, Op, Region, Value
from ..ir.fragment import referenced_symbols
from ..ir.known_function_ops import CALLS

_SMALL = 4
_DEEPEST = 8
_PLUMBING = ("_", "closed_call", "while.", "call.", "region_", "None")


def with_calls_inlined(functions: dict[str, Op], entry: str, first_id: int) -> dict[str, Op]:
    """The functions that are left after inlining the small ones, and unnamed ones that are called once."""
    calls = Counter(
        name for function in functions.values() for op in function.walk() for name in referenced_symbols(op)
    )
    ids = count(first_id)

    def is_inlined(name: str) -> bool:
        function = functions.get(name)
        if not function or name == entry or function.attr("sym_visibility") != "private":
            return False
        if len(function.regions[0].blocks) != 1:
            return False
        body = function.regions[0].block.ops[:-1]
        working = [op for op in body if not (op.info.constant or "broadcast" in op.name)]
        return len(working) <= _SMALL or (calls[name] == 1 and name.startswith(_PLUMBING))

    def copied(block: Block, values: dict[Value, Value], path: tuple[str, ...]) -> Iterator[Op]:
        for op in block.ops:
            operands = tuple([values.get(value, value) for value in op.operands])
            name = op.attr("callee") if op.name in CALLS else None
            if name and name not in path and len(path) < _DEEPEST and is_inlined(name):
                body = functions[name].regions[0].block
                *ops, end = copied(body, dict(zip(body.arguments, operands, strict=True)), (*path, name))
                values.update(zip(op.results, end.operands, strict=True))
                yield from ops
            else:
                regions = tuple(region_copied(region, values, path) for region in op.regions)
                yield replace(op, operands=operands, results=fresh(op.results, values, path), regions=regions)

    def region_copied(region: Region, values: dict[Value, Value], path: tuple[str, ...]) -> Region:
        if len(region.blocks) > 1 and len(path) == 1:
            # A block may use a result of one that stands after it, so calls stay as they are.
            return Region(
                tuple(replace(b, ops=tuple(op.substitute(values) for op in b.ops)) for b in region.blocks)
            )
        arguments = [fresh(block.arguments, values, path) for block in region.blocks]
        blocks = zip(region.blocks, arguments, strict=True)
        return Region(tuple(Block(b.id, given, tuple(copied(b, values, path))) for b, given in blocks))

    def fresh(old: tuple[Value, ...], values: dict[Value, Value], path: tuple[str, ...]) -> tuple[Value, ...]:
        if len(path) == 1:
            return old
        values.update({value: replace(value, id=next(ids)) for value in old})
        return tuple(values[value] for value in old)

    left: dict[str, Op] = {}
    pending = [name for name in functions if not (calls[name] and is_inlined(name))]
    while pending:
        name = pending.pop()
        if name in functions and name not in left:
            function = functions[name]
            regions = tuple(region_copied(region, {}, (name,)) for region in function.regions)
            left[name] = replace(function, regions=regions)
            pending += [callee for op in left[name].walk() for callee in referenced_symbols(op)]
    return {name: left[name] for name in functions if name in left}
