"""Lets a loop update a large tensor in place, so that stacking n rows takes time in proportion to n."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...ir import CALLS, Block, Op, Value, hlo
from ..interpreter import Interpreter, is_large

_UPDATES = hlo("dynamic_update_slice")


@contextmanager
def owning(interpreter: Interpreter, loop: Op, carried: Sequence[Any]) -> Iterator[list[Any]]:
    """The carried values, with a writable copy of each that the loop's body only updates and hands on."""
    known = interpreter.state.setdefault("only updated", {})
    if loop not in known:
        condition, body = loop.blocks
        known[loop] = [
            place
            for place, (tested, value) in enumerate(zip(condition.arguments, body.arguments, strict=True))
            if is_large(value.type) and not interpreter.keeps(tested) and not _uses(condition, tested)
            if _place_returned(interpreter, body, value, ()) == place
        ]
    values = [np.array(x) if place in known[loop] else x for place, x in enumerate(carried)]
    ids = {id(values[place]) for place in known[loop]}
    owned = interpreter.state.setdefault("owned", set())
    owned |= ids
    try:
        yield values
    finally:
        owned -= ids


def writable(interpreter: Interpreter, x: Any) -> Any:
    """`x` itself if a loop owns it, and else a copy."""
    return x if id(x) in interpreter.state.get("owned", ()) else np.array(x)


def _uses(block: Block, value: Value) -> list[tuple[Op, int]]:
    ops = (op for outer in block.ops for op in outer.walk())
    return [(op, place) for op in ops for place, operand in enumerate(op.operands) if operand == value]


def _place_returned(
    interpreter: Interpreter, block: Block, value: Value, calls: tuple[Op, ...]
) -> int | None:
    """Where the block returns `value` after its updates. None if anything else can see it on the way."""
    while len(uses := _uses(block, value)) == 1 and not interpreter.keeps(value):
        op, place = uses[0]
        if op is block.terminator:
            return None if op.successors else place
        result: int | None = 0 if op.name in _UPDATES and place == 0 else None
        callee = interpreter.symbol(op.attr("callee")) if op.name in CALLS else None
        if callee and callee not in calls and len(callee.regions[0].blocks) == 1:
            (inner,) = callee.blocks
            result = _place_returned(interpreter, inner, inner.arguments[place], (*calls, callee))
        if result is None or op not in block.ops:
            return None
        value = op.results[result]
    return None
