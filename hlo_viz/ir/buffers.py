"""Where a compiler put each array of its last program."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .nodes import Op


class Place(NamedTuple):
    """Where an array starts: in which of XLA's allocations, and how many bytes into it."""

    allocation: int
    offset: int


@dataclass(frozen=True)
class Buffers:
    """XLA's buffer assignment for one program.

    `reserved` is the size of all allocations but those of constants. Ids change when a program joins a trace,
    so `results` goes by an op's number in `walk` and its result's. `arguments` are the entry function's, by
    name and in order. `outline` is that of the program.
    """

    reserved: int
    arguments: Mapping[str, Place]
    results: Mapping[tuple[int, int], Place]
    outline: tuple[str, ...]


def outline_of(root: Op) -> tuple[str, ...]:
    """Each op's name and result types, by which a program is known again."""
    return tuple([op.name + "".join([value.type.text for value in op.results]) for op in root.walk()])
