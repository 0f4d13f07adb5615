"""A lowered while as it runs: what each round's condition and body compute, and the values they carry."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Block, Op, Value
from ...rewrite import Step
from ..labels import counted, type_label, value_label

Context = Json = dict
from .statements import statement
from .watching import Passage, Watch, first_passage, for_the_playhead, real_numbers

_MAX_ROUNDS = 200
_MAX_CARRIED = 4
_MAX_LINES = 4
_MAX_BARS = 8
_VALUE_WIDTH = 22


def make(context: Context, step: Step, options: Json) -> Json:
    (loop,) = step.roles["loop"]
    condition, body = loop.blocks
    lines = {block: _computing(block)[-_MAX_LINES:] for block in (condition, body)}
    watched = [*lines[condition], *lines[body], body.terminator]
    watch = Watch(watched, condition.terminator, _MAX_ROUNDS + 1, whole=loop)
    passage = first_passage(context, step.after, watch, options.get("input"))
    tests, yields = passage.of(condition.terminator), passage.of(body.terminator)
    if not tests:
        raise HloVizError(f"The run stopped in the loop's first test: {passage.problem}")

    has_ended = not tests[-1].operands[0]
    states = [tests[0].operands[1:], *(event.operands for event in yields)]
    carried = [
        _carried(value, [state[at] for state in states]) for at, value in enumerate(condition.arguments)
    ]
    # JAX carries a loop's constants along, and those are the first to give way.
    changing = [each for at, each in enumerate(carried) if states[-1][at] is not states[0][at]]
    shown = (changing if changing and len(carried) > _MAX_CARRIED else carried)[:_MAX_CARRIED]
    notes = [f"{len(shown)} of the {len(carried)} carried values are drawn."] * (len(carried) > len(shown))
    if not has_ended:
        why = f"The run stopped: {passage.problem}" if passage.problem else "The loop goes on."
        notes.append(f"This plays the first {counted(len(yields), 'iteration')}. {why}")
    return {
        "op": loop.id,
        "condition": _region(condition, lines[condition], passage),
        "body": _region(body, lines[body], passage),
        "carried": shown,
        "iterations": len(yields),
        "hasEnded": has_ended,
        "notice": " ".join(notes),
        **for_the_playhead(context, passage),
    }


def _computing(block: Block) -> list[Op]:
    return [op for op in block.ops[:-1] if op.results and op.short_name != "constant"]


def _region(block: Block, lines: list[Op], passage: Passage) -> Json:
    return {
        "terminator": {"op": block.terminator.id, "name": block.terminator.name},
        "skipped": len(_computing(block)) - len(lines),
        "lines": [
            {
                "op": op.id,
                "text": statement(op),
                "values": [_label(event.results[0]) for event in passage.of(op)],
            }
            for op in lines
        ],
    }


def _carried(value: Value, states: Sequence[Any]) -> Json:
    """The first elements of each state are bars, from -1 to 1, on one scale for the whole run."""
    has_bars = value.type.has_dtype
    firsts = [real_numbers(np.asarray(x).flat[:_MAX_BARS] if has_bars else ()) for x in states]
    finite = [np.where(np.isfinite(numbers), numbers, 0) for numbers in firsts]
    scale = max(float(np.abs(numbers).max(initial=0)) for numbers in finite) or 1
    return {
        "name": str(value),
        "type": type_label(value.type),
        "labels": [_label(state) for state in states],
        "bars": [[round(float(number) / scale, 3) for number in numbers] for numbers in finite],
    }


def _label(value: Any) -> str:
    return value_label(value, _VALUE_WIDTH) if isinstance(value, np.ndarray | np.generic | tuple) else "·"
