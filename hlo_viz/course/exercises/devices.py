"""The exercises of lesson 13, on one program for many devices."""

from typing import Any

from ...compilers.sharded_matmul import DEVICE_COUNTS, FREE, SPLITS, trace_matmul
from ...ir.cost import cost
from .. import answers
from ..feedback import Mistake
from ..grading import exercise
from ..trials import require_same


@exercise("Which part of a, and which of b, does one column of the result need?")
def silent_split(a: Any, b: Any) -> str:
    for name, split in ("a", a), ("b", b):
        if answers.string(name, split) not in SPLITS:
            raise Mistake(f'{name} is one of "rows", "columns" and "whole", not {split!r}.')
    if b == "whole":
        raise Mistake("Each device then has all of b. Split it.")
    if sent := _sent(a, b, 4):
        raise Mistake(f"XLA puts in a collective for that, in which each device sends {sent} bytes.")
    return "XLA puts in no collective."


@exercise("How many bytes has one tile of b? And how many tiles does a device pass on?")
def gathered_bytes(answer: Any) -> str:
    def measured(n: int) -> int:
        return _sent("rows", "rows", n)

    return require_same(answers.as_function(answer), measured, [(n,) for n in DEVICE_COUNTS])


def _sent(a: str, b: str, devices: int) -> int:
    return cost(trace_matmul(a, b, FREE, devices).result).sent
