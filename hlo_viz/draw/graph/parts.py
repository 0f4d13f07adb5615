"""What a diagram is made of, with no geometry yet: nodes, the edges between them, and panels inside nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir import Op, Value
from ..select.outline import OpGroup


class BoxLine(NamedTuple):
    """A line of text in a box.

    `style` is a CSS class. `prefix` goes before the text and `suffix` after it, both in small type.
    """

    style: str
    text: str
    prefix: str = ""
    suffix: str = ""


@dataclass
class Node:
    """A box of a diagram.

    `kind` is "op", "group" (of ops), "argument", "tag" (a value defined elsewhere) or "fold".

    `target` is what a click is about, as (what, id). `ops` are those that it stands for. The fields from
    `group` on are what its words are made from.
    """

    key: str
    kind: str
    lines: list[BoxLine]
    target: tuple[str, int]
    inputs: int = 1
    outputs: int = 1
    ops: Sequence[Op] = ()
    panels: list[Panel] = field(default_factory=list)
    is_last: bool = False
    is_bundled: bool = False  # It takes too many values for a port and a tag each.
    is_mirrored: bool = False  # Its operands go from right to left.
    has_code: bool = False
    group: OpGroup | None = None
    # The values that leave it, or that a tag or an argument stands for.
    gives: list[Value] = field(default_factory=list)
    # What it takes with no wire that tells so, each with its port if it has one.
    named: list[tuple[int | None, Value]] = field(default_factory=list)


@dataclass
class Edge:
    """A wire between two nodes, which it names by their keys.

    `kind` is "data", "chain", "capture", "order", "call", "folded", "branch" or "back".

    Ports are None where order means nothing.
    """

    key: str
    kind: str
    source: str
    output: int | None
    target: str
    input: int | None


@dataclass
class Panel:
    """One block, one group that is open, or the blocks of one region."""

    key: str
    label: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    arguments: Sequence[Value] = ()
    # The arguments, if it is their order that says what each is, as in a comparator or a loop.
    numbered: Sequence[Value] = ()
