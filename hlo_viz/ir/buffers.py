"""Where a compiler put each array of its last program."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .nodes import Op


class Place(NamedTuple):
    allocation: int
    offset: int


@dataclass(frozen=True)
class Buffers:
    """`reserved` is the size of all allocations but those of constants.

    Ids change when a program joins a trace, so `results` goes by an op's number in `walk` and its result's.
    `arguments` are the entry function's, by name and in order. `outline` is that of the program.
    """

    reserved: int
    arguments: Mapping[str, Place]
    results: Mapping[tuple[int, int], Place]
    outline: tuple[str, ...]


def outline_of(root: Op) -> tuple[str, ...]:
    return tuple([op.name + "".join([value.type.text for value in op.results]) for op in root.walk()])
